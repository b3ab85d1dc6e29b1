#include "basins/slopes.hpp"

#include "levels/terrain.hpp"
#include "runtime/simd.hpp"

namespace floodplane {
namespace {

template <class T>
class Slopes {
 public:
  Slopes(const Grid& grid, const View& surface, const Word* others, bool or_level)
      : grid_(grid),
        surface_(grid, surface, false),
        others_(others),
        or_level_(or_level),
        own_(64 * grid.words + 2),
        beside_(own_.size()) {}

  void find(Index row, const Word* cells, Word* below) {
    std::fill_n(below, grid_.words, 0);
    if (std::all_of(cells, cells + grid_.words, [](Word word) { return !word; })) return;
    load(row, own_);
    if (grid_.joins_along_rows) {
      for (int dx : {-1, 1}) compare(row, own_, dx, cells, below);
    }
    grid_.for_each_neighbor(row, [&](const Move& move, Index other) {
      if (move.dx != 0) return;
      load(other, beside_);
      const int reach = move.has_diagonals;
      for (int dx = -reach; dx <= reach; ++dx) compare(other, beside_, dx, cells, below);
    });
  }

 private:
  // A row's heights start at 1, and the cells from its other end lie on both sides.
  void load(Index row, std::vector<T>& heights) {
    for (Index i = 0; i < grid_.words; ++i) surface_.load(row, i, &heights[64 * i + 1]);
    heights[0] = heights[grid_.width];
    heights[grid_.width + 1] = heights[1];
  }

  void compare(Index other, const std::vector<T>& heights, int dx, const Word* cells, Word* below) {
    const Index words = grid_.words, exit = grid_.exit_cell(dx);
    const Word* const others = others_ + other * words;
    const Word wrapped = dx != 0 && grid_.wraps_along_rows && bit_at(others, grid_.entry_cell(dx));
    for (Index i = 0; i < words; ++i) {
      if (!cells[i]) continue;
      const Word around = i == exit >> 6 ? wrapped << (exit & 63) : 0;
      const Word pairs = cells[i] & (shifted_word(others, i, words, dx) | around);
      const T* const here = &own_[64 * i + 1];
      const T* const there = &heights[64 * i + 1 + dx];
      below[i] |= pairs & (or_level_ ? ~above(here, there) : above(there, here));
    }
  }

  static Word above(const T* high, const T* low) {
    return word_where([=](int x) { return high[x] > low[x]; });
  }

  const Grid& grid_;
  Heights<T> surface_;
  const Word* others_;
  bool or_level_;
  std::vector<T> own_;
  std::vector<T> beside_;
};

}  // namespace

void find_below(const Grid& grid, const View& surface, const Word* cells, const Word* others,
                bool or_level, Word* out, Workers& workers) {
  const Index moves = static_cast<Index>(grid.back.size()) + 1;
  workers.run_ranges(grid.rows, kTaskWords / grid.words / moves, [&](Index begin, Index end) {
    with_unsigned(surface.item_size, [&](auto type) {
      Slopes<decltype(type)> slopes(grid, surface, others, or_level);
      for (Index row = begin; row < end; ++row) {
        slopes.find(row, cells + row * grid.words, out + row * grid.words);
      }
    });
  });
}

}  // namespace floodplane
