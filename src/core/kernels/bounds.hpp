// The box around the cells of a sparse mask, and the mask within that box.
#pragma once

#include "kernels/paint.hpp"

namespace floodplane {

struct Bounds {
  Index cells = 0;
  std::vector<Index> starts;
  std::vector<Index> stops;
};

// Calls visit(axis, index) for each outer axis of a row, the last first.
template <class Visit>
void for_each_index(const Grid& grid, Index row, Visit visit) {
  for (std::size_t axis = grid.outer.size(); axis-- > 1; row /= grid.outer[axis]) {
    visit(axis, row % grid.outer[axis]);
  }
  if (!grid.outer.empty()) visit(0, row);
}

inline Bounds bounds_of(const Grid& grid, const std::vector<SparseWord>& words) {
  const std::size_t last = grid.outer.size();
  Bounds box{0, std::vector(last + 1, std::numeric_limits<Index>::max()),
             std::vector(last + 1, Index{0})};
  const auto add = [&](std::size_t axis, Index index) {
    box.starts[axis] = std::min(box.starts[axis], index);
    box.stops[axis] = std::max(box.stops[axis], index + 1);
  };
  for (const auto& [position, cells] : words) {
    const Index row = position / grid.words;
    const Index x = 64 * (position - row * grid.words);
    for_each_index(grid, row, add);
    add(last, x + lowest_position(cells));
    add(last, x + 63 - lowest_position(reversed(cells)));
    box.cells += count_bits(cells);
  }
  return box;
}

// Sets the cells in `out`, a mask of the box's rows that starts at the word of its first column.
inline void crop(const Grid& grid, const std::vector<SparseWord>& words, const Bounds& box,
                 Word* out) {
  const Index first = box.starts.back() >> 6;
  const Index row_words = ((box.stops.back() - 1) >> 6) + 1 - first;
  for (const auto& [position, cells] : words) {
    const Index row = position / grid.words;
    Index at = position - row * grid.words - first;
    Index stride = row_words;
    for_each_index(grid, row, [&](std::size_t axis, Index index) {
      at += (index - box.starts[axis]) * stride;
      stride *= box.stops[axis] - box.starts[axis];
    });
    out[at] = cells;
  }
}

}  // namespace floodplane
