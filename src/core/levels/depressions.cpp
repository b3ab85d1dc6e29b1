#include "levels/depressions.hpp"

#include <memory>
#include <mutex>
#include <numeric>
#include <utility>

#include "pieces/union_find.hpp"
#include "runtime/memory.hpp"
#include "runtime/simd.hpp"

namespace floodplane {
namespace {

// Turns the bits of a value into a height, an unsigned number in the same order, and back.
template <class T>
class Heights {
 public:
  explicit Heights(const View& view)
      : swapped_(view.swapped),
        is_bool_(view.kind == Kind::kBool),
        flip_(view.kind == Kind::kSigned || view.kind == Kind::kFloat ? kSign : 0),
        negative_flip_(view.kind == Kind::kFloat ? static_cast<T>(~T{0}) : flip_) {}

  T of(T native_bits) const {
    if (sizeof(T) == 1 && is_bool_) return native_bits != 0;
    return native_bits ^ (native_bits & kSign ? negative_flip_ : flip_);
  }

  T stored(T height) const {
    const T bits = height ^ (height & kSign ? flip_ : negative_flip_);
    return swapped_ ? swap_bytes(bits) : bits;
  }

 private:
  static constexpr T kSign = T{1} << (8 * sizeof(T) - 1);
  bool swapped_;
  bool is_bool_;
  T flip_;
  T negative_flip_;
};

template <class T, class Id>
class Terrain {
 public:
  Terrain(const Grid& grid, Workers& workers)
      : grid_(grid),
        workers_(workers),
        cells_(grid.rows * grid.width),
        heights_(scratch_array<T>(cells_ + kWordBits)),
        basins_(scratch_array<Id>(cells_ + kWordBits)) {
    // Slack for reading whole words past the last row.
    std::fill_n(heights_.get() + cells_, kWordBits, T{0});
    std::fill_n(basins_.get() + cells_, kWordBits, Id{0});
  }

  bool fill(const View& surface, const Word* outlets, const Word* voids, const View& out,
            bool out_is_new) {
    for_rows(workers_, [&](Index begin, Index end) { load(surface, voids, begin, end); });
    for_rows(workers_, [&](Index begin, Index end) { point_downhill(outlets, begin, end); });
    const Id basins = number_basins();
    std::vector<Pass> passes;
    std::mutex lock;
    for_rows(workers_, [&](Index begin, Index end) {
      const std::vector<Pass> found = find_passes(begin, end);
      const std::lock_guard<std::mutex> guard(lock);
      passes.insert(passes.end(), found.begin(), found.end());
    });
    sort_by_height(passes);
    const std::vector<T> levels = spill_levels(passes, basins);
    if (levels.empty()) return false;
    Workers unstoppable(workers_.threads(), false, nullptr);  // so that `out` is never half written
    for_rows(out_is_new ? workers_ : unstoppable,
             [&](Index begin, Index end) { store(surface, levels, out, begin, end); });
    return true;
  }

 private:
  // An entry of `basins_` is the next cell downhill, until it is this bit and a basin's number.
  // Basin 0 is all that runs to an outlet.
  static constexpr Id kNumbered = Id{1} << (8 * sizeof(Id) - 1);

  struct Pass {
    Id a;
    Id b;
    T height;
  };

  template <class Task>
  void for_rows(Workers& workers, Task task) const {
    workers.run_ranges(grid_.rows, kTaskWords / grid_.words, task);
  }

  // Calls visit(x, other x, count) for the stretches of a row that have a cell dx further on.
  template <class Visit>
  void for_each_stretch(int dx, Visit visit) const {
    visit(Index{dx < 0}, Index{dx > 0}, grid_.width - (dx != 0));
    if (dx != 0 && grid_.wraps_along_rows) visit(grid_.exit_cell(dx), grid_.entry_cell(dx), 1);
  }

