// Which cells of a row have a neighbour in the rows around it.
#pragma once

#include "grid/strip.hpp"
#include "runtime/simd.hpp"

namespace floodplane {

enum Direction { kBack = 1, kAhead = 2, kBothWays = 3 };

// The union of two rows, left to the reader because it is cheaper there than through memory.
// Spare bits mean nothing.
struct Arrivals {
  const Word* one = nullptr;
  const Word* other = nullptr;

  explicit operator bool() const { return one != nullptr; }

  template <class L>
  L load(L, Index i) const {
    return L::load(one + i) | L::load(other + i);
  }
};

class Gatherer {
 public:
  Gatherer(const Grid& grid, Strip strip, Direction direction, RowSteps::Reach reach)
      : grid_(grid),
        steps_(grid, strip, moves_across_rows(grid, direction), reach),
        buffer_(2 * static_cast<std::size_t>(grid.words) + 2) {}

  // Looks only at the rows for which wanted(row) holds. Valid until the next call.
  template <class Wanted>
  FLOODPLANE_INLINE Arrivals gather(const Word* mask, Index row, Wanted wanted) {
    Arrivals straight;
    const Word* slanted = nullptr;
    for (const RowStep& step : steps_.from(row)) {
      if (!wanted(row + step.rows)) continue;
      const Word* words = mask + (row + step.rows) * grid_.words;
      if (step.has_diagonals) {
        slanted = merge({slanted ? slanted : words, words}, padded());
      } else if (!straight) {
        straight = {words, words};
      } else {
        straight = {straight.one == straight.other ? straight.one : merge(straight, sum()), words};
      }
    }
    return slanted ? widen(straight) : straight;
  }

  // Adds the cells of a row, and their neighbours along it, to what was gathered.
  Arrivals add_widened(Arrivals gathered, const Word* row) {
    merge({row, row}, padded());
    return widen(gathered);
  }

 private:
  static std::vector<Move> moves_across_rows(const Grid& grid, Direction direction) {
    std::vector<Move> moves;
    for (const Move& move : grid.back) {
      if (move.dx != 0) continue;
      if (direction & kBack) moves.push_back(move);
      if (direction & kAhead) moves.push_back(move.opposite());
    }
    return moves;
  }

  Word* sum() { return buffer_.data(); }
  Word* padded() { return buffer_.data() + grid_.words + 1; }  // has a zero word on each side

  const Word* merge(Arrivals rows, Word* out) const {
    for_lanes(grid_.words, [=](auto lanes, Index i) { rows.load(lanes, i).store(out + i); });
    return out;
  }

  Arrivals widen(Arrivals extra) {
    const Word* const row = padded();
    Word* const out = sum();
    if (!extra) extra = {row, row};
    for_lanes(grid_.words, [=](auto lanes, Index i) {
      const auto here = lanes.load(row + i);
      const auto carried =
          lanes.load(row + i - 1).shifted_down(63) | lanes.load(row + i + 1).shifted_up(63);
      (here | here.shifted_up(1) | here.shifted_down(1) | carried | extra.load(lanes, i))
          .store(out + i);
    });
    if (grid_.wraps_along_rows) {
      set_bit(out, 0, bit_at(row, grid_.width - 1));
      set_bit(out, grid_.width - 1, bit_at(row, 0));
    }
    return {out, out};
  }

  const Grid& grid_;
  RowSteps steps_;
  std::vector<Word> buffer_;
};

}  // namespace floodplane
