"""ESRI ASCII grids, with their .prj files."""

import math
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio  # type: ignore[import-untyped]

from floodplane._errors import note, shape_text
from floodplane._io.errors import STDIO, FormatError, check_size
from floodplane._io.formats.gdal import proof
from floodplane._io.formats.gdal.datasets import Address, prepare
from floodplane._io.formats.gdal.reading import Map, describe
from floodplane._io.streams import write_output
from floodplane._raster.raster import Raster
from floodplane._types import Array

_USUAL_NODATA = -9999
_DIGITS = {4: (7, 9), 8: (15, 17)}  # for each size of float: as people type them, and always enough


def read(path: Path, max_bytes: int) -> Raster:
    prepare()
    with Address.of(path).opened() as source:
        is_whole = source.dtypes[0] == "int32"
    raster = describe(_exactly(path))
    check_size(raster.shape, raster.data.itemsize, max_bytes)
    raster = raster.loaded()
    if is_whole and abs(raster.data).max() < 2**31:
        return replace(raster, data=raster.data.astype(np.int32))
    return raster


def _exactly(path: Path) -> Address:
    """Left to itself, GDAL rounds every number to 32 bits."""
    return Address.of(path, datatype="Float64")


def write(raster: Raster, path: Path) -> None:
    if path == STDIO:
        with tempfile.TemporaryDirectory() as folder:
            write(raster, draft := Path(folder, "grid.asc"))
            write_output(draft.read_bytes())
        return
    if raster.data.ndim != 2 or raster.channel_axis is not None:
        raise FormatError(
            f"ESRI ASCII holds one band of rows and columns, not {shape_text(raster.data.shape)} "
            "values; write a .tif file"
        )
    prepare()
    record = raster.native if isinstance(raster.native, Map) else None
    t = record.transform if record and raster.position else None
    if t and (t.b or t.d or t.a <= 0 or t.e >= 0):
        raise FormatError(
            "the map is turned or flipped, as ESRI ASCII cannot be; write a .tif file"
        )
    if record:
        lost = [name for name in raster.extras if name != "map position" or not t]
        if lost := lost + ["scaling (it was applied)"] * bool(raster.scaling):
            note(f"not kept in ESRI ASCII: the input's {', '.join(lost)}")
    cells, nodata = _marked(raster.unscaled()) if record else (raster.data, None)
    crs = record.crs if record and t else None
    transform = t or rasterio.Affine(1, 0, 0, 0, -1, len(cells))
    with proof.writing():
        _write(_as_gdal_takes(cells), path, nodata=nodata, crs=crs, transform=transform)
        if record and record.driver == "AAIGrid" and crs and raster.path:
            for prj in filter(Path.is_file, [raster.path.with_suffix(".prj")]):
                shutil.copyfile(prj, path.with_suffix(".prj"))  # GDAL would reword it


def _marked(raster: Raster) -> tuple[Array, float | None]:
    """The format has no mask, and most of its readers know no NaN."""
    cells, nodata = raster.data, raster.nodata
    if raster.missing is None or (raster.is_derived and nodata is None):
        return cells, nodata
    if nodata is None or math.isnan(nodata):
        nodata = _USUAL_NODATA
        while (cells == nodata).any():
            nodata = 10 * nodata - 9
        cells = cells.astype(np.result_type(cells.dtype, np.min_scalar_type(nodata)))
    return np.where(raster.missing, cells.dtype.type(nodata), cells), nodata


def _as_gdal_takes(cells: Array) -> Array:
    if cells.dtype.kind == "f":
        return cells.astype(np.float32 if cells.itemsize <= 4 else np.float64, copy=False)
    largest = max(-int(cells.min()), int(cells.max()))
    if largest > 2**53:
        raise FormatError(f"GDAL would round a number as large as {largest}; write a .tif file")
    return cells.astype(np.int32 if largest < 2**31 else np.float64, copy=False)


def _write(cells: Array, path: Path, **place: object) -> None:
    height, width = cells.shape
    options = {"driver": "AAIGrid", "width": width, "height": height, "count": 1, **place}
    for digits in _DIGITS[cells.itemsize]:
        precision = {"significant_digits": digits} if cells.dtype.kind == "f" else {}
        with Address.of(path).opened(mode="w", dtype=cells.dtype, **options, **precision) as target:
            target.write(cells, 1)
        for aux in path.parent.glob("*.aux.xml"):  # it holds nothing that was asked for
            aux.unlink()
        with _exactly(path).opened() as written:
            proof.require(written.crs or not place["crs"], "it lacks its .prj file")
            if np.array_equal(written.read(1).astype(cells.dtype), cells, equal_nan=True):
                return
    proof.require(False)
