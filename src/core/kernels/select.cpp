#include "kernels/select.hpp"

#include <numeric>

#include "runtime/simd.hpp"

namespace floodplane {
namespace {

// Words whose cells stay in the nearest caches while one condition after another reads them.
constexpr Index kBlock = 64;

// Bytes to fetch ahead, so that memory is kept busy while a further condition reads a block again.
constexpr Index kLookahead = 8192;

template <class T>
Word inside(const Byte* values, Range range) {
  const T first = static_cast<T>(range.first);
  const T span = static_cast<T>(range.span);
  return word_where(
      [&](int x) { return static_cast<T>(read<T>(values + x * sizeof(T)) - first) <= span; });
}

// Clears the bits of the cells that `test(first cell)`, which looks at 64 cells, leaves out.
template <class Spans, class Test>
void keep_passing(const Grid& grid, const Condition& condition, Spans for_spans, Word* out,
                  Test test) {
  const Word flip = condition.negated ? kAllBits : 0;
  const Index stride = condition.view.cell_stride;
  const Index width = grid.width;
  const Index whole_words = width / kWordBits;
  for_spans([&](Index row, Index i, Index stop) {
    const Byte* cells = condition.view.cell(row, 0);
    for (; i < std::min(stop, whole_words); ++i) {
      prefetch(cells, 64 * i * stride + kLookahead);
      *out++ &= test(cells + 64 * i * stride) ^ flip;
    }
    if (i == stop) return;
    // A short last word is read as the row's last 64 cells, so that it needs no copy either.
    const Index x = std::max<Index>(0, width - kWordBits);
    *out++ &= ((test(cells + x * stride) ^ flip) >> (64 * i - x)) & grid.cells_of_word(i);
  });
}

template <class T, class Spans>
void apply(const Grid& grid, const Condition& condition, Spans for_spans, Word* out) {
  const View& view = condition.view;
  const Range* ranges = condition.ranges.data();
  const auto is_single = [&](Index channel) {
    return std::memcmp(ranges + 2 * channel, ranges + 2 * channel + 1, sizeof(Range)) == 0;
  };
  const Index count = std::min(grid.width, kWordBits);
  if (view.channels == 1 && view.has_packed_rows() && !view.swapped && count == kWordBits &&
      is_single(0)) {
    if (ranges->span == 0) {
      const T value = static_cast<T>(ranges->first);
      return keep_passing(grid, condition, for_spans, out, [=](const Byte* cells) {
        return word_where([=](int x) { return read<T>(cells + x * sizeof(T)) == value; });
      });
    }
    return keep_passing(grid, condition, for_spans, out,
                        [range = *ranges](const Byte* cells) { return inside<T>(cells, range); });
  }
  Loader<T> loader(view);
  keep_passing(grid, condition, for_spans, out, [&](const Byte* cells) {
    Word word = kAllBits;
    for (Index channel = 0; channel < view.channels && word; ++channel) {
      const Byte* values = loader.load(cells, channel, count);
      word &= inside<T>(values, ranges[2 * channel]) |
              (is_single(channel) ? 0 : inside<T>(values, ranges[2 * channel + 1]));
    }
    return word;
  });
}

// Writes the `count` words that for_spans(visit) goes through, as `for_each_span` does, to `out`.
template <class Spans>
void select_spans(const Grid& grid, const std::vector<Condition>& conditions, Spans for_spans,
                  Index count, Word* out) {
  std::fill_n(out, count, kAllBits);
  for (const Condition& condition : conditions) {
    with_unsigned(condition.view.item_size,
                  [&](auto type) { apply<decltype(type)>(grid, condition, for_spans, out); });
  }
  if (!conditions.empty()) return;
  for_spans(
      [&](Index, Index i, Index stop) { (out += stop - i)[-1] = grid.cells_of_word(stop - 1); });
}

void select_words(const Grid& grid, const std::vector<Condition>& conditions, Index begin,
                  Index end, Word* out) {
  const auto for_spans = [&](auto visit) { for_each_span(grid, begin, end, visit); };
  select_spans(grid, conditions, for_spans, end - begin, out);
}

}  // namespace

void select_column(const Grid& grid, const std::vector<Condition>& conditions, Index first_row,
                   Index count, Index i, Word* out) {
  for (const Condition& condition : conditions) {
    condition.view.prefetch_column(first_row, first_row + count, i);
  }
  const auto for_spans = [=](auto visit) {
    for (Index row = first_row; row < first_row + count; ++row) visit(row, i, i + 1);
  };
  select_spans(grid, conditions, for_spans, count, out);
}

bool select(const Grid& grid, const std::vector<Condition>& conditions,
            const std::vector<Condition>& strays, Word* mask, Workers& workers) {
  std::atomic<bool> found{false};
  workers.run_ranges(grid.size(), kTaskWords, [&](Index begin, Index end) {
    Word suspects[kBlock];
    Word seen = 0;
    for (; begin < end; begin += kBlock) {
      const Index count = std::min(kBlock, end - begin);
      select_words(grid, conditions, begin, begin + count, mask + begin);
      if (strays.empty()) continue;
      select_words(grid, strays, begin, begin + count, suspects);
      for (Index w = 0; w < count; ++w) seen |= suspects[w] & ~mask[begin + w];
    }
    if (seen) found = true;
  });
  return found;
}

Index find_first(const Grid& grid, const std::vector<Condition>& conditions, Workers& workers) {
  constexpr Index kNone = std::numeric_limits<Index>::max();
  std::atomic<Index> first{kNone};
  workers.run_ranges(grid.size(), kTaskWords, [&](Index begin, Index end) {
    Word words[kBlock];
    for (; begin < end && 64 * begin < first; begin += kBlock) {
      const Index count = std::min(kBlock, end - begin);
      select_words(grid, conditions, begin, begin + count, words);
      if (!std::accumulate(words, words + count, Word{0}, std::bit_or<>())) continue;
      const Word* word = std::find_if(words, words + count, [](Word cells) { return cells != 0; });
      const Index found = 64 * (begin + (word - words)) + lowest_position(*word);
      for (Index known = first; found < known && !first.compare_exchange_weak(known, found);) {
      }
    }
  });
  return first == kNone ? -1 : first.load();
}

}  // namespace floodplane
