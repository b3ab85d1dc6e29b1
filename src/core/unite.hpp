// Spreading by union-find, for the regions that wind too much for anything simpler.
#pragma once

#include "labelling.hpp"

namespace floodplane {

// Marks in `reached` every open cell that is connected to an open cell marked there already.
// Without links, any other marked cell must have only such cells as open neighbours; with links
// there may be none. Labels take 32 bits while there are at most `most_narrow_labels` pieces.
void unite(const Graph& graph, Word* reached, Index most_narrow_labels, Job& job);

}  // namespace floodplane
