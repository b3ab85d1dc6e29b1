#include "pieces/pieces.hpp"

#include "bindings/call.hpp"
#include "runtime/simd.hpp"

namespace floodplane {

namespace {

// Both builds can be loaded at once, and nanobind wants a type of its own from each.
template <bool kBuild>
struct PiecesOfBuild {
  nb::tuple layout;
  Pieces all;
};
using Bound = PiecesOfBuild<kVectorBuild>;

}  // namespace

void bind_pieces(nb::module_& module) {
  nb::class_<Bound>(module, "Pieces")
      .def(
          "__init__",
          [](Bound* self, nb::tuple layout, nb::handle open_array, nb::handle alike) {
            Call call(layout);
            const Word* open = call.mask(open_array);
            const auto link_rule = call.link_rule(alike);
            Pieces all = call.run([&](Workers& workers) {
              return Pieces(call.grid, open, links_or_null(call.grid, link_rule, workers).get(),
                            workers);
            });
            new (self) Bound{layout, std::move(all)};
          },
          nb::arg(), nb::arg(), nb::arg().none())
      .def_prop_ro("count", [](const Bound& self) { return self.all.count(); })
      .def("look_up",
           [](const Bound& self, nb::handle array) {
             Call call(self.layout);
             const Index count = static_cast<Index>(nb::len(array));
             Index* positions = call.items<Index>(array, count);
             call.run([&](Workers&) {
               for (Index* entry = positions; entry < positions + count; ++entry) {
                 require(*entry >= 0 && *entry >> 6 < call.grid.size(), "positions inside");
                 *entry = self.all.at(*entry);
               }
             });
           })
      .def("measure",
           [](const Bound& self, nb::handle array) {
             Call call(self.layout);
             Index* sizes = call.items<Index>(array, self.all.count());
             call.run([&](Workers& workers) { self.all.measure(sizes, workers); });
           })
      .def("find_holding",
           [](const Bound& self, nb::handle cells, nb::handle array) {
             Call call(self.layout);
             const Word* mask = call.mask(cells);
             Byte* found = call.items<Byte>(array, self.all.count());
             call.run([&](Workers& workers) { self.all.find_holding(mask, found, workers); });
           })
      .def("select",
           [](const Bound& self, nb::handle array, nb::handle out) {
             Call call(self.layout);
             const Byte* chosen = call.items<const Byte>(array, self.all.count());
             Word* mask = call.out_mask(out);
             call.run([&](Workers& workers) { self.all.select(chosen, mask, workers); });
           })
      .def("values_around",
           [](const Bound& self, nb::handle image_array, nb::handle value_array,
              nb::handle distinct_array) {
             Call call(self.layout);
             const View image = call.view(image_array);
             Byte* values = call.items<Byte>(value_array, self.all.count() * image.item_size);
             Byte* distinct = call.items<Byte>(distinct_array, self.all.count());
             call.run([&](Workers& workers) {
               self.all.values_around(image, values, distinct, workers);
             });
           })
      .def("paint", [](const Bound& self, nb::handle chosen_array, nb::handle value_array,
                       nb::handle out_array) {
        Call call(self.layout);
        const View out = call.out_view(out_array);
        const Byte* chosen = call.items<const Byte>(chosen_array, self.all.count());
        const Byte* values = call.items<const Byte>(value_array, self.all.count() * out.item_size);
        require(out.channels == 1, "one channel");
        call.run([&](Workers& workers) { self.all.paint(chosen, values, out, workers); }, false);
      });
}

}  // namespace floodplane
