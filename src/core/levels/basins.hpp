// Sorting a strip of rows into basins, and finding their spill graph, while it is in the cache.
//
// Every cell runs to its lowest neighbour, and so on down to a pit or an outlet; the cells that
// share a pit are a basin, and basin 0 is all that runs to an outlet. A cell's level is its
// basin's, or its own height if that is higher. This holds for any way down, and for a cell that is
// called a pit although it is none, so the ends of rows and of the strip need no care.
#pragma once

#include "levels/passes.hpp"
#include "runtime/memory.hpp"

namespace floodplane {

// One thread's room for working on strips of up to `most_rows`.
template <class T, class Id>
class BasinFinder {
 public:
  BasinFinder(const Grid& grid, const Terrain& terrain, Index most_rows, Workers& workers)
      : grid_(grid),
        terrain_(terrain),
        workers_(workers),
        interrupts_(workers),
        room_(most_rows * grid.width + 2 * kWordBits),
        heights_(scratch_array<T>(room_)),
        bounds_(scratch_array<T>(terrain.marker ? room_ : 0)),
        next_(scratch_array<Id>(room_)) {}

  // Writes the basin of each cell of the strip to `basins`, and contracts their graph. It keeps the
  // basins that touch another strip or hold one of the cells `kept`, which may be null.
  Contraction<T, Id> find(Index begin, Index end, const Word* kept, Id* basins) {
    begin_ = begin;
    end_ = end;
    load();
    if (terrain_.marker) {
      for (int sweep = 0; sweep < kSweeps; ++sweep) lower_bounds(sweep % 2 == 0);
    }
    count_ = 1;
    for_rows([&](Index row) { point_downhill(row); });
    follow_pointers();
    std::copy(basins_of(begin), basins_of(end), basins);

    std::vector<Byte> is_kept(count_);
    is_kept[0] = true;
    passes_.clear();
    for_rows([&](Index row) {
      add_passes(row);
      const Id* const own = basins_of(row);
      bool at_edge = false;
      grid_.for_each_neighbor(row, [&](const Move&, Index other) { at_edge |= !holds(other); });
      for (Index i = 0; (at_edge || kept) && i < grid_.words; ++i) {
        for_each_bit(at_edge ? grid_.cells_of_word(i) : kept[row * grid_.words + i],
                     [&](int x) { is_kept[own[64 * i + x]] = true; });
      }
    });
    if (terrain_.marker) add_ways_out();
    return contract(passes_.data(), passes_.size(), is_kept, workers_);
  }

 private:
  static constexpr int kSweeps = 4;

  // An entry of `next_` is the place of the next cell downhill, or this bit and a basin's number.
  static constexpr Id kNumbered = Id{1} << (8 * sizeof(Id) - 1);

  bool holds(Index row) const { return begin_ <= row && row < end_; }
  Index place(Index row) const { return kWordBits + (row - begin_) * grid_.width; }
  Id* basins_of(Index row) const { return &next_[place(row)]; }

  template <class Visit>
  void for_rows(Visit visit) {
    for (Index row = begin_; row < end_; ++row) {
      visit(row);
      interrupts_.add(grid_.words);
    }
  }

  // The margins are read with whole words, though never used.
  template <class Item>
  void clear_margins(Item* items) const {
    std::fill_n(items, kWordBits, Item{0});
    std::fill_n(items + place(end_), kWordBits, Item{0});
  }

  void load() {
    clear_margins(heights_.get());
    clear_margins(next_.get());
    Ground<T> ground(grid_, terrain_);
    for_rows([&](Index row) { ground.load_row(row, &heights_[place(row)]); });
    if (!terrain_.marker) return;
    clear_margins(bounds_.get());
    Heights<T> marker(grid_, *terrain_.marker, terrain_.upside_down);
    for_rows([&](Index row) {
      T* const bounds = &bounds_[place(row)];
      for (Index i = 0; i < grid_.words; ++i) marker.load(row, i, bounds + 64 * i);
      const T* const heights = &heights_[place(row)];
      std::transform(bounds, bounds + grid_.width, heights, bounds, higher<T>);
    });
  }

  // The marker is an upper bound on the levels, and a sweep lowers it to that of the neighbours. A
  // cell whose bound comes down to its height is an outlet, and most then have no basin to find.
  void lower_bounds(bool forwards) {
    const Index width = grid_.width;
    for_rows([&](Index counted) {
      const Index row = forwards ? counted : begin_ + end_ - 1 - counted;
      T* const bounds = &bounds_[place(row)];
      const T* const heights = &heights_[place(row)];
      const auto take_from = [&](const T* from, int dx) {
        const Index x = dx < 0;
        lower_to(bounds + x, heights + x, from + x + dx, width - (dx != 0));
      };
      grid_.for_each_neighbor(row, [&](const Move& move, Index other) {
        if (holds(other) && (forwards ? other < row : other > row)) {
          take_from(&bounds_[place(other)], move.dx);
        }
      });
      if (!grid_.joins_along_rows) return;
      row_.assign(bounds, bounds + width);
      for (int dx : {-1, 1}) take_from(row_.data(), dx);
    });
  }

  static void lower_to(T* __restrict bounds, const T* __restrict heights, const T* __restrict from,
                       Index count) {
    for (Index x = 0; x < count; ++x) bounds[x] = lower(bounds[x], higher(heights[x], from[x]));
  }

