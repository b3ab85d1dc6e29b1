#include "basins/distance.hpp"
#include "basins/euclidean.hpp"
#include "basins/slopes.hpp"
#include "basins/watershed.hpp"
#include "bindings/call.hpp"

namespace floodplane {
namespace {

// An array whose cells the kernels reach by their numbers.
View plain_view(Call& call, nb::handle array, int flags = PyBUF_WRITABLE) {
  const View view = call.view(array, flags | PyBUF_C_CONTIGUOUS | PyBUF_FORMAT);
  require(view.item_size >= 4 && view.channels == 1 && !view.swapped &&
              reinterpret_cast<std::uintptr_t>(view.data) % view.item_size == 0,
          "an aligned array in native order, of 4 or 8 bytes a cell");
  return view;
}

Ways read_ways(Call& call, const nb::tuple& given) {
  Ways ways{call.mask(given[0]), call.mask(given[1]), nb::cast<std::vector<double>>(given[2]),
            std::nullopt, nb::cast<double>(given[4])};
  require(ways.spacing.size() == call.grid.outer.size() + 1, "a spacing for each axis");
  if (!given[3].is_none()) ways.cost = plain_view(call, given[3], 0);
  return ways;
}

}  // namespace

void bind_basins(nb::module_& module) {
  module.def("watershed", [](nb::tuple layout, nb::handle surface_array, nb::handle open_array,
                             nb::handle label_array, Index strips) {
    Call call(layout);
    const View surface = call.view(surface_array);
    const Word* open = call.mask(open_array);
    const View labels = plain_view(call, label_array);
    require(labels.item_size >= surface.item_size &&
                (labels.item_size == 8 || call.grid.rows * call.grid.width < Index{1} << 32),
            "labels that can hold a height and a cell's number");
    call.run(
        [&](Workers& workers) { watershed(call.grid, surface, open, labels, strips, workers); });
  });

  module.def("find_below", [](nb::tuple layout, nb::handle surface_array, nb::handle cell_array,
                              nb::handle other_array, bool or_level, nb::handle out_array) {
    Call call(layout);
    const View surface = call.view(surface_array);
    const Word *cells = call.mask(cell_array), *others = call.mask(other_array);
    Word* out = call.out_mask(out_array);
    call.run([&](Workers& workers) {
      find_below(call.grid, surface, cells, others, or_level, out, workers);
    });
  });

  module.def("add_squares_along", [](nb::tuple layout, nb::handle square_array, std::size_t axis,
                                     double side) {
    Call call(layout);
    const View squares = plain_view(call, square_array);
    require(axis <= call.grid.outer.size(), "an axis of the grid");
    call.run([&](Workers& workers) { add_squares_along(call.grid, squares, axis, side, workers); });
  });

  module.def("write_distances", [](nb::tuple layout, nb::tuple given, double limit,
                                   Index band_layers, nb::handle out_array) {
    Call call(layout);
    const Ways ways = read_ways(call, given);
    double* out = call.items<double>(out_array, call.grid.rows * call.grid.width);
    call.run([&](Workers& workers) {
      write_distances(call.grid, ways, limit, band_layers, out, workers);
    });
  });

  module.def("shortest_path", [](nb::tuple layout, nb::tuple given, Index end) {
    Call call(layout);
    const Ways ways = read_ways(call, given);
    require(end >= 0 && end < call.grid.rows * call.grid.width, "a cell of the grid");
    const auto path =
        call.run([&](Workers& workers) { return shortest_path(call.grid, ways, end, workers); });
    return nb::bytes(path.data(), path.size() * sizeof(Index));
  });
}

}  // namespace floodplane
