#include "basins/watershed.hpp"

#include <utility>

#include "basins/lattice.hpp"
#include "basins/radix_queue.hpp"
#include "kernels/dilate.hpp"
#include "levels/terrain.hpp"
#include "runtime/simd.hpp"

namespace floodplane {
namespace {

// The cells that this many steps reach are queued together.
constexpr Index kBatchSteps = 512;

// Takes the water a step further. A dry cell's item is its height, lifted above all the labels, so
// one load tells whether a neighbour is dry and where to queue it.
template <class T>
class Front {
 public:
  using Entry = typename RadixQueue<T>::Entry;

  Front(const Neighborhood& around, Index width, T* cells, T first_dry)
      : around_(around),
        cells_(cells),
        first_dry_(first_dry),
        width_(static_cast<T>(width)),
        is_edge_(around.edge_rows()),
        room_(around.neighbors()) {}

  // Labels the dry neighbours of some cells, lists them from `last` on, and returns the list's end.
  // `kFaces` is 0, or the number of neighbours if all are across faces and two are in the row.
  template <int kFaces>
  Entry* advance(const typename RadixQueue<T>::Batch& batch, Entry* last) {
    T* const cells = cells_;
    const T first_dry = first_dry_, width = width_;
    Index steps[kFaces + 2] = {-1, 1};
    for (int k = 2; k < kFaces; k += 2) {
      steps[k] = around_.row_steps()[k / 2 - 1];
      steps[k + 1] = -steps[k];
    }
    if (!std::exchange(has_looked_ahead_, batch.later != nullptr || batch.last != batch.known)) {
      const Index count = std::min<Index>(batch.known - batch.first, RadixQueue<T>::kLookahead);
      for (Index k = 1; k < count; ++k) prefetch_around<kFaces>(batch.first[k], steps);
    }
    for (const Entry& entry : batch) {
      if (const Entry* ahead = batch.ahead_of(entry)) prefetch_around<kFaces>(*ahead, steps);
      const T row = entry.cell / width, x = entry.cell % width;
      const auto cell = static_cast<Index>(entry.cell);
      if (is_edge_[row] || x == 0 || x + 1 == width) {
        last = step_from<0>(cell, around_.steps_from(cell, room_.data()), last);
      } else if constexpr (kFaces != 4) {
        last = step_from<kFaces>(cell, kFaces ? steps : around_.steps(), last);
      } else {
        // Without a branch, since on rough ground none could be foreseen.
        const T label = cells[cell];
        T items[kFaces];
        for (int k = 0; k < kFaces; ++k) items[k] = cells[cell + steps[k]];
        for (int k = 0; k < kFaces; ++k) {
          const bool is_dry = items[k] >= first_dry;
          last->key = items[k];
          last->cell = static_cast<T>(cell + steps[k]);
          cells[cell + steps[k]] = is_dry ? label : items[k];
          last += is_dry;
        }
      }
    }
    return last;
  }

 private:
  template <int kFaces>
  FLOODPLANE_INLINE void prefetch_around(const Entry& entry, const Index* steps) const {
    const auto cell = static_cast<Index>(entry.cell);
    if constexpr (kFaces == 0) {
      around_.prefetch_around(cell, cells_);
    } else {
      for (int k = 1; k < kFaces; ++k) prefetch(cells_, cell + steps[k]);
    }
  }

  // Of more than four neighbours few are dry, so here a branch is the quicker.
  template <int kCount>
  FLOODPLANE_INLINE Entry* step_from(Index cell, const Index* steps, Entry* last) const {
    T* const cells = cells_;
    const T first_dry = first_dry_, label = cells[cell];
    const Index count = kCount ? kCount : around_.neighbors();
    for (Index k = 0; k < count; ++k) {
      const Index other = cell + steps[k];
      if (cells[other] < first_dry) continue;
      *last++ = {std::exchange(cells[other], label), static_cast<T>(other)};
    }
    return last;
  }

  const Neighborhood& around_;
  T* cells_;
  T first_dry_;
  T width_;
  bool has_looked_ahead_ = false;  // into the next batch
  std::vector<Byte> is_edge_;
  std::vector<Index> room_;
};

template <class T>
class Watershed {
 public:
  Watershed(const Grid& grid, const View& surface, const View& labels, const Spans& spans,
            Workers& workers)
      : grid_(grid),
        surface_(surface),
        workers_(workers),
        cells_(reinterpret_cast<T*>(labels.data)),
        first_dry_(static_cast<T>(spans.last_label + 1)),
        lift_(static_cast<T>(first_dry_ - spans.least_height)),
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
  using Entry = typename RadixQueue<T>::Entry;

