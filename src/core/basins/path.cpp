#include "basins/path.hpp"

#include <deque>

#include "basins/radix_queue.hpp"

namespace floodplane {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();

// The estimate has a table for every set of axes, so it leaves out any beyond these.
constexpr std::size_t kMostAimedAxes = 8;

// An arrival is one word: the cell's row, its place in the row, and the move that led to it.
constexpr int kMoveBits = 20;

double number_at(const View& view, const Byte* cell) {
  return with_unsigned(view.item_size, [&](auto type) {
    using T = decltype(type);
    const T bits = view.swapped ? swap_bytes(read<T>(cell)) : read<T>(cell);
    if (view.kind == Kind::kFloat) return float_value(bits);
    if (view.kind == Kind::kSigned) return static_cast<double>(read<std::make_signed_t<T>>(&bits));
    return static_cast<double>(view.kind == Kind::kBool ? T{bits != 0} : bits);
  });
}

// The cells that may still be entered.
class OpenCells {
 public:
  OpenCells(const Grid& grid, const std::vector<Condition>& conditions)
      : grid_(grid),
        conditions_(conditions),
        is_selected_(grid.size() / kWordBits + 1),
        words_(new Word[grid.size()]) {}

  FLOODPLANE_INLINE bool has(Index row, Index x) {
    const Index word = row * grid_.words + (x >> 6);
    if (!bit_at(is_selected_.data(), word)) {
      select_column(grid_, conditions_, row, 1, x >> 6, &words_[word]);
      set_bit(is_selected_.data(), word, 1);
    }
    return (words_[word] >> (x & 63)) & 1;
  }

  // Returns whether the cell was open. It must have been asked for before.
  bool close(Index row, Index x) {
    Word& word = words_[row * grid_.words + (x >> 6)];
    const Word bit = Word{1} << (x & 63);
    return std::exchange(word, word & ~bit) & bit;
  }

 private:
  const Grid& grid_;
  const std::vector<Condition>& conditions_;
  std::vector<Word> is_selected_;
  std::unique_ptr<Word[]> words_;  // not on huge pages, of which a short search would touch many
};

class PathSearch {
 public:
  PathSearch(const Grid& grid, const Trip& trip)
      : grid_(grid),
        trip_(trip),
        open_(grid, trip.conditions),
        lengths_(grid, trip.steps),
        x_bits_(highest_position(static_cast<Word>(grid.width)) + 1) {
    if (!trip.distances) lengths_.round_off();
    Index rows = grid.rows, end = trip.end;
    const std::vector<Index> shape = shape_of(grid);
    for (std::size_t k = 0; k < shape.size(); ++k) {
      const bool is_last = k == grid.outer.size();
      const bool wraps = is_last ? grid.wraps_along_rows : (grid.wrapped_outer >> k) & 1;
      rows = is_last ? 0 : rows / shape[k];
      const Index cells = is_last ? 1 : rows * grid.width;
      axes_.push_back({shape[k], rows, wraps, end / cells});
      end %= cells;
    }
    for (const Move& move : all_moves(grid)) {
      Heading heading{move, 0, 0, 0};
      for (std::size_t k = 0; k < shape.size(); ++k) {
        if (const int offset = offset_along(grid, move, k)) {
          heading = {move, heading.axes | Word{1} << k, k, offset};
        }
      }
      has_diagonals_ |= count_bits(heading.axes) > 1;
      headings_.push_back(heading);
    }
    find_least_lengths();
  }

  std::optional<std::vector<Index>> run(Workers& workers) {
    const Index width = grid_.width;
    const Word goal = cell_of(trip_.end / width, trip_.end % width);
    for (const Index cell : {trip_.start, trip_.end}) {
      if (!open_.has(cell / width, cell % width)) return std::vector<Index>{};
      const double cost = cost_at(cell / width, cell % width);
      if (cost < trip_.steps.least_cost) return std::nullopt;
      if (!(cost < kFar)) return std::vector<Index>{};
    }
    InterruptCheck interrupts(workers);
    now_.push_back(cell_of(trip_.start / width, trip_.start % width) << kMoveBits);
    for (Index budget = trip_.budget; !now_.empty() || take_next_level();) {
      const Word arrival = now_.back(), cell = arrival >> kMoveBits;
      now_.pop_back();
      if (!open_.close(row_of(cell), x_of(cell))) continue;
      visited_.push_back(arrival);
      if (cell == goal) return way_back();
      if (--budget < 0 || !look_around(row_of(cell), x_of(cell))) return std::nullopt;
      interrupts.add(1);
    }
    return std::vector<Index>{};
  }

