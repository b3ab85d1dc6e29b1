"""Maps through rasterio. Whatever GDAL reads is read; GeoTIFF and ESRI ASCII are also written."""

import contextlib
from pathlib import Path

from rasterio.errors import RasterioIOError  # type: ignore[import-untyped]

from floodplane._io.errors import FormatError
from floodplane._io.formats.gdal.datasets import Address, prepare
from floodplane._io.formats.gdal.reading import describe
from floodplane._io.registry import OTHER_MAP, input_format, unknown_extension
from floodplane._raster.raster import Raster


def read(path: Path, max_bytes: int) -> Raster:
    prepare()
    file = path.parent if path.parent.is_file() else path
    try:
        with Address.of(file).opened() as source:
            driver, count, parts = source.driver, source.count, source.subdatasets
    except RasterioIOError as error:
        if input_format(file) != OTHER_MAP:
            raise
        raise _unknown(file) from error
    if driver == "XYZ" and file.suffix.lower() != ".xyz":  # it takes any three columns for a map
        raise _unknown(file)
    if path == file and count:
        return describe(Address.of(file))
    names = [part.replace(":", "/").rpartition("/")[2] for part in parts]
    if path == file or names.count(path.name) != 1:
        if not parts:
            raise FormatError(f"{file.name} has no variables to choose from; give its name alone")
        raise FormatError(
            f"{file.name} holds several grids; add the name of one to the path, as in "
            f"{file.name}/{names[0]}. It has {', '.join(names[:20])}"
        )
    return describe(Address(parts[names.index(path.name)]))


def _unknown(file: Path) -> FormatError:
    return FormatError(f"GDAL cannot read it, and {unknown_extension(file)}")


def check_apart(source: Path, output: Path) -> None:
    prepare()
    waiting, seen = [source], {source.resolve()}
    while waiting:
        # What does not open is reported when it is read.
        with contextlib.suppress(RasterioIOError), Address.of(waiting.pop()).opened() as dataset:
            parts = {Path(name).resolve() for name in dataset.files} - seen
            seen |= parts
            waiting += (part for part in parts if part.suffix.lower() == ".vrt")
    if any(part.is_file() and part.samefile(output) for part in seen):
        raise FormatError(f"{source.name} is made from it, and would be spoilt; name another")
