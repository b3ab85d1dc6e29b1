// Select: from cell values to a bit mask.
//
// The core does not know the rules. Any set of values that a rule allows, in any dtype, is at most
// two ranges of bit patterns (floats need one for each sign), and the caller works those out.
#pragma once

#include <vector>

#include "grid/view.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Holds the patterns `first` to `first + span`, counted with wrap-around at the item's width.
struct Range {
  Word first;
  Word span;

  bool operator==(Range other) const { return first == other.first && span == other.span; }
};

// Holds for a cell if every channel is in one of its two ranges; with `negated`, for the others.
struct Condition {
  View view;
  std::vector<Range> ranges;
  bool negated;
};

// Writes to `out`, for `count` rows, word i of the mask of cells that meet every condition.
void select_column(const Grid& grid, const std::vector<Condition>& conditions, Index first_row,
                   Index count, Index i, Word* out);

// Writes the mask of cells that meet every condition. Returns whether any other cell meets all of
// `strays`, unless that is empty; finding that out here saves a second pass through memory. The
// first of each list are about the same array.
bool select(const Grid& grid, const std::vector<Condition>& conditions,
            const std::vector<Condition>& strays, Word* mask, Workers& workers);

// The bit position of the first cell that meets every condition, or -1.
Index find_first(const Grid& grid, const std::vector<Condition>& conditions, Workers& workers);

}  // namespace floodplane
