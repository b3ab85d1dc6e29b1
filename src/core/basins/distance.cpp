#include "basins/distance.hpp"

#include "basins/lattice.hpp"
#include "basins/radix_queue.hpp"
#include "kernels/dilate.hpp"
#include "levels/terrain.hpp"
#include "runtime/memory.hpp"

namespace floodplane {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();
constexpr double kLongest = std::numeric_limits<double>::max();
constexpr double kWall = -kFar;  // no way is shorter, so none enters

// Taking this many steps before any cell is queued needs no branches.
constexpr Index kBatchSteps = 512;

// The cells of a front lie all over the grid, so their memory is asked for this many ahead.
constexpr Index kLookahead = 16;

// A round should take the front this share of the way across a band, and visit this many cells.
constexpr double kRoundShare = 0.25;
constexpr double kLeastRound = 8192;

// Starting on a band takes about as long as this many visits.
constexpr Index kBandVisits = 8;

// A cell of a front that goes breadth first, with or without its label.
struct Plain {
  Index cell;
};
struct Labelled {
  Index cell;
  std::uint32_t label;
};

// Whole layers, with their part of the front.
struct alignas(64) Band {
  Index begin = 0;
  Index end = 0;
  std::vector<Index> waiting;  // beyond the horizon
  std::vector<Index> sent;     // cells of the bands beside it, to which it found shorter ways
  double nearest = kFar;       // of those waiting
  Index visits = 0;

  bool holds(Index cell) const { return begin <= cell && cell < end; }
};

// What a thread needs to search one band after another.
struct alignas(64) Workspace {
  RadixQueue<Word> queue;
  std::vector<Index> arrivals;
  std::vector<Index> room;
};

class Search {
 public:
  Search(const Grid& grid, const Ways& ways, Workers& workers)
      : grid_(grid),
        ways_(ways),
        workers_(workers),
        lattice_(grid, 0, grid.rows),
        lengths_(grid, ways.steps),
        batch_(kBatchSteps / (lattice_.neighbors() + 1) + 1),
        limit_(ways.limit) {}

  void write_distances(std::optional<Index> end, double* distances) {
    end_ = end;
    distances_ = distances;
    if (has_equal_steps()) {
      std::vector<Plain> front;
      for (const Index cell : start(kFar)) front.push_back({cell});
      return breadth_first(std::move(front));
    }
    search_in_bands();
    for_all_cells([=, limit = limit_](Index cell) {
      const double way = distances[cell];
      distances[cell] = ((way >= 0) & (way <= limit)) ? way : kFar;
    });
  }

  void write_nearest(std::uint32_t* labels) {
    labels_ = labels;
    if (has_equal_steps()) return breadth_first(by_label(start(kFar)));
    const auto room = scratch_array<double>(grid_.rows * grid_.width);
    distances_ = room.get();
    limit_ = std::min(limit_ / lengths_.round_off() * (1 + Lengths::kError), kLongest);
    search_in_bands();
    if (limit_ == kLongest) return;
    for_all_cells([=, distances = distances_, limit = limit_](Index cell) {
      labels[cell] = distances[cell] <= limit ? labels[cell] : 0;
    });
  }

 private:
  bool has_equal_steps() const { return !ways_.steps.cost && lengths_.are_equal(); }
  bool is_seed(Index cell) const {
    return bit_at(ways_.seeds + cell / grid_.width * grid_.words, cell % grid_.width);
  }
  double limit_by_end(double limit) const {
    return end_ ? std::min(limit, distances_[*end_]) : limit;
  }
  double cheapest_step() const { return lengths_.shortest() * ways_.steps.least_cost; }

  template <class Visit>
  void for_all_cells(Visit visit) {
    workers_.run_ranges(grid_.rows * grid_.width, 64 * kTaskWords, [&](Index begin, Index end) {
      for (Index cell = begin; cell < end; ++cell) visit(cell);
    });
  }

  // Writes the first distances, opens the other cells, and returns the seeds beside those.
  std::vector<Index> start(double wall) {
    std::vector<Word> rest(grid_.size()), near(grid_.size());
    workers_.run_ranges(grid_.size(), kTaskWords, [&](Index begin, Index end) {
      for_each_span(grid_, begin, end, [&](Index row, Index first, Index last) {
        for (Index i = first, word = row * grid_.words + i; i < last; ++i, ++word) {
          rest[word] = ways_.open[word] & ~ways_.seeds[word];
          if (!distances_) continue;
          double* const cells = distances_ + lattice_.cell_at(row, 64 * i);
          std::fill_n(cells, std::min(kWordBits, grid_.width - 64 * i), wall);
          if (wall != kFar) set_where(cells, rest[word], kFar);
          set_where(cells, ways_.seeds[word], 0.0);
        }
      });
    });
    dilate(grid_, rest.data(), near.data(), workers_);
    std::vector<Index> front;
    for (Index row = 0, word = 0; row < grid_.rows; ++row) {
      for (Index i = 0; i < grid_.words; ++i, ++word) {
        const Word shore = ways_.seeds[word] & near[word];
        for_each_bit(shore, [&](int x) { front.push_back(lattice_.cell_at(row, 64 * i + x)); });
        // The open cells are those not yet found or, to Dijkstra's search, those in its front.
        lattice_.open(row, i, wall == kFar ? rest[word] : shore);
      }
    }
    return front;
  }

