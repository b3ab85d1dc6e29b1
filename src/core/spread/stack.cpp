#include "spread/stack.hpp"

#include <utility>

namespace floodplane {
namespace {

// A deeper stack, as a share of the grid's words, means a region that is too wide for this.
constexpr Index kWordsPerEntry = 8;

// Cells that are reached, and whose neighbours are still to be tried.
struct Entry {
  Index position;
  Word cells;
};

}  // namespace

bool spread_by_stack(const Grid& grid, const Word* open, Word* reached, Index budget,
                     Workers& workers) {
  const auto deepest = static_cast<std::size_t>(kTaskWords + grid.size() / kWordsPerEntry);
  const Index words = grid.words;
  const Word along = grid.links_along_rows();
  std::vector<Entry> stack;
  const auto enter = [&](Index position, Word cells) {
    const Word free = open[position] & ~reached[position];
    if (!(cells &= free)) return;
    reached[position] |= cells = Runs(free, along).holding(cells);
    if (stack.size() <= deepest) stack.push_back({position, cells});
  };
  for (Index w = 0; w < grid.size(); ++w) {
    if (reached[w]) enter(w, std::exchange(reached[w], 0));
  }

  // A move that has diagonals stands for them too.
  std::vector<Move> moves;
  for (const Move& move : grid.back) {
    if (move.dx == 0) moves.insert(moves.end(), {move, move.opposite()});
  }
  InterruptCheck interrupts(workers);
  for (; !stack.empty(); interrupts.add(static_cast<Index>(moves.size()))) {
    if (--budget < 0 || stack.size() > deepest) return false;
    const Index row = stack.back().position / words;
    const Index i = stack.back().position % words;
    const Word cells = stack.back().cells;
    stack.pop_back();
    // Where a step along the row lands: in this word, and in up to two others.
    Word widened = cells;
    Entry beside[2];
    std::size_t count = 0;
    for (int dx : {-1, 1}) {
      grid.for_each_landing(i, cells & along, dx, [&](Index j, Word landed) {
        if (j == i) {
          widened |= landed;
        } else if (landed) {
          beside[count++] = {j, landed};
        }
      });
    }
    const auto enter_widened = [&](Index other) {
      enter(other * words + i, widened);
      for (std::size_t k = 0; k < count; ++k)
        enter(other * words + beside[k].position, beside[k].cells);
    };
    enter_widened(row);
    const Place place = grid.locate(row);
    for (const Move& move : moves) {
      const Index other = grid.neighbor(place, move);
      if (other != kNoRow)
        move.has_diagonals ? enter_widened(other) : enter(other * words + i, cells);
    }
  }
  return true;
}

}  // namespace floodplane
