#include "spread/slices.hpp"

namespace floodplane {
namespace {

// With longer rows, the cost of each is small already.
constexpr Index kMostWords = 16;

constexpr Index kRowsTogether = 32;

// Extends seeds to the top of their runs. No run goes on past one of `cuts`.
template <class L>
FLOODPLANE_INLINE L to_run_tops(L runs, L seeds, L cuts, unsigned& carry) {
  const L inner = runs.without(cuts);
  const L sum = inner.plus(seeds.without(cuts), carry);
  return inner.without(sum) | (sum & cuts & runs) | seeds;
}

}  // namespace

bool SliceSweeper::suits(const Grid& grid) {
  return grid.outer.size() == 2 && grid.back.size() == 3 && grid.joins_along_rows &&
         !grid.wrapped_outer && !grid.wraps_along_rows && grid.words <= kMostWords;
}

SliceSweeper::SliceSweeper(const Grid& grid, const Word* open, Word* reached, Byte* changed_in)
    : words_(grid.words),
      height_(grid.rows_in_layer()),
      open_(open),
      reached_(reached),
      changed_in_(changed_in),
      last_bits_(static_cast<std::size_t>(kRowsTogether * words_)),
      first_bits_(last_bits_),
      seeds_(last_bits_),
      upper_parts_(last_bits_) {
  for (Index row = 0; row < kRowsTogether; ++row) {
    first_bits_[row * words_] = 1;
    last_bits_[(row + 1) * words_ - 1] = kTopBit;
  }
}

bool SliceSweeper::has_changed(Index first_row, Index rows, int oldest) const {
  Byte latest = 0;
  for (Index k = 0; k < rows; ++k) latest = std::max(latest, changed_in_[first_row + k]);
  return latest >= oldest;
}

// Adds to some rows the runs of open cells that hold a seed.
FLOODPLANE_INLINE Index SliceSweeper::extend(Index first_row, Index rows, const Word* seeds,
                                             int number) {
  const Index words = rows * words_;
  const Word* const open = open_ + first_row * words_;
  Word* const reached = reached_ + first_row * words_;
  const Word *const last_bits = last_bits_.data(), *const first_bits = first_bits_.data();
  Word* const upper_parts = upper_parts_.data();
  unsigned carry = 0;
  for_lanes(words, [&](auto lanes, Index i) {
    const auto free = lanes.load(open + i).without(lanes.load(reached + i));
    to_run_tops(free, lanes.load(seeds + i) & free, lanes.load(last_bits + i), carry)
        .store(upper_parts + i);
  });
  Index gain = 0;
  for_lanes_backwards(words, [&](auto lanes, Index i) {
    const auto known = lanes.load(reached + i);
    const auto free = lanes.load(open + i).without(known);
    const auto lower = to_run_tops(free.mirrored(), (lanes.load(seeds + i) & free).mirrored(),
                                   lanes.load(first_bits + i).mirrored(), carry);
    const auto runs = lanes.load(upper_parts + i) | lower.mirrored();
    (known | runs).store(reached + i);
    gain += runs.words_in_use();
  });
  if (gain) std::fill_n(changed_in_ + first_row, rows, static_cast<Byte>(number));
  return gain;
}

// Spreads from each row of a slice to the next, or with a step of -1 to the one before.
template <int kStep>
Index SliceSweeper::pass_on(Index first_row, int number) {
  const Index words = words_, back = -kStep * words;
  const Word* const open = open_ + first_row * words;
  const Word* const reached = reached_ + first_row * words;
  const auto gains_at = [=](auto lanes, Index i) {
    return (lanes.load(reached + i + back) & lanes.load(open + i))
        .without(lanes.load(reached + i))
        .any();
  };
  constexpr Index kLanes = Lanes::kWords;
  Index gain = 0;
  Index i = kStep > 0 ? words : (height_ - 1) * words - 1;
  const Index end = kStep > 0 ? height_ * words : -1;
  while (true) {
    while ((end - i) * kStep >= kLanes && !gains_at(Lanes::zero(), kStep > 0 ? i : i + 1 - kLanes))
      i += kStep * kLanes;
    while (i != end && !gains_at(OneLane::zero(), i)) i += kStep;
    if (i == end) return gain;
    const Index row = i / words;
    gain += extend(first_row + row, 1, reached + row * words + back, number);
    i = kStep > 0 ? (row + 1) * words : row * words - 1;
  }
}

Index SliceSweeper::grow(Index first_row, Index behind, int number, int oldest) {
  Index gain = 0;
  for (Index row = first_row, end = first_row + height_; row < end; row += kRowsTogether) {
    const Index rows = std::min(kRowsTogether, end - row);
    const bool follows_change = behind && has_changed(row + behind, rows, oldest);
    if (!follows_change && number > 1) continue;
    const Index words = rows * words_;
    const Word* const open = open_ + row * words_;
    Word* const reached = reached_ + row * words_;
    const Word* const before = reached + behind * words_;
    Word* const seeds = seeds_.data();
    Word any = 0;
    if (number == 1) {  // what the slice holds is seeds, and not yet whole runs
      for (Index i = 0; i < words; ++i) {
        any |= seeds[i] = (reached[i] | before[i]) & open[i];
        reached[i] = 0;
      }
    } else {
      for (Index i = 0; i < words; ++i) any |= seeds[i] = before[i] & open[i] & ~reached[i];
    }
    if (any) gain += extend(row, rows, seeds, number);
  }
  if (!has_changed(first_row, height_, oldest)) return 0;
  gain += pass_on<1>(first_row, number);
  return gain + pass_on<-1>(first_row, number);
}

}  // namespace floodplane
