"""JPEG, read the way up that a viewer shows it. It is lossy, so it is never written."""

from pathlib import Path

import numpy as np
from PIL import JpegImagePlugin

from . import pixels
from .base import CUT_OFF, Colors, FormatError, Raster, check_size


def read(path: Path, max_bytes: int) -> Raster:
    # Not Image.open, whose own size limit could be neither stated nor raised here.
    with JpegImagePlugin.JpegImageFile(path) as image:
        check_size((image.height, image.width, len(image.getbands())), 1, max_bytes)
        try:
            data = np.asarray(image).reshape(image.height, image.width, -1)
        except OSError as error:
            raise FormatError(CUT_OFF if "truncated" in str(error) else str(error)) from error
        info = image.info
    colors = {1: Colors("gray", 8), 3: Colors("rgb", 8), 4: Colors("cmyk", 8)}[data.shape[-1]]
    raster = Raster(
        data,
        extras=("EXIF tags",) if "exif" in info else (),
        icc_profile=info.get("icc_profile"),
        dpi=(float(info["dpi"][0]), float(info["dpi"][1])) if "dpi" in info else None,
        orientation=pixels.exif_orientation(info.get("exif", b"")),
    )
    return pixels.turn_upright(pixels.with_samples(raster, data, colors))
