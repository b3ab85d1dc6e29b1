"""Each operation on arrays as readers give them, and on awkward contents, against plain ones."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import workloads
from pieces import volume
from scipy import ndimage
from workloads import Array

import floodplane as fp
from wide import Row
from wide._scenes import CALLS, CROWD, SHAPES, crowd, same_result, scene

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


def organs() -> Iterator[Row]:
    """Most of a scan is empty beside any one organ."""
    if not workloads.data_file(""):
        return
    labels = volume("labels/organs.nii.gz", 3)
    by_size = np.argsort(-np.bincount(labels.ravel())[1:], kind="stable") + 1
    for name, number in {"the largest": by_size[0], "the tenth largest": by_size[9]}.items():
        mask = labels == number
        (box,) = ndimage.find_objects(mask.view(np.uint8))
        own = mask[*(slice(max(span.start - 1, 0), span.stop + 1) for span in box)].copy()
        yield Row(
            f"`split` of {name} organ in a scan",
            "in its own box",
            partial(fp.split, mask),
            partial(fp.split, own),
            False,
            lambda ours, theirs: np.array_equal(ours[ours > 0], theirs[theirs > 0]),
        )


def islands() -> Iterator[Row]:
    for size, shape in {"1400²": (1400, 1400), SIZE: SHAPES[SIZE]}.items():
        labels = crowd(shape) * (workloads.noise(shape, 0.01) == 0)
        kept, plain = (partial(fp.fill_label_holes, labels, islands=i) for i in ("keep", "stop"))
        yield Row(f'`islands="keep"` with {CROWD:,} labels, {size}', '`"stop"`', kept, plain, False)


def rows(folder: Path) -> Iterator[Row]:
    yield from organs()
    yield from islands()
    plain = scene(SHAPES[SIZE])
    for layout, convert in LAYOUTS.items():
        other = plain.converted(convert)
        for job in WITH_SECOND_ARRAYS if convert is mixed_orders else CALLS:
            ours, theirs = partial(CALLS[job], other), partial(CALLS[job], plain)
            yield Row(f"{job}, {SIZE}, {layout}", "plain arrays", ours, theirs, False, same_result)
