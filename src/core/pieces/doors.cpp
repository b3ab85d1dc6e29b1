#include "pieces/doors.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

namespace floodplane {

namespace {

struct Point {
  Index y, x;

  Point operator+(Point other) const { return {y + other.y, x + other.x}; }
  Point operator-(Point other) const { return {y - other.y, x - other.x}; }
  bool operator==(Point other) const { return y == other.y && x == other.x; }
  Index squared() const { return y * y + x * x; }
  Index steps() const { return std::max({std::abs(y), std::abs(x), Index{1}}); }
};

using Door = std::array<Point, 2>;  // its ends, which are walls

constexpr Point kClockwise[] = {{-1, 0}, {0, 1}, {1, 0}, {0, -1}};

// A flat mask, beyond which all is 0.
class Flat {
 public:
  Flat(const Grid& grid, const Word* cells)
      : cells_(cells), rows_(grid.rows), width_(grid.width), words_(grid.words) {}

  Index position(Point cell) const { return cell.y * words_ * kWordBits + cell.x; }

  bool holds(Point cell) const {
    return Word(cell.y) < rows_ && Word(cell.x) < width_ && bit_at(cells_, position(cell));
  }

  // Whether a step ends on one of its cells, and slips through no slanted line.
  bool can_step(Point from, Point to) const {
    return holds(to) && (holds({from.y, to.x}) || holds({to.y, from.x}));
  }

 private:
  const Word* cells_;
  Word rows_, width_;
  Index words_;
};

// Steps along the cells of a door, from some steps before its first end to as far as is wanted.
class Line {
 public:
  Line(const Door& door, Index before)
      : cell_(door[0]), span_(door[1] - door[0]), length_(span_.steps()), rest_{length_, length_} {
    while (before--) step(-2);
  }

  Point cell() const { return cell_; }
  Point next() { return step(2); }

 private:
  // Each remainder is in halves of a cell over the length, which rounds to the nearest cell.
  Point step(Index halves) {
    for (const auto axis : {&Point::y, &Point::x}) {
      rest_.*axis += halves * span_.*axis;
      const Index carry = (rest_.*axis >= 2 * length_) - (rest_.*axis < 0);
      rest_.*axis -= 2 * length_ * carry;
      cell_.*axis += carry;
    }
    return cell_;
  }

  Point cell_, span_;
  Index length_;
  Point rest_;
};

// The door across one way out of a square: between the first walls to the right and to the left,
// in the ring of cells around the square, which has some if the square is squeezed.
Door across(const Flat& free, Point corner, Index side, int way) {
  const Point ring_corners[] = {{-1, -1}, {-1, side}, {side, side}, {side, -1}};
  const auto first_wall = [&](int turn, int heading) {
    Point cell = corner + ring_corners[way];
    for (int leg = 0; leg < 4; ++leg, heading += turn) {
      for (Index step = 0; step <= side; ++step) {
        if (turn < 0 && !free.holds(cell)) return cell;
        cell = cell + kClockwise[heading & 3];
        if (turn > 0 && !free.holds(cell)) return cell;
      }
    }
    return cell;
  };
  return {first_wall(1, way + 1), first_wall(-1, way + 6)};
}

// Slides one end along its wall, down or across the rows, so that the door meets a passing line
// squarely.
template <Index Point::* kAhead, Index Point::* kAside>
void slide(const Flat& free, Point& end, Point target) {
  for (Point at = end; at.*kAhead != target.*kAhead;) {
    at.*kAhead += at.*kAhead < target.*kAhead ? 1 : -1;
    const Index straight = at.*kAside, nearer = target.*kAside > straight ? 1 : -1;
    const bool is_level = target.*kAside == straight;
    const auto is_wall = [&](Index aside) {
      at.*kAside = straight + aside;
      return !free.holds(at);
    };
    if (!(is_wall(is_level ? 0 : nearer) || is_wall(is_level ? -1 : 0) || is_wall(-nearer))) return;
    if ((at - target).squared() < (end - target).squared()) end = at;
  }
}

void shorten(const Flat& free, Door& door) {
  for (int end = 0; end < 2; ++end) {
    slide<&Point::y, &Point::x>(free, door[end], door[1 - end]);
    slide<&Point::x, &Point::y>(free, door[end], door[1 - end]);
  }
}

// Finds a cell of any space behind a door that runs on past both its ends. That tells a break in
// the side of a narrow channel from the mouth of a tip. The way in must be free of other doors;
// the space may cross them.
bool find_channel(const Flat& region, const Flat& free, const Door& door, Index side, Point& cell) {
  const Point span = door[0] - door[1], sum = door[0] + door[1], middle{sum.y >> 1, sum.x >> 1};
  const Index length = span.steps(), extra = 2 + side / 2;
  const auto scaled = [&](Index distance, Index depth) {
    return static_cast<Index>(std::rint(double(distance) / double(length) * double(depth)));
  };
  const Line extended(door, extra);
  cell = middle;
  for (Index depth = 1; depth < side + 4; ++depth) {
    const Point inward{scaled(span.x, depth), scaled(-span.y, depth)};
    if (!free.can_step(cell, middle + inward)) return false;
    cell = middle + inward;
    Line line = extended;
    bool is_clear = region.holds(line.cell() + inward);
    for (Index left = length + 2 * extra; is_clear && left; --left) {
      const Point from = line.cell() + inward;
      is_clear = region.can_step(from, line.next() + inward);
    }
    if (is_clear) return true;
  }
  return false;
}

// With one clearly longest of three or more doors, a passage is a corner of the chamber behind that
// door, as in a dotted outline.
void leave_main_way_open(std::vector<Door>& doors) {
  if (doors.size() < 3) return;
  const auto length = [](const Door& door) { return (door[1] - door[0]).squared(); };
  const auto is_shorter = [&](const Door& a, const Door& b) { return length(a) < length(b); };
  std::swap(*std::max_element(doors.begin(), doors.end(), is_shorter), doors.back());
  const Door& runner_up = *std::max_element(doors.begin(), doors.end() - 1, is_shorter);
  if (2 * length(doors.back()) >= 3 * length(runner_up)) doors.pop_back();
}

// One thread's work.
class Passages {
 public:
  Passages(const Grid& grid, const FloorPlan& plan, Workers& workers)
      : side_(plan.side),
        region_(grid, plan.region),
        free_(grid, plan.free),
        fits_(grid, plan.fits),
        chambers_(grid, plan.chambers),
        visited_(grid.size()),
        interrupts_(workers) {}

