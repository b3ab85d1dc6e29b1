#include "levels/levels.hpp"

#include "levels/basins.hpp"

namespace floodplane {
namespace {

// A strip this large stays in the cache, and one this thick has most of its basins to itself.
constexpr Index kStripCells = 1 << 18;
constexpr Index kStripLayers = 32;

Index rows_in_strip(const Grid& grid, int threads) {
  Index reach = 0;
  for (const Move& move : grid.back) reach = std::max(reach, -move.rows);
  const Index rows = std::max({kStripCells / grid.width, kStripLayers * reach, Index{1}});
  const Index rounds = (grid.rows + rows * threads - 1) / (rows * threads);
  return (grid.rows + rounds * threads - 1) / (rounds * threads);
}

// The basins of a whole grid, and the graph of those that its strips have kept.
template <class T, class Id>
class Basins {
 public:
  Basins(const Grid& grid, const Terrain& terrain, FaceCells faces, Workers& workers)
      : grid_(grid),
        terrain_(terrain),
        faces_(faces),
        workers_(workers),
        strip_rows_(rows_in_strip(grid, workers.threads())),
        strips_(static_cast<std::size_t>((grid.rows + strip_rows_ - 1) / strip_rows_)),
        basins_(scratch_array<Id>(grid.rows * grid.width)) {
    find_in_strips();
    number_nodes();
    join_strips();
  }

  bool write(const Word* face_levels, const View& out, bool must_drain, bool out_is_new) {
    for (Index k = 0; k < faces_.count; ++k) {
      const Id node = face_node(k);
      if (node != 0) passes_.push_back({0, node, static_cast<T>(face_levels[k])});
    }
    const Graph whole = contract(passes_.data(), passes_.size(), only_outside(), workers_);
    if (must_drain && (cut_off_ || whole.cut_off)) return false;
    workers_.run(static_cast<Index>(strips_.size()), [&](Index k) {
      Graph& strip = strips_[k];
      for (std::size_t basin = 0; basin < strip.levels.size(); ++basin) {
        strip.levels[basin] = higher(strip.levels[basin], whole.levels[strip.exits[basin]]);
      }
    });
    Workers unstoppable(workers_.threads(), false, nullptr);  // so that `out` is never half written
    (out_is_new ? workers_ : unstoppable)
        .run_ranges(grid_.rows, kTaskWords / grid_.words,
                    [&](Index begin, Index end) { store(out, begin, end); });
    return true;
  }

  WideGraph graph_of_faces() {
    std::vector<Byte> kept = only_outside();
    for (Index k = 0; k < faces_.count; ++k) kept[face_node(k)] = true;
    Graph whole = contract(passes_.data(), passes_.size(), kept, workers_);
    keep_spanning_forest(whole.passes, whole.kept);
    WideGraph graph{{}, {}, {}, whole.kept, cut_off_ || whole.cut_off};
    for (const auto& pass : whole.passes) graph.passes.push_back({pass.a, pass.b, pass.height});
    Ground<T> ground(grid_, terrain_);
    T heights[kWordBits];
    for (Index k = 0; k < faces_.count; ++k) {
      const Index word = faces_.positions[k] >> 6;
      if (k == 0 || word != faces_.positions[k - 1] >> 6) {
        ground.load(word / grid_.words, word % grid_.words, heights);
      }
      graph.exits.push_back(whole.exits[face_node(k)]);
      graph.levels.push_back(heights[faces_.positions[k] & 63]);
    }
    return graph;
  }

 private:
  using Graph = Contraction<T, Id>;

  Index strip_end(Index k) const { return std::min(grid_.rows, (k + 1) * strip_rows_); }

  Id node_of(Index row, Index x) const {
    return strips_[row / strip_rows_].exits[basins_[row * grid_.width + x]];
  }

  Id face_node(Index k) const {
    const Index row_bits = kWordBits * grid_.words;
    return node_of(faces_.positions[k] / row_bits, faces_.positions[k] % row_bits);
  }

  std::vector<Byte> only_outside() const {
    std::vector<Byte> kept(nodes_);
    kept[0] = true;
    return kept;
  }

  void find_in_strips() {
    std::vector<Word> kept(faces_.count ? grid_.size() : 0);
    for (Index k = 0; k < faces_.count; ++k) set_bit(kept.data(), faces_.positions[k], 1);
    const Index strips = static_cast<Index>(strips_.size());
    std::atomic<Index> next{0};
    workers_.run(std::min<Index>(workers_.threads(), strips), [&](Index) {
      BasinFinder<T, Id> finder(grid_, terrain_, strip_rows_, workers_);
      for (Index k = next++; k < strips; k = next++) {
        const Index begin = k * strip_rows_;
        strips_[k] = finder.find(begin, strip_end(k), kept.empty() ? nullptr : kept.data(),
                                 &basins_[begin * grid_.width]);
      }
    });
  }

