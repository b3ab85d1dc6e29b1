"""Find the rows of a grid that is written one row to a line, and what separates its cells."""

import re
from collections import Counter

from floodplane._errors import note
from floodplane._io.errors import FormatError
from floodplane._io.formats.text import fields
from floodplane._io.formats.text.fields import PACKED, SPACES
from floodplane._io.formats.text.layout import Span, TextLayout, check_row_length, line_at
from floodplane._io.formats.text.limits import MAX_ROWS, TOO_LARGE
from floodplane._io.formats.text.titles import count_titles, has_word

_DELIMITERS = (";", "\t", ",")
_SAMPLE_LINES = 15
_SAMPLE_LENGTH = 400
_BARS_DECLARED = re.compile(r'"?sep=\|"? *+(?=[\r\n])', re.IGNORECASE)  # Excel's way
_ARGUMENT = re.compile(
    r"\s*+(?:[A-Za-z]\w++(?: = \S| *+[=:] *+[\[(]\d++, *+\d++[\])])|\w = \d++, \w++ = )"
)


def find_lines(text: str, start: int | None, alphabet: str | None, is_table: bool) -> TextLayout:
    """Return the layout of `text` from `start` on or, with none, from below its likely titles.

    `is_table` says that its name ends in .csv or the like.
    """
    declared = _BARS_DECLARED.match(text)
    first = max(start or 0, declared.end() if declared else 0)
    lines = [line for line in _lines(text) if line[0] >= first]
    filled = [line for line in lines if not _is_blank(text, line)] or lines
    if not filled:
        raise FormatError("there is no grid in it: it is empty")
    sample = [text[slice(*line)][:_SAMPLE_LENGTH].strip() for line in filled[-_SAMPLE_LINES:]]
    sample = [line for line in sample if not has_word(line)] or sample
    separator = "|" if declared else _separator(sample, alphabet, is_table)
    is_delimited = separator not in (PACKED, SPACES)
    rows = filled if is_delimited else [_strip(text, line, separator) for line in lines]
    titles = count_titles(TextLayout(text, rows, separator), alphabet) if start is None else 0
    if is_delimited:
        below = filled[titles - 1][1] if titles else 0
        return _delimited(TextLayout(text, [line for line in lines if line[0] >= below], separator))
    layout = TextLayout(text, rows[titles:], separator)
    return layout if alphabet else _drawing(layout, lines[titles:], sample) or layout


def _lines(text: str) -> list[Span]:
    """Every line but white space, a Markdown code fence and a puzzle's closing arguments."""
    if line_at(text, len(text)) - 1 > MAX_ROWS:
        raise FormatError(f"it is over the limit of {MAX_ROWS:,} lines; {TOO_LARGE}")
    lines = []
    for line in re.finditer(r"[^\r\n]+", text):
        check_row_length(text, line.span())
        if not line[0].isspace():
            lines.append(line.span())
    fences = [line for line in lines if text.startswith("```", line[0])] if "```" in text else []
    if len(lines) > 2 and len(fences) == 2 and text[slice(*fences[1])].strip() == "```":
        after = lines[lines.index(fences[1]) + 1 :]
        if not after or has_word(text[slice(*after[0])]):
            lines = [line for line in lines if line < fences[1] and line != fences[0]]
    while len(lines) > 1 and _ARGUMENT.match(text, *lines[-1]):
        lines.pop()
    return lines


def _is_blank(text: str, line: Span, separator: str = "") -> bool:
    """Whether a line has only separators, as a spreadsheet writes an empty row."""
    return not text[slice(*line)].strip(f' \t,;"{separator}')


def _strip(text: str, line: Span, separator: str) -> Span:
    """A line without its outer white space, but for the padding of a first field."""
    row = text[slice(*line)]
    start = line[1] - len(row.lstrip()) if separator == PACKED else line[0]
    return start, line[0] + len(row.rstrip())


def _separator(sample: list[str], alphabet: str | None, is_table: bool) -> str:
    """The separator that makes the best sense of the last lines."""
    # Bars are walls in a drawing, so they separate only what cannot be one.
    if all(re.fullmatch(r'[-+.,\w" ]*+(?:\|[-+.,\w" ]*+)++', line) for line in sample):
        cells = [fields.content(cell) for line in sample for cell in line.split("|")]
        are_numbers = all(map(fields.is_value, cells)) and any(cells)
        if alphabet or (is_table and (are_numbers or all(len(cell) == 1 for cell in cells))):
            return "|"
        if are_numbers:
            note("each | is read as a cell; if they separate cells, add a first line sep=|")
    votes = Counter(_best_separator(line) for line in reversed(sample))
    separator = votes.most_common(1)[0][0]
    if separator != PACKED:
        return separator
    # Rows of words are no grid, but must not pass for packed symbols either.
    if all(map(has_word, sample)):
        for candidate in (*_DELIMITERS, SPACES):
            if all(candidate in line for line in sample):
                return candidate
    return "," if alphabet is None and _is_column_of_numbers(sample, is_table) else PACKED