  std::vector<Index> doors, channels;  // the bit positions of their cells

  // Draws the doors of the passage that a squeezed square is in, if it opens on a chamber there.
  void shut(Point square) {
    const auto is_chamber = [&](Point step) { return chambers_.holds(square + step); };
    if (std::none_of(std::begin(kClockwise), std::end(kClockwise), is_chamber)) return;
    if (!enter(square)) return;
    find_mouths();
    if (mouths_.size() > 1) {
      for (Door& door : mouths_) shorten(free_, door);
      leave_main_way_open(mouths_);
    } else if (Point cell; find_channel(region_, free_, mouths_[0], side_, cell)) {
      channels.push_back(free_.position(cell));
    } else {
      return;
    }
    for (const Door& door : mouths_) {
      Line line(door, 0);
      for (Index left = (door[1] - door[0]).steps(); --left;) {
        if (free_.holds(line.next())) doors.push_back(free_.position(line.cell()));
      }
    }
  }

 private:
  bool enter(Point square) {
    const Index position = fits_.position(square);
    if (bit_at(visited_.data(), position)) return false;
    set_bit(visited_.data(), position, 1);
    waiting_.push_back(square);
    return true;
  }

  // Walks the whole passage that was entered, and finds a door across each opening on a chamber.
  void find_mouths() {
    mouths_.clear();
    while (!waiting_.empty()) {
      const Point square = waiting_.back();
      waiting_.pop_back();
      const std::size_t first = mouths_.size();
      for (int way = 0; way < 4; ++way) {
        const Point next = square + kClockwise[way];
        if (chambers_.holds(next)) {
          const Door door = across(free_, square, side_, way);
          // Two steps out through one opening find the same door.
          const auto is_same = [&](const Door& other) { return other[0] == door[0]; };
          if (std::none_of(mouths_.begin() + first, mouths_.end(), is_same))
            mouths_.push_back(door);
        } else if (fits_.holds(next)) {
          enter(next);
        }
      }
      interrupts_.add(1);
    }
  }

  const Index side_;
  const Flat region_, free_, fits_, chambers_;
  std::vector<Word> visited_;
  std::vector<Point> waiting_;
  std::vector<Door> mouths_;
  InterruptCheck interrupts_;
};

}  // namespace

std::vector<Index> shut_doors(const Grid& grid, const FloorPlan& plan, Workers& workers) {
  std::vector<Index> doors;
  std::mutex reporting;
  // A passage that crosses from one strip to another gets the same doors from both.
  workers.run_ranges(grid.size(), grid.size(), [&](Index begin, Index end) {
    Passages passages(grid, plan, workers);
    for (Index word = begin; word < end; ++word) {
      for_each_bit(plan.squeezed[word], [&](int bit) {
        passages.shut({word / grid.words, word % grid.words * kWordBits + bit});
      });
    }
    const std::lock_guard lock(reporting);
    doors.insert(doors.end(), passages.doors.begin(), passages.doors.end());
    for (const Index position : passages.channels) set_bit(plan.channels, position, 1);
  });
  for (const Index position : doors) plan.free[position >> 6] &= ~(Word{1} << (position & 63));
  return doors;
}

}  // namespace floodplane
