"""Which names may be written, and in what format."""

import importlib.util
import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from floodplane._io import paths
from floodplane._io.contract import FormatModule
from floodplane._io.errors import FormatError, blaming
from floodplane._io.opening import local_path
from floodplane._io.registry import (
    ERDAS,
    ESRI,
    GEOTIFF,
    JPEG,
    PAIR,
    TEXT,
    TIFF,
    ZARR,
    Format,
    format_of,
    split_member,
)
from floodplane._raster.raster_data import RasterData
from floodplane._raster.units import UNKNOWN


def output_format(raster: RasterData, path: Path) -> Format:
    """Choose an output's format. A map stays a map under a name that suits plain cells too."""
    form, origin = format_of(path), raster.source.format
    if form == TIFF and GEOTIFF.is_akin(origin):
        return GEOTIFF
    if form == TIFF and _is_like_a_map(raster) and importlib.util.find_spec("rasterio"):
        return GEOTIFF
    if form == ERDAS and not ERDAS.is_akin(origin):
        return PAIR
    is_table = path.suffix.lower() in (".csv", ".tsv", ".json")
    return ESRI if origin == ESRI and form == TEXT and not is_table else form


def _is_like_a_map(raster: RasterData) -> bool:
    """Whether a Raster has a position or nodata that only a GeoTIFF would keep."""
    place, origin = raster.place, raster.source.format
    if origin is None:
        return False
    if not origin.can_hold("map"):  # a picture may be placed by its sidecars
        is_picture = origin.can_hold("colors") and origin != TIFF
        if not (is_picture and place and place.is_placed):
            return False
    if place is None:
        return raster.coding.marker is not None and len(raster.grid_shape) == 2
    is_to_scale = place.is_placed and place.unit in (UNKNOWN, "m", "km", "ft")
    return len(place.axes) == 2 and (place.is_map or is_to_scale)


def streams(raster: RasterData, path: Path) -> bool:
    """Whether a lazy Raster can go to a file a block at a time."""
    form = output_format(raster, path)
    return form.streams and form.is_akin(raster.source.format)


def check_output(path: Path, form: Format | None = None) -> None:
    """Raise what writing this format under this name would, before any work is done."""
    with blaming(local_path(path)):
        if form is None:
            form = PAIR if (form := format_of(path)) == ERDAS else form
        file, member = split_member(path)
        if member and not form.has_members:
            raise FormatError(f"{file.name} is not a folder")
        module = writer_of(form, path)
        if form.folder_marks:
            module.check_place(paths.follow_links(path))
        else:
            paths.check_writable(file)


def writer_of(form: Format, path: Path) -> FormatModule:
    """Load a format's module, unless the format is not written."""
    if form.instead:
        lossy = "is lossy, and would change pixels outside the region"
        raise FormatError(
            f"{form.name} {lossy if form == JPEG else 'is only read'}; "
            f"write {path.stem}{form.instead} instead"
        )
    return form.load()


def check_apart(
    outputs: Sequence[Path], source: Path | None, others: Iterable[Path], result: Path | None = None
) -> None:
    """Refuse an output that is, holds or lies in another output or an input.

    `result` may replace the source. An output may also join an input without changing its cells,
    as a new variable or an image's labels do.
    """
    files = [path for path in outputs if not paths.is_stream(path)]
    for one, other in itertools.combinations(files, 2):
        with blaming(other):
            if _overlap(one, other):
                raise FormatError(f"it would overwrite or change {one}, another output")
    others = [other for other in others if not (source and is_same_file(other, source))]
    for path in files:
        with blaming(path):
            for other in others:
                if _overlap(path, other) and not _joins(path, other):
                    raise FormatError(
                        f"the result is made from {_from_here(other)}, which this would spoil"
                    )
            if source and _overlap(path, source):
                _check_over_source(path, source, is_result=path is result)


def _check_over_source(path: Path, source: Path, is_result: bool) -> None:
    if _joins(path, source):
        return
    if not source.is_dir() and is_same_file(path, source):
        if not is_result:
            raise FormatError("it would overwrite the input")
    elif not _lies_in(path, source) or is_same_file(path, source) or ZARR.is_folder(source):
        raise FormatError("writing it would change the input's store; name another")


def _joins(path: Path, source: Path) -> bool:
    """Whether an output goes into an input's file or store, beside the input's own cells."""
    form = format_of(path, TEXT)
    if form == ZARR:
        return ZARR.load().may_lie_in(paths.follow_links(path), source.resolve())
    member, own = split_member(path)[1], split_member(source)[1]
    return form.has_members and bool(member and own) and member != own


def _from_here(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def is_same_file(one: Path, other: Path) -> bool:
    one, other = split_member(one)[0], split_member(other)[0]
    if (first := paths.status_of(one)) and (second := paths.status_of(other)):
        return os.path.samestat(first, second)
    return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))


def _lies_in(path: Path, folder: Path) -> bool:
    return paths.lies_in(os.path.realpath(path), os.path.realpath(folder))


def _overlap(one: Path, other: Path) -> bool:
    """Whether two paths are in one file, or one of them lies in the other."""
    first, second = (paths.resolved(split_member(path)[0]) for path in (one, other))
    if paths.lies_in(first, second) or paths.lies_in(second, first):
        return True
    found = paths.status_of(first), paths.status_of(second)
    return bool(found[0] and found[1] and os.path.samestat(found[0], found[1]))
