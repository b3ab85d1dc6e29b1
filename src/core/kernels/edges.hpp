// The mask of a grid's edge, which is where holes and borders start from.
#pragma once

#include "grid/grid.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Writes the cells at both ends of some axes, given as a bit an axis. With none, clears the mask.
inline void write_edges(const Grid& grid, Word axes, Word* mask, Workers& workers) {
  const Word row_ends = (axes >> grid.outer.size()) & 1;
  const Index words = grid.words;
  workers.run_ranges(grid.rows, kTaskWords / words, [&](Index begin, Index end) {
    std::fill(mask + begin * words, mask + end * words, 0);
    const Index last = grid.width - 1;
    for (Word* row = mask + begin * words; row_ends && row < mask + end * words; row += words) {
      row[0] = 1;
      row[last >> 6] |= Word{1} << (last & 63);
    }
    // Of a line of rows along the last outer axis, those between its two ends are alike.
    const Index line = grid.outer.empty() ? 1 : grid.outer.back();
    for (Index row = begin; row < end; ++row) {
      const Place place = grid.locate(row);
      if ((place.first | place.last) & axes) {
        for (Index i = 0; i < words; ++i) mask[row * words + i] = grid.cells_of_word(i);
      } else if (const Index along = row % line; along > 0 && along < line - 1) {
        row += line - 2 - along;
      }
    }
  });
}

}  // namespace floodplane
