"""Grey-level reconstruction."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Unpack, overload

import numpy as np

from floodplane._engine.arguments import is_masked
from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.block import Block
from floodplane._engine.grid import GridOptions
from floodplane._engine.levels import LevelOperation, Terrain
from floodplane._inputs import as_surface
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import (
    GridKeywords,
)
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Connectivity,
    DType,
    Wrap,
)

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def reconstruct(
    marker: ArrayLike,
    mask: Raster,
    *,
    method: Literal["dilation", "erosion"] = ...,
    **options: Unpack[GridKeywords],
) -> Raster: ...
@overload
def reconstruct(
    marker: ArrayLike,
    mask: ArrayLike,
    *,
    method: Literal["dilation", "erosion"] = ...,
    out: Array | None = ...,
    **options: Unpack[GridKeywords],
) -> Array: ...
def reconstruct(
    marker: ArrayLike,
    mask: ArrayLike,
    *,
    method: Literal["dilation", "erosion"] = "dilation",
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Do a morphological reconstruction by dilation or by erosion.

    The marker's values spread from cell to cell, as far as the mask lets them.

    Parameters
    ----------
    marker : array_like
        The values to spread, of the mask's shape. None may lie above the mask or, by erosion,
        under it. If the mask holds integers they are rounded away from it. A NaN or masked cell
        starts nothing.
    mask : array_like
        The image that bounds them. Its NaN and masked cells are walls, and keep their values.
        A Dask array gives a lazy Dask array with the same chunks.
    method : {"dilation", "erosion"}
        By dilation high values spread under the mask, and by erosion low values above it.
    out : ndarray, optional
        Where to write the result. It may be `marker` or `mask`. Not for Dask arrays.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    ndarray
        `out`, or a new array of the mask's shape and dtype.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.reconstruct([0, 7, 0, 0, 0, 0], [5, 9, 8, 2, 6, 1])
    array([5, 7, 7, 2, 2, 1])
    """
    if method not in ("dilation", "erosion"):
        raise ValueError(f"method must be 'dilation' or 'erosion', not {method!r}")
    surface = as_surface(mask, GridOptions(connectivity, axes, wrap, workers), out=out)
    arrays = {"marker": surface.marker(marker)}
    return surface.as_edit(surface.run(Reconstruct(method == "dilation"), arrays=arrays))


@dataclass
class Reconstruct(LevelOperation):
    """By erosion, the marker is a way out of each cell. Dilation is the same upside down."""

    by_dilation: bool

    def __str__(self) -> str:
        return "reconstruct"

    def terrain(self, block: Block) -> Terrain:
        image, grid = block.cells.array, block.grid
        # The core takes NaN for a wall by itself.
        masked = select(grid, block.passable).invert() if block.passable else BitMask(grid)
        given = block.arrays["marker"]
        marker = self._converted(given, image.dtype)
        self._check(block, marker if image.dtype.kind == "f" else np.asarray(given), given)
        return Terrain(image, BitMask(grid), masked, marker, self.by_dilation)

    def _check(self, block: Block, marker: Array, given: Array) -> None:
        image = block.cells.array
        if not (is_beyond := marker > image if self.by_dilation else marker < image).any():
            return
        beyond = BitMask.of(block.grid, is_beyond)
        if block.passable or is_masked(given):
            beyond &= select(block.grid, block.passable)
            beyond &= BitMask.of(block.grid, ~np.ma.getmaskarray(given))
        if (index := beyond.some_cell()) is not None:
            side, clip = ("above", "minimum") if self.by_dilation else ("under", "maximum")
            raise ValueError(
                f"the marker lies {side} the mask, as {marker[index]} does beside {image[index]}; "
                f"if it has not wrapped around, as image - 3 can, clip it with np.{clip}"
            )

    def _converted(self, marker: Array, dtype: DType) -> Array:
        low, high = _range_of(dtype)
        unused = np.ma.getmaskarray(marker) if is_masked(marker) else None
        values = np.asarray(marker)
        if dtype.kind == "f" or np.can_cast(values.dtype, dtype):
            with np.errstate(over="ignore"):
                result = values.astype(dtype, copy=unused is not None)
        else:
            if values.dtype.kind == "f":
                unused = np.isnan(values) | (False if unused is None else unused)
                values = (np.floor if self.by_dilation else np.ceil)(values, dtype=np.float64)
            with np.errstate(invalid="ignore"):
                result = values.astype(dtype)
            result[values <= low], result[values >= high] = low, high
        if unused is not None:
            result[unused] = low if self.by_dilation else high
        return result


def _range_of(dtype: DType) -> tuple[float, float]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (0, 1) if dtype.kind == "b" else (-math.inf, math.inf)
