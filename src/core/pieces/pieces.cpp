#include "pieces/pieces.hpp"

#include "kernels/paint.hpp"

namespace floodplane {
namespace {

// Bits that are equal just if the values are, where NaN equals NaN.
template <class T>
Word identity(const Byte* cell, const View& view) {
  const T bits = view.swapped ? swap_bytes(read<T>(cell)) : read<T>(cell);
  if (view.kind == Kind::kBool) return bits != 0;
  if (view.kind != Kind::kFloat) return bits;
  const double value = float_value(bits);
  return value != value ? kAllBits : value == 0 ? 0 : bits;
}

}  // namespace

Pieces::Pieces(Grid grid, const Word* open, const Word* links, Workers& workers)
    : grid_(std::move(grid)), open_(open, open + grid_.size()) {
  const Graph graph{grid_, open, links};
  const std::vector<CountedStrip> strips = count_runs(graph, workers);
  Labelling<Index> labelling(graph, strips, nullptr, workers);
  // Each entry turns from a parent into a piece's number, as its parent's has before it.
  Index* const numbers = labelling.parents();
  slots_.reserve(open_.size());
  for (std::size_t s = 0; s < strips.size(); ++s) {
    for (Index label = labelling.first_label(s); label < labelling.end_label(s); ++label) {
      numbers[label] = numbers[label] == label ? count_++ : numbers[numbers[label]];
    }
    const auto* slots = labelling.slots(strips[s].first_row);
    slots_.insert(slots_.end(), slots,
                  slots + (strips[s].end_row - strips[s].first_row) * grid_.words);
    labels_.push_back(labelling.take_labels(s));
  }
  workers.run(static_cast<Index>(strips.size()), [&](Index s) {
    Index* const labels = labels_[s].get() + kSlack;
    for (Index k = 0; k < strips[s].runs; ++k) labels[k] = numbers[labels[k]];
  });
}

template <class Visit>
void Pieces::for_each_run(Index begin, Index end, Workers& workers, Visit visit) const {
  InterruptCheck interrupts(workers);
  for (Index w = begin; w < end; ++w) {
    const Index* label = slots_[w].labels;
    Word cells = open_[w];
    for (Word starts = slots_[w].starts; starts;) {
      starts &= starts - 1;
      const Word run = cells & (lowest_bit(starts) - 1);
      cells ^= run;
      visit(w, run, *label++);
    }
    interrupts.add(1);
  }
}

Index Pieces::at(Index position) const {
  return bit_at(open_.data(), position) ? slots_[position >> 6].at(position & 63) : -1;
}

void Pieces::measure(Index* sizes, Workers& workers) const {
  for_each_run(0, grid_.size(), workers,
               [=](Index, Word run, Index number) { sizes[number] += count_bits(run); });
}

void Pieces::find_holding(const Word* cells, Byte* found, Workers& workers) const {
  for_each_run(0, grid_.size(), workers,
               [=](Index w, Word run, Index number) { found[number] |= (run & cells[w]) != 0; });
}

void Pieces::select(const Byte* chosen, Word* mask, Workers& workers) const {
  workers.run_ranges(grid_.size(), kTaskWords, [&](Index begin, Index end) {
    std::fill(mask + begin, mask + end, 0);
    for_each_run(begin, end, workers,
                 [=](Index w, Word run, Index number) { mask[w] |= chosen[number] ? run : 0; });
  });
}

void Pieces::values_around(const View& image, Byte* values, Byte* distinct,
                           Workers& workers) const {
  with_unsigned(image.item_size, [&](auto type) {
    using T = decltype(type);
    for_each_run(0, grid_.size(), workers, [&](Index w, Word run, Index number) {
      if (distinct[number] > 1) return;
      Byte* const value = values + number * sizeof(T);
      const auto meet = [&](const Byte* cell) {
        if (distinct[number] == 0) {
          std::memcpy(value, cell, sizeof(T));
          distinct[number] = 1;
        } else if (identity<T>(cell, image) != identity<T>(value, image)) {
          distinct[number] = 2;
        }
      };
      grid_.for_each_neighbor(w / grid_.words, [&](const Move& move, Index row) {
        grid_.for_each_landing(w % grid_.words, run, move.dx, [&](Index i, Word cells) {
          for_each_bit(cells & ~open_[row * grid_.words + i],
                       [&](int x) { meet(image.cell(row, 64 * i + x)); });
        });
      });
    });
  });
}

void Pieces::paint(const Byte* chosen, const Byte* values, const View& out,
                   Workers& workers) const {
  workers.run_ranges(grid_.size(), kTaskWords, [&](Index begin, Index end) {
    for_each_run(begin, end, workers, [&](Index w, Word run, Index number) {
      if (!chosen[number]) return;
      paint_word(out, w / grid_.words, w % grid_.words, run, values + number * out.item_size);
    });
  });
}

}  // namespace floodplane
