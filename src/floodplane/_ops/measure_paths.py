"""The shortest ways from one cell to several, as a table."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import numpy as np

from floodplane._engine.grid import GridOptions
from floodplane._engine.rules import RuleOptions
from floodplane._inputs.keywords import CellValue, SeedsLike, Spacing
from floodplane._ops.distance import as_ways
from floodplane._ops.path import Paths, one_cell
from floodplane._public.table import Table
from floodplane._types import Array, ArrayLike, Axes, Connectivity, PerChannel, Wrap


def measure_paths(
    image: ArrayLike,
    start: SeedsLike,
    ends: Iterable[SeedsLike] | Array,
    *,
    columns: Collection[str] = (),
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
) -> Table:
    """Find the shortest or least-cost paths to several cells, with their lengths and their lines.

    Parameters
    ----------
    image : array_like
        Bool, integers or floats, with any number of axes. Masked cells are walls.
    start : index
        The cell to start from, in array order. It is the seed of the rule.
    ends : list of indices
        The cells to go to.
    columns : list of str
        With "geometry" each path has a line, for shapely, through the centres of its cells.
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
    Table
        A row for each end, with its ``label`` from 1, and the ``cells`` and the ``length`` of its
        path. Where there is no path, those are 0 and ``inf``. The table's ``labels`` are an image
        of the paths, in which a cell that several share has the lowest label.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.measure_paths([[0, 1, 0], [0, 0, 0]], (0, 0), [(0, 2), (0, 1)])["length"]
    array([ 4., inf])
    """
    if unknown := set([columns] if isinstance(columns, str) else columns) - {"geometry"}:
        raise ValueError(
            f"a path has no column {unknown.pop()!r}; the only one to add is 'geometry'"
        )
    rule = RuleOptions(tolerance, "seed", low, high, boundary)
    grid = GridOptions(connectivity, axes, wrap, workers)
    seeded = as_ways(image, start, rule, where, cost, channel_axis, grid)
    cells = [one_cell("each of the ends", seeded.check_seeds(end)) for end in ends]
    paths = Paths(seeded, cost, spacing)
    ways = list(map(paths.to, cells))
    rows: dict[str, Array] = {
        "label": np.arange(1, len(ways) + 1),
        "cells": np.array(list(map(len, ways)), np.int64),
        "length": np.array(list(map(paths.length, ways)), np.float64),
    }
    system = ""
    if columns:
        rows["geometry"], system = seeded.lines(ways)
    labels = np.zeros(seeded.cells.grid.shape, np.min_scalar_type(len(ways)))
    for number, way in reversed(list(enumerate(ways, 1))):
        labels[*way.T] = number
    return Table(rows, labels=seeded.as_labels(labels), system=system, files=seeded.files)