  // Gives the basins that the strips have kept one series of numbers. They share node 0.
  void number_nodes() {
    for (Graph& strip : strips_) {
      const auto renumbered = [before = nodes_ - 1](Id node) { return node ? node + before : 0; };
      std::transform(strip.exits.begin(), strip.exits.end(), strip.exits.begin(), renumbered);
      for (const auto& pass : std::exchange(strip.passes, {})) {
        passes_.push_back({renumbered(pass.a), renumbered(pass.b), pass.height});
      }
      nodes_ += strip.kept - 1;
      cut_off_ |= strip.cut_off;
      workers_.check();
    }
  }

  // A row with its nodes in place of its basins.
  struct SeamRow {
    Index row = kNoRow;
    std::vector<T> heights;
    std::vector<Id> nodes;
  };

  BasinRow<T, Id> load(Index row, SeamRow& into) const {
    if (std::exchange(into.row, row) != row) {
      into.heights.resize(grid_.width + 2 * kWordBits);
      into.nodes.resize(into.heights.size());
      Ground<T>(grid_, terrain_).load_row(row, &into.heights[1]);
      const Id* const exits = strips_[row / strip_rows_].exits.data();
      const Id* const basins = &basins_[row * grid_.width];
      for (Index x = 0; x < grid_.width; ++x) into.nodes[1 + x] = exits[basins[x]];
    }
    return {&into.heights[1], &into.nodes[1]};
  }

  void join_strips() {
    if (strips_.size() == 1) return;
    std::vector<std::vector<Pass<T, Id>>> found(strips_.size());
    workers_.run(static_cast<Index>(strips_.size()), [&](Index k) {
      SeamRow near, far;
      for (Index row = k * strip_rows_; row < strip_end(k); ++row) {
        const Place place = grid_.locate(row);
        for (const Move& move : grid_.back) {
          const Index other = grid_.neighbor(place, move);
          if (other == kNoRow || other / strip_rows_ == k) continue;
          find_passes(grid_, move, load(row, near), load(other, far),
                      [&](Id a, Id b, T height) { found[k].push_back({a, b, height}); });
        }
      }
      drop_repeats(found[k]);
    });
    for (const auto& passes : found) passes_.insert(passes_.end(), passes.begin(), passes.end());
  }

  void store(const View& out, Index begin, Index end) const {
    Heights<T> surface(grid_, terrain_.surface, terrain_.upside_down);
    const Heights<T> result(grid_, out, terrain_.upside_down);
    alignas(32) T heights[kWordBits];
    alignas(32) T levels[kWordBits] = {};
    for (Index row = begin; row < end; ++row) {
      const T* const level_of = strips_[row / strip_rows_].levels.data();
      for (Index i = 0; i < grid_.words; ++i) {
        const Id* const basins = &basins_[row * grid_.width + 64 * i];
        const Index count = std::min(kWordBits, grid_.width - 64 * i);
        const Word missing = terrain_.missing[row * grid_.words + i];
        if (missing != kAllBits) {
          for (Index x = 0; x < count; ++x) levels[x] = level_of[basins[x]];
        }
        set_where(levels, missing, T{0});
        result.store(row, i, surface.load(row, i, heights), heights, levels);
      }
    }
  }

  const Grid& grid_;
  const Terrain& terrain_;
  FaceCells faces_;
  Workers& workers_;
  Index strip_rows_;
  std::vector<Graph> strips_;
  Scratch<Id> basins_;  // each strip has its own numbers
  std::vector<Pass<T, Id>> passes_;
  Id nodes_ = 1;
  bool cut_off_ = false;
};

template <class Use>
auto with_basins(const Grid& grid, const Terrain& terrain, FaceCells faces, Index most_32_bit_cells,
                 Workers& workers, Use use) {
  return with_unsigned(terrain.surface.item_size, [&](auto type) {
    using T = decltype(type);
    return grid.rows * grid.width + 2 * kWordBits <= most_32_bit_cells
               ? use(Basins<T, std::uint32_t>(grid, terrain, faces, workers))
               : use(Basins<T, std::uint64_t>(grid, terrain, faces, workers));
  });
}

}  // namespace

bool write_levels(const Grid& grid, const Terrain& terrain, FaceCells faces,
                  const Word* face_levels, const View& out, bool must_drain, bool out_is_new,
                  Index most_32_bit_cells, Workers& workers) {
  return with_basins(grid, terrain, faces, most_32_bit_cells, workers, [&](auto&& basins) {
    return basins.write(face_levels, out, must_drain, out_is_new);
  });
}

WideGraph spill_graph(const Grid& grid, const Terrain& terrain, FaceCells faces,
                      Index most_32_bit_cells, Workers& workers) {
  return with_basins(grid, terrain, faces, most_32_bit_cells, workers,
                     [](auto&& basins) { return basins.graph_of_faces(); });
}

}  // namespace floodplane
