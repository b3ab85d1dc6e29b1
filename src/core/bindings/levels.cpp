#include "levels/levels.hpp"

#include "bindings/call.hpp"
#include "levels/drain.hpp"
#include "levels/offsets.hpp"

namespace floodplane {
namespace {

using WidePass = Pass<Word, Word>;

Terrain read_terrain(Call& call, const nb::tuple& given, int flags = PyBUF_RECORDS_RO) {
  Terrain terrain{call.view(given[0], flags), std::nullopt, call.mask(given[2]),
                  call.mask(given[3]), nb::cast<bool>(given[4])};
  if (!given[1].is_none()) {
    terrain.marker = call.view(given[1]);
    require(terrain.marker->item_size == terrain.surface.item_size, "arrays of one dtype");
  }
  return terrain;
}

FaceCells read_faces(Call& call, nb::handle array) {
  const auto count = static_cast<Index>(nb::len(array));
  const FaceCells faces{call.items<const Index>(array, count), count};
  const Index row_bits = kWordBits * call.grid.words;
  require(std::all_of(faces.positions, faces.positions + count,
                      [&](Index at) {
                        return at >= 0 && at / row_bits < call.grid.rows &&
                               at % row_bits < call.grid.width;
                      }),
          "cells of the grid");
  return faces;
}

template <class Item>
nb::bytes bytes_of(const std::vector<Item>& items) {
  return nb::bytes(items.data(), items.size() * sizeof(Item));
}

nb::tuple tuple_of(const WideGraph& graph) {
  return nb::make_tuple(bytes_of(graph.exits), bytes_of(graph.levels), bytes_of(graph.passes),
                        graph.kept, graph.cut_off);
}

template <class Item>
std::vector<Item> copy_of(nb::handle array) {
  const Buffer buffer(array, PyBUF_C_CONTIGUOUS);
  require(buffer.len % sizeof(Item) == 0, "an array of another size");
  const auto* items = static_cast<const Item*>(buffer.buf);
  return {items, items + buffer.len / sizeof(Item)};
}

}  // namespace

void bind_levels(nb::module_& module) {
  module.def("write_levels",
             [](nb::tuple layout, nb::tuple given, nb::handle face_array, nb::handle level_array,
                nb::handle out_array, bool must_drain, bool out_is_new, Index most_32_bit_cells) {
               Call call(layout);
               const Terrain terrain = read_terrain(call, given);
               const FaceCells faces = read_faces(call, face_array);
               const Word* face_levels = call.items<const Word>(level_array, faces.count);
               const View out = call.out_view(out_array);
               require(out.item_size == terrain.surface.item_size, "arrays of one dtype");
               return call.run([&](Workers& workers) {
                 return write_levels(call.grid, terrain, faces, face_levels, out, must_drain,
                                     out_is_new, most_32_bit_cells, workers);
               });
             });

  module.def("drain_flats", [](nb::tuple layout, nb::tuple given, Index most_32_bit_cells) {
    Call call(layout);
    const Terrain terrain = read_terrain(call, given, PyBUF_RECORDS);
    require(terrain.surface.kind == Kind::kFloat, "an array of floats");
    call.run(
        [&](Workers& workers) { drain_flats(call.grid, terrain, most_32_bit_cells, workers); });
  });

  module.def("spill_graph",
             [](nb::tuple layout, nb::tuple given, nb::handle face_array, Index most_32_bit_cells) {
               Call call(layout);
               const Terrain terrain = read_terrain(call, given);
               const FaceCells faces = read_faces(call, face_array);
               return tuple_of(call.run([&](Workers& workers) {
                 return spill_graph(call.grid, terrain, faces, most_32_bit_cells, workers);
               }));
             });

  module.def("dilate_under", [](nb::tuple layout, nb::handle level_array, nb::handle mask_array,
                                const std::vector<Index>& steps) {
    Call call(layout);
    const Index count = call.grid.width;
    const auto run = [&](auto type) {
      using T = decltype(type);
      T* const levels = call.items<T>(level_array, count);
      const T* const mask = call.items<const T>(mask_array, count);
      call.run([&](Workers& workers) { dilate_under(levels, mask, count, steps, workers); });
    };
    call.view(mask_array).item_size == 4 ? run(float{}) : run(double{});
  });

  module.def("contract", [](nb::handle pass_array, nb::handle kept_array) {
    auto passes = copy_of<WidePass>(pass_array);
    const auto kept = copy_of<Byte>(kept_array);
    require(!kept.empty() && kept[0], "node 0 to be kept");
    for (const WidePass& pass : passes) {
      require(pass.a != pass.b && std::max(pass.a, pass.b) < kept.size(), "passes between nodes");
    }
    WideGraph graph;
    {
      const Unlocked unlocked;
      Workers workers(1, false, nullptr);
      graph = contract(passes.data(), passes.size(), kept, workers);
      keep_spanning_forest(graph.passes, graph.kept);
    }
    return tuple_of(graph);
  });
}

}  // namespace floodplane
