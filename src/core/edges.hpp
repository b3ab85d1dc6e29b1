// The plane of a grid's edge, which is where holes and borders start from.
#pragma once

#include "grid.hpp"
#include "job.hpp"

namespace floodplane {

// Writes the cells at both ends of some axes, given as a bit an axis. With none, clears the plane.
inline void write_edges(const Grid& grid, Word axes, Word* plane, Job& job) {
  const Word row_ends = (axes >> grid.outer.size()) & 1;
  const Index words = grid.words;
  job.run_ranges(grid.rows, kTaskWords / words, [&](Index begin, Index end) {
    std::fill(plane + begin * words, plane + end * words, 0);
    for (Index row = begin; axes && row < end; ++row) {
      Word* const cells = plane + row * words;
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
