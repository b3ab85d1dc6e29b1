"""Find the rows of a grid that is written one row to a line."""

import re
from itertools import pairwise

from floodplane._errors import Keyword
from floodplane._io.errors import FormatError
from floodplane._io.formats.text import fields
from floodplane._io.formats.text.blocks import FENCE, end_of_rows, lines_in
from floodplane._io.formats.text.errors import check_limit, line_at
from floodplane._io.formats.text.fields import PACKED, SPACES
from floodplane._io.formats.text.layout import Span, TextLayout
from floodplane._io.formats.text.separators import TABLE_RULE, find_separator
from floodplane._io.formats.text.titles import count_titles

_DECLARED = re.compile(r'\ufeff?"?sep=([|,;\t])"? *+[\r\n]', re.IGNORECASE)  # Excel's way
_EMPTY = re.compile(r'[\s,;"]*+')


def find_lines(
    text: str, plain: str, first: int, has_titles: bool, is_table: bool, alphabet: str | None
) -> TextLayout:
    """Find the first block of rows from `first` on, below any titles if it may still have some."""
    declared = _DECLARED.match(plain)
    check_limit(line_at(plain, len(plain)) - 1, "rows")
    start = max(first, declared.end() if declared else 0)
    stop, _ = end_of_rows(plain, start, len(plain), is_table)
    lines = [line for line in lines_in(plain, start, stop) if not plain.startswith(FENCE, line[0])]
    rows = [line for line in lines if not _EMPTY.fullmatch(plain, *line)]
    if not rows:
        raise FormatError("there is no grid in it: it is empty")
    sample = [plain[start:stop][:400] for start, stop in rows[:-15][:5] + rows[-15:]]
    separator = declared[1] if declared else find_separator(sample, is_table)
    if separator == "|":
        rows = [row for row in rows if not TABLE_RULE.fullmatch(plain, *row)] or rows
    elif separator in (PACKED, SPACES):
        rows = [row for line in lines if (row := _stripped(text, line, separator))[0] < row[1]]
    titles = count_titles(TextLayout(text, rows, separator), alphabet) if has_titles else 0
    above = rows[titles - 1] if titles else max(lines_in(plain, 0, first), default=(0, 0))
    layout = TextLayout(text, rows[titles:], separator)
    lines = [line for line in lines if line[0] >= above[1]]
    if separator != PACKED:
        layout = _without_margins(layout, plain, lines, plain[slice(*above)])
    elif not alphabet and " " in plain:
        layout = _with_spaces(layout, lines)
    if has_titles and not is_table:  # spreadsheets are full of spacer rows
        _check_one_grid(layout)
    return layout


def _stripped(text: str, line: Span, separator: str) -> Span:
    """Strip a line of its outer white space, but for the padding of a first field."""
    row = text[slice(*line)]
    return line[1] - len(row.lstrip() if separator == PACKED else row), line[0] + len(row.rstrip())


def _with_spaces(packed: TextLayout, lines: list[Span]) -> TextLayout:
    """In a drawing whose lines are all as long, spaces are cells, unless they only indent it."""
    filled = [row for row in TextLayout(packed.text, lines, PACKED) if not row.isspace()]
    if len(set(map(len, filled))) > 1 or all(row.isdecimal() for row in packed):
        return packed
    drawn = [(start, stop) for start, stop in lines if stop - start == len(filled[0])]
    margins = {(len(row.lstrip()), len(row.rstrip())) for row in filled}
    has_spaces = len(margins) > 1 or len(drawn) > len(filled) or any(" " in row for row in packed)
    return TextLayout(packed.text, drawn, PACKED) if has_spaces else packed


def _without_margins(layout: TextLayout, plain: str, lines: list[Span], header: str) -> TextLayout:
    """Leave out empty outer columns, and the names of rows under a header's empty corner."""
    text, separator, rows = layout.text, layout.separator, layout.rows
    padding, width = f' \t"{separator}', layout.count(layout[0])
    before = after = 0 if separator == SPACES else width
    for row in TextLayout(plain, rows, separator):
        before = min(before, row.count(separator, 0, len(row) - len(row.lstrip(padding))))
        after = min(after, row.count(separator, len(row.rstrip(padding))))
        if not before and not after:
            break
    names = list(map(fields.content, fields.split(header, separator)))
    if header.startswith(('"', "  ")) and len(names) == width - 1:  # R and pandas omit the corner
        before += fields.are_counting(["".join(layout.some_cells(row)[:1]) for row in layout])
    elif len(names) == width and len(names := names[before : width - after]) > 1:
        before += not names[0] and all(names[1:])

    def inner(row: Span) -> Span:
        cells, gap = fields.split(text[slice(*row)], separator), len(separator.strip(SPACES))
        start = row[0] + sum(len(cell) + gap for cell in cells[:before])
        return start, max(start, row[1] - sum(len(cell) + gap for cell in cells[::-1][:after]))

    layout = TextLayout(text, list(map(inner, rows)), separator) if before or after else layout
    # Where other cells are empty too, an empty row between two others is missing numbers like them.
    lines = [at for at in lines if rows[0] <= at <= rows[-1] and plain.find(separator, *at) >= 0]
    cells = (fields.content(field) for row in layout for field in fields.split(row, separator))
    if separator in ",;\t" and len(lines) > len(rows) and not all(cells):
        return TextLayout(text, list(map(inner, lines)), separator)
    return layout


def _check_one_grid(layout: TextLayout) -> None:
    """Refuse a blank line that has two adjacent rows above it and two below."""
    text, rows = layout.text, layout.rows
    gaps = (text[above[1] : below[0]] for above, below in pairwise(rows))
    blanks = bytes(len(gap) > 1 and line_at(gap, len(gap)) > 2 and "-" not in gap for gap in gaps)
    if blank := re.search(b"\0(\1+)\0", blanks):
        number = line_at(text, rows[blank.start(1)][1]) + 1
        cause = f"line {number} is blank, so there may be two grids; if they are one, give "
        raise FormatError(cause, Keyword("title_lines", line_at(text, rows[0][0]) - 1))
