// The rooms of every label at once, on the graph of which pieces touch.
//
// A room of a label is a set of nodes that is still connected when all nodes of that label are
// taken away. Searching once for each label would be quadratic. So the labels are halved again and
// again: for one half, all that is connected without its labels shrinks to single nodes. An edge
// stays only in the halves that hold one of its ends, which makes the time O(edges log labels).
// Before that, a few sweeps settle the nodes that are plainly in no room or are plain holes, as
// most are.
#pragma once

#include <utility>
#include <vector>

#include "runtime/workers.hpp"

namespace floodplane {

using Edge = std::pair<Index, Index>;

// Labels are numbered from 0, and a node with none has -1. Replaces each node's label by that of
// the smallest or the largest room that it is in, of equals the lowest, or by -1 if it is in none.
// Rooms of over `max_size` do not count; giving a node a larger size puts it outside.
void choose_rooms(std::vector<Edge> edges, Index count, const Index* sizes, Index* labels,
                  Index max_size, bool largest, Workers& workers);

}  // namespace floodplane
