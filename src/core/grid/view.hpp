// The cells of a caller's array, with any strides, byte order and alignment.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "grid/grid.hpp"

namespace floodplane {

enum class Kind { kBool, kUnsigned, kSigned, kFloat };

struct View {
  Byte* data;
  Kind kind;
  Index item_size;
  bool swapped;
  Index cell_stride;
  Index channels;
  Index channel_stride;

  // Outer axes, innermost first, with those that follow one another in memory merged.
  struct Axis {
    Index length;
    Index stride;
  };
  std::vector<Axis> outer;

  void add_outer_axis(Index length, Index stride) {
    if (length == 1) return;
    if (!outer.empty() && outer.back().length * outer.back().stride == stride) {
      outer.back().length *= length;
    } else {
      outer.push_back({length, stride});
    }
  }

  Byte* cell(Index row, Index x) const {
    Index offset = x * cell_stride;
    if (outer.empty()) return data + offset;
    for (std::size_t axis = 0; axis + 1 < outer.size(); ++axis) {
      offset += row % outer[axis].length * outer[axis].stride;
      row /= outer[axis].length;
    }
    return data + offset + row * outer.back().stride;
  }

  // Asks for the cells of word i of some rows, whose memory the processor would not guess.
  void prefetch_column(Index first_row, Index end_row, Index i) const {
    const Index bytes = std::min<Index>(kWordBits * cell_stride, 256);
    for (Index row = first_row; row < end_row; ++row) {
      for (Index offset = 0; offset <= bytes; offset += 64) prefetch(cell(row, 64 * i), offset);
    }
  }

  Index cell_size() const { return channels * item_size; }
  bool has_packed_rows() const {
    return cell_stride == cell_size() && (channels == 1 || channel_stride == item_size);
  }
  bool is_contiguous(const Grid& grid) const {
    return has_packed_rows() &&
           (outer.empty() || (outer.size() == 1 && outer[0].stride == grid.width * cell_stride));
  }
};

// Finds the rows of a view. A hot loop can keep this in registers, unlike the view itself.
class Rows {
 public:
  explicit Rows(const View& view)
      : uneven_(view.outer.size() > 1 ? &view : nullptr),
        data_(view.data),
        stride_(view.outer.empty() ? 0 : view.outer[0].stride) {}

  Byte* operator[](Index row) const {
    return uneven_ ? uneven_->cell(row, 0) : data_ + row * stride_;
  }

 private:
  const View* uneven_;
  Byte* data_;
  Index stride_;
};

// Calls visit(T{}) with the unsigned integer type of that many bytes.
template <class Visit>
auto with_unsigned(Index size, Visit visit) {
  if (size == 1) return visit(std::uint8_t{});
  if (size == 2) return visit(std::uint16_t{});
  if (size == 4) return visit(std::uint32_t{});
  return visit(std::uint64_t{});
}

// Brings up to 64 cells, a channel at a time, into a form that vector code can read.
template <class T>
class Loader {
 public:
  explicit Loader(const View& view)
      : stride_(view.cell_stride),
        channel_stride_(view.channel_stride),
        interleaved_(view.has_packed_rows() && view.channels <= kMostInterleaved ? view.channels
                                                                                 : 1),
        swapped_(view.swapped) {}

  // The bits of 64 values in native order, side by side. Those past `count` mean nothing.
  // The channels of the same cells must be asked for in order, from 0.
  FLOODPLANE_INLINE const Byte* load(const Byte* cells, Index channel, Index count) {
    const Byte* const first = cells + channel * channel_stride_;
    if (count < kWordBits || swapped_) return gather(first, count);
    if (stride_ == Index{sizeof(T)}) return first;
    if (interleaved_ == 1) return gather(first, count);
    if (channel == 0) {
      (interleaved_ == 2 ? split<2> : interleaved_ == 3 ? split<3> : split<4>)(cells, buffer_);
    }
    return reinterpret_cast<const Byte*>(buffer_ + channel * kWordBits);
  }

 private:
  static constexpr Index kMostInterleaved = 4;

  // The compiler vectorises this only for a number of channels that it knows.
  template <int kChannels>
  static void split(const Byte* __restrict cells, T* __restrict channels) {
    for (int x = 0; x < kWordBits; ++x) {
      for (int channel = 0; channel < kChannels; ++channel) {
        channels[channel * kWordBits + x] = read<T>(cells + (x * kChannels + channel) * sizeof(T));
      }
    }
  }

  const Byte* gather(const Byte* first, Index count) {
    T* const values = buffer_;
    const Index stride = stride_;
    std::fill_n(values, kWordBits, T{0});
    if (stride == Index{sizeof(T)}) {
      std::memcpy(values, first, static_cast<std::size_t>(count) * sizeof(T));
    } else {
      for (Index x = 0; x < count; ++x) values[x] = read<T>(first + x * stride);
    }
    if (swapped_) std::transform(values, values + kWordBits, values, swap_bytes<T>);
    return reinterpret_cast<const Byte*>(values);
  }

  Index stride_;
  Index channel_stride_;
  Index interleaved_;
  bool swapped_;
  alignas(32) T buffer_[kMostInterleaved * kWordBits];
};

// The value of a float16, float32 or float64 with these bits.
template <class T>
double float_value(T bits) {
  if constexpr (sizeof(T) == 8) {
    return read<double>(&bits);
  } else if constexpr (sizeof(T) == 4) {
    return static_cast<double>(read<float>(&bits));
  } else {
    // Moved into a double's fields, a half needs only the other exponent bias, or all ones.
    const Word magnitude = Word{bits} & 0x7fff;
    const Word special = magnitude >= 0x7c00 ? Word{0x7ff} << 52 : 0;
    const Word widened = (Word{bits} >> 15 << 63) | (magnitude << 42) | special;
    return read<double>(&widened) * 0x1p1008;
  }
}

// Calls visit(row, i, end) for the parts of rows that words `begin` to `end` of a mask cover.
template <class Visit>
FLOODPLANE_INLINE void for_each_span(const Grid& grid, Index begin, Index end, Visit visit) {
  const Index words = grid.words;
  Index row = begin / words;
  for (Index i = begin % words; row * words < end; ++row, i = 0) {
    visit(row, i, std::min(words, end - row * words));
  }
}

}  // namespace floodplane
