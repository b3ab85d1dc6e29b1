// Union-find over an array of parents that the caller owns. A parent is never greater than its
// child, so one ascending pass points every node at its root.
#pragma once

#include <algorithm>

namespace floodplane {

template <class Node>
Node find_root(Node* parents, Node node) {
  while (parents[node] != node) node = parents[node] = parents[parents[node]];
  return node;
}

// Returns the greater of the two roots, which is the one that may have got a parent.
template <class Node>
Node join(Node* parents, Node a, Node b) {
  a = find_root(parents, a);
  b = find_root(parents, b);
  parents[std::max(a, b)] = std::min(a, b);
  return std::max(a, b);
}

}  // namespace floodplane
