"""Write cells as text: into the text that they were read from, or afresh."""

import functools
import math
import re
from typing import Any

import numpy as np

from floodplane._errors import note
from floodplane._io.errors import FormatError
from floodplane._io.formats.text import fields
from floodplane._io.formats.text.grid import TextGrid
from floodplane._symbols import codes_of
from floodplane._types import Array, Mask

_CACHE_SIZE = 1 << 16
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def rewrite(grid: TextGrid, cells: Array) -> bytes:
    """The grid's own text, with only the cells that differ in `cells` written anew."""
    layout = grid.layout
    changed = _changed(grid.cells, cells).reshape(len(layout.rows), -1)
    cells = cells.reshape(changed.shape)
    speller = _Speller(grid)
    pieces: list[str] = []
    done = 0
    for index in np.flatnonzero(changed.any(axis=1)).tolist():
        start, stop = layout.rows[index]
        columns = np.flatnonzero(changed[index])
        row = speller.respell_row(layout.text[start:stop], columns, cells[index, columns])
        pieces += layout.text[done:start], row
        done = stop
    return grid.encoding.encode("".join([*pieces, layout.text[done:]]))


def suits(grid: TextGrid, suffix: str) -> bool:
    """Whether a file with this ending may be written in the grid's style."""
    layout = grid.layout
    if suffix == grid.suffix:
        return True
    if suffix == ".json":
        return not grid.suffix and bool(layout.nesting)
    allowed = {".csv": (",", ";", "|"), ".tsv": ("\t",)}.get(suffix)
    return allowed is None or (not layout.nesting and layout.separator in allowed)


def compose(cells: Array, suffix: str) -> bytes:
    """Cells that have no style of their own, in the plainest one for a file's ending."""
    if cells.dtype.kind == "S":
        cells = np.strings.decode(cells, "latin-1")
    if cells.dtype.kind == "b":
        cells = cells.astype(np.uint8)
    if suffix == ".json":
        import json

        return (json.dumps(cells.tolist(), ensure_ascii=False) + "\n").encode()
    if cells.ndim > 2:
        raise FormatError(
            f"lines of text hold two axes, and this grid has shape {cells.shape}; "
            "write a .json or .npy file"
        )
    if cells.dtype.kind in "iu" and cells.shape[1:] == (1,) and suffix not in _SEPARATORS:
        note("one column of digits would be read back as packed rows; a .csv file would not")
    separator = _SEPARATORS.get(suffix, fields.PACKED if cells.dtype.kind == "U" else fields.SPACES)
    rows = (separator.join(_spell_row(row, separator)) + "\n" for row in np.atleast_2d(cells))
    return "".join(rows).encode()


def _spell_row(row: Array, separator: str) -> list[str]:
    if row.dtype.kind == "U":
        symbols = row.tolist()
        spelling = {symbol: _bare_symbol(symbol, separator) for symbol in set(symbols)}
        return [spelling[symbol] for symbol in symbols]
    # NumPy alone knows the shortest spelling of a float32, and Python is quicker at the rest.
    return list(map(str, row if row.dtype.kind == "f" and row.itemsize < 8 else row.tolist()))


def _bare_symbol(symbol: str, separator: str) -> str:
    _check_symbol(symbol)
    if separator == fields.PACKED or symbol not in f" ,;\"'{separator}":
        return symbol
    return "'\"'" if symbol == '"' else f'"{symbol}"'


def _check_symbol(symbol: str) -> None:
    if len(symbol) != 1 or not symbol.isprintable():
        raise FormatError(f"{symbol!r} cannot be a cell; give one visible character")


def _changed(old: Array, new: Array) -> Mask:
    if old.dtype == new.dtype == "U1":
        return np.asarray(codes_of(old) != codes_of(new))
    widened = old.dtype.kind in "iu" and new.dtype.kind in "iuf"
    if old.dtype.kind != new.dtype.kind and not widened:
        return np.ones(old.shape, bool)  # a mask of the grid, which shares no cell with it
    return np.asarray((old != new) & ((old == old) | (new == new)))


