"""From a number, a colour or a symbol, as a user gives it, to the samples that a Raster stores."""

import math
import re
from collections.abc import Sequence, Sized
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from floodplane._color.model import Color, Colors
from floodplane._engine import numbers as exact
from floodplane._engine.bitmask import BitMask
from floodplane._engine.paint import as_bools, painted
from floodplane._errors import ArgumentError, Keyword, count, note, of_open, parts_of
from floodplane._raster.effect import Effect
from floodplane._raster.missing import fits, limits, with_free_marker
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Coding
from floodplane._raster.samples import cells_of, holding
from floodplane._symbols import codes_of
from floodplane._types import Array, Mask

_PAINTS = ("value", "color")  # the arguments that are written, and not looked for


class Stored(NamedTuple):
    """A value as a Raster stores it: one number a channel."""

    sample: Array

    def held_by(self, block: RasterData) -> Mask:
        if not (cells := cells_of(block)).grid.words:
            return np.zeros(block.grid_shape, bool)
        return as_bools(cells, holding(block, self.sample, cells))

    def as_cell(self, like: RasterData) -> RasterData:
        shape = [-1 if axis == like.channel_axis else 1 for axis in range(like.data.ndim)]
        like = like.shrunk() if like.blocks else like
        data = self.sample.reshape(shape)
        return replace(like, data=data, mask=None, effect=None, offset=(), apart=None)

    def coding_in(self, block: RasterData) -> Coding:
        """Return a block's coding once it holds the value. A mask may then be one no more."""
        if block.coding.is_mask and self.sample[0] not in (0, 1):
            return replace(block.coding, is_mask=False)
        return block.coding

    def painted(self, block: RasterData, region: Mask) -> RasterData:
        """Make an edit with the value in a region. Only cells that lacked it are `affected`."""
        cells, sample = cells_of(block), self.sample
        coding = self.coding_in(block)
        if not cells.grid.words:
            return replace(block, coding=coding, effect=Effect.on(self.held_by(block)))
        changed = BitMask.of(cells.grid, np.asarray(region)) - holding(block, sample, cells)
        value = (codes_of(sample) if block.has_symbols else sample).astype(cells.array.dtype)
        data = painted(cells, changed, value.tobytes(), None).view(block.data.dtype)
        return replace(block, data=data, coding=coding, effect=Effect.on(as_bools(cells, changed)))


def parse_numbers(text: str) -> tuple[float, ...]:
    """Read numbers that are split by commas. Whole ones stay `int`, which keeps 64 bits exact."""
    parts = text.strip("()[] ").split(",")
    return tuple(
        int(part) if re.fullmatch(r"\s*[-+]?\d+\s*", part) else float(part) for part in parts
    )


def as_numbers(name: str, given: object) -> tuple[float, ...]:
    is_sequence = isinstance(given, Sequence) or getattr(given, "ndim", 0) == 1
    channels = len(given) if is_sequence and isinstance(given, Sized) else None
    return tuple(exact.per_channel(name, given, channels))


def store(raster: RasterData, given: object, name: str) -> tuple[RasterData, Stored]:
    """Convert a value into samples, and widen the raster if it cannot hold them."""
    try:
        raster, sample = _store(raster, given, name)
    except ValueError as error:
        raise ArgumentError(Keyword(name, given), ": ", *parts_of(error)) from error
    return raster, Stored(sample)


def store_paint(
    raster: RasterData, given: object, name: str = "value"
) -> tuple[RasterData, Stored]:
    """Store a value to be painted. Unless that is "nodata", a marker equal to it is changed."""
    coding, channels = raster.coding, range(raster.samples.shape[-1])
    if isinstance(given, str) and given == "nodata":
        markers = [coding.of_channel(channel).marker for channel in channels]
        if None in markers:
            raise ArgumentError("it has no nodata value; give ", of_open("nodata"))
        return raster, Stored(np.array(markers, raster.data.dtype))
    raster, paint = store(raster, given, name)
    sample, markers_alone = paint.sample, coding.without_alpha()
    if (
        markers_alone.declares_missing
        and markers_alone.missing(sample[None])[0]
        and sample[0] == sample[0]
    ):
        raster = with_free_marker(raster, [sample])
    return raster, Stored(sample.astype(raster.data.dtype))


