// Doors: straight lines from wall to wall, across the places where a square just squeezes through.
// _paint/gaps.py explains what they are for.
#pragma once

#include "grid/grid.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Masks of a flat grid. A square is given by its top left corner. A passage is a connected set of
// squares that fit and are in no chamber.
struct FloorPlan {
  const Word* region;
  Word* free;            // the region, less the doors of smaller squares
  const Word* fits;      // the squares that fit in that
  const Word* squeezed;  // those that only just get through
  const Word* chambers;  // those that are joined to a wide space by no squeezed one
  Word* channels;        // a cell of each narrow chamber behind a door
  Index side;
};

// Takes the doors out of `free`, adds to `channels`, and returns the bit positions of the doors'
// cells, in any order and some more than once.
std::vector<Index> shut_doors(const Grid& grid, const FloorPlan& plan, Workers& workers);

}  // namespace floodplane
