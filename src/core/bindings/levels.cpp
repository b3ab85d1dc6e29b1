#include "bindings/call.hpp"
#include "levels/depressions.hpp"

namespace floodplane {

void bind_levels(nb::module_& module) {
  module.def(
      "fill_depressions",
      [](nb::tuple layout, nb::handle surface_array, nb::handle outlet_array, nb::handle void_array,
         nb::handle out_array, bool out_is_new, Index most_32_bit_cells) {
        Call call(layout);
        const View surface = call.view(surface_array);
        const Word* outlets = call.mask(outlet_array);
        const Word* voids = call.mask(void_array);
        const View out = call.out_view(out_array);
        require(out.item_size == surface.item_size, "arrays of one dtype");
        return call.run([&](Workers& workers) {
          return fill_depressions(call.grid, surface, outlets, voids, out, out_is_new,
                                  most_32_bit_cells, workers);
        });
      });
}

}  // namespace floodplane