  std::vector<Labelled> by_label(const std::vector<Index>& cells) const {
    RadixQueue<Word> sorter;
    for (const Index cell : cells) sorter.push(labels_[cell], cell);
    std::vector<Labelled> sorted;
    while (const auto batch = sorter.pop(kTaskWords, lattice_)) {
      for (const auto& [label, cell] : batch) {
        sorted.push_back({static_cast<Index>(cell), static_cast<std::uint32_t>(label)});
      }
    }
    return sorted;
  }

  template <class Entry>
  void breadth_first(std::vector<Entry> front) {
    const Index neighbors = lattice_.neighbors();
    if (!neighbors) return;
    std::vector<Entry> next;
    std::vector<Index> steps(neighbors);
    InterruptCheck interrupts(workers_);
    Index count = static_cast<Index>(front.size());
    for (double way = 0; count && way <= limit_; way += lengths_.shortest()) {
      Index found = 0;
      for (Index begin = 0; begin < count; begin += batch_) {
        const std::size_t room = found + batch_ * neighbors + 1;
        if (next.size() < room) next.resize(room);
        Entry* const first = next.data() + found;
        Entry* last = first;
        for (Index j = begin, end = std::min(count, begin + batch_); j < end; ++j) {
          const Entry entry = front[j];
          const Index later = front[std::min(j + kLookahead, count - 1)].cell;
          lattice_.prefetch_around(later);
          if constexpr (std::is_same_v<Entry, Labelled>) {
            prefetch(labels_, later);
            labels_[entry.cell] = entry.label;
          } else {
            prefetch(distances_, later);
            distances_[entry.cell] = way;
          }
          lattice_.for_each_neighbor(entry.cell, steps.data(), [&](Index other, Index) {
            *last = entry;
            last->cell = other;
            last += lattice_.close(other);
          });
        }
        found += last - first;
        interrupts.add(1);
      }
      front.swap(next);
      count = found;
      limit_ = limit_by_end(limit_);
    }
  }

  void search_in_bands() {
    // An even number, so that two which touch never run together, even across a wrapped axis. Two
    // layers or a word's cells then keep those that do from sharing memory.
    const Index layer = grid_.rows_in_layer() * grid_.width;
    const Index band_layers = std::max(ways_.band_layers, kWordBits / layer + 2);
    std::vector<Band> bands(grid_.layers / band_layers / 2 * 2);
    const auto count = static_cast<Index>(bands.size());
    std::vector<Index> front = start(kWall);
    for (Index k = 0; k < count; ++k) {
      Band& band = bands[k];
      band.begin = grid_.layers * k / count * layer;
      band.end = grid_.layers * (k + 1) / count * layer;
      band.waiting.assign(std::lower_bound(front.begin(), front.end(), band.begin),
                          std::lower_bound(front.begin(), front.end(), band.end));
    }
    if (count) front = take_rounds(bands, kRoundShare * static_cast<double>(band_layers));
    search_whole(std::move(front));
    limit_ = limit_by_end(limit_);
  }

  // Returns what is left of the front when the rounds have had their budget.
  std::vector<Index> take_rounds(std::vector<Band>& bands, double steps) {
    const auto count = static_cast<Index>(bands.size());
    std::vector<Workspace> spaces(std::min<Index>(workers_.threads(), count / 2));
    double nearest = 0, reach = cheapest_step() > 0 ? cheapest_step() : 1;
    for (Index budget = 2 * grid_.rows * grid_.width; budget > 0;) {
      for (const Index odd : {0, 1}) {
        std::atomic<Index> taken{0};
        workers_.run(static_cast<Index>(spaces.size()), [&](Index thread) {
          for (Index k; (k = 2 * taken++ + odd) < count;) {
            take_from(bands[(k + count - 1) % count], bands[k]);
            take_from(bands[(k + 1) % count], bands[k]);
            search(bands[k], spaces[thread], nearest + reach);
          }
        });
      }
      Index visits = 0, front = 0;
      double next = kFar;
      for (const Band& band : bands) {
        visits += band.visits;
        front += static_cast<Index>(band.waiting.size() + band.sent.size());
        next = std::min(next, band.nearest);
      }
      if (!front) break;
      limit_ = limit_by_end(limit_);
      if (next < kFar) nearest = next;
      const double wanted = std::max(steps * static_cast<double>(front), kLeastRound);
      reach *= std::clamp(wanted / static_cast<double>(visits + 1), 0.5, 2.0);
      budget -= visits + front / 4 + count * kBandVisits;
    }
    std::vector<Index> front;
    for (const Band& band : bands) {
      for (const Index cell : band.sent) lattice_.open(cell);
      front.insert(front.end(), band.sent.begin(), band.sent.end());
      front.insert(front.end(), band.waiting.begin(), band.waiting.end());
    }
    return front;
  }

