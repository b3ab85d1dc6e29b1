"""A raster's real numbers, in the forms that users ask for."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from floodplane._raster.masks import without
from floodplane._raster.missing import with_mask
from floodplane._raster.raster_data import RasterData, as_operand
from floodplane._types import Array, DType, Mask


def masked_values(raster: RasterData) -> "np.ma.MaskedArray[Any, DType]":
    """Return the real numbers, read-only and masked where they are missing, or lazily."""
    return cast("np.ma.MaskedArray[Any, DType]", _of_each_block(_masked, raster))


def filled_values(raster: RasterData) -> Array:
    """Return `own_values` or, of a lazy raster, a Dask array of them."""
    return _of_each_block(own_values, raster)


def own_values(block: RasterData) -> Array:
    """Copy the real numbers. Missing cells are NaN, in floats if need be, or in a mask False."""
    data, missing = _real(block), _missing(block)
    if missing is None or block.has_symbols:
        return data.copy(order="K")
    if block.coding.is_mask:
        return without(data, missing)
    floats = data.astype(np.result_type(data.dtype, np.float32), order="K")
    np.copyto(floats, math.nan, where=missing)
    return floats


def _masked(block: RasterData) -> "np.ma.MaskedArray[Any, DType]":
    data, missing = _real(block), _missing(block)
    data.flags.writeable = False  # other rasters may share them
    if data.dtype.kind != "f":
        return with_mask(data, np.ma.nomask if missing is None else missing.copy(order="K"))
    mask = np.isnan(data)
    if missing is not None:
        mask |= missing
    return with_mask(data, mask)


def _real(block: RasterData) -> Array:
    data = block.real().data
    return data.view(bool) if block.coding.is_mask else data.view()


def _missing(block: RasterData) -> Mask | None:
    """Return the missing cells in the shape of the data, with its channels."""
    if block.missing is None or block.channel_axis is None:
        return block.missing
    return np.broadcast_to(np.expand_dims(block.missing, block.channel_axis), block.shape)


def _of_each_block(make: Callable[[RasterData], Array], raster: RasterData) -> Array:
    if raster.blocks is None:
        return make(raster)
    lazy = as_operand(raster.each(partial(_with_channels_last, make)))
    return lazy if raster.channel_axis is None else np.moveaxis(lazy, -1, raster.channel_axis)


def _with_channels_last(make: Callable[[RasterData], Array], block: RasterData) -> Array:
    values = make(block)
    return values if block.channel_axis is None else np.moveaxis(values, block.channel_axis, -1)
