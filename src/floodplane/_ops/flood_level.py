"""The level at which each cell first floods."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Unpack, overload

import numpy as np

from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.block import Block
from floodplane._engine.grid import GridOptions
from floodplane._engine.levels import Inflow, LevelOperation, Terrain
from floodplane._engine.paint import paint
from floodplane._engine.seeds import starts_of
from floodplane._inputs import as_surface
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import (
    SeedsLike,
    WallKeywords,
)
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Connectivity,
    DType,
    Floats,
    Wrap,
)

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def flood_level(surface: Raster, seeds: SeedsLike, **options: Unpack[WallKeywords]) -> Raster: ...
@overload
def flood_level(
    surface: ArrayLike, seeds: SeedsLike, **options: Unpack[WallKeywords]
) -> Floats: ...
def flood_level(
    surface: ArrayLike,
    seeds: SeedsLike,
    *,
    where: ArrayLike | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Find the water level at which each cell first floods, as water rises from the seeds.

    One call gives the flood map for every level: ``flood_level(z, s) <= h`` is ``flood(z, s,
    high=h)``.

    Parameters
    ----------
    surface : array_like
        Heights, with any number of axes. NaN and masked cells are walls.
        A Dask array gives a lazy Dask array with the same chunks.
    seeds : index, list of indices, bool array or Border
        Where the water comes from. Indices are in array order.
    where : bool array, optional
        False cells are walls.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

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
    ground = as_surface(surface, GridOptions(connectivity, axes, wrap, workers))
    sources, walls = ground.water_sources(seeds), ground.walls(where)
    operation = FloodLevel(np.result_type(ground.cells.array.dtype, "float32"))
    levels = (ground.run(operation, starts, walls) for starts in sources)
    return ground.as_levels(reduce(np.minimum, levels))


@dataclass
class FloodLevel(LevelOperation):
    dtype: DType

    def __str__(self) -> str:
        return "flood_level"

    @property
    def result_dtype(self) -> DType:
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
