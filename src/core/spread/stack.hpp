// Spreading straight from the seeds, with a stack of words. In a grid with very many neighbours a
// sweep costs much even where it finds nothing, while this looks only around what it has reached.
#pragma once

#include "grid/grid.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Grows `reached`, which holds the seeds, for up to `budget` visits to words. Returns whether the
// region is complete. Either way, `reached` is left with open cells only.
bool spread_by_stack(const Grid& grid, const Word* open, Word* reached, Index budget,
                     Workers& workers);

}  // namespace floodplane
