"""BMP: 1-bit, grey, a palette or RGB. Pillow reads its alpha, but cannot write it."""

from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageFile

from floodplane._color.model import Colors
from floodplane._errors import note
from floodplane._io.formats.pillow.images import note_losses, raster_of, save
from floodplane._io.narrowing import as_picture, in_whole_bytes, without_alpha
from floodplane._raster.raster import Raster


def read(image: ImageFile.ImageFile, content: bytes) -> Raster:
    tile: Any = image.tile[0]
    header_size = content[14]
    bits = content[24 if header_size == 12 else 28]
    if header_size == 124 and content[70:74] in (b"DEBM", b"KNIL"):
        note("its ICC profile is not read, and not copied to the output")
    if tile.args[0] == "BGRX":
        spare = np.frombuffer(content[tile.offset + 3 :: 4], np.uint8)
        if np.ptp(spare[: image.width * image.height]):
            note("each pixel's fourth byte is left out: its header does not say that it is alpha")
    if tile.codec_name != "raw" or {"1": 1, "L": 8}.get(image.mode, bits) == bits:
        return raster_of(image)
    # Pillow takes a palette of greys for their usual depth, whatever the file's is.
    layout = ("P" if bits == 8 else f"P;{bits}", *tile.args[1:])
    indices = Image.frombytes("P", image.size, content[tile.offset :], "raw", layout)
    indices.putpalette(np.repeat((0, 255) if image.mode == "1" else range(256), 3).tolist())
    indices.info = image.info
    return raster_of(indices)


def write(raster: Raster, file: BinaryIO) -> None:
    raster = without_alpha(as_picture(raster, "BMP", 8), "BMP")
    note_losses("BMP", raster.icc_profile)
    colors = raster.picture.colors
    if colors.palette is not None:
        # In full, since Pillow would misread a black and a white entry as a 1-bit picture.
        palette = np.pad(colors.palette, [(0, 256 - len(colors.palette)), (0, 0)])
        raster = replace(raster, colors=replace(colors, palette=palette, bits=8))
    elif colors != Colors("gray", 1):
        raster = in_whole_bytes(raster, "BMP")
    save(raster, file, "BMP", dpi=raster.dpi or (0, 0))
