"""JPEG, read the way up that a viewer shows it. It is lossy, so it is never written."""

from pathlib import Path

import numpy as np
from PIL import JpegImagePlugin

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.orientation import exif_orientation, turn_upright
from floodplane._io.raster import Raster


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
        orientation=exif_orientation(info.get("exif", b"")),
    )
    return turn_upright(raster.with_picture(Picture(data, colors)))
