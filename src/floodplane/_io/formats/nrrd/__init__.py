"""NRRD. Indices are the file's own, and an edit keeps the text of its header."""

import bz2
import io
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import nrrd  # type: ignore[import-untyped]
import numpy as np

from floodplane._errors import shape_text
from floodplane._io import space, supplement, voxels
from floodplane._io.contract import Output, Reading
from floodplane._io.errors import CUT_OFF, FormatError, check_size, lose
from floodplane._io.formats.nrrd import geometry
from floodplane._io.formats.nrrd.header import Header, unquoted
from floodplane._io.formats.nrrd.segments import segments_in, with_extents
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Coding
from floodplane._raster.source import Source
from floodplane._types import Array, DType

_GZIP, _BZIP2 = ("gzip", "gz"), ("bzip2", "bz2")
_TEXT = ("ascii", "text", "txt")
_STORAGE = ("type", "dimension", "sizes", "endian", "encoding")
_STALE = ("data file", "line skip", "byte skip", "min", "max")
_CODING = ("old min", "old max", "sample units")


class _Original(NamedTuple):
    header: Header
    lost: tuple[str, ...]


def read(path: Path, reading: Reading) -> RasterData:
    with path.open("rb") as file:
        header, data_file, start = Header.read(file), path, file.tell()
    if name := header.fields.get("data file"):
        data_file, start = path.parent / name, 0
        reading.check_link(path, data_file)
        if not data_file.is_file():
            if name.startswith("LIST") or "%" in name:
                raise FormatError("its cells are spread over several files; save it as one .nrrd")
            raise FormatError(f"its header puts the cells in {data_file}, which does not exist")
    with data_file.open("rb") as file:
        file.seek(start)
        data, has_more = _read_cells(file, header, reading.max_bytes)
    extras = lost = voxels.OTHER_DATA if has_more else ()
    other_fields = header.without(*_STORAGE, *_STALE, *_CODING, *geometry.FIELDS).fields
    if segments_in(header.pairs):
        extras += ("segment names and colours",)
    elif other_fields or header.pairs.keys() - {supplement.KEY}:
        extras += ("descriptive NRRD fields",)
    layout = Header({k: v for k, v in header.fields.items() if k in (*_STORAGE, *geometry.FIELDS)})
    source = Source(_Original(header, lost), layout, extras, (data_file,) if name else ())
    coding = _coding(header, data.dtype)
    plain = replace(geometry.described(data, header), coding=coding, source=source)
    return supplement.applied(plain, header.pairs.get(supplement.KEY, ""))


def _read_cells(file: io.BufferedReader, header: Header, max_bytes: int) -> tuple[Array, bool]:
    """Read the cells, and tell whether the file holds other data around them."""
    storage, skips = header.parsed(*_STORAGE), header.parsed("line skip", "byte skip")
    encoding, shape = storage["encoding"].lower(), tuple(storage["sizes"].tolist())
    if encoding not in ("raw", *_TEXT, *_GZIP, *_BZIP2):
        raise FormatError(f"its encoding, {encoding}, is not read; save it as raw or gzip")
    storage["encoding"] = "text" if encoding in _TEXT else "raw"
    dtype = _dtype_of(storage)
    size = check_size(shape, dtype.itemsize, max_bytes)
    if not all(file.readline() for _ in range(skips.get("line skip", 0))):
        raise FormatError(CUT_OFF)
    if encoding in ("raw", *_GZIP):
        voxels.check_length(Path(file.name), shape, dtype.itemsize, max_bytes, encoding != "raw")
    if (skip := skips.get("byte skip", 0)) < 0:  # the cells end the file
        start = file.tell()
        skip = max(_unpacked(file, encoding).seek(0, os.SEEK_END) - size, 0)
        skip = max(skip - start, 0) if encoding == "raw" else skip
        file.seek(start)
    (stream := _unpacked(file, encoding)).seek(skip, os.SEEK_CUR)
    has_more = bool(skip or skips.get("line skip"))
    if encoding in _TEXT:
        return nrrd.read_data(storage, io.BytesIO(stream.read())), has_more
    data, rest = voxels.read_voxels(stream, shape, dtype), stream.read(16)
    if rest and stream is not file:
        raise FormatError(f"it holds more than the {shape_text(shape)} values that its header says")
    return data, has_more or bool(rest.strip())


def _dtype_of(storage: dict[str, Any]) -> DType:
    """Have pynrrd read one cell, which is its only public way to tell their type."""
    one = storage | {"sizes": np.ones_like(storage["sizes"])}
    cell: Array = nrrd.read_data(one | {"encoding": "text"}, io.BytesIO(b"0"))
    if storage["encoding"] == "raw":  # then they have an order of bytes too
        cell = nrrd.read_data(one, io.BytesIO(cell.tobytes()))
    return cell.dtype


def _unpacked(file: io.BufferedReader, encoding: str) -> io.BufferedIOBase:
    if encoding in _GZIP:
        return voxels.gunzipped(file)
    return bz2.BZ2File(file) if encoding in _BZIP2 else file


def _coding(header: Header, dtype: np.dtype[Any]) -> Coding:
    """Read the scale. Each integer stands for the middle of its share of the old range."""
    unit = unquoted(header.fields.get("sample units", ""))
    low, high = (float(header.fields.get(name, "nan")) for name in ("old min", "old max"))
    if dtype.kind == "f" or not -np.inf < low < high < np.inf:
        return Coding(unit=unit)
    slope = (high - low) / 256**dtype.itemsize
    return Coding(slope=slope, intercept=low + slope * (0.5 - np.iinfo(dtype).min), unit=unit)


def write(raster: RasterData, output: Output) -> None:
    if output.draft.suffix.lower() == ".nhdr":
        raise FormatError(f"a detached header is only read; write {output.draft.stem}.nrrd instead")
    if original := raster.source.header_as(_Original):
        header, lost = original
        lose(*lost)
        header = replace(header.without(*_STALE), pairs=with_extents(header.pairs, raster.data))
    else:
        raster, header = geometry.with_new_header(raster)
        if text := supplement.needed(raster, geometry.described(raster.data, header)):
            header = replace(header, pairs={supplement.KEY: text})
    if not _coding(header, raster.data.dtype).stores_as(replace(raster.coding, nodata=None)):
        raster, header = raster.real(), header.without("old min", "old max")
    data = space.storable(raster.data, "NRRD", 16)
    encoding = header.fields.get("encoding", "gzip").lower()
    storage = {
        "type": {"float32": "float", "float64": "double"}.get(data.dtype.name, data.dtype.name),
        "dimension": str(data.ndim),
        "sizes": " ".join(map(str, data.shape)),
        "encoding": encoding,
    }
    if data.itemsize > 1 and encoding not in _TEXT:
        storage["endian"] = "big" if data.dtype.str[0] == ">" else "little"
    with output.draft.open("wb") as file:
        file.write(bytes(replace(header, fields=storage | header.without(*_STORAGE).fields)))
        if encoding in _TEXT:
            np.savetxt(file, data.ravel("F"), "%.17g" if data.dtype.kind == "f" else "%d")
        elif encoding in _BZIP2:
            file.write(bz2.compress(data.tobytes("F")))
        else:
            voxels.write_voxels(file, data, encoding != "raw")
