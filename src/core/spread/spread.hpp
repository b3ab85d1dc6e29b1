// Spreading over whole masks, by several methods in turn: a stack if there are very many
// neighbours, sweeps while they gain much, a work list, and union-find for a region that winds.
#pragma once

#include "pieces/labelling.hpp"

namespace floodplane {

struct Effort {
  Index stack_visits;        // the budget of a stack of words, before all else
  int most_sweeps;           // besides the one that it takes to get into each further strip
  double least_gain;         // the share of its strip's words in which some sweep must gain
  double visits_per_gain;    // the work list's budget, for each word that the sweeps gained in
  Index least_visits;        // what it may take however little they gained
  Index most_32_bit_labels;  // with more runs than this, union-find's labels take 64 bits
};

// Turns `reached`, which holds the seeds, into the open cells that are joined to an open seed.
void spread(const Graph& graph, Word* reached, const Effort& effort, Workers& workers);

}  // namespace floodplane
