"""Floods from seeds: `flood` and `fill`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Unpack, overload

import numpy as np

from floodplane import _run
from floodplane._engine import shortcuts
from floodplane._engine.bitmask import select
from floodplane._engine.block import Block, Found
from floodplane._engine.cells import Cells
from floodplane._engine.facts import Fact
from floodplane._engine.grid import GridOptions
from floodplane._engine.numbers import key_of
from floodplane._engine.operation import FloodOperation
from floodplane._engine.paint import as_bools
from floodplane._engine.rules import Between, NearNeighbor, NearSeed, Rule, RuleOptions
from floodplane._engine.seeds import Listed, Seeds, starts_of
from floodplane._engine.spread import Search
from floodplane._errors import ArgumentError, Keyword, shown
from floodplane._inputs import as_seeded
from floodplane._inputs.arrays import Result, Seeded
from floodplane._inputs.keywords import CellValue, FloodKeywords, SeedsLike
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Compare,
    Connectivity,
    DType,
    Mask,
    PerChannel,
    Value,
    Wrap,
)

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def flood(image: Raster, seeds: SeedsLike, **options: Unpack[FloodKeywords]) -> Raster: ...
@overload
def flood(image: ArrayLike, seeds: SeedsLike, **options: Unpack[FloodKeywords]) -> Mask: ...
def flood(
    image: ArrayLike,
    seeds: SeedsLike,
    *,
    tolerance: PerChannel | None = None,
    compare: Compare = "seed",
    low: PerChannel | None = None,
    high: PerChannel | ArrayLike | None = None,
    boundary: CellValue | None = None,
    where: ArrayLike | None = None,
    channel_axis: int | str | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Select the cells that a flood fill reaches from some seeds (region growing, or magic wand).

    Give at most one rule: `tolerance`, or `low` and `high`, or `boundary`. With none, cells must
    equal the seed. Each takes a scalar, or one value for each channel.

    Parameters
    ----------
    image : array_like
        Bool, integers or floats, with any number of axes. Masked cells are walls. A Dask array
        gives a lazy Dask array with the same chunks, and its masks may be Dask arrays too.
    seeds : index, list of indices, bool array or Border
        Where to start. Indices are in array order. A seed that may not be entered starts nothing.
    tolerance : number, optional
        Enter cells that differ by at most this from the seed's value, in every channel.
    compare : {"seed", "neighbor"}
        With "neighbor", the tolerance holds between each cell and the one before it.
    low, high : number, optional
        Enter cells within these inclusive bounds. NaN is outside.
    boundary : number, optional
        Enter every cell that does not have this value. Here a `tolerance` may be given too, and
        makes walls of the values that are that near to it. A lossy picture needs one.
    where : bool array, optional
        False cells are walls.
    channel_axis : int, optional
        The axis of the colour channels. All other axis numbers leave it out.
    connectivity : int or "full"
        How many axes one step may move along: 1 is no diagonals, and "full" is all of them. It may
        also be the number of neighbours: 4 or 8 in 2-D, and 6, 18 or 26 in 3-D.
    axes : int or sequence of int, optional
        The axes along which cells connect. Each slice across the others is worked on alone.
    wrap : int, sequence of int or "auto"
        Connected axes whose two ends are joined. "auto" wraps longitudes that span the globe.
    workers : int, optional
        The number of threads, on which the result never depends. For a Dask array it is the number
        for each chunk, and 1 by default.

    Returns
    -------
    bool array
        The region, with the image's shape less its channel axis.

    See Also
    --------
    fill : Paint the region.
    flood_region : Find a small region in a large image.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.flood([[10, 12, 50], [11, 50, 10]], (0, 0), tolerance=2)
    array([[ True,  True, False],
           [ True, False, False]])
    """
    grid, rule = (connectivity, axes, wrap, workers), (tolerance, compare, low, high, boundary)
    result = shortcuts.flood(image, seeds, None, where, None, (channel_axis, *grid, *rule))
    if result is not None:
        return result
    seeded = as_seeded(image, seeds, RuleOptions(*rule), where, channel_axis, GridOptions(*grid))
    nearby = seeded.flood_nearby(Flood(seeded.rule, None, are_listed=True))
    return seeded.as_mask(flooded(seeded)) if nearby is None else nearby


