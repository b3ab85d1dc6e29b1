// The two quick ways to spread, in turn: sweeps while they gain much, then a work list. Both are
// cut short on a region that winds, which is then left to `unite`.
#pragma once

#include "grid/grid.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

struct Effort {
  int most_sweeps;         // besides the one that it takes to get into each further strip
  double least_gain;       // the share of its strip's words in which some sweep must gain
  double visits_per_gain;  // the work list's budget, for each word that the sweeps gained in
  Index least_visits;      // what it may take however little they gained
};

// Grows `reached`, which holds the seeds, within `open`. Returns whether the region is complete.
bool advance(const Grid& grid, const Word* open, Word* reached, Effort effort, Workers& workers);

}  // namespace floodplane
