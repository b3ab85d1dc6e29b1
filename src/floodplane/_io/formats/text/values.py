"""Turn the fields of a layout into an array of symbols, numbers or truth values."""

import contextlib
import math
import re
from collections.abc import Callable

import numpy as np

from floodplane._io.formats.text import fields
from floodplane._io.formats.text.layout import TextLayout
from floodplane._types import Array

# So many are converted together. One cell that is no bare number slows only those with it.
_CELLS_AT_ONCE = 1 << 12

# A table that turns each digit into 0, and into ? all that has no place in a row of integers.
_FORMS = re.sub(rb"[^-+0 \t,;|]", b"?", re.sub(rb"\d", b"0", bytes(range(256))))


def read_symbols(layout: TextLayout, width: int) -> Array | None:
    """Read the cells as they are written. Return None unless each is one character."""
    rows = []
    for row in layout:
        if not isinstance(cells := fields.quick_split(row, layout.separator), str):
            symbol = {field: layout.content(field) for field in set(cells)}
            if any(len(cell) != 1 for cell in symbol.values()):
                return None
            cells = "".join(map(symbol.__getitem__, cells))
        rows.append(cells)
    return np.array(rows, f"U{width}").view("U1").reshape(len(rows), width)


def read_values(layout: TextLayout, width: int, decimal_mark: str) -> Array:
    """Read the cells as bool, as 64-bit integers if all are written so, or else as float64."""

    def real(cell: str) -> float:
        is_missing = cell.lower() in fields.MISSING and (cell or not layout.nesting)
        return math.nan if is_missing else float(_digits(cell).replace(decimal_mark, "."))

    def is_real(cell: str) -> bool:
        with contextlib.suppress(ValueError):
            real(cell)
            return True
        return False

    with contextlib.suppress(KeyError):
        return _convert(layout, width, bool, lambda cell: fields.BOOLEANS[cell.lower()])
    for dtype in (np.int64, np.uint64):
        with contextlib.suppress(ValueError, OverflowError):
            return _convert(layout, width, dtype, lambda cell: int(_digits(cell)))
    cells = (field for row in layout for field in fields.split(row, layout.separator))
    if all(re.fullmatch(r"[-+]?\d+", fields.content(field)) for field in cells):
        cause = "does not fit a 64-bit integer; end it with .0 to have it rounded"
        layout.check(lambda cell: abs(real(cell)) < 2**63, cause)  # or two labels could merge
    with contextlib.suppress(ValueError):
        return _convert(layout, width, float, real)
    cause = "has a space between its thousands; delete it, or put a separator in its place"
    layout.check(lambda cell: not fields.has_spaced_thousands(cell), cause)
    last = layout.some_cells(layout[-1])
    if sum(len(cell) == 1 for cell in last) > sum(map(is_real, last)):
        layout.check(lambda cell: len(cell) == 1, "is not one symbol, as the others are")
    layout.check(is_real, "is not a number; write it as in -1234.5, or as nan if it is missing")
    raise AssertionError("one of the checks finds the cell")


def find_decimal_mark(layout: TextLayout) -> str:
    """Choose a point or a comma. A mark that may as well group thousands is an error."""
    if layout.separator != ",":
        rows = list(layout)
    elif '"' in layout.text:
        rows = [";".join(fields.split(row, ",")) for row in layout]
    else:
        return "."
    mark = "," if any("," in row for row in rows) else "."
    if mark == "," and any("." in row for row in rows):
        cause = "has a comma where others have a point; use one decimal mark and no thousands marks"
        layout.check(lambda cell: not re.search(r"\d,\d", cell), cause)
    if (mark == "," or layout.separator == ";") and any(mark in row for row in rows):
        decimal = re.compile(rf"[{mark}](?:(?!\d{{3}}(?![\deE]))|(?<!\d.)|(?<=\b0.))|\d{{4}}")
        whole = re.compile(r"(?<![\d.])\d++(?!\.)")
        if not any(map(decimal.search, rows)) and (mark == "," or any(map(whole.search, rows))):
            cause = f"may have a decimal mark or a thousands mark; delete every {mark!r} if it "
            cause += "groups thousands, or else add a 0 to the end of this number"
            layout.check(lambda cell: mark not in cell, cause)
    return mark


def _digits(cell: str) -> str:
    return fields.plain(cell).replace("_", "?")  # Python alone reads 1_2 as twelve


def _convert(layout: TextLayout, width: int, dtype: type, convert: Callable[[str], float]) -> Array:
    values: Array = np.empty((len(layout.rows), width), dtype)
    separator, step = layout.separator, max(1, _CELLS_AT_ONCE // width)
    for first in range(0, len(values), step):
        rows = [layout.text[start:stop] for start, stop in layout.rows[first : first + step]]
        rows = rows if separator == "," else [row.replace(",", ".") for row in rows]
        if (numbers := _bare_numbers(rows, separator, dtype)) is not None:
            values[first : first + step] = numbers
            continue
        for out, row in zip(values[first:], rows, strict=False):
            cells = fields.quick_split(row, separator)
            value = {field: convert(layout.content(field)) for field in set(cells)}
            out[:] = np.fromiter(map(value.__getitem__, cells), dtype, width)
    return values


def _bare_numbers(rows: list[str], separator: str, dtype: type) -> Array | None:
    """Let NumPy read some rows, as it can most. Return None unless all is plainly numbers."""
    if dtype is bool or separator in (fields.PACKED, fields.STRING):
        return None
    if not all(row.isascii() and row.strip() for row in rows):
        return None
    rows = [row.replace("\r", " ").replace("\n", " ") for row in rows]
    if dtype is not float:
        # Before version 2.3, NumPy rounds what is no integer of the dtype.
        forms = " ".join(rows).encode().translate(_FORMS)
        if b"?" in forms or b"0" * 19 in forms or dtype is not np.int64:
            return None
    try:
        delimiter = None if separator == fields.SPACES else separator
        return np.loadtxt(rows, dtype, comments=None, delimiter=delimiter, ndmin=2)
    except ValueError:
        return None
