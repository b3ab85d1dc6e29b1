"""WebP is always written in its lossless form."""

from typing import BinaryIO

from floodplane._errors import note
from floodplane._io.formats.pillow.images import check_sides, note_losses, save
from floodplane._io.narrowing import as_picture, in_whole_bytes
from floodplane._raster.raster import Raster


def write(raster: Raster, file: BinaryIO) -> None:
    raster = in_whole_bytes(as_picture(raster, "WebP", 8, palettes=False), "WebP")
    check_sides(raster, "WebP", 16383)
    wide = raster.with_picture(raster.picture.widened(rgb=True, alpha=False))
    if raster.picture.colors.model == "gray":
        note("WebP has no grey, so each level is stored as red, green and blue")
    note_losses("WebP", None if wide.icc_profile else raster.icc_profile, raster.dpi)
    # Without `exact`, the colours under transparent pixels are changed to save space.
    save(wide, file, "WebP", lossless=True, exact=True, icc_profile=wide.icc_profile)
