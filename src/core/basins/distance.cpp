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
constexpr Index kNoCell = -1;

// Looking around this many cells before any is queued takes no branches, and overlaps their loads.
constexpr Index kBatchSteps = 512;

constexpr Index kLookahead = 16;

inline double mean(double a, double b) { return (a + b) / 2; }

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
    }
  }

  void write(double limit) {
    const auto differs = std::adjacent_find(lengths_.begin(), lengths_.end(), std::not_equal_to());
    if (!ways_.cost && differs == lengths_.end()) return breadth_first(limit);
    search_with_costs(limit, kNoCell, nullptr);
    workers_.run_ranges(grid_.rows * grid_.width, 64 * kTaskWords, [&](Index begin, Index end) {
      std::transform(distances_ + begin, distances_ + end, distances_ + begin,
                     [=](double way) { return (way >= 0) & (way <= limit) ? way : kFar; });
    });
  }

  std::vector<Index> path_to(Index end) {
    const auto parents = scratch_array<Index>(grid_.rows * grid_.width);
    search_with_costs(kFar, end, parents.get());
    std::vector<Index> path;
    if (!std::isfinite(distances_[end])) return path;
    const auto is_seed = [&](Index cell) {
      return bit_at(ways_.seeds + cell / grid_.width * grid_.words, cell % grid_.width);
    };
    for (path.push_back(end); !is_seed(path.back());) path.push_back(parents[path.back()]);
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
        // Dijkstra's search closes a cell when it leaves the queue, and not when it enters.
        lattice_.open(row, i, wall == kFar ? rest[word] : rest[word] | shore);
      }
    }
    return front;
  }

  void breadth_first(double limit) {
    std::vector<Index> front = start(kFar), next;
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
          lattice_.for_each_neighbor(cell, [&](Index other, Index) {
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

  void search_with_costs(double limit, Index end, Index* parents) {
    if (!ways_.cost) return cheapest_first(limit, end, parents);
    const Byte* const costs = ways_.cost->data;
    ways_.cost->item_size == 4
        ? cheapest_first(limit, end, parents, reinterpret_cast<const float*>(costs))
        : cheapest_first(limit, end, parents, reinterpret_cast<const double*>(costs));
  }

  // Stops at the limit, or at the cell `end` if there is one. It takes one array of costs or none.
  template <class... Cost>
  void cheapest_first(double limit, Index end, Index* parents, const Cost*... costs) {
    // Buckets are a little narrower than the cheapest step, to allow for rounding. Where there
    // would be too many for that, as with a cost of 0, each distance has one of its own.
    double shortest = kFar;
    for (const double length : lengths_) shortest = std::min(shortest, length);
    const double cheapest = shortest * ways_.least_cost;
    const auto bucket_of = [scale = cheapest > 0 ? 1.001 / cheapest : kFar](double way) {
      const double bucket = way * scale;
      return bucket < 0x1p40 ? static_cast<Word>(static_cast<Index>(bucket)) : read<Word>(&way);
    };
    struct Arrival {
      Index cell;
      Index from;
    };
    const Index neighbors = lattice_.neighbors();
    const double* const lengths = lengths_.data();
    double* const distances = distances_;
    std::vector<Arrival> arrivals(batch_ * neighbors + 1);
    InterruptCheck interrupts(workers_);
    RadixQueue<Word> queue;
    for (const Index cell : start(kWall)) queue.push(0, cell);
    while (const auto batch = queue.pop(batch_, lattice_, distances, costs...)) {
      if (end != kNoCell) limit = distances[end];
      if (limit < 0 || queue.level() > bucket_of(limit)) return;
      Arrival* last = arrivals.data();
      for (const auto& entry : batch) {
        if (batch.known - &entry > kLookahead)
          lattice_.prefetch_around((&entry)[kLookahead].cell, distances, costs...);
        const auto cell = static_cast<Index>(entry.cell);
        if (!lattice_.close(cell)) continue;  // it was queued again when its way got shorter
        const double own = distances[cell];
        lattice_.for_each_neighbor(cell, [&](Index other, Index k) {
          const double way = own + (lengths[k] * ... * mean(costs[cell], costs[other]));
          if (way < distances[other]) {
            distances[other] = way;
            *last++ = {other, cell};
          }
        });
      }
      for (const Arrival* arrival = arrivals.data(); arrival != last; ++arrival) {
        queue.push(bucket_of(distances[arrival->cell]), arrival->cell);
        if (parents) parents[arrival->cell] = arrival->from;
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
};

}  // namespace

void write_distances(const Grid& grid, const Ways& ways, double limit, double* distances,
                     Workers& workers) {
  Search(grid, ways, distances, workers).write(limit);
}

std::vector<Index> shortest_path(const Grid& grid, const Ways& ways, Index end, Workers& workers) {
  const auto distances = scratch_array<double>(grid.rows * grid.width);
  return Search(grid, ways, distances.get(), workers).path_to(end);
}

}  // namespace floodplane
