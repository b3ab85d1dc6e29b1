// Spreading by any list of offsets, for neighbourhoods that are lopsided, jump over cells or let a
// step be taken one way only. Sweeps and union-find need steps that can be retraced.
//
// A work list holds the words with cells that were reached but have not stepped yet. Every visit
// to a word uses up at least one such cell, so the time is linear whatever the region's shape.
#pragma once

#include <vector>

#include "grid/grid.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

struct Step {
  std::vector<Index> offset;  // one for each axis of the grid, and shorter than that axis
  const Word* allowed;        // the cells from which it may be taken, or null for all
};

// Adds to `reached` the open cells to which steps lead from it. Its own cells need not be open.
// Only the grid's shape counts: the steps take the place of its connectivity, and nothing wraps.
void spread_by_offsets(const Grid& grid, const std::vector<Step>& steps, const Word* open,
                       Word* reached, Workers& workers);

}  // namespace floodplane
