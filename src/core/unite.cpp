#include "unite.hpp"

namespace floodplane {
namespace {

// Every piece but a source touches an earlier one of its component. So once the sources are
// decided, one pass decides the rest, and no label has to be kept for them.
template <class Label>
void mark_strip(const Graph& graph, const Strip& strip, const Label* roots, Word* reached,
                Job& job) {
  struct Earlier {
    const Word* reached;
    const Word* links;
    int dx;
  };
  const Grid& grid = graph.grid;
  const Index words = grid.words;
  std::vector<Earlier> earlier;
  Pulse pulse(job);
  for (Index row = strip.first_row; row < strip.end_row; ++row) {
    earlier.clear();
    for_each_earlier_row(grid, strip, row, [&](std::size_t k, Index other) {
      earlier.push_back({reached + other * words, graph.links_of(k, row), grid.back[k].dx});
    });
    Word left = 0;
    for (Index i = 0, w = row * words; i < words; ++i, ++w) {
      const Pieces pieces = graph.pieces(w);
      Word seeds = left & graph.links_along(w);
      left = 0;
      if (!pieces.cells) continue;
      for_each_bit(reached[w] & pieces.cells, [&](int x) { seeds |= Word{*roots++ == 0} << x; });
      for (const Earlier& other : earlier) {
        seeds |= shifted_word(other.reached, i, words, other.dx) &
                 (other.links ? other.links[i] : kAllBits);
      }
      const Word region = pieces.holding(seeds & pieces.cells);
      reached[w] = (reached[w] & ~pieces.cells) | region;
      left = region >> 63;
    }
    pulse.add(words);
  }
}

template <class Label>
void unite_with(const Graph& graph, const std::vector<Strip>& strips, Word* reached, Job& job) {
  const Labelling<Label> labelling(graph, strips, reached, job);
  Label* const parents = labelling.parents();
  for (std::size_t s = 0; s < strips.size(); ++s) {
    const Label end = labelling.end_label(s);
    for (Label label = labelling.first_label(s); label < end; ++label) {
      parents[label] = parents[parents[label]];
    }
  }
  job.run(static_cast<Index>(strips.size()), [&](Index s) {
    mark_strip(graph, strips[s], parents + labelling.first_label(s), reached, job);
  });
}

}  // namespace

void unite(const Graph& graph, Word* reached, Index most_narrow_labels, Job& job) {
  const std::vector<Strip> strips = cut_into_strips(graph, job);
  Index pieces = 0;
  for (const Strip& strip : strips) pieces += strip.pieces;
  const auto kernel = pieces <= most_narrow_labels ? unite_with<std::uint32_t> : unite_with<Index>;
  kernel(graph, strips, reached, job);
}

}  // namespace floodplane
