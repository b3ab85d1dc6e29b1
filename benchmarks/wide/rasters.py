"""Each operation on a Raster in memory, against the same on its array."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
import rasterio
from PIL import Image
from workloads import Array

import floodplane as fp
from wide import Row
from wide._scenes import CALLS, SHAPES, same_result, scene


def as_stored(array: Array) -> Array:
    return array.astype(np.uint8) if array.dtype == bool else array


def picture(path: Path, array: Array) -> fp.Raster:
    path = path.with_suffix(".png")
    Image.fromarray(array * np.uint8(255) if array.dtype == bool else array.astype("u2")).save(path)
    return fp.open(path)


def geotiff(path: Path, array: Array) -> fp.Raster:
    """It declares a nodata value, as most maps do."""
    path, cells = path.with_suffix(".tif"), as_stored(array)
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(1, 0, 500_000, 0, -1, 5_000_000)}
    nodata = -9999 if cells.dtype.kind in "fi" else np.iinfo(cells.dtype).max
    size = *cells.shape[::-1], 1
    with rasterio.open(
        path, "w", "GTiff", *size, dtype=cells.dtype, nodata=nodata, **place
    ) as file:
        file.write(cells, 1)
    return fp.open(path)


def nifti(path: Path, array: Array) -> fp.Raster:
    nibabel.Nifti1Image(as_stored(array), np.eye(4)).to_filename(path.with_suffix(".nii"))
    return fp.open(path.with_suffix(".nii"))


FILES: dict[str, tuple[str, Callable[[Path, Array], fp.Raster]]] = {
    "a PNG": ("128²", picture),
    "a GeoTIFF with nodata": ("1024²", geotiff),
    "a NIfTI file": ("128³", nifti),
}


def rows(folder: Path) -> Iterator[Row]:
    for kind, (size, write) in FILES.items():
        plain = scene(SHAPES[size])
        opened = plain.converted(lambda name, array, write=write: write(folder / name, array))
        for job, call in CALLS.items():
            ours, theirs = partial(call, opened), partial(call, plain)
            check = None if write is picture else same_result  # whose masks hold 255
            yield Row(f"{job} on {kind} of {size}", "its array", ours, theirs, False, check)