class _Speller:
    """Spells a new value as the grid spells its own."""

    def __init__(self, grid: TextGrid) -> None:
        self.grid = grid
        self.layout = layout = grid.layout
        first_row = next(iter(layout))
        self.sample = [layout.content(field) for field in layout.split(first_row)[:100]]
        self.decimals = {
            len(match[1] or "")
            for cell in self.sample
            if (match := re.fullmatch(r"[-+]?\d*(?:[.,](\d*))?", cell)) and cell
        }
        # Columns are lined up if padding makes every row as long as the next.
        self.is_aligned = len({stop - start for start, stop in layout.rows}) == 1 and any(
            "  " in row and "\n" not in row for row in layout
        )

        self.respell = functools.lru_cache(_CACHE_SIZE)(self._respell)
        self.spell_bare = functools.lru_cache(_CACHE_SIZE)(functools.partial(self._respell, "0"))

    def respell_row(self, row: str, columns: Array, values: Array) -> str:
        """The row with `values` in those `columns`."""
        cells = self.layout.split(row)
        if values.dtype.kind != "U" and self._is_bare(row):
            # With no padding or quotes to keep, the many different old numbers do not matter.
            spellings = list(map(self.spell_bare, values.tolist()))
        else:
            old = map(cells.__getitem__, columns.tolist())
            spellings = list(map(self.respell, old, values.tolist()))
        for column, spelling in zip(columns.tolist(), spellings, strict=True):
            cells[column] = spelling
        return fields.join(cells, self.layout.separator)

    def _is_bare(self, row: str) -> bool:
        separator = self.layout.separator
        padding = " \t\r\n\"'".replace(separator, "")
        return separator != fields.SPACES and not any(char in row for char in padding)

    def _respell(self, field: str, value: Any) -> str:
        """The field that holds `value`, with the padding and quotes of the one it replaces."""
        is_packed = self.layout.separator == fields.PACKED
        old = field if is_packed else field.strip()
        quote = "" if is_packed else fields.quote_of(old)
        if isinstance(value, str):
            new = self._symbol(value, self.layout.content(field), quote)
        else:
            new = self._number(value)
            quote = quote or '"' * (self.layout.separator == "," and "," in new)
            if is_packed and len(new) > 1:
                raise FormatError(
                    f"{new} does not fit a grid of packed digits; write a .csv or .json file"
                )
            new = quote + new + quote
        if is_packed:
            return new
        before, _, after = field.partition(old) if old else (field, "", "")
        if self.is_aligned and not before.strip(" "):
            before = " " * max(len(before) + len(old) - len(new), min(len(before), 1))
        return before + new + after

    def _symbol(self, symbol: str, old: str, quote: str) -> str:
        _check_symbol(symbol)
        case = self.grid.letter_case
        if symbol.isascii() and (case == "lower" or (case == "mixed" and old.islower())):
            symbol = symbol.lower()
        if self.layout.nesting:
            if not quote and self.layout.separator != fields.PACKED:
                return symbol if symbol.isalnum() else self._symbol(symbol, old, '"')
            mark = quote or self.layout.text[self.layout.rows[0][0] - 1]
            return quote + "\\" * (symbol in ("\\", mark)) + symbol + quote
        if quote and symbol != quote:
            return quote + symbol + quote
        return _bare_symbol(symbol, self.layout.separator)

    def _number(self, value: float) -> str:
        if isinstance(value, bool):
            like = self.sample[0]
            if like.lower() not in fields.BOOLEANS:
                return str(int(value))
            word = str(value)
            return word.upper() if like.isupper() else word.lower() if like.islower() else word
        if isinstance(value, int):
            return str(value)
        if not math.isfinite(value):
            # These spellings are the ones that Python, JavaScript, R and pandas all read.
            return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        spelling = repr(value)
        if len(self.decimals) == 1 and float(fixed := f"{value:.{min(self.decimals)}f}") == value:
            spelling = fixed
        elif 0 in self.decimals:
            spelling = spelling.removesuffix(".0")
        return spelling.replace(".", self.grid.decimal_mark)