  void take_from(const Band& other, Band& band) {
    for (const Index cell : other.sent) {
      if (!band.holds(cell)) continue;
      lattice_.open(cell);
      band.waiting.push_back(cell);
    }
  }

  void search_whole(std::vector<Index> front) {
    Band whole;
    whole.end = grid_.rows * grid_.width;
    whole.waiting = std::move(front);
    Workspace space;
    search(whole, space, kFar);
  }

  void search(Band& band, Workspace& space, double horizon) {
    band.sent.clear();
    band.nearest = kFar;
    band.visits = 0;
    if (band.waiting.empty()) return;
    labels_ ? search_with_costs<true>(band, space, horizon)
            : search_with_costs<false>(band, space, horizon);
  }

  template <bool kHasLabels>
  void search_with_costs(Band& band, Workspace& space, double horizon) {
    const std::optional<View>& cost = ways_.steps.cost;
    if (!cost) return cheapest_first<kHasLabels>(band, space, horizon);
    cost->item_size == 4 ? cheapest_first<kHasLabels>(band, space, horizon,
                                                      reinterpret_cast<const float*>(cost->data))
                         : cheapest_first<kHasLabels>(band, space, horizon,
                                                      reinterpret_cast<const double*>(cost->data));
  }

  // Dijkstra's search within a band, as far as the horizon. It takes one array of costs or none.
  template <bool kHasLabels, class... Cost>
  void cheapest_first(Band& band, Workspace& space, double horizon, const Cost*... costs) {
    // Buckets are a little narrower than the cheapest step, to allow for rounding. Where there
    // would be too many for that, as with a cost of 0, each distance has one of its own.
    const double cheapest = cheapest_step();
    const auto bucket_of = [scale = cheapest > 0 ? 1.001 / cheapest : kFar](double way) {
      const double bucket = way * scale;
      return bucket < 0x1p40 ? static_cast<Word>(static_cast<Index>(bucket)) : read<Word>(&way);
    };
    std::uint32_t* const labels = labels_;
    double* const distances = distances_;
    RadixQueue<Word>& queue = space.queue;
    double limit = limit_;
    const auto enter = [&](Index cell) {
      const double way = distances[cell];
      if (way > limit) return;
      if (way <= horizon) return queue.push(bucket_of(way), cell);
      band.waiting.push_back(cell);
      band.nearest = std::min(band.nearest, way);
    };
    space.arrivals.resize(batch_ * lattice_.neighbors() + 1);
    space.room.resize(lattice_.neighbors());
    queue.restart();
    for (const Index cell : std::exchange(band.waiting, {})) enter(cell);
    InterruptCheck interrupts(workers_);
    while (const auto batch = queue.pop(batch_, lattice_)) {
      if (end_ && band.holds(*end_)) limit = limit_by_end(limit);
      Index* last = space.arrivals.data();
      for (const auto& entry : batch) {
        if (const auto* ahead = batch.ahead_of(entry)) {
          const auto later = static_cast<Index>(ahead->cell);
          if constexpr (kHasLabels) {
            lattice_.prefetch_around(later, distances, labels, costs...);
          } else {
            lattice_.prefetch_around(later, distances, costs...);
          }
        }
        const auto cell = static_cast<Index>(entry.cell);
        if (!lattice_.close(cell)) continue;  // it was queued again when its way got shorter
        ++band.visits;
        const double own = distances[cell];
        const double* const lengths = lengths_.from_cell(cell);
        const std::uint32_t label = kHasLabels ? labels[cell] : 0;
        lattice_.for_each_neighbor(cell, space.room.data(), [&](Index other, Index k) {
          const double step = (lengths[k] * ... * mean(costs[cell], costs[other]));
          if constexpr (kHasLabels) {
            const double way = own + (sizeof...(Cost) ? Lengths::shortened(step) : step);
            if (!(way <= distances[other])) return;
            if (way == distances[other] && (label >= labels[other] || (way == 0 && is_seed(other))))
              return;
            distances[other] = way;
            labels[other] = label;
            *last++ = other;
          } else if (own + step < distances[other]) {
            distances[other] = own + step;
            *last++ = other;
          }
        });
      }
      for (const Index* arrival = space.arrivals.data(); arrival != last; ++arrival) {
        if (band.holds(*arrival)) {
          lattice_.open(*arrival);
          enter(*arrival);
        } else {
          band.sent.push_back(*arrival);
        }
      }
      interrupts.add(1);
    }
  }

  const Grid& grid_;
  const Ways& ways_;
  Workers& workers_;
  Lattice lattice_;
  Lengths lengths_;
  Index batch_;
  double limit_;
  std::optional<Index> end_;
  double* distances_ = nullptr;
  std::uint32_t* labels_ = nullptr;
};

}  // namespace

void write_distances(const Grid& grid, const Ways& ways, std::optional<Index> end,
                     double* distances, Workers& workers) {
  Search(grid, ways, workers).write_distances(end, distances);
}

void write_nearest(const Grid& grid, const Ways& ways, std::uint32_t* labels, Workers& workers) {
  Search(grid, ways, workers).write_nearest(labels);
}

}  // namespace floodplane
