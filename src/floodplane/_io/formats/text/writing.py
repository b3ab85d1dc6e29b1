"""Write cells as text: into the text that they were read from, or afresh."""

import functools
import json
import math
import re
from collections.abc import Sequence

import numpy as np

from floodplane._errors import of_open
from floodplane._io.errors import FormatError
from floodplane._io.formats.text import fields
from floodplane._io.formats.text.encoding import encode
from floodplane._io.formats.text.errors import UNDECODED
from floodplane._io.formats.text.grid import TextGrid
from floodplane._symbols import codes_of
from floodplane._types import Array, Mask


def to_bytes(cells: Array, suffix: str, like: TextGrid | None = None) -> bytes:
    """Write cells in the style of the grid that they came from, unless `suffix` asks otherwise."""
    if like and like.cells.shape == cells.shape and _suits(like, suffix):
        return _rewrite(like, cells)
    if cells.dtype.kind in "Sb":
        cells = np.strings.decode(cells, "latin-1") if cells.dtype.kind == "S" else cells.view("u1")
    if suffix == ".json":
        return (json.dumps(cells.tolist(), ensure_ascii=False) + "\n").encode()
    if cells.ndim > 2:
        raise FormatError(f"lines cannot hold the shape {cells.shape}; write a .json or .npy file")
    usual = fields.PACKED if cells.dtype.kind == "U" else fields.SPACES
    separator = {".csv": ",", ".tsv": "\t"}.get(suffix, usual)
    # A comma keeps one column of whole numbers from being read back as packed digits.
    is_column = cells.dtype.kind in "iu" and cells.shape[1:] == (1,) and separator == fields.SPACES
    spell = functools.cache(lambda symbol: _bare_symbol(symbol, separator))
    # NumPy alone knows the shortest spelling of a float32, and Python is quicker at the rest.
    rows = (row if row.dtype in ("f2", "f4") else row.tolist() for row in np.atleast_2d(cells))
    lines = (separator.join(map(spell if cells.dtype.kind == "U" else str, row)) for row in rows)
    end = ",\n" if is_column else "\n"
    return "".join(line + end for line in lines).encode()


def _suits(grid: TextGrid, suffix: str) -> bool:
    if suffix == grid.suffix or suffix not in (".csv", ".tsv", ".json"):
        return True
    if grid.layout.nesting:
        return suffix == ".json" and not grid.suffix
    return grid.layout.separator in {".csv": (",", ";", "|"), ".tsv": ("\t",)}.get(suffix, ())


def _bare_symbol(symbol: str, separator: str) -> str:
    """Spell a symbol, in quotes only if it would pass for padding, a quote or a separator."""
    if len(symbol) != 1 or not fields.plain(symbol).isprintable():
        raise FormatError(f"{symbol!r} cannot be a cell; give one visible character")
    if separator == fields.PACKED or fields.plain(symbol) not in f" ,;\"'{separator}":
        return symbol
    return "'\"'" if symbol == '"' else f'"{symbol}"'


def _rewrite(grid: TextGrid, cells: Array) -> bytes:
    """Return the grid's own text, with only the cells that differ written anew."""
    layout, speller = grid.layout, _Speller(grid)
    changed = _changed(grid.cells, cells).reshape(len(layout.rows), -1)
    cells = cells.reshape(changed.shape)
    codes = _plain_codes(cells, changed)
    pieces: list[str] = []
    done = 0
    for index in np.flatnonzero(changed.any(axis=1)).tolist():
        start, stop = layout.rows[index]
        row = layout.text[start:stop]
        if codes is not None and (places := speller.plain_places(row)):
            octets = np.frombuffer(bytearray(row, "ascii"), np.uint8)
            octets[places] = np.where(changed[index], codes[index], octets[places])
            row = octets.tobytes().decode()
        else:
            columns = np.flatnonzero(changed[index])
            row = speller.row(row, columns.tolist(), cells[index, columns].tolist())
        pieces += layout.text[done:start], row
        done = stop
    return encode("".join([*pieces, layout.text[done:]]), grid.codec)


def _plain_codes(cells: Array, changed: Mask) -> Array | None:
    """Return the cells as ASCII codes, if each changed one is a letter or a digit."""
    if cells.dtype.kind == "U" and cells.itemsize == 4:
        codes = np.minimum(codes_of(cells), 255).astype(np.uint8)
    elif cells.dtype.kind in "iu":
        codes = np.where((cells >= 0) & (cells <= 9), cells + ord("0"), 0).astype(np.uint8)
    else:
        return None
    return codes if np.where(changed, codes, np.uint8(ord("0"))).tobytes().isalnum() else None