  Word outlets_of(Index row, Index i) const {
    const Word outlets = terrain_.outlets[row * grid_.words + i];
    if (!terrain_.marker) return outlets;
    const T* const heights = &heights_[place(row) + 64 * i];
    const T* const bounds = &bounds_[place(row) + 64 * i];
    return outlets | word_where([=](int x) { return heights[x] == bounds[x]; });
  }

  void point_downhill(Index row) {
    steps_.clear();
    grid_.for_each_neighbor(row, [&](const Move& move, Index other) {
      if (holds(other)) steps_.push_back((other - row) * grid_.width + move.dx);
    });
    for (Index i = 0; i < grid_.words; ++i) {
      const Index first = place(row) + 64 * i;
      Id* const next = &next_[first];
      const Word cells = grid_.cells_of_word(i);
      const Word outlets = outlets_of(row, i) | ~cells;
      if (outlets != kAllBits) {
        const Word pits = point_word(first, next) | row_ends(grid_, i);
        for_each_bit(pits & ~outlets, [&](int x) { next[x] = kNumbered | count_++; });
      }
      set_where(next, outlets, kNumbered);
    }
  }

  // Of equal heights the earlier cell counts as lower, so flats drain too and there is no loop.
  // Returns the cells that have nowhere to go.
  Word point_word(Index first, Id* __restrict next) const {
    alignas(32) T lowest[kWordBits];
    alignas(32) Id steps[kWordBits] = {};
    std::copy_n(&heights_[first], kWordBits, lowest);
    for (const Index step : steps_) {
      const T* const heights = &heights_[first + step];
      // Written with copies and masks, the only form that GCC vectorises.
      const auto keep = [&](auto is_lower) {
        for (int x = 0; x < kWordBits; ++x) {
          const Id taken = is_lower(heights[x], lowest[x]) ? ~Id{0} : 0;
          steps[x] = (static_cast<Id>(step) & taken) | (steps[x] & ~taken);
          lowest[x] = lower(heights[x], lowest[x]);
        }
      };
      step < 0 ? keep(std::less_equal<T>()) : keep(std::less<T>());
    }
    for (Id x = 0; x < kWordBits; ++x) next[x] = static_cast<Id>(first) + x + steps[x];
    return word_where([&](int x) { return steps[x] == 0; });
  }

  // A sweep each way takes a step without a branch, after which few cells have further to go.
  void follow_pointers() {
    Id* const next = next_.get();
    const auto for_unnumbered_words = [&](bool forwards, auto visit) {
      const Index words = (place(end_) - 1) / kWordBits;
      for (Index k = 0; k < words; ++k) {
        const Index first = kWordBits * (forwards ? k + 1 : words - k);
        const Id* const word = next + first;
        const Word open = word_where([=](int x) { return word[x] < kNumbered; });
        if (open) visit(static_cast<Id>(first), open);
        interrupts_.add(1);
      }
    };
    std::fill_n(next + place(end_), kWordBits, kNumbered);
    for_unnumbered_words(true, [&](Id first, Word open) {
      for_each_bit(open, [&](int x) { next[first + x] = next[next[first + x]]; });
    });
    for_unnumbered_words(false, [&](Id first, Word open) {
      for_each_bit(reversed(open),
                   [&](int x) { next[first + 63 - x] = next[next[first + 63 - x]]; });
    });
    for_unnumbered_words(true, [&](Id first, Word open) {
      for_each_bit(open, [&](int x) {
        Id basin = next[first + x];
        while (basin < kNumbered) basin = next[basin];
        for (Id cell = first + x; cell < kNumbered;) cell = std::exchange(next[cell], basin);
      });
    });
    std::for_each(basins_of(begin_), basins_of(end_), [](Id& basin) { basin ^= kNumbered; });
  }

  void add_passes(Index row) {
    const Place at = grid_.locate(row);
    const auto row_of = [&](Index r) { return BasinRow<T, Id>{&heights_[place(r)], basins_of(r)}; };
    for (const Move& move : grid_.back) {
      const Index other = grid_.neighbor(at, move);
      if (!holds(other)) continue;
      find_passes(grid_, move, row_of(row), row_of(other),
                  [&](Id a, Id b, T height) { passes_.push_back({a, b, height}); });
    }
  }

  // Each basin has a pass to the outside, as low as the lowest bound of its cells.
  void add_ways_out() {
    std::vector<T> lowest(count_, kTop<T>);
    for_rows([&](Index row) {
      for (Index i = 0; i < grid_.words; ++i) {
        const Id* const basins = basins_of(row) + 64 * i;
        const T* const bounds = &bounds_[place(row) + 64 * i];
        for_each_bit(word_where([=](int x) { return basins[x] != 0; }) & grid_.cells_of_word(i),
                     [&](int x) { lowest[basins[x]] = lower(lowest[basins[x]], bounds[x]); });
      }
    });
    for (Id basin = 1; basin < count_; ++basin) passes_.push_back({0, basin, lowest[basin]});
  }

  const Grid& grid_;
  const Terrain& terrain_;
  Workers& workers_;
  InterruptCheck interrupts_;
  Index room_;
  Scratch<T> heights_;
  Scratch<T> bounds_;
  Scratch<Id> next_;
  std::vector<T> row_;
  std::vector<Index> steps_;
  std::vector<Pass<T, Id>> passes_;
  Index begin_ = 0;
  Index end_ = 0;
  Id count_ = 0;
};

}  // namespace floodplane
