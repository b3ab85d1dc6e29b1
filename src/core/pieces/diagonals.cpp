#include "pieces/diagonals.hpp"

#include "pieces/labelling.hpp"

namespace floodplane {
namespace {

// Words that stay in the nearest cache while one move after another reads them.
constexpr Index kBlock = 256;

// Writes the loose ends of a move, for `count` words from the start of a row.
void find_loose_ends(const Graph& graph, const Place& place, const Move& move, Index count,
                     Word* __restrict loose) {
  const Grid& grid = graph.grid;
  const Word* const open = graph.open + place.row * grid.words;
  const Word* const along = graph.links ? graph.links_of(0, place.row) : open;
  const int up = move.dx < 0 && !graph.links, down = move.dx > 0;
  const Word counts = move.dx ? kAllBits : 0;
  for (Index w = 0; w < count; ++w) loose[w] = open[w] & ~(along[w] << up >> down & counts);
  for (std::size_t k = 0; k < grid.back.size(); ++k) {
    const Move& step = grid.back[k];
    if (!(step.down & (move.down | move.up))) continue;
    const bool goes_back = step.down & move.down;
    const Index next = grid.neighbor(place, goes_back ? step : step.opposite());
    const Word* const joined = graph.links ? graph.links_of(k, goes_back ? place.row : next)
                                           : graph.open + next * grid.words;
    for (Index w = 0; w < count; ++w) loose[w] &= ~joined[w];
  }
}

// Keeps the cells that have one of `others` a step of dx away, be it in the next or the last row.
// Reads a word before and after `others`. Returns whether any is left.
bool keep_facing(Word* __restrict cells, const Word* others, Index count, int dx) {
  const Word* const low = others - (dx < 0);
  const int shift = dx & 63;
  Word any = 0;
  for (Index w = 0; w < count; ++w) {
    any |= cells[w] &= low[w] >> shift | low[w + 1] << 1 << (63 - shift);
  }
  return any;
}

}  // namespace

Diagonals::Diagonals(const Grid& grid, const LinkRule* link_rule)
    : straight_(grid), link_rule_(link_rule) {
  straight_.back.clear();
  for (Move move : grid.back) {
    move.has_diagonals = false;
    const int steps = count_bits(move.down | move.up) + (move.dx != 0);
    (steps == 1 ? straight_.back : moves_).push_back(move);
  }
}

void Diagonals::find(const Graph& graph, Strip rows, Reach reach, Workers& workers,
                     const Visit& visit) const {
  if (moves_.empty()) return;
  const Grid& grid = graph.grid;
  const Index words = grid.words, length = grid.outer.back();
  const Index most_rows = std::max<Index>(1, kBlock / words);
  std::vector<Word> own(static_cast<std::size_t>(most_rows * words)), others(own.size() + 2);
  const Comparison alike = link_rule_ ? comparison(grid, *link_rule_) : nullptr;
  InterruptCheck interrupts(workers);

  for (Index first = rows.first_row, end; first < rows.end_row; first = end) {
    // The rows of one line along the last outer axis are alike, but for the two at its ends.
    const Index line = first - first % length;
    end = std::min({first + most_rows, rows.end_row, line + length - 1});
    if (first == line || end == first) end = first + 1;
    const Index count = (end - first) * words;
    const Place place = grid.locate(first);
    for (const Move& move : moves_) {
      if (reach != kAll && move.changes_layer() != (reach == kOtherLayer)) continue;
      const Index other = grid.neighbor(place, move);
      if (other == kNoRow) continue;
      const Index rows_on = other - first, exit = grid.exit_cell(move.dx);
      const auto join = [&](Index row, Index i, Word cells, Index dx) {
        if (cells && alike) cells &= alike(row, i, row + rows_on, move.dx);
        if (cells) visit(row * words + i, cells, 64 * words * rows_on + dx);
      };
      const Word leaving = Word{move.dx != 0} << (exit & 63);
      find_loose_ends(graph, place, move, count, own.data());
      find_loose_ends(graph, grid.locate(other), move.opposite(), count, &others[1]);
      if (keep_facing(own.data(), &others[1], count, move.dx)) {
        for (Index w = 0; w < count; ++w) {
          if (!own[w]) continue;
          const Index i = w % words;
          join(first + w / words, i, i == exit >> 6 ? own[w] & ~leaving : own[w], move.dx);
        }
      }
      for (Index row = first; grid.wraps_along_rows && leaving && row < end; ++row) {
        const Index entry = grid.entry_cell(move.dx);
        if (!bit_at(graph.open + (row + rows_on) * words, entry)) continue;
        join(row, exit >> 6, graph.open[row * words + (exit >> 6)] & leaving, entry - exit);
      }
      interrupts.add(count);
    }
  }
}

}  // namespace floodplane
