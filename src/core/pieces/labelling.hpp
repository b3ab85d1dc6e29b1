// Finding pieces with union-find, in time that does not depend on their shape.
//
// The unit is the run: joined cells in a row, within one word. Going through the rows in order,
// a run inherits the label of the first earlier run that it touches. Only a "source", which
// touches none, gets a new label, and only further contacts cost a union. Strips are labelled by
// separate threads from separate ranges of labels, and then stitched together, as are the ends of
// axes that wrap.
#pragma once

#include <vector>

#include "grid/strip.hpp"
#include "pieces/diagonals.hpp"
#include "runtime/memory.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// The open cells, and which neighbours among them are joined.
struct Graph {
  const Grid& grid;
  const Word* open;
  const Word* links;  // as `link_masks` gives them; null if all open neighbours are joined
  const Diagonals* diagonals = nullptr;  // further steps; only where every run's label is kept

  const Word* links_of(std::size_t move, Index row) const {
    return links ? links + move * grid.size() + row * grid.words : nullptr;
  }
  Word links_along(Index position) const {
    return links && grid.joins_along_rows ? links[position] : grid.links_along_rows();
  }
  Runs runs(Index position) const { return {open[position], links_along(position)}; }
};

struct CountedStrip : Strip {
  Index runs = 0;
  Index most_runs_in_layer = 0;
};

std::vector<CountedStrip> count_runs(const Graph& graph, Workers& workers);

// Loops over runs run on past the last one, to save branches. Arrays of labels have this much
// room for that at each end.
constexpr Index kSlack = 64;

template <class Label>
class Labelling {
 public:
  // The labels of one word's runs. Those of a row follow one another in memory.
  struct Slot {
    Word starts;
    Label* labels;

    Label at(int x) const { return labels[count_bits(starts << (63 - x)) - 1]; }
  };

  // Without `marks`, every run's label is kept. With it, only those of the few layers in use
  // are; its cells are seeds, whose root will be 0, and are replaced by the sources' last cells.
  Labelling(const Graph& graph, const std::vector<CountedStrip>& strips, Word* marks,
            Workers& workers);

  // A strip's sources have the labels from first_label to end_label, in order.
  Label first_label(std::size_t strip) const { return stores_[strip].seed_label + 1; }
  Label end_label(std::size_t strip) const { return stores_[strip].end_label; }

  // A label's root is its parent's parent. That holds for kSlack labels past a strip's, too.
  Label* parents() const { return parents_.get(); }

  // Without `marks`, a slot for each word of the grid.
  Scratch<Slot> take_slots() { return std::move(slots_); }

  // A strip's labels, from kSlack on.
  Scratch<Label> take_labels(std::size_t strip) { return std::move(stores_[strip].labels); }

 private:
  struct Store {
    Label seed_label;
    Label end_label;
    Index first_slot;
    Scratch<Label> labels;
  };

  Index buffers(Strip strip) const;
  Index buffer(Index layer) const;
  Slot* slots(Index row) const;
  void label_strip(std::size_t strip, Workers& workers);

  template <class Join>
  void stitch(Index first_row, bool other_layer_only, bool own_layer_only, Workers& workers,
              Join join);

  template <class Join>
  void join_diagonals(Strip rows, Diagonals::Reach reach, Workers& workers, Join join);

  const Graph& graph_;
  const std::vector<CountedStrip>& strips_;
  Word* marks_;
  std::vector<Store> stores_;
  Scratch<Slot> slots_;
  Scratch<Label> parents_;
};

extern template class Labelling<std::uint32_t>;
extern template class Labelling<Index>;

}  // namespace floodplane
