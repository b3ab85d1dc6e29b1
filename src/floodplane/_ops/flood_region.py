"""One region, found at a cost that follows the region and not the image."""

from typing import Any

from floodplane._engine.arguments import check_max_size
from floodplane._engine.cells import Cells
from floodplane._engine.region import Region
from floodplane._engine.rules import check_rule
from floodplane._engine.seeds import Listed, check_seeds
from floodplane._ops.flood import Flood
from floodplane._run import run_for_region
from floodplane._types import ArrayLike, Axes, Compare, Connectivity, Index, PerChannel


def flood_region(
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
    max_size: int | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Region:
    """Find what `flood` does, as a box and a mask of that box.

    Time and memory follow the region and its box, not the image.

    Parameters
    ----------
    image : array_like
        As for `flood`. Of a Zarr, HDF5 or Dask array, only the chunks that the region is in or
        next to are read.
    seeds : index or list of indices
        Where to start.
    tolerance, compare, low, high, boundary, where, channel_axis
        As for `flood`.
    max_size : int, optional
        A region of more cells is a ValueError, raised early: a guard against leaks.
    connectivity, axes, wrap, workers
        As for `flood`. The threads read a chunk each.

    Returns
    -------
    Region
        In memory, whatever the image. Its `slices` and `mask` leave out the channel axis.

    Examples
    --------
    >>> import floodplane as fp
    >>> region = fp.flood_region([[0, 0, 0, 0], [0, 5, 5, 0], [0, 0, 5, 0]], (1, 1))
    >>> region.slices, region.cells
    ((slice(1, 3, None), slice(1, 3, None)), 3)
    >>> region.mask * 1
    array([[1, 1],
           [0, 1]])
    """
    rule, grid = (tolerance, compare, low, high, boundary), (connectivity, axes, wrap, workers)
    plan = plan_region(image, seeds, where, *rule, channel_axis, *grid)
    return run_for_region(*plan, check_max_size(max_size))


def plan_region(
    image: Any,
    seeds: ArrayLike,
    where: Any,
    tolerance: PerChannel | None = None,
    compare: Compare = "seed",
    low: PerChannel | None = None,
    high: PerChannel | None = None,
    boundary: PerChannel | None = None,
    channel_axis: int | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> tuple[Flood, Any, Index | Listed, dict[str, Any]]:
    """The operation, and its checked cells, starts and other arrays."""
    cells = Cells.of(image, channel_axis, connectivity, axes, wrap, workers, in_parts=True)
    rule = check_rule(cells.channels, tolerance, compare, low, high, boundary)
    starts = check_seeds(seeds, cells)
    if not isinstance(starts, (tuple, Listed)):
        raise TypeError(
            "flood_region starts from an index or a list of them; from a mask or a Border use "
            "flood, or pass np.argwhere(mask)"
        )
    arrays = {} if where is None else {"where": cells.check_mask("where", where)}
    return Flood(rule, None, True), cells, starts, arrays
