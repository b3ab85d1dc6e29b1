"""Writing a table as CSV or TSV. Each different value in a column is spelled once, by NumPy."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from floodplane._io.checked_file import CheckedFile
from floodplane._types import Array

BATCH_ROWS = 1 << 16
# A spreadsheet runs a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: Mapping[str, Array], path: Path, separator: str) -> None:
    rows = len(next(iter(table.values()), ()))
    header = separator.encode().join(_as_field(name, separator) for name in table)
    with CheckedFile(path) as file:
        file.write(header + b"\r\n")
        for start in range(0, rows, BATCH_ROWS):
            batch = [column[start : start + BATCH_ROWS] for column in table.values()]
            file.write(_lines(batch, separator))


def _lines(columns: list[Array], separator: str) -> bytes:
    """Lay the fields side by side, padded with zero bytes, and then take those out."""
    if any(column.dtype.kind == "O" for column in columns):  # one long outline would pad them all
        spelled = [_spelled(column, separator).tolist() for column in columns]
        return b"".join(
            separator.encode().join(row) + b"\r\n" for row in zip(*spelled, strict=True)
        )
    fields = []
    for number, column in enumerate(columns, 1):
        values, which = np.unique(column, return_inverse=True)
        ending = b"\r\n" if number == len(columns) else separator.encode()
        texts = np.strings.add(_spelled(values, separator).astype("S"), ending)
        texts = texts.astype(f"S{np.strings.str_len(texts).max()}")
        fields.append(texts[which].view(np.uint8).reshape(len(column), -1))
    lines = np.hstack(fields)
    return bytes(lines[lines != 0])


def _spelled(values: Array, separator: str) -> Array:
    """Spell values as bytes. A geometry becomes its well-known text."""
    if values.dtype.kind in "UO":
        return np.array([_as_field(str(value), separator) for value in values.tolist()], object)
    if values.dtype.kind == "M":
        return np.datetime_as_string(values, "auto").astype("S")
    return values.astype("S")


def _as_field(text: str, separator: str) -> bytes:
    """Quote a text, and keep a spreadsheet from running it. None runs one character, a symbol."""
    if len(text) > 1 and text.startswith(_FORMULA_STARTS):
        text = f"'{text}"
    if not text or separator in text or '"' in text or "\n" in text or "\r" in text:
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="backslashreplace")
