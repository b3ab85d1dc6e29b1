#include "kernels/paint.hpp"

#include "runtime/simd.hpp"

namespace floodplane {
namespace {

// For each byte of 64 packed cells: which bit of a word decides it, and what is painted there.
// With these tables one loop serves every dtype and number of channels.
class Stencil {
 public:
  Stencil(const Byte* value, const Byte* rest, Index cell_size)
      : size_(kWordBits * cell_size), tables_(4 * size_) {
    Byte* const tables = tables_.data();
    const Index size = size_;
    for (Index cell = 0, j = 0; cell < kWordBits; ++cell) {
      for (Index k = 0; k < cell_size; ++k, ++j) {
        tables[j] = static_cast<Byte>(cell >> 3);
        tables[size + j] = static_cast<Byte>(1 << (cell & 7));
        tables[2 * size + j] = value[k];
        tables[3 * size + j] = rest[k];
      }
    }
  }

  const Byte* tables() const { return tables_.data(); }
  const Byte* rest() const { return tables_.data() + 3 * size_; }

 private:
  Index size_;
  std::vector<Byte> tables_;
};

// kCellSize is the size of a cell where the compiler should know it, else 0.
// Requires packed rows of at least 64 cells.
template <Index kCellSize>
void blend_words(const Grid& grid, const Word* mask, const Stencil& stencil, const View* source,
                 const View& out, Index begin, Index end) {
  const Index cell_size = kCellSize ? kCellSize : out.cell_size();
  const Index size = kWordBits * cell_size;
  const Index width = grid.width;
  const bool in_place = source == &out;
  // Held here, where no write can reach them, the tables for small cells stay in registers.
  Byte few[3 * kWordBits * kCellSize + 1];
  std::copy_n(stencil.tables(), 3 * kWordBits * kCellSize, few);
  const Byte* const tables = kCellSize ? few : stencil.tables();
  const Index row_words = grid.words;
  const Index whole_words = width / kWordBits;
  const Index rest = width % kWordBits;
  const Rows to_rows(out), from_rows(source ? *source : out);
  const Byte* const plain = stencil.rest();
  const Index from_stride = source ? cell_size : 0;
  for_each_span(grid, begin, end, [&](Index row, Index i, Index stop) {
    const Word* const words = mask + row * row_words;
    Byte* const to_row = to_rows[row];
    const Byte* const from_row = source ? from_rows[row] : plain;
    const auto blend_at = [=](Index x, Word word) {
      if (in_place && !word) return;
      for (Index j = 0; j < size; j += kBlendBytes) {
        blend(to_row + x * cell_size + j, from_row + x * from_stride + j, word, tables + j,
              tables + size + j, tables + 2 * size + j);
      }
    };
    // A short last word is written as the row's last 64 cells. Those overlap the word before it,
    // so it goes with that word, to the same thread.
    const bool takes_rest = rest && i < whole_words && stop >= whole_words;
    for (; i < std::min(stop, whole_words); ++i) blend_at(64 * i, words[i]);
    if (takes_rest) blend_at(width - 64, (words[i - 1] >> rest) | (words[i] << (64 - rest)));
  });
}

// The other cells come from `source`, which may be `out` itself, or if that is null are `rest`.
void paint_all(const Grid& grid, const Word* mask, const Byte* value, const View* source,
               const Byte* rest, const View& out, Workers& workers) {
  const Stencil stencil(value, rest, out.cell_size());
  if (out.has_packed_rows() && grid.width >= kWordBits) {
    const auto kernel = out.cell_size() == 1 ? blend_words<1> : blend_words<0>;
    return workers.run_ranges(grid.size(), kTaskWords, [&](Index begin, Index end) {
      kernel(grid, mask, stencil, source, out, begin, end);
    });
  }
  workers.run_ranges(grid.rows, kTaskWords / grid.words, [&](Index begin, Index end) {
    const auto row_size = static_cast<std::size_t>(grid.width * out.cell_size());
    for (Index row = begin; row < end; ++row) {
      if (!source) {
        std::memcpy(out.cell(row, 0), stencil.rest(), row_size);
      } else if (source != &out) {
        std::memcpy(out.cell(row, 0), source->cell(row, 0), row_size);
      }
      for (Index i = 0; i < grid.words; ++i) {
        paint_word(out, row, i, mask[row * grid.words + i], value);
      }
    }
  });
}

}  // namespace

void paint_word(const View& out, Index row, Index i, Word cells, const Byte* value) {
  if (!cells) return;
  const Index stride = out.cell_stride;
  with_unsigned(out.item_size, [&](auto type) {
    using T = decltype(type);
    for (Index channel = 0; channel < out.channels; ++channel) {
      const T item = read<T>(value + channel * out.item_size);
      Byte* const first = out.cell(row, 64 * i) + channel * out.channel_stride;
      if (sizeof(T) > 1 || stride != 1) {
        for_each_bit(cells, [&](int x) { std::memcpy(first + x * stride, &item, sizeof item); });
        continue;
      }
      const Runs runs(cells, kAllBits);
      Word ends = runs.ends();
      for_each_bit(runs.starts(), [&](int x) {
        std::memset(first + x, static_cast<Byte>(item), lowest_position(ends) + 1 - x);
        ends &= ends - 1;
      });
    }
  });
}

void paint_sparse(const Grid& grid, const std::vector<SparseWord>& words, const Byte* value,
                  const View& out) {
  for (const SparseWord& word : words) {
    paint_word(out, word.position / grid.words, word.position % grid.words, word.cells, value);
  }
}

void copy_cells(const Grid& grid, const View* source, const View& out, Workers& workers) {
  const Index row_size = grid.width * out.cell_size();
  const bool is_whole = out.is_contiguous(grid) && (!source || source->is_contiguous(grid));
  workers.run_ranges(grid.rows, kTaskWords / grid.words, [&](Index begin, Index end) {
    const Index step = is_whole ? end - begin : 1;
    for (Index row = begin; row < end; row += step) {
      const auto size = static_cast<std::size_t>(step * row_size);
      source ? std::memcpy(out.cell(row, 0), source->cell(row, 0), size)
             : std::memset(out.cell(row, 0), 0, size);
    }
  });
}

void paint(const Grid& grid, const Word* mask, const Byte* value, const View& out,
           Workers& workers) {
  paint_all(grid, mask, value, &out, value, out, workers);
}

void paint_copy(const Grid& grid, const Word* mask, const Byte* value, const View& source,
                const View& out, Workers& workers) {
  paint_all(grid, mask, value, &source, value, out, workers);
}

void paint_both(const Grid& grid, const Word* mask, const Byte* value, const Byte* rest,
                const View& out, Workers& workers) {
  paint_all(grid, mask, value, nullptr, rest, out, workers);
}

}  // namespace floodplane
