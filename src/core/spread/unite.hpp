// Spreading by union-find, for the regions that wind too much for anything simpler.
#pragma once

#include "pieces/labelling.hpp"

namespace floodplane {

// Grows `reached`, which holds seeds that are all open, to the pieces that they lie in.
// Labels take 32 bits while there are at most `most_32_bit_labels` runs.
void unite(const Graph& graph, Word* reached, Index most_32_bit_labels, Workers& workers);

}  // namespace floodplane
