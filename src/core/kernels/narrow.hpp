// From labels that are stored as floats to integers, which take less time to compare and to read.
#pragma once

#include "grid/view.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

// Writes each cell to `out`, whose rows follow one another, with `for_nan` in place of NaN. Returns
// whether all were whole numbers that an Integer holds, and stops early if not.
template <class Bits, class Integer>
bool narrow(const Grid& grid, const View& view, Integer for_nan, Integer* out, Workers& workers) {
  // Adding this leaves a number's whole part in the low bits. A cast would be undefined for some.
  constexpr double kShift = 0x1.8p52;
  std::atomic<bool> fits{true};
  workers.run_ranges(grid.size(), kTaskWords, [&](Index begin, Index end) {
    Loader<Bits> loader(view);
    for_each_span(grid, begin, end, [&](Index row, Index i, Index stop) {
      if (!fits.load(std::memory_order_relaxed)) return;
      Word misfits = 0;
      for (const Byte* cells = view.cell(row, 0); i < stop; ++i) {
        const Index count = std::min(kWordBits, grid.width - 64 * i);
        const Byte* const values = loader.load(cells + 64 * i * view.cell_stride, 0, count);
        Integer whole[kWordBits];
        for (int x = 0; x < kWordBits; ++x) {
          const double value = float_value(read<Bits>(values + x * sizeof(Bits)));
          const double shifted = value + kShift;
          const auto number = static_cast<Integer>(read<Word>(&shifted));
          // No branch, so that the compiler vectorises it.
          const Word is_number = Word{0} - (value == value);
          misfits |= is_number & (Word{0} - (static_cast<double>(number) != value));
          whole[x] = static_cast<Integer>((number & is_number) | (for_nan & ~is_number));
        }
        std::copy_n(whole, count, out + row * grid.width + 64 * i);
      }
      if (misfits) fits = false;
    });
  });
  return fits;
}

}  // namespace floodplane
