"""Where the rows lie in a text. All that is outside them is written back untouched."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from floodplane._io.errors import FormatError
from floodplane._io.formats.text import fields
from floodplane._io.formats.text.limits import MAX_ROW_LENGTH, TOO_LARGE

Span = tuple[int, int]


def error_at(text: str, offset: int, cause: str) -> FormatError:
    """An error that names the line and column as an editor counts them."""
    column = offset - max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset))
    return FormatError(f"line {line_at(text, offset)}, column {column}: {cause}")


def line_at(text: str, offset: int) -> int:
    feeds, returns = text.count("\n", 0, offset), text.count("\r", 0, offset)
    return 1 + feeds + returns - (text.count("\r\n", 0, offset) if returns else 0)


def check_row_length(text: str, row: Span) -> None:
    if row[1] - row[0] > MAX_ROW_LENGTH:
        cause = f"a row is over the limit of {MAX_ROW_LENGTH:,} characters; {TOO_LARGE}"
        raise error_at(text, row[0], cause)


@dataclass(frozen=True)
class TextLayout:
    text: str
    rows: list[Span]
    separator: str
    nesting: tuple[int, ...] = ()
    """For a list literal, the lengths of the lists around the rows. Empty for plain lines."""

    def __iter__(self) -> Iterator[str]:
        return (self.text[start:stop] for start, stop in self.rows)

    def split(self, row: str) -> list[str]:
        if self._has_escapes(row):
            return re.findall(rf"{fields.ESCAPE}|\\?.", row)
        return fields.split(row, self.separator)

    def content(self, field: str) -> str:
        """What a field says, without padding, quotes or escapes."""
        cell = field if self.separator == fields.PACKED else fields.content(field)
        if self.nesting and re.fullmatch(fields.ESCAPE, cell):
            units = cell.split("\\u")[1:]
            return bytes.fromhex("".join(units)).decode("utf-16-be", "surrogatepass") or cell[1]
        return cell

    def shape(self) -> tuple[int, ...]:
        """The grid's shape. Rows of different lengths are an error."""
        widths = [
            len(self.split(row)) if self._has_escapes(row) else fields.count(row, self.separator)
            for row in self
        ]
        width = Counter(widths).most_common(1)[0][0]
        for index, found in enumerate(widths):
            if found != width:
                cause = (
                    f"this row has {found} cell{'s' * (found != 1)} where others have {width}; "
                    "every row must have as many"
                )
                if index == 0 and not self.nesting:
                    line = line_at(self.text, self.rows[0][0])
                    cause += f", and a title needs --title-lines {line}"
                raise self.error(index, min(found, width), cause)
        return (*(self.nesting or (len(self.rows),)), width)

    def error(self, row: int, column: int, cause: str) -> FormatError:
        """An error that points at a cell, or at the row's end if it has no such cell."""
        start, stop = self.rows[row]
        cells = self.split(self.text[start:stop])
        if column >= len(cells):
            return error_at(self.text, stop, cause)
        through_cell = fields.join(cells[: column + 1], self.separator)
        cell = cells[column].lstrip() or cells[column]
        return error_at(self.text, start + len(through_cell) - len(cell), cause)

    def _has_escapes(self, row: str) -> bool:
        return bool(self.nesting) and self.separator == fields.PACKED and "\\" in row
