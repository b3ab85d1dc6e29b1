"""Each operation on a DataArray against the same on its array, and a Raster's arithmetic."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import xarray as xr
from workloads import Array

import floodplane as fp
import floodplane.xarray
from wide import Row
from wide._scenes import CALLS, same_result, scene
from wide.rasters import geotiff

SIDE = 256


def bare(name: str, array: Array) -> xr.DataArray:
    return xr.DataArray(array, dims=("y", "x"))


def in_degrees(name: str, array: Array) -> xr.DataArray:
    """It is one time of a climate model's series."""
    steps = np.arange(len(array)) / 4
    coords = {"lat": steps - 30, "lon": steps, "time": np.datetime64("2020-01-01")}
    return xr.DataArray(array, coords, ("lat", "lon"))


def projected(name: str, array: Array) -> xr.DataArray:
    """It is what rioxarray makes of a GeoTIFF."""
    steps = np.arange(len(array)) + 0.5
    mapping = (), 0, pyproj.CRS(32633).to_cf()
    coords = {"y": 5_000_000 - steps, "x": 500_000 + steps, "spatial_ref": mapping}
    return xr.DataArray(array, coords, ("y", "x"))


KINDS = {"no coordinates": bare, "degrees": in_degrees, "a CRS": projected}


def operations() -> Iterator[Row]:
    plain = scene((SIDE, SIDE))
    for kind, convert in KINDS.items():
        labelled, where = plain.converted(convert), f"on a DataArray of {SIDE}² with {kind}"
        for job in CALLS if convert is projected else ["`fill_holes`", "`label` of a mask"]:
            ours, theirs = partial(CALLS[job], labelled), partial(CALLS[job], plain)
            yield Row(f"{job} {where}", "its array", ours, theirs, False, same_result)
        ours, theirs = labelled.mask.floodplane.fill_holes, partial(fp.fill_holes, plain.mask)
        job = f"`fill_holes` by the accessor, {where}"
        yield Row(job, "its array", ours, theirs, False, same_result)


# Each takes heights, and two masks that were made of them.
FORMULAS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "dem > 400": lambda dem, high, low: dem > 400,
    "dem < 600": lambda dem, high, low: dem < 600,
    "dem == 500": lambda dem, high, low: dem == 500,
    "high & low": lambda dem, high, low: high & low,
    "high | low": lambda dem, high, low: high | low,
    "~high": lambda dem, high, low: ~high,
    "dem * 0.5": lambda dem, high, low: dem * 0.5,
    "dem - dem": lambda dem, high, low: dem - dem,
    "np.hypot(dem, 3)": lambda dem, high, low: np.hypot(dem, 3),
    "np.array(dem)": lambda dem, high, low: np.array(dem),
}


def same_on_land(land: Array, ours: fp.Raster, theirs: Array) -> bool:
    return bool(np.allclose(np.asarray(ours)[land], theirs[land]))


def arithmetic(folder: Path) -> Iterator[Row]:
    surface = scene((1024, 1024)).surface
    for side, dtype in (SIDE, "float32"), (2048, "float32"), (2048, "int16"):
        heights = np.tile(surface, (2, 2))[:side, :side].astype(dtype)
        heights[: side // 5] = -9999
        dem = geotiff(folder / f"{side}-{dtype}", heights)
        where, check = f"{side}² of {dtype} with nodata", partial(same_on_land, heights != -9999)
        operands = [(each, each > 400, each < 600) for each in (dem, heights)]
        for text, formula in FORMULAS.items():
            ours, theirs = (partial(formula, *each) for each in operands)
            yield Row(f"`{text}`, {where}", "the bare numbers", ours, theirs, False, check)
        # A slice is a new Raster, which has yet to find its missing cells.
        yield Row(
            f"`dem[1:] > 400`, {where}",
            "NumPy's masked arrays",
            lambda dem=dem: dem[1:] > 400,
            lambda heights=heights: np.ma.masked_equal(heights[1:], -9999, copy=False) > 400,
            check=lambda ours, theirs: np.array_equal(ours, theirs.filled(False)),
        )


def rows(folder: Path) -> Iterator[Row]:
    yield from operations()
    yield from arithmetic(folder)