@overload
def fill(
    image: Raster, seeds: SeedsLike, value: CellValue, **options: Unpack[FloodKeywords]
) -> Raster: ...
@overload
def fill(
    image: ArrayLike,
    seeds: SeedsLike,
    value: CellValue,
    *,
    out: Array | None = ...,
    **options: Unpack[FloodKeywords],
) -> Array: ...
def fill(
    image: ArrayLike,
    seeds: SeedsLike,
    value: CellValue,
    *,
    tolerance: PerChannel | None = None,
    compare: Compare = "seed",
    low: PerChannel | None = None,
    high: PerChannel | ArrayLike | None = None,
    boundary: CellValue | None = None,
    where: ArrayLike | None = None,
    channel_axis: int | str | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Flood fill an image: paint the cells that can be reached from the seeds.

    Parameters
    ----------
    image : array_like
        Bool, integers or floats, with any number of axes. Masked cells are walls. A Dask array
        gives a lazy Dask array with the same chunks.
    seeds : index, list of indices, bool array or Border
        Where to start. Indices are in array order.
    value : number, or one for each channel
        What to paint. The image's dtype must be able to hold it.
    tolerance, compare, low, high, boundary
        The rule for which cells may be entered; see `flood`. With none, cells must equal the seed.
    where : bool array, optional
        False cells are walls.
    channel_axis : int, optional
        The axis of the colour channels. All other axis numbers leave it out.
    out : ndarray, optional
        Where to write the result. With ``out=image`` and listed seeds, the cost follows the size
        of the region and not that of the image. Not for Dask arrays.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    ndarray
        `out`, or a new array of the image's shape and dtype.

    See Also
    --------
    floodplane.paint.bucket : Paint a picture, with gap closing and soft edges.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.fill([[1, 1, 1], [1, 1, 0], [1, 0, 1]], (1, 1), 2)
    array([[2, 2, 2],
           [2, 2, 0],
           [2, 0, 1]])
    """
    grid, rule = (connectivity, axes, wrap, workers), (tolerance, compare, low, high, boundary)
    if value is not None:
        result = shortcuts.flood(image, seeds, value, where, out, (channel_axis, *grid, *rule))
        if result is not None:
            return result
    seeded = as_seeded(
        image, seeds, RuleOptions(*rule), where, channel_axis, GridOptions(*grid), out=out
    )
    return seeded.as_painted(flooded(seeded, seeded.paint(value)))


def flooded(seeded: Seeded, paint: bytes | None = None) -> Array:
    """Return the region that all the seeds reach or, given a paint, the image with it there."""
    return reduce(np.logical_or, (flooded_from(seeded, starts, paint) for starts in seeded.starts))


def flooded_from(seeded: Seeded, starts: Seeds, paint: bytes | None = None) -> Array:
    """Flood from one kind of seeds."""
    flood, walls = Flood(seeded.rule, paint, isinstance(starts, tuple | Listed)), seeded.arrays
    region = seeded.run(flood, starts, walls)
    if (alpha := seeded.alpha()) is None:
        return region
    cells, tolerance = alpha
    clear = starts
    for highest in (0, tolerance):  # from the clear seeds, and then on through the faint pixels
        on_alpha = Flood(Between([-math.inf], [highest]), None, False)
        clear = faint = _run.run(on_alpha, cells, clear, None, walls)
    return np.logical_or(region, faint)


@dataclass
class Flood(FloodOperation):
    rule: Rule
    paint: bytes | None  # None asks for the mask
    are_listed: bool
    seed_values: Sequence[Value] = ()
    facts: tuple[Fact, ...] = ()

    masked_is_outside = False

    def for_chunks(self) -> Flood:
        if self.are_listed or not isinstance(self.rule, NearSeed) or any(self.rule.tolerance):
            return self
        # This is the same region, and takes no pass to learn the seeds' values.
        return Flood(NearNeighbor(*self.rule), self.paint, self.are_listed)

    def searches(self, block: Block) -> Iterable[Search]:
        cells, rule, starts, passable = block.cells, self.rule, block.starts, block.passable
        if isinstance(rule, NearNeighbor):
            return [Search(passable, starts, cells.link_rule(rule.tolerance))]
        if not isinstance(rule, NearSeed):
            return [Search([rule.condition(cells), *passable], starts)]
        if len(self.seed_values) == 1:
            return [Search([rule.condition(cells, self.seed_values[0]), *passable], starts)]
        # Seeds of one value can flood together.
        groups = _by_value(block) if self.seed_values else {}
        nowhere = Listed(np.empty((0, len(block.grid.shape)), np.int64))
        return (
            Search([rule.condition(cells, value), *passable], groups.get(key_of(value), nowhere))
            for value in self.seed_values
        )

    def finish(self, block: Block, found: Found) -> Array:
        if self.paint is None:
            return as_bools(block.cells, found.reached)
        return block.paint(found.reached, self.paint)

    @property
    def result_dtype(self) -> DType | None:
        return np.dtype(bool) if self.paint is None else None

    def link_tolerance(self, dtype: DType) -> Value | None:
        return self.rule.tolerance if isinstance(self.rule, NearNeighbor) else None

    @property
    def starts_from_values(self) -> bool:
        return isinstance(self.rule, NearSeed)

    def values_in(self, block: Block) -> list[Value]:
        """List the different values of a block's seeds, or enough to tell that they are mixed."""
        cells, grid, starts = block.cells, block.grid, block.starts
        if not isinstance(self.rule, NearSeed):
            return []
        if isinstance(starts, tuple):
            return [cells.value_at(starts)]
        if isinstance(starts, Listed) and any(self.rule.tolerance):
            return [[math.nan if v is None else v for v in key] for key in _by_value(block)]
        if isinstance(starts, Listed):
            values = _values_at(cells, starts)
            first = values[:1]
            differs = (values != first) & ((values == values) | (first == first))
            return [*first.tolist(), *values[differs.any(axis=1)][:1].tolist()]
        block.starts = starts_of(grid, starts)
        left = block.starts & select(grid, block.passable)
        found: list[Value] = []
        while len(found) < 2 and (index := left.some_cell()) is not None:
            found.append(cells.value_at(index))
            left &= select(grid, [cells.equal_to(found[-1], negated=True)])
        return found

    def with_values(self, values: list[Value]) -> Flood:
        if not values or not isinstance(self.rule, NearSeed):
            return self
        if len(values) > 1 and not any(self.rule.tolerance):
            return Flood(NearNeighbor(*self.rule), self.paint, self.are_listed)
        if len(values) > 1 and not self.are_listed:
            raise ArgumentError(
                f"the seeds have different values, such as {shown(values[0])} and "
                f"{shown(values[1])}, so a tolerance has no one value to start from; give ",
                *(Keyword("low"), " and ", Keyword("high"), ", or "),
                Keyword("compare", "neighbor"),
            )
        return Flood(self.rule, self.paint, self.are_listed, values)


def _values_at(cells: Cells, seeds: Listed) -> Array:
    """Return a row of channels for each seed."""
    return np.reshape(cells.data[tuple(seeds.indices.T)], (-1, cells.channels or 1))


def _by_value(block: Block) -> dict[tuple[float | None, ...], Listed]:
    assert isinstance(block.starts, Listed)
    groups: dict[tuple[float | None, ...], list[int]] = {}
    for number, value in enumerate(_values_at(block.cells, block.starts).tolist()):
        groups.setdefault(key_of(value), []).append(number)
    return {key: Listed(block.starts.indices[numbers]) for key, numbers in groups.items()}
