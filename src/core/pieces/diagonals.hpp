// The few diagonal steps that make a difference to which equal cells are connected.
//
// If one end of a diagonal is joined to the next cell on a straight way to the other, that cell is
// a shorter step from the other end. So only diagonals between two "loose" ends, which are joined
// to no such cell, need a look. In all but noise they are rare, and bit masks alone find them.
#pragma once

#include <functional>

#include "grid/strip.hpp"
#include "kernels/links.hpp"

namespace floodplane {

struct Graph;

class Diagonals {
 public:
  // The rule, which may be null, must be one of equality.
  Diagonals(const Grid& grid, const LinkRule* link_rule);

  // The grid with only the other moves.
  const Grid& straight() const { return straight_; }

  // Takes a word's position, some of its cells, and how many bits on those that they join are.
  using Visit = std::function<void(Index, Word, Index)>;
  enum Reach { kAll, kOwnLayer, kOtherLayer };

  // Visits the steps back from some rows. The graph is on the `straight` grid.
  void find(const Graph& graph, Strip rows, Reach reach, Workers& workers,
            const Visit& visit) const;

 private:
  Grid straight_;
  std::vector<Move> moves_;
  const LinkRule* link_rule_;
};

}  // namespace floodplane
