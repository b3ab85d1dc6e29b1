"""Tell a vector file from others, before the libraries that read one are loaded."""

import contextlib
import re
from pathlib import Path

from floodplane._io.contract import Reading
from floodplane._io.registry import imported, split_member
from floodplane._raster.raster_data import RasterData

VECTOR_SUFFIXES = (".geojson", ".gpkg", ".shp", ".shp.zip", ".fgb", ".kml", ".gml")

# A text grid may end in .json too, but has none of the keys of GeoJSON, TopoJSON or ESRI's JSON.
_VECTOR_JSON = rb'(\xef\xbb\xbf)?\s*\{.*"(features|geometry|geometries|coordinates|arcs)"\s*:'


def read_shapes(path: Path, like: RasterData, reading: Reading) -> RasterData | None:
    """Draw a vector file as a mask on a raster's grid. Return None for any other kind of file.

    The path may end in the name of a layer, as plan.gpkg/dikes does.
    """
    file, layer = split_member(path)
    if not _holds_shapes(file, layer):
        return None
    vectors = imported("vectors", "a vector file", "geo")
    drawn: RasterData = vectors.drawn(file, like, reading._replace(member=layer))
    return drawn


def _holds_shapes(path: Path, layer: str) -> bool:
    if (suffix := path.suffix.lower()) == ".json":
        with path.open("rb") as file:
            return bool(re.match(_VECTOR_JSON, file.read(1 << 16), re.DOTALL))
    if suffix == ".zip":  # GDAL reads some zipped rasters too
        import zipfile

        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                return any(name.lower().endswith(".shp") for name in archive.namelist())
    if not path.name.lower().endswith(VECTOR_SUFFIXES):
        return False
    path.stat()
    if suffix != ".gpkg" or not (tables := tables_in(path)):
        return True
    kinds = [tables[layer]] if layer in tables else tables.values()
    return "features" in kinds or set(kinds) == {"attributes"}


def tables_in(path: Path) -> dict[str, str] | None:
    """List a GeoPackage's layers and rasters, each with its kind. Return None if it is none."""
    import sqlite3

    # With no host before it, the first part of a network share's path would be taken for one.
    address = re.sub(r"^file://(?!/)", "file:////", path.absolute().as_uri())
    try:
        with contextlib.closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as database:
            return dict(database.execute("SELECT table_name, data_type FROM gpkg_contents"))
    except sqlite3.Error:
        return None
