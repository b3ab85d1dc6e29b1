"""From a value typed after a flag to the samples that a file stores."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from floodplane._cli.flag_types import parse_numbers
from floodplane._cli.messages import count
from floodplane._cli.samples import holding, show
from floodplane._color.model import Color, Colors
from floodplane._errors import note
from floodplane._raster.raster import Raster
from floodplane._symbols import upper_case
from floodplane._types import Array, Mask


class Stored(NamedTuple):
    """A value as a file stores it."""

    cell: Raster
    """Holds just the value."""
    canvas: Raster | None = None
    """The input, if it had to be widened to hold the value. Only loaded files ever are."""

    @classmethod
    def in_cell(cls, raster: Raster, sample: Array, canvas: Raster | None = None) -> "Stored":
        data = sample if raster.channel_axis is None else sample[None]
        axis = None if raster.channel_axis is None else -1
        return cls(replace(raster, data=data, channel_axis=axis, missing=None), canvas)

    @property
    def sample(self) -> Array:
        """One number a channel."""
        return self.cell.samples.ravel()

    def held_by(self, block: Raster) -> Mask:
        return holding(self.canvas or block, self.sample)

    def looks_like(self, other: "Stored") -> bool:
        return show(self.cell) == show(other.cell)

    def painted(self, block: Raster, region: Mask) -> tuple[Raster, Mask]:
        """A block with the value in a region, and the cells which that changed."""
        changed = region & ~self.held_by(block) if region.any() else region
        if not changed.any():
            return block, changed
        canvas = self.canvas or block
        result = replace(canvas, data=canvas.data.copy(order="K"))
        for channel, sample in enumerate(self.sample):
            np.copyto(result.samples[..., channel], sample, where=changed)
        return result, changed


def store(raster: Raster, text: str, flag: str) -> Stored:
    try:
        canvas, sample = _store(raster, text)
    except ValueError as error:
        raise ValueError(f"{flag} {text}: {error}") from error
    is_letter = flag == "--value" and text.isascii() and text.isalpha()
    if is_letter and raster.letter_case not in (None, "lower" if text.islower() else "upper"):
        note(f"--value {text} takes the case of the grid's letters; --match-case keeps its own")
    return Stored.in_cell(canvas, sample, None if canvas is raster else canvas)


def per_channel(raster: Raster, numbers: Sequence[float], flag: str, alpha: float) -> list[float]:
    """One number for each channel. Unless it is given its own, an alpha channel gets `alpha`."""
    total, colors = raster.samples.shape[-1], raster.colors
    visible = total - bool(colors and colors.alpha)
    if len(numbers) not in (1, visible, total):
        raise ValueError(
            f"{flag} has {len(numbers)} numbers for {count(total, 'channel')}; "
            "give one, or one a channel, and write decimals with a point"
        )
    if colors and colors.bits < 8 and colors.peak < max(numbers) < math.inf:
        note(f"{flag} is past this {colors} picture's range, 0 to {colors.peak}")
    return [*(list(numbers) * visible if len(numbers) == 1 else numbers), alpha][:total]


def _store(raster: Raster, text: str) -> tuple[Raster, Array]:
    dtype, colors = raster.data.dtype, raster.colors
    if dtype.kind in "US":
        if len(text) != 1 or not text.isprintable():
            raise ValueError("the cells are symbols, so give one character")
        symbol = np.array([text])
        return raster, (upper_case(symbol) if raster.letter_case else symbol).astype(dtype)
    try:
        numbers = parse_numbers({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        return _store_color(raster, _parse_color(raster, text))
    if colors and _is_color(colors, numbers):
        if not all(number in range(256) for number in numbers):
            raise ValueError("a colour's numbers are whole, from 0 to 255")
        levels = list(map(int, numbers))
        return _store_color(raster, Color(*(levels * 3 if len(levels) == 1 else levels)))
    numbers = tuple(per_channel(raster, numbers, "it", colors.peak if colors else 0))
    if raster.origin and raster.origin.printable and not fits(numbers[0], dtype):
        whole = isinstance(numbers[0], int)  # text has no dtype of its own to keep
        raster = replace(raster, data=raster.data.astype(np.int64 if whole else np.float64))
    return raster, np.array([_to_sample(raster, n) for n in numbers], raster.data.dtype)


def _is_color(colors: Colors, numbers: Sequence[float]) -> bool:
    """Whether numbers name a colour that the samples cannot take as they are."""
    if colors.palette is not None:
        return not colors.labels and len(numbers) in (1, 3, 4)
    room = colors.channels
    return colors.bits <= 8 and len(numbers) in (3, 4) and len(numbers) > room


def _parse_color(raster: Raster, text: str) -> Color:
    if raster.likely_colors is None:
        raise ValueError(f"the cells are {raster.data.dtype.name} numbers, so give a number")
    try:
        color = Color.named(text)
    except ValueError:
        raise ValueError("give a number, a CSS colour name, or hex such as '#ff8800'") from None
    if max(color) > 255:
        raise ValueError("a colour's numbers run from 0 to 255")
    return color


def _store_color(raster: Raster, color: Color) -> tuple[Raster, Array]:
    # A map's bands and a set of labels keep their layout; only a plain picture may be widened.
    is_picture = raster.origin and raster.origin.pictures
    if is_picture and raster.colors and not raster.colors.labels:
        roomy = raster.picture.with_room_for(color)
        raster = raster if roomy.colors is raster.colors else raster.with_picture(roomy)
    colors = raster.likely_colors
    assert colors is not None
    samples = colors.samples_for(color)
    if samples is None:
        raise ValueError(f"the cells ({colors}) cannot hold it; give a number")
    return raster, np.array(samples, raster.data.dtype)


def _to_sample(raster: Raster, number: float) -> float:
    dtype, colors = raster.data.dtype, raster.colors
    low, high = _limits(dtype)
    if colors:
        high = colors.peak if colors.palette is None else len(colors.palette) - 1
    if raster.scaling:
        slope, intercept = raster.scaling
        exact = (number - intercept) / slope
        sample = round(exact) if dtype.kind != "f" and math.isfinite(exact) else exact
        if not fits(sample, dtype):
            ends = sorted(end * slope + intercept for end in (low, high))
            raise ValueError(f"with the file's scaling, cells run from {ends[0]:g} to {ends[1]:g}")
        if abs(sample - exact) > 0.01:
            note(f"the file's nearest step to {number} is {sample * slope + intercept:.7g}")
        return sample
    if not fits(number, dtype) or (colors and number > high):
        kind = str(colors) if colors else dtype.name
        whole = "" if dtype.kind == "f" else "whole numbers "
        raise ValueError(f"the cells are {kind}, and hold {whole}from {low} to {high}")
    return number


def _limits(dtype: np.dtype[Any]) -> tuple[float, float]:
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def fits(number: float, dtype: np.dtype[Any]) -> bool:
    low, high = _limits(dtype)
    if dtype.kind != "f":
        return low <= number <= high and number == int(number)
    # A printed float32 extreme, the usual nodata, is a shade past the true one and rounds to it.
    return not abs(number) > high * (1 + 1e-8) or abs(number) == math.inf
