"""Which seed is the nearest, by the ways that `distance` takes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack, overload

from floodplane._engine.bitmask import select
from floodplane._engine.block import Block
from floodplane._engine.grid import GridOptions
from floodplane._engine.rules import RuleOptions
from floodplane._engine.seeds import Seeds
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import CellValue, Length, ReachKeywords, SeedsLike, Spacing
from floodplane._ops.distance import Steps, as_ways, entry_from
from floodplane._ops.watershed import LabelGrowth, grown_from, label_dtype
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Integers, PerChannel, Wrap

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def nearest(image: Raster, seeds: SeedsLike, **options: Unpack[ReachKeywords]) -> Raster: ...
@overload
def nearest(image: ArrayLike, seeds: SeedsLike, **options: Unpack[ReachKeywords]) -> Integers: ...
def nearest(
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
    """Label each cell by its nearest seed (cost allocation, or a geodesic Voronoi diagram).

    The nearest seed is the one with the shortest or least-cost path to the cell. Of equally near
    labels the lowest wins, and a seed keeps its own.

    Parameters
    ----------
    image : array_like
        Bool, integers or floats, with any number of axes. Masked cells are walls. The chunks of a
        Dask array must hold whole slices.
    seeds : integer array, bool array or list of indices
        Labels of the image's shape, with 0 for no seed; a mask, whose connected components are
        numbered; or indices, which are numbered from 1. A `Border` in a list with them competes
        too, with the label 0.
    tolerance, low, high, boundary
        The rule for which cells may be entered; see `flood`. With none, cells must equal the seed.
    where : bool array, optional
        False cells are walls.
    cost : array_like, optional
        What each cell costs to cross, for each unit of length; see `distance`. With a cost and no
        rule, every cell of finite cost may be entered.
    spacing : number or one for each axis, optional
        A cell's sides. By default they are a Raster's own, or 1.
    max_distance : number or str, optional
        The search goes no further than this. For a Raster it may have a unit, as in ``"5km"``.
    channel_axis : int, optional
        The axis of the colour channels. All other axis numbers leave it out.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    integer array
        The labels, in the seeds' dtype if those are labels. Cells that no path leads to are 0.

    Examples
    --------
    >>> import floodplane as fp
    >>> cost = [1, 1, 1, 1, 9, 1]
    >>> fp.nearest(cost, [[0], [5]], cost=cost)
    array([1, 1, 1, 1, 2, 2], dtype=int32)
    """
    rule = RuleOptions(tolerance, "seed", low, high, boundary)
    grid = GridOptions(connectivity, axes, wrap, workers)
    seeded = as_ways(image, [], rule, where, cost, channel_axis, grid)
    limit = seeded.length("max_distance", max_distance, spacing is not None or cost is not None)
    markers, sides, costs = seeded.markers(seeds), seeded.step_sides(spacing), seeded.cost(cost)

    def kinds_of_seed() -> Iterator[Seeds]:
        yield (
            markers.starts if markers.labels is None else seeded.mask("seeds", markers.labels != 0)
        )
        if markers.border is not None:
            yield markers.border

    entry, walls = entry_from(seeded, kinds_of_seed())
    operation = Nearest(label_dtype(seeded, markers), markers.border, Steps(entry, sides, limit))
    return grown_from(seeded, markers, operation, walls | costs)


@dataclass
class Nearest(LabelGrowth):
    steps: Steps

    def __str__(self) -> str:
        return "nearest"

    def grow(self, block: Block, labels: Array, in_place: bool) -> Array:
        starts = select(block.grid, [(block.grid.arrange(labels), (0, 0, 0, 0), True)])
        return self.steps.ways(block, starts).nearest(labels, in_place)
