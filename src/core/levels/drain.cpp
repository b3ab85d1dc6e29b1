#include "levels/drain.hpp"

#include <numeric>
#include <queue>

#include "kernels/dilate.hpp"
#include "levels/passes.hpp"
#include "runtime/memory.hpp"

namespace floodplane {
namespace {

// A cell is named by the place of its bit in a mask, and `heights_` is laid out to match.
template <class T, class Id>
class Flats {
 public:
  Flats(const Grid& grid, const Terrain& terrain, Workers& workers)
      : grid_(grid),
        terrain_(terrain),
        workers_(workers),
        stride_(kWordBits * grid.words),
        ceiling_(Heights<T>(grid, terrain.surface, false).ceiling()),
        heights_(scratch_array<T>(grid.rows * stride_)),
        rising_(grid.size()),
        at_edge_(grid.size()) {
    for (const Move& move : grid.back) {
      const Index step = move.rows * stride_ + move.dx;
      steps_.insert(steps_.end(), {step, -step});
      if (move.dx == 0) row_steps_.insert(row_steps_.end(), {step, -step});
      moved_axes_ |= move.down | move.up;
    }
  }

  void drain() {
    for_rows([&](Index row) { Ground<T>(grid_, terrain_).load_row(row, heights_of(row)); });
    for_rows([&](Index row) { find_flats(row); });
    find_shores();
    sort_shores();
    search();
    for_rows([&](Index row) { store(row); });
  }

 private:
  // The height of a cell that must rise, until it is known how far. No number has it.
  static constexpr T kWaiting = kTop<T> - 1;

  // Cells of one height lie all over the grid, so their memory is asked for this many ahead.
  static constexpr Index kLookahead = 12;

  struct Shore {
    T height;
    Id cell;
    bool operator<(const Shore& other) const { return height > other.height; }
  };

  T* heights_of(Index row) const { return &heights_[row * stride_]; }

  template <class Task>
  void for_rows(Task task) const {
    workers_.run_ranges(grid_.rows, kTaskWords / grid_.words, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) task(row);
    });
  }

  // Finds the cells that have no lower neighbour, but for outlets, walls and infinities.
  void find_flats(Index row) {
    std::vector<T> around(stride_, kTop<T>);
    const auto take = [](T* __restrict to, const T* __restrict from, Index count) {
      for (Index x = 0; x < count; ++x) to[x] = lower(to[x], from[x]);
    };
    grid_.for_each_neighbor(row, [&](const Move& move, Index other) {
      const int dx = move.dx;
      take(around.data() + (dx < 0), heights_of(other) + (dx > 0), grid_.width - (dx != 0));
      if (dx != 0 && grid_.wraps_along_rows) {
        take(&around[grid_.exit_cell(dx)], heights_of(other) + grid_.entry_cell(dx), 1);
      }
    });
    const Place place = grid_.locate(row);
    const bool is_outer = (place.first | place.last) & moved_axes_;
    for (Index i = 0, word = row * grid_.words; i < grid_.words; ++i, ++word) {
      const T* const lowest = &around[64 * i];
      const T* const heights = heights_of(row) + 64 * i;
      const Word flat = word_where([=, ceiling = ceiling_](int x) {
        return (lowest[x] >= heights[x]) & (heights[x] < ceiling);
      });
      rising_[word] = flat & grid_.cells_of_word(i) & ~terrain_.outlets[word];
      at_edge_[word] = is_outer ? kAllBits : row_ends(grid_, i);
    }
  }

  // Lists the cells that are beside a flat, and lets the flats wait.
  void find_shores() {
    std::vector<Word> shore(grid_.size());
    dilate(grid_, rising_.data(), shore.data(), workers_);
    std::vector<Index> before(grid_.rows + 1);
    for_rows([&](Index row) {
      for (Index word = row * grid_.words; word < (row + 1) * grid_.words; ++word) {
        before[row + 1] += count_bits(shore[word] ^= rising_[word]);
      }
    });
    std::partial_sum(before.begin(), before.end(), before.begin());
    shores_ = scratch_array<Shore>(shore_count_ = before.back());
    for_rows([&](Index row) {
      Shore* next = shores_.get() + before[row];
      for (Index word = row * grid_.words; word < (row + 1) * grid_.words; ++word) {
        T* const heights = &heights_[64 * word];
        for_each_bit(shore[word], [&](int x) { *next++ = {heights[x], Id(64 * word + x)}; });
        set_where(heights, rising_[word], kWaiting);
      }
    });
  }

  // A radix sort, which can be interrupted and is several times faster than std::sort here.
  void sort_shores() {
    constexpr unsigned kBits = 11;
    auto sorted = scratch_array<Shore>(shore_count_);
    for (unsigned shift = 0; shift < 8 * sizeof(T); shift += kBits) {
      const auto digit = [=](Shore shore) { return (shore.height >> shift) % (1 << kBits); };
      Id offsets[(1 << kBits) + 1] = {};
      for_each_checking(shores_.get(), shore_count_, workers_,
                        [&](Shore shore) { ++offsets[digit(shore) + 1]; });
      std::partial_sum(std::begin(offsets), std::end(offsets), offsets);
      for_each_checking(shores_.get(), shore_count_, workers_,
                        [&](Shore shore) { sorted[offsets[digit(shore)]++] = shore; });
      shores_.swap(sorted);
    }
  }

