"""Markers for missing cells: naming one, and choosing one that no valid cell holds."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np

from floodplane._chunked.lazy import Lazy
from floodplane._engine.numbers import plain_number
from floodplane._errors import ArgumentError, Keyword
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Coding
from floodplane._types import Array, DType, Index, Mask

# A new marker is one of so many numbers at the end of the dtype's range.
_CANDIDATES = 256


@lru_cache(64)
def limits(dtype: DType) -> tuple[float, float]:
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def fits(number: float, dtype: DType) -> bool:
    low, high = limits(dtype)
    if dtype.kind != "f":
        return low <= number <= high and number == int(number)
    # A printed float32 extreme, the usual nodata, is a shade past the true one and rounds to it.
    return not abs(number) > high * (1 + 1e-8) or abs(number) == math.inf


def with_nodata(raster: RasterData, nodata: object) -> RasterData:
    """Declare one stored number, or "none", in place of all that was declared missing."""
    markers: tuple[float, ...] = ()
    if not (isinstance(nodata, str) and nodata == "none"):
        number, dtype = plain_number("nodata", nodata), raster.data.dtype
        if raster.has_symbols:
            raise ArgumentError("its cells are symbols, and ", Keyword("nodata"), " is a number")
        if not fits(number, dtype):
            low, high = limits(dtype)
            kind = "" if dtype.kind == "f" else "whole numbers "
            cause = f": the cells are {dtype.name}, and hold {kind}from {low} to {high}"
            raise ArgumentError(Keyword("nodata", number), cause)
        markers = (dtype.type(number).item(),)
    return raster.map(partial(_declaring, markers))


def _declaring(markers: tuple[float, ...], block: RasterData) -> RasterData:
    return replace(block, coding=_with_markers(block.coding, markers))


def _with_markers(coding: Coding, markers: tuple[float, ...]) -> Coding:
    bands = tuple(_with_markers(band, markers) for band in coding.bands)
    return replace(coding, nodata=markers, valid=None, bands=bands)


def masked(block: RasterData, cells: Array) -> Array:
    """Mask the missing ones among a block's cells, as the engine takes them."""
    return cells if block.missing is None else with_mask(cells, block.missing)


def with_mask(cells: Array, mask: Mask | np.bool) -> "np.ma.MaskedArray[Any, DType]":
    """Make a masked array that a cluster can send. NumPy's own fill value may not fit the dtype."""
    is_narrow = cells.dtype.kind in "iu" and cells.itemsize < 4
    return np.ma.MaskedArray(
        cells, mask, fill_value=np.iinfo(cells.dtype).max if is_narrow else None
    )


def voids(block: RasterData) -> Mask:
    """Find the missing cells or, where nothing is declared, those that are NaN."""
    return block.coding.missing(block.samples) if block.missing is None else block.missing


def missing_in_any(blocks: Sequence[RasterData], shape: Index) -> Mask | None:
    """Find the cells that are missing in any of some blocks, which may lack the first axes."""
    # Rasters that were made from one another often share the array.
    each = {id(block.missing): block.missing for block in blocks if block.missing is not None}
    if not each:
        return None
    missing = reduce(operator.or_, each.values())
    return missing if missing.shape == shape else np.broadcast_to(missing, shape)


def marked(block: RasterData) -> RasterData:
    """Put a new quantity's marker in its missing cells, as a file holds it. A mask has none."""
    if not block.source.is_new or block.mask is None:
        return block
    marker, data = block.coding.marker, block.data
    data = data if marker is None else np.where(block.mask, data.dtype.type(marker), data)
    return replace(block, data=data, mask=None)


def with_marker(raster: RasterData) -> RasterData:
    """Choose a marker for a new quantity that has missing cells and none yet."""
    coding = raster.coding
    lacks_one = raster.mask is not None and coding.marker is None and not coding.is_mask
    return with_free_marker(raster) if lacks_one and raster.source.is_new else raster


def with_free_marker(raster: RasterData, coming: Sequence[Any] = ()) -> RasterData:
    """Change the marker to a number that is neither in the cells nor in some coming arrays."""
    dtype = raster.data.dtype
    if dtype.kind == "f":
        return raster.map(partial(_remarked, math.nan, dtype))
    low, high = map(int, limits(dtype))
    candidates = range(low, low + _CANDIDATES) if low else range(high, high - _CANDIDATES, -1)
    numbers = [each for each in coming if not isinstance(each, Lazy)]
    held = raster.each(partial(_held, candidates), *(e for e in coming if isinstance(e, Lazy)))
    taken = set().union(*held.each_block() if isinstance(held, Lazy) else [held])
    taken |= _held(candidates, raster.shrunk(), *numbers)
    if free := [number for number in candidates if number not in taken]:
        return raster.map(partial(_remarked, free[0], dtype))
    if raster.channel_axis is not None:  # wider samples would no longer be the same colours
        return raster.map(partial(_remarked, None, dtype))
    wider = np.dtype(f"i{min(2 * dtype.itemsize, 8)}")
    return raster.map(partial(_remarked, int(np.iinfo(wider).min), wider))


def _held(candidates: range, block: RasterData, *arrays: Any) -> set[int]:
    low, high = min(candidates), max(candidates)
    each = (np.asarray(array) for array in (block.data, *arrays))
    return {int(n) for array in each for n in np.unique(array[(array >= low) & (array <= high)])}


def _remarked(marker: float | None, dtype: DType, block: RasterData) -> RasterData:
    coding = _with_markers(block.coding, () if marker is None else (marker,))
    if marker is None:
        return replace(block, coding=coding, mask=block.missing)
    result = replace(block, data=block.data.astype(dtype, order="K"), coding=coding)
    if block.coding.declares_missing:
        had_marker = block.coding.without_alpha().missing(block.samples)
        result.samples[had_marker] = marker
    return result
