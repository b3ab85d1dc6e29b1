"""Parse bytes into a grid that remembers how it was written."""

import math
from dataclasses import dataclass

import numpy as np

from floodplane._io.errors import FormatError, note
from floodplane._io.formats.text.encoding import Encoding, decode
from floodplane._io.formats.text.layout import TextLayout
from floodplane._io.formats.text.limits import MAX_FILE_BYTES, TOO_LARGE
from floodplane._io.formats.text.lines import find_lines
from floodplane._io.formats.text.literal import find_literal
from floodplane._io.formats.text.values import (
    find_decimal_mark,
    first_fault,
    read_symbols,
    read_values,
)
from floodplane._symbols import codes_of, upper_case
from floodplane._types import Array

_TABLES = (".csv", ".tsv")
_BYTES_PER_CELL = 8


@dataclass(frozen=True)
class TextGrid:
    cells: Array
    """Numbers, truth values, or symbols with their letters in upper case."""
    layout: TextLayout
    encoding: Encoding
    suffix: str
    decimal_mark: str = "."
    is_lower_case: bool | None = None
    """Whether its letters are all lower case or all upper case. None for both or neither."""


def parse(
    data: bytes, suffix: str = "", alphabet: str | None = None, max_bytes: int | None = None
) -> TextGrid:
    """Read a grid, or raise `FormatError`. With an `alphabet`, its cells must be those symbols."""
    check_size(len(data))
    text, encoding = decode(data)
    layout = find_literal(text) or find_lines(text, alphabet, suffix in _TABLES)
    shape = layout.shape()
    if max_bytes is not None and math.prod(shape) * _BYTES_PER_CELL > max_bytes:
        raise FormatError(
            f"its {math.prod(shape):,} cells are over the limit of {max_bytes:,} bytes; "
            "raise it with --max-bytes"
        )
    written = read_symbols(layout, shape[-1])
    symbols = None if written is None else upper_case(written)
    if alphabet and (
        symbols is None or not np.isin(codes_of(symbols), list(alphabet.encode())).all()
    ):
        known = {*alphabet, *alphabet.lower()}
        raise first_fault(layout, known.__contains__, f"is not one of {', '.join(alphabet)}")
    if written is None or symbols is None:
        mark = find_decimal_mark(layout)
        values = read_values(layout, shape[-1], mark)
        _refuse_labels(layout, values)
        return TextGrid(values.reshape(shape), layout, encoding, suffix, mark)
    codes = codes_of(symbols)
    if alphabet is None and codes.min() >= ord("0") and codes.max() <= ord("9"):
        return TextGrid(codes.astype(np.int64).reshape(shape) - ord("0"), layout, encoding, suffix)
    case = _is_lower_case(codes_of(written), codes, warn=alphabet is None)
    return TextGrid(symbols.reshape(shape), layout, encoding, suffix, is_lower_case=case)


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise FormatError(
            f"it is over the limit of {MAX_FILE_BYTES >> 30} GiB of text; {TOO_LARGE}"
        )


def _is_lower_case(written: Array, upper: Array, warn: bool) -> bool | None:
    small = written != upper
    capital = (written >= ord("A")) & (written <= ord("Z"))
    if small.any() != capital.any():
        return bool(small.any())
    if warn and small.any() and np.isin(upper[small], written[capital]).any():
        note("a letter's upper and lower case are read as one symbol")
    return None


def _refuse_labels(layout: TextLayout, values: Array) -> None:
    """pandas numbers rows and columns by default, and those numbers would pass for cells."""
    if (
        layout.nesting
        or min(values.shape) < 2
        or layout.content(layout.split(next(iter(layout)))[0])
    ):
        return
    if all(
        (np.diff(labels) == 1).all() and labels[0] in (0, 1)
        for labels in (values[0, 1:], values[1:, 0])
    ):
        cause = (
            "the first row and column look like labels; save the grid without them, "
            "or write nan here if they are cells"
        )
        raise layout.error(0, 0, cause)
