#include "pieces/outlines.hpp"

#include <numeric>

namespace floodplane {
namespace {

struct Ring {
  Index piece;
  Index begin, end;  // among the corners
};

// The headings, of which each is a right turn from the one before, as rows run down.
constexpr Vertex kHeadings[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
constexpr int kEast = 0;

// Walks east from a cell's upper left corner until it is back, and marks the upper edges passed.
template <class T>
void walk(const T* image, Index width, Vertex start, std::vector<bool>& passed,
          std::vector<Vertex>& corners) {
  const Index steps[] = {1, width, -1, -width}, first = start.y * width + start.x;
  const T number = image[first];
  Index cell = first;
  Vertex at = start;
  int heading = kEast;
  corners.push_back(at);
  do {
    if (heading == kEast) passed[cell] = true;
    at = {at.x + kHeadings[heading].x, at.y + kHeadings[heading].y};
    const int left = (heading + 3) % 4;
    const Index ahead = cell + steps[heading];
    if (image[ahead + steps[left]] == number) {
      cell = ahead + steps[left];
      heading = left;
      corners.push_back(at);
    } else if (image[ahead] == number) {
      cell = ahead;
    } else {
      heading = (heading + 1) % 4;
      corners.push_back(at);
    }
  } while (cell != first || heading != kEast);
}

template <class T>
std::vector<Ring> find_rings(const T* image, Index rows, Index width, std::vector<Vertex>& corners,
                             Workers& workers) {
  std::vector<Ring> rings;
  std::vector<bool> passed(rows * width);
  InterruptCheck interrupts(workers);
  for (Index y = 1; y < rows - 1; ++y) {
    for (Index x = 1, cell = y * width + 1; x < width - 1; ++x, ++cell) {
      if (image[cell] == image[cell - width] || !image[cell] || passed[cell]) continue;
      const auto begin = static_cast<Index>(corners.size());
      walk(image, width, {x, y}, passed, corners);
      rings.push_back({static_cast<Index>(image[cell]) - 1, begin, Index(corners.size())});
    }
    interrupts.add(width);
  }
  return rings;
}

}  // namespace

Outlines trace_outlines(const Byte* image, Index item_size, Index rows, Index width, Index count,
                        Workers& workers) {
  std::vector<Vertex> corners;
  const std::vector<Ring> found = with_unsigned(item_size, [&](auto item) {
    const auto* const numbers = reinterpret_cast<const decltype(item)*>(image);
    return find_rings(numbers, rows, width, corners, workers);
  });

  // A counting sort puts the rings in the order of their pieces, and keeps each shell first.
  Outlines outlines{{}, {0}, std::vector<Index>(count + 1)};
  for (const Ring& ring : found) ++outlines.polygons.at(static_cast<std::size_t>(ring.piece) + 1);
  std::partial_sum(outlines.polygons.begin(), outlines.polygons.end(), outlines.polygons.begin());
  std::vector<Index> next = outlines.polygons;
  std::vector<Ring> sorted(found.size());
  for (const Ring& ring : found) sorted[next[ring.piece]++] = ring;

  // Backwards, a shell runs anticlockwise on a map whose first row is in the north.
  outlines.corners.reserve(corners.size());
  for (const Ring& ring : sorted) {
    outlines.corners.insert(outlines.corners.end(), corners.rend() - ring.end,
                            corners.rend() - ring.begin);
    outlines.rings.push_back(static_cast<Index>(outlines.corners.size()));
  }
  return outlines;
}

}  // namespace floodplane
