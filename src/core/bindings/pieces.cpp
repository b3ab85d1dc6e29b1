#include "bindings/pieces.hpp"

#include "pieces/measure.hpp"
#include "pieces/neighbors.hpp"
#include "pieces/samples.hpp"
#include "pieces/write.hpp"

namespace floodplane {

namespace {

void construct(Bound* self, nb::tuple layout, nb::handle open_array, nb::handle alike,
               Index most_32_bit_labels) {
  Call call(layout);
  const Word* open = call.mask(open_array);
  const auto link_rule = call.link_rule(alike);
  AnyPieces all = call.run([&](Workers& workers) {
    return find_pieces(call.grid, open, link_rule, most_32_bit_labels, workers);
  });
  new (self) Bound{layout, std::move(all)};
}

void bind_measures(nb::class_<Bound>& type) {
  type.def("look_up", [](const Bound& self, nb::handle array) {
    Method call(self);
    const Index count = static_cast<Index>(nb::len(array));
    Index* positions = call.items<Index>(array, count);
    call.run([&](const auto& pieces, Workers&) {
      for (Index* entry = positions; entry < positions + count; ++entry) {
        require(*entry >= 0 && *entry >> 6 < call.grid.size(), "positions inside");
        *entry = pieces.at(*entry);
      }
    });
  });

  type.def("count_cells", [](const Bound& self, nb::handle array) {
    Method call(self);
    Index* sizes = call.items<Index>(array, call.parts);
    call.run([&](const auto& pieces, Workers& workers) { count_cells(pieces, sizes, workers); });
  });

  type.def("find_holding", [](const Bound& self, nb::handle cells, nb::handle array) {
    Method call(self);
    const Word* mask = call.mask(cells);
    Byte* found = call.items<Byte>(array, call.parts);
    call.run(
        [&](const auto& pieces, Workers& workers) { find_holding(pieces, mask, found, workers); });
  });

  type.def("find_least",
           [](const Bound& self, const std::vector<Index>& strides, int shift, nb::handle array) {
             Method call(self);
             require(strides.size() == call.grid.outer.size() + 1, "a stride an axis");
             require(shift == 0 || shift == 1, "a shift of 0 or 1");
             Index* least = call.items<Index>(array, call.parts);
             call.run([&](const auto& pieces, Workers& workers) {
               find_least(pieces, strides, shift, least, workers);
             });
           });

  type.def("rank", [](const Bound& self, nb::handle array, Index limit) {
    Method call(self);
    Index* numbers = call.items<Index>(array, call.count);
    call.run([&](const auto&, Workers&) {
      require(limit >= 0 && are_below(limit, numbers, call.count), "numbers below the limit");
      rank_numbers(numbers, call.count, limit);
    });
  });

  type.def("renumber", [](Bound& self, nb::handle array) {
    Call call(self.layout);
    const Index count = Method(self).count;
    const Index* numbers = call.items<const Index>(array, count);
    require(are_below(count, numbers, count), "numbers of pieces");
    call.run([&](Workers& workers) {
      std::visit([&](auto& pieces) { pieces.renumber(numbers, workers); }, self.all);
    });
  });

  type.def("measure", [](const Bound& self, nb::handle size_array, const nb::list& arrays) {
    Method call(self);
    Index* sizes = call.items<Index>(size_array, call.parts);
    std::vector<Extent> extents;
    for (nb::handle of_axis : arrays) {
      extents.push_back({call.items<Index>(of_axis[0], call.parts),
                         call.items<Index>(of_axis[1], call.parts),
                         call.items<double>(of_axis[2], call.parts)});
    }
    require(extents.size() == call.grid.outer.size() + 1, "an extent an axis");
    call.run(
        [&](const auto& pieces, Workers& workers) { measure(pieces, sizes, extents, workers); });
  });

  type.def("find_statistics", [](const Bound& self, nb::handle image_array, nb::handle array) {
    Method call(self);
    const View image = call.numbers(image_array);
    Statistics* found = call.items<Statistics>(array, call.parts);
    call.run([&](const auto& pieces, Workers& workers) {
      with_number(image.kind, image.item_size, [&](auto item) {
        find_statistics<decltype(item)>(pieces, image, found, workers);
      });
    });
  });

  type.def("read_values", [](const Bound& self, nb::handle image_array, nb::handle value_array) {
    Method call(self);
    const View image = call.single(call.view(image_array));
    Byte* values = call.items<Byte>(value_array, call.parts * image.item_size);
    call.run(
        [&](const auto& pieces, Workers& workers) { read_values(pieces, image, values, workers); });
  });
}

void bind_neighbors(nb::class_<Bound>& type) {
  type.def("find_values_around", [](const Bound& self, nb::handle image_array,
                                    nb::handle value_array, nb::handle distinct_array) {
    Method call(self);
    const View image = call.single(call.view(image_array));
    Byte* values = call.items<Byte>(value_array, call.parts * image.item_size);
    Byte* distinct = call.items<Byte>(distinct_array, call.parts);
    call.run([&](const auto& pieces, Workers& workers) {
      with_unsigned(image.item_size, [&](auto item) {
        find_values_around<decltype(item)>(pieces, image, values, distinct, workers);
      });
    });
  });

  type.def("find_largest_neighbors",
           [](const Bound& self, nb::handle size_array, nb::handle cell_array, nb::handle out) {
             Method call(self);
             const Index* sizes = call.items<const Index>(size_array, call.count);
             const Word* cells = call.mask(cell_array);
             Index* largest = call.items<Index>(out, call.parts);
             call.run([&](const auto& pieces, Workers& workers) {
               std::fill_n(largest, call.parts, -1);
               find_largest_neighbors(pieces, sizes, cells, largest, workers);
             });
           });

  type.def("choose_rooms", [](const Bound& self, nb::handle size_array, nb::handle label_array,
                              Index max_size, bool largest) {
    Method call(self);
    const Index* sizes = call.items<const Index>(size_array, call.count);
    Index* labels = call.items<Index>(label_array, call.count);
    call.run([&](const auto& pieces, Workers& workers) {
      choose_rooms(find_edges(pieces, workers), call.count, sizes, labels, max_size, largest,
                   workers);
    });
  });
}

// Writing a caller's array cannot be interrupted, so that it is never left half written.
void bind_writing(nb::class_<Bound>& type) {
  type.def("select", [](const Bound& self, nb::handle array, nb::handle out) {
    Method call(self);
    const Byte* chosen = call.items<const Byte>(array, call.count);
    Word* mask = call.out_mask(out);
    call.run([&](const auto& pieces, Workers& workers) {
      select_pieces(pieces, chosen, mask, workers);
    });
  });

  type.def("paint", [](const Bound& self, nb::handle chosen_array, nb::handle value_array,
                       nb::handle out_array) {
    Method call(self);
    const View out = call.single(call.out_view(out_array));
    const Byte* chosen = call.items<const Byte>(chosen_array, call.count);
    const Byte* values = call.items<const Byte>(value_array, call.count * out.item_size);
    const auto kernel = [&](const auto& pieces, Workers& workers) {
      paint_pieces(pieces, chosen, values, out, workers);
    };
    call.run(kernel, false);
  });

  type.def("write",
           [](const Bound& self, nb::handle value_array, nb::handle out_array, bool is_zeroed) {
             Method call(self);
             const View out = call.single(call.out_view(out_array));
             const Byte* values = call.items<const Byte>(value_array, call.count * out.item_size);
             const auto kernel = [&](const auto& pieces, Workers& workers) {
               with_unsigned(out.item_size, [&](auto item) {
                 write_pieces<decltype(item)>(pieces, values, out, is_zeroed, workers);
               });
             };
             call.run(kernel, is_zeroed);
           });
}

}  // namespace

AnyPieces find_pieces(const Grid& whole, const Word* open, const std::optional<LinkRule>& link_rule,
                      Index most_32_bit_labels, Workers& workers) {
  const LinkRule* const rule = link_rule ? &*link_rule : nullptr;
  const Diagonals diagonals(whole, rule);
  // A mask with one row of neighbours is labelled faster with its diagonals than without.
  const bool by_straight_steps = rule ? rule->is_equality() : whole.back.size() > 4;
  const Grid& grid = by_straight_steps ? diagonals.straight() : whole;
  const auto links = rule && by_straight_steps ? open_link_masks(grid, *rule, open, workers)
                                               : links_or_null(grid, link_rule, workers);
  const Graph graph{grid, open, links.get(), by_straight_steps ? &diagonals : nullptr};
  const std::vector<CountedStrip> strips = count_runs(graph, workers);
  Index runs = 0;
  for (const CountedStrip& strip : strips) runs += strip.runs;
  if (runs <= most_32_bit_labels) return Pieces<std::uint32_t>(whole, graph, strips, workers);
  return Pieces<Index>(whole, graph, strips, workers);
}

void bind_pieces(nb::module_& module) {
  nb::class_<Bound> type(module, "Pieces");
  type.def("__init__", construct, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  type.def_prop_ro("count", [](const Bound& self) { return Method(self).count; });
  type.def_prop_ro("parts", [](const Bound& self) { return Method(self).parts; });
  bind_measures(type);
  bind_neighbors(type);
  bind_writing(type);
  bind_shapes(module, type);
}

}  // namespace floodplane
