// From something that is known of each piece back to cells. Arrays have an entry for each piece.
#pragma once

#include "kernels/paint.hpp"
#include "pieces/expand.hpp"
#include "pieces/pieces.hpp"

namespace floodplane {

template <class Label>
void select_pieces(const Pieces<Label>& pieces, const Byte* chosen, Word* mask, Workers& workers) {
  const auto table = pieces.template by_part<Byte>(chosen);
  workers.run_ranges(pieces.grid().size(), kTaskWords, [&](Index begin, Index end) {
    const Byte* const is_chosen = table.get();
    for (Index w = begin; w < end; ++w) {
      Word cells = 0;
      pieces.for_each_run(
          w, [&](Word run, Index part) { cells |= run & (Word{0} - (is_chosen[part] != 0)); });
      mask[w] = cells;
    }
  });
}

// Writes each chosen piece's value to its cells, and leaves the others.
template <class Label>
void paint_pieces(const Pieces<Label>& pieces, const Byte* chosen, const Byte* values,
                  const View& out, Workers& workers) {
  const Grid& grid = pieces.grid();
  workers.run_ranges(grid.size(), kTaskWords, [&](Index begin, Index end) {
    for_each_span(grid, begin, end, [&](Index row, Index i, Index stop) {
      for (; i < stop; ++i) {
        pieces.for_each_run(row * grid.words + i, [&](Word run, Index part) {
          const Index piece = pieces.piece(part);
          if (chosen[piece]) paint_word(out, row, i, run, values + piece * out.item_size);
        });
      }
    });
  });
}

// Writes each piece's value to its cells and 0 to all others, in one pass. Where `out` is known to
// be zeroed, words without an open cell are skipped.
template <class T, class Label>
void write_pieces(const Pieces<Label>& pieces, const Byte* values, const View& out, bool is_zeroed,
                  Workers& workers) {
  constexpr Index kBlock = 32;  // words whose runs' values are looked up together
  const Grid& grid = pieces.grid();
  const auto table = pieces.template by_part<T>(values);
  workers.run_ranges(grid.size(), kTaskWords, [&](Index begin, Index end) {
    T of_runs[kExpandSlack + kBlock * kWordBits + kExpandSlack] = {};
    T spare[kWordBits];
    const Index stride = out.cell_stride;
    const auto write_block = [&](Index row, Index i, Index stop) {
      const Index first = row * grid.words;
      const Label* const parts = pieces.slot(first + i).labels;
      const auto& last = pieces.slot(first + stop - 1);
      std::transform(parts, static_cast<const Label*>(last.labels) + count_bits(last.starts),
                     of_runs + kExpandSlack, [&](Label part) { return table[part]; });
      for (Byte* to = out.cell(row, 64 * i); i < stop; ++i, to += 64 * stride) {
        const Word cells = pieces.cells(first + i);
        if (is_zeroed && !cells) continue;
        const auto& slot = pieces.slot(first + i);
        const Index count = std::min(kWordBits, grid.width - 64 * i);
        const bool is_packed = stride == Index{sizeof(T)};
        const bool is_direct = is_packed && count == kWordBits;
        expand_runs(cells, slot.starts, of_runs + kExpandSlack + (slot.labels - parts),
                    is_direct ? to : reinterpret_cast<Byte*>(spare));
        if (is_direct) continue;
        if (is_packed) {
          std::memcpy(to, spare, static_cast<std::size_t>(count) * sizeof(T));
        } else {
          for (Index x = 0; x < count; ++x) std::memcpy(to + x * stride, spare + x, sizeof(T));
        }
      }
    };
    for_each_span(grid, begin, end, [&](Index row, Index i, Index stop) {
      for (; i < stop; i += kBlock) write_block(row, i, std::min(stop, i + kBlock));
    });
  });
}

}  // namespace floodplane
