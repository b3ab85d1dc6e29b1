#include "bindings/call.hpp"
#include "kernels/bounds.hpp"
#include "kernels/dilate.hpp"
#include "kernels/edges.hpp"
#include "kernels/narrow.hpp"
#include "kernels/paint.hpp"
#include "kernels/squares.hpp"
#include "pieces/doors.hpp"

namespace floodplane {

namespace {

// Painting a caller's array cannot be interrupted, so that it is never left half written.
void bind_paint(nb::module_& module) {
  module.def(
      "paint", [](nb::tuple layout, nb::handle cells, nb::bytes given, nb::handle out_array) {
        Call call(layout);
        const Word* mask = call.mask(cells);
        const View out = call.out_view(out_array);
        const Byte* value = call.items<const Byte>(given, out.cell_size());
        call.run([&](Workers& workers) { paint(call.grid, mask, value, out, workers); }, false);
      });

  module.def("paint_sparse",
             [](nb::tuple layout, nb::bytes region, nb::bytes given, nb::handle out_array) {
               Call call(layout);
               const View out = call.out_view(out_array);
               const Byte* value = call.items<const Byte>(given, out.cell_size());
               paint_sparse(call.grid, call.sparse_mask(region), value, out);
             });

  module.def("paint_copy", [](nb::tuple layout, nb::handle cells, nb::bytes given,
                              nb::handle source_array, nb::handle out_array, bool interruptible) {
    Call call(layout);
    const Word* mask = call.mask(cells);
    const View source = call.view(source_array);
    const View out = call.out_view(out_array);
    if (!out.has_packed_rows() || !source.has_packed_rows()) return false;
    require(source.cell_size() == out.cell_size(), "arrays of one dtype");
    const Byte* value = call.items<const Byte>(given, out.cell_size());
    call.run([&](Workers& workers) { paint_copy(call.grid, mask, value, source, out, workers); },
             interruptible);
    return true;
  });

  module.def("paint_both", [](nb::tuple layout, nb::handle cells, nb::bytes given,
                              nb::bytes given_rest, nb::handle out_array, bool interruptible) {
    Call call(layout);
    const Word* mask = call.mask(cells);
    const View out = call.out_view(out_array);
    if (!out.has_packed_rows()) return false;
    const Byte* value = call.items<const Byte>(given, out.cell_size());
    const Byte* rest = call.items<const Byte>(given_rest, out.cell_size());
    call.run([&](Workers& workers) { paint_both(call.grid, mask, value, rest, out, workers); },
             interruptible);
    return true;
  });
}

void bind_gaps(nb::module_& module) {
  module.def("widen_squares", [](nb::tuple layout, nb::handle given, int step, nb::handle array) {
    Call call(layout);
    require(0 < step && step < kWordBits, "a step within a word");
    const Word* corners = call.mask(given);
    Word* out = call.out_mask(array);
    call.run([&](Workers&) { widen_squares(call.grid, corners, step, out); });
  });

  module.def("cut_points", [](nb::tuple layout, nb::handle cells, nb::handle out_array) {
    Call call(layout);
    const Word* mask = call.mask(cells);
    Word* out = call.out_mask(out_array);
    call.run([&](Workers&) { cut_points(call.grid, mask, out); });
  });

  module.def("shut_doors", [](nb::tuple layout, nb::list masks, Index side) {
    Call call(layout);
    const FloorPlan plan{call.mask(masks[0]),
                         call.out_mask(masks[1]),
                         call.mask(masks[2]),
                         call.mask(masks[3]),
                         call.mask(masks[4]),
                         call.out_mask(masks[5]),
                         side};
    const auto doors =
        call.run([&](Workers& workers) { return shut_doors(call.grid, plan, workers); });
    return nb::bytes(doors.data(), doors.size() * sizeof(Index));
  });
}

}  // namespace

void bind_kernels(nb::module_& module) {
  module.def("select", [](nb::tuple layout, nb::list given, nb::list given_strays, nb::handle out) {
    Call call(layout);
    const auto conditions = call.conditions(given);
    const auto strays = call.conditions(given_strays);
    Word* mask = call.out_mask(out);
    return call.run(
        [&](Workers& workers) { return select(call.grid, conditions, strays, mask, workers); });
  });

  module.def("find_first", [](nb::tuple layout, nb::list given) {
    Call call(layout);
    const auto conditions = call.conditions(given);
    return call.run([&](Workers& workers) { return find_first(call.grid, conditions, workers); });
  });

  module.def("write_edges", [](nb::tuple layout, Word axes, nb::handle out_array) {
    Call call(layout);
    Word* out = call.out_mask(out_array);
    call.run([&](Workers& workers) { write_edges(call.grid, axes, out, workers); });
  });

  module.def("dilate", [](nb::tuple layout, nb::handle cells, nb::handle out_array) {
    Call call(layout);
    const Word* mask = call.mask(cells);
    Word* out = call.out_mask(out_array);
    call.run([&](Workers& workers) { dilate(call.grid, mask, out, workers); });
  });

  module.def("narrow", [](nb::tuple layout, nb::handle floats, int for_nan, nb::handle array) {
    Call call(layout);
    const View view = call.view(floats), out = call.out_view(array);
    require(view.kind == Kind::kFloat && view.channels == 1, "one float a cell");
    const auto write = [&](auto integer) {
      auto* cells = call.items<decltype(integer)>(array, call.grid.rows * call.grid.width);
      return call.run([&](Workers& workers) {
        return with_unsigned(view.item_size, [&](auto bits) {
          return narrow<decltype(bits)>(call.grid, view, integer, cells, workers);
        });
      });
    };
    return out.kind == Kind::kSigned ? write(for_nan) : write(static_cast<std::uint16_t>(for_nan));
  });

  module.def("bounds", [](nb::tuple layout, nb::handle region) {
    Call call(layout);
    const Bounds box = nb::isinstance<nb::bytes>(region)
                           ? bounds_of(call.grid, call.sparse_mask(nb::borrow<nb::bytes>(region)))
                           : bounds_of(call.grid, call.mask(region));
    return nb::make_tuple(box.cells, box.starts, box.stops);
  });

  module.def("crop", [](nb::tuple layout, nb::bytes region, nb::handle out_array) {
    Call call(layout);
    const auto words = call.sparse_mask(region);
    require(!words.empty(), "some cells");
    const Bounds box = bounds_of(call.grid, words);
    Index size = ((box.stops.back() - 1) >> 6) + 1 - (box.starts.back() >> 6);
    for (std::size_t axis = 0; axis < call.grid.outer.size(); ++axis)
      size *= box.stops[axis] - box.starts[axis];
    crop(call.grid, words, box, call.items<Word>(out_array, size));
  });

  bind_paint(module);
  bind_gaps(module);
}

}  // namespace floodplane
