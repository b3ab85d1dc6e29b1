#include "pieces/rooms.hpp"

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

}  // namespace

void choose_rooms(const std::vector<Edge>& edges, Index count, const Index* sizes, Index* labels,
                  Index max_size, bool largest, Workers& workers) {
  std::vector<Node> nodes;
  Index end = 0;
  for (Index n = 0; n < count; ++n) {
    nodes.push_back({sizes[n], labels[n], {}});
    end = std::max(end, labels[n] + 1);
  }
  Search{max_size, largest, workers}.visit(nodes, edges, 0, end);
  for (Index n = 0; n < count; ++n) labels[n] = nodes[n].room.label;
}

}  // namespace floodplane
