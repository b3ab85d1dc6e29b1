#include "spread/nearby.hpp"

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

  std::vector<Slot> slots_{32};
  std::size_t count_ = 0;
};

// Rows to a tile. Their cache misses overlap, and most steps stay inside it and need no look-up.
constexpr Index kTileRows = 16;

// The same word of several rows in succession.
struct Tile {
  Index first_row;
  Index i;
  Word open[kTileRows];
  Word reached[kTileRows];
  Word pending[kTileRows];  // reached cells whose neighbours are still to be tried
  Word busy_rows;           // those with pending cells; not zero just while it is in the queue
};

class Flood {
 public:
  Flood(const Grid& grid, const std::vector<Condition>& conditions, const LinkRule* link_rule)
      : grid_(grid), conditions_(conditions), link_rule_(link_rule) {}

  void add_seed(Index seed) {
    const Index row = (seed >> 6) / grid_.words;
    enter(tile_at(row, (seed >> 6) % grid_.words), row, Word{1} << (seed & 63));
  }

  bool spread(Budget budget, Workers& workers) {
    InterruptCheck interrupts(workers);
    for (std::size_t next = 0; next < queue_.size(); ++next) {
      const std::size_t tile = queue_[next];
      while (const Word busy = tiles_[tile].busy_rows) {
        if (cells_ > budget.cells) return true;
        if (++cost_ > budget.visits) return false;
        interrupts.add(static_cast<Index>(grid_.back.size()));
        const int r = lowest_position(busy);
        step_from(tile, tiles_[tile].first_row + r, std::exchange(tiles_[tile].pending[r], 0));
        if (!tiles_[tile].pending[r]) tiles_[tile].busy_rows ^= Word{1} << r;
      }
    }
    return true;
  }

  std::vector<SparseWord> region() const {
    std::vector<SparseWord> words;
    words.reserve(tiles_.size() * kTileRows);
    for (const Tile& tile : tiles_) {
      for (Index r = 0; r < kTileRows; ++r) {
        const Index position = (tile.first_row + r) * grid_.words + tile.i;
        if (tile.reached[r]) words.push_back({position, tile.reached[r]});
      }
    }
    return words;
  }

 private:
  std::size_t tile_at(Index row, Index i) {
    const Index first_row = row & -kTileRows;
    const std::size_t tile = numbering_.number(first_row * grid_.words + i);
    if (tile == tiles_.size()) add_tile(first_row, i);
    return tile;
  }

  void add_tile(Index first_row, Index i) {
    Tile& tile = tiles_.emplace_back();
    tile.first_row = first_row;
    tile.i = i;
    const Index count = std::min(kTileRows, grid_.rows - first_row);
    select_column(grid_, conditions_, first_row, count, i, tile.open);
    cost_ += count;
    if (!link_rule_) return;
    const std::size_t known = links_.size();
    links_.resize(known + grid_.back.size() * kTileRows);
    link_words(grid_, *link_rule_, {first_row, first_row + count}, i, i + 1,
               {links_.data() + known, kTileRows, 1});
    cost_ += count * static_cast<Index>(grid_.back.size()) / 2;
  }

  // The cells of a row that may take the move grid.back[k].
  Word links(std::size_t tile, std::size_t k, Index row) const {
    if (!link_rule_) return kAllBits;
    return links_[(tile * grid_.back.size() + k) * kTileRows + (row & (kTileRows - 1))];
  }

  FLOODPLANE_INLINE void enter(std::size_t number, Index row, Word cells) {
    Tile& tile = tiles_[number];
    const Index r = row & (kTileRows - 1);
    cells &= tile.open[r] & ~tile.reached[r];
    if (!cells) return;
    cells = Runs(tile.open[r], grid_.joins_along_rows ? links(number, 0, row) : 0).holding(cells);
    cells_ += count_bits(cells);
    tile.reached[r] |= cells;
    tile.pending[r] |= cells;
    if (!tile.busy_rows) queue_.push_back(number);
    tile.busy_rows |= Word{1} << r;
  }

  void step_from(std::size_t tile, Index row, Word cells) {
    const Index first_row = tiles_[tile].first_row;
    const Index i = tiles_[tile].i;
    const Place place = grid_.locate(row);
    // A link is stored at the later of its two cells: the one left going back, else the one
    // entered.
    const auto take = [&](const Move& move, std::size_t k, Word leaving, bool goes_back) {
      const Index other = grid_.neighbor(place, move);
      if (other == kNoRow) return;
      if (move.stays_in_row()) {
        // Inside the word, such steps have been taken already.
        leaving &= move.dx < 0 ? 1 : grid_.cells_of_word(i) ^ (grid_.cells_of_word(i) >> 1);
      }
      if (!leaving) return;
      grid_.for_each_landing(i, leaving, move.dx, [&](Index j, Word landed) {
        if (!landed) return;
        const bool stays = j == i && (other & -kTileRows) == first_row;
        const std::size_t target = stays ? tile : tile_at(other, j);
        enter(target, other, goes_back ? landed : landed & links(target, k, other));
      });
    };
    for (std::size_t k = 0; k < grid_.back.size(); ++k) {
      take(grid_.back[k], k, cells & links(tile, k, row), true);
      take(grid_.back[k].opposite(), k, cells, false);
    }
  }

  const Grid& grid_;
  const std::vector<Condition>& conditions_;
  const LinkRule* link_rule_;
  Numbering numbering_;
  std::vector<Tile> tiles_;
  std::vector<Word> links_;
  std::vector<std::size_t> queue_;
  Index cost_ = 0;
  Index cells_ = 0;
};

}  // namespace

std::optional<std::vector<SparseWord>> flood_nearby(const Grid& grid,
                                                    const std::vector<Condition>& conditions,
                                                    const LinkRule* link_rule,
                                                    const std::vector<Index>& seeds, Budget budget,
                                                    Workers& workers) {
  if (static_cast<Index>(seeds.size()) * kTileRows > budget.visits) return std::nullopt;
  Flood flood(grid, conditions, link_rule);
  for (Index seed : seeds) flood.add_seed(seed);
  if (!flood.spread(budget, workers)) return std::nullopt;
  return flood.region();
}

}  // namespace floodplane
