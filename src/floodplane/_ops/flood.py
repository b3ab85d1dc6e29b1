"""Floods from seeds: `flood` and `fill`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from floodplane._engine import shortcuts
from floodplane._engine.bitmask import select
from floodplane._engine.block import Block, Found
from floodplane._engine.cells import Cells
from floodplane._engine.facts import Fact
from floodplane._engine.numbers import key_of
from floodplane._engine.operation import FloodOperation
from floodplane._engine.paint import as_bools
from floodplane._engine.rules import NearNeighbor, NearSeed, Rule, check_rule
from floodplane._engine.seeds import Listed, check_seeds, starts_of
from floodplane._engine.spread import Search
from floodplane._errors import ArgumentError, Keyword, shown
from floodplane._run import run
from floodplane._types import Array, ArrayLike, Axes, Compare, Connectivity, Mask, PerChannel, Value


def flood(
    image: ArrayLike,
    seeds: ArrayLike,
    *,
    tolerance: PerChannel | None = None,
    compare: Compare = "seed",
    low: PerChannel | None = None,
    high: PerChannel | None = None,
    boundary: PerChannel | None = None,
    where: ArrayLike | None = None,
    channel_axis: int | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Mask:
    """Find the cells that can be reached from the seeds.

    Give at most one rule: `tolerance`, or `low` and `high`, or `boundary`. With none, cells must
    equal the seed. Each takes a scalar or one value a channel.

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
        Enter every cell that does not have this value.
    where : bool array, optional
        False cells are walls.
    channel_axis : int, optional
        The axis of the colour channels. All other axis numbers leave it out.
    connectivity : int or "full"
        How many axes one step may move along. 4 and 8, or 6, 18 and 26, name the neighbours.
    axes : int or sequence of int, optional
        The connected axes. Every slice across the others stands alone.
    wrap : int or sequence of int
        Connected axes whose two ends are joined.
    workers : int, optional
        Threads. For a Dask array they are per chunk, and one by default. The result does not
        depend on it.

    Returns
    -------
    bool array
        The region, with the image's shape less its channel axis.

    See Also
    --------
    fill : Paint the region.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.flood([[10, 12, 50], [11, 50, 10]], (0, 0), tolerance=2)
    array([[ True,  True, False],
           [ True, False, False]])
    """
    grid = channel_axis, connectivity, axes, wrap, workers
    rule = tolerance, compare, low, high, boundary
    if (
        where is None
        and (result := shortcuts.flood(image, seeds, None, None, grid + rule)) is not None
    ):
        return result
    cells = Cells.of(image, *grid)
    return _run(cells, seeds, check_rule(cells.channels, *rule), where, None, None)


def fill(
    image: ArrayLike,
    seeds: ArrayLike,
    value: PerChannel,
    *,
    tolerance: PerChannel | None = None,
    compare: Compare = "seed",
    low: PerChannel | None = None,
    high: PerChannel | None = None,
    boundary: PerChannel | None = None,
    where: ArrayLike | None = None,
    channel_axis: int | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Paint the cells that can be reached from the seeds.

    Parameters
    ----------
    image, seeds
        As for `flood`.
    value : number, or one a channel
        What to paint. The image's dtype must be able to hold it.
    tolerance, compare, low, high, boundary, where, channel_axis
        As for `flood`.
    out : ndarray, optional
        Where to write the result. With ``out=image`` and listed seeds, the cost follows the size
        of the region and not that of the image. Not for Dask arrays.
    connectivity, axes, wrap, workers
        As for `flood`.

    Returns
    -------
    ndarray
        `out`, or a new array of the image's shape and dtype.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.fill([[1, 1, 1], [1, 1, 0], [1, 0, 1]], (1, 1), 2)
    array([[2, 2, 2],
           [2, 2, 0],
           [2, 0, 1]])
    """
    grid = channel_axis, connectivity, axes, wrap, workers
    rule = tolerance, compare, low, high, boundary
    is_plain = where is None and value is not None
    if is_plain and (result := shortcuts.flood(image, seeds, value, out, grid + rule)) is not None:
        return result
    cells = Cells.of(image, *grid)
    checked, paint = check_rule(cells.channels, *rule), cells.encode("value", value)
    cells.check_out(out)
    return _run(cells, seeds, checked, where, paint, out)


def _run(
    cells: Cells, seeds: Any, rule: Rule, where: Any, paint: bytes | None, out: Array | None
) -> Array:
    seeds = check_seeds(seeds, cells)
    are_listed = isinstance(seeds, (tuple, Listed))
    arrays = {} if where is None else {"where": cells.check_mask("where", where)}
    return run(Flood(rule, paint, are_listed), cells, seeds, out, arrays)


@dataclass
class Flood(FloodOperation):
    rule: Rule
    paint: bytes | None  # None asks for the mask
    are_listed: bool
    seed_values: Sequence[Value] = ()
    facts: tuple[Fact, ...] = ()

    masked_is_outside = False

    def for_chunks(self) -> "Flood":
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
    def result_dtype(self) -> np.dtype[Any] | None:
        return np.dtype(bool) if self.paint is None else None

    def link_tolerance(self, dtype: np.dtype[Any]) -> Value | None:
        return self.rule.tolerance if isinstance(self.rule, NearNeighbor) else None

    @property
    def starts_from_values(self) -> bool:
        return isinstance(self.rule, NearSeed)

    def values_in(self, block: Block) -> list[Value]:
        """The distinct values of a block's seeds, or enough to tell that they are mixed."""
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

    def with_values(self, values: list[Value]) -> "Flood":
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
    """A row of channels for each seed."""
    return np.reshape(cells.data[tuple(seeds.indices.T)], (-1, cells.channels or 1))


def _by_value(block: Block) -> dict[tuple[float | None, ...], Listed]:
    assert isinstance(block.starts, Listed)
    groups: dict[tuple[float | None, ...], list[int]] = {}
    for number, value in enumerate(_values_at(block.cells, block.starts).tolist()):
        groups.setdefault(key_of(value), []).append(number)
    return {key: Listed(block.starts.indices[numbers]) for key, numbers in groups.items()}
