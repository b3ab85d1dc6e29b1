#include "grid/strip.hpp"

namespace floodplane {

void RowSteps::work_out(Index row) {
  const Place place = grid_.locate(row);
  steps_.clear();
  for (std::size_t k = 0; k < moves_.size(); ++k) {
    const Move& move = moves_[k];
    const Index other = grid_.neighbor(place, move);
    if (other == kNoRow || move.stays_in_row()) continue;
    if (strip_.holds(other) == (reach_ == kOutside)) continue;
    if (reach_ == kInsideUnwrapped && place.edges_crossed(move)) continue;
    steps_.push_back({other - row, move.dx, move.has_diagonals, k});
  }
  // The rows of one line along the last outer axis are alike, but for the two at its ends.
  const Index length = grid_.outer.empty() ? 1 : grid_.outer.back();
  const Index line = row - row % length;
  same_rows_ = {std::max(line, strip_.first_row) + 1, std::min(line + length, strip_.end_row) - 1};
  if (!same_rows_.holds(row)) same_rows_ = {row, row + 1};
}

}  // namespace floodplane
