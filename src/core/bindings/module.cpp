#include "bindings/call.hpp"
#include "runtime/cpu.hpp"

// NB_MODULE pastes its argument, so the name that CMake gives has to be expanded first.
#define FLOODPLANE_DEFINE_MODULE(name, variable) NB_MODULE(name, variable)

FLOODPLANE_DEFINE_MODULE(FLOODPLANE_MODULE, module) {
  module.def("cpu_has_avx2", floodplane::cpu_has_avx2);
  floodplane::bind_kernels(module);
  floodplane::bind_spread(module);
  floodplane::bind_shortcuts(module);
  floodplane::bind_pieces(module);
  floodplane::bind_levels(module);
  floodplane::bind_basins(module);
  floodplane::bind_boards(module);
}
