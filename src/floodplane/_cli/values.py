"""From a value typed after a flag to the samples that a file stores."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._formats import pixels
from .._formats.base import Colors, Raster, note
from .._formats.kinds import PICTURES, TEXT
from .._formats.pixels import Color
from .._symbols import upper_case
from .messages import count
from .options import parse_numbers


def store(raster: Raster, text: str, flag: str) -> tuple[Raster, NDArray[Any]]:
    """The raster, widened if it must be, and the value in it: one sample a channel."""
    try:
        return _store(raster, text)
    except ValueError as error:
        raise ValueError(f"{flag} {text}: {error}") from error


def per_channel(raster: Raster, numbers: Sequence[float], flag: str, alpha: float) -> list[float]:
    """One number for each channel. Unless it is given its own, an alpha channel gets `alpha`."""
    total, colors = pixels.samples_of(raster).shape[-1], raster.colors
    visible = total - bool(colors and colors.alpha)
    if len(numbers) not in (1, visible, total):
        raise ValueError(
            f"{flag} has {len(numbers)} numbers for {count(total, 'channel')}; "
            "give one, or one a channel, and write decimals with a point"
        )
    if colors and colors.bits < 8 and colors.peak < max(numbers) < math.inf:
        note(f"{flag} is past this {pixels.describe(colors)} picture's range, 0 to {colors.peak}")
    return [*(list(numbers) * visible if len(numbers) == 1 else numbers), alpha][:total]


def _store(raster: Raster, text: str) -> tuple[Raster, NDArray[Any]]:
    dtype, colors = raster.data.dtype, raster.colors
    if dtype.kind in "US":
        if len(text) != 1 or not text.isprintable():
            raise ValueError("the cells are symbols, so give one character")
        symbol = np.array([text])
        # A text grid's letters are read as capitals. With none to match, the case is as typed.
        if raster.origin == TEXT.name and ((raster.data >= "A") & (raster.data <= "Z")).any():
            symbol = upper_case(symbol)
        return raster, symbol.astype(dtype)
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
    if raster.origin == TEXT.name and not _fits(numbers[0], dtype):
        whole = isinstance(numbers[0], int)  # text has no dtype of its own to keep
        raster = replace(raster, data=raster.data.astype(np.int64 if whole else np.float64))
    return raster, np.array([_to_sample(raster, n) for n in numbers], raster.data.dtype)


def _is_color(colors: Colors, numbers: Sequence[float]) -> bool:
    """Whether numbers name a colour that the samples cannot take as they are."""
    if colors.palette is not None:
        return not colors.labels and len(numbers) in (1, 3, 4)
    room = pixels.CHANNELS[colors.model] + colors.alpha
    return colors.bits <= 8 and len(numbers) in (3, 4) and len(numbers) > room


def _parse_color(raster: Raster, text: str) -> Color:
    if pixels.guess_colors(raster) is None:
        raise ValueError(f"the cells are {raster.data.dtype.name} numbers, so give a number")
    if text.lower() == "transparent":
        return Color(0, 0, 0, 0)
    from PIL import ImageColor

    try:
        color = Color(*ImageColor.getrgb(text))
    except ValueError:
        raise ValueError("give a number, a CSS colour name, or hex such as '#ff8800'") from None
    if max(color) > 255:
        raise ValueError("a colour's numbers run from 0 to 255")
    return color


def _store_color(raster: Raster, color: Color) -> tuple[Raster, NDArray[Any]]:
    # A map's bands and a set of labels keep their layout; only a plain picture may be widened.
    if raster.colors and not raster.colors.labels and raster.origin in PICTURES:
        raster = pixels.make_room(raster, color)
    colors = pixels.guess_colors(raster)
    assert colors is not None
    samples = pixels.sample_for(colors, color)
    if samples is None:
        raise ValueError(f"the cells ({pixels.describe(colors)}) cannot hold it; give a number")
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
        if not _fits(sample, dtype):
            ends = sorted(end * slope + intercept for end in (low, high))
            raise ValueError(f"with the file's scaling, cells run from {ends[0]:g} to {ends[1]:g}")
        if abs(sample - exact) > 0.01:
            note(f"the file's nearest step to {number} is {sample * slope + intercept:.7g}")
        return sample
    if not _fits(number, dtype) or (colors and number > high):
        kind = pixels.describe(colors) if colors else dtype.name
        whole = "" if dtype.kind == "f" else "whole numbers "
        raise ValueError(f"the cells are {kind}, and hold {whole}from {low} to {high}")
    return number


def _limits(dtype: np.dtype[Any]) -> tuple[float, float]:
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def _fits(number: float, dtype: np.dtype[Any]) -> bool:
    low, high = _limits(dtype)
    if dtype.kind != "f":
        return low <= number <= high and number == int(number)
    # A printed float32 extreme, the usual nodata, is a shade past the true one and rounds to it.
    return not abs(number) > high * (1 + 1e-8) or abs(number) == math.inf
