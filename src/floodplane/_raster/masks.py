"""Masks: making one by comparing, joining them, and taking any Raster for one."""

import math
from functools import partial, reduce
from typing import Any

import numpy as np

from floodplane._errors import ArgumentError, Keyword
from floodplane._raster.channels import check_no_bands
from floodplane._raster.grids import on_grid_of
from floodplane._raster.literals import Stored, as_numbers, per_channel, store
from floodplane._raster.missing import fits, missing_in_any
from floodplane._raster.raster_data import RasterData
from floodplane._raster.samples import as_seen
from floodplane._types import Array, Mask

# The level that lets any alpha pass each test.
_ANY_ALPHA = {np.less: math.inf, np.less_equal: math.inf}


def compared(raster: RasterData, test: np.ufunc, other: Any, name: str = "") -> RasterData:
    """Mask the cells that pass a test in every channel. Missing ones fail, and stay missing."""
    level_axes = 1 if name or raster.channel_axis is not None else 0
    if isinstance(other, RasterData) or (not np.isscalar(other) and np.ndim(other) > level_axes):
        return raster.map(partial(_cell_by_cell, test), on_grid_of(raster, other, "the other"))
    is_equality = test in (np.equal, np.not_equal)
    if is_equality and (isinstance(other, str) or raster.channel_axis is not None):
        wide, value = store(raster, other, name or "the other")
        return wide.map(partial(_holding, value, test is np.equal))
    if raster.has_symbols:
        raise ArgumentError(
            "its cells are symbols, which have no order; give ", Keyword("background")
        )
    numbers, like = as_numbers(name or "the level", other), as_seen(raster.shrunk().real())
    if len(numbers) == 1:
        check_no_bands(raster)
    levels = per_channel(like, numbers, name, _ANY_ALPHA.get(test, -math.inf))  # type: ignore[call-overload]
    # NumPy refuses an integer that the cells cannot hold.
    levels = [
        n if isinstance(n, float) or fits(n, like.data.dtype) else np.float64(n) for n in levels
    ]
    return raster.map(partial(_at_levels, test, levels))


def _mask_of(block: RasterData, passes: Mask, *others: RasterData) -> RasterData:
    """Make a mask of the cells that pass and are missing in no block. `passes` is used up."""
    missing = missing_in_any([block, *others], block.grid_shape)
    return block.as_mask(without(passes, missing, out=passes), missing)


def without(cells: Mask, others: Mask | None, out: Mask | None = None) -> Mask:
    """Do `cells & ~others` in one pass."""
    return cells if others is None else np.greater(cells, others, out=out)


def _at_levels(test: np.ufunc, levels: list[float], block: RasterData) -> RasterData:
    seen = as_seen(block.real())
    with np.errstate(over="ignore"):
        passes = test(seen.samples[..., 0], levels[0])
        for channel, level in enumerate(levels[1:], 1):
            passes &= test(seen.samples[..., channel], level)
        if _missing_may_pass(seen, test, levels[0]):
            return _mask_of(block, passes)
    return block.as_mask(passes, block.missing)


def _missing_may_pass(block: RasterData, test: np.ufunc, level: float) -> bool:
    """Tell whether a missing cell may pass a test. Most often none can, as in -9999 > 400."""
    coding, dtype = block.coding, block.data.dtype
    if block.mask is not None or block.channel_axis is not None or coding.valid or coding.bands:
        return True
    return test is np.not_equal or any(
        marker == marker and (not fits(marker, dtype) or test(dtype.type(marker), level))
        for marker in coding.nodata or ()
    )


def _holding(value: Stored, wanted: bool, block: RasterData) -> RasterData:
    return _mask_of(block, value.held_by(block) == wanted)


def _cell_by_cell(test: np.ufunc, block: RasterData, other: Any) -> RasterData:
    other = other if isinstance(other, RasterData) else block.with_values(other)
    each = (as_seen(side.real()).samples for side in (block, other))
    join = np.logical_or if test is np.not_equal else np.logical_and
    return _mask_of(block, over_channels(join, test(*each)), other)


def over_channels(join: np.ufunc, passes: Mask) -> Mask:
    """Join along the last axis. NumPy's own reduction is many times slower along a short one."""
    return reduce(join, (passes[..., channel] for channel in range(passes.shape[-1])))


def combined(raster: RasterData, join: np.ufunc, *others: object) -> RasterData:
    """Join masks. A cell that is missing in any stays so, unless `|` finds it in another."""
    return raster.map(partial(_joined, join), *(on_grid_of(raster, o, "the other") for o in others))


def _joined(join: np.ufunc, block: RasterData, *others: RasterData | Array) -> RasterData:
    each = [block, *(o if isinstance(o, RasterData) else block.with_values(o) for o in others)]
    # Masks are often saved with nodata 0, and those cells are then just outside the mask.
    missing = missing_in_any([m for m in each if m.coding.marker != 0], block.grid_shape)
    if join is np.logical_or:
        cells = join(*map(as_bools, each))
        return block.as_mask(cells, None if missing is None else without(missing, cells))
    cells = join(*(as_bools(m) if m.coding.marker == 0 else _not_zero(m) for m in each))
    return block.as_mask(without(cells, missing, out=cells), missing)


def opposite(raster: RasterData) -> RasterData:
    """Mask all the cells that are not in a mask, the missing ones too."""
    return raster.map(_opposite)


def _opposite(block: RasterData) -> RasterData:
    return block.as_mask(~as_bools(block))


def both(image: RasterData, one: RasterData, other: RasterData) -> RasterData:
    """Mask the cells of an image that are in both of two masks."""
    return image.map(_in_both, on_grid_of(image, one, "where"), other)


def _in_both(block: RasterData, one: RasterData, other: RasterData) -> RasterData:
    return block.as_mask(np.broadcast_to(as_bools(one) & as_bools(other), block.grid_shape))


def as_bools(raster: RasterData) -> Mask:
    """Find the cells that are not zero, black, transparent, NaN or missing."""
    is_all_there = raster.coding.is_mask and raster.mask is None
    return without(_not_zero(raster), None if is_all_there else raster.missing)


def _not_zero(raster: RasterData) -> Mask:
    """Find the cells that are not zero, black, transparent or NaN."""
    if raster.has_symbols:
        raise ValueError("its cells are symbols; a mask has numbers, with 0 for no")
    if raster.coding.is_mask:
        return raster.data.view(bool)
    seen = as_seen(raster.real())
    samples = seen.samples[..., :-1] if seen.colors and seen.colors.alpha else seen.samples
    passes = samples.astype(bool, copy=False)
    if samples.dtype.kind == "f":
        passes &= samples == samples
    return over_channels(np.logical_or, passes)
