"""Tell the title lines above a grid from its first row.

Taking a faulty first row for a title would be silently wrong, so a line is a title only if it
is made of what the grid has no use for. Any other line is a row, and its fault is an error.
"""

import re

from floodplane._errors import note
from floodplane._io.errors import FormatError
from floodplane._io.formats.text import fields
from floodplane._io.formats.text.layout import TextLayout, error_at, line_at

_MAX_TITLES = 100
_SAMPLE_ROWS = 15
_SAMPLE_LENGTH = 4000


def has_word(line: str) -> bool:
    """Whether a line holds something like a word: three different letters, some lower case."""
    return any(
        not word.isupper() and len(set(word.lower())) > 2 and not fields.is_value(word)
        for word in re.findall(r"[^\W\d_]{3,}", line)
    )


def below_titles(text: str, count: int) -> int:
    """Where the text starts that follows its first `count` lines."""
    start = 0
    for _, line in zip(range(count), re.finditer(r"\r\n?|\n|\Z", text), strict=False):
        start = line.end()
    if count and not text[start:].strip():
        raise FormatError(f"there is no grid in it below --title-lines {count}")
    return start


def count_titles(layout: TextLayout, alphabet: str | None) -> int:
    """Guess how many of the first lines of `layout` are no part of the grid."""
    text, rows = layout.text, layout.rows
    titles = 0
    while titles < min(len(rows) - 1, _MAX_TITLES) and _is_title(layout, titles, alphabet):
        titles += 1
    line = line_at(text, rows[titles][0])
    # Words above a board whose symbols are known are beyond doubt.
    if titles and (alphabet is None or not has_word(text[: rows[titles][0]])):
        note(f"all above line {line} is taken as a title; if it is not, give --title-lines")
    if likeness := _likeness(layout, titles):
        note(f"line {line} is read as cells; if it is {likeness}, give --title-lines {line}")
    return titles


def _likeness(layout: TextLayout, index: int) -> str | None:
    """What kind of title the first row could also be."""
    if not (height := len(layout.rows) - index - 1):
        return None
    line = layout.text[slice(*layout.rows[index])]
    if _is_size(line, {height, fields.count(line, layout.separator)}):
        return "the grid's size"
    cells = _cells(layout, line)[:100]
    numbers = [str(number) for number in range(len(cells) + 1)]
    is_counting = len(cells) > 2 and cells in (numbers[:-1], numbers[1:])
    if is_counting and layout.separator != fields.PACKED:
        return "the columns' numbers"
    return None


def _is_title(layout: TextLayout, index: int, alphabet: str | None) -> bool:
    text, separator = layout.text, layout.separator
    line = text[slice(*layout.rows[index])]
    below = [text[start:stop] for start, stop in layout.rows[index + 1 :][-_SAMPLE_ROWS:]]
    width = fields.count(below[-1], separator)
    own = _cells(layout, line)
    fits = fields.count(line, separator) == width
    if not fits and _is_comment(line):
        return True
    can_be_row = fits and (not alphabet or set("".join(own).upper()) <= set(alphabet))
    if not can_be_row and _is_size(line, {len(layout.rows) - index - 1, width}):
        return True
    if index and (alphabet or not fits) and re.fullmatch(r"-{3,}|={3,}", line.strip()):
        return True  # the rule under a title
    rows = [row for row in below if fields.count(row, separator) == width]
    rows = [row for row in rows if not has_word(row)] or rows
    grid = [cell for row in rows for cell in _cells(layout, row)]
    if alphabet is None and separator != fields.PACKED and _holds_numbers(grid, own):
        return _is_title_of_numbers(own, separator != fields.SPACES and len(own) == width)
    known = set((alphabet or "".join(grid)).upper())
    chars = "".join(own).replace(" ", "").upper()
    strangers = {char for char in chars if char.isalpha()} - known
    is_heading = bool(re.search(r"[A-Z][a-z]{2}", line))
    if not fits or any(len(cell) > 1 for cell in own):
        is_foreign = alphabet is not None and 2 * sum(char in known for char in chars) < len(chars)
        return is_foreign or len(strangers) + is_heading > 1
    if len(strangers) + is_heading < 3:
        return False
    if alphabet is not None:
        return True
    if 2 * len(known) > len(grid) or len(strangers) < len(known):
        return False  # a grid of many symbols has room for a few more
    if is_heading:
        return True
    start = layout.rows[index][0]
    number = line_at(text, start)
    flags = f"--title-lines {number} or --title-lines {number - 1}"
    raise error_at(text, start, f"this line may be a title or a row; say which with {flags}")


def _cells(layout: TextLayout, line: str) -> list[str]:
    """The first cells of a line, without the empty ones."""
    cells = map(layout.content, layout.split(line[:_SAMPLE_LENGTH].rstrip(" ")))
    return [cell for cell in cells if cell]


def _holds_numbers(grid: list[str], first_line: list[str]) -> bool:
    if any(len(cell) > 1 for cell in grid):
        return 2 * sum(map(fields.is_value, grid)) > len(grid)
    # Single digits may be symbols, as in Minesweeper, but a header never repeats a letter.
    letters = [cell for cell in first_line if len(cell) == 1 and cell.isalpha()]
    return "".join(grid).isdecimal() and len(set(letters)) == len(letters)


def _is_size(line: str, shape: set[int]) -> bool:
    size = re.fullmatch(r"\s*(\d{1,9})(?: *[x,;] *|\s+)(\d{1,9})\s*", line)
    return size is not None and {int(size[1]), int(size[2])} == shape


def _is_comment(line: str) -> bool:
    """Whether a line is a comment, or a heading with a colon."""
    return bool(re.match(r"(?:#|//) *[^\W\d_]{2}[^#]*+$|.*\w:$", line)) and has_word(line)


def _is_title_of_numbers(cells: list[str], is_full_row: bool) -> bool:
    numbers = sum(map(fields.is_value, cells))
    pieces = [piece for cell in cells for piece in re.split(r"[\s,;]+", cell)]
    words = [piece for piece in pieces if not fields.is_value(piece)]
    if numbers and (is_full_row or not has_word(" ".join(cells))):
        return False
    return 2 * numbers <= len(cells) and any(char.isalpha() for char in "".join(words))
