"""How far the flood has to go."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple, Unpack, overload

import numpy as np

from floodplane._engine import basins
from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.grid import GridOptions
from floodplane._engine.operation import SliceOperation
from floodplane._engine.rules import AllBut, Anything, Between, RuleOptions
from floodplane._engine.seeds import Seeds
from floodplane._engine.ways import Sides, UnevenSides, Ways
from floodplane._inputs import as_seeded
from floodplane._inputs.arrays import Result, Seeded
from floodplane._inputs.keywords import CellValue, Length, ReachKeywords, SeedsLike, Spacing
from floodplane._ops.flood import flooded_from
from floodplane._types import Array, ArrayLike, Axes, Connectivity, DType, Floats, PerChannel, Wrap

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def distance(image: Raster, seeds: SeedsLike, **options: Unpack[ReachKeywords]) -> Raster: ...
@overload
def distance(image: ArrayLike, seeds: SeedsLike, **options: Unpack[ReachKeywords]) -> Floats: ...
def distance(
    image: ArrayLike,
    seeds: SeedsLike,
    *,
    tolerance: PerChannel | None = None,
    low: PerChannel | None = None,
    high: PerChannel | ArrayLike | None = None,
    boundary: CellValue | None = None,
    where: ArrayLike | None = None,
    cost: ArrayLike | None = None,
    spacing: Spacing | None = None,
    max_distance: Length | None = None,
    channel_axis: int | str | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Compute the geodesic distance, or the cost distance, from some seeds to each cell.

    That is the length of the shortest path that goes by steps between neighbours, and enters only
    the cells that the rule allows.

    Parameters
    ----------
    image : array_like
        Bool, integers or floats, with any number of axes. Masked cells are walls. The chunks of a
        Dask array must hold whole slices.
    seeds : index, list of indices, bool array or Border
        Where to start. Indices are in array order.
    tolerance, low, high, boundary
        The rule for which cells may be entered; see `flood`. With none, cells must equal the seed.
    where : bool array, optional
        False cells are walls.
    cost : array_like, optional
        A step costs its length times the mean of this in its two cells. It may not be negative.
        NaN, ``inf`` and masked cells are walls. With a cost and no rule, all others may be entered.
    spacing : number or one for each axis, optional
        A cell's sides. By default they are a Raster's own, row by row on a map in degrees, or 1.
    max_distance : number or str, optional
        The search goes no further than this. For a Raster it may have a unit, as in ``"5km"``.
    channel_axis : int, optional
        The axis of the colour channels. All other axis numbers leave it out.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    float64 array
        The distances, with ``inf`` where no path leads.

    See Also
    --------
    distance_transform : Measure in straight lines.
    path : Find the path itself.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.distance([[0, 1, 0], [0, 0, 0]], (0, 0))
    array([[ 0., inf,  4.],
           [ 1.,  2.,  3.]])
    """
    rule = RuleOptions(tolerance, "seed", low, high, boundary)
    grid = GridOptions(connectivity, axes, wrap, workers)
    seeded = as_ways(image, seeds, rule, where, cost, channel_axis, grid)
    has_own_unit = spacing is not None or cost is not None
    limit = seeded.length("max_distance", max_distance, has_own_unit)
    sides, costs = seeded.step_sides(spacing), seeded.cost(cost)

    def from_one_kind(starts: Seeds) -> Array:
        entry, walls = entry_from(seeded, [starts])
        return seeded.run(Distance(Steps(entry, sides, limit)), starts, walls | costs)

    distances = reduce(np.minimum, map(from_one_kind, seeded.starts))
    return seeded.as_distances(distances, are_lengths=not has_own_unit)


def as_ways(
    image: object,
    seeds: object,
    rule: RuleOptions,
    where: object,
    cost: object,
    channel_axis: int | str | None,
    grid: GridOptions,
) -> Seeded:
    """Take an image as cells to search. A streamed file is loaded unless its blocks are slices."""
    seeded = as_seeded(image, seeds, rule, where, channel_axis, grid)
    if seeded.is_streamed:
        whole = seeded.cells.grid
        if any(seeded.widest_block(axis) < whole.shape[axis] for axis in whole.axes):
            seeded.load()
    rules = rule.tolerance, rule.low, rule.high, rule.boundary
    if cost is not None and all(each is None for each in rules):
        seeded.enter_everything()
    return seeded


Entry = Between | AllBut | Anything
"""A rule that does not depend on the seeds."""


def entry_from(seeded: Seeded, starts: Iterable[Seeds]) -> tuple[Entry, dict[str, Array]]:
    """Say which cells ways may enter, by a rule and walls. Only a tolerance takes a flood first."""
    if isinstance(seeded.rule, Entry):
        return seeded.rule, seeded.arrays
    regions = (flooded_from(seeded, each) for each in starts)
    return Anything(), {"where": reduce(np.logical_or, regions)}


class Steps(NamedTuple):
    """Which cells a way may enter, how long its steps are, and how long it may be."""

    entry: Entry
    sides: Sides
    limit: float

    def ways(self, block: Block, starts: Seeds | BitMask) -> Ways:
        conditions = [*block.passable]
        if not isinstance(self.entry, Anything):
            conditions.append(self.entry.condition(block.cells))
        sides = self.sides
        if isinstance(sides, UnevenSides):  # a chunk may hold a part of that axis
            sides = sides.part(block.origin, block.grid.shape)
        return Ways(block.grid, conditions, starts, block.arrays.get("cost"), sides, self.limit)


@dataclass
class Distance(SliceOperation):
    steps: Steps

    def __str__(self) -> str:
        return "distance"

    @property
    def result_dtype(self) -> DType:
        return np.dtype(np.float64)

    def apply(self, block: Block) -> Array:
        distances = self.steps.ways(block, block.starts).distances()
        return basins.as_result(block, distances, self.result_dtype)
