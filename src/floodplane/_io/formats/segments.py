"""Compressing a TIFF's tiles or strips, on threads of our own and in place of its library."""

from collections.abc import Callable

import imagecodecs
import numpy as np
from isal import isal_zlib
from tifffile import PREDICTOR

from floodplane._types import Array, Index

Compress = Callable[[bytes], bytes | bytearray]

QUICK_BYTES = 4 << 20  # from this size on, quick compression matters more than a small file
QUICK_DEFLATE: Compress = isal_zlib.compress


def encoded(
    cells: Array, tile: Index | None, predictor: int | None, compress: Compress
) -> bytes | bytearray:
    """Encode rows, columns and samples as a strip, or as a tile that they may not fill."""
    if tile and cells.shape[:2] != tile:
        cells = np.pad(cells, [(0, n) for n in (*np.subtract(tile, cells.shape[:2]), 0)])
    cells = np.ascontiguousarray(cells)
    if predictor == PREDICTOR.HORIZONTAL:
        cells = imagecodecs.delta_encode(cells.view(f"u{cells.itemsize}"), axis=1)
    elif predictor == PREDICTOR.FLOATINGPOINT:
        cells = imagecodecs.floatpred_encode(cells, axis=1)
    return compress(cells.tobytes())
