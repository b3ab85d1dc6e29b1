"""Peaks and pits."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Unpack, overload

import numpy as np

from floodplane._engine import basins, boxes
from floodplane._engine.block import Block
from floodplane._engine.grid import GridOptions
from floodplane._engine.levels import LevelOperation, Terrain
from floodplane._engine.seeds import Seeds
from floodplane._inputs import as_surface
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import WallKeywords
from floodplane._types import Array, ArrayLike, Axes, Connectivity, DType, Integers, Scalar, Wrap

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def extrema(
    surface: Raster,
    kind: Literal["max", "min"] = ...,
    *,
    height: Scalar = ...,
    **options: Unpack[WallKeywords],
) -> Raster: ...
@overload
def extrema(
    surface: ArrayLike,
    kind: Literal["max", "min"] = ...,
    *,
    height: Scalar = ...,
    **options: Unpack[WallKeywords],
) -> Integers: ...
def extrema(
    surface: ArrayLike,
    kind: Literal["max", "min"] = "max",
    *,
    height: Scalar = 0,
    where: ArrayLike | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Label the local maxima or minima of a surface: its peaks or pits, or its h-maxima.

    A peak is a connected set of the cells at or above ``v - height`` whose highest cell is ``v``.

    Parameters
    ----------
    surface : array_like
        Heights, with any number of axes. NaN and masked cells are walls.
        A Dask array gives a lazy Dask array with the same chunks.
    kind : {"max", "min"}
        Peaks or pits.
    height : number
        A summit counts only if every path to a higher one drops by more than this.
    where : bool array, optional
        False cells are walls.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    integer array
        The peaks, numbered from 1 in C order, and 0 elsewhere.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.extrema([1, 5, 4, 6, 0, 3, 3])
    array([0, 1, 0, 2, 0, 3, 3], dtype=int32)
    >>> fp.extrema([1, 5, 4, 6, 0, 3, 3], height=2)
    array([0, 1, 1, 1, 0, 2, 2], dtype=int32)
    """
    check_kind(kind)
    ground = as_surface(surface, GridOptions(connectivity, axes, wrap, workers))
    drop = ground.steps(basins.check_amount("height", height))
    operation = Extrema(kind == "min", drop, ground.cells.grid.label_dtype)
    return ground.as_labels(ground.run(operation, arrays=ground.walls(where)))


def check_kind(kind: object) -> None:
    if not isinstance(kind, str) or kind not in ("max", "min"):
        raise ValueError(f"kind must be 'max' or 'min', not {kind!r}")


@dataclass
class Extrema(basins.BasinOperation):
    finds_pits: bool
    height: float
    dtype: DType

    def __str__(self) -> str:
        return "extrema"

    @property
    def result_dtype(self) -> DType:
        return self.dtype

    def apply(self, block: Block) -> Array:
        open_cells = basins.passable_cells(block)
        if block.passable and (box := boxes.small_box(open_cells)):
            return boxes.in_box(block, box, self.apply, self.dtype)
        surface = basins.upside_down(block.cells.array) if self.finds_pits else block.cells.array
        marker = lowered(surface, self.height) if self.height else None
        peaks = basins.find_peaks(surface, open_cells, marker)
        return basins.number_pieces(peaks, block.zeros(self.dtype))

    def in_chunks(self, image: basins.Chunked, starts: Seeds, arrays: Mapping[str, Array]) -> Array:
        if self.finds_pits:
            image = image.mapped(basins.upside_down)
        if self.height:
            image = image.holding(image.run(CutSummits(self.height), arrays))
        return image.numbered_peaks(arrays)


@dataclass
class CutSummits(LevelOperation):
    """Takes a height off every summit, which levels those that do not count."""

    height: float

    def terrain(self, block: Block) -> Terrain:
        surface = block.cells.array
        marker = lowered(surface, self.height)
        return basins.spread_under(surface, marker, basins.passable_cells(block))


def lowered(surface: Array, height: float) -> Array:
    """Find the least values of the dtype that are at most `height` below."""
    dtype = surface.dtype.newbyteorder("=")
    if dtype.kind == "b":
        return surface & (height < 1)
    if dtype.kind != "f":
        bottom, top = np.iinfo(dtype).min, np.iinfo(dtype).max
        drop = math.floor(min(height, top - bottom))
        return np.asarray(np.maximum(surface, bottom + drop) - np.uint64(drop).astype(dtype))
    if height > sys.float_info.max:
        return np.full_like(surface, -math.inf, dtype)
    with np.errstate(all="ignore"):
        exact = np.subtract(surface, float(height), dtype=np.float64)
        marker: Array = exact.astype(dtype, copy=False)
        # Rounding, or an overflow to minus infinity, must not take in a cell that is too low.
        too_low = (marker < exact) | ((marker == -math.inf) & (surface > marker))
        return np.asarray(np.nextafter(marker, math.inf, out=marker, where=too_low))
