// Arithmetic on one word of a bit mask. Bit x of a word is cell x of 64 neighbours in a row.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef _MSC_VER
#include <intrin.h>
#endif

// For helpers of hot loops, whose state must stay in registers whatever the compiler's size limits.
#ifdef _MSC_VER
#define FLOODPLANE_INLINE __forceinline
#else
#define FLOODPLANE_INLINE [[gnu::always_inline]] inline
#endif

namespace floodplane {

using Word = std::uint64_t;
using Index = std::int64_t;
using Byte = unsigned char;

constexpr Index kWordBits = 64;
constexpr Word kAllBits = ~Word{0};
constexpr Word kTopBit = Word{1} << 63;

inline int count_bits(Word word) {
#if defined(__POPCNT__) || defined(__aarch64__)
  return __builtin_popcountll(word);
#elif defined(_MSC_VER) && defined(__AVX2__)
  return static_cast<int>(__popcnt64(word));
#else
  word -= (word >> 1) & 0x5555555555555555;
  word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333);
  return static_cast<int>((((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101) >> 56);
#endif
}

// Requires word != 0.
inline int lowest_position(Word word) {
#ifdef _MSC_VER
  unsigned long position;
  _BitScanForward64(&position, word);
  return static_cast<int>(position);
#else
  return __builtin_ctzll(word);
#endif
}

// Requires word != 0.
inline int highest_position(Word word) {
#ifdef _MSC_VER
  unsigned long position;
  _BitScanReverse64(&position, word);
  return static_cast<int>(position);
#else
  return 63 ^ __builtin_clzll(word);
#endif
}

// Requires 0 < count <= 64.
inline Word low_bits(Index count) { return kAllBits >> (kWordBits - count); }
inline Word lowest_bit(Word word) { return word & (0 - word); }
inline Word through_lowest_bit(Word word) { return word ^ (word - 1); }

inline Word bit_at(const Word* row, Index x) { return (row[x >> 6] >> (x & 63)) & 1; }
inline void set_bit(Word* row, Index x, Word bit) { row[x >> 6] |= bit << (x & 63); }

template <class Visit>
void for_each_bit(Word word, Visit visit) {
  for (; word; word &= word - 1) visit(lowest_position(word));
}

// Calls visit(bits) with one low bit fewer each time, in whole batches: the last few may get zero.
template <int kBatch, class Visit>
FLOODPLANE_INLINE void for_batches(Word bits, Visit visit) {
  while (bits) {
    for (int k = 0; k < kBatch; ++k, bits &= bits - 1) visit(bits);
  }
}

template <class T>
T swap_bytes(T value) {
  Word word = value;
  word = (word >> 32) | (word << 32);
  word = ((word >> 16) & 0x0000ffff0000ffff) | ((word & 0x0000ffff0000ffff) << 16);
  word = ((word >> 8) & 0x00ff00ff00ff00ff) | ((word & 0x00ff00ff00ff00ff) << 8);
  return static_cast<T>(word >> (64 - 8 * sizeof(T)));
}

inline Word reversed(Word word) {
  word = swap_bytes(word);
  word = ((word >> 4) & 0x0f0f0f0f0f0f0f0f) | ((word & 0x0f0f0f0f0f0f0f0f) << 4);
  word = ((word >> 2) & 0x3333333333333333) | ((word & 0x3333333333333333) << 2);
  return ((word >> 1) & 0x5555555555555555) | ((word & 0x5555555555555555) << 1);
}

// Arrays may be unaligned, so every cell is read through memcpy.
template <class T>
T read(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

// Asks for the memory this many items on, which need not exist. GCC drops the call of a function
// that only prefetches, unless it is inlined at once.
template <class T>
FLOODPLANE_INLINE void prefetch([[maybe_unused]] const T* items, [[maybe_unused]] Index distance) {
#ifdef __GNUC__
  const auto address = reinterpret_cast<std::intptr_t>(items) + distance * Index{sizeof(T)};
  __builtin_prefetch(reinterpret_cast<const void*>(address));
#endif
}

// The open cells of a word, cut into runs of joined cells. A run ends where the word does.
struct Runs {
  Word cells;
  Word joined;  // cells in the same run as the cell before them

  // `links` has the cells that may join the one before them.
  Runs(Word open, Word links) : cells(open), joined(open & (open << 1) & links) {}

  Word starts() const { return cells & ~joined; }
  Word ends() const { return cells & ~(joined >> 1); }

  // Of each run, its lowest cell among `marks`, or its last cell if it has none: subtracting a
  // run's first bit borrows up to there.
  Word first_or_end(Word marks) const {
    const Word stops = marks | ends();
    return stops & ~(stops - starts());
  }

  // The whole runs that hold one of `seeds`, which must be open cells.
  Word holding(Word seeds) const {
    const Word next = (seeds << 1) & joined;
    seeds |= next | (((joined + next) ^ joined) & joined);
    Word path = joined >> 1;
    for (int distance = 1; distance < 64; distance *= 2) {
      seeds |= (seeds >> distance) & path;
      path &= path >> distance;
    }
    return seeds;
  }
};

// From three words with three bits for each cell: the cells that have all of theirs.
inline Word all_of_threes(Word first, Word second, Word third) {
  const auto squeezed = [](Word bits) {  // 21 cells
    bits &= (bits >> 1) & (bits >> 2) & 0x1249249249249249;
    bits = (bits | bits >> 2) & 0x10c30c30c30c30c3;
    bits = (bits | bits >> 4) & 0x100f00f00f00f00f;
    bits = (bits | bits >> 8) & 0x001f0000ff0000ff;
    bits = (bits | bits >> 16) & 0x001f00000000ffff;
    return (bits | bits >> 32) & 0x1fffff;
  };
  return squeezed(first) | squeezed(first >> 63 | second << 1) << 21 |
         squeezed(second >> 62 | third << 2) << 42 | Word{third >> 61 == 7} << 63;
}

}  // namespace floodplane
