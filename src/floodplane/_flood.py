"""Floods from seeds: `flood` and `fill`."""

from typing import Any

from floodplane._cells import Cells, LazyCells, as_mask, cells_of, mask_is
from floodplane._region import as_bools, find_region, painted
from floodplane._rules import check_rule
from floodplane._seeds import check_seeds
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Compare,
    Condition,
    Connectivity,
    Mask,
    PerChannel,
)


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
    cells = cells_of(image, channel_axis, connectivity, axes, wrap, workers)
    rule = check_rule(cells.channels, tolerance, compare, low, high, boundary)
    if type(cells) is LazyCells:
        return _lazily(cells, seeds, rule, where, None)
    region = find_region(cells, check_seeds(seeds, cells.grid), rule, _passable(cells, where))
    return as_bools(cells, region)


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
    cells = cells_of(image, channel_axis, connectivity, axes, wrap, workers)
    rule = check_rule(cells.channels, tolerance, compare, low, high, boundary)
    paint = cells.encode("value", value)
    cells.check_out(out)
    if type(cells) is LazyCells:
        return _lazily(cells, seeds, rule, where, paint)
    seeds = check_seeds(seeds, cells.grid)
    region = find_region(cells, seeds, rule, _passable(cells, where), in_place=out is not None)
    return painted(cells, region, paint, out)


def _lazily(cells: LazyCells, *arguments: Any) -> Array:
    from floodplane import _chunked

    result: Array = _chunked.flood(cells, *arguments)
    return result


def _passable(cells: Cells, where: ArrayLike | None) -> list[Condition]:
    conditions = cells.unmasked()
    if where is not None:
        conditions.append(mask_is(cells.grid, as_mask("where", where, cells.grid.shape), True))
    return conditions
