"""A row as fields: each is one cell with the padding and quotes that it was written with."""

import json
import re
from collections.abc import Sequence

PACKED = ""
SPACES = " "
STRING = "\\"  # packed, inside a string that may hold escapes

QUOTED = r"""(?:"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+')"""
BOOLEANS = {"false": False, "true": True}
MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none"})

# Loose on purpose: it tells rows from titles, and a bad number gets its error later.
_NUMBER = re.compile(r"[-+\u2212]?(?:[.,]?\d[\d.,]*+(?:e[-+]?\d++)?|inf(?:inity)?)", re.I)
_SPACED_THOUSANDS = re.compile(r"[-+\u2212]?\d{1,3}(?:[ \xa0\u202f\u2009]\d{3})++(?:[.,]\d*+)?")
_ESCAPE = r"""\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|u[0-9a-fA-F]{4}|[\\/"'])"""
_SYMBOL_AND_GAP = re.compile(r""" *+(?P<quote>["']?)(?P<symbol>\S)(?P=quote)(?P<gap>[ ,;|\t]++)""")
_FULL_WIDTH = 0xFEE0  # how far the full-width forms lie from ASCII
_ASCII_FOR = {chr(ord(mark) + _FULL_WIDTH): mark for mark in ",;:=|()[]{}.-"}
_ASCII_FOR |= zip("、【】\u3000\xa0\u2212“”\u2018\u2019", ",[]  -\"\"''", strict=True)


def full_width(symbol: str) -> str:
    return chr(ord(symbol) + _FULL_WIDTH)


def plain(text: str) -> str:
    """Give a text ASCII punctuation. Every character keeps its place."""
    if not text.isascii():
        for mark, ascii_mark in _ASCII_FOR.items():  # many times quicker than `translate`
            text = text.replace(mark, ascii_mark)
    return text


def split(row: str, separator: str) -> list[str]:
    """Cut a row into fields. `SPACES` stay with the field that follows them."""
    if separator in (PACKED, STRING):
        return re.findall(rf"{_ESCAPE}|.", row) if separator and "\\" in row else list(row)
    if separator == SPACES:
        return re.findall(r"""\s*+(?:"\s"|'\s'|\S++)""", row)
    fields = row.split(separator)
    is_cut_in_quotes = has_quotes(row) and any(map(_is_cut_short, set(fields)))
    if not is_cut_in_quotes and (row.isascii() or plain(row) == row):
        return fields
    return [row[slice(*field.span(1))] for field in _find_fields(row, separator)]


def quick_split(row: str, separator: str) -> Sequence[str]:
    """Split a row into its fields quickly. Their padding and quotes may be left out.

    If each is plainly one character, they come as a string.
    """
    if (places := places_of_symbols(row, separator)) is not None:
        return row[places]
    return row.split() if separator == SPACES and not has_quotes(row) else split(row, separator)


def places_of_symbols(row: str, separator: str) -> slice | None:
    """Find the cells of a row that has one character in each, and the same marks between all."""
    if separator in (PACKED, STRING):
        return None if separator == STRING and "\\" in row else slice(None)
    start = _SYMBOL_AND_GAP.match(row)
    if not (start and row.isascii() and start["gap"].strip(" ") == separator.strip(" ")):
        return None
    quote, first = start["quote"], start.start("symbol")
    between = quote + start["gap"] + quote
    symbols = row[(places := slice(first, None, len(between) + 1))]
    if not symbols.isprintable() or any(map(symbols.__contains__, " \"'\\" + separator)):
        return None
    marks = bytearray(row, "ascii")
    marks[places] = b"x" * len(symbols)
    expected = row[:first] + f"x{between}" * (len(symbols) - 1) + "x" + quote
    return places if marks == expected.encode() else None


def join(fields: list[str], separator: str, like: str = "") -> str:
    """Put fields together, with the separators of the row `like` if they may be full-width."""
    if separator in (PACKED, STRING, SPACES) or like.isascii():
        return separator.strip(SPACES + STRING).join(fields)
    marks = (like[old.end(1) : old.end()] for old in _find_fields(like, separator))
    return "".join(field + mark for field, mark in zip(fields, marks, strict=True))


def has_quotes(row: str) -> bool:
    return '"' in row or "'" in row


def is_quoted(field: str) -> bool:
    """Tell whether a field that has no padding is in quotation marks."""
    return len(field) > 1 and plain(field[0] + field[-1]) in ('""', "''")


def content(field: str, separator: str = ",") -> str:
    """Return what a field says, without its padding, quotes or escapes."""
    cell = field if separator in (PACKED, STRING) else field.strip()
    cell = cell[1:-1] if is_quoted(cell) else cell
    if cell.startswith("\\") and re.fullmatch(_ESCAPE, cell):
        return "'" if cell == "\\'" else str(json.loads(f'"{cell}"'))
    return cell


def is_value(cell: str) -> bool:
    """Tell whether a cell is meant as a number, a truth value or a missing number."""
    word = cell.lower()
    return word in MISSING or word in BOOLEANS or bool(_NUMBER.fullmatch(cell))


def has_spaced_thousands(cell: str) -> bool:
    return bool(_SPACED_THOUSANDS.fullmatch(cell))


def is_cell(cell: str) -> bool:
    return len(cell) == 1 or is_value(cell)


def are_counting(cells: list[str]) -> bool:
    """Tell whether cells are whole numbers that go up by one, as those of rows and columns do."""
    first = int(cells[0]) if cells and re.fullmatch(r"\d{1,9}", cells[0]) else 0
    return len(cells) > 1 and cells == [str(first + place) for place in range(len(cells))]


def _find_fields(row: str, separator: str) -> list[re.Match[str]]:
    padding = rf"[^\S{separator}]*+"
    field = rf"{padding}{QUOTED}{padding}(?=[{separator}])|[^{separator}]*+"
    return list(re.finditer(f"({field})[{separator}]", plain(row) + separator))


def _is_cut_short(field: str) -> bool:
    return field.lstrip().startswith(('"', "'")) and not is_quoted(field.strip())
