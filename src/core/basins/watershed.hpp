// The watershed: each cell takes the label of the water that reaches it first.
//
// Cells leave a queue by their level, and within a level in the order they came. With the seeds
// queued by label, that is the dictionary order of their histories, whatever the order in memory.
//
// Threads flood a strip each. Nothing can come over a seam sooner than if every cell on it were a
// seed, so they are made seeds of an unknown label, and what a true seed wins even so is certain.
// The rest is flooded again in one piece, with the basins beside it, which hold all its ways down.
#pragma once

#include "grid/view.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Until water reaches a cell, its item of the labels holds its height. So the labels, from 0 to the
// last, and the heights, from the least to the greatest, must fit side by side in an item.
struct Spans {
  Word last_label;
  Word least_height;
};

// `labels` is contiguous, with items of 4 or 8 bytes that can also hold a cell's number. It comes
// with 0 in all cells but the seeds. The result does not depend on `strips`.
void watershed(const Grid& grid, const View& surface, const Word* open, const View& labels,
               const Spans& spans, Index strips, Workers& workers);

}  // namespace floodplane
