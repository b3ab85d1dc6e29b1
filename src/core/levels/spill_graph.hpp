// The spill graph: basins, and the passes between them. Node 0 is the outside.
//
// A node's level is that of the lowest way from it to node 0, where a way is as high as its highest
// pass. Whatever the rest of the graph, a node can do no better than to leave by its lowest pass,
// so it can be merged into the node beyond. Doing that for all nodes at once, as Boruvka does for a
// spanning tree, at least halves them, and needs no sorting.
//
// Nodes that may have more passes than are known, at the edge of a strip or a chunk, are kept.
#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "levels/terrain.hpp"
#include "pieces/union_find.hpp"
#include "runtime/workers.hpp"

namespace floodplane {

template <class T, class Id>
struct Pass {
  Id a;
  Id b;
  T height;
};

// The level of node v is the higher of levels[v] and the level of kept node exits[v].
template <class T, class Id>
struct Contraction {
  std::vector<Id> exits;
  std::vector<T> levels;
  std::vector<Pass<T, Id>> passes;  // between the kept nodes, which are numbered in their order
  Id kept = 0;
  bool cut_off = false;  // some node is joined to no kept node, and was given the top level
};

// Two nodes mostly meet many times close together, so a small cache drops most of the repeats.
template <class T, class Id>
void drop_repeats(std::vector<Pass<T, Id>>& passes) {
  constexpr int kCacheBits = 11;
  std::size_t places[1 << kCacheBits] = {};
  std::size_t count = 0;
  for (Pass<T, Id> pass : passes) {
    pass = {std::min(pass.a, pass.b), std::max(pass.a, pass.b), pass.height};
    const Word hash = Word{pass.a} * 0x9e3779b97f4a7c15 + Word{pass.b} * 0xc2b2ae3d27d4eb4f;
    std::size_t& place = places[hash >> (64 - kCacheBits)];
    if (place < count && passes[place].a == pass.a && passes[place].b == pass.b) {
      passes[place].height = std::min(passes[place].height, pass.height);
    } else {
      passes[place = count++] = pass;
    }
  }
  passes.resize(count);
}

// Calls visit(item) on each item, and checks for an interrupt now and then.
template <class Item, class Visit>
FLOODPLANE_INLINE void for_each_checking(Item* items, std::size_t count, Workers& workers,
                                         Visit visit) {
  constexpr std::size_t kBatch = 1 << 16;
  for (std::size_t begin = 0; begin < count; begin += kBatch) {
    if (begin) workers.check();
    std::for_each(items + begin, items + std::min(count, begin + kBatch), visit);
  }
}

// Merges every node that is not `kept` into one that is. Node 0 must be kept, and no pass may join
// a node to itself. The passes are used up.
template <class T, class Id>
Contraction<T, Id> contract(Pass<T, Id>* passes, std::size_t count, const std::vector<Byte>& kept,
                            Workers& workers) {
  const Id nodes = static_cast<Id>(kept.size());
  std::vector<T> levels(nodes, kTop<T>);
  std::vector<Id> next(nodes + 1);  // the last takes the writes that are not wanted
  std::iota(next.begin(), next.end(), Id{0});
  T* const lowest = levels.data();
  Id* const beyond = next.data();
  for_each_checking(passes, count, workers, [=](Pass<T, Id> pass) {
    lowest[pass.a] = std::min(lowest[pass.a], pass.height);
    lowest[pass.b] = std::min(lowest[pass.b], pass.height);
  });
  // Of equal passes every node takes the last, so the only loops are of two nodes.
  for_each_checking(passes, count, workers, [=](Pass<T, Id> pass) {
    const auto if_lowest = [=](Id node) {
      return nodes ^ ((node ^ nodes) & (Id{0} - (pass.height == lowest[node])));
    };
    beyond[if_lowest(pass.a)] = pass.b;
    beyond[if_lowest(pass.b)] = pass.a;
  });

  std::vector<Id> groups(nodes);
  Id kept_count = 0;
  bool cut_off = false;
  for (Id node = 0; node < nodes; ++node) {
    if (kept[node]) {
      lowest[node] = 0;
      beyond[node] = node;
      groups[node] = kept_count++;
    } else if (beyond[node] == node) {
      cut_off = true;
      beyond[node] = 0;
    }
  }
  Id group_count = kept_count;
  for (Id node = 0; node < nodes; ++node) {
    if ((beyond[beyond[node]] == node) & (node < beyond[node])) {
      beyond[node] = node;
      groups[node] = group_count++;
    }
  }
  for_each_checking(groups.data(), nodes, workers, [&](Id& group) {
    group = groups[find_root(beyond, static_cast<Id>(&group - groups.data()))];
  });

  std::vector<Pass<T, Id>> between_kept;
  Pass<T, Id>* end = passes;
  for_each_checking(passes, count, workers, [&](Pass<T, Id> pass) {
    pass = {groups[pass.a], groups[pass.b], pass.height};
    const bool apart = pass.a != pass.b;
    const bool is_final = std::max(pass.a, pass.b) < kept_count;
    if (apart & is_final) between_kept.push_back(pass);
    *end = pass;
    end += apart & !is_final;
  });

  if (group_count > kept_count) {
    std::vector<Byte> still_kept(group_count);
    std::fill_n(still_kept.begin(), kept_count, true);
    const auto rest = contract(passes, static_cast<std::size_t>(end - passes), still_kept, workers);
    for (Id node = 0; node < nodes; ++node) {
      lowest[node] = std::max(lowest[node], rest.levels[groups[node]]);
      groups[node] = rest.exits[groups[node]];
    }
    between_kept.insert(between_kept.end(), rest.passes.begin(), rest.passes.end());
    cut_off |= rest.cut_off;
  }
  drop_repeats(between_kept);
  return {std::move(groups), std::move(levels), std::move(between_kept), kept_count, cut_off};
}

// Leaves only a minimum spanning forest, which gives the same levels from fewer passes than nodes.
template <class T, class Id>
void keep_spanning_forest(std::vector<Pass<T, Id>>& passes, Id nodes) {
  std::sort(passes.begin(), passes.end(), [](auto& p, auto& q) { return p.height < q.height; });
  std::vector<Id> parents(nodes);
  std::iota(parents.begin(), parents.end(), Id{0});
  std::size_t count = 0;
  for (const Pass<T, Id>& pass : passes) {
    if (find_root(parents.data(), pass.a) == find_root(parents.data(), pass.b)) continue;
    join(parents.data(), pass.a, pass.b);
    passes[count++] = pass;
  }
  passes.resize(count);
}

}  // namespace floodplane