  // The queue calls this for the cells whose turn is near.
  void prefetch_around(Index) const {}

 private:
  struct Axis {
    Index length;
    Index rows;  // from one position to the next, or 0 for the axis that the rows run along
    bool wraps;
    Index goal;
    double least_side = 0;
    Index at = 0;  // the position of the cell that is being visited

    Index gap(Index position) const {
      const Index steps = std::abs(position - goal);
      return wraps ? std::min(steps, length - steps) : steps;
    }
    Index after(int offset) const {
      const Index position = at + offset;
      return position < 0 ? length - 1 : position == length ? 0 : position;
    }
  };

  struct Heading {
    Move move;
    Word axes;
    std::size_t axis;  // the last of them, and the step along it
    int offset;
  };

  Word cell_of(Index row, Index x) const { return static_cast<Word>(row << x_bits_ | x); }
  Index row_of(Word cell) const { return static_cast<Index>(cell >> x_bits_); }
  Index x_of(Word cell) const { return static_cast<Index>(cell & low_bits(x_bits_)); }

  double cost_at(Index row, Index x) const {
    const std::optional<View>& cost = trip_.steps.cost;
    return cost ? number_at(*cost, cost->cell(row, x)) : 1;
  }

  // For each set of axes, the least that a step along all of them can take.
  void find_least_lengths() {
    const std::size_t aimed = std::min(axes_.size(), kMostAimedAxes);
    const std::optional<std::size_t> uneven = trip_.steps.uneven_axis;
    least_lengths_.assign(std::size_t{1} << aimed, 0);
    for (std::size_t k = 0; k < headings_.size(); ++k) {
      const Heading& heading = headings_[k];
      double least = kFar;
      for (Index at = 0; at < (uneven ? axes_[*uneven].length : 1); ++at) {
        least = std::min(least, lengths_.from_position(at)[k]);
      }
      if (count_bits(heading.axes) == 1) axes_[heading.axis].least_side = least;
      if (!uneven && heading.axes < least_lengths_.size()) least_lengths_[heading.axes] = least;
    }
    for (Word set = 0; set < least_lengths_.size(); ++set) {
      double square = 0;
      for_each_bit(set, [&](int k) { square += axes_[k].least_side * axes_[k].least_side; });
      if (least_lengths_[set] == 0) least_lengths_[set] = Lengths::rounded(std::sqrt(square));
    }
  }

  // The length of the way to the end over open ground, after a move. It goes along all the axes
  // that still have a gap, until the next of them has none.
  double estimate(const Move& move) const {
    Index gaps[kMostAimedAxes];
    const std::size_t aimed = std::min(axes_.size(), kMostAimedAxes);
    for (std::size_t k = 0; k < aimed; ++k) {
      gaps[k] = axes_[k].gap(axes_[k].after(offset_along(grid_, move, k)));
    }
    if (aimed == 2) {
      const Index both = std::min(gaps[0], gaps[1]);
      return static_cast<double>(both) * least_lengths_[3] +
             static_cast<double>(gaps[0] - both) * least_lengths_[1] +
             static_cast<double>(gaps[1] - both) * least_lengths_[2];
    }
    double length = 0;
    for (Index done = 0;;) {
      Word set = 0;
      Index next = std::numeric_limits<Index>::max();
      for (std::size_t k = 0; k < aimed; ++k) {
        set |= Word{gaps[k] > done} << k;
        next = gaps[k] > done ? std::min(next, gaps[k]) : next;
      }
      if (!set) return length;
      length += static_cast<double>(next - std::exchange(done, next)) * least_lengths_[set];
    }
  }

