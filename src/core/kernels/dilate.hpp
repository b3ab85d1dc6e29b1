// One step of growth, without walls.
#pragma once

#include "kernels/gather.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Writes the cells of `mask` and their neighbours to `out`.
inline void dilate(const Grid& grid, const Word* mask, Word* out, Workers& workers) {
  workers.run_ranges(grid.rows, kTaskWords / grid.words, [&](Index begin, Index end) {
    Gatherer gatherer(grid, {0, grid.rows}, kBothWays, RowSteps::kInside);
    for (Index row = begin; row < end; ++row) {
      const Word* own = mask + row * grid.words;
      Arrivals near = gatherer.gather(mask, row, [](Index) { return true; });
      if (grid.joins_along_rows) near = gatherer.add_widened(near, own);
      if (!near) near = {own, own};
      for (Index i = 0; i < grid.words; ++i) {
        out[row * grid.words + i] = (near.one[i] | near.other[i] | own[i]) & grid.cells_of_word(i);
      }
    }
  });
}

}  // namespace floodplane
