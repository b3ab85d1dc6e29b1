// Spreading by sweeps: each row in turn takes what its neighbours have reached and extends that
// to whole runs, hundreds of cells to an instruction. A few sweeps finish compact regions. One
// that winds needs a sweep for every turn, so sweeping stops as soon as it gains too little.
#pragma once

#include "grid.hpp"
#include "job.hpp"

namespace floodplane {

// Grows `reached`, which holds the seeds, within `open`. Stops after `most_sweeps`, or once a
// sweep gains cells in fewer than `least_gain` words. Returns whether the region is complete.
// If it is not, the reached cells are taken out of `open`, and the open cells that are marked
// as reached are the seeds from which to go on.
bool sweep(const Grid& grid, Word* open, Word* reached, Index most_sweeps, Index least_gain,
           Job& job);

// Writes the cells of `plane` and their neighbours to `out`.
void dilate(const Grid& grid, const Word* plane, Word* out, Job& job);

}  // namespace floodplane
