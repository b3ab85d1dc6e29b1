"""The level at which each cell first floods."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.levels import Inflow, LevelOperation, Terrain
from floodplane._engine.paint import paint
from floodplane._engine.seeds import check_seeds, starts_of
from floodplane._run import run
from floodplane._types import Array, ArrayLike, Axes, Connectivity


def flood_level(
    surface: ArrayLike,
    seeds: ArrayLike,
    *,
    where: ArrayLike | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Find the lowest level at which water from the seeds reaches each cell.

    It answers every flood at once: ``flood_level(z, s) <= h`` is ``flood(z, s, high=h)``.

    Parameters
    ----------
    surface : array_like
        Heights, with any number of axes. NaN and masked cells are walls.
        A Dask array gives a lazy Dask array with the same chunks.
    seeds, where, connectivity, axes, wrap, workers
        As for `flood`.

    Returns
    -------
    ndarray
        The levels, as float32 or, if the surface needs it, float64. Walls, and cells that no water
        reaches, are ``inf``.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.flood_level([0, 1, 4, 2, 3, 6, 5], (0,))
    array([0., 1., 4., 4., 4., 6., 6.])
    """
    cells = Cells.of(surface, None, connectivity, axes, wrap, workers)
    starts = check_seeds(seeds, cells)
    arrays = {} if where is None else {"where": cells.check_mask("where", where)}
    operation = FloodLevel(np.result_type(cells.array.dtype, "float32"))
    return run(operation, cells, starts, None, arrays)


@dataclass
class FloodLevel(LevelOperation):
    dtype: np.dtype[Any]

    def __str__(self) -> str:
        return "flood_level"

    @property
    def result_dtype(self) -> np.dtype[Any]:
        return self.dtype

    def terrain(self, block: Block) -> Terrain:
        cells, grid = block.cells, block.grid
        walls = select(grid, [cells.equal_to([math.nan], negated=True), *block.passable]).invert()
        heights = cells.array.astype(self.dtype)
        paint(walls, self.dtype.type(math.inf).tobytes(), grid.arrange(heights))
        return Terrain(heights, starts_of(grid, block.starts), BitMask(grid))

    def finish(self, block: Block, terrain: Terrain, inflow: Inflow) -> Array:
        self.write(terrain, terrain.surface, inflow)
        return terrain.surface
