"""Where a pasted sample's grid ends: it is the first block of rows, and words after it end it.

Taking a faulty row for words would cut the grid short in silence. So a line is words only if it
is made of what the rows above have no use for. Any other line is a row, and its fault is an error.
"""

import re
from collections.abc import Iterator

from floodplane._io.formats.text import fields
from floodplane._io.formats.text.layout import Span
from floodplane._io.formats.text.puzzle import ANSWER, ANSWER_WORD, has_words, is_label
from floodplane._io.formats.text.separators import TABLE_RULE, best_separator, share_of_cells

FENCE = "```"
_TO_LINE_FEED = re.compile(r"[^\n]+")
_UNDERLINE = re.compile("-{3,}|={3,}")
_LETTER = re.compile(r"[^\W\d_]|[\udc80-\udcff]")
_LOOKED_AT = 400  # characters of a line


def lines_in(text: str, start: int, stop: int) -> Iterator[Span]:
    """Give the lines that are not empty."""
    for line in _TO_LINE_FEED.finditer(text, start, stop):  # a class of two is far slower to scan
        first, last = line.span()
        while (end := text.find("\r", first, last)) >= 0:
            if first < end:
                yield first, end
            first = end + 1
        if first < last:
            yield first, last


def end_of_rows(text: str, start: int, stop: int, is_table: bool = False) -> tuple[int, bool]:
    """Return where the grid ends, and whether it is sure to be one.

    It is sure if two rows that are alike, or any row and the heading of an answer, show it. A
    single line above words may be a title. In a table, words end the rows only if no row follows.
    """
    end = None  # of the latest rows, once words have followed them
    above, known, is_block, has_rows = "", set[str](), False, False
    for first, last in lines_in(text, start, stop):
        if not (line := text[first : min(last, first + _LOOKED_AT)].strip()):
            continue
        if is_block and above and known.issuperset(line):
            above = line
        elif not _is_words(line, above, known):
            is_block = is_block or _are_alike(line, above)
            end, above, has_rows = None, line, True
            known.update(line)
        elif has_rows:
            # Below a single line, a single word may be the first row of a grid of letters.
            if end is None and (is_block or " " in line or _is_heading(line)):
                end = first
            if end is not None and not is_table and (is_block or ANSWER.search(line)):
                return end, True
            above, known = "", set()
    return stop if end is None else end, False


def _are_alike(line: str, above: str) -> bool:
    """Tell whether two lines may be rows of one grid."""
    if not above or _UNDERLINE.fullmatch(line):
        return False
    separator = best_separator(above)
    return len(fields.split(line, separator)) == len(fields.split(above, separator)) > 1


def _is_heading(line: str) -> bool:
    return line.startswith(FENCE) or is_label(line) or bool(ANSWER_WORD.match(line))


def _is_words(line: str, above: str, known: set[str]) -> bool:
    """Tell words from a row, by the row above, if any, and the characters of all those above."""
    # A drawing may have words in it, but its lines are all as long.
    is_as_long = len(line) == len(above)
    if is_as_long and 2 * sum(map(known.__contains__, line)) > len(line):
        return False
    if _is_heading(line):
        return True
    if is_as_long and not line[0].isalnum():
        return False
    if line.isascii() and " " not in line and not line.istitle():
        return False
    if not above:
        return has_words(line)
    # The dashes under a table's header say nothing of the letters in its rows, as in nan.
    if TABLE_RULE.fullmatch(above) and best_separator(line) == "|":
        return False
    new = set(_LETTER.findall(line)) - known
    has_new_letters = len(new) >= (3 if line.isascii() else 2)
    if not (has_new_letters or has_words(line)):
        return False
    separator = best_separator(above)
    fits = len(fields.split(line, separator)) == len(fields.split(above, separator))
    if separator != fields.PACKED:
        share = share_of_cells(line, separator)
        return has_words(line) and share < 0.5 if fits else share <= 0.5
    if fits:
        return has_words(line) and known.isdisjoint(line) and not any(map(str.islower, known))
    if " " in line and " " not in known:
        return True
    return has_new_letters
