// The pieces of a mask, numbered from 0 in the order of their first cells, for the
// jobs that must tell one from another: sizes, the labels around holes, the seams between chunks.
#pragma once

#include "grid/view.hpp"
#include "pieces/labelling.hpp"

namespace floodplane {

class Pieces {
 public:
  // `links` is as in Graph. Neither mask is needed afterwards.
  Pieces(Grid grid, const Word* open, const Word* links, Workers& workers);
  Pieces(Pieces&&) = default;

  Index count() const { return count_; }

  // The piece of the cell with this bit position, or -1 if it is not open.
  Index at(Index position) const;

  // The arrays below have an entry a piece. Those that are written must come zeroed.

  void measure(Index* sizes, Workers& workers) const;
  void find_holding(const Word* cells, Byte* found, Workers& workers) const;
  void select(const Byte* chosen, Word* mask, Workers& workers) const;

  // Finds one value of the cells next to each piece that are not open, and how many different
  // ones there are: 0, 1, or 2 for more.
  void values_around(const View& image, Byte* values, Byte* distinct, Workers& workers) const;

  // Writes each chosen piece's value to its cells.
  void paint(const Byte* chosen, const Byte* values, const View& out, Workers& workers) const;

 private:
  // Calls visit(word position, cells, piece) for each run in a range of words.
  template <class Visit>
  void for_each_run(Index begin, Index end, Workers& workers, Visit visit) const;

  Grid grid_;
  std::vector<Word> open_;
  std::vector<Labelling<Index>::Slot> slots_;
  std::vector<std::unique_ptr<Index[]>> labels_;  // which the slots point into
  Index count_ = 0;
};

}  // namespace floodplane
