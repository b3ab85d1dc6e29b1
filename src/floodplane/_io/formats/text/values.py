"""Turn the fields of a layout into an array of symbols, numbers or truth values."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from floodplane._errors import note
from floodplane._io.errors import FormatError
from floodplane._io.formats.text import fields
from floodplane._io.formats.text.layout import TextLayout
from floodplane._types import Array

_WHAT_CELLS_ARE = "a cell is one symbol or a number"


def read_symbols(layout: TextLayout, width: int) -> Array | None:
    """The cells as they are written, or None unless each is one character."""
    rows = []
    for row in layout:
        if layout.separator != fields.PACKED or "\\" in row:
            cells = _quick_split(layout, row)
            symbol = {field: layout.content(field) for field in set(cells)}
            if any(len(cell) != 1 for cell in symbol.values()):
                return None
            row = "".join(map(symbol.__getitem__, cells))
        if not row.isprintable():
            raise first_fault(layout, str.isprintable, "cannot be seen; delete or replace it")
        rows.append(row)
    return np.array(rows, f"U{width}").view("U1").reshape(len(rows), width)


def read_values(layout: TextLayout, width: int, decimal_mark: str) -> Array:
    """The cells as bool, as int64 if all are written as integers, or else as float64."""

    def truth(cell: str) -> bool:
        return fields.BOOLEANS[cell.lower()]

    def integer(cell: str) -> int:
        return int(_plain(cell))

    def real(cell: str) -> float:
        if cell.lower() in fields.MISSING and (cell or not layout.nesting):
            return math.nan
        return float(_plain(cell).replace(decimal_mark, "."))

    for convert, dtype in ((truth, bool), (integer, np.int64), (integer, np.uint64), (real, float)):
        try:
            return _convert(layout, width, convert, np.dtype(dtype), decimal_mark)
        except (KeyError, ValueError):
            continue
        except OverflowError:
            if dtype is np.uint64:
                _refuse_huge_integers(layout)
    raise _explain(layout, real)


def find_decimal_mark(layout: TextLayout) -> str:
    """A point or a comma. A mark that may as well group thousands is an error."""
    if layout.separator != ",":
        rows = list(layout)
    elif '"' in layout.text:
        rows = [";".join(layout.split(row)) for row in layout]
    else:
        return "."
    mark = "," if any("," in row for row in rows) else "."
    if mark == "," and any("." in row for row in rows):
        cause = "has a comma where others have a point; use one decimal mark and no thousands marks"
        if any(re.search(r"\d,\d", row) for row in rows):
            raise first_fault(layout, lambda cell: not re.search(r"\d,\d", cell), cause)
    if (mark == "," or layout.separator == ";") and _may_group_thousands(rows, mark):
        if any(re.search(r"(?<![\d,.])\d++(?![,.])", row) for row in rows):
            cause = (
                f"may have a decimal mark or a thousands mark; delete every {mark!r} if it groups "
                "thousands, or else add a 0 to the end of this number"
            )
            raise first_fault(layout, lambda cell: mark not in cell, cause)
        if mark == ",":
            note("commas are read as decimal marks")
    return mark


def first_fault(layout: TextLayout, is_sound: Callable[[str], bool], cause: str) -> FormatError:
    """The error for the first cell that is not sound."""
    for index, row in enumerate(layout):
        cells = layout.split(row)
        if faulty := {field for field in set(cells) if not is_sound(layout.content(field))}:
            column = next(i for i, field in enumerate(cells) if field in faulty)
            cell = layout.content(cells[column])
            shown = repr(cell[:30]) + "..." * (len(cell) > 30) if cell else "an empty cell"
            if re.fullmatch("[\u2018-\u201e].+[\u2018-\u201e]", cell):
                cause = "has curly quotes; replace them with straight ones"
            return layout.error(index, column, f"{shown} {cause}")
    return layout.error(0, 0, f"a cell {cause}")


def _quick_split(layout: TextLayout, row: str) -> list[str]:
    """The fields of a row, perhaps without their padding."""
    if layout.separator == fields.SPACES and '"' not in row and "'" not in row:
        return row.split()
    return layout.split(row)


def _plain(cell: str) -> str:
    if "_" in cell:  # Python alone reads 1_2 as twelve
        raise ValueError(cell)
    return cell.replace("\N{MINUS SIGN}", "-")


def _convert(
    layout: TextLayout, width: int, convert: Callable[[str], Any], dtype: np.dtype[Any], mark: str
) -> Array:
    values = np.empty((len(layout.rows), width), dtype)
    builtin = {"i": int, "u": int, "f": float}.get(dtype.kind)
    swap_mark = mark == "," and layout.separator != ","
    for out, row in zip(values, layout, strict=True):
        cells = _quick_split(layout, row.replace(",", ".") if swap_mark else row)
        # Most rows hold bare numbers, which the built-ins read with no Python code in between.
        if builtin and "_" not in row:
            try:
                out[:] = np.fromiter(map(builtin, cells), dtype, width)
                continue
            except ValueError:
                pass
        value = {field: convert(layout.content(field)) for field in set(cells)}
        out[:] = np.fromiter(map(value.__getitem__, cells), dtype, width)
    return values


def _refuse_huge_integers(layout: TextLayout) -> None:
    """In a grid of integers alone, rounding to float64 could merge two labels."""
    cells = {layout.content(field) for row in layout for field in layout.split(row)}
    if all(re.fullmatch(r"[-+]?\d+", cell) for cell in cells):
        cause = "does not fit a 64-bit integer; end it with .0 to have it rounded"
        raise first_fault(layout, lambda c: len(c) < 21 and -(2**63) <= int(c) < 2**63, cause)


def _may_group_thousands(rows: list[str], mark: str) -> bool:
    """Whether there are marks, and each has three digits after it and one to three before."""
    proof_of_decimals = re.compile(rf"[{mark}](?:(?!\d{{3}}(?![\deE]))|(?<!\d.)|(?<=\b0.))|\d{{4}}")
    return any(mark in row for row in rows) and not any(map(proof_of_decimals.search, rows))


def _explain(layout: TextLayout, real: Callable[[str], float]) -> FormatError:
    """Blame the first cell that is not of the kind that most of the first and last rows are."""

    def is_number(cell: str) -> bool:
        try:
            real(cell)
        except ValueError:
            return False
        return True

    kinds: list[tuple[Callable[[str], bool], str]] = [
        (is_number, "is not a number; write it plainly, as in -1234.5, or as nan if missing"),
        (lambda cell: len(cell) == 1, f"is not one symbol; {_WHAT_CELLS_ARE}"),
        (lambda cell: cell.lower() in fields.BOOLEANS, "is not true or false, as the others are"),
    ]
    ends = [layout.text[slice(*layout.rows[index])] for index in (0, -1)]
    sample = [layout.content(field) for row in ends for field in layout.split(row)[:1000]]
    is_sound, cause = max(kinds, key=lambda kind: sum(map(kind[0], sample)))
    if not any(map(is_sound, sample)):
        cause = f"is no cell; {_WHAT_CELLS_ARE}"
    return first_fault(layout, is_sound, cause)
