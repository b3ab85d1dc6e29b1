#include "labelling.hpp"

#include "label_row.hpp"

namespace floodplane {
namespace {

// A strip needs its first layer for stitching, and the last two for going on.
constexpr Index kShelves = 3;

}  // namespace

std::vector<Strip> cut_into_strips(const Graph& graph, Job& job) {
  const Grid& grid = graph.grid;
  const Index count = std::min<Index>(job.threads(), grid.layers);
  const Index height = grid.rows_in_layer();
  std::vector<Strip> strips(static_cast<std::size_t>(count));
  job.run(count, [&](Index k) {
    Strip strip{grid.layers * k / count * height, grid.layers * (k + 1) / count * height};
    for (Index row = strip.first_row; row < strip.end_row; row += height) {
      Index pieces = 0;
      for (Index w = row * grid.words; w < (row + height) * grid.words; ++w) {
        pieces += count_bits(graph.pieces(w).starts());
      }
      strip.pieces += pieces;
      strip.most_pieces_in_layer = std::max(strip.most_pieces_in_layer, pieces);
    }
    strips[k] = strip;
  });
  return strips;
}

template <class Label>
Labelling<Label>::Labelling(const Graph& graph, const std::vector<Strip>& strips, Word* marks,
                            Job& job)
    : graph_(graph), strips_(strips), marks_(marks), stores_(strips.size()) {
  Index labels = 1;
  for (std::size_t s = 0; s < strips.size(); ++s) {
    stores_[s].first_label = static_cast<Label>(labels);
    labels += strips[s].pieces;
  }
  // Room for every piece to be a source. Pages that stay unused take no memory.
  parents_.reset(new Label[labels]);
  parents_[0] = 0;
  job.run(static_cast<Index>(strips.size()), [&](Index s) { label_strip(s, job); });
  for (const Strip& strip : strips) stitch(strip.first_row, true, false, job);
}

// Where among its strip's layers the labels of a layer are kept; `layer` counts from the strip's.
template <class Label>
Index Labelling<Label>::shelf(Index layer) const {
  return !marks_ || layer == 0 ? layer : 2 - layer % 2;
}

template <class Label>
typename Labelling<Label>::Slot* Labelling<Label>::slots(Index row) const {
  const auto strip = std::partition_point(strips_.begin(), strips_.end(),
                                          [&](const Strip& s) { return s.end_row <= row; });
  const std::size_t s = strip - strips_.begin();
  const Index height = graph_.grid.rows_in_layer();
  const Index layer = (row - strip->first_row) / height;
  return stores_[s].slots.get() + (shelf(layer) * height + row % height) * graph_.grid.words;
}

template <class Label>
void Labelling<Label>::label_strip(std::size_t s, Job& job) {
  const Grid& grid = graph_.grid;
  const Strip& strip = strips_[s];
  Store& store = stores_[s];
  const Index height = grid.rows_in_layer();
  const Index layers = (strip.end_row - strip.first_row) / height;
  const Index shelves = marks_ ? std::min(layers, kShelves) : layers;
  store.slots.reset(new Slot[shelves * height * grid.words]);
  store.labels.reset(new Label[marks_ ? shelves * strip.most_pieces_in_layer : strip.pieces]);

  RowLabeller<Label> labeller(graph_, marks_, parents_.get(), store.first_label);
  Pulse pulse(job);
  Label* labels = store.labels.get();
  Slot* last_layer = nullptr;
  for (Index layer = 0; layer < layers; ++layer) {
    const Index first_row = strip.first_row + layer * height;
    Slot* const this_layer = store.slots.get() + shelf(layer) * height * grid.words;
    if (marks_) labels = store.labels.get() + shelf(layer) * strip.most_pieces_in_layer;
    for (Index row = first_row; row < first_row + height; ++row) {
      labeller.contacts.clear();
      for_each_earlier_row(grid, strip, row, [&](std::size_t k, Index other) {
        const Slot* slots = other < first_row
                                ? last_layer + (other + height - first_row) * grid.words
                                : this_layer + (other - first_row) * grid.words;
        labeller.contacts.push_back(
            {graph_.open + other * grid.words, graph_.links_of(k, row), slots, grid.back[k].dx});
      });
      labels = labeller.label(row, this_layer + (row - first_row) * grid.words, labels);
      pulse.add(grid.words * static_cast<Index>(1 + labeller.contacts.size()));
    }
    if (grid.wraps_along_rows || grid.wrapped_outer > 1) stitch(first_row, false, layer == 0, job);
    last_layer = this_layer;
  }
  store.end_label = labeller.next_label;
}

// Makes the joins from one layer that labelling its rows left out: those round a wrap, and, with
// `other_layer_only`, all those to the layer before it.
template <class Label>
void Labelling<Label>::stitch(Index first_row, bool other_layer_only, bool own_layer_only,
                              Job& job) {
  const Grid& grid = graph_.grid;
  Pulse pulse(job);
  for (Index row = first_row; row < first_row + grid.rows_in_layer(); ++row) {
    const Place place = grid.locate(row);
    const Word* open = graph_.open + row * grid.words;
    for (std::size_t k = 0; k < grid.back.size(); ++k) {
      const Move& move = grid.back[k];
      if (move.changes_layer() ? own_layer_only : other_layer_only) continue;
      const Index other = grid.neighbor(place, move);
      if (other == kNoRow) continue;
      const Slot* own = slots(row);
      const Contact<Label> contact{graph_.open + other * grid.words, graph_.links_of(k, row),
                                   slots(other), move.dx};
      if (other_layer_only || place.edges_crossed(move)) {
        for (Index i = 0; i < grid.words; ++i) {
          const auto touch =
              find_touch(contact, open, i, grid.words, graph_.pieces(row * grid.words + i));
          for (Word bits = touch.cells; bits; bits &= bits - 1) {
            join(parents_.get(), own[i].at(lowest_position(bits)), touch.label(bits));
          }
        }
        pulse.add(grid.words);
      }
      const Index exit = grid.exit_cell(move.dx);
      const Index entry = grid.entry_cell(move.dx);
      if (move.dx != 0 && grid.wraps_along_rows && bit_at(open, exit) &&
          bit_at(contact.open, entry) && (!contact.links || bit_at(contact.links, exit))) {
        join(parents_.get(), own[exit >> 6].at(exit & 63),
             contact.slots[entry >> 6].at(entry & 63));
      }
    }
  }
}

template class Labelling<std::uint32_t>;
template class Labelling<Index>;

}  // namespace floodplane
