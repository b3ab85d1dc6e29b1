// Paint: from a bit mask back to cell values.
#pragma once

#include "grid/view.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// One word of a mask that is mostly empty.
struct SparseWord {
  Index position;
  Word cells;
};

// In each of these, `value` is the bytes of one cell, with its channels side by side.

// Writes `value` to `cells` of word i of a row.
void paint_word(const View& out, Index row, Index i, Word cells, const Byte* value);

void paint_sparse(const Grid& grid, const std::vector<SparseWord>& words, const Byte* value,
                  const View& out);

// Copies `source`, or without it writes zeros. Requires packed rows.
void copy_cells(const Grid& grid, const View* source, const View& out, Workers& workers);

// Writes `value` to the mask's cells and leaves the others.
void paint(const Grid& grid, const Word* mask, const Byte* value, const View& out,
           Workers& workers);

// These two write every cell: `value` to the mask's, and to the others those of `source`, or
// `rest`. They require packed rows, and arrays that do not overlap.
void paint_copy(const Grid& grid, const Word* mask, const Byte* value, const View& source,
                const View& out, Workers& workers);
void paint_both(const Grid& grid, const Word* mask, const Byte* value, const Byte* rest,
                const View& out, Workers& workers);

}  // namespace floodplane