  void load(const View& surface, const Word* voids, Index begin, Index end) {
    const Heights<T> convert(surface);
    Loader<T> loader(surface);
    for (Index row = begin; row < end; ++row) {
      for (Index i = 0; i < grid_.words; ++i) {
        const Index count = std::min(kWordBits, grid_.width - 64 * i);
        const Byte* values = loader.load(surface.cell(row, 64 * i), 0, count);
        T* const heights = &heights_[row * grid_.width + 64 * i];
        for (Index x = 0; x < count; ++x) heights[x] = convert.of(read<T>(values + x * sizeof(T)));
        for_each_bit(voids[row * grid_.words + i], [=](int x) { heights[x] = 0; });
      }
    }
  }

  // Among equal heights the earlier cell counts as lower, so flats drain too and there is no loop.
  void point_downhill(const Word* outlets, Index begin, Index end) {
    std::vector<T> lowest(static_cast<std::size_t>(grid_.width));
    for (Index row = begin; row < end; ++row) {
      const Index first = row * grid_.width;
      Id* const next = &basins_[first];
      std::copy_n(&heights_[first], grid_.width, lowest.data());
      std::iota(next, next + grid_.width, static_cast<Id>(first));
      grid_.for_each_neighbor(row, [&](const Move& move, Index other) {
        for_each_stretch(move.dx, [&](Index x, Index other_x, Index count) {
          const Index cell = other * grid_.width + other_x;
          keep_lower(lowest.data() + x, next + x, &heights_[cell], static_cast<Id>(cell), count);
        });
      });
      for (Index i = 0; i < grid_.words; ++i) {
        for_each_bit(outlets[row * grid_.words + i], [=](int x) { next[64 * i + x] = kNumbered; });
      }
    }
  }

  static void keep_lower(T* __restrict lowest, Id* __restrict next, const T* __restrict heights,
                         Id cell, Index count) {
    // Written with copies and masks, the only form that GCC vectorises.
    for (Index x = 0; x < count; ++x, ++cell) {
      const T height = heights[x];
      const T best = lowest[x];
      const Id known = next[x];
      const Id lower = (height < best ? ~Id{0} : 0) |
                       ((height == best ? ~Id{0} : 0) & (cell < known ? ~Id{0} : 0));
      next[x] = (cell & lower) | (known & ~lower);
      lowest[x] = height < best ? height : best;
    }
  }

  Id number_basins() {
    Id* const basins = basins_.get();
    Id count = 1;
    for (Index start = 0; start < cells_; ++start) {
      if (start % (kWordBits * kTaskWords) == 0) workers_.check();
      Id cell = static_cast<Id>(start);
      Id next = basins[cell];
      for (; !(next & kNumbered) && next != cell; next = basins[cell]) cell = next;
      const Id basin = next == cell ? kNumbered | count++ : next;
      for (Id on_path = static_cast<Id>(start); on_path != cell;) {
        on_path = std::exchange(basins[on_path], basin);
      }
      basins[cell] = basin;
    }
    return count;
  }

  // Two basins mostly meet many times close together, so a small cache drops most of the repeats.
  std::vector<Pass> find_passes(Index begin, Index end) const {
    constexpr int kCacheBits = 13;
    std::vector<Pass> cache(std::size_t{1} << kCacheBits);
    std::vector<Pass> passes;
    const auto note = [&](Index cell, Index other) {
      const Id a = std::min(basins_[cell], basins_[other]) ^ kNumbered;
      const Id b = std::max(basins_[cell], basins_[other]) ^ kNumbered;
      const T height = std::max(heights_[cell], heights_[other]);
      Pass& known =
          cache[(Word{a} * 0x9e3779b97f4a7c15 + Word{b} * 0xc2b2ae3d27d4eb4f) >> (64 - kCacheBits)];
      if (known.a == a && known.b == b) {
        known.height = std::min(known.height, height);
      } else {
        if (known.b) passes.push_back(known);
        known = {a, b, height};
      }
    };
    for (Index row = begin; row < end; ++row) {
      const Place place = grid_.locate(row);
      for (const Move& move : grid_.back) {
        const Index other = grid_.neighbor(place, move);
        if (other == kNoRow) continue;
        for_each_stretch(move.dx, [&](Index x, Index other_x, Index count) {
          for (Index done = 0; done < count; done += kWordBits) {
            const Index cell = row * grid_.width + x + done;
            const Index across = other * grid_.width + other_x + done;
            const Id* here = &basins_[cell];
            const Id* there = &basins_[across];
            const Word divides = word_where([=](int k) { return here[k] != there[k]; });
            for_each_bit(divides & low_bits(std::min(kWordBits, count - done)),
                         [&](int k) { note(cell + k, across + k); });
          }
        });
      }
    }
    for (const Pass& known : cache) {
      if (known.b) passes.push_back(known);
    }
    return passes;
  }

