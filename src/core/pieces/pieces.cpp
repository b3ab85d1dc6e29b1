#include "pieces/pieces.hpp"

#include <numeric>

namespace floodplane {

template <class Label>
Pieces<Label>::Pieces(const Grid& grid, const Graph& graph, std::vector<CountedStrip> strips,
                      Workers& workers)
    : grid_(grid), strips_(std::move(strips)), open_(scratch_array<Word>(grid_.size())) {
  Labelling<Label> labelling(graph, strips_, nullptr, workers);
  number_parts(labelling, workers);
  slots_ = labelling.take_slots();
  for (std::size_t s = 0; s < strips_.size(); ++s) labels_.push_back(labelling.take_labels(s));
  workers.run(static_cast<Index>(strips_.size()), [&](Index s) {
    const Index begin = strips_[s].first_row * grid_.words;
    std::copy(graph.open + begin, graph.open + strips_[s].end_row * grid_.words, &open_[begin]);
    Label* const labels = labels_[s].get() + kSlack;
    std::transform(labels, labels + strips_[s].runs, labels,
                   [parts = labelling.parents()](Label label) { return parts[label]; });
  });
}

template <class Label>
void Pieces<Label>::renumber(const Index* numbers, Workers& workers) {
  workers.run(static_cast<Index>(strips_.size()), [&](Index s) {
    Label* const labels = labels_[s].get() + kSlack;
    std::transform(labels, labels + strips_[s].runs, labels, [=, count = count_](Label part) {
      return Index{part} < count ? static_cast<Label>(numbers[part]) : part;
    });
  });
  for (Index& owner : owners_) owner = numbers[owner];
}

// Turns each label's parent into its part.
template <class Label>
void Pieces<Label>::number_parts(const Labelling<Label>& labelling, Workers& workers) {
  const Index strips = static_cast<Index>(strips_.size());
  Label* const entries = labelling.parents();
  // A root begins a piece, and a label whose parent is in an earlier strip begins a further part.
  std::vector<Index> first_piece(strips_.size() + 1), first_further(strips_.size() + 1);
  workers.run(strips, [&](Index s) {
    const Label first = labelling.first_label(s), end = labelling.end_label(s);
    Label roots = 0, further = 0;
    for (Label label = first; label < end; ++label) {
      roots += entries[label] == label;
      further += entries[label] < first;
    }
    first_piece[s + 1] = roots;
    first_further[s + 1] = further;
  });
  std::partial_sum(first_piece.begin(), first_piece.end(), first_piece.begin());
  std::partial_sum(first_further.begin(), first_further.end(), first_further.begin());
  count_ = first_piece.back();
  owners_.resize(static_cast<std::size_t>(first_further.back()));

  workers.run(strips, [&](Index s) {
    const Label first = labelling.first_label(s), end = labelling.end_label(s);
    Label next = static_cast<Label>(first_piece[s]);
    Index further = first_further[s];
    for (Label label = first; label < end; ++label) {
      const Label parent = entries[label];
      if (parent < first) {
        owners_[further] = parent;
        entries[label] = static_cast<Label>(count_ + further++);
        continue;
      }
      entries[label] = next;  // for a root to read back, which saves a branch
      entries[label] = entries[parent];
      next += parent == label;
    }
  });
  for (Index& owner : owners_) owner = piece(entries[owner]);
}

template class Pieces<std::uint32_t>;
template class Pieces<Index>;

}  // namespace floodplane