def _changed(old: Array, new: Array) -> Mask:
    if old.dtype.kind == new.dtype.kind == "U" and new.itemsize == old.itemsize:
        old, new = codes_of(old), codes_of(new)  # which compare many times faster
    is_widened = old.dtype.kind in "iu" and new.dtype.kind in "iuf"
    if old.dtype.kind != new.dtype.kind and not is_widened:
        return np.ones(old.shape, bool)  # a mask of the grid, which shares no cell with it
    return np.asarray((old != new) & (old.dtype.kind != "f" or (old == old) | (new == new)))


class _Speller:
    """Spells a new value as the grid spells its own."""

    def __init__(self, grid: TextGrid) -> None:
        self.grid, self.layout = grid, (layout := grid.layout)
        self.sample = layout.some_cells(layout[0])
        numbers = (re.fullmatch(r"[-+]?\d*(?:[.,](\d*))?", cell) for cell in self.sample)
        self.decimals = {len(number[1] or "") for number in numbers if number}
        # Columns are lined up if padding makes every row as long as the next.
        is_even = len({stop - start for start, stop in layout.rows}) == 1
        self.is_aligned = is_even and any("  " in row and "\n" not in row for row in layout)
        self.field = functools.lru_cache(1 << 16)(self._field)
        self.bare_field = functools.lru_cache(1 << 16)(functools.partial(self._field, "0"))
        self.padding = " \t\r\n\"'".replace(layout.separator, "")

    def plain_places(self, row: str) -> slice | None:
        """Find a row's cells, if a letter or a digit can take the place of each just as it is."""
        if not row.isascii() or (self.grid.is_board and row != row.upper()):
            return None
        return fields.places_of_symbols(row, self.layout.separator)

    def row(self, row: str, columns: list[int], values: Sequence[str | float]) -> str:
        """Return the row with `values` in those `columns`."""
        cells = fields.split(row, separator := self.layout.separator)
        is_bare = separator != fields.SPACES and not any(map(row.__contains__, self.padding))
        if is_bare and row.isascii() and not isinstance(values[0], str):
            # With no padding or quotes to keep, the many different old numbers do not matter.
            spellings = map(self.bare_field, values)
        else:
            spellings = map(self.field, [cells[column] for column in columns], values)
        for column, spelling in zip(columns, spellings, strict=True):
            cells[column] = spelling
        return fields.join(cells, separator, row)

    def _field(self, field: str, value: str | float) -> str:
        """Make the field for `value`, with the padding and quotes of the one it replaces."""
        is_packed = self.layout.separator in (fields.PACKED, fields.STRING)
        old = field if is_packed else field.strip()
        quotes = old[0] + old[-1] if fields.is_quoted(old) else ""
        if isinstance(value, str):
            new = self._symbol(value, self.layout.content(field), quotes)
        else:
            new = self._number(value)
            if is_packed and len(new) > 1:
                raise FormatError(f"{new} does not fit a packed grid; write a .csv or .json file")
            if not quotes and self.layout.separator == "," and "," in new:
                quotes = '""'
            new = quotes[:1] + new + quotes[1:]
        before, _, after = field.partition(old) if old else (field, "", "")
        if self.is_aligned and not is_packed and not before.strip(" "):
            before = " " * max(len(before) + len(old) - len(new), min(len(before), 1))
        return before + new + after

    def _symbol(self, symbol: str, old: str, quotes: str) -> str:
        layout = self.layout
        symbol = symbol.lower() if self.grid.is_board and old.islower() else symbol
        bare = _bare_symbol(symbol, layout.separator)
        if not symbol.isascii() and UNDECODED.search(layout.text):
            raise FormatError(f"it is not UTF-8; to write {symbol!r}, give ", of_open("encoding"))
        if not layout.nesting:
            return quotes[0] + symbol + quotes[1] if quotes and symbol not in quotes else bare
        if layout.separator != fields.STRING and not symbol.isalnum():
            quotes = quotes or '""'
        mark = quotes[:1] or layout.text[layout.rows[0][0] - 1]
        escaped = "\\" + symbol if symbol in ("\\", mark) else symbol
        return quotes[:1] + escaped + quotes[1:]

    def _number(self, value: float) -> str:
        like = "".join(self.sample[:1])
        if isinstance(value, bool) and like.lower() in fields.BOOLEANS:
            word = str(value)
            return word.upper() if like.isupper() else word.lower() if like.islower() else word
        if isinstance(value, int):
            return str(int(value))
        if not math.isfinite(value):
            # These spellings are the ones that Python, JavaScript, R and pandas all read.
            return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        spelling = repr(value)
        if len(self.decimals) == 1 and float(fixed := f"{value:.{min(self.decimals)}f}") == value:
            spelling = fixed
        elif 0 in self.decimals:
            spelling = spelling.removesuffix(".0")
        return spelling.replace(".", self.grid.decimal_mark)
