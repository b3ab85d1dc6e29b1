"""A folder of 2-D pictures or TIFFs, read as one volume."""

import os
import re
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from floodplane._chunked.schedulers import mapped
from floodplane._errors import shape_text
from floodplane._io import opening, sidecars
from floodplane._io.contract import Reading
from floodplane._io.errors import FormatError, check_size
from floodplane._io.registry import FORMATS
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes
from floodplane._raster.source import Source
from floodplane._types import ArrayLike

# The time of a smaller slice goes on Python, which threads only slow down.
_THREADED_BYTES = 1 << 18


def read(path: Path, reading: Reading) -> RasterData:
    files = _pictures_in(path)
    first = opening.read(files[0], reading)
    if len(first.grid_shape) != 2:
        raise FormatError(f"{files[0].name} is a stack of {shape_text(first.shape)}, not one slice")
    shape, coding, look, mask = (len(files), *first.shape), first.coding, first.look, None
    check_size(shape, first.data.itemsize, reading.max_bytes)
    data = np.empty(shape, first.data.dtype)
    has_sidecars = any(sidecars.may_be_one(name) for name in os.listdir(path))  # noqa: PTH208
    bare = [] if has_sidecars else [str(path)]

    def read_slice(z: int) -> RasterData:
        with sidecars.absent_from(bare):
            each = opening.read(files[z], reading) if z else first
        if difference := _difference(first, each):
            names = f"{files[0].name} and {files[z].name}"
            raise FormatError(f"its slices {names} differ in {difference}")
        each = each.loaded()
        data[z] = each.data
        return replace(each, data=data[z])  # so that no slice is in memory twice

    extras, parts = set[str](), list(files)
    workers = None if first.data.nbytes >= _THREADED_BYTES else 1
    for z, each in enumerate(mapped(read_slice, range(len(files)), workers)):
        if each.mask is not None:
            mask = np.zeros((len(files), *first.grid_shape), bool) if mask is None else mask
            mask[z] = each.mask
        if each.coding.is_lossy:
            coding = replace(coding, is_lossy=True)
        if each.colors and each.colors.are_numbers:  # only the slices that need the mark have it
            look = look._replace(colors=each.colors)
        extras.update(each.source.extras)
        parts += each.source.parts
    axes = Axes("z" + first.axes.roles, first.axes.names and ("z", *first.axes.names))
    source = Source(extras=tuple(sorted(extras)), parts=tuple(parts))
    return RasterData(data, axes, coding, first.place, look, source, mask)


def _pictures_in(folder: Path) -> list[Path]:
    """List a folder's pictures in natural order, so that 10 follows 9."""
    suffixes = {suffix for form in FORMATS if form.can_hold("colors") for suffix in form.suffixes}
    shown = (file for file in folder.iterdir() if not (file.name.startswith(".") or file.is_dir()))
    files = sorted((file for file in shown if file.suffix.lower() in suffixes), key=_natural)
    if not files:
        raise FormatError("it is a folder, and holds no slices, DICOM series or Zarr store")
    if other := next((f for f in files if f.suffix.lower() != files[0].suffix.lower()), None):
        raise FormatError(f"its slices {files[0].name} and {other.name} differ in extension")
    return files


def _natural(file: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], file.name


def _difference(one: RasterData, other: RasterData) -> str | None:
    for what, own, others in (
        ("shape", shape_text(one.shape), shape_text(other.shape)),
        ("dtype", one.data.dtype.name, other.data.dtype.name),
        ("colours", str(one.colors), str(other.colors)),
        ("orientation", one.look.orientation, other.look.orientation),
        ("cell size", (one.spacing, one.unit), (other.spacing, other.unit)),
    ):
        if own != others:
            return f"{what}: {own} and {others}"
    if not all(map(np.array_equal, _look_of(one), _look_of(other))):
        return "the colours that their numbers stand for"
    if one.place and other.place and one.place.is_map and not one.place.matches(other.place):
        return "their place on the map"
    return None if one.coding.stores_as(other.coding) else "nodata or scale"


def _look_of(raster: RasterData) -> tuple[ArrayLike, ...]:
    return astuple(replace(raster.colors, are_numbers=False)) if raster.colors else ()
