"""Each operation on arrays as readers give them, against the same on plain ones."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from workloads import Array

from wide import Row
from wide._scenes import CALLS, SHAPES, same_result, scene

SIZE = "128³"


def as_nibabel(name: str, array: Array) -> Array:
    """Masks that a program made, such as a `where`, stay bools."""
    return np.asfortranarray(array, None if name in ("where", "markers") else np.float64)


def mixed_orders(name: str, array: Array) -> Array:
    is_second = name in ("where", "markers", "lowered")
    return np.asfortranarray(array) if is_second else array


def big_endian(name: str, array: Array) -> Array:
    return array.astype(array.dtype.newbyteorder(">"))


def masked(name: str, array: Array) -> Array:
    """netCDF4 and rasterio give a mask even if no cell is missing."""
    return np.ma.MaskedArray(array, np.zeros(array.shape, bool))


def one_channel(name: str, array: Array) -> Array:
    return np.stack([array] * 3, -1)[..., 0]


LAYOUTS: dict[str, Callable[[str, Array], Array]] = {
    "float64 in Fortran order": as_nibabel,
    "big-endian cells": big_endian,
    "masked arrays": masked,
    "one channel of three": one_channel,
    "second arrays in the other order": mixed_orders,
}
WITH_SECOND_ARRAYS = ["`flood` with `where`", "`reconstruct`", "`watershed`", "`nearest`"]


def rows(folder: Path) -> Iterator[Row]:
    plain = scene(SHAPES[SIZE])
    for layout, convert in LAYOUTS.items():
        other = plain.converted(convert)
        for job in WITH_SECOND_ARRAYS if convert is mixed_orders else CALLS:
            ours, theirs = partial(CALLS[job], other), partial(CALLS[job], plain)
            yield Row(f"{job}, {SIZE}, {layout}", "plain arrays", ours, theirs, False, same_result)
