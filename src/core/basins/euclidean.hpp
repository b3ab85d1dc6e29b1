// Exact squared Euclidean distances, an axis at a time.
//
// Along a line, each cell's value so far is the foot of a parabola, and the new values are the
// lower envelope of them all, as in Felzenszwalb and Huttenlocher's method. No parabola counts
// beyond a zero, so each run of other cells is taken alone, and the background costs only a scan.
#pragma once

#include "grid/view.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// `squares` is contiguous: float64, or uint32 with its highest value for infinity and a `side` of
// 1. Each becomes the least, along the axis, of a value plus the square of the distance to it.
void add_squares_along(const Grid& grid, const View& squares, std::size_t axis, double side,
                       Workers& workers);

}  // namespace floodplane
