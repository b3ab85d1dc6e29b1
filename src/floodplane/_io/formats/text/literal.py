"""Find the rows of a list in JSON, Python or C. Nothing is evaluated, and nothing recurses."""

import re

from floodplane._errors import note
from floodplane._io.formats.text import fields
from floodplane._io.formats.text.layout import Span, TextLayout, check_row_length, error_at, line_at
from floodplane._io.formats.text.limits import MAX_NESTING, MAX_ROWS, TOO_LARGE
from floodplane._io.formats.text.titles import has_word

_CLOSER = {"[": "]", "(": ")", "{": "}"}
# A bracket alone is not enough: a packed grid may use it as a symbol, and a title may hold one.
_GRID = (
    r"""\[\s*+(?:[\[("']|(?:\#|//)[^\r\n]{0,200}+\s++[\[("'])"""
    r"""|(?<![\w)])\(\s*+[\[(]"""
    r"""|\{\s*+\{\s*+(?:[-+.\d][-+.\w]*+|'.'|"."|(?i:true|false|nan|inf))\s*+,"""
)
_START = re.compile(
    _GRID + r"""|(?:^|(?<==)|(?<== ))"""
    r"""(?:\[\s*+(?:[-+.\d][-+.\w]*+|(?i:true|false|nan|null|none)|\w)"""
    r"""(?:,|\ ++[-+.\d]|\]\s*+(?:\[|\Z))"""
    r"""|\(\s*+(?:["']|[-+.\d]++,)|\[\s*+\]\s*+\Z)""",
    re.MULTILINE,
)
_POSITION = re.compile(r"(?:(?<==)|(?<== ))[\[(]\d++, *+\d++[\])](?![\s,]*+[\[(])")
_GAP = re.compile(r"(?:[\s,]++|(?:#|//)[^\r\n]*+)*+")
_ROW = re.compile(rf"""[\[({{]((?:[^\[\](){{}}"']++|{fields.QUOTED})*+)(?=[\])}}])""")
_HEAD_LENGTH = 1 << 16


def find_literal(text: str, first: int) -> TextLayout | None:
    """Return the layout of the first literal from `first` on, or None if there is none."""
    if (start := _find_start(text, first)) is None:
        return None
    rows, nesting, stop = _scan(text, start)
    row = text[slice(*rows[0])]
    if nesting == (1,) and rows[0][0] == start + 1 and (strings := _strings(text, rows[0])):
        layout = TextLayout(text, strings, fields.PACKED, (len(strings),))
    else:
        is_spaced = "," not in row and fields.count(row, fields.SPACES) > 1  # as NumPy prints
        layout = TextLayout(text, rows, fields.SPACES if is_spaced else ",", nesting)
    _check_tail(layout, text[first:start], stop, is_closed=layout.rows[0][0] > start + 1)
    return layout


def _find_start(text: str, first: int) -> int | None:
    """Passes over a cell's position, as in `click = [0, 0]`, unless nothing else can be a grid."""
    starts = [match.start() for match in _START.finditer(text, first, first + _HEAD_LENGTH)]
    if grids := [start for start in starts if not _POSITION.match(text, start)]:
        return grids[0]
    above = text[first : starts[0]].splitlines()[:-1] if starts else []
    are_titles = all(has_word(line) for line in above if line.strip("` \t"))
    return starts[0] if starts and are_titles else None


def _scan(text: str, position: int) -> tuple[list[Span], tuple[int, ...], int]:
    """Return the innermost lists, the lengths of those around them, and where the last ends."""
    rows: list[Span] = []
    openers: list[int] = []
    items = [0]  # so far, at the top and in each open list
    lengths: dict[int, int] = {}
    row_depth = None
    while openers or not lengths:  # to the end of the outer list, or of rows that have none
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


def _check_tail(layout: TextLayout, head: str, stop: int, is_closed: bool) -> None:
    """After the literal may come any text, such as a puzzle's arguments, but no stray cells."""
    text, start = layout.text, _skip_gap(layout.text, stop)
    tail = text[start : start + _HEAD_LENGTH]
    in_object, in_call = head.count("{") > head.count("}"), head.count("(") > head.count(")")
    # The keys of an object come in no order, so its first grid is no likelier than another.
    if other := _START.search(text, stop) if in_object else re.compile(_GRID).match(text, start):
        raise error_at(text, other.start(), "a second grid; keep one to a file")
    if in_object:
        return
    if not in_call and _may_be_row(layout, tail, is_closed):
        cause = "more text after the grid, which may be a row; move it into the list, or name it"
        raise error_at(text, start, f"{cause}, as in click = [0, 0]")
    # After a lone row, any other list may be the next one.
    is_lone_row = len(layout.rows) == 1 and not is_closed
    if other := re.search(r"\[" if is_lone_row else rf"{_GRID}|[\r\n][ \t]*+\[", tail):
        first, second = (line_at(text, at) for at in (layout.rows[0][0], start + other.end() - 1))
        note(f"the grid on line {first} is read, and the list on line {second} is kept as it is")


def _may_be_row(layout: TextLayout, tail: str, is_closed: bool) -> bool:
    """Whether a text starts with bare cells. After an outer list, a few may be arguments."""
    row = _ROW.match(tail)
    line = row[1] if row else re.split(r"[\r\n]", tail, maxsplit=1)[0]
    if "=" in line or has_word(line):
        return False
    if tail.count("]") > tail.count("["):  # the list was closed too soon
        return True
    cells = re.findall(r"[^\s,;`]+", line)
    return len(cells) == len(layout.split(next(iter(layout)))) if is_closed else bool(cells)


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
