// Loops over boards that are lists of rows. Their cells are any Python objects, so to make an array
// of them would take longer than a flood that looks only at the cells that it comes to.
#include <algorithm>
#include <functional>
#include <utility>

#include "bindings/call.hpp"

namespace floodplane {
namespace {

nb::object checked(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

bool checked(int answer) {
  if (answer < 0) throw nb::python_error();
  return answer != 0;
}

Index first_odd_row(nb::handle board) {
  Index index = 0;
  std::size_t width = 0;
  for (nb::handle row : board) {
    if (!PyList_Check(row.ptr()) && !PyTuple_Check(row.ptr()) && !PyUnicode_Check(row.ptr()))
      return index;
    if (index == 0) width = nb::len(row);
    if (nb::len(row) != width) return index;
    ++index;
  }
  return -1;
}

bool repeats_a_row(nb::handle board) {
  std::vector<PyObject*> rows;
  rows.reserve(nb::len(board));
  for (nb::handle row : board) rows.push_back(row.ptr());
  std::sort(rows.begin(), rows.end(), std::less<>());
  return std::adjacent_find(rows.begin(), rows.end()) != rows.end();
}

// A scanline flood. It paints copies of the rows, which no cell's `__eq__` can resize meanwhile.
class Recoloring {
 public:
  Recoloring(nb::handle board, Index row, Index column)
      : board_(board), height_(static_cast<Index>(nb::len(board))), rows_(nb::len(board)) {
    require(row >= 0 && row < height_, "a cell inside");
    width_ = static_cast<Index>(nb::len(checked(PySequence_GetItem(board.ptr(), row))));
    require(column >= 0 && column < width_, "a cell inside");
    value_ = nb::borrow(PyList_GET_ITEM(row_at(row).cells.ptr(), column));
    is_nan_ = differs_from_itself(value_.ptr());
    spans_.push_back({row, column, column + 1});
  }

  nb::dict changed_rows(nb::handle color) {
    nb::dict changed;
    while (!spans_.empty()) {
      const auto [index, first, end] = spans_.back();
      spans_.pop_back();
      if (index < 0 || index >= height_) continue;
      Row& row = row_at(index);
      for (Index column = first; column < end; ++column) {
        if (!paint(row, column, color)) continue;
        Index start = column++;
        while (start > 0 && paint(row, start - 1, color)) --start;
        while (column < width_ && paint(row, column, color)) ++column;
        spans_.push_back({index - 1, start, column});
        spans_.push_back({index + 1, start, column});
        if (!std::exchange(row.is_changed, true)) changed[nb::int_(index)] = row.cells;
      }
    }
    return changed;
  }

 private:
  struct Row {
    nb::object cells;
    std::vector<bool> is_tested;
    bool is_changed = false;
  };

  struct Span {
    Index row, start, stop;
  };

  static bool differs_from_itself(PyObject* cell) {
    return checked(PyObject_IsTrue(checked(PyObject_RichCompare(cell, cell, Py_NE)).ptr()));
  }

  Row& row_at(Index index) {
    Row& row = rows_.data()[index];
    if (!row.cells.is_valid()) {
      row.cells = checked(PySequence_List(checked(PySequence_GetItem(board_.ptr(), index)).ptr()));
      require(PyList_GET_SIZE(row.cells.ptr()) == width_, "rows of one length");
      row.is_tested.resize(static_cast<std::size_t>(width_));
    }
    return row;
  }

  // Paints a cell if it has the old value and was not tested before.
  bool paint(Row& row, Index column, nb::handle color) {
    auto is_tested = row.is_tested.begin() + column;
    if (*is_tested) return false;
    *is_tested = true;
    PyObject* cell = PyList_GET_ITEM(row.cells.ptr(), column);
    const bool is_open = is_nan_ ? differs_from_itself(cell)
                                 : checked(PyObject_RichCompareBool(cell, value_.ptr(), Py_EQ));
    if (is_open) PyList_SetItem(row.cells.ptr(), column, color.inc_ref().ptr());
    return is_open;
  }

  nb::handle board_;
  Index height_, width_;
  std::vector<Row> rows_;
  nb::object value_;
  bool is_nan_;
  std::vector<Span> spans_;  // of cells that are still to be tested
};

}  // namespace

void bind_boards(nb::module_& module) {
  module.def("first_odd_row", first_odd_row);
  module.def("repeats_a_row", repeats_a_row);
  module.def(
      "recolored_rows",
      [](nb::handle board, Index row, Index column, nb::handle color) {
        return Recoloring(board, row, column).changed_rows(color);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace floodplane
