#include "spread/sweep.hpp"

#include <array>

#include "spread/slices.hpp"

namespace floodplane {
namespace {

// Extends seeds to the top of their runs: adding a bit inside a run carries through the rest of it.
template <class L>
L to_run_tops(L runs, L seeds, unsigned& carry) {
  return runs.without(runs.plus(seeds, carry)) | seeds;
}

FLOODPLANE_INLINE bool has_cells(const Word* row, Index words) {
  bool found = false;
  for_lanes(words, [&](auto lanes, Index i) { found |= lanes.load(row + i).any(); });
  return found;
}

// One row, and room for as many words again.
struct Row {
  Index words;
  bool joins_along;
  const Word* open;
  Word* reached;
  Word* upper_parts;
};

// Adds the runs of open cells in which something arrives. Returns the words that gained.
FLOODPLANE_INLINE Index add_runs(Row row, Arrivals arriving, Index lookahead) {
  const Index words = row.words;
  const bool along = row.joins_along;
  const Word* const open = row.open;
  Word* const reached = row.reached;
  Word* const upper_parts = row.upper_parts;
  unsigned carry = 0;
  bool found = false;
  for_lanes(words, [&](auto lanes, Index i) {
    if (lookahead) prefetch(open + i, lookahead), prefetch(reached + i, lookahead);
    const auto free = lanes.load(open + i).without(lanes.load(reached + i));
    auto cells = arriving.load(lanes, i) & free;
    if (cells.any() || carry) {
      found = true;
      if (along) cells = to_run_tops(free, cells, carry);
    }
    cells.store(upper_parts + i);
  });
  if (!found) return 0;
  // This starts from the seeds again, and not from the result above, so that the two can overlap.
  Index gain = 0;
  carry = 0;
  for_lanes_backwards(words, [&](auto lanes, Index i) {
    auto runs = lanes.load(upper_parts + i);
    if (!runs.any() && !carry) return;
    const auto known = lanes.load(reached + i);
    const auto free = lanes.load(open + i).without(known);
    const auto seeds = arriving.load(lanes, i) & free;
    if (!free.without(runs).any()) {
      carry = along & upper_parts[i] & 1;  // as in open space: nothing is left to fill here
    } else if (along) {
      runs = runs | to_run_tops(free.mirrored(), seeds.mirrored(), carry).mirrored();
    }
    (known | runs).store(reached + i);
    gain += runs.words_in_use();
  });
  return gain;
}

// Moves the seeds that a row holds to `seeds`, along with what else arrives.
FLOODPLANE_INLINE Arrivals take_seeds(Index words, Word* reached, Arrivals arriving, Word* seeds) {
  if (!has_cells(reached, words)) return arriving;
  const Arrivals others = arriving ? arriving : Arrivals{reached, reached};
  for_lanes(words, [=](auto lanes, Index i) {
    (lanes.load(reached + i) | others.load(lanes, i)).store(seeds + i);
    lanes.store(reached + i);
  });
  return {seeds, seeds};
}

}  // namespace

Sweeper::Sweeper(const Grid& grid, Strip strip, const Word* open, Word* reached, Byte* changed_in)
    : grid_(grid),
      strip_(strip),
      open_(open),
      reached_(reached),
      changed_in_(changed_in),
      scratch_(2 * static_cast<std::size_t>(grid.words)) {}

FLOODPLANE_INLINE Index Sweeper::grow(Index number, Arrivals arriving) {
  const Index words = grid_.words;
  const Row row{words, grid_.joins_along_rows, open_ + number * words, reached_ + number * words,
                scratch_.data()};
  Index gain = add_runs(row, arriving, lookahead_);
  const Index last = grid_.width - 1;
  if (grid_.wraps_along_rows && gain && bit_at(row.reached, 0) != bit_at(row.reached, last)) {
    Word* const seeds = scratch_.data() + words;
    std::fill_n(seeds, words, 0);
    set_bit(seeds, bit_at(row.reached, 0) ? last : 0, 1);
    gain += add_runs(row, {seeds, seeds}, lookahead_);
  }
  return gain;
}

Index Sweeper::sweep_any(int number, bool forwards, Workers& workers) {
  Gatherer gatherer(grid_, strip_, forwards ? kBack : kAhead, RowSteps::kInside);
  const int oldest = oldest_change(number);
  const auto has_changed = [&](Index row) { return changed_in_[row] >= oldest; };
  const Index words = grid_.words;
  InterruptCheck interrupts(workers);
  Index gain = 0;
  for (Index k = strip_.first_row; k < strip_.end_row; ++k) {
    const Index row = forwards ? k : strip_.end_row - 1 - (k - strip_.first_row);
    Arrivals arriving = gatherer.gather(reached_, row, has_changed);
    if (number == 1)
      arriving = take_seeds(words, reached_ + row * words, arriving, scratch_.data() + words);
    if (const Index row_gain = arriving ? grow(row, arriving) : 0) {
      changed_in_[row] = static_cast<Byte>(number);
      gain += row_gain;
    }
    interrupts.add(words);
  }
  return gain;
}

// The same for a picture with four neighbours, whose short rows would cost less than finding what
// lies next to them. kWords is a row's length, or 0 for any.
template <Index kWords>
Index Sweeper::sweep_picture(int number, bool forwards, Workers& workers) {
  const Index words = kWords ? kWords : grid_.words;
  Word few[2 * kWords + 1];
  Word* const scratch = kWords ? few : scratch_.data();
  const Index lookahead = kWords ? 0 : lookahead_;
  const Index step = forwards ? 1 : -1;
  const Index end = forwards ? strip_.end_row : strip_.first_row - 1;
  const int oldest = oldest_change(number);
  const Word* const open = open_;
  Word* const all_reached = reached_;
  Byte* const changed_in = changed_in_;
  InterruptCheck interrupts(workers);
  Index gain = 0;
  bool follows_change = false;
  for (Index row = forwards ? strip_.first_row : strip_.end_row - 1; row != end; row += step) {
    Word* const reached = all_reached + row * words;
    Arrivals arriving;
    if (follows_change) arriving = {reached - step * words, reached - step * words};
    if (number == 1) arriving = take_seeds(words, reached, arriving, scratch + words);
    follows_change = changed_in[row] >= oldest;
    if (!arriving) continue;
    const Row cells{words, true, open + row * words, reached, scratch};
    if (const Index row_gain = add_runs(cells, {arriving.one, arriving.one}, lookahead)) {
      changed_in[row] = static_cast<Byte>(number);
      follows_change = true;
      gain += row_gain;
    }
    interrupts.add(words);
  }
  return gain;
}

Index Sweeper::sweep_volume(int number, bool forwards, Workers& workers) {
  SliceSweeper slices(grid_, open_, reached_, changed_in_);
  const Index height = grid_.rows_in_layer(), step = forwards ? height : -height;
  const Index first = forwards ? strip_.first_row : strip_.end_row - height;
  InterruptCheck interrupts(workers);
  Index gain = 0;
  for (Index row = first; strip_.holds(row); row += step) {
    gain += slices.grow(row, row == first ? 0 : -step, number, oldest_change(number));
    interrupts.add(height * grid_.words);
  }
  return gain;
}

Index Sweeper::sweep(int number, bool forwards, Workers& workers) {
  // Going up through memory inside rows and down between them defeats the processor's own guess.
  lookahead_ = (forwards ? 1 : -1) * std::max<Index>(2 * grid_.words, 128);
  static constexpr std::array kByWords{&Sweeper::sweep_picture<0>, &Sweeper::sweep_picture<1>,
                                       &Sweeper::sweep_picture<2>, &Sweeper::sweep_picture<3>,
                                       &Sweeper::sweep_picture<4>};
  const bool is_picture = grid_.outer.size() == 1 && grid_.back.size() == 2 &&
                          grid_.joins_along_rows && !grid_.wrapped_outer && !grid_.wraps_along_rows;
  const auto words = static_cast<std::size_t>(grid_.words);
  auto method = SliceSweeper::suits(grid_) ? &Sweeper::sweep_volume : &Sweeper::sweep_any;
  if (is_picture) method = kByWords[words < kByWords.size() ? words : 0];
  const Index gain = (this->*method)(number, forwards, workers);
  if (gain) last_change_ = number;
  return gain;
}

Index Sweeper::cross_seams(int number) {
  Gatherer gatherer(grid_, strip_, kBothWays, RowSteps::kOutside);
  const auto has_changed = [&](Index row) { return changed_in_[row] >= number; };
  Index gain = 0;
  for_each_seam_row(grid_, strip_, [&](Index row) {
    const Arrivals arriving = gatherer.gather(reached_, row, has_changed);
    if (const Index row_gain = arriving ? grow(row, arriving) : 0) {
      // These cells have been passed on in neither direction, like those of the next sweep.
      changed_in_[row] = static_cast<Byte>(last_change_ = number + 1);
      gain += row_gain;
    }
  });
  return gain;
}

}  // namespace floodplane
