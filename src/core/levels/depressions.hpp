// Filling depressions by way of basins, so that no cell goes through a priority queue.
//
// Every cell runs to its lowest neighbour, and so on down to a pit or an outlet; the cells that
// share a pit are a basin. Water leaves a cell at the level at which it leaves the cell's pit, or
// at the cell's own height if that is higher. Taking the passes between basins from the lowest up,
// as for a minimum spanning tree, gives each pit that level: the pass that joins it to an outlet.
#pragma once

#include "grid/view.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Writes the filled surface to `out`, which may be `surface` itself but may not overlap it
// otherwise. `voids` are the cells without a height, which must be among the `outlets`. Returns
// false, and writes nothing, if some cell cannot reach an outlet. Once it writes, only a new `out`
// can be interrupted. Cells are numbered in 32 bits while there are at most `most_32_bit_cells`.
bool fill_depressions(const Grid& grid, const View& surface, const Word* outlets, const Word* voids,
                      const View& out, bool out_is_new, Index most_32_bit_cells, Workers& workers);

}  // namespace floodplane
