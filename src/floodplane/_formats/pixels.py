"""Pictures: the colours that samples stand for, and making room for new ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .base import Colors, FormatError, Raster, note

CHANNELS = {"gray": 1, "rgb": 3, "cmyk": 4, "palette": 1}


class Color(NamedTuple):
    """On a scale of 0 to 255."""

    red: int
    green: int
    blue: int
    alpha: int = 255

    @property
    def is_gray(self) -> bool:
        return self.red == self.green == self.blue


def describe(colors: Colors) -> str:
    model = {"gray": "grey", "palette": "palette"}.get(colors.model, colors.model.upper())
    return f"{colors.bits}-bit {model}{' with alpha' if colors.alpha else ''}"


def guess_colors(raster: Raster) -> Colors | None:
    """The file's colours, or else what 8- or 16-bit cells of up to four channels would mean."""
    dtype = raster.data.dtype
    count = 1 if raster.channel_axis is None else raster.data.shape[raster.channel_axis]
    if raster.colors or raster.scaling or dtype.kind not in "ub" or dtype.itemsize > 2 or count > 4:
        return raster.colors
    bits = 1 if dtype.kind == "b" or raster.is_mask else 8 * dtype.itemsize
    return Colors("gray" if count < 3 else "rgb", bits, alpha=count in (2, 4))


def with_samples(raster: Raster, data: NDArray[Any], colors: Colors) -> Raster:
    """Swap in samples whose last axis is the channels, however few."""
    if data.shape[-1] == 1:
        return replace(raster, data=data[..., 0], channel_axis=None, colors=colors)
    return replace(raster, data=data, channel_axis=-1, colors=colors)


def samples_of(raster: Raster) -> NDArray[Any]:
    """The data with a last axis for the channels, however few."""
    return raster.data[..., None] if raster.channel_axis is None else raster.channels_last


def eight_bits(palette: NDArray[Any]) -> NDArray[np.uint8]:
    return np.asarray(palette >> (8 * palette.itemsize - 8), np.uint8)


def look_up(raster: Raster) -> Raster:
    """Turn a palette into RGB or RGBA, and a transparent colour into an alpha channel."""
    colors = raster.colors
    if colors is None:
        return raster
    if colors.palette is not None:
        alpha = bool((eight_bits(colors.palette)[:, 3] < 255).any())
        data = np.take(np.ascontiguousarray(colors.palette[:, : 3 + alpha]), raster.data, axis=0)
        return with_samples(raster, data, Colors("rgb", 8 * data.itemsize, alpha))
    if colors.key is not None:
        data = samples_of(raster)
        opacity = (data != colors.key).any(-1, keepdims=True) * data.dtype.type(colors.peak)
        data = np.concatenate([data, opacity], axis=-1)
        return with_samples(raster, data, replace(colors, key=None, alpha=True))
    return raster


def expand(raster: Raster) -> Raster:
    """The same picture in 8 or 16 bits, with no palette or colour key, and zero for black."""
    raster = look_up(raster)
    colors = raster.colors
    if colors is None:
        return raster
    data = samples_of(raster)
    if colors.inverted:
        data = data.copy()
        data[..., 0] = colors.peak - data[..., 0]
    bits = 8 * data.itemsize
    if colors.bits != bits:
        levels = np.linspace(0, (1 << bits) - 1, colors.peak + 1).round().astype(data.dtype)
        data = levels[data]
    return with_samples(raster, data, replace(colors, bits=bits, inverted=False))


def sample_for(colors: Colors, color: Color) -> tuple[int, ...] | None:
    """The samples that show exactly `color`, or None if the picture has no room for it."""
    if colors.palette is not None:
        table = eight_bits(colors.palette)
        matches = table[:, 3] == 0 if color.alpha == 0 else (table == color).all(axis=1)
        return (int(matches.argmax()),) if matches.any() else None
    if colors.model == "cmyk":
        raise FormatError(
            "its pixels are CMYK, so give the colour as four numbers, as in 0,0,0,255"
        )
    if color.alpha == 0 and colors.key is not None:
        return colors.key
    if (color.alpha < 255 and not colors.alpha) or (colors.model == "gray" and not color.is_gray):
        return None
    levels = list(color[: CHANNELS[colors.model]])
    if colors.premultiplied:
        levels = [round(level * color.alpha / 255) for level in levels]
    if colors.inverted:
        levels = [255 - level for level in levels]
    levels += [color.alpha] * colors.alpha
    if colors.bits < 8 and any(level * colors.peak % 255 for level in levels):
        return None
    samples = tuple(round(level * colors.peak / 255) for level in levels)
    return None if samples == colors.key else samples


