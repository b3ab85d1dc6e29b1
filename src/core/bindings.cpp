// The only file that knows of Python. _core.pyi documents these functions.
//
// The caller has checked the user's arguments. The checks here only make sure that a mistake in
// the caller raises an error and does not touch memory that is not an array's.
#include <nanobind/nanobind.h>
#include <nanobind/stl/vector.h>

#include <deque>
#include <stdexcept>

#include "advance.hpp"
#include "components.hpp"
#include "cpu.hpp"
#include "depressions.hpp"
#include "dilate.hpp"
#include "edges.hpp"
#include "likeness.hpp"
#include "nearby.hpp"
#include "offsets.hpp"
#include "paint.hpp"
#include "select.hpp"
#include "simd.hpp"
#include "unite.hpp"

namespace nb = nanobind;

namespace floodplane {
namespace {

void require(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(std::string("floodplane's core expected ") + what);
}

// Lets other Python threads run while it lives.
class Unlocked {
 public:
  Unlocked() { state_ = PyEval_SaveThread(); }
  ~Unlocked() { lock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

  // Runs Python's signal handlers, and returns whether one raised an exception.
  static bool signal_raised() {
    lock();
    const bool raised = PyErr_CheckSignals() != 0;
    state_ = PyEval_SaveThread();
    return raised;
  }

 private:
  // As it shuts down, Python before 3.14 ends a daemon thread that asks for the lock by unwinding
  // its stack, which would abort the process here. Waiting for the exit is what 3.14 does.
  static void lock() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

  static inline thread_local PyThreadState* state_ = nullptr;
};

Kind kind_of(char code) {
  if (code == '?') return Kind::kBool;
  if (std::strchr("efd", code)) return Kind::kFloat;
  if (std::strchr("bhilq", code)) return Kind::kSigned;
  require(std::strchr("BHILQ", code), "an array of numbers");
  return Kind::kUnsigned;
}

class Buffer : public Py_buffer {
 public:
  Buffer(nb::handle array, int flags) {
    if (PyObject_GetBuffer(array.ptr(), this, flags) != 0) throw nb::python_error();
  }
  ~Buffer() { PyBuffer_Release(this); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
};

// The arguments of one call, whose arrays it keeps alive and in place.
class Call {
 public:
  explicit Call(const nb::tuple& layout)
      : grid(read_grid(layout)),
        threads_(nb::cast<int>(layout[4])),
        shares_cpus_(nb::cast<bool>(layout[5])) {}

  const Grid grid;

  template <class T>
  T* items(nb::handle array, Index count) {
    const int flags = PyBUF_C_CONTIGUOUS | (std::is_const_v<T> ? 0 : PyBUF_WRITABLE);
    const Buffer& buffer = buffers_.emplace_back(array, flags);
    require(buffer.len == count * Index{sizeof(T)}, "an array of another size");
    return static_cast<T*>(buffer.buf);
  }

  const Word* plane(nb::handle array) { return items<const Word>(array, grid.size()); }
  Word* out_plane(nb::handle array) { return items<Word>(array, grid.size()); }

  // The array has the grid's axes, and may have one more for channels.
  View view(nb::handle array, int flags = PyBUF_RECORDS_RO) {
    const Buffer& buffer = buffers_.emplace_back(array, flags);
    const int last = static_cast<int>(grid.outer.size());
    const bool has_channels = buffer.ndim == last + 2;
    require((has_channels || buffer.ndim == last + 1) && buffer.shape[last] == grid.width &&
                std::equal(grid.outer.begin(), grid.outer.end(), buffer.shape),
            "an array of the grid's shape");
    View view{static_cast<Byte*>(buffer.buf),
              kind_of(buffer.format[std::strlen(buffer.format) - 1]),
              buffer.itemsize,
              buffer.format[0] == '>' || buffer.format[0] == '!',
              buffer.strides[last],
              has_channels ? buffer.shape[last + 1] : 1,
              has_channels ? buffer.strides[last + 1] : 0,
              {}};
    for (int axis = last; axis-- > 0;)
      view.add_outer_axis(buffer.shape[axis], buffer.strides[axis]);
    return view;
  }

