#include "bindings/pieces.hpp"
#include "pieces/contacts.hpp"
#include "pieces/crossings.hpp"
#include "pieces/hulls.hpp"
#include "pieces/moments.hpp"
#include "pieces/outlines.hpp"
#include "pieces/samples.hpp"

namespace floodplane {
namespace {

Index length_of(nb::handle array) { return static_cast<Index>(nb::len(array)); }

template <class T>
nb::bytes as_bytes(const std::vector<T>& items) {
  return nb::bytes(items.data(), items.size() * sizeof(T));
}

bool wraps(const Grid& grid) { return grid.wraps_along_rows || grid.wrapped_outer; }

Axes connected_axes(const Bound& self, const Grid& grid, std::size_t most) {
  Axes axes;
  for_each_bit(nb::cast<Word>(self.layout[1]), [&](int axis) { axes.push_back(axis); });
  require(axes.size() >= 2 && axes.size() <= most && axes.back() <= grid.outer.size(),
          "another number of connected axes");
  require(!wraps(grid), "no wrap");
  return axes;
}

// Where each of some lists starts among `items`, and where the last one ends. None may be empty.
const Index* read_offsets(Call& call, nb::handle array, Index items) {
  const Index count = length_of(array);
  const Index* offsets = call.items<const Index>(array, count);
  require(
      count && offsets[0] == 0 && offsets[count - 1] == items &&
          std::adjacent_find(offsets, offsets + count, std::greater_equal<>()) == offsets + count,
      "rising offsets");
  return offsets;
}

SpanLists read_spans(Call& call, nb::handle spans, nb::handle offsets) {
  return {call.items<const Span>(spans, length_of(spans)),
          read_offsets(call, offsets, length_of(spans)), length_of(offsets) - 1};
}

void bind_methods(nb::class_<Bound>& type) {
  type.def("count_neighbors", [](const Bound& self, nb::handle group_array, bool is_mask,
                                 int tally_number, nb::handle array) {
    Method call(self);
    const Axes axes = connected_axes(self, call.grid, 3);
    const auto tally = static_cast<Tally>(tally_number);
    const Index* groups = call.items<const Index>(group_array, call.count);
    Index* counts = call.items<Index>(array, call.parts * counts_in(tally, axes));
    call.run([&](const auto& pieces, Workers& workers) {
      count_neighbors(pieces, axes, groups, is_mask, tally, counts, workers);
    });
  });

  type.def("add_products", [](const Bound& self, nb::handle origin_array, nb::handle array) {
    Method call(self);
    const Axes axes = connected_axes(self, call.grid, 3);
    const Index size = static_cast<Index>(axes.size());
    const Index* origins = call.items<const Index>(origin_array, call.count * size);
    double* sums = call.items<double>(array, call.parts * size * (size + 1) / 2);
    call.run([&](const auto& pieces, Workers& workers) {
      add_products(pieces, axes, origins, sums, workers);
    });
  });

  type.def("find_spans", [](const Bound& self, nb::handle place_array, nb::handle array) {
    Method call(self);
    const Axes axes = connected_axes(self, call.grid, 2);
    const Index* places = call.items<const Index>(place_array, call.count);
    const Index count = length_of(array);
    Span* spans = call.items<Span>(array, count);
    call.run([&](const auto& pieces, Workers& workers) {
      find_spans(pieces, axes, places, spans, count, workers);
    });
  });

  type.def("add_squares", [](const Bound& self, nb::handle image_array, nb::handle center_array,
                             nb::handle array) {
    Method call(self);
    const View image = call.numbers(image_array);
    const double* centers = call.items<const double>(center_array, call.count);
    double* sums = call.items<double>(array, call.parts);
    call.run([&](const auto& pieces, Workers& workers) {
      add_squares(pieces, image, centers, sums, workers);
    });
  });

  type.def("add_weighted", [](const Bound& self, nb::handle image_array, nb::handle weight_array,
                              nb::handle array) {
    Method call(self);
    const View image = call.numbers(image_array), weights = call.numbers(weight_array);
    require(weights.kind == Kind::kFloat && weights.item_size == 8, "weights in float64");
    Weighted* sums = call.items<Weighted>(array, call.parts);
    call.run([&](const auto& pieces, Workers& workers) {
      add_weighted(pieces, image, weights, sums, workers);
    });
  });

  type.def("gather_values",
           [](const Bound& self, nb::handle image_array, nb::handle place_array, nb::handle array) {
             Method call(self);
             const View image = call.numbers(image_array);
             Index* places = call.items<Index>(place_array, call.count);
             const Index count = length_of(array);
             Byte* values = call.items<Byte>(array, count * image.item_size);
             call.run([&](const auto& pieces, Workers& workers) {
               gather_values(pieces, image, places, values, count, workers);
             });
           });
}

// These take only their threads from the layout.
void bind_lists(nb::module_& module) {
  module.def("find_eigenvalues", [](nb::tuple layout, nb::handle matrix_array, int rows,
                                    nb::handle array) {
    Call call(layout);
    require(rows == 2 || rows == 3, "two or three rows");
    const Index count = length_of(array);
    const double* matrices = call.items<const double>(matrix_array, count * rows * (rows + 1) / 2);
    double* eigenvalues = call.items<double>(array, count * rows);
    call.run(
        [&](Workers& workers) { find_eigenvalues(matrices, count, rows, eigenvalues, workers); });
  });

  module.def("mark_corners",
             [](nb::tuple layout, nb::handle spans, nb::handle offsets, nb::handle array) {
               Call call(layout);
               const SpanLists lists = read_spans(call, spans, offsets);
               Byte* marks = call.items<Byte>(array, 2 * length_of(spans));
               call.run([&](Workers& workers) { mark_corners(lists, marks, workers); });
             });

  module.def("measure_hulls", [](nb::tuple layout, nb::handle spans, nb::handle offsets,
                                 nb::handle side_array, nb::handle array) {
    Call call(layout);
    const SpanLists lists = read_spans(call, spans, offsets);
    const double* sides = call.items<const double>(side_array, 2 * lists.count);
    HullSize* sizes = call.items<HullSize>(array, lists.count);
    call.run([&](Workers& workers) { measure_hulls(lists, sides, sizes, workers); });
  });

  module.def("find_middles", [](nb::tuple layout, nb::handle value_array, nb::handle offset_array,
                                nb::handle array) {
    Call call(layout);
    const Buffer numbers(value_array, PyBUF_RECORDS_RO);
    const Kind kind = kind_of(numbers.format[0]);  // which refuses a byte order
    const Index size = numbers.itemsize, count = length_of(offset_array) - 1;
    require(kind != Kind::kFloat || size > 2, "native numbers");
    Byte* values = call.items<Byte>(value_array, length_of(value_array) * size);
    const Index* offsets = read_offsets(call, offset_array, length_of(value_array));
    Byte* middles = call.items<Byte>(array, 2 * count * size);
    call.run([&](Workers& workers) {
      find_middles(values, kind, size, offsets, count, middles, workers);
    });
  });
}

nb::bytes contacts_of(nb::tuple layout, nb::handle open_array, nb::handle alike,
                      const std::vector<Index>& strides) {
  Call call(layout);
  const Word* open = call.mask(open_array);
  const auto equality = call.link_rule(alike);
  require(equality && equality->view.channels == 1, "one channel");
  require(!wraps(call.grid), "no wrap");
  require(strides.size() == call.grid.outer.size() + 1, "a stride an axis");
  const Diagonals diagonals(call.grid, nullptr);
  const std::vector<Word> records = call.run([&](Workers& workers) {
    return count_contacts(diagonals.straight(), open, *equality, strides, workers);
  });
  return as_bytes(records);
}

// The walks stay inside an image only if it has a frame of zeros.
bool is_framed(const Byte* image, Index item_size, Index rows, Index width) {
  const auto are_zeros = [&](Index first, Index count) {
    const Byte* const bytes = image + first * item_size;
    return std::all_of(bytes, bytes + count * item_size, std::logical_not<>());
  };
  for (Index row = 1; row < rows; ++row) {
    if (!are_zeros(row * width - 1, 2)) return false;
  }
  return are_zeros(0, width) && are_zeros((rows - 1) * width, width);
}

// It takes only its threads from the layout.
nb::tuple outlines_of(nb::tuple layout, nb::handle array, Index count) {
  Call call(layout);
  const Buffer numbers(array, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT);
  require(numbers.ndim == 2 && numbers.len && kind_of(numbers.format[0]) == Kind::kUnsigned,
          "rows of unsigned numbers");
  const auto* const image = static_cast<const Byte*>(numbers.buf);
  const Index size = numbers.itemsize, rows = numbers.shape[0], width = numbers.shape[1];
  require(count >= 0 && is_framed(image, size, rows, width), "a count, and a frame of zeros");
  const Outlines outlines = call.run(
      [&](Workers& workers) { return trace_outlines(image, size, rows, width, count, workers); });
  return nb::make_tuple(as_bytes(outlines.corners), as_bytes(outlines.rings),
                        as_bytes(outlines.polygons));
}

}  // namespace

void bind_shapes(nb::module_& module, nb::class_<Bound>& type) {
  bind_methods(type);
  bind_lists(module);
  module.def("count_contacts", contacts_of);
  module.def("trace_outlines", outlines_of);
}

}  // namespace floodplane
