// The cells of some rows, one by one, for the searches in which the order of cells matters.
//
// Cells are numbered as in a contiguous array, so a neighbour is a fixed step away. Only a cell on
// an edge has its steps worked out, and one that leads nowhere is then 0. A search closes a cell
// before it looks around it, so its loops need no test for that.
#pragma once

#include <algorithm>
#include <vector>

#include "grid/grid.hpp"
#include "runtime/memory.hpp"

namespace floodplane {

// The moves to all of a cell's neighbours. Moves k and k ^ 1 are opposite.
inline std::vector<Move> all_moves(const Grid& grid) {
  std::vector<Move> moves;
  for (const Move& move : grid.back) moves.insert(moves.end(), {move, move.opposite()});
  return moves;
}

// Where the neighbours of the cells of some rows are. Cell 0 is the first of row `begin`.
class Neighborhood {
 public:
  Neighborhood(const Grid& grid, Index begin, Index end)
      : grid_(grid),
        begin_(begin),
        end_(end),
        neighbors_(2 * static_cast<Index>(grid.back.size())),
        moves_(all_moves(grid)) {
    for (const Move& move : moves_) steps_.push_back(move.rows * grid.width + move.dx);
    for (const Move& move : grid.back) {
      if (move.dx == 0) row_steps_.push_back(move.rows * grid.width);
    }
    for (const Move& move : moves_) moved_axes_ |= move.down;
  }

  Index neighbors() const { return neighbors_; }
  Index cell_at(Index row, Index x) const { return (row - begin_) * grid_.width + x; }

  // Whether a row has neighbours among the rest of the grid.
  bool is_seam(Index row) const {
    if (end_ - begin_ == grid_.rows) return false;
    bool found = false;
    grid_.for_each_neighbor(row, [&](const Move&, Index other) { found |= !holds(other); });
    return found;
  }

  // For each row, whether all its cells are on an edge. In other rows only the two ends can be.
  std::vector<Byte> edge_rows() const {
    std::vector<Byte> found;
    for (Index row = begin_; row < end_; ++row) {
      const Place place = grid_.locate(row);
      found.push_back(((place.first | place.last) & moved_axes_) || is_seam(row));
    }
    return found;
  }

  // The steps from any cell that is on no edge.
  const Index* steps() const { return steps_.data(); }

  const std::vector<Index>& row_steps() const { return row_steps_; }

  // Writes the steps from a cell to `steps`, and returns that.
  const Index* steps_from(Index cell, Index* steps) const {
    const Index row = begin_ + cell / grid_.width, x = cell % grid_.width;
    const Place place = grid_.locate(row);
    std::transform(moves_.begin(), moves_.end(), steps, [&](const Move& move) {
      const Index other = grid_.neighbor(place, move);
      const bool leaves = move.dx != 0 && x == grid_.exit_cell(move.dx);
      if (!holds(other) || (leaves && !grid_.wraps_along_rows)) return Index{0};
      return (other - row) * grid_.width + (leaves ? grid_.entry_cell(move.dx) - x : move.dx);
    });
    return steps;
  }

  // Asks for the items of a cell and its neighbours.
  template <class Item>
  FLOODPLANE_INLINE void prefetch_around(Index cell, const Item* items) const {
    prefetch(items, cell);
    for (const Index step : row_steps_) {
      prefetch(items, cell - step);
      prefetch(items, cell + step);
    }
  }

 protected:
  bool holds(Index row) const { return begin_ <= row && row < end_; }

  const Grid& grid_;
  Index begin_;
  Index end_;
  Index neighbors_;
  Word moved_axes_ = 0;
  std::vector<Move> moves_;
  std::vector<Index> steps_;
  std::vector<Index> row_steps_;
};

// A neighbourhood with a bit for each cell that is still open. Every cell is closed at first.
class Lattice : public Neighborhood {
 public:
  Lattice(const Grid& grid, Index begin, Index end)
      : Neighborhood(grid, begin, end), flags_(scratch_array<Flags>(words())) {
    std::fill_n(flags_.get(), words(), Flags{});
    const std::vector<Byte> is_edge = edge_rows();
    for (Index row = begin; row < end; ++row) {
      if (is_edge[row - begin]) {
        for (Index i = 0; i < grid.words; ++i) add(&Flags::on_edge, row, i, grid.cells_of_word(i));
      } else if (grid.joins_along_rows) {
        for (Index x : {Index{0}, grid.width - 1})
          add(&Flags::on_edge, row, x >> 6, Word{1} << (x & 63));
      }
    }
  }

  void open(Index row, Index i, Word cells) { add(&Flags::open, row, i, cells); }
  void open(Index cell) { flags_[cell >> 6].open |= Word{1} << (cell & 63); }

  // Returns 1 if the cell was open, and otherwise 0.
  FLOODPLANE_INLINE Index close(Index cell) {
    Word& word = flags_[cell >> 6].open;
    const Word was_open = (word >> (cell & 63)) & 1;
    word &= ~(Word{1} << (cell & 63));
    return static_cast<Index>(was_open);
  }

  // Calls visit(neighbour, k) for each move k. Each thread brings `room` for as many steps.
  template <class Visit>
  FLOODPLANE_INLINE void for_each_neighbor(Index cell, Index* room, Visit visit) const {
    const bool on_edge = (flags_[cell >> 6].on_edge >> (cell & 63)) & 1;
    const Index* const steps = on_edge ? steps_from(cell, room) : steps_.data();
    const Index count = neighbors_;
    if (count == 4) {  // the compiler unrolls a loop only if it knows the count
      for (Index k = 0; k < 4; ++k) visit(cell + steps[k], k);
    } else if (count == 6) {
      for (Index k = 0; k < 6; ++k) visit(cell + steps[k], k);
    } else {
      for (Index k = 0; k < count; ++k) visit(cell + steps[k], k);
    }
  }

  // Asks for the flags of a cell and its neighbours, and for their items in any arrays.
  template <class... Items>
  FLOODPLANE_INLINE void prefetch_around(Index cell, const Items*... arrays) const {
    prefetch(flags_.get(), cell >> 6);
    (prefetch(arrays, cell), ...);
    for (const Index step : row_steps_) {
      prefetch(flags_.get(), (cell - step) >> 6);
      prefetch(flags_.get(), (cell + step) >> 6);
      ((prefetch(arrays, cell - step), prefetch(arrays, cell + step)), ...);
    }
  }

 private:
  // Side by side, because searches spend most of their time waiting for memory.
  struct Flags {
    Word open;
    Word on_edge;
  };

  Index words() const { return (end_ - begin_) * grid_.width / kWordBits + 2; }

  void add(Word Flags::* flag, Index row, Index i, Word cells) {
    const Index first = cell_at(row, 64 * i);
    flags_[first >> 6].*flag |= cells << (first & 63);
    flags_[(first >> 6) + 1].*flag |= cells >> 1 >> (63 - (first & 63));
  }

  Scratch<Flags> flags_;
};

}  // namespace floodplane
