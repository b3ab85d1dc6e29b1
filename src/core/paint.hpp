// Paint: from a bit plane back to cell values.
#pragma once

#include "job.hpp"
#include "view.hpp"

namespace floodplane {

// One word of a plane that is mostly empty.
struct SparseWord {
  Index position;
  Word cells;
};

// In each of these, `value` is the bytes of one cell, with its channels side by side.

// Writes `value` to `cells` of word i of a row.
void paint_word(const View& out, Index row, Index i, Word cells, const Byte* value);

// Writes `value` to the plane's cells and leaves the others.
void paint(const Grid& grid, const Word* plane, const Byte* value, const View& out, Job& job);

// Writes every cell: `value` to the plane's, and to the others those of `source`, or zero if that
// is null. Requires packed rows in both arrays, and that they do not overlap.
void paint_copy(const Grid& grid, const Word* plane, const Byte* value, const View* source,
                const View& out, Job& job);

}  // namespace floodplane
