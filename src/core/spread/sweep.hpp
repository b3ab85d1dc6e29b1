// Spreading by sweeps: each row in turn takes what its neighbours have reached and extends that
// to whole runs, hundreds of cells to an instruction. A few sweeps cover most of a compact region,
// but one that winds needs a sweep for every turn.
#pragma once

#include "kernels/gather.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Sweeps one strip. Sweeps are numbered from 1 to 254, and go each way in turn.
class Sweeper {
 public:
  // `changed_in` has a byte for each row of the grid, zero at first: the sweep that last grew it.
  Sweeper(const Grid& grid, Strip strip, const Word* open, Word* reached, Byte* changed_in);

  // Each of these returns the number of words that gained cells.

  // The first sweep also turns the seeds in `reached` into the open runs that hold them.
  Index sweep(int number, bool forwards, Workers& workers);

  // Takes what other strips have reached into the first and last layer, after that sweep.
  Index cross_seams(int number);

  // The earliest sweep whose changes may still have to be passed on when this one starts.
  int oldest_change(int number) const {
    // Round a wrap, a row may have changed just after the last sweep the same way had read it.
    return std::max(1, number - (grid_.wrapped_outer ? 2 : 1));
  }

  // Whether a sweep with this number could find anything to do.
  bool has_changes(int number) const {
    return number == 1 || last_change_ >= oldest_change(number);
  }

 private:
  Index sweep_any(int number, bool forwards, Workers& workers);
  template <Index kWords>
  Index sweep_picture(int number, bool forwards, Workers& workers);
  Index sweep_volume(int number, bool forwards, Workers& workers);
  Index grow(Index row, Arrivals arriving);

  const Grid& grid_;
  Strip strip_;
  const Word* open_;
  Word* reached_;
  Byte* changed_in_;
  int last_change_ = 0;
  Index lookahead_ = 0;
  std::vector<Word> scratch_;  // two rows
};

// Calls visit(row) for the rows of a strip's first and last layer.
template <class Visit>
void for_each_seam_row(const Grid& grid, Strip strip, Visit visit) {
  const Index height = grid.rows_in_layer();
  const Index last_layer = std::max(strip.first_row + height, strip.end_row - height);
  for (Index row = strip.first_row; row < strip.first_row + height; ++row) visit(row);
  for (Index row = last_layer; row < strip.end_row; ++row) visit(row);
}

}  // namespace floodplane
