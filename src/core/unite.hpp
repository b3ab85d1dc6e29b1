// Spreading by union-find, for the regions that wind too much for anything simpler.
#pragma once

#include "labelling.hpp"

namespace floodplane {

// Grows `reached`, which holds seeds that are all open, to the components that they lie in.
// Labels take 32 bits while there are at most `most_narrow_labels` pieces.
void unite(const Graph& graph, Word* reached, Index most_narrow_labels, Job& job);

}  // namespace floodplane
