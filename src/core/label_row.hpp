// The inner loop of `Labelling`: the labels of one row, from those of the rows before it.
#pragma once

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

  // The label that the lowest of `bits` touches.
  Label label(Word bits) const { return labels[count_bits(starts & through_lowest_bit(bits)) - 1]; }
};

template <class Label>
Touch<Label> find_touch(const Contact<Label>& contact, const Word* open, Index i, Index words,
                        const Pieces& pieces) {
  Touch<Label> touch{contact.open[i], contact.slots[i].starts, contact.slots[i].labels};
  if (contact.dx != 0) {
    // A diagonal adds nothing where an open cell is on the way round its corner.
    const Word corners = contact.links ? 0 : touch.cells | shifted_word(open, i, words, contact.dx);
    touch.cells = shifted_word(contact.open, i, words, contact.dx) & ~corners;
    if (contact.dx > 0) touch.labels += touch.starts & 1;
    touch.starts = contact.dx < 0 ? touch.starts << 1 : (touch.starts >> 1) | kTopBit;
  }
  touch.cells &= contact.links ? pieces.cells & contact.links[i] : pieces.cells;
  touch.cells &= ~((touch.cells << 1) & pieces.joined & ~touch.starts);
  return touch;
}

template <class Label>
class RowLabeller {
 public:
  using Slot = typename Labelling<Label>::Slot;

  RowLabeller(const Graph& graph, Word* marks, Label* parents, Label first_label)
      : next_label(first_label),
        graph_(graph),
        marks_(marks),
        parents_(parents),
        touches_(graph.grid.back.size()) {}

  Label next_label;
  std::vector<Contact<Label>> contacts;

  // Writes the row's slots, and its labels from `labels` on. Returns where those end.
  Label* label(Index row, Slot* slots, Label* labels) {
    const Index words = graph_.grid.words;
    const Index first = row * words;
    const Word* open = graph_.open + first;
    const std::size_t count = contacts.size();
    Touch<Label>* touches = touches_.data();
    for (Index i = 0; i < words; ++i) {
      const Pieces pieces = graph_.pieces(first + i);
      const Word starts = pieces.starts();
      slots[i] = {starts, labels};
      if (!starts) continue;
      const Word left = i ? (open[i - 1] >> 63) & starts & graph_.links_along(first + i) : 0;
      Word touching = left;
      for (std::size_t k = 0; k < count; ++k) {
        touches[k] = find_touch(contacts[k], open, i, words, pieces);
        touching |= touches[k].cells;
      }
      Word firsts = pieces.first_or_end(touching);
      const Word sources = firsts & ~touching;
      const auto own = [&](Word bits) -> Label& {
        return labels[count_bits(starts & through_lowest_bit(bits)) - 1];
      };
      for (Word bits = sources; bits; bits &= bits - 1) {
        own(bits) = parents_[next_label] = next_label;
        ++next_label;
      }
      for (std::size_t k = 0; k < count; ++k) {
        const Word inherited = firsts & touches[k].cells;
        for (Word bits = inherited; bits; bits &= bits - 1) own(bits) = touches[k].label(bits);
        firsts ^= inherited;
        touches[k].cells ^= inherited;
      }
      if (firsts & left) {
        labels[0] = labels[-1];
      } else if (left) {
        join(parents_, labels[0], labels[-1]);
      }
      for (std::size_t k = 0; k < count; ++k) {
        for (Word bits = touches[k].cells; bits; bits &= bits - 1) {
          join(parents_, own(bits), touches[k].label(bits));
        }
      }
      if (marks_) {
        Word& marks = marks_[first + i];
        for (Word bits = pieces.first_or_end(marks & pieces.cells) & marks; bits;
             bits &= bits - 1) {
          join(parents_, own(bits), Label{0});
        }
        marks = (marks & ~pieces.cells) | sources;
      }
      labels += count_bits(starts);
    }
    return labels;
  }

 private:
  const Graph& graph_;
  Word* marks_;
  Label* parents_;
  std::vector<Touch<Label>> touches_;
};

}  // namespace floodplane
