#include "kernels/select.hpp"

#include <numeric>

#include "kernels/crosswise.hpp"
#include "runtime/memory.hpp"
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

// Calls write(word) with the result of test(first cell), which looks at 64 cells, for each word.
template <class Spans, class Test, class Write>
FLOODPLANE_INLINE void test_words(const Grid& grid, const Condition& condition, Spans for_spans,
                                  Test test, Write write) {
  const Word flip = condition.negated ? kAllBits : 0;
  const Rows rows(condition.view);
  const Index stride = condition.view.cell_stride;
  const Index whole_words = grid.width / kWordBits;
  // A short last word is read as the row's last 64 cells, so that it needs no copy either.
  const Index last = std::max<Index>(0, grid.width - kWordBits);
  const Word last_cells = grid.cells_of_word(grid.words - 1);
  for_spans([&](Index row, Index i, Index stop) {
    const Byte* const cells = rows[row];
    for (const Index end = std::min(stop, whole_words); i < end; ++i) {
      prefetch(cells, 64 * i * stride + kLookahead);
      write(test(cells + 64 * i * stride) ^ flip);
    }
    if (i < stop) write(((test(cells + last * stride) ^ flip) >> (64 * i - last)) & last_cells);
  });
}

// Whether it asks for one range, of cells that vector code can read where they are.
bool is_simple(const Grid& grid, const Condition& condition) {
  const View& view = condition.view;
  return view.channels == 1 && view.has_packed_rows() && !view.swapped && grid.width >= kWordBits &&
         condition.ranges[0] == condition.ranges[1];
}

// Clears the bits of the cells that do not meet a condition.
template <class T, class Spans>
void apply(const Grid& grid, const Condition& condition, Spans for_spans, Word* out) {
  const View& view = condition.view;
  const Range* ranges = condition.ranges.data();
  const auto keep = [&](Word cells) { *out++ &= cells; };
  if (is_simple(grid, condition)) {
    if (ranges->span == 0) {
      const T value = static_cast<T>(ranges->first);
      const auto equal = [=](const Byte* cells) {
        return word_where([=](int x) { return read<T>(cells + x * sizeof(T)) == value; });
      };
      return test_words(grid, condition, for_spans, equal, keep);
    }
    const auto within = [range = *ranges](const Byte* cells) { return inside<T>(cells, range); };
    return test_words(grid, condition, for_spans, within, keep);
  }
  const Index count = std::min(grid.width, kWordBits);
  Loader<T> loader(view);
  const auto within = [&](const Byte* cells) {
    Word word = kAllBits;
    for (Index channel = 0; channel < view.channels && word; ++channel) {
      const Byte* values = loader.load(cells, channel, count);
      const Range one = ranges[2 * channel], other = ranges[2 * channel + 1];
      word &= inside<T>(values, one) | (one == other ? 0 : inside<T>(values, other));
    }
    return word;
  };
  test_words(grid, condition, for_spans, within, keep);
}

// What `select` does for a mask, with one look at each cell: finds those of one value, and returns
// whether any has neither that nor the other.
template <class T>
bool select_of_two(const Grid& grid, const Condition& condition, T other, Index begin, Index end,
                   Word* out) {
  const T value = static_cast<T>(condition.ranges[0].first);
  Word strays = 0;
  const auto equal = [&](const Byte* cells) {
    const auto holding = [=](T wanted) {
      return word_where([=](int x) { return read<T>(cells + x * sizeof(T)) == wanted; });
    };
    const Word word = holding(value);
    strays |= ~(word | holding(other));
    return word;
  };
  const auto for_spans = [&](auto visit) { for_each_span(grid, begin, end, visit); };
  test_words(grid, condition, for_spans, equal, [&](Word cells) { *out++ = cells; });
  return strays != 0;
}

bool is_of_two(const Grid& grid, const std::vector<Condition>& conditions,
               const std::vector<Condition>& strays) {
  const auto is_one_value = [&](const std::vector<Condition>& all, bool negated) {
    return all.size() == 1 && is_simple(grid, all[0]) && !all[0].ranges[0].span &&
           all[0].negated == negated;
  };
  return is_one_value(conditions, false) && is_one_value(strays, true);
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
  for (std::size_t k = 0; k < conditions.size() && strays.empty(); ++k) {
    const auto crosswise = as_crosswise(grid, conditions[k].view);
    if (!crosswise) continue;
    const Condition own{crosswise->view, conditions[k].ranges, conditions[k].negated};
    const auto cells = scratch_array<Word>(crosswise->grid.size());
    select(crosswise->grid, {own}, {}, cells.get(), workers);
    std::vector<Condition> others = conditions;
    others.erase(others.begin() + static_cast<Index>(k));
    select(grid, others, {}, mask, workers);
    keep_crosswise(grid, *crosswise, cells.get(), mask, workers);
    return false;
  }
  std::atomic<bool> found{false};
  const bool is_mask = is_of_two(grid, conditions, strays);
  // One condition has nothing to keep in the caches for, but its own words.
  const Index block = conditions.size() + strays.size() > 1 ? kBlock : 16 * kBlock;
  workers.run_ranges(grid.size(), kTaskWords, [&](Index begin, Index end) {
    if (is_mask) {
      return with_unsigned(strays[0].view.item_size, [&](auto type) {
        const auto other = static_cast<decltype(type)>(strays[0].ranges[0].first);
        if (select_of_two(grid, conditions[0], other, begin, end, mask + begin)) found = true;
      });
    }
    Word suspects[kBlock];
    Word seen = 0;
    for (; begin < end; begin += block) {
      const Index count = std::min(block, end - begin);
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
