// Which cells lie below a neighbour. Whole rows are compared, 64 cells at a time.
#pragma once

#include "grid/view.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Writes those of `cells` that have a neighbour among `others` that is higher, `or_level` with it.
void find_below(const Grid& grid, const View& surface, const Word* cells, const Word* others,
                bool or_level, Word* out, Workers& workers);

}  // namespace floodplane
