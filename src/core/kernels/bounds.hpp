// The box around the cells of a mask, and a sparse mask within that box.
#pragma once

#include "kernels/paint.hpp"

namespace floodplane {

// Calls visit(axis, index) for each outer axis of a row, the last first.
template <class Visit>
void for_each_index(const Grid& grid, Index row, Visit visit) {
  for (std::size_t axis = grid.outer.size(); axis-- > 1; row /= grid.outer[axis]) {
    visit(axis, row % grid.outer[axis]);
  }
  if (!grid.outer.empty()) visit(0, row);
}

struct Bounds {
  Index cells = 0;
  std::vector<Index> starts;
  std::vector<Index> stops;

  explicit Bounds(const Grid& grid)
      : starts(grid.outer.size() + 1, std::numeric_limits<Index>::max()), stops(starts.size()) {}

  void add_row(const Grid& grid, Index row) {
    for_each_index(grid, row, [&](std::size_t axis, Index index) { add(axis, index); });
  }

  // Takes in some cells of word i of any row.
  void add_columns(Index i, Word word) {
    add(starts.size() - 1, 64 * i + lowest_position(word));
    add(starts.size() - 1, 64 * i + 63 - lowest_position(reversed(word)));
  }

 private:
  void add(std::size_t axis, Index index) {
    starts[axis] = std::min(starts[axis], index);
    stops[axis] = std::max(stops[axis], index + 1);
  }
};

inline Bounds bounds_of(const Grid& grid, const std::vector<SparseWord>& words) {
  Bounds box(grid);
  for (const auto& [position, cells] : words) {
    box.add_row(grid, position / grid.words);
    box.add_columns(position % grid.words, cells);
    box.cells += count_bits(cells);
  }
  return box;
}

inline Bounds bounds_of(const Grid& grid, const Word* mask) {
  Bounds box(grid);
  std::vector<Word> columns(static_cast<std::size_t>(grid.words));
  for (Index row = 0; row < grid.rows; ++row, mask += grid.words) {
    Index cells = 0;
    for (Index i = 0, words = grid.words; i < words; ++i) {
      columns[i] |= mask[i];
      cells += count_bits(mask[i]);
    }
    if (cells) box.add_row(grid, row);
    box.cells += cells;
  }
  for (Index i = 0; i < grid.words; ++i) {
    if (columns[i]) box.add_columns(i, columns[i]);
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
