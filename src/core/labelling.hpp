// Finding connected pieces with union-find, in time that does not depend on their shape.
//
// The unit is the piece: a run of joined cells within one word. Going through the rows in order,
// a piece inherits the label of the first earlier piece that it touches. Only a "source", which
// touches none, gets a new label, and only further contacts cost a union. Strips of layers are
// labelled by separate threads from separate ranges of labels, and then stitched together, as
// are the ends of axes that wrap.
#pragma once

#include <memory>
#include <vector>

#include "forest.hpp"
#include "grid.hpp"
#include "job.hpp"

namespace floodplane {

// The open cells, and which neighbours among them are joined.
struct Graph {
  const Grid& grid;
  const Word* open;
  const Word* links;  // as `link_planes` gives them; null if all open neighbours are joined

  const Word* links_of(std::size_t move, Index row) const {
    return links ? links + move * grid.size() + row * grid.words : nullptr;
  }
  Word links_along(Index position) const {
    return links && grid.joins_along_rows ? links[position] : grid.links_along_rows();
  }
  Pieces pieces(Index position) const { return {open[position], links_along(position)}; }
};

// The layers that one thread labels.
struct Strip {
  Index first_row;
  Index end_row;
  Index pieces = 0;
  Index most_pieces_in_layer = 0;
};

std::vector<Strip> cut_into_strips(const Graph& graph, Job& job);

// Calls visit(k, row) for each move grid.back[k] to another row of the strip that does not wrap.
template <class Visit>
void for_each_earlier_row(const Grid& grid, const Strip& strip, Index row, Visit visit) {
  const Place place = grid.locate(row);
  const bool in_first_layer = row < strip.first_row + grid.rows_in_layer();
  for (std::size_t k = grid.joins_along_rows; k < grid.back.size(); ++k) {
    const Move& move = grid.back[k];
    if (place.edges_crossed(move) || (in_first_layer && move.changes_layer())) continue;
    visit(k, row + move.rows);
  }
}

template <class Label>
class Labelling {
 public:
  // The labels of one word's pieces. Those of a row follow one another in memory.
  struct Slot {
    Word starts;
    Label* labels;

    Label at(int x) const { return labels[count_bits(starts << (63 - x)) - 1]; }
  };

  // Without `marks`, every piece's label is kept. With it, only the few layers in use are; its open
  // cells are seeds, which are joined to label 0, and are replaced by the sources' last cells.
  Labelling(const Graph& graph, const std::vector<Strip>& strips, Word* marks, Job& job);

  // Sources have the labels from first_label to end_label, in order.
  Label first_label(std::size_t strip) const { return stores_[strip].first_label; }
  Label end_label(std::size_t strip) const { return stores_[strip].end_label; }
  Label* parents() const { return parents_.get(); }
  Slot* slots(Index row) const;
  std::unique_ptr<Label[]> take_labels(std::size_t strip) {
    return std::move(stores_[strip].labels);
  }

 private:
  struct Store {
    Label first_label;
    Label end_label;
    std::unique_ptr<Slot[]> slots;
    std::unique_ptr<Label[]> labels;
  };

  Index shelf(Index layer) const;
  void label_strip(std::size_t strip, Job& job);
  void stitch(Index first_row, bool other_layer_only, bool own_layer_only, Job& job);

  const Graph& graph_;
  const std::vector<Strip>& strips_;
  Word* marks_;
  std::vector<Store> stores_;
  std::unique_ptr<Label[]> parents_;
};

extern template class Labelling<std::uint32_t>;
extern template class Labelling<Index>;

}  // namespace floodplane
