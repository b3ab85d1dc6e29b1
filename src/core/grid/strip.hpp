// A strip is the layers of a grid that one thread spreads in.
#pragma once

#include <algorithm>
#include <vector>

#include "grid/grid.hpp"

namespace floodplane {

struct Strip {
  Index first_row;
  Index end_row;

  bool holds(Index row) const { return first_row <= row && row < end_row; }
};

inline std::vector<Strip> cut_into_strips(const Grid& grid, Index threads) {
  const Index count = std::min(threads, grid.layers);
  const Index height = grid.rows_in_layer();
  std::vector<Strip> strips;
  for (Index k = 0; k < count; ++k) {
    strips.push_back({grid.layers * k / count * height, grid.layers * (k + 1) / count * height});
  }
  return strips;
}

// A move as it turns out from one particular row.
struct RowStep {
  Index rows;  // to the other row
  int dx;
  bool has_diagonals;
  std::size_t move;  // its place in the list of moves
};

// The steps that some moves give from each row of a strip. Away from edges they are the same for
// one row after another, and are then not worked out again.
class RowSteps {
 public:
  enum Reach { kInsideUnwrapped, kInside, kOutside };

  RowSteps(const Grid& grid, Strip strip, std::vector<Move> moves, Reach reach)
      : grid_(grid), strip_(strip), moves_(std::move(moves)), reach_(reach) {}

  const std::vector<RowStep>& from(Index row) {
    if (!same_rows_.holds(row)) work_out(row);
    return steps_;
  }

 private:
  void work_out(Index row);

  const Grid& grid_;
  Strip strip_;
  std::vector<Move> moves_;
  Reach reach_;
  std::vector<RowStep> steps_;
  Strip same_rows_{0, 0};
};

}  // namespace floodplane
