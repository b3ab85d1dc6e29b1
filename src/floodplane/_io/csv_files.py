"""Writing a table as CSV. Each different value in a column is spelled once, by NumPy."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from floodplane._io.checked_file import CheckedFile
from floodplane._types import Array

BATCH_ROWS = 1 << 16
# A spreadsheet runs a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: Mapping[str, Array], path: Path) -> None:
    rows = len(next(iter(table.values())))
    with CheckedFile(path) as file:
        file.write(",".join(table).encode() + b"\r\n")
        for start in range(0, rows, BATCH_ROWS):
            file.write(_lines([column[start : start + BATCH_ROWS] for column in table.values()]))


def _lines(columns: list[Array]) -> bytes:
    """Fields are laid side by side, padded with zero bytes, which are then taken out."""
    fields = []
    for column in columns:
        values, which = np.unique(column, return_inverse=True)
        texts = (
            np.array([_as_text(text) for text in values]) if values.dtype.kind == "U" else values
        )
        texts = np.strings.add(texts.astype("S"), b"\r\n" if column is columns[-1] else b",")
        texts = texts.astype(f"S{np.strings.str_len(texts).max()}")
        fields.append(texts[which].view(np.uint8).reshape(len(column), -1))
    lines = np.hstack(fields)
    return bytes(lines[lines != 0])


def _as_text(text: str) -> bytes:
    """A symbol is one character, which no spreadsheet runs, and so is left as it is."""
    is_formula = len(text) > 1 and text.startswith(_FORMULA_STARTS)
    csv.writer(field := io.StringIO()).writerow(["'" * is_formula + text])
    return field.getvalue().removesuffix("\r\n").encode(errors="backslashreplace")
