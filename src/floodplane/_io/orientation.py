"""EXIF orientation: how a viewer turns a picture's stored rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from floodplane._io.raster import Raster
from floodplane._types import Array


def upright(array: Array, orientation: int, row_axis: int = 0) -> Array:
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
