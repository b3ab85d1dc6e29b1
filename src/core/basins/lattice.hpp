// The cells of some rows, one by one, for the searches in which the order of cells matters.
//
// Cells are numbered as in a contiguous array, so a neighbour is a fixed step away. Only a cell on
// an edge has its steps worked out, and one that leads nowhere is then 0. A search closes a cell
// before it looks around it, so its loops need no test for that.
#pragma once

#include <algorithm>
#include <vector>

#include "grid/grid.hpp"

namespace floodplane {

class Lattice {
 public:
  // Every cell is closed at first. Cell 0 is the first of row `begin`.
  Lattice(const Grid& grid, Index begin, Index end)
      : grid_(grid),
        begin_(begin),
        end_(end),
        open_((end - begin) * grid.width / kWordBits + 2),
        on_edge_(open_.size()) {
    for (const Move& move : grid.back) moves_.insert(moves_.end(), {move, move.opposite()});
    for (const Move& move : moves_) steps_.push_back(move.rows * grid.width + move.dx);
    edge_steps_.resize(steps_.size());
    Word moved_axes = 0;
    for (const Move& move : moves_) moved_axes |= move.down;
    for (Index row = begin; row < end; ++row) {
      const Place place = grid.locate(row);
      if (((place.first | place.last) & moved_axes) || is_seam(row)) {
        for (Index i = 0; i < grid.words; ++i) add(on_edge_, row, i, grid.cells_of_word(i));
      } else if (grid.joins_along_rows) {
        for (Index x : {Index{0}, grid.width - 1}) set_bit(on_edge_.data(), cell_at(row, x), 1);
      }
    }
  }

  const std::vector<Move>& moves() const { return moves_; }
  Index neighbors() const { return static_cast<Index>(moves_.size()); }
  Index cell_at(Index row, Index x) const { return (row - begin_) * grid_.width + x; }

  // Whether a row has neighbours among the rest of the grid.
  bool is_seam(Index row) const {
    if (end_ - begin_ == grid_.rows) return false;
    bool found = false;
    grid_.for_each_neighbor(row, [&](const Move&, Index other) { found |= !holds(other); });
    return found;
  }

  void open(Index row, Index i, Word cells) { add(open_, row, i, cells); }

  // Returns 1 if the cell was open, and otherwise 0.
  FLOODPLANE_INLINE Index close(Index cell) {
    Word& word = open_[static_cast<std::size_t>(cell) / kWordBits];
    const Word was_open = (word >> (cell & 63)) & 1;
    word &= ~(Word{1} << (cell & 63));
    return static_cast<Index>(was_open);
  }

  template <class Visit>
  void for_each_open(Visit visit) const {
    for (std::size_t i = 0; i < open_.size(); ++i) {
      for_each_bit(open_[i], [&](int x) { visit(static_cast<Index>(64 * i + x)); });
    }
  }

  // A step for each of the moves. They are valid until the next call.
  FLOODPLANE_INLINE const Index* steps_from(Index cell) {
    return bit_at(on_edge_.data(), cell) ? steps_from_edge(cell) : steps_.data();
  }

 private:
  bool holds(Index row) const { return begin_ <= row && row < end_; }

  void add(std::vector<Word>& bits, Index row, Index i, Word cells) const {
    const Index first = cell_at(row, 64 * i);
    bits[first >> 6] |= cells << (first & 63);
    bits[(first >> 6) + 1] |= cells >> 1 >> (63 - (first & 63));
  }

  const Index* steps_from_edge(Index cell) {
    const Place place = grid_.locate(begin_ + cell / grid_.width);
    const Index x = cell % grid_.width;
    std::transform(moves_.begin(), moves_.end(), edge_steps_.begin(), [&](const Move& move) {
      const Index row = grid_.neighbor(place, move);
      const bool leaves = move.dx != 0 && x == grid_.exit_cell(move.dx);
      if (!holds(row) || (leaves && !grid_.wraps_along_rows)) return Index{0};
      return cell_at(row, leaves ? grid_.entry_cell(move.dx) : x + move.dx) - cell;
    });
    return edge_steps_.data();
  }

  const Grid& grid_;
  Index begin_;
  Index end_;
  std::vector<Word> open_;
  std::vector<Word> on_edge_;
  std::vector<Move> moves_;
  std::vector<Index> steps_;
  std::vector<Index> edge_steps_;
};

}  // namespace floodplane
