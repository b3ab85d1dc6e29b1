#include "bindings/call.hpp"
#include "spread/nearby.hpp"
#include "spread/offsets.hpp"

namespace floodplane {

void bind_spread(nb::module_& module) {
  module.def(
      "flood_nearby",
      [](nb::tuple layout, nb::list given, nb::handle alike, const std::vector<Index>& seeds,
         Index visits, Index most_cells) -> nb::object {
        Call call(layout);
        const auto conditions = call.conditions(given);
        const auto link_rule = call.link_rule(alike);
        for (Index seed : seeds) require(seed >= 0 && seed >> 6 < call.grid.size(), "seeds inside");
        const auto region = call.run([&](Workers& workers) {
          return flood_nearby(call.grid, conditions, link_rule ? &*link_rule : nullptr, seeds,
                              {visits, most_cells}, workers);
        });
        if (!region) return nb::none();
        return nb::bytes(region->data(), region->size() * sizeof(SparseWord));
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg());

  module.def(
      "spread",
      [](nb::tuple layout, nb::handle open_array, nb::handle reached_array, nb::handle alike,
         nb::tuple given_effort) {
        Call call(layout);
        const Word* open = call.mask(open_array);
        Word* reached = call.out_mask(reached_array);
        const auto link_rule = call.link_rule(alike);
        const Effort effort = read_effort(given_effort);
        call.run([&](Workers& workers) {
          const auto links = links_or_null(call.grid, link_rule, workers);
          spread({call.grid, open, links.get()}, reached, effort, workers);
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());

  module.def("spread_by_offsets", [](nb::tuple layout, nb::list given, nb::handle open_array,
                                     nb::handle reached_array) {
    Call call(layout);
    std::vector<Step> steps;
    for (nb::handle item : given) {
      const nb::object allowed = item[1];
      steps.push_back({nb::cast<std::vector<Index>>(item[0]),
                       allowed.is_none() ? nullptr : call.mask(allowed)});
      require(steps.back().offset.size() == call.grid.outer.size() + 1, "an offset an axis");
    }
    const Word* open = call.mask(open_array);
    Word* reached = call.out_mask(reached_array);
    call.run(
        [&](Workers& workers) { spread_by_offsets(call.grid, steps, open, reached, workers); });
  });
}

}  // namespace floodplane
