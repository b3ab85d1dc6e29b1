"""Parse bytes into a grid that remembers how it was written."""

import math
from dataclasses import dataclass

import numpy as np

from floodplane._errors import note
from floodplane._io.errors import FormatError
from floodplane._io.formats.text.encoding import Encoding, decode
from floodplane._io.formats.text.fields import PACKED
from floodplane._io.formats.text.layout import TextLayout, error_at
from floodplane._io.formats.text.limits import MAX_FILE_BYTES, TOO_LARGE
from floodplane._io.formats.text.lines import find_lines
from floodplane._io.formats.text.literal import find_literal
from floodplane._io.formats.text.titles import below_titles
from floodplane._io.formats.text.values import (
    find_decimal_mark,
    first_fault,
    read_symbols,
    read_values,
)
from floodplane._symbols import codes_of, upper_case
from floodplane._types import Array, Mask

_TABLES = (".csv", ".tsv")
_BYTES_PER_CELL = 8


@dataclass(frozen=True)
class TextGrid:
    cells: Array
    """Numbers, truth values, or symbols. Given a `letter_case`, their letters are capitals."""
    layout: TextLayout
    encoding: Encoding
    suffix: str
    decimal_mark: str = "."
    letter_case: str | None = None
    """As a `Raster` has it."""


def parse(
    data: bytes,
    suffix: str = "",
    alphabet: str | None = None,
    max_bytes: int | None = None,
    title_lines: int | None = None,
    match_case: bool = False,
) -> TextGrid:
    """Read a grid, or raise `FormatError`. With an `alphabet`, its cells must be those symbols."""
    check_size(len(data))
    text, encoding = decode(data)
    start = None if title_lines is None else below_titles(text, title_lines)
    layout = find_literal(text, start or 0) or find_lines(text, start, alphabet, suffix in _TABLES)
    shape = layout.shape()
    if max_bytes is not None and math.prod(shape) * _BYTES_PER_CELL > max_bytes:
        raise FormatError(
            f"its {math.prod(shape):,} cells are over the limit of {max_bytes:,} bytes; "
            "raise it with --max-bytes"
        )
    symbols = read_symbols(layout, shape[-1])
    if alphabet:
        known = {*alphabet, *alphabet.lower()}
        if symbols is None or not np.isin(codes_of(symbols), list(map(ord, known))).all():
            raise first_fault(layout, known.__contains__, f"is not one of {', '.join(alphabet)}")
    mark, case = ".", None
    if symbols is None:
        mark = find_decimal_mark(layout)
        cells = read_values(layout, shape[-1], mark)
    elif not alphabet and _is_between(symbols, "0", "9").all():
        cells = codes_of(symbols).astype(np.int64) - ord("0")
    elif match_case:
        cells = symbols
    else:
        cells, case = upper_case(symbols), _letter_case(symbols, warn=not alphabet)
    if cells.dtype.kind in "iuf":
        _check_labels(layout, cells)
    return TextGrid(cells.reshape(shape), layout, encoding, suffix, mark, case)


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise FormatError(
            f"it is over the limit of {MAX_FILE_BYTES >> 30} GiB of text; {TOO_LARGE}"
        )


def _is_between(symbols: Array, first: str, last: str) -> Mask:
    return (codes_of(symbols) >= ord(first)) & (codes_of(symbols) <= ord(last))


def _letter_case(symbols: Array, warn: bool) -> str | None:
    small, capital = _is_between(symbols, "a", "z"), _is_between(symbols, "A", "Z")
    if not (small.any() and capital.any()):
        return "lower" if small.any() else "upper" if capital.any() else None
    if warn and np.isin(codes_of(upper_case(symbols[small])), codes_of(symbols[capital])).any():
        note("a letter's two cases are read as one symbol; --match-case tells them apart")
    return "mixed"


def _check_labels(layout: TextLayout, values: Array) -> None:
    """pandas and R number the rows by default, and those numbers would pass for cells."""
    if layout.nesting or layout.separator == PACKED or min(values.shape) < 2:
        return
    text, start = layout.text, layout.rows[0][0]
    has_corner = layout.content(layout.split(next(iter(layout)))[0])
    if not has_corner and _are_counting(values[0, 1:]) and _are_counting(values[1:, 0]):
        cause = (
            "the first row and column look like labels; save the grid without them, "
            "or write nan here if they are cells"
        )
        raise error_at(text, start, cause)
    header = text[:start].rstrip("\r\n").rpartition("\n")[2]
    if header.lstrip('"').startswith(layout.separator) and _are_counting(values[:, 0]):
        note("the first column is read as cells; if it numbers the rows, save the grid without it")


def _are_counting(numbers: Array) -> bool:
    return bool((np.diff(numbers) == 1).all() and numbers[0] in (0, 1))
