"""A table of the pieces."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from floodplane._engine.cells import Cells
from floodplane._engine.facts import COUNT, GREATEST, NUMBER, VALUE, Fact, arc, extent, statistics
from floodplane._engine.foreground import Foreground
from floodplane._engine.grid import Grid
from floodplane._engine.operation import PieceTable
from floodplane._run import tabulate
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Scalar

Table = dict[str, Array]


def measure(
    image: ArrayLike,
    *,
    intensity: ArrayLike | None = None,
    by: Literal["piece", "value"] = "piece",
    spacing: float | Sequence[float] | None = None,
    background: Scalar | None = 0,
    binary: bool | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Table:
    """Make a table with a row for each piece, in the order in which `label` numbers them.

    Parameters
    ----------
    image : array_like
        As for `label`. The table of a Dask array is computed at once.
    intensity : array_like, optional
        A second image of the same shape, or with channels along one more axis at the end. It adds
        the ``sum``, ``mean``, ``min`` and ``max`` of each piece's cells that are not NaN or masked.
    by : {"piece", "value"}
        With "value" there is a row for each value, in rising order, for all its pieces together.
    spacing : number or sequence of numbers, optional
        A cell's side along each connected axis. It adds the ``area`` or the ``volume``.
    background, binary, connectivity, axes, wrap, workers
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
    >>> table = fp.measure([7, 7, 0, 3, 0], intensity=[1, 2, 3, 4, 5])
    >>> table["value"], table["cells"], table["centroid-0"], table["mean"]
    (array([7, 3]), array([2, 1]), array([0.5, 3. ]), array([1.5, 4. ]))
    """
    cells = Cells.of(image, None, connectivity, axes, wrap, workers)
    sides = None if spacing is None else [cells.check_spacing(spacing)[a] for a in cells.grid.axes]
    lights = intensities(cells, intensity)
    table, found = table_of(cells, Foreground.of(cells, background, binary), by, lights)
    if sides is not None:
        table = with_sizes(table, table["cells"] * math.prod(sides), len(sides), "unit")
    return table | intensity_columns(found, lights)


def intensities(cells: Cells, intensity: ArrayLike | None) -> dict[str, Any]:
    """Each channel, by a name that ends as its columns do."""
    if intensity is None:
        return {}
    array = cells.check_array("intensity", intensity, may_have_channels=True)
    if array.shape == cells.grid.shape:
        return {"intensity": array}
    return {f"intensity-{channel}": array[..., channel] for channel in range(array.shape[-1])}


def intensity_columns(found: Mapping[str, Array], names: Mapping[str, Any]) -> Table:
    columns = {}
    for name in names:
        known, ending = found[name]["count"] > 0, name.removeprefix("intensity")
        columns["sum" + ending] = found[name]["sum"].copy()
        columns["mean" + ending] = found[name]["sum"] / np.where(
            known, found[name]["count"], np.nan
        )
        for end in ("min", "max"):
            columns[end + ending] = np.where(known, found[name][end], np.nan)
    return columns


def with_sizes(table: Table, sizes: Array, dimensions: int, length_unit: str) -> Table:
    """With the area or the volume, and its unit, after the cells."""
    name = {1: "length", 2: "area"}.get(dimensions, "volume")
    unit = np.broadcast_to(np.array(f"{length_unit}^{dimensions}".removesuffix("^1")), sizes.shape)
    first = {key: table[key] for key in ("label", "value", "cells") if key in table}
    return first | {name: sizes, "unit": unit} | table


def table_of(
    cells: Cells, foreground: Foreground, by: str, arrays: Mapping[str, Any]
) -> tuple[Table, Mapping[str, Array]]:
    """The columns that every table has, and the `statistics` of some other arrays by name."""
    if by not in ("piece", "value"):
        raise ValueError(f"by must be 'piece' or 'value', not {by!r}")
    operation = Measure(foreground, cells.grid.shape, cells.grid.wrap, tuple(arrays))
    facts = tabulate(operation, cells, arrays)
    if by == "value":
        values, rows = np.unique(facts["value"], return_inverse=True)
        facts = {
            fact.name: fact.combine(facts[fact.name], rows, len(values)) for fact in operation.facts
        }
    return _columns(facts, cells.grid), facts


@dataclass
class Measure(PieceTable):
    shape: tuple[int, ...]
    wrap: tuple[int, ...]
    arrays: tuple[str, ...]

    @property
    def facts(self) -> tuple[Fact, ...]:
        extents = (fact for axis in range(len(self.shape)) for fact in extent(axis))
        arcs = (arc(axis, self.shape[axis]) for axis in self.wrap)
        value = GREATEST if self.foreground.binary else VALUE
        return (*extents, *arcs, COUNT, value, NUMBER, *map(statistics, self.arrays))


def _columns(facts: Mapping[str, Array], grid: Grid) -> Table:
    count = len(facts["start-0"])  # the counts come with the extents, so those go first
    touches = np.zeros(count, bool)
    table = {
        "label": np.arange(1, count + 1),
        "value": facts["value"].astype(facts["value"].dtype.newbyteorder("="), copy=False),
        "cells": facts["count"],
        "touches_border": touches,
    }
    for axis, length in enumerate(grid.shape):
        start, stop, sums = (facts[f"{name}-{axis}"] for name in ("start", "stop", "sum"))
        if axis in grid.wrap:
            arcs = facts[f"arc-{axis}"]
            start, stop, sums = (
                arcs["start"].copy(),
                arcs["stop"].copy(),
                sums + length * arcs["beyond"],
            )
        centroid = np.divide(sums, facts["count"], out=sums)
        table[f"start-{axis}"], table[f"stop-{axis}"] = start, stop
        table[f"centroid-{axis}"] = centroid % length if axis in grid.wrap else centroid
        if axis in grid.border_axes:
            touches |= (start == 0) | (stop == length)
    return table
