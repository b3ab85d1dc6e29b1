"""Samples of fewer bits than a byte, as PNG and TIFF store them."""

import numpy as np

from floodplane._types import Array


def pack_rows(rows: Array, bits: int) -> Array:
    """Pack each row's samples, high bit first, and pad it to whole bytes."""
    if bits == 1:
        return np.packbits(rows, axis=-1)
    shifts = np.arange(bits - 1, -1, -1, dtype=rows.dtype)
    return np.packbits((rows[..., None] >> shifts & 1).reshape(*rows.shape[:-1], -1), axis=-1)
