#include "pieces/rooms.hpp"

#include <algorithm>
#include <numeric>

#include "pieces/union_find.hpp"

namespace floodplane {
namespace {

struct Room {
  Index size = 0;
  Index label = -1;
};

struct Node {
  Index size;
  Index label;
  Room room;  // the best that it is known to be in
};

struct Search {
  Index max_size;
  bool largest;
  Workers& workers;

  // Offers the nodes the rooms of the labels from `first` to `end`, lower labels first.
  void visit(std::vector<Node>& nodes, const std::vector<Edge>& edges, Index first,
             Index end) const {
    if (edges.empty()) return;
    workers.check();
    const auto has_label = [&](Index n) { return first <= nodes[n].label && nodes[n].label < end; };
    const auto stays = [&](Edge edge) { return has_label(edge.first) || has_label(edge.second); };
    std::vector<Index> roots(nodes.size());
    std::iota(roots.begin(), roots.end(), 0);
    for (const Edge& edge : edges) {
      if (!stays(edge)) join(roots.data(), edge.first, edge.second);
    }
    for (Index& root : roots) root = roots[root];

    // The smaller graph has a node for each set that is at the end of an edge that stays.
    std::vector<Node> sets;
    std::vector<Edge> kept;
    std::vector<Index> set_of(nodes.size(), -1);
    const auto set = [&](Index n) {
      if (set_of[roots[n]] < 0) {
        set_of[roots[n]] = static_cast<Index>(sets.size());
        sets.push_back({0, has_label(n) ? nodes[n].label : -1, {}});
      }
      return set_of[roots[n]];
    };
    for (const Edge& edge : edges) {
      if (stays(edge)) kept.push_back({set(edge.first), set(edge.second)});
    }
    const auto for_each_member = [&](auto action) {
      for (std::size_t n = 0; n < nodes.size(); ++n) {
        if (set_of[roots[n]] >= 0) action(nodes[n], sets[set_of[roots[n]]]);
      }
    };
    for_each_member([&](Node& node, Node& whole) {
      whole.size = std::min(whole.size + node.size, max_size + 1);
    });

    if (end - first > 1) {
      visit(sets, kept, first, (first + end) / 2);
      visit(sets, kept, (first + end) / 2, end);
    } else {
      for (Node& whole : sets) {
        if (whole.label < 0 && whole.size <= max_size) whole.room = {whole.size, first};
      }
    }
    for_each_member([&](Node& node, Node& whole) {
      if (is_better(whole.room, node.room)) node.room = whole.room;
    });
  }

  bool is_better(Room room, Room other) const {
    if (room.label < 0 || other.label < 0) return room.label >= 0;
    return largest ? room.size > other.size : room.size < other.size;
  }
};

// Settles the nodes that need no search, and drops their edges.
class Pruning {
 public:
  Pruning(std::vector<Node>& nodes, std::vector<Edge>& edges, Index max_size)
      : nodes_(nodes), edges_(edges), max_size_(max_size), beside_(nodes.size(), -1) {}

  void run(Workers& workers) {
    // Each sweep but the last drops a share of the edges, so together they take linear time.
    for (std::size_t before = 2 * edges_.size(); 8 * edges_.size() < 7 * before;) {
      workers.check();
      before = edges_.size();
      sweep();
      drop_if([&](Edge edge) { return is_outside(edge.first) && is_outside(edge.second); });
      std::reverse(edges_.begin(), edges_.end());
    }
    settle_holes();
  }

 private:
  bool is_outside(Index n) const { return nodes_[n].size > max_size_; }

  template <class Test>
  void drop_if(Test test) {
    edges_.erase(std::remove_if(edges_.begin(), edges_.end(), test), edges_.end());
  }

  // No one label can shut in a node that lies beside outside nodes of two labels, or beside one
  // without a label. So it is put outside too.
  void sweep() {
    const auto reach = [&](Index from, Index to) {
      if (!is_outside(from) || is_outside(to)) return;
      const Index label = nodes_[from].label;
      if (label < 0 || (beside_[to] >= 0 && beside_[to] != label)) nodes_[to].size = max_size_ + 1;
      beside_[to] = label;
    };
    for (const Edge& edge : edges_) {
      reach(edge.first, edge.second);
      reach(edge.second, edge.first);
    }
  }

  // A node with only outside neighbours, all of one label, is a room by itself and in no other.
  void settle_holes() {
    std::vector<bool> is_alone(nodes_.size());
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      is_alone[n] = beside_[n] >= 0 && beside_[n] != nodes_[n].label && !is_outside(n);
    }
    const auto look = [&](Index from, Index to) {
      if (!is_outside(to) || nodes_[to].label != beside_[from]) is_alone[from] = false;
    };
    for (const Edge& edge : edges_) {
      look(edge.first, edge.second);
      look(edge.second, edge.first);
    }
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      if (is_alone[n]) nodes_[n].room = {nodes_[n].size, beside_[n]};
    }
    drop_if([&](Edge edge) { return is_alone[edge.first] || is_alone[edge.second]; });
  }

  std::vector<Node>& nodes_;
  std::vector<Edge>& edges_;
  Index max_size_;
  std::vector<Index> beside_;  // for each node the label of an outside neighbour, or -1
};

}  // namespace

void choose_rooms(std::vector<Edge> edges, Index count, const Index* sizes, Index* labels,
                  Index max_size, bool largest, Workers& workers) {
  std::vector<Node> nodes;
  Index end = 0;
  for (Index n = 0; n < count; ++n) {
    nodes.push_back({sizes[n], labels[n], {}});
    end = std::max(end, labels[n] + 1);
  }
  Pruning(nodes, edges, max_size).run(workers);
  Search{max_size, largest, workers}.visit(nodes, edges, 0, end);
  for (Index n = 0; n < count; ++n) labels[n] = nodes[n].room.label;
}

}  // namespace floodplane
