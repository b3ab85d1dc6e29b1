#include "basins/watershed.hpp"

#include <utility>

#include "basins/lattice.hpp"
#include "basins/radix_queue.hpp"
#include "kernels/dilate.hpp"
#include "levels/terrain.hpp"
#include "runtime/simd.hpp"

namespace floodplane {
namespace {

// Taking this many steps before any cell is queued needs no branches.
constexpr Index kBatchSteps = 128;

// Cells of one level lie all over the grid, so their memory is asked for this many ahead.
constexpr Index kLookahead = 12;

// Until water reaches a cell, its item of `cells_` holds its height in place of a label.
template <class T>
class Watershed {
 public:
  Watershed(const Grid& grid, const View& surface, const View& labels, Workers& workers)
      : grid_(grid),
        surface_(surface),
        workers_(workers),
        cells_(reinterpret_cast<T*>(labels.data)),
        sign_(labels.kind == Kind::kSigned ? ~(kTop<T> >> 1) : 0),
        seeds_(grid.size()),
        dry_(grid.size()),
        near_(grid.size()) {}

  void run(const Word* open, Index strips) {
    for_words([&](Index word, T* cells, Word in_row) {
      const Word labelled = cells_where(cells, in_row, [](T label) { return label != 0; });
      set_where(cells, labelled & ~open[word], T{0});
      seeds_[word] = labelled & open[word];
      dry_[word] = open[word] & ~labelled;
    });
    flood_in(strips);
    if (!has_seams_) return;
    keep_uncertain();
    flood_in(1);
  }

 private:
  struct Seed {
    T order;
    T height;
    T cell;
  };

  template <class Visit>
  void for_words(Visit visit) {
    workers_.run_ranges(grid_.size(), kTaskWords, [&](Index begin, Index end) {
      for_each_span(grid_, begin, end, [&](Index row, Index first, Index last) {
        for (Index i = first; i < last; ++i) {
          visit(row * grid_.words + i, cells_ + row * grid_.width + 64 * i, grid_.cells_of_word(i));
        }
      });
    });
  }

  template <class Test>
  static Word cells_where(const T* cells, Word among, Test test) {
    if (among & kTopBit) return among & word_where([&](int x) { return test(cells[x]); });
    Word found = 0;  // the row may end within this word
    for_each_bit(among, [&](int x) { found |= Word{test(cells[x])} << x; });
    return found;
  }

  void flood_in(Index strips) {
    dilate(grid_, dry_.data(), near_.data(), workers_);
    workers_.run(strips, [&](Index k) {
      const Index begin = grid_.rows * k / strips, end = grid_.rows * (k + 1) / strips;
      Lattice lattice(grid_, begin, end);
      RadixQueue<T> queue;
      with_unsigned(surface_.item_size,
                    [&](auto type) { start<decltype(type)>(begin, end, lattice, queue); });
      flood(lattice, queue, cells_ + begin * grid_.width);
    });
  }

  // Opens the dry cells, and queues the seeds beside them.
  template <class Height>
  void start(Index begin, Index end, Lattice& lattice, RadixQueue<T>& queue) {
    if constexpr (sizeof(Height) <= sizeof(T)) {
      Heights<Height> surface(grid_, surface_, false);
      alignas(32) Height heights[kWordBits];
      InterruptCheck interrupts(workers_);
      std::vector<Seed> seeds;
      for (Index row = begin; row < end; ++row) {
        const bool is_seam = lattice.is_seam(row);
        if (is_seam) has_seams_ = true;
        for (Index i = 0, word = row * grid_.words; i < grid_.words; ++i, ++word) {
          interrupts.add(1);
          const Word dry = dry_[word], shore = seeds_[word] & near_[word];
          if (!(dry | shore)) continue;
          surface.load(row, i, heights);
          T* const cells = cells_ + row * grid_.width + 64 * i;
          const Index first = lattice.cell_at(row, 64 * i);
          for_each_bit(shore, [&](int x) {
            seeds.push_back({cells[x] ^ sign_, heights[x], static_cast<T>(first + x)});
          });
          if (is_seam) {
            for_each_bit(dry, [&](int x) { queue.push(heights[x], first + x); });
            continue;
          }
          lattice.open(row, i, dry);
          if (dry == kAllBits) {
            std::copy_n(heights, kWordBits, cells);
          } else {
            for_each_bit(dry, [&](int x) { cells[x] = heights[x]; });
          }
        }
      }
      queue_by_label(seeds, lattice, queue);
    }
  }

