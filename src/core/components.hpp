// The connected components of a plane, numbered from 0 in the order of their first cells, for the
// jobs that must tell one from another: sizes, the labels around holes, the seams between chunks.
#pragma once

#include "labelling.hpp"
#include "view.hpp"

namespace floodplane {

class Components {
 public:
  // `links` is as in Graph. Neither plane is needed afterwards.
  Components(Grid grid, const Word* open, const Word* links, Job& job);
  Components(Components&&) = default;

  Index count() const { return count_; }

  // The component of the cell with this bit position, or -1 if it is not open.
  Index at(Index position) const;

  // The arrays below have an entry a component. Those that are written must come zeroed.

  void measure(Index* sizes, Job& job) const;
  void find_holding(const Word* cells, Byte* found, Job& job) const;
  void select(const Byte* chosen, Word* plane, Job& job) const;

  // Finds one value of the cells next to each component that are not open, and how many different
  // ones there are: 0, 1, or 2 for more.
  void survey(const View& image, Byte* values, Byte* variety, Job& job) const;

  // Writes each chosen component's value to its cells.
  void paint(const Byte* chosen, const Byte* values, const View& out, Job& job) const;

 private:
  // Calls visit(word position, cells, component) for each piece in a range of words.
  template <class Visit>
  void for_each_piece(Index begin, Index end, Job& job, Visit visit) const;

  Grid grid_;
  std::vector<Word> open_;
  std::vector<Labelling<Index>::Slot> slots_;
  std::vector<std::unique_ptr<Index[]>> labels_;  // which the slots point into
  Index count_ = 0;
};

}  // namespace floodplane