def make_room(raster: Raster, color: Color) -> Raster:
    """Extend the palette, or widen the picture no further than it takes to hold `color`."""
    colors = raster.colors
    assert colors is not None
    if sample_for(colors, color) is not None:
        return raster
    if colors.palette is not None and (extended := _extend_palette(raster, colors, color)):
        return extended
    wide = expand(raster)
    assert wide.colors is not None
    data, new = samples_of(wide), wide.colors
    if new.model == "gray" and not color.is_gray:
        data = data[..., [0, 0, 0, *range(1, data.shape[-1])]]
        new = replace(new, model="rgb")
        wide = replace(wide, icc_profile=None)  # a profile for grey is invalid on RGB
    if color.alpha < 255 and not new.alpha:
        data = np.concatenate([data, np.full_like(data[..., :1], new.peak)], axis=-1)
        new = replace(new, alpha=True)
    return with_samples(wide, data, new)


def note_widening(before: Raster, after: Raster) -> None:
    if before.colors and after.colors and describe(before.colors) != describe(after.colors):
        lost = before.icc_profile and not after.icc_profile
        note(
            f"the picture was widened from {describe(before.colors)} to {describe(after.colors)} "
            f"to hold the result{', and its grey ICC profile was dropped' if lost else ''}"
        )


def _extend_palette(raster: Raster, colors: Colors, color: Color) -> Raster | None:
    assert colors.palette is not None
    palette = colors.palette
    entry = np.array(color, palette.dtype) * (np.iinfo(palette.dtype).max // 255)
    if len(palette) < 256:
        palette = np.vstack([palette, entry])
        bits = next(
            b for b in (colors.bits, 2, 4, 8) if b >= colors.bits and len(palette) <= 1 << b
        )
        return replace(raster, colors=replace(colors, palette=palette, bits=bits))
    unused = np.ones(len(palette), bool)
    unused[raster.data] = False
    if not unused.any():
        return None
    palette = palette.copy()
    palette[np.flatnonzero(unused)[-1]] = entry
    return replace(raster, colors=replace(colors, palette=palette))


def pack_rows(rows: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    """Pack each row's samples, high bit first, and pad it to whole bytes."""
    if bits == 1:
        return np.packbits(rows, axis=-1)
    shifts = np.arange(bits - 1, -1, -1, dtype=rows.dtype)
    return np.packbits((rows[..., None] >> shifts & 1).reshape(*rows.shape[:-1], -1), axis=-1)


def upright(array: NDArray[Any], orientation: int, row_axis: int = 0) -> NDArray[Any]:
    """A view of stored rows and columns as a viewer shows them, given their EXIF orientation."""
    flips: Sequence[int] = ((), (1,), (0, 1), (0,), (), (0,), (0, 1), (1,))[orientation - 1]
    array = np.flip(array, tuple(row_axis + axis for axis in flips))
    return array.swapaxes(row_axis, row_axis + 1) if orientation > 4 else array


def exif_orientation(exif: bytes) -> int:
    from PIL import Image

    tags = Image.Exif()
    try:
        tags.load(exif)
        orientation = tags.get(274, 1)
    except Exception:  # viewers show a picture with broken EXIF as it is stored
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def turn_upright(raster: Raster) -> Raster:
    """Store the rows as they are shown, for a format that cannot say how to turn them."""
    if raster.orientation == 1:
        return raster
    data = upright(raster.channels_last, raster.orientation, len(raster.shape) - 2)
    return replace(
        raster,
        data=np.ascontiguousarray(data),
        channel_axis=None if raster.channel_axis is None else -1,
        orientation=1,
        dpi=raster.dpi[::-1] if raster.dpi and raster.orientation > 4 else raster.dpi,
    )
