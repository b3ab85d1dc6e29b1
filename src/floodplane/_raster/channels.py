"""Which axis is the channels, and working on one channel or on each."""

from dataclasses import replace
from functools import partial

import numpy as np

from floodplane._chunked.lazy import Lazy
from floodplane._engine.arguments import whole_number
from floodplane._errors import ArgumentError, Keyword, count, of_open, shape_text
from floodplane._raster.raster_data import Apart, RasterData, of_blocks
from floodplane._raster.records import Axes
from floodplane._types import Box

CHOOSE_A_CHANNEL = "give ", Keyword("channel"), " or ", of_open("each_channel", True)


def with_channel_axis(raster: RasterData, axis: int | str | None) -> RasterData:
    """Declare a loaded raster's channel axis. "none" makes it an axis like any other."""
    own, given = raster.channel_axis, Keyword("channel_axis", axis)
    if axis is None or (axis == "none" and own is None):
        return raster
    plain = replace(raster, look=raster.look._replace(colors=None, may_widen=False))
    if axis == "none" and own is not None:
        plain = plain.as_floats() if plain.coding.bands else plain
        coding = replace(plain.coding, clear_is_missing=False)
        if (mask := plain.mask) is not None:
            mask = np.broadcast_to(np.expand_dims(mask, own), plain.shape)
        return replace(plain, axes=raster.axes.with_role(own, "?"), coding=coding, mask=mask)
    ndim, axis = raster.data.ndim, whole_number("channel_axis", axis)
    if not -ndim <= axis < ndim or ndim < 2:
        raise ArgumentError(given, f" does not fit its {shape_text(raster.shape)} cells")
    role, leave_out = raster.axes.roles[axis], ("; leave out ", Keyword("channel_axis"))
    if own is not None and own != axis % ndim:
        raise ArgumentError(f"its channels are axis {own}", *leave_out)
    if own is not None:
        return raster
    if raster.colors and raster.colors.palette is not None:
        raise ArgumentError("its colours come from a palette", *leave_out)
    if raster.axes.roles == "yx":
        raise ArgumentError("it has one channel", *leave_out)
    place = None if raster.place and role in raster.place.axes else raster.place
    mask = None if raster.mask is None else np.asarray(raster.mask.all(axis))
    return replace(plain, axes=raster.axes.with_role(axis % ndim, "c"), place=place, mask=mask)


def check_no_bands(raster: RasterData) -> None:
    """Refuse a raster of several bands or stains, each of which is an image of its own."""
    if "b" in raster.axes.roles and (total := raster.samples.shape[-1]) > 1:
        raise ArgumentError(f"its {total} bands or stains are separate images; ", *CHOOSE_A_CHANNEL)


def one_channel(raster: RasterData, channel: int) -> RasterData:
    total, channel = raster.samples.shape[-1], whole_number("channel", channel)
    if not -total <= channel < total:
        cause = Keyword("channel", channel), f": it has {count(total, 'channel')}; "
        if total > 1:
            raise ArgumentError(*cause, "they count from 0")
        raise ArgumentError(*cause, "for their axis give ", of_open("channel_axis"))
    if raster.channel_axis is None:
        return raster
    one = raster.map(partial(_one, channel % total))
    return replace(one, apart=Apart(raster, channel % total))


def _one(channel: int, block: RasterData) -> RasterData:
    coding, mask = block.coding.of_channel(channel), block.mask
    if block.coding.clear_is_missing and channel < block.samples.shape[-1] - 1:
        mask = (block.samples[..., -1] == 0) | (False if mask is None else mask)
    return replace(
        block,
        data=block.samples[..., channel],
        axes=block.axes.without_channels(),
        coding=coding,
        look=block.look._replace(colors=None, icc_profile=None, may_widen=False),
        source=block.source._replace(is_one_channel=True),
        mask=mask,
        effect=None,
    )


def each_channel(raster: RasterData) -> RasterData:
    """Turn the channels into slices along a new first axis."""
    if raster.channel_axis is None:
        return raster
    if (blocks := raster.blocks) is None:
        return replace(_stacked(raster), apart=Apart(raster, None))
    total = raster.samples.shape[-1]
    like = _stacked(blocks.like).shrunk()
    cuts, units = ((total,), *blocks.blocks), (total, *blocks.units)
    stacked = Lazy(partial(_read_stacked, blocks), like, cuts, units)
    return of_blocks(stacked, Apart(raster, None))


def _read_stacked(blocks: Lazy, box: Box) -> RasterData:
    block = _stacked(blocks[box[1:]])
    return block.cropped((box[0], *(slice(0, length) for length in block.grid_shape[1:])))


def _stacked(block: RasterData) -> RasterData:
    if block.coding.bands:  # one coding must serve them all
        block = block.as_floats()
    data, grid = np.moveaxis(block.samples, -1, 0), block.axes.without_channels()
    mask = None if block.mask is None else np.broadcast_to(block.mask, data.shape)
    return replace(
        block,
        data=data,
        axes=Axes("s" + grid.roles, (block.dims[block.channel_axis or 0], *grid.dims)),
        coding=replace(block.coding, clear_is_missing=False),
        look=block.look._replace(colors=None, may_widen=False),
        mask=mask,
        effect=None,
        offset=block.offset and (0, *block.offset),
    )


def to_rejoin(raster: RasterData) -> Apart | None:
    """Return the raster whose other channels must be saved with this one, if any."""
    if (apart := raster.apart) is None:
        return None
    is_edit = raster.shrunk().effect is not None and not raster.source.is_new
    return apart if is_edit or apart.channel is None else None


def rejoined(channel: int | None, block: RasterData, whole: RasterData) -> RasterData:
    """Put a result for channels that were taken apart together as the file is to hold it."""
    axis = whole.channel_axis
    assert axis is not None
    if channel is None and not block.data.size:  # even a block of no cells has all the channels
        block = block.stretched((whole.shape[axis], *block.shape[1:]))
    if block.source.is_new:
        data, axes = np.moveaxis(block.data, 0, axis), whole.axes.with_role(axis, "b")
        return replace(block, data=data, axes=axes, offset=whole.offset, effect=None)
    if not block.coding.stores_as(whole.coding.of_channel(channel or 0)):
        block, whole = block.as_floats(), whole.as_floats()
    if (dtype := whole.data.dtype) != block.data.dtype:
        dtype = np.result_type(block.data, whole.data)
    look = whole.look if dtype == whole.data.dtype else whole.look._replace(colors=None)
    result = replace(whole, data=whole.data.astype(dtype, order="K"), look=look)
    if channel is None:
        result.samples[...] = np.moveaxis(block.data, 0, -1)
    else:
        result.samples[..., channel] = block.data
    return replace(result, source=whole.source._replace(parts=block.source.parts))
