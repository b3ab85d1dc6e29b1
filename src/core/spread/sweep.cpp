#include "spread/sweep.hpp"

namespace floodplane {
namespace {

// Extends seeds to the top of their runs: adding a bit inside a run carries through the rest of it.
template <class L>
L to_run_tops(L runs, L seeds, unsigned& carry) {
  return runs.without(runs.plus(seeds, carry)) | seeds;
}

bool has_cells(const Word* row, Index words) {
  bool found = false;
  for_lanes(words, [&](auto lanes, Index i) { found |= lanes.load(row + i).any(); });
  return found;
}

}  // namespace

Sweeper::Sweeper(const Grid& grid, Strip strip, const Word* open, Word* reached, Byte* changed_in)
    : grid_(grid),
      strip_(strip),
      open_(open),
      reached_(reached),
      changed_in_(changed_in),
      upper_parts_(static_cast<std::size_t>(grid.words)),
      seeds_(upper_parts_.size()) {}

FLOODPLANE_INLINE Index Sweeper::add_runs(const Word* open, Word* reached, Arrivals arriving) {
  Word* const upper_parts = upper_parts_.data();
  const Index words = grid_.words;
  const bool along = grid_.joins_along_rows;
  const Index lookahead = lookahead_;
  unsigned carry = 0;
  bool found = false;
  for_lanes(words, [&](auto lanes, Index i) {
    prefetch(open + i, lookahead);
    prefetch(reached + i, lookahead);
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

FLOODPLANE_INLINE Index Sweeper::grow(Index row, Arrivals arriving) {
  const Word* const open = open_ + row * grid_.words;
  Word* const reached = reached_ + row * grid_.words;
  Index gain = add_runs(open, reached, arriving);
  const Index last = grid_.width - 1;
  if (grid_.wraps_along_rows && gain && bit_at(reached, 0) != bit_at(reached, last)) {
    std::fill(seeds_.begin(), seeds_.end(), 0);
    set_bit(seeds_.data(), bit_at(reached, 0) ? last : 0, 1);
    gain += add_runs(open, reached, {seeds_.data(), seeds_.data()});
  }
  return gain;
}

Index Sweeper::sweep(int number, bool forwards, Workers& workers) {
  Gatherer gatherer(grid_, strip_, forwards ? kBack : kAhead, RowSteps::kInside);
  const int oldest = oldest_change(number);
  const auto has_changed = [&](Index row) { return changed_in_[row] >= oldest; };
  const Index words = grid_.words;
  // Going up through memory inside rows and down between them defeats the processor's own guess.
  lookahead_ = (forwards ? 1 : -1) * std::max<Index>(2 * words, 128);
  InterruptCheck interrupts(workers);
  Index gain = 0;
  for (Index k = strip_.first_row; k < strip_.end_row; ++k) {
    const Index row = forwards ? k : strip_.end_row - 1 - (k - strip_.first_row);
    Arrivals arriving = gatherer.gather(reached_, row, has_changed);
    Word* const reached = reached_ + row * words;
    if (number == 1 && has_cells(reached, words)) {
      Word* const seeds = seeds_.data();
      const Arrivals others = arriving ? arriving : Arrivals{reached, reached};
      for_lanes(words, [=](auto lanes, Index i) {
        (lanes.load(reached + i) | others.load(lanes, i)).store(seeds + i);
        lanes.store(reached + i);
      });
      arriving = {seeds, seeds};
    }
    if (const Index row_gain = arriving ? grow(row, arriving) : 0) {
      changed_in_[row] = static_cast<Byte>(number);
      gain += row_gain;
    }
    interrupts.add(words);
  }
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