  View out_view(nb::handle array) { return view(array, PyBUF_RECORDS); }

  std::vector<Condition> conditions(const nb::list& given) {
    std::vector<Condition> all;
    for (nb::handle item : given) {
      Condition condition{view(item[0]), {}, nb::cast<bool>(item[2])};
      const auto bounds = nb::cast<std::vector<Word>>(item[1]);
      require(static_cast<Index>(bounds.size()) == 4 * condition.view.channels,
              "two ranges a channel");
      for (std::size_t k = 0; k < bounds.size(); k += 2) {
        condition.ranges.push_back({bounds[k], bounds[k + 1]});
      }
      all.push_back(std::move(condition));
    }
    return all;
  }

  std::optional<Likeness> likeness(nb::handle given) {
    if (given.is_none()) return std::nullopt;
    Likeness likeness{view(given[0]), nb::cast<std::vector<Word>>(given[1])};
    require(static_cast<Index>(likeness.tolerances.size()) == likeness.view.channels,
            "a tolerance a channel");
    return likeness;
  }

  // Runs kernel(job) without the interpreter's lock.
  template <class Kernel>
  auto run(Kernel kernel, bool interruptible = true) {
    try {
      const Unlocked unlocked;
      Job job(threads_, shares_cpus_, interruptible ? Unlocked::signal_raised : nullptr);
      return kernel(job);
    } catch (const Interrupted&) {
      throw nb::python_error();
    }
  }

 private:
  static Grid read_grid(const nb::tuple& layout) {
    auto shape = nb::cast<std::vector<Index>>(layout[0]);
    require(!shape.empty() && *std::min_element(shape.begin(), shape.end()) > 0, "some cells");
    return Grid(std::move(shape), nb::cast<Word>(layout[1]), nb::cast<Word>(layout[2]),
                nb::cast<int>(layout[3]));
  }

