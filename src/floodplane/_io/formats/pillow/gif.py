"""GIF: up to 256 colours, of which one may be transparent."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import ImageFile

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._errors import note
from floodplane._io.errors import FormatError
from floodplane._io.formats.pillow.images import check_sides, note_losses, raster_of, save
from floodplane._io.narrowing import as_picture, in_whole_bytes
from floodplane._raster.raster import Raster


def read(image: ImageFile.ImageFile, content: bytes) -> Raster:
    if b"!\xff\x0bICCRGBG1012" in content:
        note("its ICC profile is not read, and not copied to the output")
    return raster_of(image)


def write(raster: Raster, file: BinaryIO) -> None:
    raster = as_picture(raster, "GIF", 8)
    check_sides(raster, "GIF", 65535)
    note_losses("GIF", raster.icc_profile, raster.dpi)
    samples, colors = raster.picture
    if colors.palette is None:
        samples, colors = _indexed(in_whole_bytes(raster, "GIF").picture)
    options = {}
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
    # Optimising would renumber the palette.
    picture = Picture(samples, replace(colors, bits=8))
    save(raster.with_picture(picture), file, "GIF", optimize=False, interlace=False, **options)


def _indexed(picture: Picture) -> Picture:
    """With a palette of just its colours. Plain grey needs none, and so keeps its numbers."""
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
