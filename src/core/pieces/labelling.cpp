#include "pieces/labelling.hpp"

#include "pieces/label_row.hpp"

namespace floodplane {
namespace {

// A strip needs its first layer for stitching, and the last two for going on.
constexpr Index kLayerBuffers = 3;

// With more runs a word than this, long batches save more in branches than they waste.
constexpr Index kNoiseRuns = 4;

}  // namespace

std::vector<CountedStrip> count_runs(const Graph& graph, Workers& workers) {
  const Grid& grid = graph.grid;
  const Index layer_words = grid.rows_in_layer() * grid.words;
  std::vector<CountedStrip> strips;
  for (Strip strip : cut_into_strips(grid, workers.threads())) strips.push_back({strip});
  workers.run(static_cast<Index>(strips.size()), [&](Index s) {
    CountedStrip strip = strips[s];
    for (Index w = strip.first_row * grid.words; w < strip.end_row * grid.words;) {
      Index runs = 0;
      for (const Index end = w + layer_words; w < end; ++w) {
        runs += count_bits(graph.runs(w).starts());
      }
      strip.runs += runs;
      strip.most_runs_in_layer = std::max(strip.most_runs_in_layer, runs);
    }
    strips[s] = strip;
  });
  return strips;
}

template <class Label>
Labelling<Label>::Labelling(const Graph& graph, const std::vector<CountedStrip>& strips,
                            Word* marks, Workers& workers)
    : graph_(graph), strips_(strips), marks_(marks), stores_(strips.size()) {
  Index labels = 0, slots = 0;
  for (std::size_t s = 0; s < strips.size(); ++s) {
    stores_[s].seed_label = static_cast<Label>(labels);
    labels += 1 + strips[s].runs + kSlack;  // as if every run were a source
    stores_[s].first_slot = slots;
    slots += buffers(strips[s]) * graph.grid.rows_in_layer() * graph.grid.words;
  }
  slots_ = scratch_array<Slot>(slots);
  parents_ = scratch_array<Label>(labels);
  workers.run(static_cast<Index>(strips.size()), [&](Index s) { label_strip(s, workers); });

  // Every label now points at its strip's root, so only roots that are joined here need updating.
  Label* const parents = parents_.get();
  std::vector<Label> joined;
  const auto join_strips = [&](Label a, Label b) {
    if (parents[a] != parents[b]) joined.push_back(join(parents, a, b));
  };
  for (std::size_t s = 0; s < strips.size(); ++s) {
    join_strips(stores_[s].seed_label, 0);
    stitch(strips[s].first_row, true, false, workers, join_strips);
    const Strip first_layer{strips[s].first_row, strips[s].first_row + graph.grid.rows_in_layer()};
    join_diagonals(first_layer, Diagonals::kOtherLayer, workers, join_strips);
  }
  for (Label label : joined) parents[label] = find_root(parents, label);
}

// How many of a strip's layers have their labels kept at one time.
template <class Label>
Index Labelling<Label>::buffers(Strip strip) const {
  const Index layers = (strip.end_row - strip.first_row) / graph_.grid.rows_in_layer();
  return marks_ ? std::min(layers, kLayerBuffers) : layers;
}

// Where among its strip's layers the labels of a layer are kept; `layer` counts from the strip's.
template <class Label>
Index Labelling<Label>::buffer(Index layer) const {
  return !marks_ || layer == 0 ? layer : 2 - layer % 2;
}

template <class Label>
typename Labelling<Label>::Slot* Labelling<Label>::slots(Index row) const {
  const auto strip = std::partition_point(strips_.begin(), strips_.end(),
                                          [&](Strip s) { return s.end_row <= row; });
  const std::size_t s = strip - strips_.begin();
  const Index height = graph_.grid.rows_in_layer();
  const Index layer = (row - strip->first_row) / height;
  return &slots_[stores_[s].first_slot +
                 (buffer(layer) * height + row % height) * graph_.grid.words];
}

template <class Label>
void Labelling<Label>::label_strip(std::size_t s, Workers& workers) {
  const Grid& grid = graph_.grid;
  const CountedStrip& strip = strips_[s];
  Store& store = stores_[s];
  Label* const parents = parents_.get();
  const Index height = grid.rows_in_layer();
  const Index layers = (strip.end_row - strip.first_row) / height;
  const Index buffer_size = strip.most_runs_in_layer + kSlack;
  const Index room = kSlack + (marks_ ? buffers(strip) * buffer_size : strip.runs + kSlack);
  store.labels = scratch_array<Label>(room);

  const bool is_noise = strip.runs > kNoiseRuns * layers * height * grid.words;
  RowLabeller<Label> labeller(graph_, marks_, parents, store.seed_label, is_noise);
  RowSteps earlier(grid, strip, grid.back, RowSteps::kInsideUnwrapped);
  InterruptCheck interrupts(workers);
  Label* labels = store.labels.get() + kSlack;
  Slot* last_layer = nullptr;
  for (Index layer = 0; layer < layers; ++layer) {
    const Index first_row = strip.first_row + layer * height;
    Slot* const this_layer = &slots_[store.first_slot + buffer(layer) * height * grid.words];
    if (marks_) labels = store.labels.get() + kSlack + buffer(layer) * buffer_size;
    for (Index row = first_row; row < first_row + height; ++row) {
      labeller.contacts.clear();
      for (const RowStep& step : earlier.from(row)) {
        const Index in_layer = row + step.rows - first_row;
        const Slot* slots = in_layer < 0 ? last_layer + (in_layer + height) * grid.words
                                         : this_layer + in_layer * grid.words;
        labeller.contacts.push_back({graph_.open + (row + step.rows) * grid.words,
                                     graph_.links_of(step.move, row), slots, step.dx});
      }
      labels = labeller.label(row, this_layer + (row - first_row) * grid.words, labels);
      interrupts.add(grid.words * static_cast<Index>(1 + labeller.contacts.size()));
    }
    if (grid.wraps_along_rows || grid.wrapped_outer > 1) {
      stitch(first_row, false, layer == 0, workers, [=](Label a, Label b) { join(parents, a, b); });
    }
    last_layer = this_layer;
  }
  const auto join_own = [=](Label a, Label b) {
    if (parents[a] != parents[b]) join(parents, a, b);
  };
  const Index second_layer = strip.first_row + height;
  join_diagonals({strip.first_row, second_layer}, Diagonals::kOwnLayer, workers, join_own);
  join_diagonals({second_layer, strip.end_row}, Diagonals::kAll, workers, join_own);
  const Label end = store.end_label = labeller.next_label;
  for (Label label = store.seed_label; label < end; ++label)
    parents[label] = parents[parents[label]];
  std::fill_n(parents + end, kSlack, Label{0});
}

// Makes the joins from one layer that labelling its rows left out: those round a wrap, and, with
// `other_layer_only`, all those to the layer before it.
template <class Label>
template <class Join>
void Labelling<Label>::stitch(Index first_row, bool other_layer_only, bool own_layer_only,
                              Workers& workers, Join join) {
  const Grid& grid = graph_.grid;
  InterruptCheck interrupts(workers);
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
              find_touch(contact, move.dx, open, i, grid.words, graph_.runs(row * grid.words + i));
          for (Word bits = touch.cells; bits; bits &= bits - 1) {
            join(own[i].at(lowest_position(bits)), touch.label(bits));
          }
        }
        interrupts.add(grid.words);
      }
      const Index exit = grid.exit_cell(move.dx);
      const Index entry = grid.entry_cell(move.dx);
      if (move.dx != 0 && grid.wraps_along_rows && bit_at(open, exit) &&
          bit_at(contact.open, entry) && (!contact.links || bit_at(contact.links, exit))) {
        join(own[exit >> 6].at(exit & 63), contact.slots[entry >> 6].at(entry & 63));
      }
    }
  }
}

template <class Label>
template <class Join>
void Labelling<Label>::join_diagonals(Strip rows, Diagonals::Reach reach, Workers& workers,
                                      Join join) {
  if (!graph_.diagonals) return;
  const Slot* const slots = slots_.get();
  graph_.diagonals->find(graph_, rows, reach, workers, [=](Index w, Word cells, Index distance) {
    for_each_bit(cells, [&](int x) {
      const Index other = 64 * w + x + distance;
      join(slots[w].at(x), slots[other >> 6].at(other & 63));
    });
  });
}

template class Labelling<std::uint32_t>;
template class Labelling<Index>;

}  // namespace floodplane
