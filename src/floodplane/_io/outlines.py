"""Trace the outline of each piece, and write a table with shapes as GeoPackage or GeoJSON."""

import io
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pyogrio.errors  # type: ignore[import-untyped]
import pyogrio.raw  # type: ignore[import-untyped]
import shapely  # type: ignore[import-untyped]

from floodplane._engine.outlines import trace
from floodplane._errors import note
from floodplane._io.contract import Output
from floodplane._io.errors import FormatError, check_room
from floodplane._io.formats.gdal.grids import plane_of, plane_place
from floodplane._io.formats.gdal.layout import layout_for
from floodplane._io.reprojection import in_lonlat, reprojected
from floodplane._io.vector_files import tables_in
from floodplane._raster import geodesy
from floodplane._raster.place import Place
from floodplane._raster.raster_data import RasterData
from floodplane._raster.units import DEGREE
from floodplane._types import Array

__all__ = ["outlines_of", "placed", "reprojected", "write_outlines"]

# GDAL writes no system for this one. Given None, pyogrio would warn.
_NO_SYSTEM = 'LOCAL_CS["Undefined SRS"]'
# A GeoPackage keeps some names for itself, and GDAL refuses those that start with a symbol.
_LAYER_NAME = re.compile(r"(?i)(?!gpkg|sqlite_|rtree_)\w[^\ud800-\udfff]*")


def outlines_of(numbers: Array, labels: RasterData) -> tuple[Array, str]:
    """Trace a MultiPolygon for each of some labels, and give their system, as `placed` does."""
    place = _place_for_shapes(labels)
    corners, offsets, are_flat = trace(
        np.moveaxis(labels.data, plane_of(labels), (-2, -1)), numbers
    )
    if not are_flat:
        raise FormatError("outlines are flat, and a piece lies in several slices; write a .csv")
    kind = shapely.GeometryType.MULTIPOLYGON
    if place and place.is_curvilinear:
        return placed(shapely.from_ragged_array(kind, corners, offsets), labels)
    # Moving shapes takes as long as making them, so the corners are moved first.
    corners = np.ascontiguousarray(_moved(place, corners.T).T)
    return shapely.from_ragged_array(kind, corners, offsets), _system_of(place)


def placed(shapes: Array, raster: RasterData) -> tuple[Array, str]:
    """Put shapes on a raster's map, and give their system, or "" if it names none.

    Their x and y are a column and a row, which are whole at a cell's centre. On a bare array or a
    picture they end up in pixels, counted from its corner.
    """
    place = _place_for_shapes(raster)
    if place and place.is_curvilinear:
        return in_lonlat(shapely.segmentize(shapes, 1), partial(_moved, place)), place.map_system
    return shapely.transform(shapes, lambda points: _moved(place, points.T).T), _system_of(place)


def _moved(place: Place | None, points: Array) -> Array:
    if place is None:
        return points + 0.5
    if np.isnan(moved := place.points(points[::-1])).any():
        raise FormatError("some of its cells have no position, and so no outline; write a .csv")
    if place.unit == DEGREE:  # a row of cells may be centred on a pole
        moved[1] = moved[1].clip(-90, 90)
    return moved


def _system_of(place: Place | None) -> str:
    return place.map_system if place and place.is_map else ""


def _place_for_shapes(raster: RasterData) -> Place | None:
    """Find where a raster's rows and columns lie. Refuse a map for which that cannot be told."""
    place, whole = plane_place(raster), raster.place
    if whole and whole.unknown_system:
        cause = f"its projection, {whole.unknown_system}, is not one that pyproj can read"
    elif place is None and layout_for(raster).has_control_points:
        cause = "it is placed only by control points (gdalwarp makes a map of it)"
    elif place is None and whole and whole.is_map:
        cause = "its rows and columns do not run across the map"
    else:
        return place
    raise FormatError(f"its outlines cannot be placed, since {cause}; write a .csv")


def write_outlines(
    table: Mapping[str, Array], geometries: Array, system: str, output: Output
) -> None:
    """Write a table with a polygon or a line for each row. A GeoJSON is moved to WGS 84."""
    is_json = output.draft.suffix.lower() == ".geojson"
    layer = output.draft.stem if _LAYER_NAME.fullmatch(output.draft.stem) else "outlines"
    if not is_json and _has_other_layers(output.place, layer):
        raise FormatError("it holds other layers, which would be lost; write to another name")
    if is_json:
        geometries, system = _for_geojson(geometries, system)
        geometries = shapely.orient_polygons(geometries)  # a GeoPackage's may run either way
    columns = [_as_field(name, column, is_json) for name, column in table.items()]
    kinds = set(shapely.get_type_id(geometries).tolist()) - {shapely.GeometryType.MISSING}
    are_lines = kinds == {shapely.GeometryType.LINESTRING}
    kind = "MultiLineString" if shapely.GeometryType.MULTILINESTRING in kinds else "MultiPolygon"
    options = {
        "driver": "GeoJSON" if is_json else "GPKG",
        "geometry_type": "LineString" if are_lines else kind,
        "promote_to_multi": not are_lines,
        # Older readers warn of later versions.
        "dataset_options": {} if is_json else {"VERSION": "1.2"},
        "crs": system or _NO_SYSTEM,
    }
    # In memory, any name will do, and a full disk gives its own error.
    wkb, content = shapely.to_wkb(geometries), io.BytesIO()
    check_room()
    try:
        pyogrio.raw.write(content, wkb, columns, list(table), layer=layer, **options)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise FormatError(f"GDAL cannot write this table ({error}); write a .csv") from error
    output.draft.write_bytes(content.getbuffer())


def _for_geojson(shapes: Array, system: str) -> tuple[Array, str]:
    if not (system and geodesy.unit_of(system)):  # pixels and a site's own grid stay as they are
        return shapes, ""
    try:
        return reprojected(shapes, system, geodesy.LONLAT), geodesy.LONLAT
    except ValueError as error:
        raise FormatError(f"GeoJSON is in WGS 84, and {error}; write a .gpkg file") from error


def _as_field(name: str, column: Array, is_json: bool) -> Array:
    """Convert a column to a dtype that GDAL's fields have."""
    column, kind = column.astype(column.dtype.newbyteorder("="), copy=False), column.dtype.kind
    if column.dtype == np.uint64:
        if column.size and (largest := int(column.max())) >= 2**63:
            raise FormatError(f"its column {name} holds {largest}, too large for it; write a .csv")
        return column.astype(np.int64)
    if kind == "f":
        column = column.astype(np.float32 if column.itemsize <= 4 else np.float64)
        if is_json and (is_infinite := np.isinf(column)).any():
            note(f"GeoJSON cannot hold inf, so its column {name} has null for that")
            column[is_infinite] = np.nan
        return column
    if kind == "M":
        return column if column.dtype == "datetime64[D]" else column.astype("datetime64[ms]")
    if kind in "biu":
        return column
    cells = column.tolist() if kind in "SU" else column
    texts = (each.decode(errors="replace") if kind == "S" else str(each) for each in cells)
    return np.array([text.encode(errors="backslashreplace").decode() for text in texts], object)


def _has_other_layers(path: Path, layer: str) -> bool:
    if not (path.is_file() and path.stat().st_size):
        return False
    tables = tables_in(path)
    return tables is None or any(name != layer for name in tables)
