// Spreading by a list of words to enter. This costs in proportion to what is left to reach, so it
// finishes what sweeps leave behind, but a visit to a word may gain as little as one cell.
#pragma once

#include "kernels/gather.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Works on one strip. Once a method has returned false, the list has given up.
class WorkList {
 public:
  WorkList(const Grid& grid, Strip strip, const Word* open, Word* reached, Index budget);

  // Spreads from the rows whose `changed_in` is at least `oldest`, as far as the strip goes.
  bool spread_from_changes(const Byte* changed_in, int oldest, Workers& workers);

  // Lists the cells that can be entered from other strips, which must be at rest.
  bool list_seams();

  bool is_empty() const { return count_ == 0; }
  bool spread(Workers& workers);

 private:
  struct Entry {
    Index row;
    Index i;
    Word cells;
  };

  void list(Index row, Arrivals arriving);

  const Grid& grid_;
  Strip strip_;
  const Word* open_;
  Word* reached_;
  Index budget_;
  std::vector<Entry> listed_;
  std::vector<Entry> next_;
  std::size_t count_ = 0;
  std::vector<Byte> is_inner_;        // for each row, whether no move meets an edge or a seam
  std::vector<RowStep> inner_steps_;  // the steps from those rows
  RowSteps steps_;
};

}  // namespace floodplane
