"""A shortest way from one cell to another."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from floodplane import _run
from floodplane._engine import basins
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.grid import GridOptions
from floodplane._engine.rules import NearNeighbor, NearSeed, RuleOptions
from floodplane._engine.seeds import Listed, Seeds
from floodplane._engine.ways import UnevenSides, find_path, length_of
from floodplane._inputs.arrays import Seeded
from floodplane._inputs.keywords import CellValue, SeedsLike, Spacing
from floodplane._ops.distance import as_ways, entry_from
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Connectivity,
    Index,
    Integers,
    PerChannel,
    Wrap,
)


def path(
    image: ArrayLike,
    start: SeedsLike,
    end: SeedsLike,
    *,
    tolerance: PerChannel | None = None,
    low: PerChannel | None = None,
    high: PerChannel | ArrayLike | None = None,
    boundary: CellValue | None = None,
    where: ArrayLike | None = None,
    cost: ArrayLike | None = None,
    spacing: Spacing | None = None,
    channel_axis: int | str | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Integers:
    """Find the shortest or least-cost path between two cells.

    If several paths are equally short, every call picks the same one. The time depends on the
    number of cells that are searched, and not on the size of the image.

    Parameters
    ----------
    image : array_like
        Bool, integers or floats, with any number of axes. Masked cells are walls. Of a Dask array,
        the slice that holds `start` is computed at once.
    start, end : index
        The two cells, in array order. `start` is the seed of the rule.
    tolerance, low, high, boundary
        The rule for which cells may be entered; see `flood`. With none, cells must equal the seed.
    where : bool array, optional
        False cells are walls.
    cost : array_like, optional
        What each cell costs to cross, for each unit of length; see `distance`. With a cost and no
        rule, every cell of finite cost may be entered.
    spacing : number or one for each axis, optional
        A cell's sides. By default they are a Raster's own, or 1.
    channel_axis : int, optional
        The axis of the colour channels. All other axis numbers leave it out.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    integer array
        The index of each cell on the path, a row each, or no rows if there is no path.

    See Also
    --------
    measure_paths : Find the paths to several cells, and their lengths.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.path([[0, 1, 0], [0, 0, 0]], (0, 0), (0, 2)).tolist()
    [[0, 0], [1, 0], [1, 1], [1, 2], [0, 2]]
    """
    rule = RuleOptions(tolerance, "seed", low, high, boundary)
    grid = GridOptions(connectivity, axes, wrap, workers)
    seeded = as_ways(image, start, rule, where, cost, channel_axis, grid)
    last = one_cell("end", seeded.check_seeds(end))
    return Paths(seeded, cost, spacing).to(last)


def one_cell(name: str, seeds: list[Seeds]) -> Index:
    cell, *others = seeds
    if isinstance(cell, Listed) and len(cell.indices) == 1:
        cell = tuple(cell.indices[0].tolist())
    if others or not isinstance(cell, tuple):
        raise TypeError(
            f"{name} must be the index of one cell; for several ends use measure_paths, "
            "and for several starts distance"
        )
    return cell


class Paths:
    """The shortest ways from one start, whose slice is all that is read."""

    def __init__(self, seeded: Seeded, cost: object, spacing: object) -> None:
        cells, start = seeded.cells, one_cell("start", seeded.starts)
        self._sides, self._axes = seeded.step_sides(spacing), cells.grid.axes
        self._origin = tuple(0 if axis in self._axes else at for axis, at in enumerate(start))
        self._start = self._in_slice(start)
        rule, arrays = seeded.rule, seeded.arrays
        if seeded.alpha() is not None:
            rule, arrays = entry_from(seeded, [start])
        block = self._slice(seeded, arrays | seeded.cost(cost))
        self._grid, self._cost = block.grid, block.arrays.get("cost")
        if isinstance(self._sides, UnevenSides):
            self._sides = self._sides.part(self._origin, block.grid.shape)
        assert not isinstance(rule, NearNeighbor)
        if isinstance(rule, NearSeed):
            condition = rule.condition(block.cells, block.cells.value_at(self._start))
        else:
            condition = rule.condition(block.cells)
        self._conditions = [condition, *block.passable]

    def to(self, end: Index) -> Integers:
        """List the indices on a shortest way to a cell."""
        if any(at != self._origin[axis] for axis, at in enumerate(end) if axis not in self._axes):
            return np.empty((0, len(end)), np.int64)
        ends = self._start, self._in_slice(end)
        way = find_path(self._grid, self._conditions, self._cost, self._sides, *ends)
        return np.asarray(way + self._origin)

    def length(self, way: Array) -> float:
        """Add up the steps of a way, which is infinitely long if it has no cells."""
        way = way - self._origin
        costs = None if self._cost is None else np.asarray(self._cost)[*way.T]
        return length_of(way, self._sides, costs) if len(way) else math.inf

    def _in_slice(self, cell: Index) -> Index:
        return tuple(at - first for at, first in zip(cell, self._origin, strict=True))

    def _slice(self, seeded: Seeded, arrays: Mapping[str, Array]) -> Block:
        cells, channel_axis = seeded.cells, seeded.cells.channel_axis
        box = [slice(at, None if a in self._axes else at + 1) for a, at in enumerate(self._origin)]
        parts = {name: array[*box] for name, array in arrays.items()}
        if channel_axis is not None:
            box.insert(channel_axis, slice(None))
        parts["image"] = seeded.array[*box]
        parts = dict(_run.loaded_slice("path", cells, parts))
        grid = basins.options_of(cells.grid, seeded.grid.workers)
        part = Cells.of(parts.pop("image"), channel_axis, *grid)
        if "where" in parts:
            parts["where"] = part.check_mask("where", parts["where"])
        return Block(part, _run.NOWHERE, parts)
