"""Writing a table as CSV or TSV. Each different value in a column is spelled once, by NumPy."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from floodplane._io.checked_file import CheckedFile
from floodplane._types import Array

BATCH_ROWS = 1 << 16
# A spreadsheet runs a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: Mapping[str, Array], path: Path, separator: str) -> None:
    rows = len(next(iter(table.values()), ()))
    header = separator.encode().join(_as_fields(table, separator))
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
        return np.array(_as_fields(map(str, values.tolist()), separator), object)
    if values.dtype.kind == "M":
        return np.datetime_as_string(values, "auto").astype("S")
    return values.astype("S")


def _as_fields(texts: Iterable[str], separator: str) -> list[bytes]:
    """Quote each text as a field, by having the csv module write it as a row of its own."""
    rows: list[str] = []
    writer = csv.writer(SimpleNamespace(write=rows.append), delimiter=separator)
    writer.writerows([_as_text(text)] for text in texts)
    return [row.removesuffix("\r\n").encode(errors="backslashreplace") for row in rows]


def _as_text(text: str) -> str:
    """Keep a spreadsheet from running a text. None runs one character, which may be a symbol."""
    return f"'{text}" if len(text) > 1 and text.startswith(_FORMULA_STARTS) else text