  // A radix sort, which can be interrupted and is several times faster than std::sort here.
  void sort_by_height(std::vector<Pass>& passes) const {
    std::vector<Pass> sorted(passes.size());
    InterruptCheck interrupts(workers_);
    for (unsigned shift = 0; shift < 8 * sizeof(T); shift += 8) {
      const auto digit = [=](const Pass& pass) { return (pass.height >> shift) & 0xff; };
      std::size_t offsets[257] = {};
      for (const Pass& pass : passes) ++offsets[digit(pass) + 1];
      std::partial_sum(offsets, offsets + 257, offsets);
      for (const Pass& pass : passes) {
        sorted[offsets[digit(pass)]++] = pass;
        interrupts.add(1);
      }
      passes.swap(sorted);
    }
  }

  // The level of each basin, or nothing if one does not drain. Basins are joined only while
  // neither drains, so each group has one level.
  std::vector<T> spill_levels(const std::vector<Pass>& passes, Id count) const {
    std::vector<Id> parents(count);
    std::iota(parents.begin(), parents.end(), Id{0});
    std::vector<T> levels(count);
    std::vector<Byte> drains(count);
    drains[0] = true;
    InterruptCheck interrupts(workers_);
    for (const Pass& pass : passes) {
      interrupts.add(1);
      const Id a = find_root(parents.data(), pass.a);
      const Id b = find_root(parents.data(), pass.b);
      if (drains[a] != drains[b]) {
        const Id flooded = drains[a] ? b : a;
        levels[flooded] = pass.height;
        drains[flooded] = true;
      } else if (!drains[a]) {
        parents[std::max(a, b)] = std::min(a, b);
      }
    }
    for (Id basin = 0; basin < count; ++basin) {
      const Id root = find_root(parents.data(), basin);
      if (!drains[root]) return {};
      levels[basin] = levels[root];
    }
    return levels;
  }

  void store(const View& surface, const std::vector<T>& levels, const View& out, Index begin,
             Index end) const {
    const Heights<T> convert(out);
    const Index from_stride = surface.cell_stride;
    const Index to_stride = out.cell_stride;
    const Index width = grid_.width;
    for (Index row = begin; row < end; ++row) {
      const Byte* from = surface.cell(row, 0);
      Byte* to = out.cell(row, 0);
      const T* heights = &heights_[row * width];
      const Id* basins = &basins_[row * width];
      for (Index x = 0; x < width; ++x) {
        const T level = levels[basins[x] ^ kNumbered];
        const T own = read<T>(from + x * from_stride);
        const T value = level > heights[x] ? convert.stored(level) : own;
        std::memcpy(to + x * to_stride, &value, sizeof value);
      }
    }
  }

  const Grid& grid_;
  Workers& workers_;
  Index cells_;
  std::unique_ptr<T[]> heights_;
  std::unique_ptr<Id[]> basins_;
};

}  // namespace

bool fill_depressions(const Grid& grid, const View& surface, const Word* outlets, const Word* voids,
                      const View& out, bool out_is_new, Index most_32_bit_cells, Workers& workers) {
  return with_unsigned(surface.item_size, [&](auto type) {
    using T = decltype(type);
    return grid.rows * grid.width <= most_32_bit_cells
               ? Terrain<T, std::uint32_t>(grid, workers)
                     .fill(surface, outlets, voids, out, out_is_new)
               : Terrain<T, std::uint64_t>(grid, workers)
                     .fill(surface, outlets, voids, out, out_is_new);
  });
}

}  // namespace floodplane
