"""GIF, BMP and WebP, each written with exactly the cells that it is given or not at all."""

from dataclasses import replace
from typing import cast

import numpy as np

# Pillow would load this plugin only as it saves, and pass over a failure for want of memory.
from PIL import Image, WebPImagePlugin  # noqa: F401

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._errors import shape_text
from floodplane._io.checked_file import CheckedFile
from floodplane._io.contract import Output
from floodplane._io.errors import FormatError, lose
from floodplane._io.exif import exif_to_write, xmp_without_previews
from floodplane._io.formats.pillow.containers import (
    BMP_MARK,
    BMP_MARK_OFFSET,
    GIF_MARK,
    WEBP_MARK,
    Header,
)
from floodplane._io.narrowing import as_picture, in_whole_bytes, lose_look, without_alpha
from floodplane._raster.raster_data import RasterData


def write(raster: RasterData, output: Output) -> None:
    name, longest, prepared = _FORMATS[output.draft.name.lower().rpartition(".")[2]]
    tags, unread = raster.source.header_as(Header) or Header({}, ())
    options = dict(tags)
    raster = as_picture(raster, name, 8, palettes=name != "WebP")
    if max(raster.grid_shape) > longest:
        sides = shape_text(raster.grid_shape)
        raise FormatError(f"{name} holds up to {longest:,} pixels a side, not {sides}; write .png")
    lose(*unread)
    samples, colors = prepared(raster, options)
    data = samples if colors.channels > 1 else samples[..., 0]
    image = Image.fromarray(data.astype(bool if colors.bits == 1 else np.uint8, copy=False))
    if colors.palette is not None:
        image.putpalette(colors.palette[:, :3].tobytes())
    with CheckedFile(output.draft) as file:
        image.save(file, name, **options)
        if name == "BMP" and raster.picture.needs_mark:
            file.seek(BMP_MARK_OFFSET)
            file.write(BMP_MARK)


def _for_bmp(raster: RasterData, options: dict[str, object]) -> Picture:
    lose_look(raster, keeps_dpi=True)
    options["dpi"] = raster.look.dpi or (0, 0)
    raster = without_alpha(raster, "BMP")  # many programs take no notice of a BMP's alpha
    samples, colors = raster.picture
    if colors.palette is None:
        is_bilevel = colors.bits == colors.channels == 1
        return (raster if is_bilevel else in_whole_bytes(raster, "BMP")).picture
    # In full, since Pillow would misread a black and a white entry as a 1-bit picture.
    palette = np.pad(colors.palette, [(0, 256 - len(colors.palette)), (0, 0)])
    return Picture(samples, replace(colors, palette=palette, bits=8))


def _for_webp(raster: RasterData, options: dict[str, object]) -> Picture:
    wide = raster.with_picture(
        in_whole_bytes(raster, "WebP").picture.widened(rgb=True, alpha=False)
    )
    lose_look(raster, keeps_profile=bool(wide.look.icc_profile))
    # Without `exact`, the colours under transparent pixels are changed to save space.
    options.update(lossless=True, exact=True, icc_profile=wide.look.icc_profile)
    # Without loss, these set only the effort. The defaults take many times as long to save a tenth.
    options.update(method=0, quality=25)
    exif, xmp = (cast(bytes, options.get(key, b"")) for key in ("exif", "xmp"))
    options["exif"] = exif_to_write(exif, raster.look.orientation)
    options["xmp"] = WEBP_MARK if raster.picture.needs_mark else xmp_without_previews(xmp)
    return wide.picture


def _for_gif(raster: RasterData, options: dict[str, object]) -> Picture:
    lose_look(raster)
    options.update(optimize=False, interlace=False)  # optimising would renumber the palette
    if raster.picture.needs_mark:
        options["comment"] = GIF_MARK
    samples, colors = raster.picture
    if colors.palette is None:
        samples, colors = _indexed(in_whole_bytes(raster, "GIF").picture)
    if colors.has_clear_entries:
        opacity = colors.table[:, 3]
        used = np.zeros(len(opacity), bool)
        used[samples] = True
        clear = np.flatnonzero(used & (opacity < 255))
        if opacity[clear].any() or (colors.labels and len(clear) > 1):
            raise FormatError(
                "GIF holds one transparent colour and no partial transparency; write .png or .webp"
            )
        if len(clear) > 1:
            samples = np.where(opacity[samples], samples, np.uint8(clear[0]))
        if len(clear) or not opacity.all():
            options["transparency"] = int(clear[0] if len(clear) else opacity.argmin())
    return Picture(samples, replace(colors, bits=8))


def _indexed(picture: Picture) -> Picture:
    """Give a picture a palette of its own colours. Plain grey needs none."""
    if picture.colors.channels == 1:
        return picture
    rgba = np.ascontiguousarray(picture.widened(rgb=True, alpha=True).as_seen().samples)
    codes = rgba.view(np.uint32)
    table = np.unique(codes)
    if len(table) > 256:
        raise FormatError(
            f"GIF holds 256 colours, and the picture has {len(table):,}; write .png or .webp"
        )
    colors = Colors("palette", 8, palette=table.view(np.uint8).reshape(-1, 4))
    return Picture(table.searchsorted(codes).astype(np.uint8), colors)


# Each one's name, its longest side, and what gives its picture and adds to Pillow's options.
_FORMATS = {
    "bmp": ("BMP", 2**31 - 1, _for_bmp),
    "gif": ("GIF", 65535, _for_gif),
    "webp": ("WebP", 16383, _for_webp),
}
