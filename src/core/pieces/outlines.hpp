// The outlines of pieces, as polygons along the edges of their cells.
//
// A scan finds an upper edge that no ring has passed, and a walk follows it round with the piece
// on its right. A piece's first ring is its shell, and the others are its holes. Where two of its
// cells meet only at a corner, the walk crosses from one to the other. The piece is connected
// through faces, so it parts the other two cells there: two rings touch, but none touches itself.
// That is what makes a polygon valid to GEOS and GDAL.
#pragma once

#include <vector>

#include "grid/view.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

struct Vertex {
  Index x, y;
};

struct Outlines {
  std::vector<Vertex> corners;  // each ring ends with its first corner again
  std::vector<Index> rings;     // where each starts among the corners, and where the last ends
  std::vector<Index> polygons;  // the same for each piece, among the rings
};

// The image has rows of unsigned numbers, in a frame of zeros. Each of the numbers from 1 to
// `count` must be one piece that is connected through faces. A cell's index is its least corner.
Outlines trace_outlines(const Byte* image, Index item_size, Index rows, Index width, Index count,
                        Workers& workers);

}  // namespace floodplane
