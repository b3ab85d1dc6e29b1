"""From a file of any format to a Raster."""

import contextlib
import errno
import importlib.util
import math
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from floodplane._chunked.lazy import blocks_for
from floodplane._errors import parts_of
from floodplane._io import sidecars
from floodplane._io.addresses import address_of, input_path, is_address
from floodplane._io.contract import Reading, Unread
from floodplane._io.errors import (
    CUT_OFF,
    STDIO,
    FileError,
    FormatError,
    TooLarge,
    blaming,
    check_size,
    is_for_want_of_threads,
    named,
)
from floodplane._io.registry import (
    ESRI,
    OTHER_MAP,
    TEXT,
    TIFF,
    ZARR,
    Format,
    format_of,
    format_within,
    imported,
    input_format,
    lacking,
    split_member,
    unknown_extension,
)
from floodplane._io.stamps import Stamp, changed, stamp_of
from floodplane._raster import channels
from floodplane._raster.raster_data import RasterData
from floodplane._types import Array, Box, Mask

# A map of up to this many bytes is loaded, which is faster and takes a few times as much.
LARGEST_LOADED = 256 << 20

# The system's own failures, which say nothing about what a file holds.
_OF_THE_SYSTEM = (errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ESTALE)


def local_path(given: str | os.PathLike[str]) -> Path:
    """Return the path of an output, which may not be an address."""
    path = input_path(given)
    if is_address(path) or _is_elsewhere(path):
        raise FileError(
            f"{_as_address(path)}: only local files are written; write one, and upload it"
        )
    return path


def _is_elsewhere(path: Path) -> bool:
    return (
        bool(re.match(r"[A-Za-z][\w+.:-]+:[/\\]|/vsi\w+/", str(path))) and not path.parent.exists()
    )


def _as_address(path: Path) -> str:
    return re.sub(r"(?<=\w):[/\\]+", "://", named(path), count=1)


def read(path: Path, reading: Reading, channel_axis: int | str | None = None) -> RasterData:
    """Read a file by its extension. For a board job, an unknown extension means text."""
    path = input_path(path)
    with blaming(path):
        file, member = split_member(path)
        stamp = None if path == STDIO else stamp_of(file)
        if is_address(path):
            form, found = _read_address(path, reading)
        else:
            with _undisturbed(file, stamp):
                form, found = _read_file(path, file, reading._replace(member=member))
        raster = found.raster if isinstance(found, Unread) else found
        _check_cells(raster.data)
        source = raster.source._replace(
            path=_anchored(path),
            name=named(path),
            parts=tuple(map(_anchored, raster.source.parts)),
            format=raster.source.format or form,
        )
        if source.format and source.format.can_hold("colors"):
            raster = sidecars.applied(_placed(raster, file, reading), file)
        raster = channels.with_channel_axis(replace(raster, source=source), channel_axis)
        if not isinstance(found, Unread):
            return raster
        stamps = {file.absolute(): stamp} | {part: stamp_of(part) for part in source.parts}
        return _lazy(raster, found, path, stamps, reading.max_bytes)


def _placed(picture: RasterData, path: Path, reading: Reading) -> RasterData:
    """Give a picture the position that GDAL finds in its sidecars."""
    if not (sidecars.map_sidecars(path) and importlib.util.find_spec("rasterio")):
        return picture
    from floodplane._io.formats.gdal.reading import place_of_picture

    place = place_of_picture(path, reading, is_as_stored=picture.look.orientation != 1)
    return replace(picture, place=place) if place and place.shape == picture.grid_shape else picture


def _anchored(path: Path) -> Path:
    """Return a path that means the same file in any working folder."""
    return path if path == STDIO or is_address(path) else path.absolute()


def _check_cells(data: Array) -> None:
    dtype = data.dtype
    if dtype.kind not in "biufUS" or (dtype.kind == "f" and dtype.itemsize > 8):
        raise FormatError(f"its cells are {dtype}, and only real numbers or symbols can be filled")


def _read_address(path: Path, reading: Reading) -> tuple[Format, RasterData | Unread]:
    if not path.suffix or any(map(ZARR.has_suffix, (path, *path.parents))):
        return ZARR, ZARR.load().read(path, reading)
    form = format_of(path, OTHER_MAP)
    if form != TIFF and not OTHER_MAP.is_akin(form):
        raise FormatError(
            f"only maps and Zarr stores are read from an address, and this is {form.name}; "
            "download it"
        )
    maps = imported("formats.gdal", "a map at an address", "geo")
    return OTHER_MAP, maps.read_address(address_of(path), reading)


def _read_file(path: Path, file: Path, reading: Reading) -> tuple[Format, RasterData | Unread]:
    if _is_elsewhere(path):
        raise FileError(
            f"{_as_address(path)}: only local files and http(s) addresses are read; download it, "
            "or in Python open it with xarray, rioxarray or zarr and give floodplane the array"
        )
    if path != STDIO:
        file.stat()  # that it is missing matters more than its extension
    by_name = format_of(file, TEXT) if reading.text.get("alphabet") else input_format(file)
    actual = format_within(file, by_name) or by_name
    form = _reader(file, by_name, actual, reading)
    if reading.member and not (form.has_members or form.family == "maps"):
        raise FormatError(f"{file.name} has no variables to choose from; give its name alone")
    module = form.load()
    try:
        with _decoding(form):
            return form, module.read(file, reading)
    except FormatError as error:
        if actual == form or actual.printable:
            raise
        raise _mislabelled(by_name, actual) from error


