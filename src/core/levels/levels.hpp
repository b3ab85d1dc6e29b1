// The level of every cell: the lowest at which it is joined to an outlet.
//
// Filling depressions, first-flood levels and grey-level reconstruction all ask for that. No cell
// goes through a priority queue. Each thread sorts strips of rows into basins and contracts their
// spill graph; the little that is left of the strips' graphs is joined and contracted in turn.
// A chunk of a larger grid is treated as a strip is, with the basins of its faces kept.
#pragma once

#include "levels/spill_graph.hpp"

namespace floodplane {

// Cells on the faces of a chunk, each as the place of its bit in a mask.
struct FaceCells {
  const Index* positions = nullptr;
  Index count = 0;
};

using WideGraph = Contraction<Word, Word>;

// Writes the levels to `out`, which may be the surface or the marker but may not overlap them
// otherwise. Each of `faces` has a way out at its height in `face_levels`. Cells without a value
// keep what they hold, and those that reach no outlet get the highest value; if there are any and
// `must_drain`, it returns false and writes nothing. Once it writes, only a new `out` can be
// interrupted. Cells are numbered in 32 bits while there are at most `most_32_bit_cells`.
bool write_levels(const Grid& grid, const Terrain& terrain, FaceCells faces,
                  const Word* face_levels, const View& out, bool must_drain, bool out_is_new,
                  Index most_32_bit_cells, Workers& workers);

// A chunk's spill graph. Its `exits` and `levels` are the node and the height of each of `faces`.
WideGraph spill_graph(const Grid& grid, const Terrain& terrain, FaceCells faces,
                      Index most_32_bit_cells, Workers& workers);

}  // namespace floodplane
