"""A table of the pieces."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from floodplane._engine.cells import Cells, LazyCells
from floodplane._engine.facts import NUMBER, SIZE, VALUE, Fact, extent
from floodplane._engine.operation import TableOperation
from floodplane._run import tabulate
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Index, Scalar


def measure(
    image: ArrayLike,
    *,
    background: Scalar | None = 0,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> dict[str, Array]:
    """Make a table with a row for each piece, in the order in which `label` numbers them.

    Parameters
    ----------
    image : array_like
        As for `label`. The table of a Dask array is computed at once.
    background, connectivity, axes, wrap, workers
        As for `label`.

    Returns
    -------
    dict of 1-D arrays
        Ready for ``pandas.DataFrame``: each piece's ``label``, its ``value`` in the image, its
        number of ``cells``, and whether it ``touches_border``. For axis 0, and likewise for each
        other, ``start-0`` and ``stop-0`` are its slice, and ``centroid-0`` its mean index.

    Examples
    --------
    >>> import floodplane as fp
    >>> table = fp.measure([7, 7, 0, 3, 0])
    >>> table["value"], table["cells"], table["centroid-0"], table["touches_border"]
    (array([7, 3]), array([2, 1]), array([0.5, 3. ]), array([ True, False]))
    """
    cells = Cells.of(image, None, connectivity, axes, wrap, workers)
    table = planned_table(cells, background)
    return dict(table.compute() if type(cells) is LazyCells else table)


def planned_table(cells: Cells, background: Scalar | None) -> Any:
    """The table or, of a Dask array, a `Delayed` one."""
    blank = None if background is None else cells.check_value("background", background)
    return tabulate(Measure(blank, cells.grid.shape, cells.grid.border_axes), cells)


@dataclass
class Measure(TableOperation):
    shape: Index
    border_axes: tuple[int, ...]

    @property
    def facts(self) -> tuple[Fact, ...]:
        extents = (fact for axis in range(len(self.shape)) for fact in extent(axis))
        return (*extents, SIZE, VALUE, NUMBER)

    def table(self, facts: Mapping[str, Array]) -> dict[str, Array]:
        count = len(facts["start-0"])  # the sizes come with the extents, so those go first
        touches = np.zeros(count, bool)
        table = {
            "label": np.arange(1, count + 1),
            "value": facts["value"].astype(facts["value"].dtype.newbyteorder("="), copy=False),
            "cells": facts["size"],
            "touches_border": touches,
        }
        for axis, length in enumerate(self.shape):
            start, stop, sums = (facts[f"{name}-{axis}"] for name in ("start", "stop", "sum"))
            table[f"start-{axis}"], table[f"stop-{axis}"] = start, stop
            table[f"centroid-{axis}"] = np.divide(sums, facts["size"], out=sums)
            if axis in self.border_axes:
                touches |= (start == 0) | (stop == length)
        return table
