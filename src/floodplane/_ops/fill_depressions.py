"""Raising the hollows of a surface: `fill_depressions`."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Self, Unpack, overload

import numpy as np

from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.block import Block
from floodplane._engine.grid import Border, GridOptions
from floodplane._engine.levels import Inflow, LevelOperation, Terrain, depths
from floodplane._engine.numbers import plain_number
from floodplane._engine.paint import as_bools, new_like
from floodplane._engine.pieces import Pieces
from floodplane._engine.seeds import starts_of
from floodplane._engine.spread import spread
from floodplane._errors import ArgumentError, Keyword
from floodplane._inputs import as_surface
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import (
    GridKeywords,
    Size,
)
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Connectivity,
    Scalar,
    Wrap,
)

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


class DepressionKeywords(GridKeywords, total=False):
    drain: bool
    max_depth: float | None
    max_size: Size | None
    inner_voids: Literal["outlet", "wall"]
    nodata: Scalar | None
    border: Border | ArrayLike | None


@overload
def fill_depressions(surface: Raster, **options: Unpack[DepressionKeywords]) -> Raster: ...
@overload
def fill_depressions(
    surface: ArrayLike, *, out: Array | None = ..., **options: Unpack[DepressionKeywords]
) -> Array: ...
def fill_depressions(
    surface: ArrayLike,
    *,
    drain: bool = False,
    max_depth: float | None = None,
    max_size: Size | None = None,
    inner_voids: Literal["outlet", "wall"] = "outlet",
    nodata: Scalar | None = None,
    border: Border | ArrayLike | None = None,
    out: Array | None = None,
    connectivity: Connectivity = "full",
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Fill the sinks (pits, or depressions) of an elevation model or any other surface.

    Each cell is raised to the lowest level from which water can run off. Water leaves at the border
    and at `nodata`, NaN and masked cells, which keep their values.

    Parameters
    ----------
    surface : array_like
        Heights, with any number of axes. A Dask array gives a lazy Dask array with the same chunks.
        With `drain`, `max_depth`, `max_size` or `inner_voids`, each chunk must hold whole slices.
    drain : bool
        Also tilt the flats, by the smallest steps that the dtype has, until every cell but the
        outlets has a lower neighbour. For floats only.
    max_depth, max_size : number, optional
        A depression that is deeper, or has more cells, is a real basin. It stays as it was, and its
        cells are outlets.
    inner_voids : {"outlet", "wall"}
        Whether water leaves at missing cells that are not joined to the border, or is stopped by
        them. Land that such walls cut off keeps its heights.
    nodata : number, optional
        The value of cells that have no height.
    border : Border or bool array, optional
        Where water leaves. By default, both ends of every connected axis that does not wrap.
    out : ndarray, optional
        Where to write the result. It may be `surface`. Not for Dask arrays.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`. Here diagonal
        neighbours connect by default.

    Returns
    -------
    ndarray
        `out`, or a new array of the surface's shape and dtype.

    Raises
    ------
    TypeError
        If `drain` is asked of integers.
    ValueError
        If water has nowhere to leave, as when every axis wraps.

    See Also
    --------
    flood_level : Let the water come from seeds.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.fill_depressions([[9, 9, 9, 9], [9, 1, 2, 5], [9, 9, 9, 9]])
    array([[9, 9, 9, 9],
           [9, 5, 5, 5],
           [9, 9, 9, 9]])
    """
    if max_depth is not None and not (max_depth := plain_number("max_depth", max_depth)) >= 0:
        raise ArgumentError(Keyword("max_depth"), f" must be zero or more, not {max_depth}")
    if inner_voids not in ("outlet", "wall"):
        raise ValueError(f"inner_voids must be 'outlet' or 'wall', not {inner_voids!r}")
    grid = GridOptions(connectivity, axes, wrap, workers)
    ground = as_surface(surface, grid, nodata=nodata, out=out)
    if drain:
        ground.prepare_to_drain()
    depth = None if max_depth is None else ground.steps(max_depth)
    size = ground.optional_size_limit(max_size)
    fill = FillDepressions(ground.nodata, bool(drain), depth, size, inner_voids == "wall")
    outlets = ground.border(border)
    if not (drain and ground.is_file):
        return ground.as_edit(ground.run(fill, outlets))
    # The tilt holds no water, so a report on a file needs the heights as they were before it.
    levels: list[Array] = []
    drained = ground.run(replace(fill, keep_level=levels.append), outlets)
    level = levels[0] if levels else ground.run(replace(fill, drain=False), outlets)
    return ground.as_drained(drained, level)


@dataclass
class FillDepressions(LevelOperation):
    nodata: list[float]
    drain: bool
    max_depth: float | None
    max_size: int | None
    has_walls: bool
    keep_level: Callable[[Array], None] | None = None
    """In memory, this is given the filled surface before its flats are tilted."""

    def for_chunks(self) -> Self:
        return replace(self, keep_level=None)

    def __str__(self) -> str:
        return "fill_depressions with drain, max_depth, max_size or inner_voids"

    @property
    def has_limits(self) -> bool:
        return self.max_depth is not None or self.max_size is not None

    @property
    def needs_whole_slices(self) -> bool:
        return self.drain or self.has_limits or self.has_walls

    def terrain(self, block: Block) -> Terrain:
        cells, grid = block.cells, block.grid
        has_height = [cells.equal_to([value], negated=True) for value in (math.nan, *self.nodata)]
        voids = select(grid, has_height + block.passable).invert()
        border = starts_of(grid, block.starts)
        if not self.has_walls:
            return Terrain(cells.array, border | voids, voids)
        outlets = border | spread(voids, border.copy())
        land = (voids - outlets).invert()
        # Land that the walls cut off keeps its heights, as outlets do.
        cut_off = (spread(select(grid, []), border.copy()) & land) - spread(land, border.copy())
        return Terrain(cells.array, outlets | cut_off, voids)

    def cut_off_error(self) -> Exception:
        voids = "" if self.has_walls else ", nodata, NaN or masked cell"
        return ArgumentError(
            f"water has nowhere to leave: some cells are joined to no border{voids}; "
            "give a mask of the outlets as ",
            Keyword("border"),
        )

    def finish(self, block: Block, terrain: Terrain, inflow: Inflow) -> Array:
        if not (self.drain or self.has_limits):
            return super().finish(block, terrain, inflow)
        filled = new_like(terrain.surface)
        self.write(terrain, filled, inflow)
        outlets = terrain.outlets
        if self.has_limits:
            # No other depression depends on a basin: its own rim is as high as its water.
            basins = self._real_basins(block, filled)
            np.copyto(filled, terrain.surface, where=as_bools(block.cells, basins))
            outlets |= basins
        if self.keep_level:
            self.keep_level(filled.copy(order="K"))
        if self.drain:
            Terrain(filled, outlets, terrain.missing).drain_flats()
        if block.out is not None:
            np.copyto(np.asarray(block.out), filled)
        return block.cells.finish(filled, block.out)

    def _real_basins(self, block: Block, filled: Array) -> BitMask:
        grid, surface = block.grid, block.cells.array
        depressions = Pieces(BitMask.of(grid, filled > surface))
        is_real = np.zeros(depressions.count, bool)
        if self.max_size is not None:
            is_real |= block.sizes(depressions) > self.max_size
        if self.max_depth is not None and self.max_depth < math.inf:
            most = self.max_depth if surface.dtype.kind == "f" else math.floor(self.max_depth)
            is_real |= depressions.holding(BitMask.of(grid, depths(filled, surface) > most))
        return depressions.cells_of(is_real)
