// Sweeping a volume with six neighbours a slice at a time. Its rows are a few words each, so taking
// them in turn is mostly waiting. What arrives from the slice before is instead extended along all
// the rows as one long vector, which leaves few rows with anything to gain from those beside them.
#pragma once

#include "grid/strip.hpp"
#include "runtime/simd.hpp"

namespace floodplane {

class SliceSweeper {
 public:
  static bool suits(const Grid& grid);

  // The arguments are as for `Sweeper`.
  SliceSweeper(const Grid& grid, const Word* open, Word* reached, Byte* changed_in);

  // Grows the slice that begins at a row, if it or the one `behind` it has changed in sweep
  // `oldest` or later. `behind` is in rows, and 0 for none. Returns the words that gained.
  Index grow(Index first_row, Index behind, int number, int oldest);

 private:
  bool has_changed(Index first_row, Index rows, int oldest) const;
  Index extend(Index first_row, Index rows, const Word* seeds, int number);
  template <int kStep>
  Index pass_on(Index first_row, int number);

  Index words_;
  Index height_;
  const Word* open_;
  Word* reached_;
  Byte* changed_in_;
  // Each of these is as long as the rows that are extended together.
  std::vector<Word> last_bits_, first_bits_, seeds_, upper_parts_;
};

}  // namespace floodplane
