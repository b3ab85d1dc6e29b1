// The inner loop of `Labelling`: the labels of one row, from those of the rows before it.
//
// On noise, mispredicted branches would take most of the time. So pieces are taken in batches,
// with harmless work for those that are not there, and unions are collected and made together.
#pragma once

#include <numeric>

#include "forest.hpp"
#include "labelling.hpp"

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
  Word cells;           // one for each stretch over which the same two pieces touch
  Word starts;          // the other row's, moved so that they line up with this word
  const Label* labels;  // of the other row, such that `label` finds them

  // The label that the lowest of `bits` touches. For other bits, any nearby label.
  Label label(Word bits) const {
    return labels[Index{count_bits(starts & through_lowest_bit(bits))} - 1];
  }
};

// kPlain promises that the contact has neither links nor a shift.
template <bool kPlain, class Label>
Touch<Label> find_touch(const Contact<Label>& contact, const Word* open, Index i, Index words,
                        const Pieces& pieces) {
  Touch<Label> touch{contact.open[i], contact.slots[i].starts, contact.slots[i].labels};
  if (!kPlain && contact.dx != 0) {
    // A diagonal adds nothing where an open cell is on the way round its corner.
    const Word corners = contact.links ? 0 : touch.cells | shifted_word(open, i, words, contact.dx);
    touch.cells = shifted_word(contact.open, i, words, contact.dx) & ~corners;
    if (contact.dx > 0) touch.labels += touch.starts & 1;
    touch.starts = contact.dx < 0 ? touch.starts << 1 : (touch.starts >> 1) | kTopBit;
  }
  touch.cells &= !kPlain && contact.links ? pieces.cells & contact.links[i] : pieces.cells;
  touch.cells &= ~((touch.cells << 1) & pieces.joined & ~touch.starts);
  return touch;
}

template <class Label>
class RowLabeller {
 public:
  using Slot = typename Labelling<Label>::Slot;

  RowLabeller(const Graph& graph, Word* marks, Label* parents, Label seed_label)
      : next_label(seed_label + 1),
        graph_(graph),
        marks_(marks),
        parents_(parents),
        seed_label_(seed_label),
        touches_(graph.grid.back.size() + 1),
        pairs_(kPairsToCollect + (kWordBits + kSlack) * (graph.grid.back.size() + 2)) {
    parents[seed_label] = seed_label;
  }

  Label next_label;
  std::vector<Contact<Label>> contacts;

  // Writes the row's slots, and its labels from `labels` on. Returns where those end.
  Label* label(Index row, Slot* slots, Label* labels) {
    const bool is_plain = !graph_.links && contacts.size() == 1;
    return is_plain ? label_words<true>(row, slots, labels)
                    : label_words<false>(row, slots, labels);
  }

 private:
  static constexpr std::size_t kPairsToCollect = 512;

  struct Pair {
    Label a;
    Label b;
  };

  // kPlain is the commonest case, for which the compiler can drop most of this: one straight
  // contact without links.
  template <bool kPlain>
  Label* label_words(Index row, Slot* slots, Label* labels) {
    const Index words = graph_.grid.words;
    const Word* const open = graph_.open + row * words;
    const Word joins = graph_.grid.links_along_rows();
    const Word* const links = kPlain || !joins ? nullptr : graph_.links_of(0, row);
    Word* const marks = marks_ ? marks_ + row * words : nullptr;
    const std::size_t count = kPlain ? 1 : contacts.size();
    const Contact<Label> only_contact = kPlain ? contacts[0] : Contact<Label>{};
    Touch<Label> only_touch{};
    Touch<Label>* const touches = kPlain ? &only_touch : touches_.data();
    Label* const parents = parents_;
    Label next = next_label;
    Pair* pair = pairs_.data();
    const Pair* const enough_pairs = pair + kPairsToCollect;

    Word before = 0;
    for (Index i = 0; i < words; before = open[i++]) {
      const Word along = links ? links[i] : joins;
      const Pieces pieces(open[i], along);
      const Word starts = pieces.starts();
      slots[i] = {starts, labels};
      if (!starts) continue;
      const Touch<Label> own{0, starts, labels};
      const auto collect = [&](Word bits, Label other) {
        const Label label = own.label(bits);
        *pair = {label, other};
        pair += (bits != 0) & (label != other);
      };
      const Word left = (before >> 63) & starts & along;
      Word touching = left;
      for (std::size_t k = 0; k < count; ++k) {
        touches[k] =
            find_touch<kPlain>(kPlain ? only_contact : contacts[k], open, i, words, pieces);
        touching |= touches[k].cells;
      }

      Word sources = 0;
      if (count && touches[0].cells == starts && touches[0].starts == starts) {
        // Each piece carries on the one before it, as all along corridors and in open space.
        for (Index j = 0; j < count_bits(starts); j += 8) {
          std::memmove(labels + j, touches[0].labels + j, 8 * sizeof(Label));
        }
        touches[0].cells = 0;
      } else {
        Word firsts = pieces.first_or_end(touching);
        sources = firsts & ~touching;
        // Every piece takes a label from the first contact, and those that should not are put
        // right.
        Label* label = labels;
        if (count) for_batches<6>(firsts, [&](Word bits) { *label++ = touches[0].label(bits); });
        const Word ends = pieces.ends();
        const auto set = [&](Word bits, Label value) {
          labels[count_bits(ends & (bits - 1) & ~bits)] = value;
        };
        Label fresh = next;
        for_batches<4>(sources, [&](Word bits) { set(bits, parents[fresh] = fresh), ++fresh; });
        next += count_bits(sources);
        for (std::size_t k = 0; k < count; ++k) {
          const Word inherited = firsts & touches[k].cells;
          if (k > 0)
            for_batches<2>(inherited, [&](Word bits) { set(bits, touches[k].label(bits)); });
          firsts ^= inherited;
          touches[k].cells ^= inherited;
        }
        set(firsts & left, labels[-1]);
      }

      collect(left, labels[-1]);
      for (std::size_t k = 0; k < count; ++k) {
        for_batches<4>(touches[k].cells, [&](Word bits) { collect(bits, touches[k].label(bits)); });
      }
      if (marks) {
        if (const Word seeds = marks[i]) {
          for_batches<1>(pieces.first_or_end(seeds) & seeds,
                         [&](Word bits) { collect(bits, seed_label_); });
        }
        marks[i] = sources;
      }
      labels += count_bits(starts);
      if (pair >= enough_pairs) pair = join_pairs(pair);
    }
    join_pairs(pair);
    next_label = next;
    return labels;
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
  std::vector<Touch<Label>> touches_;
  std::vector<Pair> pairs_;
};

}  // namespace floodplane
