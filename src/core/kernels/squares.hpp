// Where squares fit in a flat mask, and where they only just get through. Beyond a mask, all is 0.
#pragma once

#include "grid/grid.hpp"

namespace floodplane {

// From the top left corners of the squares that fit, those of the squares that are `step` larger.
// Requires 0 < step < 64, and squares of at least that side. `out` may be `corners`.
inline void widen_squares(const Grid& grid, const Word* corners, int step, Word* out) {
  const Index words = grid.words, rows = std::max<Index>(grid.rows - step, 0);
  std::vector<Word> tall(words + 1);
  for (Index row = 0; row < rows; ++row) {
    const Word *top = corners + row * words, *bottom = top + step * words;
    for (Index i = 0; i < words; ++i) tall[i] = top[i] & bottom[i];
    for (Index i = 0; i < words; ++i) {
      out[row * words + i] = tall[i] & ((tall[i] >> step) | (tall[i + 1] << (64 - step)));
    }
  }
  std::fill(out + rows * words, out + grid.size(), 0);
}

// Writes the cells with two ways out that are not joined through the cells around them.
inline void cut_points(const Grid& grid, const Word* cells, Word* out) {
  const Index words = grid.words;
  std::vector<Word> rows(3 * (words + 2));  // three at a time, each with a zero at both ends
  Word *above = &rows[1], *own = above + words + 2, *below = own + words + 2;
  const auto west = [](const Word* word) { return (word[0] << 1) | (word[-1] >> 63); };
  const auto east = [](const Word* word) { return (word[0] >> 1) | (word[1] << 63); };
  std::copy_n(cells, words, below);
  for (Index row = 0; row < grid.rows; ++row, out += words) {
    std::swap(above, own);
    std::swap(own, below);
    if (row + 1 < grid.rows) {
      std::copy_n(cells + (row + 1) * words, words, below);
    } else {
      std::fill_n(below, words, 0);
    }
    for (Index i = 0; i < words; ++i) {
      // Each way out counts unless it is joined, around a corner, to the next one clockwise.
      const Word up = above[i] & ~(east(above + i) & east(own + i));
      const Word right = east(own + i) & ~(east(below + i) & below[i]);
      const Word down = below[i] & ~(west(below + i) & west(own + i));
      const Word left = west(own + i) & ~(west(above + i) & above[i]);
      out[i] = own[i] & ((up & right) | (down & left) | ((up | right) & (down | left)));
    }
  }
}

}  // namespace floodplane
