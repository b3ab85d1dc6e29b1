// The length of the shortest way from the seeds to each open cell.
//
// Where all steps cost the same, the search is breadth first. Otherwise it is Dijkstra's, with
// buckets as wide as the cheapest step: no cell can then shorten the way to another of its bucket,
// so a bucket needs no order. Both add up the steps of a way in turn, and give the same numbers.
//
// A long front falls out of the cache between two visits. So Dijkstra's search goes in rounds, in
// which each band of layers runs by itself up to a common horizon, and threads share the bands. A
// shorter way that comes late from the next band is followed again, so the result is the same. If
// that happens too often, the search goes on without bands, which keeps it linear.
#pragma once

#include <optional>

#include "grid/view.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

struct Ways {
  const Word* open;
  const Word* seeds;            // all of them open
  std::vector<double> spacing;  // for each axis
  std::optional<View> cost;     // contiguous float32 or float64, and finite in the open cells
  double least_cost;
};

// Writes a contiguous array, with infinity in the cells that no way of up to `limit` leads to.
// The result does not depend on `band_layers`.
void write_distances(const Grid& grid, const Ways& ways, double limit, Index band_layers,
                     double* distances, Workers& workers);

// The cells of a shortest way to `end`, by their numbers in a contiguous array; or else none.
std::vector<Index> shortest_path(const Grid& grid, const Ways& ways, Index end, Workers& workers);

}  // namespace floodplane
