// The inner loop of `Labelling`: the labels of one row, from those of the rows before it.
//
// On noise, mispredicted branches would take most of the time. So runs are taken in batches,
// with harmless work for those that are not there, and unions are collected and made together.
#pragma once

#include "pieces/labelling.hpp"
#include "pieces/union_find.hpp"

namespace floodplane {

// An earlier row that the present one can touch by one move.
template <class Label>
struct Contact {
  const Word* open;
  const Word* links;
  const typename Labelling<Label>::Slot* slots;
  int dx;
};

// Where one word touches an earlier row.
template <class Label>
struct Touch {
  Word cells;           // one for each stretch over which the same two runs touch
  Word starts;          // the other row's, moved so that they line up with this word
  const Label* labels;  // of the other row, such that `label` finds them

  // The label that the lowest of `bits` touches. For other bits, any nearby label.
  Label label(Word bits) const {
    return labels[Index{count_bits(starts & through_lowest_bit(bits))} - 1];
  }
};

// `dx` is the contact's, given apart so that a caller can make it a constant.
template <class Label>
FLOODPLANE_INLINE Touch<Label> find_touch(const Contact<Label>& contact, int dx, const Word* open,
                                          Index i, Index words, const Runs& runs) {
  Touch<Label> touch{contact.open[i], contact.slots[i].starts, contact.slots[i].labels};
  if (dx != 0) {
    // A diagonal adds nothing where an open cell is on the way round its corner.
    const Word corners = contact.links ? 0 : touch.cells | shifted_word(open, i, words, dx);
    touch.cells = shifted_word(contact.open, i, words, dx) & ~corners;
    if (dx > 0) touch.labels += touch.starts & 1;
    touch.starts = dx < 0 ? touch.starts << 1 : (touch.starts >> 1) | kTopBit;
  }
  touch.cells &= contact.links ? runs.cells & contact.links[i] : runs.cells;
  touch.cells &= ~((touch.cells << 1) & runs.joined & ~touch.starts);
  return touch;
}

template <class Label>
class RowLabeller {
 public:
  using Slot = typename Labelling<Label>::Slot;

  RowLabeller(const Graph& graph, Word* marks, Label* parents, Label seed_label, bool is_noise)
      : next_label(seed_label + 1),
        graph_(graph),
        marks_(marks),
        parents_(parents),
        seed_label_(seed_label),
        is_noise_(is_noise),
        spare_marks_(marks ? 0 : static_cast<std::size_t>(graph.grid.words)),
        touches_(graph.grid.back.size() + 1),
        pairs_(kPairsToCollect + (kWordBits + kSlack) * (graph.grid.back.size() + 2)) {
    parents[seed_label] = seed_label;
  }

  Label next_label;
  std::vector<Contact<Label>> contacts;

  // Writes the row's slots, and its labels from `labels` on. Returns where those end.
  Label* label(Index row, Slot* slots, Label* labels) {
    return is_noise_ ? label_row<Noise>(row, slots, labels) : label_row<Smooth>(row, slots, labels);
  }

 private:
  // Sizes of batches. A word of noise has about 15 runs, of which 3 are sources and 3 make a
  // further contact.
  struct Noise {
    static constexpr int kRuns = 6, kFew = 4, kRare = 2;
  };
  struct Smooth {
    static constexpr int kRuns = 2, kFew = 1, kRare = 1;
  };
  static constexpr std::size_t kPairsToCollect = 512;

  struct Pair {
    Label a;
    Label b;
  };

  // Where the next label, new label and pair go.
  struct Cursor {
    Label* labels;
    Label next_label;
    Pair* pair;
  };

  template <class Batch>
  Label* label_row(Index row, Slot* slots, Label* labels) {
    if (contacts.size() == 1) return label_words<1, Batch>(row, slots, labels);
    if (contacts.size() == 2) return label_words<2, Batch>(row, slots, labels);
    if (contacts.size() == 3 && contacts[1].dx) return label_words<3, Batch>(row, slots, labels);
    return label_words<0, Batch>(row, slots, labels);
  }

