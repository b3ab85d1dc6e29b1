"""How far the flood has to go."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from floodplane._engine import basins
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.operation import SliceOperation
from floodplane._engine.seeds import check_seeds
from floodplane._engine.ways import Ways
from floodplane._ops.flood import flood
from floodplane._run import run
from floodplane._types import Array, ArrayLike, Axes, Connectivity, PerChannel, Scalar


def distance(
    image: ArrayLike,
    seeds: ArrayLike,
    *,
    tolerance: PerChannel | None = None,
    low: PerChannel | None = None,
    high: PerChannel | None = None,
    boundary: PerChannel | None = None,
    where: ArrayLike | None = None,
    cost: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    max_distance: Scalar | None = None,
    channel_axis: int | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Find the length of the shortest way from a seed to each cell that `flood` selects.

    Parameters
    ----------
    image, seeds, tolerance, low, high, boundary, where
        As for `flood`. The chunks of a Dask array must hold whole slices.
    cost : array_like, optional
        A step costs its length times the mean of this in its two cells. It may not be negative.
        NaN, ``inf`` and masked cells are walls.
    spacing : number or one for each axis, optional
        A cell's sides, which are 1 by default.
    max_distance : number, optional
        The search goes no further than this.
    channel_axis, connectivity, axes, wrap, workers
        As for `flood`. A way goes by steps between neighbours.

    Returns
    -------
    float64 array
        The distances, with ``inf`` where no way leads.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.distance([[0, 1, 0], [0, 0, 0]], (0, 0))
    array([[ 0., inf,  4.],
           [ 1.,  2.,  3.]])
    """
    cells = Cells.of(image, channel_axis, connectivity, axes, wrap, workers)
    starts, sides = check_seeds(seeds, cells), cells.check_spacing(spacing)
    limit = math.inf if max_distance is None else basins.check_amount("max_distance", max_distance)
    arrays = {} if cost is None else {"cost": cells.check_array("cost", cost)}
    options = basins.options_of(cells.grid, workers)
    rule: dict[str, Any] = {"tolerance": tolerance, "low": low, "high": high, "boundary": boundary}
    region = flood(image, seeds, where=where, channel_axis=channel_axis, **rule, **options)
    return run(Distance(sides, limit), Cells.of(region, None, **options), starts, None, arrays)


@dataclass
class Distance(SliceOperation):
    spacing: tuple[float, ...]
    limit: float

    def __str__(self) -> str:
        return "distance"

    @property
    def result_dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    def apply(self, block: Block) -> Array:
        distances = basins.dense_zeros(block.grid, np.float64)
        Ways(block, self.spacing).write_distances(self.limit, distances)
        return basins.as_result(block, distances, self.result_dtype)
