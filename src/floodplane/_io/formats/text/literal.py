"""Find the rows of a JSON or Python list literal. Nothing is evaluated, and nothing recurses."""

import re

from floodplane._io.formats.text import fields
from floodplane._io.formats.text.layout import Span, TextLayout, check_row_length, error_at
from floodplane._io.formats.text.limits import MAX_NESTING, MAX_ROWS, TOO_LARGE

_CLOSER = {"[": "]", "(": ")"}
# A bracket alone is not enough: a packed grid may use it as a symbol, and a title may hold one.
_START = re.compile(
    r"""\[\s*+(?:[\[("']|(?:\#|//)[^\r\n]{0,200}+\s++[\[("'])"""
    r"""|(?<![\w)])\(\s*+[\[(]"""
    r"""|(?:^|(?<==)|(?<== ))(?:\[\s*+(?:[-+.\d][-+.\w]*+|(?i:true|false|nan|null|none)|\w)"""
    r"""(?:,|\ ++[-+.\d]|\]\s*+(?:\[|\Z))"""
    r"""|\(\s*+(?:["']|[-+.\d]++,)|\[\s*+\]\s*+\Z)""",
    re.MULTILINE,
)
_GAP = re.compile(r"(?:[\s,]++|(?:#|//)[^\r\n]*+)*+")
_ROW = re.compile(rf"""[\[(]((?:[^\[\]()"']++|{fields.QUOTED})*+)(?=[\])])""")
_HEAD_LENGTH = 1 << 16


def find_literal(text: str) -> TextLayout | None:
    """Return the layout of the literal in `text`, or None if it does not hold one."""
    head = text[:_HEAD_LENGTH]
    start = _START.search(head) if "[" in head or "(" in head else None
    if start is None:
        return None
    rows, nesting, stop = _scan(text, start.start())
    _check_tail(text, start.start(), stop)
    first = text[slice(*rows[0])]
    if nesting == (1,) and rows[0][0] == start.start() + 1 and (strings := _strings(text, rows[0])):
        return TextLayout(text, strings, fields.PACKED, (len(strings),))
    # NumPy prints arrays with no commas.
    spaced = "," not in first and fields.count(first, fields.SPACES) > 1
    return TextLayout(text, rows, fields.SPACES if spaced else ",", nesting)


def _scan(text: str, position: int) -> tuple[list[Span], tuple[int, ...], int]:
    """Return the innermost lists, the lengths of those around them, and where the last ends."""
    rows: list[Span] = []
    openers: list[int] = []
    items = [0]  # so far, at the top and in each open list
    lengths: dict[int, int] = {}
    row_depth = None
    while True:
        position = _skip_gap(text, position)
        char = text[position : position + 1]
        if char in _CLOSER:
            items[-1] += 1
            if len(openers) >= MAX_NESTING:
                raise error_at(text, position, f"lists nest over the limit of {MAX_NESTING} deep")
            if row := _ROW.match(text, position):
                _check_closer(text, position, row.end())
                row_depth = len(openers) if row_depth is None else row_depth
                if len(openers) != row_depth:
                    raise error_at(text, position, "this row is not nested as deep as the first")
                _add_row(text, rows, (row.start(1), row.start(1) + len(_trimmed(row[1]))))
                position = row.end()
            else:
                openers.append(position)
                items.append(0)
        elif not openers:
            break
        else:
            _check_closer(text, openers[-1], position)
            found = items.pop()
            if found != (expected := lengths.setdefault(len(openers), found)):
                cause = f"this list's length is {found} where the first one's is {expected}"
                raise error_at(text, openers[-1], cause)
            if not found:
                raise error_at(text, openers[-1], "this list holds no cells")
            openers.pop()
        position += 1
    if lengths and items[0] > 1:
        raise error_at(text, rows[len(rows) // items[0]][0], "a second grid; keep one to a file")
    return rows, tuple(lengths[depth] for depth in sorted(lengths)) or (items[0],), position


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _trimmed(row: str) -> str:
    return row.rstrip().removesuffix(",").rstrip()


def _add_row(text: str, rows: list[Span], row: Span) -> None:
    if row[0] == row[1]:
        raise error_at(text, row[0], "this row holds no cells")
    if len(rows) == MAX_ROWS:
        raise error_at(text, row[0], f"over the limit of {MAX_ROWS:,} rows; {TOO_LARGE}")
    check_row_length(text, row)
    rows.append(row)


def _check_closer(text: str, opener: int, position: int) -> None:
    closer = _CLOSER[text[opener]]
    if position == len(text):
        raise error_at(text, opener, f"this list is never closed by {closer!r}; is it cut off?")
    if text[position] != closer:
        cause = (
            f"found {text[position]!r} where a row or {closer!r} should be; "
            "check this list's brackets and quotes"
        )
        raise error_at(text, position, cause)


def _check_tail(text: str, start: int, stop: int) -> None:
    """After the literal may come the end of a call or an object around it, but no more cells."""
    head = text[:start]
    wrapped = head.count("(") + head.count("{") > head.count(")") + head.count("}")
    stray = (_START if wrapped else re.compile(r"[^\s;`]")).search(text, stop)
    if stray:
        raise error_at(text, stray.start(), "more text after the grid; keep one grid to a file")


def _strings(text: str, row: Span) -> list[Span]:
    """The insides of the strings that make up a list, or none if it holds anything else."""
    strings: list[Span] = []
    quoted = re.compile(fields.QUOTED)
    position = row[0]
    while (position := _skip_gap(text, position)) < row[1]:
        if not (string := quoted.match(text, position)):
            return []
        position = string.end()
        _add_row(text, strings, (string.start() + 1, position - 1))
    return strings
