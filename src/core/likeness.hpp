// Comparing each cell with its neighbours, for the fills in which a step depends on both its ends.
#pragma once

#include <memory>
#include <vector>

#include "job.hpp"
#include "view.hpp"

namespace floodplane {

// Two cells are alike if they differ by at most the tolerance in every channel.
struct Likeness {
  View view;
  std::vector<Word> tolerances;  // one a channel; for floats, the bits of a double

  // The cells x of word i of `row` that are like cell x + dx of row `other`.
  Word alike(const Grid& grid, Index row, Index i, Index other, int dx) const;
};

// A plane for each move of `grid.back`, in order: the cells that are like the cell it leads to.
std::unique_ptr<Word[]> link_planes(const Grid& grid, const Likeness& likeness, Job& job);

}  // namespace floodplane
