// Tilting the flats of a filled surface, so that every cell but the outlets has a lower neighbour.
//
// The answer is w = max(z, lowest neighbour's w + 1) in heights. The filled surface is nowhere
// above it and in most cells equal to it, so only the flats are searched, from the lowest level up
// as by Dijkstra. A flat cell waits until a neighbour is settled. A cell on the shore of a flat is
// looked at when the search reaches its height: if all that lay below it is still waiting, the
// rising flat will cover it, and it waits too.
#pragma once

#include "levels/terrain.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Changes the terrain's surface, which must be of floats and filled, in place.
void drain_flats(const Grid& grid, const Terrain& terrain, Index most_32_bit_cells,
                 Workers& workers);

}  // namespace floodplane
