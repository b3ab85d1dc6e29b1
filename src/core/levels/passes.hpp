// Finding the passes between the basins of two rows.
//
// Any two neighbours in different basins make a pass, as high as the higher of them. Most can be
// left out, 64 at a time, because a way round that is no higher lies right beside them. A way round
// uses only straighter steps, or the same step further left or lower, so one way always stays.
#pragma once

#include "levels/spill_graph.hpp"
#include "runtime/simd.hpp"

namespace floodplane {

// Both arrays can be read from one cell before the row to 64 after it.
template <class T, class Id>
struct BasinRow {
  const T* heights;
  const Id* basins;
};

template <class T>
FLOODPLANE_INLINE T higher(T a, T b) {
  return a > b ? a : b;
}

template <class T>
FLOODPLANE_INLINE T lower(T a, T b) {
  return a < b ? a : b;
}

// The first and the last cell of a row, as far as they lie in word i.
inline Word row_ends(const Grid& grid, Index i) {
  const Word cells = grid.cells_of_word(i);
  return Word{i == 0} | (i + 1 == grid.words ? cells ^ (cells >> 1) : 0);
}

// Calls add(basin, other basin, height) for the passes from a row to the one that `move` leads to.
template <class T, class Id, class Add>
void find_passes(const Grid& grid, const Move& move, BasinRow<T, Id> row, BasinRow<T, Id> other,
                 Add add) {
  const int dx = move.dx;
  const auto add_at = [&](Index x, Index other_x) {
    add(row.basins[x], other.basins[other_x], higher(row.heights[x], other.heights[other_x]));
  };
  for (Index i = 0; i < grid.words; ++i) {
    const Id* const basins = row.basins + 64 * i;
    const Id* const beyond = other.basins + 64 * i + dx;
    Word passes = word_where([=](int x) { return basins[x] != beyond[x]; });
    if (!passes) continue;
    const Word cells = grid.cells_of_word(i);
    const Word first = i == 0;
    const Word last = i + 1 == grid.words ? cells ^ (cells >> 1) : 0;
    passes &= cells & ~(dx < 0 ? first : dx > 0 ? last : 0);

    const T* const here = row.heights + 64 * i;
    const T* const there = other.heights + 64 * i;
    if (dx != 0 && !move.stays_in_row()) {
      const T* const beside = here + dx;
      const T* const across = there + dx;
      passes &= word_where(
          [=](int x) { return higher(here[x], across[x]) < lower(beside[x], there[x]); });
    } else if (dx == 0 && grid.joins_along_rows) {
      const auto height = [=](int x) { return higher(here[x], there[x]); };
      passes &= first | last | word_where([=](int x) {
                  const bool falls = height(x) < height(x - 1), rises = height(x) <= height(x + 1);
                  return falls & rises;
                });
    }
    for_each_bit(passes, [&](int x) { add_at(64 * i + x, 64 * i + x + dx); });
  }
  if (dx != 0 && grid.wraps_along_rows) {
    const Index x = grid.exit_cell(dx);
    const Index other_x = grid.entry_cell(dx);
    if (row.basins[x] != other.basins[other_x]) add_at(x, other_x);
  }
}

}  // namespace floodplane
