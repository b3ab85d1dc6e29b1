"""One region, found at a cost that follows the region and not the image."""

from __future__ import annotations

from floodplane import _run
from floodplane._engine.arguments import check_max_size
from floodplane._engine.grid import GridOptions
from floodplane._engine.region import Region
from floodplane._engine.rules import RuleOptions
from floodplane._engine.seeds import Listed
from floodplane._inputs import as_seeded
from floodplane._inputs.keywords import CellValue, SeedsLike
from floodplane._ops.flood import Flood
from floodplane._types import ArrayLike, Axes, Compare, Connectivity, PerChannel, Wrap


def flood_region(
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
    max_size: int | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Region:
    """Grow a region from seeds, and return it as a bounding box and a mask of that box.

    The cells are those that `flood` selects, but time and memory follow the size of the region and
    its box, and not that of the image.

    Parameters
    ----------
    image : array_like
        Bool, integers or floats, with any number of axes. Masked cells are walls. Of a Zarr, HDF5
        or Dask array, only the chunks that the region is in or next to are read.
    seeds : index or list of indices
        Where to start.
    tolerance, compare, low, high, boundary
        The rule for which cells may be entered; see `flood`. With none, cells must equal the seed.
    where : bool array, optional
        False cells are walls.
    channel_axis : int, optional
        The axis of the colour channels. All other axis numbers leave it out.
    max_size : int, optional
        A guard against leaks: a region of more cells raises a ValueError, and does so early.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`. The threads read a
        chunk each.

    Returns
    -------
    Region
        The box and the mask, which leave out the channel axis. They are always in memory.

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
    rule = RuleOptions(tolerance, compare, low, high, boundary)
    grid = GridOptions(connectivity, axes, wrap, workers)
    seeded = as_seeded(image, seeds, rule, where, channel_axis, grid, in_parts=True)
    starts, *others = seeded.starts
    if others or not isinstance(starts, tuple | Listed):
        raise TypeError(
            "flood_region starts from an index or a list of them; from a mask or a Border use "
            "flood, or pass np.argwhere(mask)"
        )
    flood = Flood(seeded.rule, None, are_listed=True)
    return _run.run_for_region(flood, seeded.cells, starts, seeded.arrays, check_max_size(max_size))
