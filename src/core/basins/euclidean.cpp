#include "basins/euclidean.hpp"

namespace floodplane {
namespace {

// Lines across the rows are copied out this many at a time, which is a cache line or two of each.
constexpr Index kLines = 16;

template <class T>
class Envelope {
 public:
  explicit Envelope(double side) : side_(side) {}

  // A line that wraps needs room for one more cell.
  void lower(T* line, Index length, bool wraps) {
    if (!wraps) return lower_runs(line, length);
    // No parabola counts beyond the lowest either, so the ring is cut there.
    const Index cut = std::min_element(line, line + length) - line;
    std::rotate(line, line + cut, line + length);
    line[length] = line[0];
    lower_runs(line, length + 1);
    std::rotate(line, line + length - cut, line + length);
  }

 private:
  using Limits = std::numeric_limits<T>;
  static constexpr T kFar = Limits::has_infinity ? Limits::infinity() : Limits::max();

  struct Parabola {
    double place;
    double foot;
    double start;  // from where it is the lowest
  };

  void lower_runs(T* line, Index length) {
    T* const end = line + length;
    for (T* run = line; (run = std::find_if(run, end, [](T value) { return value != 0; })) < end;) {
      T* const stop = std::find(run, end, T{0});
      lower_run(run - (run > line), stop + (stop < end));
      run = stop;
    }
  }

  void lower_run(T* cells, T* end) {
    const Index length = end - cells;
    if (static_cast<Index>(parabolas_.size()) <= length) parabolas_.resize(length + 1);
    Parabola* const first = parabolas_.data();
    Parabola* next = first;
    const double square = side_ * side_;
    for (Index x = 0; x < length; ++x) {
      if (cells[x] == kFar) continue;
      Parabola own{static_cast<double>(x), static_cast<double>(cells[x]), -1};
      for (; next != first; --next) {
        const Parabola& last = next[-1];
        const double rise = (own.foot - last.foot) / (square * (own.place - last.place));
        own.start = (rise + own.place + last.place) / 2;
        if (own.start > last.start) break;
      }
      *next++ = own;
    }
    if (next == first) return;
    next->start = static_cast<double>(length);
    const Parabola* lowest = first;
    for (Index x = 0; x < length; ++x) {
      while (lowest[1].start < static_cast<double>(x)) ++lowest;
      const double distance = (static_cast<double>(x) - lowest->place) * side_;
      cells[x] = static_cast<T>(lowest->foot + distance * distance);
    }
  }

  double side_;
  std::vector<Parabola> parabolas_;
};

template <class T>
void add_squares(const Grid& grid, T* squares, std::size_t axis, double side, Workers& workers) {
  const bool is_last = axis == grid.outer.size();
  const bool wraps = is_last ? grid.wraps_along_rows : (grid.wrapped_outer >> axis) & 1;
  const Index length = is_last ? grid.width : grid.outer[axis];
  Index stride = is_last ? 1 : grid.width;
  for (std::size_t inner = axis + 1; inner < grid.outer.size(); ++inner)
    stride *= grid.outer[inner];
  const Index across = (stride + kLines - 1) / kLines;
  const Index groups = grid.rows * grid.width / (length * stride) * across;
  const Index most_lines = std::min(kLines, stride), room = length + 1;
  workers.run_ranges(groups, 16 * kTaskWords / (length * most_lines), [&](Index begin, Index end) {
    Envelope<T> envelope(side);
    std::vector<T> lines(most_lines * room);
    for (Index group = begin; group < end; ++group) {
      const Index offset = group % across * kLines, count = std::min(kLines, stride - offset);
      T* const first = squares + group / across * length * stride + offset;
      if (stride == 1 && !wraps) {
        envelope.lower(first, length, false);
        continue;
      }
      for (Index x = 0; x < length; ++x) {
        prefetch(first, (x + kLines) * stride);
        for (Index k = 0; k < count; ++k) lines[k * room + x] = first[x * stride + k];
      }
      for (Index k = 0; k < count; ++k) envelope.lower(&lines[k * room], length, wraps);
      for (Index x = 0; x < length; ++x) {
        for (Index k = 0; k < count; ++k) first[x * stride + k] = lines[k * room + x];
      }
    }
  });
}

}  // namespace

void add_squares_along(const Grid& grid, const View& squares, std::size_t axis, double side,
                       Workers& workers) {
  if (squares.item_size == 4) {
    add_squares(grid, reinterpret_cast<std::uint32_t*>(squares.data), axis, side, workers);
  } else {
    add_squares(grid, reinterpret_cast<double*>(squares.data), axis, side, workers);
  }
}

}  // namespace floodplane