  int threads_;
  bool shares_cpus_;
  std::deque<Buffer> buffers_;
};

std::unique_ptr<Word[]> links_or_null(const Grid& grid, const std::optional<Likeness>& likeness,
                                      Job& job) {
  return likeness ? link_planes(grid, *likeness, job) : nullptr;
}

void bind_select_and_spread(nb::module_& module) {
  module.def("select", [](nb::tuple layout, nb::list given, nb::list given_strays, nb::handle out) {
    Call call(layout);
    const auto conditions = call.conditions(given);
    const auto strays = call.conditions(given_strays);
    Word* plane = call.out_plane(out);
    return call.run([&](Job& job) { return select(call.grid, conditions, strays, plane, job); });
  });

  module.def(
      "flood_nearby",
      [](nb::tuple layout, nb::list given, nb::handle alike, const std::vector<Index>& seeds,
         Index budget) -> nb::object {
        Call call(layout);
        const auto conditions = call.conditions(given);
        const auto likeness = call.likeness(alike);
        for (Index seed : seeds) require(seed >= 0 && seed >> 6 < call.grid.size(), "seeds inside");
        const auto region = call.run([&](Job& job) {
          return flood_nearby(call.grid, conditions, likeness ? &*likeness : nullptr, seeds, budget,
                              job);
        });
        if (!region) return nb::none();
        return nb::bytes(region->data(), region->size() * sizeof(SparseWord));
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());

  module.def("find_first", [](nb::tuple layout, nb::list given) {
    Call call(layout);
    const auto conditions = call.conditions(given);
    return call.run([&](Job& job) { return find_first(call.grid, conditions, job); });
  });

  module.def("advance", [](nb::tuple layout, nb::handle open_array, nb::handle reached_array,
                           int most_sweeps, double least_gain, double visits_per_gain,
                           Index least_visits) {
    Call call(layout);
    const Word* open = call.plane(open_array);
    Word* reached = call.out_plane(reached_array);
    const Effort effort{most_sweeps, least_gain, visits_per_gain, least_visits};
    return call.run([&](Job& job) { return advance(call.grid, open, reached, effort, job); });
  });

  module.def(
      "unite",
      [](nb::tuple layout, nb::handle open_array, nb::handle reached_array, nb::handle alike,
         Index most_narrow_labels) {
        Call call(layout);
        const Word* open = call.plane(open_array);
        Word* reached = call.out_plane(reached_array);
        const auto likeness = call.likeness(alike);
        call.run([&](Job& job) {
          const auto links = links_or_null(call.grid, likeness, job);
          unite({call.grid, open, links.get()}, reached, most_narrow_labels, job);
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
                       allowed.is_none() ? nullptr : call.plane(allowed)});
      require(steps.back().offset.size() == call.grid.outer.size() + 1, "an offset an axis");
    }
    const Word* open = call.plane(open_array);
    Word* reached = call.out_plane(reached_array);
    call.run([&](Job& job) { spread_by_offsets(call.grid, steps, open, reached, job); });
  });

  module.def("write_edges", [](nb::tuple layout, Word axes, nb::handle out_array) {
    Call call(layout);
    Word* out = call.out_plane(out_array);
    call.run([&](Job& job) { write_edges(call.grid, axes, out, job); });
  });

  module.def("dilate", [](nb::tuple layout, nb::handle cells, nb::handle out_array) {
    Call call(layout);
    const Word* plane = call.plane(cells);
    Word* out = call.out_plane(out_array);
    call.run([&](Job& job) { dilate(call.grid, plane, out, job); });
  });

  module.def(
      "fill_depressions",
      [](nb::tuple layout, nb::handle surface_array, nb::handle outlet_array, nb::handle void_array,
         nb::handle out_array, bool out_is_new, Index most_narrow_cells) {
        Call call(layout);
        const View surface = call.view(surface_array);
        const Word* outlets = call.plane(outlet_array);
        const Word* voids = call.plane(void_array);
        const View out = call.out_view(out_array);
        require(out.item_size == surface.item_size, "arrays of one dtype");
        return call.run([&](Job& job) {
          return fill_depressions(call.grid, surface, outlets, voids, out, out_is_new,
                                  most_narrow_cells, job);
        });
      });
}

// Painting a caller's array cannot be interrupted, so that it is never left half written.
void bind_paint(nb::module_& module) {
  module.def("paint",
             [](nb::tuple layout, nb::handle cells, nb::bytes given, nb::handle out_array) {
               Call call(layout);
               const Word* plane = call.plane(cells);
               const View out = call.out_view(out_array);
               const Byte* value = call.items<const Byte>(given, out.cell_size());
               call.run([&](Job& job) { paint(call.grid, plane, value, out, job); }, false);
             });

  module.def("paint_sparse", [](nb::tuple layout, nb::bytes region, nb::bytes given,
                                nb::handle out_array) {
    Call call(layout);
    const View out = call.out_view(out_array);
    const Byte* value = call.items<const Byte>(given, out.cell_size());
    const Index words = call.grid.words;
    for (std::size_t k = 0; k + sizeof(SparseWord) <= region.size(); k += sizeof(SparseWord)) {
      const auto word = read<SparseWord>(region.c_str() + k);
      require(word.position >= 0 && word.position < call.grid.size(), "words inside");
      paint_word(out, word.position / words, word.position % words, word.cells, value);
    }
  });

  module.def("paint_copy", [](nb::tuple layout, nb::handle cells, nb::bytes given,
                              nb::handle source_array, nb::handle out_array, bool interruptible) {
    Call call(layout);
    const Word* plane = call.plane(cells);
    const View source = call.view(source_array);
    const View out = call.out_view(out_array);
    if (!out.has_packed_rows() || !source.has_packed_rows()) return false;
    require(source.cell_size() == out.cell_size(), "arrays of one dtype");
    const Byte* value = call.items<const Byte>(given, out.cell_size());
    call.run([&](Job& job) { paint_copy(call.grid, plane, value, source, out, job); },
             interruptible);
    return true;
  });

  module.def("paint_both", [](nb::tuple layout, nb::handle cells, nb::bytes given,
                              nb::bytes given_rest, nb::handle out_array, bool interruptible) {
    Call call(layout);
    const Word* plane = call.plane(cells);
    const View out = call.out_view(out_array);
    if (!out.has_packed_rows()) return false;
    const Byte* value = call.items<const Byte>(given, out.cell_size());
    const Byte* rest = call.items<const Byte>(given_rest, out.cell_size());
    call.run([&](Job& job) { paint_both(call.grid, plane, value, rest, out, job); }, interruptible);
    return true;
  });
}

// Both builds can be loaded at once, and nanobind wants a type of its own from each.
template <bool kBuild>
struct BuildsComponents {
  nb::tuple layout;
  Components all;
};
using Bound = BuildsComponents<kVectorBuild>;

void bind_components(nb::module_& module) {
  nb::class_<Bound>(module, "Components")
      .def(
          "__init__",
          [](Bound* self, nb::tuple layout, nb::handle open_array, nb::handle alike) {
            Call call(layout);
            const Word* open = call.plane(open_array);
            const auto likeness = call.likeness(alike);
            Components all = call.run([&](Job& job) {
              return Components(call.grid, open, links_or_null(call.grid, likeness, job).get(),
                                job);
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
             call.run([&](Job&) {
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
             call.run([&](Job& job) { self.all.measure(sizes, job); });
           })
      .def("find_holding",
           [](const Bound& self, nb::handle cells, nb::handle array) {
             Call call(self.layout);
             const Word* plane = call.plane(cells);
             Byte* found = call.items<Byte>(array, self.all.count());
             call.run([&](Job& job) { self.all.find_holding(plane, found, job); });
           })
      .def("select",
           [](const Bound& self, nb::handle array, nb::handle out) {
             Call call(self.layout);
             const Byte* chosen = call.items<const Byte>(array, self.all.count());
             Word* plane = call.out_plane(out);
             call.run([&](Job& job) { self.all.select(chosen, plane, job); });
           })
      .def("survey",
           [](const Bound& self, nb::handle image_array, nb::handle value_array,
              nb::handle variety_array) {
             Call call(self.layout);
             const View image = call.view(image_array);
             Byte* values = call.items<Byte>(value_array, self.all.count() * image.item_size);
             Byte* variety = call.items<Byte>(variety_array, self.all.count());
             call.run([&](Job& job) { self.all.survey(image, values, variety, job); });
           })
      .def("paint", [](const Bound& self, nb::handle chosen_array, nb::handle value_array,
                       nb::handle out_array) {
        Call call(self.layout);
        const View out = call.out_view(out_array);
        const Byte* chosen = call.items<const Byte>(chosen_array, self.all.count());
        const Byte* values = call.items<const Byte>(value_array, self.all.count() * out.item_size);
        require(out.channels == 1, "one channel");
        call.run([&](Job& job) { self.all.paint(chosen, values, out, job); }, false);
      });
}

}  // namespace
}  // namespace floodplane

// NB_MODULE pastes its argument, so the name that CMake gives has to be expanded first.
#define FLOODPLANE_DEFINE_MODULE(name, variable) NB_MODULE(name, variable)

FLOODPLANE_DEFINE_MODULE(FLOODPLANE_MODULE, module) {
  module.def("cpu_has_avx2", floodplane::cpu_has_avx2);
  floodplane::bind_select_and_spread(module);
  floodplane::bind_paint(module);
  floodplane::bind_components(module);
}
