// From a value for each run of a word to a value for each of its cells.
#pragma once

#include <array>

#include "runtime/simd.hpp"

namespace floodplane {

// `expand_runs` may read this many values before the first run's and after the last's.
constexpr Index kExpandSlack = 8;

#ifdef __AVX2__

// For the starts among cells 1 to 7 of eight: how many runs on from cell 0's each cell's is.
inline constexpr auto kRunsAhead = [] {
  std::array<std::array<std::int32_t, 8>, 128> table{};
  for (std::size_t starts = 0; starts < table.size(); ++starts) {
    for (std::size_t x = 1; x < 8; ++x) {
      table[starts][x] = table[starts][x - 1] + static_cast<std::int32_t>((starts >> (x - 1)) & 1);
    }
  }
  return table;
}();

// Eight cells are a shuffle of eight runs' values, so there is no branch for noise to defeat.
FLOODPLANE_INLINE void shuffle_runs(Word cells, Word starts, const std::uint32_t* values,
                                    Byte* out) {
  const __m256i bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
  for (int x = 0; x < kWordBits; x += 8) {
    const __m256i runs = load_vector(values + count_bits(starts << (63 - x)) - 1);
    const __m256i ahead = load_vector(&kRunsAhead[(starts >> (x + 1)) & 127]);
    const __m256i open = _mm256_and_si256(_mm256_set1_epi32(static_cast<int>(cells >> x)), bits);
    // An open lane is positive and a closed one zero, so taking its sign keeps or clears a value.
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + 4 * x),
                        _mm256_sign_epi32(_mm256_permutevar8x32_epi32(runs, ahead), open));
  }
}

#endif

// Writes 64 items to `out`: for each of `cells` the value of its run, and for the others 0.
template <class T>
FLOODPLANE_INLINE void expand_runs(Word cells, Word starts, const T* values, Byte* out) {
  const auto put = [=](int x, T value) { std::memcpy(out + x * sizeof(T), &value, sizeof(T)); };
  if (!cells || (cells == kAllBits && starts == 1)) {
    const T value = cells ? *values : T{0};
    for (int x = 0; x < kWordBits; ++x) put(x, value);
    return;
  }
#ifdef __AVX2__
  if constexpr (sizeof(T) == 4) return shuffle_runs(cells, starts, values, out);
#endif
  --values;
  for (int x = 0; x < kWordBits; ++x, cells >>= 1, starts >>= 1) {
    values += starts & 1;
    put(x, static_cast<T>(*values & (Word{0} - (cells & 1))));
  }
}

}  // namespace floodplane
