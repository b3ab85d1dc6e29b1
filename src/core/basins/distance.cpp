#include "basins/distance.hpp"

#include "basins/lattice.hpp"
#include "basins/radix_queue.hpp"
#include "kernels/dilate.hpp"
#include "levels/terrain.hpp"
#include "runtime/memory.hpp"

namespace floodplane {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();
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

inline double mean(double a, double b) { return (a + b) / 2; }

struct Arrival {
  Index cell;
  Index from;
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
  std::vector<Arrival> arrivals;
  std::vector<Index> room;
};

class Search {
 public:
  Search(const Grid& grid, const Ways& ways, double* distances, Workers& workers)
      : grid_(grid),
        ways_(ways),
        workers_(workers),
        distances_(distances),
        lattice_(grid, 0, grid.rows),
        batch_(kBatchSteps / (lattice_.neighbors() + 1) + 1) {
    for (const Move& move : lattice_.moves()) {
      std::vector<double> sides;
      for_each_bit(move.down | move.up, [&](int axis) { sides.push_back(ways.spacing[axis]); });
      if (move.dx != 0) sides.push_back(ways.spacing.back());
      std::sort(sides.begin(), sides.end());  // or the rounding would follow the order in memory
      double square = 0;
      for (const double side : sides) square += side * side;
      lengths_.push_back(std::sqrt(square));
      cheapest_ = std::min(cheapest_, lengths_.back() * ways.least_cost);
    }
  }

  void write(double limit, Index band_layers) {
    const auto differs = std::adjacent_find(lengths_.begin(), lengths_.end(), std::not_equal_to());
    if (!ways_.cost && differs == lengths_.end()) return breadth_first(limit);
    limit_ = limit;
    search_in_bands(band_layers);
    workers_.run_ranges(grid_.rows * grid_.width, 64 * kTaskWords, [&](Index begin, Index end) {
      std::transform(distances_ + begin, distances_ + end, distances_ + begin,
                     [=](double way) { return ((way >= 0) & (way <= limit)) ? way : kFar; });
    });
  }

  std::vector<Index> path_to(Index end) {
    end_ = end;
    parents_ = scratch_array<Index>(grid_.rows * grid_.width);
    search_whole(start(kWall));
    std::vector<Index> path;
    if (!std::isfinite(distances_[end])) return path;
    const auto is_seed = [&](Index cell) {
      return bit_at(ways_.seeds + cell / grid_.width * grid_.words, cell % grid_.width);
    };
    for (path.push_back(end); !is_seed(path.back());) path.push_back(parents_[path.back()]);
    std::reverse(path.begin(), path.end());
    return path;
  }

