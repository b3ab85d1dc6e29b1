"""Raising the hollows of a surface: `fill_depressions`."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from floodplane._engine.arguments import check_max_size
from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border
from floodplane._engine.levels import Inflow, LevelOperation, Terrain, depths
from floodplane._engine.numbers import per_channel, plain_number
from floodplane._engine.paint import as_bools, new_like
from floodplane._engine.pieces import Pieces
from floodplane._engine.seeds import starts_of
from floodplane._engine.spread import spread
from floodplane._errors import ArgumentError, Keyword
from floodplane._run import run
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Scalar


def fill_depressions(
    surface: ArrayLike,
    *,
    drain: bool = False,
    max_depth: float | None = None,
    max_size: int | str | None = None,
    inner_voids: Literal["outlet", "wall"] = "outlet",
    nodata: Scalar | None = None,
    border: Border | ArrayLike | None = None,
    out: Array | None = None,
    connectivity: Connectivity = "full",
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Raise each cell to the lowest level from which water could run off.

    Water leaves at the border and at `nodata`, NaN and masked cells, which keep their values.

    Parameters
    ----------
    surface : array_like
        Heights, with any number of axes. A Dask array gives a lazy Dask array with the same chunks;
        for the next four options, each chunk must hold whole slices.
    drain : bool
        Also tilt the flats, by the smallest steps that the dtype has, until every cell but the
        outlets has a lower neighbour. For floats only.
    max_depth, max_size : number, optional
        A depression that is deeper, or has more cells, is a real basin. It stays as it was, and its
        cells are outlets.
    inner_voids : {"outlet", "wall"}
        What cells without a height are, unless such cells join them to the border. Land that walls
        cut off keeps its heights.
    nodata : number, optional
        The value of cells that have no height.
    border, out
        As for `fill_holes`.
    connectivity, axes, wrap, workers
        As for `flood`, but all neighbours connect by default.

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

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.fill_depressions([[9, 9, 9, 9], [9, 1, 2, 5], [9, 9, 9, 9]])
    array([[9, 9, 9, 9],
           [9, 5, 5, 5],
           [9, 9, 9, 9]])
    """
    cells = Cells.of(surface, None, connectivity, axes, wrap, workers)
    if drain and cells.array.dtype.kind != "f":
        raise TypeError(
            f"drain=True tilts flats by tiny steps, which {cells.array.dtype} cannot hold; convert "
            f'the surface first, as in surface.astype("{np.result_type(cells.array, "float32")}")'
        )
    if max_depth is not None and not (max_depth := plain_number("max_depth", max_depth)) >= 0:
        raise ArgumentError(Keyword("max_depth"), f" must be zero or more, not {max_depth}")
    if inner_voids not in ("outlet", "wall"):
        raise ValueError(f"inner_voids must be 'outlet' or 'wall', not {inner_voids!r}")
    missing = [] if nodata is None else per_channel("nodata", nodata, None)
    limits = max_depth, check_max_size(max_size)
    fill = FillDepressions(missing, bool(drain), *limits, inner_voids == "wall")
    cells.check_out(out)
    return run(fill, cells, cells.check_border(border), out)


@dataclass
class FillDepressions(LevelOperation):
    nodata: list[float]
    drain: bool
    max_depth: float | None
    max_size: int | None
    has_walls: bool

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
