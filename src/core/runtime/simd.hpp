// Everything that differs between the portable and the AVX2 build of the core.
#pragma once

#include "grid/bits.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace floodplane {

// One word with the interface of `Lanes`, for the end of a row and for the portable build.
struct OneLane {
  static constexpr Index kWords = 1;
  Word word;

  static OneLane load(const Word* words) { return {*words}; }
  static OneLane zero() { return {0}; }
  void store(Word* words) const { *words = word; }
  bool any() const { return word != 0; }
  int words_in_use() const { return word != 0; }
  OneLane operator&(OneLane other) const { return {word & other.word}; }
  OneLane operator|(OneLane other) const { return {word | other.word}; }
  OneLane without(OneLane other) const { return {word & ~other.word}; }
  OneLane shifted_up(int bits) const { return {word << bits}; }
  OneLane shifted_down(int bits) const { return {word >> bits}; }
  OneLane mirrored() const { return {reversed(word)}; }

  // The sum as one long number. Requires that `part` has only bits of this.
  OneLane plus(OneLane part, unsigned& carry) const {
    const Word sum = word + part.word + carry;
    carry = static_cast<unsigned>((part.word | (word & ~sum)) >> 63);
    return {sum};
  }
};

#ifdef __AVX2__

constexpr bool kVectorBuild = true;

inline __m256i load_vector(const void* address) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(address));
}

struct Lanes {
  static constexpr Index kWords = 4;
  __m256i words;

  static Lanes load(const Word* from) { return {load_vector(from)}; }
  static Lanes zero() { return {_mm256_setzero_si256()}; }
  void store(Word* to) const { _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), words); }
  bool any() const { return !_mm256_testz_si256(words, words); }
  int words_in_use() const {
    return 4 - count_bits(top_bits(_mm256_cmpeq_epi64(words, zero().words)));
  }
  Lanes operator&(Lanes other) const { return {_mm256_and_si256(words, other.words)}; }
  Lanes operator|(Lanes other) const { return {_mm256_or_si256(words, other.words)}; }
  Lanes without(Lanes other) const { return {_mm256_andnot_si256(other.words, words)}; }
  Lanes shifted_up(int bits) const { return {_mm256_slli_epi64(words, bits)}; }
  Lanes shifted_down(int bits) const { return {_mm256_srli_epi64(words, bits)}; }

  Lanes mirrored() const {
    const __m256i nibble = _mm256_set1_epi8(0x0f);
    const __m256i mirror = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15));
    const __m256i backwards = _mm256_broadcastsi128_si256(
        _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    const __m256i bytes = _mm256_permute4x64_epi64(_mm256_shuffle_epi8(words, backwards), 0x4e);
    const __m256i low = _mm256_and_si256(bytes, nibble);
    const __m256i high = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), nibble);
    return {_mm256_or_si256(_mm256_shuffle_epi8(_mm256_slli_epi16(mirror, 4), low),
                            _mm256_shuffle_epi8(mirror, high))};
  }

  // The carries between lanes are themselves a sum, of one bit a lane.
  Lanes plus(Lanes part, unsigned& carry) const {
    const Lanes sum{_mm256_add_epi64(words, part.words)};
    const unsigned overflows = top_bits((part | without(sum)).words);
    const unsigned passes_on = top_bits(_mm256_cmpeq_epi64(sum.words, _mm256_set1_epi64x(-1)));
    const unsigned carries = 2 * overflows + carry + passes_on;
    carry = carries >> 4;
    const __m256i spread =
        _mm256_srlv_epi64(_mm256_set1_epi64x(carries ^ passes_on), _mm256_setr_epi64x(0, 1, 2, 3));
    return {_mm256_add_epi64(sum.words, _mm256_and_si256(spread, _mm256_set1_epi64x(1)))};
  }

 private:
  static unsigned top_bits(__m256i lanes) {
    return static_cast<unsigned>(_mm256_movemask_pd(_mm256_castsi256_pd(lanes)));
  }
};

#else

constexpr bool kVectorBuild = false;
using Lanes = OneLane;

#endif

// Calls visit(lanes, i) over a row of words, where the type of `lanes` says how many to take.
template <class Visit>
FLOODPLANE_INLINE void for_lanes(Index words, Visit visit) {
  Index i = 0;
  for (; i + Lanes::kWords <= words; i += Lanes::kWords) visit(Lanes::zero(), i);
  for (; i < words; ++i) visit(OneLane::zero(), i);
}

// The same groups of words as `for_lanes`, last first.
template <class Visit>
FLOODPLANE_INLINE void for_lanes_backwards(Index words, Visit visit) {
  const Index whole = words & -Lanes::kWords;
  for (Index i = words; i-- > whole;) visit(OneLane::zero(), i);
  for (Index i = whole; (i -= Lanes::kWords) >= 0;) visit(Lanes::zero(), i);
}

// The word whose bit x is test(x). The compiler vectorises the tests; only packing needs help.
template <class Test>
FLOODPLANE_INLINE Word word_where(Test test) {
  alignas(32) Byte flags[kWordBits];
  for (int x = 0; x < kWordBits; ++x) flags[x] = test(x) ? 0xff : 0;
  Word word = 0;
#ifdef __AVX2__
  for (int x = 0; x < kWordBits; x += 32) {
    word |= Word{static_cast<std::uint32_t>(_mm256_movemask_epi8(load_vector(flags + x)))} << x;
  }
#else
  for (int x = 0; x < kWordBits; x += 8) {
    word |= (((read<Word>(flags + x) & 0x8040201008040201) * 0x0101010101010101) >> 56) << x;
  }
#endif
  return word;
}

// How many bytes `blend` writes.
constexpr int kBlendBytes = kVectorBuild ? 32 : 8;

// to[j] = value[j] where `word` has the bit that byte[j] and bit[j] name, else from[j].
// The portable build takes `byte` to be the same throughout, which holds in any 8 aligned bytes.
inline void blend(Byte* to, const Byte* from, Word word, const Byte* byte, const Byte* bit,
                  const Byte* value) {
#ifdef __AVX2__
  const __m256i bytes =
      _mm256_shuffle_epi8(_mm256_set1_epi64x(static_cast<long long>(word)), load_vector(byte));
  const __m256i kept =
      _mm256_cmpeq_epi8(_mm256_and_si256(bytes, load_vector(bit)), _mm256_setzero_si256());
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                      _mm256_blendv_epi8(load_vector(value), load_vector(from), kept));
#else
  constexpr Word kOnes = 0x0101010101010101;
  const Word bits = (((word >> (8 * *byte)) & 0xff) * kOnes) & read<Word>(bit);
  const Word painted = (((bits + 0x7f * kOnes) >> 7) & kOnes) * 0xff;
  const Word result = (read<Word>(value) & painted) | (read<Word>(from) & ~painted);
  std::memcpy(to, &result, sizeof result);
#endif
}

}  // namespace floodplane