  // Sets the position on each axis, and returns whether the cell is on an edge.
  FLOODPLANE_INLINE bool locate(Index row, Index x) {
    bool on_edge = false;
    for (Axis& axis : axes_) {
      axis.at = axis.rows == 0 ? x : axis.rows == 1 ? row : row / axis.rows;
      row -= axis.at * axis.rows;
      on_edge |= (axis.at == 0) | (axis.at == axis.length - 1);
    }
    return on_edge;
  }

  // Returns whether a move leads anywhere.
  bool take_from_edge(const Move& move, Index& row, Index& x) const {
    const bool leaves = move.dx != 0 && x == grid_.exit_cell(move.dx);
    row = grid_.neighbor(grid_.locate(row), move);
    x = leaves ? grid_.entry_cell(move.dx) : x + move.dx;
    return row != kNoRow && (!leaves || grid_.wraps_along_rows);
  }

  // Queues a cell's neighbours. Returns false if one costs less than the least.
  FLOODPLANE_INLINE bool look_around(Index row, Index x) {
    const bool on_edge = locate(row, x);
    const std::optional<std::size_t> uneven = trip_.steps.uneven_axis;
    const double* const lengths = lengths_.from_position(uneven ? axes_[*uneven].at : 0);
    const double own_cost = cost_at(row, x), least_cost = trip_.steps.least_cost;
    const double* const distances = trip_.distances;
    const double own_estimate = has_diagonals_ ? estimate(Move{}) : 0;
    for (std::size_t k = 0, count = headings_.size(); k < count; ++k) {
      const Heading& heading = headings_[k];
      Index next_row = row + heading.move.rows, next_x = x + heading.move.dx;
      if (on_edge && !take_from_edge(heading.move, next_row = row, next_x = x)) continue;
      if (!open_.has(next_row, next_x)) continue;
      const double cost = cost_at(next_row, next_x);
      if (cost < least_cost) return false;
      double loss = lengths[k] * mean(own_cost, cost);
      if (distances) {
        loss = distances[next_row * grid_.width + next_x] + loss - distances[row * grid_.width + x];
      } else if (has_diagonals_) {
        loss -= (own_estimate - estimate(heading.move)) * least_cost;
      } else {
        const Axis& axis = axes_[heading.axis];
        const Index gain = axis.gap(axis.at) - axis.gap(axis.after(heading.offset));
        loss -= axis.least_side * static_cast<double>(gain) * least_cost;
      }
      const double level = level_ + loss;
      const Word arrival = cell_of(next_row, next_x) << kMoveBits | k;
      if (level <= level_) {
        now_.push_back(arrival);
      } else if (level < kFar) {
        later_.push(read<Word>(&level), static_cast<Index>(arrival));
      }
    }
    return true;
  }

  bool take_next_level() {
    do {
      const auto batch = later_.pop(std::numeric_limits<Index>::max(), *this);
      for (const auto& entry : batch) now_.push_back(entry.cell);
    } while (later_.has_more_at_level());
    const Word level = later_.level();
    level_ = read<double>(&level);
    return !now_.empty();
  }

  std::vector<Index> way_back() const {
    std::vector<Index> way;
    Word wanted = visited_.back() >> kMoveBits;
    for (auto arrival = visited_.rbegin();; ++arrival) {
      if (*arrival >> kMoveBits != wanted) continue;
      Index row = row_of(wanted), x = x_of(wanted);
      way.push_back(row * grid_.width + x);
      if (way.back() == trip_.start) break;
      take_from_edge(headings_[*arrival & low_bits(kMoveBits)].move.opposite(), row, x);
      wanted = cell_of(row, x);
    }
    std::reverse(way.begin(), way.end());
    return way;
  }

  const Grid& grid_;
  const Trip& trip_;
  OpenCells open_;
  Lengths lengths_;
  int x_bits_;
  std::vector<Axis> axes_;
  std::vector<Heading> headings_;
  bool has_diagonals_ = false;
  std::vector<double> least_lengths_;
  double level_ = 0;       // how much longer the ways now are than the estimate at the start
  std::vector<Word> now_;  // the arrivals at that level
  RadixQueue<Word> later_;
  std::deque<Word> visited_;
};

}  // namespace

std::optional<std::vector<Index>> shortest_path(const Grid& grid, const Trip& trip,
                                                Workers& workers) {
  return PathSearch(grid, trip).run(workers);
}

}  // namespace floodplane