  template <class Visit>
  FLOODPLANE_INLINE void for_each_neighbor(Index cell, Visit visit) const {
    if (!bit_at(at_edge_.data(), cell)) {
      for (const Index step : steps_) visit(cell + step);
      return;
    }
    const Index x = cell % stride_;
    grid_.for_each_neighbor(cell / stride_, [&](const Move& move, Index row) {
      if (move.dx == 0 || x != grid_.exit_cell(move.dx)) {
        visit(row * stride_ + x + move.dx);
      } else if (grid_.wraps_along_rows) {
        visit(row * stride_ + grid_.entry_cell(move.dx));
      }
    });
  }

  FLOODPLANE_INLINE void prefetch_around(Index cell) const {
    prefetch(heights_.get(), cell);
    for (const Index step : row_steps_) prefetch(heights_.get(), cell + step);
    prefetch(at_edge_.data(), cell >> 6);
  }

  void search() {
    Index next = 0;
    for (T level = 0;; ++level) {
      if (settled_.empty()) {
        level = lower(next < shore_count_ ? shores_[next].height : ceiling_,
                      new_shores_.empty() ? ceiling_ : new_shores_.top().height);
      }
      if (level >= ceiling_) return;
      for (; next < shore_count_ && shores_[next].height == level; ++next) {
        prefetch_around(shores_[std::min(next + kLookahead, shore_count_ - 1)].cell);
        reach_shore(shores_[next].cell, level);
      }
      while (!new_shores_.empty() && new_shores_.top().height == level) {
        const Id cell = new_shores_.top().cell;
        new_shores_.pop();
        reach_shore(cell, level);
      }
      raise_neighbors(level);
    }
  }

  // A cell that still has a lower neighbour is settled. Any other is covered, and so has a shore.
  FLOODPLANE_INLINE void reach_shore(Id cell, T level) {
    interrupts_.add(1);
    const T* const heights = heights_.get();
    if (heights[cell] != level) return;
    T lowest = kTop<T>;
    bool is_beside_flat = false;
    for_each_neighbor(cell, [&](Index other) {
      lowest = lower(lowest, heights[other]);
      is_beside_flat |= heights[other] == kWaiting;
    });
    if (lowest < level || bit_at(terrain_.outlets, cell)) {
      if (is_beside_flat) settled_.push_back(cell);
      return;
    }
    heights_[cell] = kWaiting;
    set_bit(rising_.data(), cell, 1);
    for_each_neighbor(cell, [&](Index other) {
      if (heights[other] < ceiling_) new_shores_.push({heights[other], Id(other)});
    });
  }

  // The waiting neighbours of the cells that are settled at one level are settled at the next.
  void raise_neighbors(T level) {
    T* const heights = heights_.get();
    const Index count = static_cast<Index>(settled_.size());
    for (Index k = 0; k < count; ++k) {
      prefetch_around(settled_[std::min(k + kLookahead, count - 1)]);
      for_each_neighbor(settled_[k], [&](Index other) {
        if (heights[other] != kWaiting) return;
        heights[other] = level + 1;
        settled_.push_back(Id(other));
      });
      interrupts_.add(1);
    }
    settled_.erase(settled_.begin(), settled_.begin() + count);
  }

  // A cell that still waits lies on a flat that has risen past the largest number.
  void store(Index row) const {
    Heights<T> surface(grid_, terrain_.surface, false);
    alignas(32) T heights[kWordBits];
    for (Index i = 0, word = row * grid_.words; i < grid_.words; ++i, ++word) {
      if (!rising_[word]) continue;
      T* const levels = heights_of(row) + 64 * i;
      set_where(levels, terrain_.missing[word], T{0});
      surface.store(row, i, surface.load(row, i, heights), heights, levels);
    }
  }

  const Grid& grid_;
  const Terrain& terrain_;
  Workers& workers_;
  InterruptCheck interrupts_{workers_};
  Index stride_;
  T ceiling_;
  Scratch<T> heights_;
  std::vector<Word> rising_;
  std::vector<Word> at_edge_;  // the cells whose neighbours are not all one of `steps_` away
  std::vector<Index> steps_;
  std::vector<Index> row_steps_;
  Word moved_axes_ = 0;
  Scratch<Shore> shores_;
  Index shore_count_ = 0;
  std::priority_queue<Shore> new_shores_;
  std::vector<Id> settled_;
};

}  // namespace

void drain_flats(const Grid& grid, const Terrain& terrain, Index most_32_bit_cells,
                 Workers& workers) {
  with_unsigned(terrain.surface.item_size, [&](auto type) {
    using T = decltype(type);
    if constexpr (sizeof(T) > 1) {
      kWordBits* grid.size() <= most_32_bit_cells
          ? Flats<T, std::uint32_t>(grid, terrain, workers).drain()
          : Flats<T, std::uint64_t>(grid, terrain, workers).drain();
    }
  });
}

}  // namespace floodplane
