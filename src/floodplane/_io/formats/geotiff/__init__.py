"""GeoTIFF through rasterio, keeping the map position, nodata, compression and tags."""

import math
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rasterio  # type: ignore[import-untyped]
from rasterio.enums import ColorInterp, MaskFlags  # type: ignore[import-untyped]

from floodplane._color.model import Colors
from floodplane._io.errors import FormatError, check_size, note
from floodplane._io.formats.geotiff.area import scale_of
from floodplane._io.raster import Raster
from floodplane._io.registry import GEOTIFF
from floodplane._types import Array, Mask

_LOSSY = {"jpeg", "webp", "jxl"}
_BAND_DETAILS = ("descriptions", "units", "scales", "offsets", "colorinterp")


@dataclass(frozen=True)
class _Record:
    profile: dict[str, Any]
    structure: dict[str, str]
    tags: list[dict[str, str]]
    """The file's, then each band's."""
    bands: dict[str, Any]
    colormap: dict[int, Any] | None
    mask: Array | None
    overviews: list[int]


def read(path: Path, max_bytes: int) -> Raster:
    # An absolute path and a fixed driver, so that GDAL takes it for nothing but a local TIFF.
    with _quietly(), rasterio.open(path.absolute(), driver="GTiff") as source:
        shape = (source.count, source.height, source.width)
        check_size(shape, np.dtype(source.dtypes[0]).itemsize, max_bytes)
        bands = source.read()
        record = _record(source)
        return Raster(
            bands[0] if source.count == 1 else np.moveaxis(bands, 0, -1),
            channel_axis=None if source.count == 1 else -1,
            native=record,
            origin=GEOTIFF,
            extras=("map position", *["colour table"] * bool(record.colormap)),
            colors=_colors(source),
            nodata=source.nodata,
            missing=_missing(bands, source.nodata, record.mask),
            scaling=_scaling(source),
            locate=None if source.transform.is_identity else partial(_locate, source.transform),
            scale=scale_of(source.crs, source.transform),
        )


def write(raster: Raster, path: Path) -> None:
    record = raster.native
    assert isinstance(record, _Record)
    bands = raster.data[None] if raster.channel_axis is None else np.moveaxis(raster.data, -1, 0)
    # GDAL only logs some failures to write, such as a full disk, so it writes to memory.
    with _quietly(), rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), rasterio.MemoryFile() as memory:
        with memory.open(**_profile(record, raster, bands)) as target:
            _describe(target, record, raster)
            target.write(bands)
            if record.mask is not None and not raster.is_mask:
                target.write_mask(record.mask)
            if record.overviews:
                target.build_overviews(record.overviews)
        path.write_bytes(memory.getbuffer())
    if record.structure.get("LAYOUT") == "COG":
        note("the output keeps the tiles and overviews, but not the cloud-optimised order")


def _quietly() -> AbstractContextManager[object]:
    """A TIFF may have nodata or control points but no transform."""
    return warnings.catch_warnings(
        action="ignore", category=rasterio.errors.NotGeoreferencedWarning
    )


def _record(source: Any) -> _Record:
    profile = dict(source.profile)
    if source.transform.is_identity:
        del profile["transform"]
    points, points_crs = source.gcps
    if points:
        profile.update(gcps=points, crs=points_crs or rasterio.CRS())
    if source.rpcs:
        profile["rpcs"] = source.rpcs
    return _Record(
        profile,
        source.tags(ns="IMAGE_STRUCTURE") | source.tags(1, ns="IMAGE_STRUCTURE"),
        [source.tags(band) for band in range(source.count + 1)],
        {name: getattr(source, name) for name in _BAND_DETAILS},
        source.colormap(1) if source.colorinterp[0] == ColorInterp.palette else None,
        source.read_masks(1) if source.mask_flag_enums[0] == [MaskFlags.per_dataset] else None,
        source.overviews(1),
    )


def _colors(source: Any) -> Colors | None:
    names = [band.name for band in source.colorinterp]
    if names in (["red", "green", "blue"], ["red", "green", "blue", "alpha"]):
        bits = {"uint8": 8, "uint16": 16}.get(source.dtypes[0])
        return Colors("rgb", bits, alpha=len(names) == 4) if bits else None
    return None


def _missing(bands: Array, nodata: float | None, mask: Array | None) -> Mask | None:
    missing = None if mask is None else mask == 0
    if nodata is not None:
        empty = (np.isnan(bands) if math.isnan(nodata) else bands == nodata).all(axis=0)
        missing = empty if missing is None else missing | empty
    return missing


def _scaling(source: Any) -> tuple[float, float] | None:
    scalings = set(zip(source.scales, source.offsets, strict=True))
    if len(scalings) > 1:
        note("the bands are scaled differently, so numbers given here mean the stored ones")
        return None
    return None if scalings == {(1, 0)} else scalings.pop()


def _locate(transform: Any, point: Sequence[float]) -> tuple[int, ...]:
    if len(point) != 2:
        raise FormatError("a point on a map has two numbers, as in --map X,Y")
    row, column = rasterio.transform.rowcol(transform, *point, op=float)
    return math.floor(row), math.floor(column)


def _profile(record: _Record, raster: Raster, bands: Array) -> dict[str, Any]:
    profile: dict[str, Any] = record.profile | {
        "count": len(bands),
        "dtype": bands.dtype.name,
        "nodata": raster.nodata,
        "bigtiff": "if_safer",
        "num_threads": "all_cpus",
    }
    if profile.get("compress") in _LOSSY:
        note(f"{profile['compress']} compression would change other cells, so Deflate is used")
        profile["compress"] = "deflate"
    if raster.is_mask or profile.get("photometric") == "ycbcr":
        profile.pop("photometric", None)
    if raster.is_mask:
        if profile.get("compress", "").startswith("ccitt"):
            profile["nbits"] = 1
        return profile
    if "PREDICTOR" in record.structure:
        profile["predictor"] = int(record.structure["PREDICTOR"])
    if bits := int(record.structure.get("NBITS", 0)):
        if bands.dtype.kind == "u" and bands.max() < 1 << bits:
            profile["nbits"] = bits
        else:
            note(f"the cells were widened from {bits} bits to {bands.dtype.name}")
            if profile.get("compress", "").startswith("ccitt"):  # for one bit only
                profile["compress"] = "deflate"
    return profile


def _describe(target: Any, record: _Record, raster: Raster) -> None:
    for band, tags in enumerate(record.tags[:1] if raster.is_mask else record.tags):
        # Statistics describe the cells as they were.
        target.update_tags(
            band, **{k: v for k, v in tags.items() if not k.startswith("STATISTICS_")}
        )
    if raster.is_mask:
        return
    for name, values in record.bands.items():
        if values != getattr(target, name) and not (name == "colorinterp" and record.colormap):
            setattr(target, name, values)
    if record.colormap:
        target.write_colormap(1, record.colormap)
