#include "kernels/links.hpp"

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
      : grid_(grid),
        link_rule_(link_rule),
        left_(link_rule.view),
        right_(link_rule.view),
        is_plain_(link_rule.is_equality() && link_rule.view.channels == 1 &&
                  link_rule.view.has_packed_rows() && grid.width > kWordBits &&
                  (link_rule.view.kind == Kind::kSigned || link_rule.view.kind == Kind::kUnsigned)),
        is_rgb_(link_rule.view.channels == 3 && link_rule.view.has_packed_rows() &&
                !link_rule.view.swapped && link_rule.tolerances[0] == link_rule.tolerances[1] &&
                link_rule.tolerances[0] == link_rule.tolerances[2]) {}

  // `row` and `other` point to the first cells of two rows.
  FLOODPLANE_INLINE Word alike(const Byte* row, Index i, const Byte* other, int dx) {
    const Index begin = std::max<Index>(64 * i, -dx);
    const Index end = std::min(64 * (i + 1), grid_.width - std::max(0, dx));
    Word word = 0;
    if (begin < end && is_plain_) {
      // At the ends of a row the nearest 64 cells are compared, which then need no copy.
      const Index x = std::min(begin, grid_.width - std::max(0, dx) - kWordBits);
      word = word_where([a = row + x * sizeof(T), b = other + (x + dx) * sizeof(T)](int k) {
        return read<T>(a + k * sizeof(T)) == read<T>(b + k * sizeof(T));
      });
      word = word >> (begin - x) << (begin & 63);
    } else if (begin < end) {
      word = compare(row, begin, other, begin + dx, end - begin) << (begin & 63);
    }
    const Index exit = grid_.exit_cell(dx);
    if (dx != 0 && grid_.wraps_along_rows && exit >> 6 == i) {
      word |= compare(row, exit, other, grid_.entry_cell(dx), 1) << (exit & 63);
    }
    return word;
  }

 private:
  Word compare(const Byte* row, Index x, const Byte* other, Index other_x, Index count) {
    const View& view = link_rule_.view;
    if (is_rgb_ && count == kWordBits) {
      const auto third = [&](Index k) {
        const Index skipped = k * kWordBits * view.item_size;
        return within<T>(row + x * view.cell_stride + skipped,
                         other + other_x * view.cell_stride + skipped, view.kind,
                         link_rule_.tolerances[0]);
      };
      return all_of_threes(third(0), third(1), third(2));
    }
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
  bool is_plain_;  // whether equal cells are just those with equal bits, and lie side by side
  bool is_rgb_;    // whether three channels can be compared where they lie, without parting them
};

template <class T>
void link_open_cells(const Grid& grid, const LinkRule& link_rule, const Word* open, Strip rows,
                     Word* __restrict masks) {
  const Index words = grid.words;
  Comparer<T> comparer(grid, link_rule);
  RowSteps earlier(grid, {0, grid.rows}, grid.back, RowSteps::kInside);
  for (Index row = rows.first_row; row < rows.end_row; ++row) {
    const Byte* const cells = link_rule.view.cell(row, 0);
    const Word* const own = open + row * words;
    for (Index i = 0; i < words && grid.joins_along_rows; ++i) {
      const Word both = own[i] & (shifted_word(own, i, words, -1) | (i == 0));
      masks[row * words + i] = both ? both & comparer.alike(cells, i, cells, -1) : 0;
    }
    for (const RowStep& step : earlier.from(row)) {
      const Byte* const other = link_rule.view.cell(row + step.rows, 0);
      Word* const links = masks + step.move * grid.size() + row * words;
      for (Index i = 0, distance = step.rows * words; i < words; ++i) {
        const Word both = own[i] & own[i + distance];
        links[i] = both ? both & comparer.alike(cells, i, other, 0) : 0;
      }
    }
  }
}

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

Scratch<Word> link_masks(const Grid& grid, const LinkRule& link_rule, Workers& workers) {
  auto masks = scratch_array<Word>(static_cast<Index>(grid.back.size()) * grid.size());
  workers.run_ranges(grid.size(), kTaskWords, [&](Index begin, Index end) {
    for_each_span(grid, begin, end, [&](Index row, Index i, Index stop) {
      Word* const first = masks.get() + row * grid.words + i;
      link_words(grid, link_rule, {row, row + 1}, i, stop, {first, grid.size(), grid.words});
    });
  });
  return masks;
}

Scratch<Word> open_link_masks(const Grid& grid, const LinkRule& link_rule, const Word* open,
                              Workers& workers) {
  auto masks = scratch_array<Word>(static_cast<Index>(grid.back.size()) * grid.size());
  workers.run_ranges(grid.rows, kTaskWords / grid.words, [&](Index begin, Index end) {
    with_unsigned(link_rule.view.item_size, [&](auto type) {
      link_open_cells<decltype(type)>(grid, link_rule, open, {begin, end}, masks.get());
    });
  });
  return masks;
}

Comparison comparison(const Grid& grid, const LinkRule& link_rule) {
  return with_unsigned(link_rule.view.item_size, [&](auto type) -> Comparison {
    return [&view = link_rule.view, comparer = Comparer<decltype(type)>(grid, link_rule)](
               Index row, Index i, Index other, int dx) mutable {
      return comparer.alike(view.cell(row, 0), i, view.cell(other, 0), dx);
    };
  });
}

}  // namespace floodplane