def _best_separator(line: str) -> str:
    best, best_share = PACKED, 0.49
    for separator in (*_DELIMITERS, SPACES):
        cells = [fields.content(field) for field in fields.split(line, separator)]
        share = sum(len(cell) == 1 or fields.is_value(cell) for cell in cells) / len(cells)
        if len(cells) > 1 and share > best_share:
            best, best_share = separator, share
    return best


def _is_column_of_numbers(sample: list[str], is_table: bool) -> bool:
    """Lines of digits alone are packed rows, unless a table's name says otherwise."""
    if all(line.isdecimal() for line in sample):
        return is_table and not any(re.match(r"0\d", line) for line in sample)
    number = r"-?\d+(\.\d+)?([eE][-+]\d+)?|(?i:nan)|\".+\""
    return all(re.fullmatch(number, line) for line in sample)


def _delimited(layout: TextLayout) -> TextLayout:
    """Leave out the empty rows and the empty outer columns that spreadsheets add."""
    text, separator = layout.text, layout.separator
    rows = [row for row in layout.rows if not _is_blank(text, row, separator)] or layout.rows
    padding = f' "{separator}'
    before = after = len(text)
    for row in TextLayout(text, rows, separator):
        before = min(before, row.count(separator, 0, len(row) - len(row.lstrip(padding))))
        after = min(after, row.count(separator, len(row.rstrip(padding))))
    inner = TextLayout(text, [_inner(layout, row, before, after) for row in rows], separator)
    if separator == "\t" and _is_lined_up(inner):
        return TextLayout(text, [_strip(text, row, SPACES) for row in rows], SPACES)
    if len(rows) == len(layout.rows) and not before and not after:
        return layout
    # Where other cells are empty too, the empty rows and columns are missing numbers like them.
    if _is_rectangular(layout) and any(
        not fields.content(field) for row in inner for field in set(inner.split(row))
    ):
        return layout
    if before or rows != layout.rows[: len(rows)]:
        note("empty rows and outer columns are not counted as cells")
    return inner


def _inner(layout: TextLayout, row: Span, before: int, after: int) -> Span:
    start, stop = row
    for _ in range(before):
        start = layout.text.find(layout.separator, start, stop) + 1 or start
    for _ in range(after):
        stop = max(layout.text.rfind(layout.separator, start, stop), start)
    return start, stop


def _is_lined_up(layout: TextLayout) -> bool:
    """Whether tabs only line cells up, so that two in a row do not mean an empty cell."""
    if not _is_rectangular(layout):
        return True
    if not all("\t\t" in row for row in layout):
        return False
    if len({tuple(map(bool, layout.split(row))) for row in layout}) > 1:
        return False
    note("a run of tabs is read as one separator")
    return True


def _is_rectangular(layout: TextLayout) -> bool:
    return len({fields.count(row, layout.separator) for row in layout}) == 1


def _drawing(layout: TextLayout, lines: list[Span], sample: list[str]) -> TextLayout | None:
    """Read `lines` as a packed grid in which the space is a symbol, if `layout` misreads them."""
    text = layout.text
    pieces = [fields.content(piece) for line in sample for piece in line.split()]
    if 2 * sum(map(fields.is_value, pieces)) > len(pieces) or any(map(has_word, sample)):
        return None
    if layout.separator == SPACES:
        if not any(re.search(r"""[^\s"']{2}""", row) for row in layout):
            return None
    else:
        indents = {row[0] - line[0] for line, row in zip(lines, layout.rows, strict=True)}
        if len(indents) == 1 and _is_rectangular(layout) and all(" " not in row for row in layout):
            return None
    unpadded = [(line[0], row[1]) for line, row in zip(lines, layout.rows, strict=True)]
    for rows in (unpadded, lines):
        if _is_rectangular(drawing := TextLayout(text, rows, PACKED)):
            note("spaces are read as cells")
            return drawing
    return None
