#include "kernels/links.hpp"

#include "runtime/memory.hpp"
#include "runtime/simd.hpp"

namespace floodplane {
namespace {

template <class T>
FLOODPLANE_INLINE Word within(const Byte* left, const Byte* right, Kind kind, Word tolerance) {
  const auto at = [](const Byte* values, int x) { return read<T>(values + x * sizeof(T)); };
  if constexpr (sizeof(T) > 1) {
    if (kind == Kind::kFloat) {
      const double limit = read<double>(&tolerance);
      constexpr double kLargest = std::numeric_limits<double>::max();
      return word_where([=](int x) {
        const double a = float_value(at(left, x));
        const double b = float_value(at(right, x));
        const bool finite = (std::fabs(a) <= kLargest) & (std::fabs(b) <= kLargest);
        return (finite & (std::fabs(a - b) <= limit)) | (a == b) | ((a != a) & (b != b));
      });
    }
  } else if (kind == Kind::kBool) {
    if (tolerance) return kAllBits;
    return word_where([=](int x) { return (left[x] == 0) == (right[x] == 0); });
  }
  // Flipping the sign bit puts signed values in unsigned order.
  const T flip = static_cast<T>(kind == Kind::kSigned ? Word{1} << (8 * sizeof(T) - 1) : 0);
  const T limit = static_cast<T>(tolerance);
  return word_where([=](int x) {
    const T a = at(left, x) ^ flip;
    const T b = at(right, x) ^ flip;
    return static_cast<T>(std::max(a, b) - std::min(a, b)) <= limit;
  });
}

template <class T>
class Comparer {
 public:
  Comparer(const Grid& grid, const LinkRule& link_rule)
      : grid_(grid), link_rule_(link_rule), left_(link_rule.view), right_(link_rule.view) {}

  // `row` and `other` point to the first cells of two rows.
  FLOODPLANE_INLINE Word alike(const Byte* row, Index i, const Byte* other, int dx) {
    const Index begin = std::max<Index>(64 * i, -dx);
    const Index end = std::min(64 * (i + 1), grid_.width - std::max(0, dx));
    Word word =
        begin < end ? compare(row, begin, other, begin + dx, end - begin) << (begin & 63) : 0;
    const Index exit = grid_.exit_cell(dx);
    if (dx != 0 && grid_.wraps_along_rows && exit >> 6 == i) {
      word |= compare(row, exit, other, grid_.entry_cell(dx), 1) << (exit & 63);
    }
    return word;
  }

 private:
  Word compare(const Byte* row, Index x, const Byte* other, Index other_x, Index count) {
    const View& view = link_rule_.view;
    Word word = low_bits(count);
    for (Index channel = 0; channel < view.channels; ++channel) {
      word &= within<T>(left_.load(row + x * view.cell_stride, channel, count),
                        right_.load(other + other_x * view.cell_stride, channel, count), view.kind,
                        link_rule_.tolerances[channel]);
    }
    return word;
  }

  const Grid& grid_;
  const LinkRule& link_rule_;
  Loader<T> left_;
  Loader<T> right_;
};

}  // namespace

void link_words(const Grid& grid, const LinkRule& link_rule, Strip rows, Index begin, Index end,
                LinkTable out) {
  const View& view = link_rule.view;
  if (end == begin + 1) view.prefetch_column(rows.first_row, rows.end_row, begin);
  with_unsigned(view.item_size, [&](auto type) {
    Comparer<decltype(type)> comparer(grid, link_rule);
    for (Index row = rows.first_row; row < rows.end_row; ++row) {
      const Place place = grid.locate(row);
      const Byte* cells = view.cell(row, 0);
      Word* links = out.first + (row - rows.first_row) * out.row_stride;
      for (std::size_t k = 0; k < grid.back.size(); ++k) {
        const Index other = grid.neighbor(place, grid.back[k]);
        if (other == kNoRow) continue;
        const Byte* other_cells = view.cell(other, 0);
        for (Index i = begin; i < end; ++i) {
          links[k * out.move_stride + (i - begin)] =
              comparer.alike(cells, i, other_cells, grid.back[k].dx);
        }
      }
    }
  });
}

std::unique_ptr<Word[]> link_masks(const Grid& grid, const LinkRule& link_rule, Workers& workers) {
  auto masks = scratch_array<Word>(static_cast<Index>(grid.back.size()) * grid.size());
  workers.run_ranges(grid.size(), kTaskWords, [&](Index begin, Index end) {
    for_each_span(grid, begin, end, [&](Index row, Index i, Index stop) {
      Word* const first = masks.get() + row * grid.words + i;
      link_words(grid, link_rule, {row, row + 1}, i, stop, {first, grid.size(), grid.words});
    });
  });
  return masks;
}

}  // namespace floodplane
