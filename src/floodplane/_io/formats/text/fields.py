"""A row as fields: each is one cell with the padding and quotes that it was written with."""

import re

PACKED = ""
SPACES = " "

QUOTED = r"""(?:"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+')"""
ESCAPE = r"""\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|u[0-9a-fA-F]{4}|[\\/"'])"""

BOOLEANS = {"false": False, "true": True}
MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none"})

# Loose on purpose: it tells rows from titles, and a bad number gets its error later.
_NUMBER = re.compile(r"[-+\u2212]?(?:[.,]?\d[\d.,]*+(?:e[-+]?\d++)?|inf(?:inity)?)", re.I)


def split(row: str, separator: str) -> list[str]:
    """Cut a row so that `join` gives it back. A row split by `SPACES` must not end in one."""
    if separator == PACKED:
        return list(row)
    if separator == SPACES:
        return re.findall(r"""\s*+(?:"\s"|'\s'|\S++)""", row)
    fields = row.split(separator)
    if ('"' in row or "'" in row) and any(map(_is_cut_short, set(fields))):
        field = rf" *+{QUOTED} *+(?=[{separator}])|[^{separator}]*+"
        return re.findall(f"({field})[{separator}]", row + separator)
    return fields


def join(fields: list[str], separator: str) -> str:
    return ("" if separator == SPACES else separator).join(fields)


def count(row: str, separator: str) -> int:
    """How many fields `split` would give."""
    if separator == PACKED:
        return len(row)
    if '"' in row or "'" in row:
        return len(split(row, separator))
    return len(row.split()) if separator == SPACES else row.count(separator) + 1


def quote_of(field: str) -> str:
    """The quotation mark around a field that has no padding, or an empty string."""
    return field[0] if len(field) > 1 and field[0] == field[-1] and field[0] in "\"'" else ""


def content(field: str) -> str:
    """A field without its padding and quotes."""
    field = field.strip()
    return field[1:-1] if quote_of(field) else field


def is_value(cell: str) -> bool:
    """Whether a field's content is meant as a number, a truth value or a missing number."""
    word = cell.lower()
    return word in MISSING or word in BOOLEANS or bool(_NUMBER.fullmatch(cell))


def _is_cut_short(field: str) -> bool:
    field = field.strip()
    return field.startswith(('"', "'")) and not quote_of(field)
