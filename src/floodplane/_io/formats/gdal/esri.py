"""Read and write ESRI ASCII grids, with their .prj files."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio.shutil  # type: ignore[import-untyped]

from floodplane._errors import note, shape_text
from floodplane._io.contract import Output, Reading
from floodplane._io.errors import CUT_OFF, FormatError, check_size, check_utf8, lose
from floodplane._io.formats import gdal
from floodplane._io.formats.gdal import checks, grids, metadata, positions
from floodplane._io.formats.gdal.datasets import opened
from floodplane._io.formats.gdal.in_memory import as_dataset
from floodplane._io.formats.gdal.layout import layout_for
from floodplane._raster import geodesy
from floodplane._raster.place import Place
from floodplane._raster.raster_data import RasterData
from floodplane._raster.units import UNKNOWN
from floodplane._types import Array

_USUAL_NODATA = -9999
_DIGITS = {4: (7, 9), 8: (15, 17)}  # for each size of float: as people type them, and always enough
_TRIED_CELLS = 200
_EXACTLY = {"datatype": "Float64"}  # left to itself, GDAL rounds every number to 32 bits
_HEADER_LINE = re.compile(rb"(?i)(?<!\S)(n(cols|rows|odata\w*)|[xy]ll\w+|cellsize|d[xy])\s")


def read(path: Path, reading: Reading) -> RasterData:
    raster, read_box, _ = gdal.read(path, reading, **_EXACTLY)
    check_size(raster.shape, raster.data.itemsize, reading.max_bytes)
    data, mask = read_box(raster.with_channels(raster.box))
    with opened(path.absolute()) as dataset:
        # GDAL misses any other cell, but takes the end of the file for a last one of 0.
        if dataset.driver == "AAIGrid" and data[-1, -1] == 0 and _count_cells(path) < data.size:
            raise FormatError(CUT_OFF)
        if dataset.dtypes[0] == "int32" and abs(data).max() < 2**31:
            data = data.astype(np.int32)
    layout, prj = layout_for(raster), path.with_suffix(".prj")
    layout = layout._replace(prj=prj.read_bytes() if prj.is_file() else b"")
    coding, source = replace(raster.coding, is_text=True), raster.source._replace(layout=layout)
    return replace(raster, data=data, mask=mask, coding=coding, source=source)


def _count_cells(path: Path) -> int:
    words, was_blank = 0, True
    with path.open("rb") as file:
        header_words = 2 * len(_HEADER_LINE.findall(file.read(1024)))
        file.seek(0)
        while text := file.read(1 << 22):
            is_blank = np.r_[was_blank, np.frombuffer(text, np.uint8) <= ord(" ")]
            words += int(np.count_nonzero(is_blank[:-1] & ~is_blank[1:]))
            was_blank = is_blank[-1]
    return words - header_words


def write(raster: RasterData, output: Output) -> None:
    path, layout = output.draft.absolute(), layout_for(raster)
    check_utf8(path)
    raster = grids.north_up(grids.as_map(raster.real()))
    if raster.data.ndim != 2:
        raise FormatError(
            f"ESRI ASCII holds one band of rows and columns, not {shape_text(raster.shape)} "
            "values; write a .tif file"
        )
    lose(*raster.source.extras)
    if layout.has_control_points:
        lose("control points")
    (cells, nodata), place = _marked(raster), _upright(raster)
    prj = layout.prj if grids.lies_as(raster, layout.place) else b""  # GDAL would reword it
    system = positions.system_of(place)
    if not (prj or _fits_prj(system)):
        raise FormatError(f"a .prj file cannot hold {geodesy.name_of(system)}; write a .tif file")
    if not place.is_map:  # GDAL would spoil the size of a unit as small as a micrometre
        prj, place = prj or system.encode(), replace(place, unit=UNKNOWN)
    with checks.writing():
        _write(_as_gdal_takes(cells), nodata, place, path)
    if prj:
        path.with_suffix(".prj").write_bytes(prj)


def _fits_prj(system: str) -> bool:
    """Tell whether ESRI's dialect of WKT has words for a system. It has none for a rotated pole."""
    if not (system and geodesy.unit_of(system)):
        return True
    import pyproj

    try:
        return geodesy.are_same(system, geodesy.crs_of(system).to_wkt("WKT1_ESRI"))
    except pyproj.exceptions.CRSError:
        return False


def _upright(raster: RasterData) -> Place:
    """Return a map's position, if the format can hold it. A grid without one starts at 0,0."""
    place = raster.place
    if place and place.is_curvilinear:
        lose("map position")
    if place is None or place.is_curvilinear:
        return Place.of_map(raster.shape, (1, 0, 0, 0, -1, raster.shape[0]), "")
    if place.transform[1] or place.transform[3]:
        raise FormatError("the map is turned, as ESRI ASCII cannot be; write a .tif file")
    if place.coordinates:
        raise FormatError(
            "its cells are uneven, as those of ESRI ASCII cannot be; write a .tif file"
        )
    return place


def _marked(raster: RasterData) -> tuple[Array, float | None]:
    """Put a number in the missing cells. The format has no mask, no inf and no NaN."""
    cells, nodata, missing = raster.data, raster.coding.marker, raster.missing
    if cells.dtype.kind == "f" and not (is_finite := np.isfinite(cells)).all():
        is_infinite = np.isinf(cells)
        if (is_infinite if missing is None else is_infinite & ~missing).any():
            note("ESRI ASCII cannot hold inf, so those cells are written as nodata")
        missing = ~is_finite if missing is None else missing | ~is_finite
    if missing is None:
        return cells, None
    if nodata is None or not math.isfinite(nodata):
        nodata = _USUAL_NODATA
        while (cells == nodata).any():
            nodata = 10 * nodata - 9
        cells = cells.astype(np.result_type(cells.dtype, np.min_scalar_type(nodata)))
    return np.where(missing, cells.dtype.type(nodata), cells), nodata


def _as_gdal_takes(cells: Array) -> Array:
    if cells.dtype.kind == "f":
        return cells
    largest = max(-int(cells.min()), int(cells.max()))
    if largest > 2**53:
        raise FormatError(f"GDAL would round a number as large as {largest}; write a .tif file")
    return cells.astype(np.int32 if largest < 2**31 else np.float64, copy=False)


def _likely_digits(cells: Array) -> tuple[int, ...]:
    """List the numbers of digits to try. A few cells mostly show that the shorter will not do."""
    short, enough = _DIGITS[cells.itemsize]
    sample = cells.flat[:: 1 + cells.size // _TRIED_CELLS]
    rounded = np.array([float(f"{cell:.{short}g}") for cell in sample.tolist()])
    return (short, enough) if np.array_equal(rounded.astype(cells.dtype), sample) else (enough,)


def _write(cells: Array, nodata: float | None, place: Place, path: Path) -> None:
    """Write the grid with as few digits as keep every cell."""
    with as_dataset(cells, place, nodata) as dataset:
        for digits in _likely_digits(cells):
            precision = {"significant_digits": digits} if cells.dtype.kind == "f" else {}
            rasterio.shutil.copy(dataset, path, "AAIGrid", **precision)
            Path(f"{path}.aux.xml").unlink(missing_ok=True)  # it holds nothing that was asked for
            with opened(path, **_EXACTLY) as written:
                has_system = positions.system_in(metadata.metadata_of(written))
                checks.require(
                    has_system or not positions.system_of(place), "it lacks its .prj file"
                )
                if np.array_equal(written.read(1).astype(cells.dtype), cells):
                    return
    checks.require(False)