  struct Seed {
    T label;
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
      const Neighborhood around(grid_, begin, end);
      RadixQueue<T> queue;
      with_unsigned(surface_.item_size,
                    [&](auto type) { start<decltype(type)>(begin, end, around, queue); });
      flood(around, queue, cells_ + begin * grid_.width);
    });
    for_words([&, first_dry = first_dry_](Index word, T* cells, Word) {
      if (!dry_[word]) return;
      const auto is_dry = [=](T item) { return item >= first_dry; };
      set_where(cells, cells_where(cells, dry_[word], is_dry), T{0});
    });
  }

  // Gives the dry cells their heights, and queues the seeds beside them.
  template <class Height>
  void start(Index begin, Index end, const Neighborhood& around, RadixQueue<T>& queue) {
    Heights<Height> surface(grid_, surface_, false);
    alignas(32) Height heights[kWordBits];
    const auto lifted = [&, lift = lift_](int x) { return static_cast<T>(heights[x] + lift); };
    InterruptCheck interrupts(workers_);
    std::vector<Seed> seeds;
    for (Index row = begin; row < end; ++row) {
      const bool is_seam = around.is_seam(row);
      if (is_seam) has_seams_ = true;
      for (Index i = 0, word = row * grid_.words; i < grid_.words; ++i, ++word) {
        interrupts.add(1);
        const Word dry = dry_[word], shore = seeds_[word] & near_[word];
        if (!(dry | shore)) continue;
        surface.load(row, i, heights);
        T* const cells = cells_ + row * grid_.width + 64 * i;
        const Index first = around.cell_at(row, 64 * i);
        for_each_bit(shore, [&](int x) {
          seeds.push_back({cells[x], lifted(x), static_cast<T>(first + x)});
        });
        if (is_seam) {
          for_each_bit(dry, [&](int x) { queue.push(lifted(x), first + x); });
        } else if (dry == kAllBits) {
          for (int x = 0; x < kWordBits; ++x) cells[x] = lifted(x);
        } else {
          for_each_bit(dry, [&](int x) { cells[x] = lifted(x); });
        }
      }
    }
    queue_by_label(seeds, around, queue);
  }

  void queue_by_label(const std::vector<Seed>& seeds, const Neighborhood& around,
                      RadixQueue<T>& queue) {
    InterruptCheck interrupts(workers_);
    RadixQueue<T> sorter;
    for (std::size_t k = 0; k < seeds.size(); ++k) sorter.push(seeds[k].label, k);
    while (const auto batch = sorter.pop(kWordBits, around, seeds.data())) {
      for (const auto& entry : batch) queue.push(seeds[entry.cell].height, seeds[entry.cell].cell);
      interrupts.add(1);
    }
  }

  void flood(const Neighborhood& around, RadixQueue<T>& queue, T* cells) {
    const Index count = around.neighbors(), most = kBatchSteps / (count + 1) + 1;
    std::vector<Entry> arrivals(most * count + 1);
    Front<T> front(around, grid_.width, cells, first_dry_);
    // The compiler unrolls a loop only if it knows the count.
    const auto advance = count == 4 && grid_.joins_along_rows   ? &Front<T>::template advance<4>
                         : count == 6 && grid_.joins_along_rows ? &Front<T>::template advance<6>
                                                                : &Front<T>::template advance<0>;
    InterruptCheck interrupts(workers_);
    while (const auto batch = queue.pop(most, around, cells)) {
      queue.push(arrivals.data(), (front.*advance)(batch, arrivals.data()));
      interrupts.add(1);
    }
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
  T first_dry_;
  T lift_;
  std::vector<Word> seeds_;
  std::vector<Word> dry_;
  std::vector<Word> near_;
  std::atomic<bool> has_seams_{false};
};

}  // namespace

void watershed(const Grid& grid, const View& surface, const Word* open, const View& labels,
               const Spans& spans, Index strips, Workers& workers) {
  strips = std::clamp<Index>(strips, 1, grid.rows);
  if (labels.item_size == 4) {
    Watershed<std::uint32_t>(grid, surface, labels, spans, workers).run(open, strips);
  } else {
    Watershed<std::uint64_t>(grid, surface, labels, spans, workers).run(open, strips);
  }
}

}  // namespace floodplane
