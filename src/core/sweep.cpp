#include "sweep.hpp"

#include "simd.hpp"

namespace floodplane {
namespace {

enum Direction { kBack = 1, kAhead = 2, kBothWays = 3 };

// Finds the cells of a row that have a neighbour in other rows of a plane.
class Gatherer {
 public:
  Gatherer(const Grid& grid, Direction direction)
      : grid_(grid), buffer_(2 * static_cast<std::size_t>(grid.words) + 2) {
    for (const Move& move : grid.back) {
      if (move.dx != 0) continue;
      if (direction & kBack) moves_.push_back(move);
      if (direction & kAhead) moves_.push_back(move.opposite());
    }
  }

  // Looks only at the rows for which wanted(row) holds, and gives null if there are none.
  template <class Wanted>
  const Word* gather(const Word* plane, Index row, Wanted wanted) {
    const Place place = grid_.locate(row);
    const Word* straight = nullptr;
    const Word* slanted = nullptr;
    Word* const sum = buffer_.data();
    Word* const padded = sum + grid_.words + 1;
    for (const Move& move : moves_) {
      const Index other = grid_.neighbor(place, move);
      if (other == kNoRow || !wanted(other)) continue;
      const Word* words = plane + other * grid_.words;
      if (move.has_diagonals) {
        slanted = merge(slanted ? slanted : words, words, padded);
      } else {
        straight = straight ? merge(straight, words, sum) : words;
      }
    }
    return slanted ? widen(padded, straight ? straight : padded, sum) : straight;
  }

  // The cells of a row, with their neighbours along it, and those of `extra`.
  const Word* widened(const Word* row, const Word* extra) {
    Word* const padded = buffer_.data() + grid_.words + 1;
    merge(row, row, padded);
    return widen(padded, extra, buffer_.data());
  }

 private:
  const Word* merge(const Word* left, const Word* right, Word* out) const {
    for_lanes(grid_.words, [=](auto lanes, Index i) {
      (lanes.load(left + i) | lanes.load(right + i)).store(out + i);
    });
    return out;
  }

  // Requires a zero word on each side of `row`. Spare bits of the result mean nothing.
  const Word* widen(const Word* row, const Word* extra, Word* out) const {
    for_lanes(grid_.words, [=](auto lanes, Index i) {
      const auto here = lanes.load(row + i);
      const auto carried =
          lanes.load(row + i - 1).shifted_down(63) | lanes.load(row + i + 1).shifted_up(63);
      (here | here.shifted_up(1) | here.shifted_down(1) | carried | lanes.load(extra + i))
          .store(out + i);
    });
    if (grid_.wraps_along_rows) {
      set_bit(out, 0, bit_at(row, grid_.width - 1));
      set_bit(out, grid_.width - 1, bit_at(row, 0));
    }
    return out;
  }

  const Grid& grid_;
  std::vector<Move> moves_;
  std::vector<Word> buffer_;
};

// Extends seeds to the top of their runs: adding a bit inside a run carries through the rest of it.
template <class L>
L to_run_tops(L runs, L seeds, unsigned& carry) {
  return runs.without(runs.plus(seeds, carry)) | seeds;
}

class Sweeper {
 public:
  Sweeper(const Grid& grid, const Word* open, Word* reached)
      : grid_(grid),
        open_(open),
        reached_(reached),
        fresh_(static_cast<std::size_t>(grid.words)),
        seeds_(fresh_.size()),
        changed_in_(static_cast<std::size_t>(grid.rows)) {}

  // Returns the number of words that gained cells. Sweeps count from 1, and odd ones go forwards.
  Index sweep(Index number, Gatherer& gatherer, Pulse& pulse) {
    const auto now = static_cast<Byte>(number);
    // Round a wrap, a row may have changed just after the last sweep this way had read it.
    const Index since = std::max<Index>(1, number - (grid_.wrapped_outer ? 2 : 1));
    const auto is_news = [&](Index row) { return changed_in_[row] >= since; };
    Index gain = 0;
    for (Index k = 0; k < grid_.rows; ++k) {
      const Index row = number % 2 ? k : grid_.rows - 1 - k;
      Index row_gain = number == 1 ? sow(row) : 0;
      if (const Word* arriving = gatherer.gather(reached_, row, is_news)) {
        row_gain += grow(row, arriving);
      }
      if (row_gain) changed_in_[row] = now;
      gain += row_gain;
      pulse.add(grid_.words);
    }
    return gain;
  }

