#include "nearby.hpp"

#include <utility>

namespace floodplane {
namespace {

// Numbers the positions that it is shown in order of first sight, by open addressing.
class Numbering {
 public:
  std::size_t number(Index position) {
    if (2 * count_ >= slots_.size()) grow();
    Slot& slot = find(position);
    if (slot.position < 0) slot = {position, count_++};
    return slot.number;
  }

 private:
  struct Slot {
    Index position = -1;
    std::size_t number = 0;
  };

  Slot& find(Index position) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t k = (static_cast<Word>(position) * 0x9e3779b97f4a7c15) >> 32;
    while (slots_[k & mask].position >= 0 && slots_[k & mask].position != position) ++k;
    return slots_[k & mask];
  }

  void grow() {
    std::vector<Slot> old(4 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.position >= 0) find(slot.position) = slot;
    }
  }

  std::vector<Slot> slots_{128};
  std::size_t count_ = 0;
};

struct SeenWord {
  Index position;
  Pieces pieces;
  Word reached;
  Word pending;  // reached cells whose neighbours are still to be tried
};

}  // namespace

std::optional<std::vector<SparseWord>> flood_nearby(const Grid& grid,
                                                    const std::vector<Condition>& conditions,
                                                    const Likeness* likeness,
                                                    const std::vector<Index>& seeds, Index budget,
                                                    Job& job) {
  Numbering numbering;
  std::vector<SeenWord> seen;
  std::vector<std::size_t> queue;
  seen.reserve(64);
  queue.reserve(64);

  const auto enter = [&](Index row, Index i, Word cells) {
    if (!cells) return;
    const Index position = row * grid.words + i;
    const std::size_t number = numbering.number(position);
    if (number == seen.size()) {
      Word open;
      select_words(grid, conditions, position, position + 1, &open);
      Word links = grid.links_along_rows();
      if (likeness && links) links = likeness->alike(grid, row, i, row, -1);
      seen.push_back({position, Pieces(open, links), 0, 0});
    }
    SeenWord& word = seen[number];
    cells &= word.pieces.cells & ~word.reached;
    if (!cells) return;
    if (!word.pending) queue.push_back(number);
    cells = word.pieces.holding(cells);
    word.pending |= cells;
    word.reached |= cells;
  };

  for (Index seed : seeds) {
    enter((seed >> 6) / grid.words, (seed >> 6) % grid.words, Word{1} << (seed & 63));
  }
  Pulse pulse(job);
  for (std::size_t next = 0; next < queue.size(); ++next) {
    if (static_cast<Index>(queue.size()) > budget) return std::nullopt;
    pulse.add(static_cast<Index>(grid.back.size()));
    SeenWord& word = seen[queue[next]];
    const Index row = word.position / grid.words;
    const Index i = word.position % grid.words;
    const Word pending = std::exchange(word.pending, 0);
    // Inside the word, steps along the row have been taken already.
    const Word at_ends = pending & (1 | (grid.cells_of_word(i) ^ (grid.cells_of_word(i) >> 1)));
    grid.for_each_neighbor(row, [&](const Move& move, Index other) {
      Word cells = move.stays_in_row() ? at_ends : pending;
      if (likeness && cells) cells &= likeness->alike(grid, row, i, other, move.dx);
      grid.for_each_landing(i, cells, move.dx, [&](Index j, Word bits) {
        if (other != row || j != i || grid.wraps_along_rows) enter(other, j, bits);
      });
    });
  }

  std::vector<SparseWord> region;
  region.reserve(seen.size());
  for (const SeenWord& word : seen) {
    if (word.reached) region.push_back({word.position, word.reached});
  }
  return region;
}

}  // namespace floodplane