 private:
  // Writes the first distances, opens the other cells, and returns the seeds beside those.
  std::vector<Index> start(double wall) {
    std::vector<Word> rest(grid_.size()), near(grid_.size());
    workers_.run_ranges(grid_.size(), kTaskWords, [&](Index begin, Index end) {
      for_each_span(grid_, begin, end, [&](Index row, Index first, Index last) {
        for (Index i = first, word = row * grid_.words + i; i < last; ++i, ++word) {
          double* const cells = distances_ + lattice_.cell_at(row, 64 * i);
          std::fill_n(cells, std::min(kWordBits, grid_.width - 64 * i), wall);
          rest[word] = ways_.open[word] & ~ways_.seeds[word];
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

  void breadth_first(double limit) {
    std::vector<Index> front = start(kFar), next, steps(lattice_.neighbors());
    const Index neighbors = lattice_.neighbors();
    if (!neighbors) return;
    InterruptCheck interrupts(workers_);
    Index count = static_cast<Index>(front.size());
    for (double way = 0; count && way <= limit; way += lengths_[0]) {
      Index found = 0;
      for (Index begin = 0; begin < count; begin += batch_) {
        const std::size_t room = found + batch_ * neighbors + 1;
        if (next.size() < room) next.resize(room);
        Index* const first = next.data() + found;
        Index* last = first;
        for (Index j = begin, end = std::min(count, begin + batch_); j < end; ++j) {
          const Index cell = front[j], later = front[std::min(j + kLookahead, count - 1)];
          lattice_.prefetch_around(later);
          prefetch(distances_, later);
          distances_[cell] = way;
          lattice_.for_each_neighbor(cell, steps.data(), [&](Index other, Index) {
            *last = other;
            last += lattice_.close(other);
          });
        }
        found += last - first;
        interrupts.add(1);
      }
      front.swap(next);
      count = found;
    }
  }

  void search_in_bands(Index band_layers) {
    // An even number, so that two which touch never run together, even across a wrapped axis. Two
    // layers or a word's cells then keep those that do from sharing memory.
    const Index layer = grid_.rows_in_layer() * grid_.width;
    band_layers = std::max(band_layers, kWordBits / layer + 2);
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
  }

  // Returns what is left of the front when the rounds have had their budget.
  std::vector<Index> take_rounds(std::vector<Band>& bands, double steps) {
    const auto count = static_cast<Index>(bands.size());
    std::vector<Workspace> spaces(std::min<Index>(workers_.threads(), count / 2));
    double nearest = 0, reach = cheapest_ > 0 ? cheapest_ : 1;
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
    if (!ways_.cost) return cheapest_first(band, space, horizon);
    const Byte* const costs = ways_.cost->data;
    ways_.cost->item_size == 4
        ? cheapest_first(band, space, horizon, reinterpret_cast<const float*>(costs))
        : cheapest_first(band, space, horizon, reinterpret_cast<const double*>(costs));
  }

  // Dijkstra's search within a band, as far as the horizon. It takes one array of costs or none.
  template <class... Cost>
  void cheapest_first(Band& band, Workspace& space, double horizon, const Cost*... costs) {
    // Buckets are a little narrower than the cheapest step, to allow for rounding. Where there
    // would be too many for that, as with a cost of 0, each distance has one of its own.
    const auto bucket_of = [scale = cheapest_ > 0 ? 1.001 / cheapest_ : kFar](double way) {
      const double bucket = way * scale;
      return bucket < 0x1p40 ? static_cast<Word>(static_cast<Index>(bucket)) : read<Word>(&way);
    };
    const double* const lengths = lengths_.data();
    double* const distances = distances_;
    RadixQueue<Word>& queue = space.queue;
    const auto enter = [&, limit = limit_](Index cell) {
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
      if (parents_ && queue.level() > bucket_of(std::max(distances[end_], 0.0))) return;
      Arrival* last = space.arrivals.data();
      for (const auto& entry : batch) {
        if (batch.known - &entry > kLookahead) {
          lattice_.prefetch_around((&entry)[kLookahead].cell, distances, costs...);
        }
        const auto cell = static_cast<Index>(entry.cell);
        if (!lattice_.close(cell)) continue;  // it was queued again when its way got shorter
        ++band.visits;
        const double own = distances[cell];
        lattice_.for_each_neighbor(cell, space.room.data(), [&](Index other, Index k) {
          const double way = own + (lengths[k] * ... * mean(costs[cell], costs[other]));
          if (way < distances[other]) {
            distances[other] = way;
            *last++ = {other, cell};
          }
        });
      }
      for (const Arrival* arrival = space.arrivals.data(); arrival != last; ++arrival) {
        if (parents_) parents_[arrival->cell] = arrival->from;
        if (band.holds(arrival->cell)) {
          lattice_.open(arrival->cell);
          enter(arrival->cell);
        } else {
          band.sent.push_back(arrival->cell);
        }
      }
      interrupts.add(1);
    }
  }

  const Grid& grid_;
  const Ways& ways_;
  Workers& workers_;
  double* distances_;
  Lattice lattice_;
  Index batch_;
  std::vector<double> lengths_;  // of the lattice's moves
  double cheapest_ = kFar;       // no step costs less
  double limit_ = kFar;
  Index end_ = 0;  // of a path, which alone has `parents_`
  Scratch<Index> parents_;
};

}  // namespace

void write_distances(const Grid& grid, const Ways& ways, double limit, Index band_layers,
                     double* distances, Workers& workers) {
  Search(grid, ways, distances, workers).write(limit, band_layers);
}

std::vector<Index> shortest_path(const Grid& grid, const Ways& ways, Index end, Workers& workers) {
  const auto distances = scratch_array<double>(grid.rows * grid.width);
  return Search(grid, ways, distances.get(), workers).path_to(end);
}

}  // namespace floodplane
