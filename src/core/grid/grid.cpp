#include "grid/grid.hpp"

#include <utility>

namespace floodplane {

Grid::Grid(std::vector<Index> shape, Word connected, Word wrapped, int connectivity)
    : outer(std::move(shape)) {
  width = outer.back();
  outer.pop_back();
  words = (width + kWordBits - 1) / kWordBits;
  layers = outer.empty() ? 1 : outer[0];
  joins_along_rows = (connected >> outer.size()) & 1;
  wraps_along_rows = (wrapped >> outer.size()) & 1;
  wrapped_outer = wrapped & ~(kAllBits << outer.size());

  if (joins_along_rows) back.push_back({0, 0, 0, -1, false});
  // Every way to change row on the axes met so far. A move goes back if its outermost step does.
  std::vector<Move> inner{Move{}};
  rows = 1;
  rows_spanned_.resize(outer.size());
  for (std::size_t axis = outer.size(); axis-- > 0;) {
    const Word bit = Word{1} << axis;
    const std::size_t known = (connected & bit) && outer[axis] > 1 ? inner.size() : 0;
    for (std::size_t k = 0; k < known; ++k) {
      const int steps = count_bits(inner[k].down | inner[k].up) + 1;
      if (steps > connectivity) continue;
      const Move move{inner[k].rows - rows, inner[k].down | bit, inner[k].up, 0,
                      joins_along_rows && steps < connectivity};
      back.push_back(move);
      if (move.has_diagonals) {
        for (int dx : {-1, 1}) back.push_back({move.rows, move.down, move.up, dx, false});
      }
      if (axis > 0) inner.insert(inner.end(), {move, move.opposite()});
    }
    rows *= outer[axis];
    rows_spanned_[axis] = rows;
  }
}

}  // namespace floodplane