  // kCount is the number of contacts for the common grids, so that the compiler can keep them in
  // registers: one or two straight ones, or one with both its diagonals. For any others it is 0.
  template <std::size_t kCount, class Batch>
  Label* label_words(Index row, Slot* slots, Label* labels) {
    const Index words = graph_.grid.words;
    const Word* const open = graph_.open + row * words;
    const Word joins = graph_.grid.links_along_rows();
    const Word* const links = joins ? graph_.links_of(0, row) : nullptr;
    Word* const marks = marks_ ? marks_ + row * words : spare_marks_.data();
    const std::size_t count = kCount ? kCount : contacts.size();
    const Contact<Label> above = kCount ? contacts[0] : Contact<Label>{};
    Touch<Label> few_touches[kCount + 1];
    Touch<Label>* const touches = kCount ? few_touches : touches_.data();
    const Pair* const enough_pairs = pairs_.data() + kPairsToCollect;
    Cursor at{labels, next_label, pairs_.data()};

    for (Index i = 0; i < words; ++i) {
      const Word along = links ? links[i] : joins;
      const Word left = i ? (open[i - 1] >> 63) & open[i] & along : 0;
      if (kCount == 1 && !above.links && open[i] == above.open[i] && !marks[i] &&
          (!left || above.open[i - 1] >> 63)) {
        i = repeat_words(above, open, marks, i, slots, at) - 1;
        continue;
      }
      const Runs runs(open[i], along);
      slots[i] = {runs.starts(), at.labels};
      if (!runs.cells) continue;
      for (std::size_t k = 0; k < count; ++k) {
        const int dx = kCount == 0 ? contacts[k].dx : kCount < 3 || k == 0 ? 0 : k == 1 ? -1 : 1;
        touches[k] = find_touch(kCount && k == 0 ? above : contacts[k], dx, open, i, words, runs);
      }
      const Word sources = label_word<Batch>(runs, left, marks[i], touches, count, at);
      if (marks_) marks[i] = sources;
      if (at.pair >= enough_pairs) at.pair = join_pairs(at.pair);
    }
    join_pairs(at.pair);
    next_label = at.next_label;
    return at.labels;
  }

  // Words that equal those above them, as all along corridors and in open space, have their labels
  // too. Copies them from word i on, and returns the first word that differs or holds a seed.
  FLOODPLANE_INLINE Index repeat_words(const Contact<Label>& above, const Word* open,
                                       const Word* seeds, Index i, Slot* slots, Cursor& at) const {
    const Index words = graph_.grid.words;
    const Label* const first = above.slots[i].labels;
    do {
      slots[i] = {above.slots[i].starts, at.labels + (above.slots[i].labels - first)};
    } while (++i < words && open[i] == above.open[i] && !seeds[i]);
    const Index count = slots[i - 1].labels + count_bits(slots[i - 1].starts) - at.labels;
    at.labels = std::copy_n(first, count, at.labels);
    return i;
  }

  // `left` is bit 0 if that is joined to the word before. Returns the sources' last cells.
  template <class Batch>
  FLOODPLANE_INLINE Word label_word(Runs runs, Word left, Word seeds, Touch<Label>* touches,
                                    std::size_t count, Cursor& at) const {
    Label* const labels = at.labels;
    Word touching = left;
    for (std::size_t k = 0; k < count; ++k) touching |= touches[k].cells;
    Word firsts = runs.first_or_end(touching);
    const Word sources = firsts & ~touching;
    const Word ends = runs.ends();
    // The label of the run that holds the lowest of `bits`; with none, the spare one after them.
    const auto own = [=](Word bits) -> Label& {
      return labels[count_bits(ends & (bits - 1) & ~bits)];
    };

    // Every run takes a label from the first contact; those that should not are then put right.
    if (count)
      for_batches<Batch::kRuns>(firsts, [&](Word bits) { *at.labels++ = touches[0].label(bits); });
    at.labels = labels + count_bits(ends);
    Label fresh = at.next_label;
    for_batches<Batch::kFew>(sources,
                             [&](Word bits) { own(bits) = parents_[fresh] = fresh, ++fresh; });
    at.next_label += count_bits(sources);
    for (std::size_t k = 0; k < count; ++k) {
      const Word inherited = firsts & touches[k].cells;
      for_batches<Batch::kRare>(k ? inherited : 0,
                                [&](Word bits) { own(bits) = touches[k].label(bits); });
      firsts ^= inherited;
      touches[k].cells ^= inherited;
    }
    own(firsts & left) = labels[-1];

    const auto collect = [&](Word bits, Label other) {
      const Label label = own(bits);
      *at.pair = {label, other};
      at.pair += (bits != 0) & (label != other);
    };
    collect(left, labels[-1]);
    for (std::size_t k = 0; k < count; ++k) {
      for_batches<Batch::kFew>(touches[k].cells,
                               [&](Word bits) { collect(bits, touches[k].label(bits)); });
    }
    if (seeds) {
      for_batches<1>(runs.first_or_end(seeds) & seeds,
                     [&](Word bits) { collect(bits, seed_label_); });
    }
    return sources;
  }

  // Most labels are at most two steps from their root, and are left one step from it.
  Pair* join_pairs(const Pair* end) {
    Label* const parents = parents_;
    for (const Pair* pair = pairs_.data(); pair < end; ++pair) {
      const auto [a, b] = *pair;
      Label root_a = parents[parents[parents[a]]];
      Label root_b = parents[parents[parents[b]]];
      if ((parents[root_a] ^ root_a) | (parents[root_b] ^ root_b)) {
        root_a = find_root(parents, root_a);
        root_b = find_root(parents, root_b);
      }
      const Label root = std::min(root_a, root_b);
      parents[root_a ^ root_b ^ root] = parents[a] = parents[b] = root;
    }
    return pairs_.data();
  }

  const Graph& graph_;
  Word* marks_;
  Label* parents_;
  Label seed_label_;
  bool is_noise_;
  std::vector<Word> spare_marks_;  // zeros, to stand in for a row of `marks_`
  std::vector<Touch<Label>> touches_;
  std::vector<Pair> pairs_;
};

}  // namespace floodplane
