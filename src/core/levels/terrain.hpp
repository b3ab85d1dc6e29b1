// A surface as the level kernels see it: unsigned heights, whatever the dtype.
//
// A wall is a cell at the top height, so no kernel has to know of walls. A cell without a value is
// at height 0 if it is an outlet, and otherwise a wall.
#pragma once

#include <optional>

#include "grid/view.hpp"

namespace floodplane {

struct Terrain {
  View surface;
  std::optional<View> marker;  // of the surface's dtype: each cell has a way out at this level
  const Word* outlets;
  const Word* missing;
  bool upside_down;  // as for reconstruction by dilation
};

template <class T>
constexpr T kTop = static_cast<T>(~T{0});

// Sets those of 64 values that `bits` names.
template <class T>
FLOODPLANE_INLINE void set_where(T* values, Word bits, T value) {
  if (bits == kAllBits) return void(std::fill_n(values, kWordBits, value));
  for_each_bit(bits, [=](int x) { values[x] = value; });
}

// Turns the values of an array into heights and back, 64 cells at a time. Neighbouring floats have
// neighbouring heights, both zeros have the same, and NaN is at the top.
template <class T>
class Heights {
 public:
  Heights(const Grid& grid, const View& view, bool upside_down)
      : grid_(grid), view_(view), loader_(view), flip_(upside_down ? kTop<T> : 0) {}

  // The height of the highest value, which is infinity if there is one.
  T ceiling() const {
    if (view_.kind == Kind::kFloat) return kSign + kInfinity - (flip_ & 1);
    return view_.kind == Kind::kBool ? flip_ | 1 : kTop<T>;
  }

  // Writes 64 heights, of which those past the end of the row mean nothing. Returns the values.
  const Byte* load(Index row, Index i, T* __restrict heights) {
    const Byte* const values = loader_.load(view_.cell(row, 64 * i), 0, count(i));
    const auto convert = [=](auto height_of) {
      for (int x = 0; x < kWordBits; ++x) heights[x] = height_of(read<T>(values + x * sizeof(T)));
    };
    const T flip = flip_;
    if (view_.kind == Kind::kFloat) {
      convert([=](T bits) {
        const T size = bits & (kSign - 1);
        const T height = negated_if(bits & kSign, size) ^ kSign ^ flip;
        return static_cast<T>(height | (size > kInfinity ? kTop<T> : 0));
      });
    } else if (view_.kind == Kind::kBool) {
      convert([=](T bits) { return static_cast<T>((bits != 0) ^ flip); });
    } else {
      convert([change = integer_flip()](T bits) { return static_cast<T>(bits ^ change); });
    }
    return values;
  }

  // Writes the value of each level that is above its cell's height, and elsewhere that of `values`.
  void store(Index row, Index i, const Byte* values, const T* heights, const T* levels) const {
    alignas(32) T result[kWordBits];
    const auto convert = [&, most = ceiling()](auto value_of) {
      for (int x = 0; x < kWordBits; ++x) {
        const T level = levels[x];
        const T raised = level > heights[x] ? kTop<T> : 0;
        const T value = value_of(level < most ? level : most);
        result[x] = (value & raised) | (read<T>(values + x * sizeof(T)) & ~raised);
      }
    };
    if (view_.kind == Kind::kFloat) {
      convert([flip = flip_](T height) {
        const T number = height ^ flip ^ kSign;
        return static_cast<T>(negated_if(number & kSign, number) | (number & kSign));
      });
    } else {
      convert([change = integer_flip()](T height) { return static_cast<T>(height ^ change); });
    }
    if (view_.swapped) std::transform(result, result + kWordBits, result, swap_bytes<T>);
    Byte* const to = view_.cell(row, 64 * i);
    const Index stride = view_.cell_stride;
    const Index cells = count(i);
    if (stride == Index{sizeof(T)} && cells == kWordBits) {
      std::memcpy(to, result, sizeof result);
    } else {
      for (Index x = 0; x < cells; ++x) std::memcpy(to + x * stride, result + x, sizeof(T));
    }
  }

 private:
  static constexpr T kSign = T{1} << (8 * sizeof(T) - 1);
  static constexpr T kInfinity = static_cast<T>(sizeof(T) == 8   ? 0x7ff0000000000000
                                                : sizeof(T) == 4 ? 0x7f800000
                                                                 : 0x7c00);

  static T negated_if(T sign, T number) {
    const T ones = sign ? kTop<T> : 0;
    return static_cast<T>((number ^ ones) - ones);
  }

  T integer_flip() const { return view_.kind == Kind::kSigned ? flip_ ^ kSign : flip_; }
  Index count(Index i) const { return std::min(kWordBits, grid_.width - 64 * i); }

  const Grid& grid_;
  const View& view_;
  Loader<T> loader_;
  T flip_;
};

// The heights of a terrain's surface, with the cells that have no value put in their place.
template <class T>
class Ground {
 public:
  Ground(const Grid& grid, const Terrain& terrain)
      : grid_(grid), terrain_(terrain), surface_(grid, terrain.surface, terrain.upside_down) {}

  const Byte* load(Index row, Index i, T* heights) {
    const Byte* const values = surface_.load(row, i, heights);
    const Word missing = terrain_.missing[row * grid_.words + i];
    const Word outlets = terrain_.outlets[row * grid_.words + i];
    set_where(heights, missing & outlets, T{0});
    set_where(heights, missing & ~outlets, kTop<T>);
    return values;
  }

  // Needs room for 64 heights past the end of the row.
  void load_row(Index row, T* heights) {
    for (Index i = 0; i < grid_.words; ++i) load(row, i, heights + 64 * i);
  }

 private:
  const Grid& grid_;
  const Terrain& terrain_;
  Heights<T> surface_;
};

}  // namespace floodplane
