#include "spread/work_list.hpp"

#include "spread/sweep.hpp"

namespace floodplane {
namespace {

// Entries to collect before spreading: enough to keep the processor busy, few enough to stay near.
constexpr std::size_t kBatch = 256;

// Generations wait for one another, for about the time of this many visits.
constexpr Index kGenerationCost = 8;

// The longest list, as a share of the strip's words, that keeps memory small beside the masks'.
constexpr Index kWordsPerEntry = 16;

std::vector<Move> all_moves(const Grid& grid) {
  std::vector<Move> moves;
  for (const Move& move : grid.back) moves.insert(moves.end(), {move, move.opposite()});
  return moves;
}

}  // namespace

WorkList::WorkList(const Grid& grid, Strip strip, const Word* open, Word* reached, Index budget)
    : grid_(grid),
      strip_(strip),
      open_(open),
      reached_(reached),
      budget_(budget),
      is_inner_(static_cast<std::size_t>(strip.end_row - strip.first_row)),
      steps_(grid, strip, all_moves(grid), RowSteps::kInside) {
  for (const Move& move : all_moves(grid)) {
    if (!move.stays_in_row()) inner_steps_.push_back({move.rows, move.dx, false, 0});
  }
}

void WorkList::list(Index row, Arrivals arriving) {
  const Index words = grid_.words;
  if (listed_.size() < count_ + words) listed_.resize(2 * (count_ + words));
  const Word* const open = open_ + row * words;
  const Word* const reached = reached_ + row * words;
  Entry* entry = listed_.data() + count_;
  for_lanes(words, [&](auto lanes, Index first) {
    const auto free = lanes.load(open + first).without(lanes.load(reached + first));
    if (!(arriving.load(lanes, first) & free).any()) return;
    for (Index i = first; i < first + lanes.kWords; ++i) {
      *entry = {row, i, (arriving.one[i] | arriving.other[i]) & open[i] & ~reached[i]};
      entry += entry->cells != 0;
    }
  });
  count_ = entry - listed_.data();
}

bool WorkList::spread_from_changes(const Byte* changed_in, int oldest, Workers& workers) {
  RowSteps unwrapped(grid_, strip_, all_moves(grid_), RowSteps::kInsideUnwrapped);
  for (Index row = strip_.first_row; row < strip_.end_row; ++row) {
    is_inner_[row - strip_.first_row] = unwrapped.from(row).size() == inner_steps_.size();
  }
  Gatherer gatherer(grid_, strip_, kBothWays, RowSteps::kInside);
  const auto has_changed = [=](Index row) { return changed_in[row] >= oldest; };
  InterruptCheck interrupts(workers);
  for (Index row = strip_.first_row; row < strip_.end_row; ++row) {
    if (const Arrivals arriving = gatherer.gather(reached_, row, has_changed)) list(row, arriving);
    if (count_ >= kBatch && !spread(workers)) return false;
    interrupts.add(grid_.words);
  }
  return spread(workers);
}

bool WorkList::list_seams() {
  Gatherer gatherer(grid_, strip_, kBothWays, RowSteps::kOutside);
  for_each_seam_row(grid_, strip_, [&](Index row) {
    if (const Arrivals arriving = gatherer.gather(reached_, row, [](Index) { return true; })) {
      list(row, arriving);
      budget_ -= 1 + grid_.words / Lanes::kWords;
    }
  });
  return budget_ >= 0;
}

// Takes the list a generation at a time, and without branching on the cells, so that the visits
// do not wait for one another.
bool WorkList::spread(Workers& workers) {
  const Grid& grid = grid_;
  const Index words = grid.words;
  const Word along = grid.links_along_rows();
  const Word* const open = open_;
  Word* const reached = reached_;
  const std::size_t most_landings = 3 * (inner_steps_.size() + 2);
  const std::size_t longest = 16 * kBatch + is_inner_.size() * words / kWordsPerEntry;
  InterruptCheck interrupts(workers);
  while (count_ > 0) {
    budget_ -= static_cast<Index>(count_) + kGenerationCost;
    if (budget_ < 0 || count_ > longest) return false;
    interrupts.add(static_cast<Index>(count_ * most_landings));
    Entry* next = next_.data();
    const Entry* room = next;
    for (const Entry *entry = listed_.data(), *end = entry + count_; entry < end; ++entry) {
      if (next >= room) {
        const std::size_t used = next - next_.data();
        if (next_.size() < used + 2 * most_landings) next_.resize(2 * (used + most_landings));
        next = next_.data() + used;
        room = next_.data() + next_.size() - most_landings;
      }
      const Index row = entry->row;
      const Index i = entry->i;
      const Index position = row * words + i;
      const Word free = open[position] & ~reached[position];
      const Word fresh = Runs(free, along).holding(entry->cells & free);
      reached[position] |= fresh;
      const auto enter = [&](Index other, Index j, Word cells) {
        cells &= open[other * words + j] & ~reached[other * words + j];
        *next = {other, j, cells};
        next += cells != 0;
      };
      const auto step_to = [&](Index other, int dx) {
        grid.for_each_landing(i, fresh, dx, [&](Index j, Word cells) { enter(other, j, cells); });
      };
      if (grid.wraps_along_rows) {
        step_to(row, -1);
        step_to(row, 1);
      } else {
        const Word has_left = i > 0;
        const Word has_right = i + 1 < words;
        enter(row, i - has_left, (fresh & along & has_left) << 63);
        enter(row, i + has_right, (fresh >> 63) & along & has_right);
      }
      for (const RowStep& step :
           is_inner_[row - strip_.first_row] ? inner_steps_ : steps_.from(row)) {
        step_to(row + step.rows, step.dx);
      }
    }
    count_ = next - next_.data();
    listed_.swap(next_);
  }
  return true;
}

}  // namespace floodplane
