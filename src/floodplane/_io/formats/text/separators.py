"""Tell what separates the cells of plain lines, from a sample of those lines."""

import re
from collections import Counter

from floodplane._io.formats.text import fields
from floodplane._io.formats.text.fields import PACKED, SPACES
from floodplane._io.formats.text.puzzle import has_words

_CANDIDATES = ("|", ";", "\t", ",", SPACES)


def find_separator(sample: list[str], is_table: bool) -> str:
    """The separator that cuts most lines into cells. `is_table` is for .csv and .tsv files."""
    lines = [line for line in sample if not has_words(line)] or sample
    separator = Counter(_best_for(line.strip()) for line in reversed(lines)).most_common(1)[0][0]
    if separator == "\t":  # tabs that only line cells up are uneven, or always come in runs
        is_uneven = len({line.count("\t") for line in lines if "\t" in line}) > 1
        return SPACES if is_uneven or not re.search(r"\S *\t *\S", "\n".join(lines)) else "\t"
    if separator == SPACES and not all(
        map(has_words, lines)
    ):  # in a drawing, symbols touch somewhere
        cells = " ".join(line for line in lines if len(line) == len(lines[-1])).split()
        is_drawing = any(re.search(r"""[^"']{2}""", cell) for cell in cells)
        return (
            PACKED if is_drawing and 2 * sum(map(fields.is_value, cells)) < len(cells) else SPACES
        )
    if separator != PACKED:
        return separator
    if all(map(has_words, lines)):  # rows of words are no grid, and must not pass for packed
        return next((mark for mark in _CANDIDATES if all(mark in line for line in lines)), PACKED)
    if all(line.strip().isdecimal() for line in lines):
        return "," if is_table and not any(re.match(r"\s*0\d", line) for line in lines) else PACKED
    number = r'-?\d+(\.\d+)?([eE][-+]\d+)?|(?i:nan)|".+"'
    return "," if all(re.fullmatch(number, line.strip()) for line in lines) else PACKED


def _best_for(line: str) -> str:
    def share_of_cells(separator: str) -> float:
        cells = list(map(fields.content, fields.split(line, separator)))
        share = sum(map(fields.is_cell, cells)) / len(cells) if len(cells) > 1 else 0
        # Bars are often the walls of a drawing, so they need cells alone between them.
        return share == 1 and sum(map(bool, cells)) > 1 if separator == "|" else share

    best = max(_CANDIDATES, key=share_of_cells)
    return best if share_of_cells(best) >= 0.5 else PACKED
