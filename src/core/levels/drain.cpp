#include "levels/drain.hpp"

#include <numeric>
#include <queue>

#include "levels/passes.hpp"
#include "runtime/memory.hpp"

namespace floodplane {
namespace {

template <class T>
class Flats {
 public:
  Flats(const Grid& grid, const Terrain& terrain, Workers& workers)
      : grid_(grid),
        terrain_(terrain),
        workers_(workers),
        ceiling_(Heights<T>(grid, terrain.surface, false).ceiling()),
        heights_(scratch_array<T>(grid.rows * grid.width)),
        states_(scratch_array<Byte>(grid.rows * grid.width)) {
    for (const Move& move : grid.back) {
      const Index step = move.rows * grid.width + move.dx;
      steps_.insert(steps_.end(), {step, -step});
      moved_axes_ |= move.down | move.up;
    }
  }

  void drain() {
    for_rows([&](Index row) { load(row); });
    for_rows([&](Index row) { find_flats(row); });
    search(find_shores());
    for_rows([&](Index row) { store(row); });
  }

 private:
  enum State : Byte {
    kWaiting = 1,  // it must rise, and how far is not known yet
    kFixed = 2,    // an outlet, a wall or an infinity
    kAtEdge = 4,   // its neighbours are not all a fixed step away
  };

  struct Shore {
    T height;
    Index cell;
    bool operator<(const Shore& other) const { return height > other.height; }
  };

  template <class Task>
  void for_rows(Task task) const {
    workers_.run_ranges(grid_.rows, kTaskWords / grid_.words, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) task(row);
    });
  }

  // The least of `values` among the neighbours of each cell of a row, as seen through `key`.
  template <class Item, class Key>
  std::vector<Item> least_around(Index row, const Item* values, Key key) const {
    std::vector<Item> least(grid_.width, kTop<Item>);
    const auto take = [&](Item* __restrict to, const Item* __restrict from, Index count) {
      for (Index x = 0; x < count; ++x) to[x] = lower<Item>(to[x], key(from[x]));
    };
    grid_.for_each_neighbor(row, [&](const Move& move, Index other) {
      const Item* const from = values + other * grid_.width;
      const int dx = move.dx;
      take(least.data() + (dx < 0), from + (dx > 0), grid_.width - (dx != 0));
      if (dx != 0 && grid_.wraps_along_rows) {
        take(&least[grid_.exit_cell(dx)], from + grid_.entry_cell(dx), 1);
      }
    });
    return least;
  }

  template <class Visit>
  FLOODPLANE_INLINE void for_each_neighbor(Index cell, Visit visit) const {
    if (!(states_[cell] & kAtEdge)) {
      for (const Index step : steps_) visit(cell + step);
      return;
    }
    const Index x = cell % grid_.width;
    grid_.for_each_neighbor(cell / grid_.width, [&](const Move& move, Index row) {
      if (move.dx == 0 || x != grid_.exit_cell(move.dx)) {
        visit(row * grid_.width + x + move.dx);
      } else if (grid_.wraps_along_rows) {
        visit(row * grid_.width + grid_.entry_cell(move.dx));
      }
    });
  }

  void load(Index row) {
    Ground<T> ground(grid_, terrain_);
    alignas(32) T heights[kWordBits];
    for (Index i = 0; i < grid_.words; ++i) {
      ground.load(row, i, heights);
      std::copy_n(heights, cells_in(i), &heights_[row * grid_.width + 64 * i]);
    }
  }

  void find_flats(Index row) {
    const std::vector<T> around =
        least_around(row, heights_.get(), [](T height) { return height; });
    const T* __restrict const lowest = around.data();
    const T* __restrict const heights = &heights_[row * grid_.width];
    Byte* __restrict const states = &states_[row * grid_.width];
    const Place place = grid_.locate(row);
    const Byte edge = (place.first | place.last) & moved_axes_ ? kAtEdge : 0;
    const T ceiling = ceiling_;
    for (Index x = 0, width = grid_.width; x < width; ++x) {
      const Byte waiting = lowest[x] >= heights[x] ? kWaiting : 0;
      states[x] = edge | (heights[x] >= ceiling ? Byte{kFixed} : waiting);
    }
    for (Index i = 0; i < grid_.words; ++i) {
      set_where(states + 64 * i, terrain_.outlets[row * grid_.words + i], Byte{kFixed | kAtEdge});
    }
    states[0] |= kAtEdge;
    states[grid_.width - 1] |= kAtEdge;
  }

