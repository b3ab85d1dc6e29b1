#include <nanobind/stl/optional.h>

#include "basins/distance.hpp"
#include "basins/euclidean.hpp"
#include "basins/path.hpp"
#include "basins/slopes.hpp"
#include "basins/watershed.hpp"
#include "bindings/call.hpp"

namespace floodplane {
namespace {

// An array whose cells the kernels reach by their numbers.
View plain_view(Call& call, nb::handle array, int flags = PyBUF_WRITABLE, Index least_size = 4) {
  const View view = call.view(array, flags | PyBUF_C_CONTIGUOUS | PyBUF_FORMAT);
  require(view.item_size >= least_size && view.channels == 1 && !view.swapped &&
              reinterpret_cast<std::uintptr_t>(view.data) % view.item_size == 0,
          "an aligned array in native order, with items that are wide enough");
  return view;
}

bool is_cell(const Grid& grid, Index cell) { return cell >= 0 && cell < grid.rows * grid.width; }

Steps read_steps(Call& call, const nb::tuple& given) {
  Steps steps{nb::cast<std::vector<double>>(given[0]),
              nb::cast<std::optional<std::size_t>>(given[1]), std::nullopt,
              nb::cast<double>(given[3])};
  const std::vector<Index> shape = shape_of(call.grid);
  require(steps.uneven_axis.value_or(0) < shape.size(), "an axis of the grid");
  const Index positions = steps.uneven_axis ? shape[*steps.uneven_axis] : 1;
  require(steps.sides.size() == shape.size() * positions, "a side for each axis");
  if (!given[2].is_none()) steps.cost = call.view(given[2]);
  return steps;
}

Ways read_ways(Call& call, const nb::tuple& given) {
  const auto steps = nb::cast<nb::tuple>(given[2]);
  if (!steps[2].is_none()) plain_view(call, steps[2], 0);
  return {call.mask(given[0]), call.mask(given[1]), read_steps(call, steps),
          nb::cast<double>(given[3]), nb::cast<Index>(given[4])};
}

Metric read_metric(const Call& call, const nb::tuple& given) {
  Metric metric{nb::cast<std::vector<double>>(given[0]), nb::cast<double>(given[1])};
  require(metric.weights.size() == call.grid.outer.size() + 1, "a weight for each axis");
  require(metric.limit >= 0 && std::isfinite(metric.limit), "a finite limit");
  return metric;
}

}  // namespace

void bind_basins(nb::module_& module) {
  module.def(
      "watershed", [](nb::tuple layout, nb::handle surface_array, nb::handle open_array,
                      nb::handle label_array, Word last_label, Word least_height, Index strips) {
        Call call(layout);
        const View surface = call.view(surface_array);
        const Word* open = call.mask(open_array);
        const View labels = plain_view(call, label_array);
        require(labels.item_size == 8 || call.grid.rows * call.grid.width < Index{1} << 32,
                "labels that can hold a cell's number");
        call.run([&](Workers& workers) {
          watershed(call.grid, surface, open, labels, {last_label, least_height}, strips, workers);
        });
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

  module.def(
      "measure_straight",
      [](nb::tuple layout, nb::tuple metric, nb::handle other_array, nb::handle links,
         std::optional<double> scale, nb::handle out_array) {
        Call call(layout);
        Transform job{read_metric(call, metric), call.mask(other_array)};
        job.distances = plain_view(call, out_array);
        job.scale = scale;
        const auto link_rule = call.link_rule(links);
        call.run([&](Workers& workers) {
          const Scratch<Word> link_words = links_or_null(call.grid, link_rule, workers);
          job.links = link_words.get();
          transform(call.grid, job, workers);
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg());

  module.def(
      "grow_straight",
      [](nb::tuple layout, nb::tuple metric, nb::handle other_array, nb::handle target_array,
         nb::handle label_array, int label_bits, nb::handle out_array, nb::handle square_array) {
        Call call(layout);
        Transform job{read_metric(call, metric), call.mask(other_array)};
        job.labels = plain_view(call, label_array, 0, 1);
        job.grown = plain_view(call, out_array, PyBUF_WRITABLE, 1);
        require(job.labels->item_size == job.grown->item_size, "labels of one size");
        job.targets = call.mask(target_array);
        job.label_bits = label_bits;
        if (!square_array.is_none())
          job.distances = plain_view(call, square_array, PyBUF_WRITABLE, 8);
        call.run([&](Workers& workers) { transform(call.grid, job, workers); });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
      nb::arg().none());

  module.def(
      "lower_squares",
      [](nb::tuple layout, nb::tuple given, nb::handle square_array, nb::handle label_array) {
        Call call(layout);
        const Metric metric = read_metric(call, given);
        const Index cells = call.grid.rows * call.grid.width;
        double* squares = call.items<double>(square_array, cells);
        Word* labels = label_array.is_none() ? nullptr : call.items<Word>(label_array, cells);
        call.run(
            [&](Workers& workers) { lower_squares(call.grid, metric, squares, labels, workers); });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());

  module.def(
      "write_distances",
      [](nb::tuple layout, nb::tuple given, std::optional<Index> end, nb::handle out_array) {
        Call call(layout);
        const Ways ways = read_ways(call, given);
        require(!end || (is_cell(call.grid, *end) &&
                         bit_at(ways.open + *end / call.grid.width * call.grid.words,
                                *end % call.grid.width)),
                "an open cell");
        double* out = call.items<double>(out_array, call.grid.rows * call.grid.width);
        call.run([&](Workers& workers) { write_distances(call.grid, ways, end, out, workers); });
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg());

  module.def("write_nearest", [](nb::tuple layout, nb::tuple given, nb::handle label_array) {
    Call call(layout);
    const Ways ways = read_ways(call, given);
    auto* labels = call.items<std::uint32_t>(label_array, call.grid.rows * call.grid.width);
    call.run([&](Workers& workers) { write_nearest(call.grid, ways, labels, workers); });
  });

  module.def(
      "shortest_path",
      [](nb::tuple layout, nb::list conditions, nb::tuple given, Index start, Index end,
         Index budget, nb::handle distance_array) -> nb::object {
        Call call(layout);
        require(is_cell(call.grid, start) && is_cell(call.grid, end), "cells of the grid");
        Trip trip{
            call.conditions(conditions), read_steps(call, given), start, end, budget, nullptr};
        if (!distance_array.is_none()) {
          trip.distances =
              call.items<const double>(distance_array, call.grid.rows * call.grid.width);
        }
        const auto path =
            call.run([&](Workers& workers) { return shortest_path(call.grid, trip, workers); });
        if (!path) return nb::none();
        return nb::bytes(path->data(), path->size() * sizeof(Index));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace floodplane