def per_channel(
    raster: RasterData, numbers: Sequence[float], name: str, alpha: float
) -> list[float]:
    """Make one number for each channel. An alpha channel that is given none gets `alpha`."""
    total, colors = raster.samples.shape[-1], raster.colors
    visible = total - bool(colors and colors.alpha)
    if len(numbers) not in (1, visible, total):
        raise ArgumentError(
            Keyword(name) if name else "it",
            f" has {len(numbers)} numbers for {count(total, 'channel')}; "
            "give one, or one a channel, and write decimals with a point",
        )
    if colors and colors.bits < 8 and name and colors.peak < max(numbers) < math.inf:
        note(Keyword(name), f" is past this {colors} picture's range, 0 to {colors.peak}")
    return [*(list(numbers) * visible if len(numbers) == 1 else numbers), alpha][:total]


def _store(raster: RasterData, given: object, name: str) -> tuple[RasterData, Array]:
    dtype, colors = raster.data.dtype, raster.colors
    if raster.has_symbols:
        if len(text := str(given)) != 1 or not text.isprintable():
            raise ValueError("the cells are symbols, so give one character")
        # A new letter is written as it is typed.
        symbol = text if name in _PAINTS else raster.coding.aliases.get(text, text)
        return raster, np.array([symbol]).astype(dtype)
    if not isinstance(given, str):
        numbers = as_numbers(name, given)
    else:
        try:
            numbers = parse_numbers({"true": "1", "false": "0"}.get(given.lower(), given))
        except ValueError:
            return _store_color(raster, _parse_color(raster, given))
    if colors and _is_color(colors, numbers):
        if not all(number in range(256) for number in numbers):
            raise ValueError("a colour's numbers are whole, from 0 to 255")
        levels = list(map(int, numbers))
        return _store_color(raster, Color(*(levels * 3 if len(levels) == 1 else levels)))
    numbers = tuple(per_channel(raster, numbers, "", colors.peak if colors else 0))
    if raster.coding.is_text and not fits(numbers[0], dtype):
        wider = np.int64 if isinstance(numbers[0], int) else np.float64
        raster = replace(raster, data=raster.data.astype(wider))
    codings = map(raster.coding.of_channel, range(len(numbers)))
    samples = [_to_sample(raster, c, n, name) for c, n in zip(codings, numbers, strict=True)]
    return raster, np.array(samples, raster.data.dtype)


def _is_color(colors: Colors, numbers: Sequence[float]) -> bool:
    """Tell whether numbers name a colour that the samples cannot take as they are."""
    if colors.palette is not None:
        return len(numbers) in (3, 4) or (len(numbers) == 1 and not colors.labels)
    return colors.bits <= 8 and len(numbers) in (3, 4) and len(numbers) > colors.channels


def _parse_color(raster: RasterData, text: str) -> Color:
    if raster.likely_colors is None:
        raise ValueError(f"the cells are {raster.data.dtype.name} numbers, so give a number")
    try:
        color = Color.named(text)
    except ValueError:
        raise ValueError("give a number, a CSS colour name, or hex such as '#ff8800'") from None
    if max(color) > 255:
        raise ValueError("a colour's numbers run from 0 to 255")
    return color


def _store_color(raster: RasterData, color: Color) -> tuple[RasterData, Array]:
    if raster.look.may_widen and raster.colors:
        roomy = raster.picture.with_room_for(color)
        raster = raster if roomy.colors is raster.colors else raster.with_picture(roomy)
    colors = raster.likely_colors
    assert colors is not None
    samples = colors.samples_for(color)
    if samples is None:
        wider = colors.widened(not color.is_gray, color.alpha < 255).name
        raise ValueError(
            f"the cells ({colors}) cannot hold it; give a number, or convert them to {wider}"
        )
    return raster, np.array(samples, raster.data.dtype)


def _to_sample(raster: RasterData, coding: Coding, number: float, name: str) -> float:
    dtype, colors = raster.data.dtype, raster.colors
    low, high = limits(dtype)
    if colors:
        high = colors.peak if colors.palette is None else len(colors.palette) - 1
    if not coding.is_scaled:
        if not fits(number, dtype) or (colors and number > high):
            whole = "" if dtype.kind == "f" else "whole numbers "
            raise ValueError(
                f"the cells are {colors or dtype.name}, and hold {whole}from {low} to {high}"
            )
        return number
    coding = replace(coding, nodata=None, valid=None)
    between = coding.stored(np.array([number])).item()
    sample = round(between) if dtype.kind != "f" and math.isfinite(between) else between
    if not fits(sample, dtype):
        ends = sorted(coding.real(np.array([low, high], dtype)).tolist())
        raise ValueError(f"with the file's scaling, cells run from {ends[0]:g} to {ends[1]:g}")
    nearest = coding.real(np.array([sample], dtype)).item()
    if name in _PAINTS and not math.isclose(nearest, number, rel_tol=1e-5, abs_tol=1e-9):
        note(f"the file's nearest step to {number} is {nearest:.7g}")
    return float(sample) if dtype.kind == "f" else int(sample)
