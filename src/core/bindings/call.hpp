// What every binding shares. This folder alone knows of Python; _core.pyi documents its functions.
//
// The caller has checked the user's arguments. The checks here only make sure that a mistake in
// the caller raises an error and does not touch memory that is not an array's.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/vector.h>

#include <deque>
#include <optional>
#include <stdexcept>

#include "kernels/links.hpp"
#include "kernels/paint.hpp"
#include "kernels/select.hpp"
#include "spread/spread.hpp"

namespace floodplane {

namespace nb = nanobind;

inline void require(bool holds, const char* what) {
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

inline Kind kind_of(char code) {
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

  const Word* mask(nb::handle array) { return items<const Word>(array, grid.size()); }
  Word* out_mask(nb::handle array) { return items<Word>(array, grid.size()); }

  std::vector<SparseWord> sparse_mask(const nb::bytes& given) const {
    std::vector<SparseWord> words(given.size() / sizeof(SparseWord));
    std::copy_n(given.c_str(), words.size() * sizeof(SparseWord),
                reinterpret_cast<char*>(words.data()));
    for (const auto& [position, cells] : words) {
      require(cells && position >= 0 && position < grid.size(), "words inside, with cells");
    }
    return words;
  }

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

  std::optional<LinkRule> link_rule(nb::handle given) {
    if (given.is_none()) return std::nullopt;
    LinkRule link_rule{view(given[0]), nb::cast<std::vector<Word>>(given[1])};
    require(static_cast<Index>(link_rule.tolerances.size()) == link_rule.view.channels,
            "a tolerance a channel");
    return link_rule;
  }

  // Runs kernel(workers) without the interpreter's lock.
  template <class Kernel>
  auto run(Kernel kernel, bool interruptible = true) {
    try {
      const Unlocked unlocked;
      Workers workers(threads_, shares_cpus_, interruptible ? Unlocked::signal_raised : nullptr);
      return kernel(workers);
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

inline Scratch<Word> links_or_null(const Grid& grid, const std::optional<LinkRule>& link_rule,
                                   Workers& workers) {
  return link_rule ? link_masks(grid, *link_rule, workers) : nullptr;
}

inline Effort read_effort(const nb::tuple& given) {
  return {nb::cast<Index>(given[0]),  nb::cast<int>(given[1]),   nb::cast<double>(given[2]),
          nb::cast<double>(given[3]), nb::cast<Index>(given[4]), nb::cast<Index>(given[5])};
}

void bind_kernels(nb::module_& module);
void bind_spread(nb::module_& module);
void bind_shortcuts(nb::module_& module);
void bind_pieces(nb::module_& module);
void bind_levels(nb::module_& module);
void bind_basins(nb::module_& module);
void bind_boards(nb::module_& module);

}  // namespace floodplane
