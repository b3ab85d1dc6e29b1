// Selecting from an array whose cells lie side by side across the grid's rows, as those of a mask
// in Fortran order do beside an image in C order.
//
// Reading it along the rows would take a cache line for each cell. So it is selected on a grid with
// two axes swapped, and the bits are then swapped back in tiles of 64 by 64.
#pragma once

#include <cstdlib>
#include <optional>
#include <utility>

#include "grid/view.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

struct Crosswise {
  std::size_t axis;  // the outer axis that has changed places with the rows' own
  Grid grid;
  View view;
};

// The array on a grid whose rows follow its memory, unless this grid's do or nothing is gained.
inline std::optional<Crosswise> as_crosswise(const Grid& grid, const View& view) {
  constexpr Index kShortest = 16;  // a tile that is emptier than this costs more than it saves
  if (std::abs(view.cell_stride) <= view.cell_size() || grid.width < kShortest) return {};
  const std::size_t last = grid.outer.size();
  std::vector<Index> shape = grid.outer, strides(last);
  std::size_t along = last;
  Index rows = 1;
  for (std::size_t axis = last; axis-- > 0; rows *= shape[axis]) {
    strides[axis] = shape[axis] > 1 ? view.cell(rows, 0) - view.data : 0;
    if (std::abs(strides[axis]) == view.cell_size() && shape[axis] >= kShortest) along = axis;
  }
  if (along == last) return {};
  shape.push_back(std::exchange(shape[along], grid.width));
  View swapped = view;
  std::swap(swapped.cell_stride, strides[along]);
  swapped.outer.clear();
  for (std::size_t axis = last; axis-- > 0;) swapped.add_outer_axis(shape[axis], strides[axis]);
  return Crosswise{along, Grid(std::move(shape), 0, 0, 1), std::move(swapped)};
}

// Mirrors a square of bits in its diagonal, by exchanging ever smaller quarters.
inline void transpose_bits(Word (&tile)[kWordBits]) {
  Word low = low_bits(32);
  for (int half = 32; half; half /= 2, low ^= low << half) {
    for (int first = 0; first < kWordBits; first += 2 * half) {
      for (int k = first; k < first + half; ++k) {
        const Word differing = ((tile[k] >> half) ^ tile[k + half]) & low;
        tile[k] ^= differing << half;
        tile[k + half] ^= differing;
      }
    }
  }
}

// Clears the cells of `mask` that are not in `cells`, which is a mask on the crosswise grid.
inline void keep_crosswise(const Grid& grid, const Crosswise& other, const Word* cells, Word* mask,
                           Workers& workers) {
  const Index height = other.grid.width, bands = other.grid.words;
  Index between = 1;  // the rows from one index of the swapped axis to the next
  for (std::size_t axis = other.axis + 1; axis < grid.outer.size(); ++axis) {
    between *= grid.outer[axis];
  }
  // A band is up to 64 rows, which differ only in that index.
  const Index bands_a_task = std::max<Index>(1, kTaskWords / (kWordBits * grid.words));
  workers.run_ranges(grid.rows / height * bands, bands_a_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      const Index band = k % bands, inner = k / bands % between, outer = k / bands / between;
      const Index rows = std::min(kWordBits, height - 64 * band);
      for (Index i = 0; i < grid.words; ++i) {
        Word tile[kWordBits] = {};
        const Word* from = cells + ((outer * grid.width + 64 * i) * between + inner) * bands + band;
        for (Index x = 0; x < std::min(kWordBits, grid.width - 64 * i); ++x) {
          tile[x] = from[x * between * bands];
        }
        transpose_bits(tile);
        Word* to = mask + ((outer * height + 64 * band) * between + inner) * grid.words + i;
        for (Index row = 0; row < rows; ++row) to[row * between * grid.words] &= tile[row];
      }
    }
  });
}

}  // namespace floodplane