@contextlib.contextmanager
def _undisturbed(file: Path, before: Stamp | None) -> Iterator[None]:
    """Refuse a file that is written to during the block. One that is replaced stays whole."""
    try:
        yield
    finally:
        after = stamp_of(file)
        if before and after and before.inode == after.inode and before != after:
            raise changed()


def _reader(path: Path, by_name: Format, actual: Format, reading: Reading) -> Format:
    """Choose between the format that a file's name stands for and the one that it starts like."""
    if by_name == TEXT:  # a grid can start like anything, so it is text unless that fails
        is_told = reading.text.get("alphabet") or reading.text.get("title_lines") is not None
        return ESRI if actual == ESRI and not is_told else TEXT
    if by_name == OTHER_MAP and actual.has_members:
        return _kind_of_dataset(path, actual)
    if actual == OTHER_MAP and path.suffix:
        try:
            OTHER_MAP.load()
        except FormatError as error:
            raise FormatError(f"{unknown_extension(path)}; if it is a map, {error}") from error
    elif by_name not in (actual, OTHER_MAP) and not by_name.is_akin(actual):
        raise _mislabelled(by_name, actual)
    return actual


def _kind_of_dataset(path: Path, netcdf: Format) -> Format:
    """Tell NetCDF from the many other kinds of HDF5 file, such as .nxs, which start the same."""
    hdf5 = imported("formats.hdf5", "NetCDF or HDF5", "netcdf")
    with _decoding(plain := format_of(path.with_suffix(".h5"))):
        return plain if hdf5.is_plain(path) else netcdf


def _mislabelled(by_name: Format, actual: Format) -> FormatError:
    return FormatError(
        f"it is {actual.name}, not {by_name.name}; rename it to end in {actual.suffixes[0]}"
    )


@contextlib.contextmanager
def _decoding(form: Format) -> Iterator[None]:
    try:
        yield
    except (FormatError, FileError, MemoryError, PermissionError):
        raise
    except EOFError as error:
        raise FormatError(CUT_OFF) from error
    except Exception as error:  # on damaged files, decoders raise just about anything
        is_the_systems = isinstance(error, OSError) and error.errno in _OF_THE_SYSTEM
        if form == TEXT or is_the_systems or is_for_want_of_threads(error):
            raise
        cause = error.__cause__ or error
        raise FormatError(f"it is damaged, or not valid {form.name} ({cause})") from error


@dataclass(frozen=True)
class _BoxReader:
    """Reads boxes of a file as Rasters, for as long as the file is the one that was opened."""

    like: RasterData
    read: Callable[[Box], tuple[Array, Mask | None]]
    path: Path
    """The file's name as the user gave it."""
    stamps: dict[Path, Stamp | None]
    channels: int
    max_bytes: int
    largest_block: int = 0
    """A box of up to this many cells is never too large, since the file's chunks are not."""

    def __call__(self, box: Box) -> RasterData:
        like, shape = self.like, [span.stop - span.start for span in box]
        with blaming(self.path):
            if math.prod(shape) > self.largest_block:
                check_size(
                    [*shape, self.channels][: like.data.ndim], like.data.itemsize, self.max_bytes
                )
            try:
                data, mask = self.read(like.with_channels(box))
            finally:  # a change is also the true cause of any failure
                self._check_unchanged()
        if mask is not None and mask.ndim < len(box):  # its channels are taken for an axis
            mask = mask[..., None].repeat(shape[-1], -1)
        return replace(like, data=data, mask=mask, offset=tuple(span.start for span in box))

    def _check_unchanged(self) -> None:
        for file, stamp in self.stamps.items():
            if stamp and stamp != stamp_of(file):
                is_part = file in self.like.source.parts
                raise changed(f"its part {file.name}" if is_part else "it")


def _lazy(
    raster: RasterData, unread: Unread, path: Path, stamps: dict[Path, Stamp | None], max_bytes: int
) -> RasterData:
    """Return a lazy Raster of a store, an address or a large map, and load any other file."""
    source, channel_count = raster.source, raster.samples.shape[-1]
    reader = _BoxReader(raster.shrunk(), unread.read, path, stamps, channel_count, max_bytes)
    is_large = source.format and source.format.streams and raster.data.nbytes > LARGEST_LOADED
    should_stream = source.is_store or is_address(path) or is_large
    if should_stream and importlib.util.find_spec("dask"):
        check_size(unread.chunks, raster.data.itemsize, max_bytes)
        chunk = raster.without_channels(unread.chunks)
        cell_bytes = channel_count * raster.data.itemsize
        blocks = blocks_for(raster.grid_shape, chunk, cell_bytes, raster.series_axes)
        reader = replace(reader, largest_block=math.prod(map(max, blocks)))
        return raster.read_from(reader, blocks, chunk)
    if source.is_store:
        raise lacking(ZARR.name, "dask", "dask")
    try:
        return replace(reader(raster.box), offset=())
    except (FileError, MemoryError) as error:
        if not (should_stream and isinstance(error.__cause__, TooLarge | MemoryError)):
            raise
        advice = "; with pip install 'floodplane[dask]' it would go a block at a time"
        raise FileError(*parts_of(error), advice) from error