  void queue_by_label(const std::vector<Seed>& seeds, const Lattice& lattice,
                      RadixQueue<T>& queue) {
    InterruptCheck interrupts(workers_);
    RadixQueue<T> sorter;
    for (std::size_t k = 0; k < seeds.size(); ++k) sorter.push(seeds[k].order, k);
    while (const auto batch = sorter.pop(kWordBits, lattice)) {
      for (const auto& entry : batch) queue.push(seeds[entry.cell].height, seeds[entry.cell].cell);
      interrupts.add(1);
    }
  }

  void flood(Lattice& lattice, RadixQueue<T>& queue, T* cells) {
    struct Arrival {
      Index cell;
      T from;
    };
    const Index neighbors = lattice.neighbors();
    const Index most = kBatchSteps / (neighbors + 1) + 1;
    std::vector<Arrival> arrivals(most * neighbors + 1);
    std::vector<Index> room(neighbors);
    InterruptCheck interrupts(workers_);
    while (const auto batch = queue.pop(most, lattice, cells)) {
      Arrival* last = arrivals.data();
      for (const auto& entry : batch) {
        if (batch.known - &entry > kLookahead)
          lattice.prefetch_around((&entry)[kLookahead].cell, cells);
        lattice.for_each_neighbor(entry.cell, room.data(),
                                  [&, cell = entry.cell](Index other, Index) {
                                    *last = {other, cell};
                                    last += lattice.close(other);
                                  });
      }
      for (const Arrival* arrival = arrivals.data(); arrival != last; ++arrival) {
        queue.push(std::exchange(cells[arrival->cell], cells[arrival->from]), arrival->cell);
      }
      interrupts.add(1);
    }
    lattice.for_each_open([&](Index cell) { cells[cell] = 0; });
  }

  // Leaves dry only the cells without a label, and the basins that touch them.
  void keep_uncertain() {
    std::vector<Word> unknown(grid_.size());
    for_words([&](Index word, T* cells, Word) {
      unknown[word] = cells_where(cells, dry_[word], [](T label) { return label == 0; });
    });
    dilate(grid_, unknown.data(), near_.data(), workers_);
    // Labels that share a slot are flooded again together, which does no harm.
    constexpr T kSlots = 1 << 18;
    std::vector<std::atomic<bool>> touches(kSlots);
    const auto slot = [&](T label) -> auto& { return touches[label % kSlots]; };
    for_words([&](Index word, T* cells, Word) {
      for_each_bit(near_[word] & dry_[word],
                   [&](int x) { slot(cells[x]).store(true, std::memory_order_relaxed); });
    });
    for_words([&](Index word, T* cells, Word) {
      dry_[word] = cells_where(
          cells, dry_[word], [&](T label) { return slot(label).load(std::memory_order_relaxed); });
    });
  }

  const Grid& grid_;
  const View& surface_;
  Workers& workers_;
  T* cells_;
  T sign_;
  std::vector<Word> seeds_;
  std::vector<Word> dry_;
  std::vector<Word> near_;
  std::atomic<bool> has_seams_{false};
};

}  // namespace

void watershed(const Grid& grid, const View& surface, const Word* open, const View& labels,
               Index strips, Workers& workers) {
  strips = std::clamp<Index>(strips, 1, grid.rows);
  if (labels.item_size == 4) {
    Watershed<std::uint32_t>(grid, surface, labels, workers).run(open, strips);
  } else {
    Watershed<std::uint64_t>(grid, surface, labels, workers).run(open, strips);
  }
}

}  // namespace floodplane
