// Comparing each cell with its neighbours, for the fills in which a step depends on both its ends.
#pragma once

#include <functional>
#include <vector>

#include "grid/strip.hpp"
#include "grid/view.hpp"
#include "runtime/memory.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Two cells are alike if they differ by at most the tolerance in every channel.
struct LinkRule {
  View view;
  std::vector<Word> tolerances;  // one a channel; for floats, the bits of a double

  bool is_equality() const { return *std::max_element(tolerances.begin(), tolerances.end()) == 0; }
};

// Where `link_words` writes: from `first`, with these distances between moves and between rows.
struct LinkTable {
  Word* first;
  Index move_stride;
  Index row_stride;
};

// For each move of `grid.back`, and words `begin` to `end` of some rows: the cells that are like
// the cell which the move leads to. Where it leads to no row, nothing is written.
void link_words(const Grid& grid, const LinkRule& link_rule, Strip rows, Index begin, Index end,
                LinkTable out);

// The same for the whole grid, as a mask for each move.
Scratch<Word> link_masks(const Grid& grid, const LinkRule& link_rule, Workers& workers);

// As `link_masks`, on a grid without diagonals, and only between open cells.
Scratch<Word> open_link_masks(const Grid& grid, const LinkRule& link_rule, const Word* open,
                              Workers& workers);

// Given a row, a word of it, another row and dx: the cells that are like those to which that leads.
// Each thread needs its own.
using Comparison = std::function<Word(Index, Index, Index, int)>;
Comparison comparison(const Grid& grid, const LinkRule& link_rule);

}  // namespace floodplane
