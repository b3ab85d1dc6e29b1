"""Fitting cells into a format that has fewer kinds of them: exactly, or not at all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._errors import note, of_open, shape_text
from floodplane._io.errors import FormatError, lose
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes
from floodplane._types import Array

ANIMATION = "it is an animation; save its frames as pictures of their own, or as a TIFF stack"
NUMBERS_MARK = "floodplane: 0 is the background"
"""Each picture format keeps this where it can, if a `Picture` needs the mark."""


def narrowed(data: Array, dtypes: Sequence[str], name: str, quiet: bool = False) -> Array | None:
    """Keep the numbers' dtype if it is listed, or else cast to the first that holds them all."""
    if data.dtype.name in dtypes:
        return data
    for dtype in dtypes:
        with np.errstate(invalid="ignore", over="ignore"):
            cast = data.astype(dtype)
            # The first sees a change of sign, and the second a 64-bit integer that was rounded.
            exact = (np.array_equal(c, data, True) for c in (cast, cast.astype(data.dtype)))
            if all(exact):
                if not quiet:
                    note(f"{name} has no {data.dtype.name}, so the numbers are stored as {dtype}")
                return cast
    return None


def as_picture(
    raster: RasterData, name: str, most_bits: int = 16, palettes: bool = True
) -> RasterData:
    """Convert cells to grey or RGB with zero for black or, if allowed, to an 8-bit palette."""
    raster = _as_rows(raster, name)
    colors = raster.colors
    if colors and colors.palette is not None:
        if palettes and len(colors.palette) <= 256:
            if colors.palette.itemsize > 1 and (colors.palette[:, :3] & 255).any():
                lose("16-bit palette (it is cut to 8 bits)")
            return _with_colors(raster, replace(colors, palette=colors.table))
        if colors.labels:
            lose("palette (cells hold indices)")
            raster = _with_colors(raster, None)
        else:
            raster = raster.with_picture(raster.picture.looked_up())
    if (colors := raster.colors) is None:
        return _from_numbers(raster, name, most_bits)
    if colors.model == "cmyk" or colors.premultiplied:
        raise FormatError(f"{name} holds neither CMYK nor premultiplied alpha; write .tif")
    if colors.bits > most_bits:
        raise FormatError(
            f"{name} holds {most_bits} bits a sample, and the picture is {colors}; "
            "write .png or .tif"
        )
    if not colors.inverted:
        return raster
    samples = raster.data.copy()
    samples[..., 0] = colors.peak - samples[..., 0]
    return raster.with_picture(Picture(samples, replace(colors, inverted=False)))


def lose_look(raster: RasterData, keeps_profile: bool = False, keeps_dpi: bool = False) -> None:
    if raster.look.icc_profile and not keeps_profile:
        lose("ICC profile")
    if raster.look.dpi and not (keeps_dpi or raster.source.is_new):
        lose("resolution")


def _with_colors(raster: RasterData, colors: Colors | None) -> RasterData:
    return replace(raster, look=raster.look._replace(colors=colors))


def in_whole_bytes(raster: RasterData, name: str) -> RasterData:
    """Convert to 8 or 16 bits, with no palette or transparent colour, and zero for black."""
    colors = raster.picture.colors
    if colors.palette is None and colors.bits not in (1, 8, 16):
        note(f"{name} has no {colors}, so the samples were stretched to more bits")
    return raster.with_picture(raster.picture.plain())


def without_alpha(raster: RasterData, name: str) -> RasterData:
    """Drop a picture's alpha or transparent colour. Refuse it if any pixel is transparent."""
    colors = raster.picture.colors
    if not (colors.alpha or colors.key or colors.has_clear_entries):
        return raster
    samples, colors = raster.picture.looked_up()
    if (samples[..., -1] != colors.peak).any():
        raise FormatError(f"{name} is written without transparency; write .png or .webp")
    return raster.with_picture(Picture(samples[..., :-1], replace(colors, alpha=False)))


def _as_rows(raster: RasterData, name: str) -> RasterData:
    """Arrange the cells as rows, columns and channels, without further axes of length 1."""
    samples = (raster if raster.grid_roles == "yx" else raster.transposed("tszyx")).samples
    spare = [axis for axis, length in enumerate(samples.shape[:-1]) if length == 1]
    samples = samples.squeeze(tuple(spare[: max(samples.ndim - 3, 0)]))
    if samples.ndim != 3 or samples.shape[-1] > 4:
        advice = ", or name the colour axis with ", of_open("channel_axis")
        raise FormatError(
            f"{name} holds one picture of up to 4 channels, not {shape_text(raster.shape)} "
            "values; write .tif or .npy",
            *(advice if raster.channel_axis is None and samples.ndim == 4 else ()),
        )
    if "b" in raster.axes.roles and raster.colors is None and samples.shape[-1] in (2, 4):
        note(f"{name} takes the last of two or four channels for alpha")
    return replace(raster, data=samples, axes=Axes("yxc"), place=None, mask=None, effect=None)


def _from_numbers(raster: RasterData, name: str, most_bits: int) -> RasterData:
    data = raster.data
    if data.dtype.kind == "b" or (raster.coding.is_mask and data.max() <= 1):
        data = data * np.uint8(255)
    # The dtype of text, or of a new quantity, was not the user's choice.
    quiet = raster.coding.is_text or raster.source.is_new
    stored = narrowed(data, ("uint8", "uint16")[: most_bits // 8], name, quiet)
    if stored is None:
        raise FormatError(
            f"{name} holds whole numbers from 0 to {2**most_bits - 1}, and these are "
            f"{data.dtype.name} from {data.min().item()} to {data.max().item()}; write .tif or .npy"
        )
    colors = Colors.usual(stored.dtype, data.shape[-1])
    assert colors is not None
    colors = replace(colors, are_numbers=colors.channels == 1)
    return _with_colors(replace(raster, data=stored), colors)
