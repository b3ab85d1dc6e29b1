"""A shortest way from one cell to another."""

from typing import Any

import numpy as np

from floodplane._engine import basins
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.seeds import check_seeds
from floodplane._engine.ways import Ways
from floodplane._ops.flood import flood
from floodplane._run import loaded_slice
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Index, PerChannel


def path(
    image: ArrayLike,
    start: ArrayLike,
    end: ArrayLike,
    *,
    tolerance: PerChannel | None = None,
    low: PerChannel | None = None,
    high: PerChannel | None = None,
    boundary: PerChannel | None = None,
    where: ArrayLike | None = None,
    cost: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    channel_axis: int | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Find a shortest way from one cell to another. Of equal ones it is always the same.

    Parameters
    ----------
    image : array_like
        As for `distance`. Of a Dask array, the slice that holds `start` is computed at once.
    start, end : index
        The two cells, in array order. `start` is the seed of the rule.
    tolerance, low, high, boundary, where, cost, spacing, channel_axis
        As for `distance`.
    connectivity, axes, wrap, workers
        As for `flood`.

    Returns
    -------
    integer array
        The index of each cell on the way, a row each, or no rows if there is no way.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.path([[0, 1, 0], [0, 0, 0]], (0, 0), (0, 2)).tolist()
    [[0, 0], [1, 0], [1, 1], [1, 2], [0, 2]]
    """
    cells = Cells.of(image, channel_axis, connectivity, axes, wrap, workers)
    first, last = _check_cell("start", start, cells), _check_cell("end", end, cells)
    grid, sides = cells.grid, cells.check_spacing(spacing)
    arrays = {} if cost is None else {"cost": cells.check_array("cost", cost)}
    options = basins.options_of(grid, workers)
    rule: dict[str, Any] = {"tolerance": tolerance, "low": low, "high": high, "boundary": boundary}
    region = flood(image, first, where=where, channel_axis=channel_axis, **rule, **options)
    corner = np.array([0 if axis in grid.axes else at for axis, at in enumerate(first)])
    box = tuple(slice(at, None if a in grid.axes else at + 1) for a, at in enumerate(corner))
    sliced = {name: array[box] for name, array in (arrays | {"region": region}).items()}
    arrays = dict(loaded_slice("path", cells, sliced))
    # The order in memory would otherwise choose between ways of equal length.
    cells = Cells.of(np.ascontiguousarray(arrays.pop("region")), None, **options)
    ways = Ways(Block(cells, tuple((first - corner).tolist()), arrays), sides)
    if any(first[axis] != at for axis, at in enumerate(last) if axis not in grid.axes):
        return np.empty((0, len(first)), np.int64)
    return np.asarray(ways.path_to(tuple(last - corner)) + corner)


def _check_cell(name: str, index: ArrayLike, cells: Cells) -> Index:
    if not isinstance(cell := check_seeds(index, cells), tuple):
        raise TypeError(f"{name} must be the index of one cell; for several, use distance")
    return cell
