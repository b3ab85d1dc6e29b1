"""A table as a file: CSV or TSV, or a vector file that has each row's outline."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from floodplane._errors import Keyword
from floodplane._io import drafts, paths
from floodplane._io.errors import FormatError, blaming, named
from floodplane._io.opening import local_path
from floodplane._io.outputs import check_apart
from floodplane._io.registry import imported
from floodplane._raster.geodesy import LONLAT, are_same
from floodplane._raster.raster_data import RasterData
from floodplane._types import Array

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


class Rows(NamedTuple):
    """A table as it is written."""

    columns: Mapping[str, Array]
    system: str
    """The coordinate system of the column "geometry", if that has one."""


def has_outlines(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in (".gpkg", ".geojson")


def check_output(path: Path) -> None:
    """Raise what writing a table under this name would, before any work is done."""
    with blaming(local_path(path)):
        if has_outlines(path):
            _check_for_libraries()
        elif not (path.suffix.lower() in _SEPARATORS or paths.is_stream(path)):
            raise FormatError("a table's name must end in .csv, .tsv, .gpkg or .geojson")
        paths.check_writable(path)


def _check_for_libraries() -> None:
    imported("outlines", "a table with outlines", "geo")


def outlines_of(numbers: Array, labels: RasterData) -> tuple[Array, str]:
    """Trace the outline of each of some labels, and return them with their coordinate system."""
    _check_for_libraries()
    from floodplane._io import outlines

    return outlines.outlines_of(numbers, labels)


def save_table(
    columns: Mapping[str, Array], system: str, given: str | os.PathLike[str], inputs: Iterable[Path]
) -> None:
    check_output(path := local_path(given))
    check_apart([path], None, inputs)
    with drafts.Drafts() as into:
        write_table(into, Rows(columns, system), path)


def write_table(into: drafts.Drafts, rows: Rows, path: Path) -> None:
    output = into.add(path)
    with blaming(path):
        columns = {str(name): np.asarray(column) for name, column in rows.columns.items()}
        if len({column.shape for column in columns.values()}) > 1 or any(
            column.ndim != 1 for column in columns.values()
        ):
            raise FormatError("each column of a table must have one value a row")
        if not has_outlines(path):
            from floodplane._io.csv_files import write_csv

            write_csv(columns, output.draft, _SEPARATORS.get(path.suffix.lower(), ","))
        elif "geometry" in columns:
            from floodplane._io.outlines import write_outlines

            geometries = columns.pop("geometry")
            write_outlines(columns, geometries, rows.system, output)
        else:
            advice = Keyword("columns", ["geometry"])
            raise FormatError("the table has no outlines; measure it with ", advice)


def joined(parts: Mapping[Path, Rows], path: Path) -> Rows:
    """Join several files' tables. A column that some of them lack is NaN or empty there."""
    systems = [part.system for part in parts.values()]
    system = systems[0]
    if not all(each == system or (each and system and are_same(each, system)) for each in systems):
        if not (all(systems) and path.suffix.lower() == ".geojson"):
            raise FormatError(
                "the inputs lie in several coordinate systems; write .geojson, or a table for each"
            )
        parts, system = {file: _in_lonlat(part) for file, part in parts.items()}, LONLAT
    tables = [
        {"file": np.full(len(next(iter(part.columns.values()))), named(file)), **part.columns}
        for file, part in parts.items()
    ]
    names = dict.fromkeys(name for table in tables for name in table)
    return Rows({name: _joined_column(name, tables) for name in names}, system)


def _in_lonlat(rows: Rows) -> Rows:
    from floodplane._io.outlines import reprojected

    return Rows(
        {**rows.columns, "geometry": reprojected(rows.columns["geometry"], rows.system, LONLAT)},
        LONLAT,
    )


def _joined_column(name: str, tables: list[dict[str, Array]]) -> Array:
    kinds = {table[name].dtype.kind for table in tables if name in table}
    is_whole = all(name in table for table in tables) and len(kinds) == 1
    is_text = not is_whole and not kinds <= set("biuf")
    each = [
        table[name] if name in table else np.full(len(table["file"]), "" if is_text else np.nan)
        for table in tables
    ]
    return np.concatenate([part.astype(str) if is_text else part for part in each])
