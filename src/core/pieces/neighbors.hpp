// What can be told of each piece from the cells next to it.
//
// As in measure.hpp, the arrays that are written have an entry for each part.
#pragma once

#include "grid/view.hpp"
#include "pieces/pieces.hpp"
#include "pieces/rooms.hpp"

namespace floodplane {

// Calls visit(part, row, i, cells) for the cells, in word i of a row, that are a move away from a
// run of `own_row`. Only the runs for which wanted(part) holds are looked at.
template <class Label, class Wanted, class Visit>
void look_around(const Pieces<Label>& pieces, Index own_row, Wanted wanted, Visit visit) {
  const Grid& grid = pieces.grid();
  std::vector<std::pair<int, Index>> steps;
  for (Index own = 0; own < grid.words; ++own) {
    pieces.for_each_run(own_row * grid.words + own, [&](Word run, Index part) {
      if (!wanted(part)) return;
      if (steps.empty()) {
        steps.reserve(2 * grid.back.size());
        grid.for_each_neighbor(
            own_row, [&](const Move& move, Index row) { steps.push_back({move.dx, row}); });
      }
      for (const auto& step : steps) {
        grid.for_each_landing(own, run, step.first,
                              [&](Index i, Word cells) { visit(part, step.second, i, cells); });
      }
    });
  }
}

// Calls visit(part, other part) for each stretch along which a run of `own_row` lies a step of dx
// from a run of `row`. Only the runs in the words own_cells(position) are looked at.
template <class Label, class OwnCells, class Visit>
void for_each_contact(const Pieces<Label>& pieces, Index own_row, Index row, int dx,
                      OwnCells own_cells, Visit visit) {
  const Grid& grid = pieces.grid();
  for (Index own = 0; own < grid.words; ++own) {
    const Word leaving = own_cells(own_row * grid.words + own);
    if (!leaving) continue;
    const auto here = pieces.slot(own_row * grid.words + own);
    const Word starts = shifted_word(&here.starts, 0, 1, -dx);
    grid.for_each_landing(own, leaving, dx, [&](Index i, Word cells) {
      const auto there = pieces.slot(row * grid.words + i);
      cells &= pieces.cells(row * grid.words + i);
      for_each_bit(cells & (starts | there.starts | ~(cells << 1)), [&](int x) {
        const Index from = 64 * i + x == grid.entry_cell(dx) && dx ? grid.exit_cell(dx) : x - dx;
        visit(Index{here.at(from & 63)}, Index{there.at(x)});
      });
    });
  }
}

// Bits that are equal just if the values are, where NaN equals NaN.
template <class T>
Word identity(const Byte* cell, const View& view) {
  const T bits = view.swapped ? swap_bytes(read<T>(cell)) : read<T>(cell);
  if (view.kind == Kind::kBool) return bits != 0;
  if (view.kind != Kind::kFloat) return bits;
  const double value = float_value(bits);
  return value != value ? kAllBits : value == 0 ? 0 : bits;
}

// Finds one value of the cells next to each piece that are not open, and how many different ones
// there are: 0, 1, or 2 for more. `distinct` must come zeroed.
template <class T, class Label>
void find_values_around(const Pieces<Label>& pieces, const View& image, Byte* values,
                        Byte* distinct, Workers& workers) {
  const auto meet = [&](Index part, const Byte* cell) {
    Byte* const value = values + part * sizeof(T);
    if (distinct[part] == 0) {
      std::memcpy(value, cell, sizeof(T));
      distinct[part] = 1;
    } else if (identity<T>(cell, image) != identity<T>(value, image)) {
      distinct[part] = 2;
    }
  };
  pieces.for_each_row(workers, [&](Index own_row) {
    look_around(
        pieces, own_row, [=](Index part) { return distinct[part] < 2; },
        [&](Index part, Index row, Index i, Word cells) {
          for_each_bit(cells & ~pieces.cells(row * pieces.grid().words + i),
                       [&](int x) { meet(part, image.cell(row, 64 * i + x)); });
        });
  });
  pieces.fold([&](Index piece, Index part) {
    if (distinct[part]) meet(piece, values + part * sizeof(T));
    distinct[piece] = std::max(distinct[piece], distinct[part]);
  });
}

// For each piece that `cells` holds, its largest neighbour; of equals, the lowest. `sizes` has an
// entry a piece, and `largest` must come filled with -1.
template <class Label>
void find_largest_neighbors(const Pieces<Label>& pieces, const Index* sizes, const Word* cells,
                            Index* largest, Workers& workers) {
  // Without a branch, since none could be foreseen.
  const auto meet = [=, &pieces](Index part, Index other) {
    const Index best = largest[part];
    const Index size_to_beat = (sizes[best & ~(best >> 63)] - (other < best)) | (best >> 63);
    const Index wins = (sizes[other] > size_to_beat) & (other != pieces.piece(part));
    largest[part] = best ^ ((best ^ other) & -wins);
  };
  pieces.for_each_row(workers, [&](Index own_row) {
    pieces.grid().for_each_neighbor(own_row, [&](const Move& move, Index row) {
      for_each_contact(
          pieces, own_row, row, move.dx, [&](Index w) { return cells[w] & pieces.cells(w); },
          [&](Index part, Index other) { meet(part, pieces.piece(other)); });
    });
  });
  pieces.fold([&](Index piece, Index part) {
    if (largest[part] >= 0) meet(piece, largest[part]);
  });
}

// The pairs of pieces that touch, row after row, and some of them more than once.
template <class Label>
std::vector<Edge> find_edges(const Pieces<Label>& pieces, Workers& workers) {
  const Grid& grid = pieces.grid();
  const Index strips = std::min<Index>(workers.threads(), grid.rows);
  std::vector<std::vector<Edge>> found(strips);
  workers.run(strips, [&](Index k) {
    // Two parts meet again and again in nearby rows, so a small cache catches most repeats.
    const int bits = std::min(highest_position(pieces.parts() | 1) + 3, 15);
    std::vector<std::pair<Label, Label>> recent(Index{1} << bits);
    std::vector<Edge> edges;
    const auto meet = [&, shift = 64 - bits](Index part, Index other) {
      const std::pair pair{static_cast<Label>(part), static_cast<Label>(other)};
      auto& seen = recent[(Word(part) << 32 ^ Word(other)) * 0x9e3779b97f4a7c15 >> shift];
      if (seen == pair) return;
      seen = pair;
      const Edge edge{pieces.piece(part), pieces.piece(other)};
      if (edge.first != edge.second) edges.push_back(edge);
    };
    InterruptCheck interrupts(workers);
    for (Index own = grid.rows * k / strips; own < grid.rows * (k + 1) / strips; ++own) {
      const Place place = grid.locate(own);
      for (const Move& move : grid.back) {
        const Index row = grid.neighbor(place, move);
        if (row == kNoRow) continue;
        for_each_contact(pieces, own, row, move.dx, [&](Index w) { return pieces.cells(w); }, meet);
        interrupts.add(grid.words);
      }
    }
    found[k] = std::move(edges);
  });
  for (Index k = 1; k < strips; ++k)
    found[0].insert(found[0].end(), found[k].begin(), found[k].end());
  return std::move(found[0]);
}

}  // namespace floodplane
