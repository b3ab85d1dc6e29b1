// Select, spread and paint in one call. On a small grid, going back to Python between the steps
// takes longer than they do. Only the writing of a caller's array cannot be interrupted.
#include <numeric>

#include "bindings/pieces.hpp"
#include "kernels/bounds.hpp"
#include "kernels/edges.hpp"
#include "pieces/write.hpp"
#include "runtime/memory.hpp"
#include "spread/nearby.hpp"

namespace floodplane {
namespace {

// The region of a seed: a few words, or else a whole mask.
struct Reached {
  std::optional<std::vector<SparseWord>> few;
  Scratch<Word> mask;
};

Reached reach(const Grid& grid, const std::vector<Condition>& conditions, Index seed, Index budget,
              const Effort& effort, Workers& workers) {
  Reached region{flood_nearby(grid, conditions, nullptr, {seed}, {budget}, workers), {}};
  if (region.few) return region;
  const auto open = scratch_array<Word>(grid.size());
  select(grid, conditions, {}, open.get(), workers);
  region.mask = scratch_array<Word>(grid.size());
  write_edges(grid, 0, region.mask.get(), workers);
  set_bit(region.mask.get(), seed, 1);
  spread({grid, open.get(), nullptr}, region.mask.get(), effort, workers);
  return region;
}

// Each target is an array, which is painted in place, and the bytes of its paint.
nb::tuple fill_and_measure(nb::tuple layout, nb::list given, Index seed, Index budget,
                           nb::tuple given_effort, nb::list given_targets) {
  Call call(layout);
  const Grid& grid = call.grid;
  const auto conditions = call.conditions(given);
  const Effort effort = read_effort(given_effort);
  require(seed >= 0 && seed >> 6 < grid.size(), "a seed inside");
  std::vector<std::pair<View, const Byte*>> targets;
  for (nb::handle item : given_targets) {
    const View out = call.out_view(item[0]);
    targets.emplace_back(out, call.items<const Byte>(item[1], out.cell_size()));
  }

  const Reached region = call.run(
      [&](Workers& workers) { return reach(grid, conditions, seed, budget, effort, workers); });
  const auto write = [&](Workers& workers) {
    for (const auto& [out, value] : targets) {
      if (region.few) {
        paint_sparse(grid, *region.few, value, out);
      } else {
        paint(grid, region.mask.get(), value, out, workers);
      }
    }
    return region.few ? bounds_of(grid, *region.few) : bounds_of(grid, region.mask.get());
  };
  const Bounds box = call.run(write, false);
  return nb::make_tuple(box.cells, box.starts, box.stops);
}

// Without `given_value`, `out` is to be the region as bools.
bool flood_from_seed(nb::tuple layout, nb::list given, Index seed, Index budget,
                     nb::tuple given_effort, nb::handle given_value, nb::handle out_array) {
  Call call(layout);
  const Grid& grid = call.grid;
  const auto conditions = call.conditions(given);
  const Effort effort = read_effort(given_effort);
  const View out = call.out_view(out_array);
  const View& image = conditions.at(0).view;
  if (!out.has_packed_rows() || !image.has_packed_rows()) return false;
  static constexpr Byte kFalse = 0, kTrue = 1;
  const bool is_mask = given_value.is_none();
  require(seed >= 0 && seed >> 6 < grid.size(), "a seed inside");
  require(out.cell_size() == (is_mask ? 1 : image.cell_size()), "an array of another dtype");
  const Byte* value = is_mask ? &kTrue : call.items<const Byte>(given_value, out.cell_size());
  const bool in_place = out.data == image.data;

  const Reached reached = call.run(
      [&](Workers& workers) { return reach(grid, conditions, seed, budget, effort, workers); });
  const auto& few = reached.few;
  const auto& region = reached.mask;
  const auto write = [&](Workers& workers) {
    if (few) {
      if (!in_place) copy_cells(grid, is_mask ? nullptr : &image, out, workers);
      paint_sparse(grid, *few, value, out);
    } else if (is_mask) {
      paint_both(grid, region.get(), value, &kFalse, out, workers);
    } else if (in_place) {
      paint(grid, region.get(), value, out, workers);
    } else {
      paint_copy(grid, region.get(), value, image, out, workers);
    }
  };
  call.run(write, !in_place);
  return true;
}

struct Contents {
  int values;  // besides the background: 0, 1, or 2 for more
  Word first;  // the bits of the first of them
};

// Writes the mask of the background, unless there is nothing else, and looks at the other cells.
// The condition holds for one bit pattern in an array without channels.
Contents select_background(const Grid& grid, const std::vector<Condition>& is_empty, Word* empty,
                           Workers& workers) {
  const View& image = is_empty.at(0).view;
  std::vector<Condition> differs = is_empty;
  differs[0].negated = true;
  const Index first = find_first(grid, differs, workers);
  if (first < 0) return {0, 0};
  Word value = 0;
  std::memcpy(&value, image.cell(first / (64 * grid.words), first % (64 * grid.words)),
              static_cast<std::size_t>(image.item_size));
  differs[0].ranges.assign(2, {value, 0});
  return {select(grid, is_empty, differs, empty, workers) ? 2 : 1, value};
}

bool fill_holes_in_mask(nb::tuple layout, nb::list given, Word edges, nb::tuple given_effort,
                        nb::handle out_array) {
  Call call(layout);
  const Grid& grid = call.grid;
  const auto is_empty = call.conditions(given);
  const Effort effort = read_effort(given_effort);
  const View out = call.out_view(out_array);
  const View& image = is_empty.at(0).view;
  if (!out.has_packed_rows()) return false;
  require(image.channels == 1 && !image.swapped && out.cell_size() == image.cell_size(),
          "plain arrays of one dtype");

  const Word background = is_empty[0].ranges.at(0).first;
  Word value = background;
  const auto outside = scratch_array<Word>(grid.size());
  const bool is_mask = call.run([&](Workers& workers) {
    const auto empty = scratch_array<Word>(grid.size());
    const Contents contents = select_background(grid, is_empty, empty.get(), workers);
    if (contents.values == 0) {
      write_edges(grid, 0, outside.get(), workers);
      return edges != 0;  // a blank image stays so, unless it is one hole
    }
    if (contents.values > 1) return false;
    value = contents.first;
    write_edges(grid, edges, outside.get(), workers);
    spread({grid, empty.get(), nullptr}, outside.get(), effort, workers);
    return true;
  });
  const auto write = [&](Workers& workers) {
    paint_both(grid, outside.get(), reinterpret_cast<const Byte*>(&background),
               reinterpret_cast<const Byte*>(&value), out, workers);
  };
  if (is_mask) call.run(write, out.data != image.data);
  return is_mask;
}

// `out` holds int32 zeros, and the pieces are numbered in the order of memory.
void label_integers(nb::tuple layout, nb::list given, Index most_32_bit_labels,
                    nb::handle out_array) {
  Call call(layout);
  const Grid& grid = call.grid;
  const auto is_empty = call.conditions(given);
  const View out = call.out_view(out_array);
  const View& image = is_empty.at(0).view;
  require(image.channels == 1 && !image.swapped && out.cell_size() == 4, "plain arrays");
  call.run([&](Workers& workers) {
    auto solid = scratch_array<Word>(grid.size());
    const int values = select_background(grid, is_empty, solid.get(), workers).values;
    if (values == 0) return;
    for (Word* row = solid.get(); row < solid.get() + grid.size(); row += grid.words) {
      for (Index i = 0; i < grid.words; ++i) row[i] ^= grid.cells_of_word(i);
    }
    std::optional<LinkRule> are_equal;
    if (values > 1 && image.kind != Kind::kBool) are_equal = LinkRule{image, {0}};
    const AnyPieces all = find_pieces(grid, solid.get(), are_equal, most_32_bit_labels, workers);
    solid.reset();
    const auto write = [&](const auto& pieces) {
      std::vector<std::uint32_t> numbers(static_cast<std::size_t>(pieces.count()));
      std::iota(numbers.begin(), numbers.end(), 1);
      const Byte* const bytes = reinterpret_cast<const Byte*>(numbers.data());
      write_pieces<std::uint32_t>(pieces, bytes, out, true, workers);
    };
    std::visit(write, all);
  });
}

}  // namespace

void bind_shortcuts(nb::module_& module) {
  module.def("flood_from_seed", flood_from_seed, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg().none(), nb::arg());
  module.def("fill_and_measure", fill_and_measure);
  module.def("fill_holes_in_mask", fill_holes_in_mask);
  module.def("label_integers", label_integers);
}

}  // namespace floodplane
