"""NumPy's ufuncs on rasters: each makes a new quantity in the same place."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike

from floodplane._engine.arguments import as_any_array, is_data_array
from floodplane._errors import shape_text
from floodplane._raster import masks
from floodplane._raster.grids import on_grid_of
from floodplane._raster.missing import missing_in_any, voids
from floodplane._raster.raster_data import RasterData, made_from
from floodplane._raster.records import Coding
from floodplane._types import Array, Mask

# Each comparison, and the one that says the same with the sides exchanged.
_COMPARISONS: dict[np.ufunc, np.ufunc] = {
    np.less: np.greater,
    np.less_equal: np.greater_equal,
    np.greater: np.less,
    np.greater_equal: np.less_equal,
    np.equal: np.equal,
    np.not_equal: np.not_equal,
}
_ON_MASKS: dict[np.ufunc, np.ufunc] = {
    np.bitwise_and: np.logical_and,
    np.bitwise_or: np.logical_or,
    np.bitwise_xor: np.logical_xor,
    np.invert: np.logical_not,
}
_KEEPING_THE_UNIT = (
    *(np.add, np.subtract, np.negative, np.positive, np.absolute, np.fabs, np.hypot),
    *(np.maximum, np.minimum, np.fmax, np.fmin, np.floor, np.ceil, np.rint, np.trunc),
)


def applied(
    ufunc: np.ufunc, operands: Sequence[object], dtype: DTypeLike | None
) -> list[RasterData]:
    """Apply a ufunc to rasters, arrays and numbers, and return each of its results."""
    depths = [len(each.grid_shape) if isinstance(each, RasterData) else -1 for each in operands]
    position = depths.index(max(depths))
    first = cast(RasterData, operands[position])
    others = [_beside(first, each) for n, each in enumerate(operands) if n != position]
    first = _lazy_if_any_is(first, others)
    if ufunc in _COMPARISONS:
        results = [masks.compared(first, _COMPARISONS[ufunc] if position else ufunc, others[0])]
    elif ufunc in _ON_MASKS.values() or (ufunc in _ON_MASKS and not any(map(_is_whole, others))):
        others = [np.broadcast_to(o, first.grid_shape) if np.isscalar(o) else o for o in others]
        results = [masks.combined(first, _ON_MASKS.get(ufunc, ufunc), *others)]
    elif ufunc in (np.isnan, np.isfinite):
        results = [first.map(partial(_is_number_or_not, ufunc))]
    else:
        results = [_calculated(ufunc, n, dtype, first, position, others) for n in range(ufunc.nout)]
    seconds = [o for n, o in enumerate(operands) if n != position and isinstance(o, RasterData)]
    return [made_from(result, seconds) for result in results]


def _is_whole(operand: object) -> bool:
    """Tell a whole number, with which `&` and the others work on bits."""
    return isinstance(operand, int | np.integer) and not isinstance(operand, bool)


def _beside(raster: RasterData, other: object) -> object:
    """Check another operand. An array is broadcast to the grid, with any channels last."""
    if np.isscalar(other):
        return other
    if isinstance(other, RasterData) or is_data_array(other):
        return on_grid_of(raster, other, "the other")
    array = as_any_array("the other", other)
    shape, channels = array.shape, raster.channel_axis
    if not shape or (channels is not None and shape == (raster.shape[channels],)):
        return np.asarray(array)[()]  # a number, or one for each channel
    if shape == raster.grid_shape:
        return array
    if channels is not None and shape == raster.shape:
        return np.moveaxis(array, channels, -1)
    try:
        return np.broadcast_to(array, raster.grid_shape, subok=False)
    except ValueError:
        raise ValueError(
            f"an array of {shape_text(shape)} values does not fit a Raster of "
            f"{shape_text(raster.shape)}"
        ) from None


def _lazy_if_any_is(raster: RasterData, others: Sequence[object]) -> RasterData:
    for other in others:
        if raster.blocks is None and isinstance(other, RasterData) and other.blocks:
            first_axes = raster.grid_shape[: len(raster.grid_shape) - len(other.grid_shape)]
            blocks = (*((length,) for length in first_axes), *other.blocks.blocks)
            raster = replace(raster.read_from(raster.cropped, blocks, blocks), apart=raster.apart)
    return raster


def _is_number_or_not(ufunc: np.ufunc, block: RasterData) -> RasterData:
    """These two tests are how missing cells are found, so their result has none."""
    missing, passes = voids(block), ufunc(block.real().samples)
    if ufunc is np.isnan:
        return block.as_mask(masks.over_channels(np.logical_or, passes) | missing)
    return block.as_mask(masks.without(masks.over_channels(np.logical_and, passes), missing))


def _calculated(
    ufunc: np.ufunc,
    output: int,
    dtype: DTypeLike | None,
    first: RasterData,
    position: int,
    others: list[Any],
) -> RasterData:
    # Numbers go with the function, since a block's inputs have the grid's shape.
    on_grid = [isinstance(o, RasterData) or np.ndim(o) >= len(first.grid_shape) for o in others]
    numbers = [None if is_array else o for o, is_array in zip(others, on_grid, strict=True)]
    arrays = [o for o, is_array in zip(others, on_grid, strict=True) if is_array]
    return first.map(partial(_of_block, ufunc, output, dtype, position, numbers), *arrays)


def _of_block(
    ufunc: np.ufunc,
    output: int,
    dtype: DTypeLike | None,
    position: int,
    numbers: list[object],
    block: RasterData,
    *arrays: RasterData | Array,
) -> RasterData:
    """Calculate a block. `numbers` are the other operands, with None for each of the `arrays`."""
    unused = iter(arrays)
    operands = [next(unused) if number is None else number for number in numbers]
    operands.insert(position, block)
    rasters = [each for each in operands if isinstance(each, RasterData)]
    samples = [_samples(each, _takes_floats(ufunc), len(block.grid_shape)) for each in operands]
    with np.errstate(all="ignore"):
        made = ufunc(*samples, dtype=dtype)
    values: Array = made[output] if ufunc.nout > 1 else made
    missing = missing_in_any(rasters, block.grid_shape)
    for array in arrays:
        if isinstance(array, np.ma.MaskedArray):
            channels = tuple(range(len(block.grid_shape), array.ndim))
            masked = np.asarray(np.ma.getmaskarray(array).any(axis=channels))
            missing = masked if missing is None else missing | masked
    units = {each.coding.unit for each in rasters}
    unit = units.pop() if len(units) == 1 and ufunc in _KEEPING_THE_UNIT else ""
    return _as_quantity(block, rasters, values, missing, unit)


@lru_cache(256)
def _takes_floats(ufunc: np.ufunc) -> bool:
    return any(signature.startswith("d") for signature in ufunc.types)


def _samples(operand: object, as_floats: bool, grid_axes: int) -> object:
    """Return an operand's real numbers, with a last axis for the channels."""
    if isinstance(operand, RasterData):
        if operand.has_symbols:
            raise TypeError("its cells are symbols, and arithmetic needs numbers")
        if operand.coding.is_scaled or operand.coding.bands or operand.channel_axis is not None:
            operand = operand.as_floats() if as_floats else operand.real()
        samples = operand.samples
        return (
            samples.astype(np.result_type(samples, np.float32), copy=False)
            if as_floats
            else samples
        )
    if isinstance(operand, np.ndarray) and operand.ndim == grid_axes:
        return np.asarray(operand)[..., None]
    return np.asarray(operand) if isinstance(operand, np.ndarray) else operand


def _as_quantity(
    block: RasterData, rasters: list[RasterData], values: Array, missing: Mask | None, unit: str
) -> RasterData:
    """Make a new quantity of values whose last axis is the channels."""
    has_bands = [each for each in rasters if each.channel_axis is not None]
    if values.dtype == bool and not has_bands:
        return block.with_values(
            values[..., 0] if missing is None else np.ma.MaskedArray(values[..., 0], missing)
        )
    coding = Coding(unit=unit)
    if missing is not None and values.dtype.kind == "f":
        np.copyto(values, math.nan, where=missing[..., None])
        coding, missing = Coding((math.nan,), unit=unit), None
    if not has_bands:
        return block.new_quantity(values[..., 0], coding, missing)
    result = block.new_quantity(values, coding, missing)
    if (axis := block.channel_axis) is None:
        names = result.axes.names and (*result.axes.names, "band")
        return replace(
            result, axes=result.axes._replace(roles=result.axes.roles + "b", names=names)
        )
    return replace(result, data=np.moveaxis(values, -1, axis), axes=block.axes.with_role(axis, "b"))
