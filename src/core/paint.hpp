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

// These two write every cell: `value` to the plane's, and to the others those of `source`, or
// `rest`. They require packed rows, and arrays that do not overlap.
void paint_copy(const Grid& grid, const Word* plane, const Byte* value, const View& source,
                const View& out, Job& job);
void paint_both(const Grid& grid, const Word* plane, const Byte* value, const Byte* rest,
                const View& out, Job& job);

}  // namespace floodplane