 private:
  // Replaces the seeds of a row by the runs that hold them.
  Index sow(Index row) {
    Word* const reached = reached_ + row * grid_.words;
    Word any = 0;
    for (Index i = 0; i < grid_.words; ++i) any |= reached[i];
    if (!any) return 0;
    std::copy_n(reached, grid_.words, seeds_.data());
    std::fill_n(reached, grid_.words, 0);
    return grow(row, seeds_.data());
  }

  Index grow(Index row, const Word* arriving) {
    const Word* const open = open_ + row * grid_.words;
    Word* const reached = reached_ + row * grid_.words;
    Index gain = add_runs(open, reached, arriving);
    const Index last = grid_.width - 1;
    if (grid_.wraps_along_rows && gain && bit_at(reached, 0) != bit_at(reached, last)) {
      std::fill(seeds_.begin(), seeds_.end(), 0);
      set_bit(seeds_.data(), bit_at(reached, 0) ? last : 0, 1);
      gain += add_runs(open, reached, seeds_.data());
    }
    return gain;
  }

  Index add_runs(const Word* open, Word* reached, const Word* arriving) {
    Word* const fresh = fresh_.data();
    const bool along = grid_.joins_along_rows;
    unsigned carry = 0;
    bool found = false;
    for_lanes(grid_.words, [&](auto lanes, Index i) {
      const auto free = lanes.load(open + i).without(lanes.load(reached + i));
      auto seeds = lanes.load(arriving + i) & free;
      if (seeds.any() || carry) {
        found = true;
        if (along) seeds = to_run_tops(free, seeds, carry);
      }
      seeds.store(fresh + i);
    });
    if (!found) return 0;
    Index gain = 0;
    carry = 0;
    for_lanes_backwards(grid_.words, [&](auto lanes, Index i) {
      auto runs = lanes.load(fresh + i);
      if (!runs.any() && !carry) return;
      const auto known = lanes.load(reached + i);
      const auto free = lanes.load(open + i).without(known);
      if (along) runs = to_run_tops(free.mirrored(), runs.mirrored(), carry).mirrored();
      (known | runs).store(reached + i);
      gain += runs.words_in_use();
    });
    return gain;
  }

  const Grid& grid_;
  const Word* open_;
  Word* reached_;
  std::vector<Word> fresh_;
  std::vector<Word> seeds_;
  std::vector<Byte> changed_in_;  // the last sweep in which each row gained cells
};

// Marks the open cells next to reached ones as seeds, and closes the reached ones.
void leave_seeds(const Grid& grid, Word* open, Word* reached, Job& job) {
  Gatherer gatherer(grid, kBothWays);
  Pulse pulse(job);
  for (Index w = 0; w < grid.size(); ++w) open[w] &= ~reached[w];
  for (Index row = 0; row < grid.rows; ++row) {
    // This also reads seeds that were just marked. Their neighbours belong to the region too.
    const Word* arriving = gatherer.gather(reached, row, [](Index) { return true; });
    const Index first = row * grid.words;
    for (Index i = 0; arriving && i < grid.words; ++i) {
      reached[first + i] |= arriving[i] & open[first + i];
    }
    pulse.add(grid.words);
  }
}

}  // namespace

bool sweep(const Grid& grid, Word* open, Word* reached, Index most_sweeps, Index least_gain,
           Job& job) {
  Sweeper sweeper(grid, open, reached);
  Gatherer forwards(grid, kBack);
  Gatherer backwards(grid, kAhead);
  Pulse pulse(job);
  Index last_gain = 0;
  for (Index number = 1; number <= std::clamp<Index>(most_sweeps, 1, 255); ++number) {
    const Index gain = sweeper.sweep(number, number % 2 ? forwards : backwards, pulse);
    // A sweep leaves nothing to gain in its own direction, unless that leads round a wrap.
    if (!gain && (!grid.wrapped_outer || !last_gain)) return true;
    if (number > 2 && gain < least_gain) break;
    last_gain = gain;
  }
  leave_seeds(grid, open, reached, job);
  return false;
}

void dilate(const Grid& grid, const Word* plane, Word* out, Job& job) {
  job.run_ranges(grid.rows, kTaskWords / grid.words, [&](Index begin, Index end) {
    Gatherer gatherer(grid, kBothWays);
    for (Index row = begin; row < end; ++row) {
      const Word* own = plane + row * grid.words;
      const Word* near = gatherer.gather(plane, row, [](Index) { return true; });
      if (!near) near = own;
      if (grid.joins_along_rows) near = gatherer.widened(own, near);
      for (Index i = 0; i < grid.words; ++i) {
        out[row * grid.words + i] = (near[i] | own[i]) & grid.cells_of_word(i);
      }
    }
  });
}

}  // namespace floodplane
