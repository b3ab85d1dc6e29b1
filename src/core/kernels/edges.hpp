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
    for (Index row = begin; axes && row < end; ++row) {
      Word* const cells = mask + row * words;
      const Place place = grid.locate(row);
      if ((place.first | place.last) & axes) {
        for (Index i = 0; i < words; ++i) cells[i] = grid.cells_of_word(i);
      }
      set_bit(cells, 0, row_ends);
      set_bit(cells, grid.width - 1, row_ends);
    }
  });
}

}  // namespace floodplane
