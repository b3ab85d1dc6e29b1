// Every run but a source touches an earlier one of its piece. So once the sources are
// decided, one forward pass decides the rest, and no label has to be kept for them.
#include "spread/unite.hpp"

#include "spread/sweep.hpp"

namespace floodplane {
namespace {

// Drops the seeds of each run that has a seed right above one of its own. What earlier stages
// have reached would otherwise cost a union for every run.
void thin_seeds(const Graph& graph, Strip strip, Word* seeds) {
  const Index words = graph.grid.words;
  RowSteps earlier(graph.grid, strip, graph.grid.back, RowSteps::kInsideUnwrapped);
  for (Index row = strip.end_row; row-- > strip.first_row;) {
    const std::vector<RowStep>& steps = earlier.from(row);
    if (steps.empty()) continue;
    const Index above = steps[0].rows * words;
    for (Index w = row * words; w < (row + 1) * words; ++w) {
      if (const Word covered = seeds[w] & seeds[w + above]) {
        seeds[w] &= ~graph.runs(w).holding(covered);
      }
    }
  }
}

// Of the sources that are marked in a strip, keeps those that are joined to the seeds.
template <class Label>
void keep_seeded_sources(const Label* parents, Label label, Word* marks, const Word* end) {
  for (; marks < end; ++marks) {
    if (!*marks) continue;
    Word kept = 0;
    const Label* parent = parents + label;
    for_batches<4>(*marks, [&](Word bits) {
      kept |= lowest_bit(bits) & (Word{0} - (parents[*parent++] == 0));
    });
    label += count_bits(*marks);
    *marks = kept;
  }
}

// What a forward sweep does, for a graph with links.
void follow_links(const Graph& graph, Strip strip, Word* reached, Workers& workers) {
  const Grid& grid = graph.grid;
  const Index words = grid.words;
  RowSteps earlier(grid, strip, grid.back, RowSteps::kInsideUnwrapped);
  InterruptCheck interrupts(workers);
  for (Index row = strip.first_row; row < strip.end_row; ++row) {
    Word* const cells = reached + row * words;
    for (const RowStep& step : earlier.from(row)) {
      const Word* const other = cells + step.rows * words;
      const Word* const links = graph.links_of(step.move, row);
      for (Index i = 0; i < words; ++i)
        cells[i] |= shifted_word(other, i, words, step.dx) & links[i];
    }
    Word left = 0;
    for (Index i = 0, w = row * words; i < words; ++i, ++w) {
      const Runs runs = graph.runs(w);
      const Word seeds = (cells[i] | (left & graph.links_along(w))) & runs.cells;
      cells[i] = seeds ? runs.holding(seeds) : 0;
      left = cells[i] >> 63;
    }
    interrupts.add(words);
  }
}

template <class Label>
void unite_with(const Graph& graph, const std::vector<CountedStrip>& strips, Word* reached,
                Workers& workers) {
  const Grid& grid = graph.grid;
  const Labelling<Label> labelling(graph, strips, reached, workers);
  std::vector<Byte> changed_in(static_cast<std::size_t>(grid.rows));
  workers.run(static_cast<Index>(strips.size()), [&](Index s) {
    const Strip strip = strips[s];
    keep_seeded_sources(labelling.parents(), labelling.first_label(s),
                        reached + strip.first_row * grid.words,
                        reached + strip.end_row * grid.words);
    if (graph.links) {
      follow_links(graph, strip, reached, workers);
    } else {
      Sweeper(grid, strip, graph.open, reached, changed_in.data()).sweep(1, true, workers);
    }
  });
}

}  // namespace

void unite(const Graph& graph, Word* reached, Index most_32_bit_labels, Workers& workers) {
  const std::vector<CountedStrip> strips = count_runs(graph, workers);
  if (!graph.links) {
    workers.run(static_cast<Index>(strips.size()),
                [&](Index s) { thin_seeds(graph, strips[s], reached); });
  }
  Index runs = 0;
  for (const CountedStrip& strip : strips) runs += strip.runs;
  const auto kernel = runs <= most_32_bit_labels ? unite_with<std::uint32_t> : unite_with<Index>;
  kernel(graph, strips, reached, workers);
}

}  // namespace floodplane