  // The cells that are beside a waiting one, from the lowest up.
  std::vector<Shore> find_shores() const {
    std::vector<std::vector<Shore>> found(grid_.rows);
    for_rows([&](Index row) {
      const std::vector<Byte> dry =
          least_around(row, states_.get(), [](Byte state) { return ~state & kWaiting; });
      for (Index x = 0, cell = row * grid_.width; x < grid_.width; ++x, ++cell) {
        if (!(dry[x] | (states_[cell] & kWaiting))) found[row].push_back({heights_[cell], cell});
      }
    });
    std::vector<Shore> shores;
    for (const auto& some : found) shores.insert(shores.end(), some.begin(), some.end());
    sort_by_height(shores);
    return shores;
  }

  // A radix sort, which can be interrupted and is several times faster than std::sort here.
  void sort_by_height(std::vector<Shore>& shores) const {
    constexpr unsigned kBits = 11;
    std::vector<Shore> sorted(shores.size());
    for (unsigned shift = 0; shift < 8 * sizeof(T); shift += kBits) {
      const auto digit = [=](const Shore& shore) { return (shore.height >> shift) % (1 << kBits); };
      std::size_t offsets[(1 << kBits) + 1] = {};
      for (const Shore& shore : shores) ++offsets[digit(shore) + 1];
      std::partial_sum(std::begin(offsets), std::end(offsets), offsets);
      for_each_checking(shores.data(), shores.size(), workers_,
                        [&](const Shore& shore) { sorted[offsets[digit(shore)]++] = shore; });
      shores.swap(sorted);
    }
  }

  void search(const std::vector<Shore>& shores) {
    Byte* const states = states_.get();
    T* const heights = heights_.get();
    std::priority_queue<Shore> new_shores;
    std::vector<Index> settled, raised;  // at this level, and at the next
    InterruptCheck interrupts(workers_);
    auto shore = shores.begin();
    for (T level = 0; level < ceiling_; ++level) {
      if (settled.empty()) {
        level = lower(shore == shores.end() ? ceiling_ : shore->height,
                      new_shores.empty() ? ceiling_ : new_shores.top().height);
        if (level >= ceiling_) break;
      }
      for (; shore != shores.end() && shore->height == level; ++shore) {
        new_shores.push(*shore);
      }
      while (!new_shores.empty() && new_shores.top().height == level) {
        const Index cell = new_shores.top().cell;
        new_shores.pop();
        if (states[cell] & kWaiting) continue;
        bool drains = states[cell] & kFixed;
        for_each_neighbor(cell, [&](Index other) {
          drains |= (heights[other] < level) & !(states[other] & kWaiting);
        });
        if (drains) {
          settled.push_back(cell);
          continue;
        }
        states[cell] |= kWaiting;
        for_each_neighbor(cell, [&](Index other) {
          if (heights[other] >= level && !(states[other] & kWaiting))
            new_shores.push({heights[other], other});
        });
      }
      for (const Index cell : settled) {
        for_each_neighbor(cell, [&](Index other) {
          if (!(states[other] & kWaiting) || heights[other] > level) return;
          states[other] ^= kWaiting;
          heights[other] = level + 1;
          raised.push_back(other);
        });
        interrupts.add(1);
      }
      settled.swap(raised);
      raised.clear();
    }
  }

  void store(Index row) const {
    Heights<T> surface(grid_, terrain_.surface, false);
    alignas(32) T heights[kWordBits];
    alignas(32) T levels[kWordBits] = {};
    for (Index i = 0; i < grid_.words; ++i) {
      const T* const found = &heights_[row * grid_.width + 64 * i];
      const Byte* const states = &states_[row * grid_.width + 64 * i];
      // A cell that still waits lies on a flat that has risen past the largest number.
      for (Index x = 0, count = cells_in(i); x < count; ++x) {
        levels[x] = found[x] | (states[x] & kWaiting ? kTop<T> : 0);
      }
      set_where(levels, terrain_.missing[row * grid_.words + i], T{0});
      surface.store(row, i, surface.load(row, i, heights), heights, levels);
    }
  }

  Index cells_in(Index i) const { return std::min(kWordBits, grid_.width - 64 * i); }

  const Grid& grid_;
  const Terrain& terrain_;
  Workers& workers_;
  T ceiling_;
  std::unique_ptr<T[]> heights_;
  std::unique_ptr<Byte[]> states_;
  std::vector<Index> steps_;
  Word moved_axes_ = 0;
};

}  // namespace

void drain_flats(const Grid& grid, const Terrain& terrain, Workers& workers) {
  with_unsigned(terrain.surface.item_size,
                [&](auto type) { Flats<decltype(type)>(grid, terrain, workers).drain(); });
}

}  // namespace floodplane
