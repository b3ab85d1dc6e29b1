#include "components.hpp"

#include "paint.hpp"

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

Components::Components(Grid grid, const Word* open, const Word* links, Job& job)
    : grid_(std::move(grid)), open_(open, open + grid_.size()) {
  const Graph graph{grid_, open, links};
  const std::vector<CountedStrip> strips = count_pieces(graph, job);
  Labelling<Index> labelling(graph, strips, nullptr, job);
  // Each entry turns from a parent into a component's number, as its parent's has before it.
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
  job.run(static_cast<Index>(strips.size()), [&](Index s) {
    Index* const labels = labels_[s].get() + kSlack;
    for (Index k = 0; k < strips[s].pieces; ++k) labels[k] = numbers[labels[k]];
  });
}

template <class Visit>
void Components::for_each_piece(Index begin, Index end, Job& job, Visit visit) const {
  Pulse pulse(job);
  for (Index w = begin; w < end; ++w) {
    const Index* label = slots_[w].labels;
    Word cells = open_[w];
    for (Word starts = slots_[w].starts; starts;) {
      starts &= starts - 1;
      const Word piece = cells & (lowest_bit(starts) - 1);
      cells ^= piece;
      visit(w, piece, *label++);
    }
    pulse.add(1);
  }
}

Index Components::at(Index position) const {
  return bit_at(open_.data(), position) ? slots_[position >> 6].at(position & 63) : -1;
}

void Components::measure(Index* sizes, Job& job) const {
  for_each_piece(0, grid_.size(), job,
                 [=](Index, Word piece, Index number) { sizes[number] += count_bits(piece); });
}

void Components::find_holding(const Word* cells, Byte* found, Job& job) const {
  for_each_piece(0, grid_.size(), job, [=](Index w, Word piece, Index number) {
    found[number] |= (piece & cells[w]) != 0;
  });
}

void Components::select(const Byte* chosen, Word* plane, Job& job) const {
  job.run_ranges(grid_.size(), kTaskWords, [&](Index begin, Index end) {
    std::fill(plane + begin, plane + end, 0);
    for_each_piece(begin, end, job, [=](Index w, Word piece, Index number) {
      plane[w] |= chosen[number] ? piece : 0;
    });
  });
}

void Components::survey(const View& image, Byte* values, Byte* variety, Job& job) const {
  with_unsigned(image.item_size, [&](auto type) {
    using T = decltype(type);
    for_each_piece(0, grid_.size(), job, [&](Index w, Word piece, Index number) {
      if (variety[number] > 1) return;
      Byte* const value = values + number * sizeof(T);
      const auto meet = [&](const Byte* cell) {
        if (variety[number] == 0) {
          std::memcpy(value, cell, sizeof(T));
          variety[number] = 1;
        } else if (identity<T>(cell, image) != identity<T>(value, image)) {
          variety[number] = 2;
        }
      };
      grid_.for_each_neighbor(w / grid_.words, [&](const Move& move, Index row) {
        grid_.for_each_landing(w % grid_.words, piece, move.dx, [&](Index i, Word cells) {
          for_each_bit(cells & ~open_[row * grid_.words + i],
                       [&](int x) { meet(image.cell(row, 64 * i + x)); });
        });
      });
    });
  });
}

void Components::paint(const Byte* chosen, const Byte* values, const View& out, Job& job) const {
  job.run_ranges(grid_.size(), kTaskWords, [&](Index begin, Index end) {
    for_each_piece(begin, end, job, [&](Index w, Word piece, Index number) {
      if (!chosen[number]) return;
      paint_word(out, w / grid_.words, w % grid_.words, piece, values + number * out.item_size);
    });
  });
}

}  // namespace floodplane
