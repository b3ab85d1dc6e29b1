"""A table of measurements, which can be saved and shown."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING

from floodplane._errors import count
from floodplane._types import Array

if TYPE_CHECKING:
    from pathlib import Path

    from floodplane._public.raster import Raster

# A notebook shows so many rows from each end of a long table, and so many characters of a value.
_ROWS_AT_EACH_END = 5
_WIDEST_TEXT = 40


class Table(dict[str, Array]):
    """A table of measurements: a dict of columns, as from ``regionprops_table``.

    `measure`, `contacts` and `measure_paths` make one. ``pandas.DataFrame(table)`` converts it.

    Attributes
    ----------
    labels : array, Raster or None
        The image in which each cell has the ``label`` of its row, if it was asked for.

    Examples
    --------
    >>> import floodplane as fp
    >>> table = fp.measure([7, 7, 0, 3])
    >>> table["cells"]
    array([2, 1])
    >>> table.save("pieces.csv")
    """

    def __init__(
        self,
        columns: Mapping[str, Array] = {},
        *,
        labels: Array | Raster | None = None,
        system: str = "",
        files: tuple[Path, ...] = (),
    ) -> None:
        super().__init__(columns)
        self.labels = labels
        self._system = system  # of the geometry
        self._files = files  # that it was made from, and may not replace

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table as .csv or .tsv or, if it has a ``geometry``, as .gpkg or .geojson."""
        from floodplane._io.tables import save_table

        save_table(self, self._system, path, self._files)

    def _repr_html_(self) -> str:
        rows = len(next(iter(self.values()), ()))
        shown: list[int | None] = [*range(rows)]
        if rows > 2 * _ROWS_AT_EACH_END + 1:
            shown[_ROWS_AT_EACH_END:-_ROWS_AT_EACH_END] = [None]
        lines = ["".join(f"<th>{_as_html(name)}</th>" for name in self)]
        for row in shown:
            cells = ("..." if row is None else column[row] for column in self.values())
            lines.append("".join(f"<td>{_as_html(cell)}</td>" for cell in cells))
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        return f"<table>{body}</table><p>{count(rows, 'row')}</p>"


def system_of(table: Table) -> str:
    """Return the coordinate system of a table's geometry, or nothing if that is in cells."""
    return table._system


def _as_html(value: object) -> str:
    import html

    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return html.escape(text if len(text) <= _WIDEST_TEXT else f"{text[:_WIDEST_TEXT]}...")
