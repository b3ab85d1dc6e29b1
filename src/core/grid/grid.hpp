// Which cells are neighbours.
//
// A grid of any number of axes is a list of rows along its last axis; the other axes are "outer".
// A bit mask holds each row in whole words, with the spare bits zero. A neighbour is then
// another row and a shift of -1, 0 or 1 cells, whatever the dimension and the connectivity.
#pragma once

#include <vector>

#include "grid/bits.hpp"

namespace floodplane {

constexpr Index kNoRow = -1;

// One direction to a neighbour. Sets of outer axes have a bit an axis.
struct Move {
  Index rows = 0;              // the change of row number, where no axis wraps
  Word down = 0;               // outer axes on which it steps -1
  Word up = 0;                 // outer axes on which it steps +1
  int dx = 0;                  // the step along the row
  bool has_diagonals = false;  // dx is 0, and the same move with dx -1 or 1 is allowed too

  Move opposite() const { return {-rows, up, down, -dx, has_diagonals}; }
  bool stays_in_row() const { return !(down | up); }
  bool changes_layer() const { return (down | up) & 1; }
};

// A row, and the outer axes on which it is the first or the last.
struct Place {
  Index row;
  Word first;
  Word last;

  Word edges_crossed(const Move& move) const { return (first & move.down) | (last & move.up); }
};

class Grid {
 public:
  // `connected` and `wrapped` have a bit for each axis of `shape`. No length may be 0.
  Grid(std::vector<Index> shape, Word connected, Word wrapped, int connectivity);

  std::vector<Index> outer;
  Index width;
  Index words;  // in a row
  Index rows;
  Index layers;  // a layer is the rows that share their index on the first outer axis
  bool joins_along_rows;
  bool wraps_along_rows;
  Word wrapped_outer;

  // Half of all moves: those to cells earlier in memory. The rest are their opposites.
  std::vector<Move> back;

  Index size() const { return rows * words; }
  Index rows_in_layer() const { return rows / layers; }
  Word links_along_rows() const { return joins_along_rows ? kAllBits : 0; }
  Word cells_of_word(Index i) const { return i + 1 < words ? kAllBits : low_bits(width - 64 * i); }

  Place locate(Index row) const {
    Place place{row, 0, 0};
    for (std::size_t axis = outer.size(); axis-- > 0;) {
      Index position = row;
      if (axis > 0) {
        position = row % outer[axis];
        row /= outer[axis];
      }
      place.first |= Word{position == 0} << axis;
      place.last |= Word{position == outer[axis] - 1} << axis;
    }
    return place;
  }

  // The row that a move leads to, or kNoRow.
  Index neighbor(const Place& place, const Move& move) const {
    const Word crossed = place.edges_crossed(move);
    if (crossed & ~wrapped_outer) return kNoRow;
    Index row = place.row + move.rows;
    for_each_bit(crossed, [&](int axis) {
      row += (move.down >> axis) & 1 ? rows_spanned_[axis] : -rows_spanned_[axis];
    });
    return row;
  }

  // The cell from which a step of dx leaves the row, and the cell at which it comes back in.
  Index exit_cell(int dx) const { return dx < 0 ? 0 : width - 1; }
  Index entry_cell(int dx) const { return exit_cell(-dx); }

  // Calls visit(j, bits) for each word j in which `cells` of word i land after a step of dx.
  template <class Visit>
  void for_each_landing(Index i, Word cells, int dx, Visit visit) const {
    if (dx == 0) return visit(i, cells);
    visit(i, (dx < 0 ? cells >> 1 : cells << 1) & cells_of_word(i));
    if (dx < 0 && i > 0) visit(i - 1, cells << 63);
    if (dx > 0 && i + 1 < words) visit(i + 1, cells >> 63);
    if (wraps_along_rows && exit_cell(dx) >> 6 == i) {
      const Word leaving = (cells >> (exit_cell(dx) & 63)) & 1;
      visit(entry_cell(dx) >> 6, leaving << (entry_cell(dx) & 63));
    }
  }

  // Calls visit(move, row) for each move from a row that leads somewhere.
  template <class Visit>
  void for_each_neighbor(Index row, Visit visit) const {
    const Place place = locate(row);
    for (const Move& move : back) {
      for (const Move& either : {move, move.opposite()}) {
        const Index other = neighbor(place, either);
        if (other != kNoRow) visit(either, other);
      }
    }
  }

 private:
  std::vector<Index> rows_spanned_;  // by each outer axis, from end to end
};

// Word i of a row as seen from dx cells away: bit x of the result is cell x + dx. Does not wrap.
inline Word shifted_word(const Word* row, Index i, Index words, int dx) {
  if (dx < 0) return (row[i] << 1) | (i > 0 ? row[i - 1] >> 63 : 0);
  if (dx > 0) return (row[i] >> 1) | (i + 1 < words ? row[i + 1] << 63 : 0);
  return row[i];
}

}  // namespace floodplane
