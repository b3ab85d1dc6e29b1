"""Tell what separates the cells of plain lines, from a sample of those lines."""

import re
from collections import Counter

from floodplane._io.formats.text import fields
from floodplane._io.formats.text.fields import PACKED, SPACES
from floodplane._io.formats.text.puzzle import has_words

TABLE_RULE = re.compile(r'(?=.*(?:--|:-|-:|-\+-)|\|-)[-+|: ]++|[| "]++')
_CANDIDATES = ("|", ";", "\t", ",", SPACES)


def find_separator(sample: list[str], is_table: bool) -> str:
    """Find the separator that cuts most lines into cells. A table is a .csv or .tsv file."""
    lines = [line for line in sample if not has_words(line)] or sample
    if len(sample) > 1 and _is_markdown(lines):  # one with a single row or column loses the vote
        return "|"
    votes = Counter(best_separator(line.strip()) for line in reversed(lines))
    separator = votes.most_common(1)[0][0]
    if separator == "\t":  # tabs that only line cells up are uneven, or always come in runs
        is_uneven = len({line.count("\t") for line in lines if "\t" in line}) > 1
        return SPACES if is_uneven or not re.search(r"\S *\t *\S", "\n".join(lines)) else "\t"
    if separator == SPACES and not all(map(has_words, lines)):
        # In a drawing, symbols touch somewhere.
        cells = " ".join(line for line in lines if len(line) == len(lines[-1])).split()
        is_drawing = any(re.search(r"""[^"']{2}""", cell) for cell in cells)
        are_values = 2 * sum(map(fields.is_value, cells)) >= len(cells)
        return PACKED if is_drawing and not are_values else SPACES
    if separator != PACKED:
        return separator
    if all(map(has_words, lines)):  # rows of words are no grid, and must not pass for packed
        return next((mark for mark in _CANDIDATES if all(mark in line for line in lines)), PACKED)
    if all(line.strip().isdecimal() for line in lines):
        return "," if is_table and not any(re.match(r"\s*0\d", line) for line in lines) else PACKED
    number = r'-?\d+(\.\d+)?([eE][-+]\d+)?|(?i:nan)|".+"'
    return "," if all(re.fullmatch(number, line.strip()) for line in lines) else PACKED


def _is_markdown(lines: list[str]) -> bool:
    """Tell whether lines are a Markdown table: rows of cells, and one line such as `|---|---|`."""
    rules = [line for line in lines if TABLE_RULE.fullmatch(line)]
    if len(rules) != 1 or "|" not in rules[0] or "-" not in rules[0]:
        return False
    rows = (line.strip() for line in lines if line not in rules)
    return all(best_separator(row) == "|" or _is_one_cell(row) for row in rows)


def _is_one_cell(row: str) -> bool:
    """Tell whether a row is like `| 7 |`. Without the spaces, it may be part of a drawn maze."""
    return row.startswith("| ") and row.endswith(" |") and fields.is_cell(row[1:-1].strip())


def best_separator(line: str) -> str:
    """Return the separator that makes the most cells of one line, or `PACKED` if none does."""
    shares = {mark: share_of_cells(line, mark) for mark in _CANDIDATES}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.5 else PACKED


def share_of_cells(line: str, separator: str) -> float:
    """Return the share of a line's fields that are cells. It is 0 if there is only one."""
    if len(each := fields.split(line, separator)) < 2:
        return 0
    sound = filled = 0
    for field, count in Counter(each).items():
        cell = fields.content(field)
        # Beside commas or spaces, the space in 1 250 may as well part two cells.
        if fields.is_cell(cell) or (separator in "|;\t" and fields.has_spaced_thousands(cell)):
            sound += count
        if cell:
            filled += count
    if separator == "|":  # bars are often the walls of a drawing, so they need only cells between
        return float(sound == len(each) and filled > 1)
    return sound / len(each)
