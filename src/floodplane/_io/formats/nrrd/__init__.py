"""NRRD through pynrrd. Indices are the file's own, and its header passes through."""

import bz2
import gzip
import io
import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import nrrd  # type: ignore[import-untyped]
import numpy as np

from floodplane._errors import note, shape_text
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.formats.nrrd.geometry import described, new_header
from floodplane._io.formats.nrrd.header import Header
from floodplane._io.formats.nrrd.segments import segments_in, with_extents
from floodplane._io.space import as_voxels
from floodplane._raster.raster import Raster
from floodplane._types import Array

_PACKERS: dict[str, Any] = {"gzip": gzip, "gz": gzip, "bzip2": bz2, "bz2": bz2}
_TEXT = ("ascii", "text", "txt")
_LONGEST_NUMBER = 64
_MAX_AXES = 16

_LAYOUT = ("type", "dimension", "sizes", "endian", "encoding")
_STALE = ("data file", "line skip", "byte skip", "min", "max")
_OF_VALUES = ("content", "old min", "old max", "sample units", "measurement frame")
_OF_AXES = ("kinds", "space", "space dimension", "space directions", "space origin", "spacings")


def read(path: Path, max_bytes: int) -> Raster:
    with path.open("rb") as file:
        header = Header.read(file)
        if "data file" in header.fields:
            with _data_file(path, header.fields["data file"]).open("rb") as detached:
                data = _read_cells(detached, header, max_bytes)
        else:
            data = _read_cells(file, header, max_bytes)
    extras = ["segment names and colours"] * bool(segments_in(header.pairs))
    if (header.pairs and not extras) or header.without(*_LAYOUT, *_STALE, *_OF_AXES).fields:
        extras.append("descriptive NRRD fields")
    return replace(described(data, header), native=header, extras=tuple(extras))


def write(raster: Raster, path: Path) -> None:
    if path.suffix.lower() == ".nhdr":
        raise FormatError(
            "a header and its data file cannot be replaced in one step; "
            f"write {path.with_suffix('.nrrd').name}, which holds both"
        )
    own = raster.native
    header = _updated(own, raster) if isinstance(own, Header) else new_header(raster)
    data = as_voxels(raster.data, "NRRD", _MAX_AXES)
    encoding = header.fields.get("encoding", "gzip").lower()
    if encoding in _TEXT and data.dtype.kind in "iu" and abs(data.astype(float)).max() >= 2**53:
        note("the cells are written as gzip, since as text the largest would be rounded")
        encoding = "gzip"
    # Of the header that pynrrd writes, only the lines on how the cells are stored are taken.
    written = io.BytesIO()
    nrrd.write(written, data, {"encoding": encoding}, compression_level=4)
    written.seek(0)
    layout = Header.read(written).fields
    header = replace(header, fields=layout | header.without(*_LAYOUT, *_STALE).fields)
    with path.open("wb") as file:
        file.write(bytes(header))
        shutil.copyfileobj(written, file)


def _data_file(path: Path, name: str) -> Path:
    if (found := path.parent / name).is_file():
        return found
    if name.startswith("LIST") or "%" in name:
        raise FormatError("its cells are spread over several files; save it as one .nrrd file")
    raise FormatError(f"its header puts the cells in {found}, and there is no such file")


def _read_cells(file: BinaryIO, header: Header, max_bytes: int) -> Array:
    layout = header.parsed(*_LAYOUT)
    encoding = layout["encoding"].lower()
    if encoding not in ("raw", *_TEXT, *_PACKERS):
        raise FormatError(f"its encoding, {encoding}, is not read; save it as raw or gzip")
    is_text = encoding in _TEXT
    layout["encoding"] = "text" if is_text else "raw"
    # Reading no cells is pynrrd's one public way to tell their type.
    dtype = nrrd.read_data(layout | {"sizes": 0 * layout["sizes"]}, io.BytesIO()).dtype
    shape = layout["sizes"].tolist()
    size = check_size(shape, dtype.itemsize, max_bytes)

    skips = header.parsed("line skip", "byte skip")
    for _ in range(skips.get("line skip", 0)):
        if not file.readline():
            raise FormatError(CUT_OFF)
    stream = _PACKERS[encoding].open(file) if encoding in _PACKERS else file
    start, skip = stream.tell(), skips.get("byte skip", 0)
    stream.seek(max(stream.seek(0, os.SEEK_END) - size, start) if skip < 0 else start + skip)
    # pynrrd would unpack any amount, and would not test the checksum, which comes at the end.
    body, most = io.BytesIO(), size * (_LONGEST_NUMBER if is_text else 1)
    while body.tell() <= most and (block := stream.read(1 << 20)):
        body.write(block)
    if body.tell() > most and stream is not file:
        raise FormatError(f"it holds more than the {shape_text(shape)} values that its header says")
    if body.tell() < size and not is_text:
        raise FormatError(CUT_OFF)
    body.seek(0)
    return np.asarray(nrrd.read_data(layout, body))


def _updated(header: Header, raster: Raster) -> Header:
    """The input's header, less all that is untrue of the result."""
    if not raster.is_derived:
        return replace(header, pairs=with_extents(header.pairs, raster))
    if header.pairs:
        lost = "segment names" if segments_in(header.pairs) else "keys"
        note(f"the header's {lost} describe the input's values, so they are not copied")
    sizes = tuple(map(int, header.items("sizes")))
    if len(sizes) > raster.data.ndim:
        header = header.without_axis(_lost_axis(header, sizes, raster.data.shape))
    return replace(header.without(*_OF_VALUES), pairs={})


def _lost_axis(header: Header, sizes: tuple[int, ...], shape: tuple[int, ...]) -> int:
    """Which axis held the channels, be it by the header or by `--channel-axis`."""
    before = described(np.broadcast_to(0, sizes), header)
    likeliest = (before.channel_axis, *before.separate_axes, *range(len(sizes)))
    return next(a for a in likeliest if a is not None and sizes[:a] + sizes[a + 1 :] == shape)
