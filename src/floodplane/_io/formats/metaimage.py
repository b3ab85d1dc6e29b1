"""MetaImage, as one .mha file or as an .mhd header with its data file.

SimpleITK reads and writes it. Its arrays have x last, and ours are the same with x first.
"""

import contextlib
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import SimpleITK

from floodplane._io import narrow_names, space, supplement, voxels
from floodplane._io.contract import Output, Reading
from floodplane._io.errors import CUT_OFF, FormatError, check_size, lose
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes, Coding
from floodplane._raster.source import Source
from floodplane._types import Array

_sitk: Any = SimpleITK  # not annotated

# The keys that are written afresh, or are statistics.
_RENEWED = re.compile(
    r"ObjectType|NDims|DimSize|HeaderSize|BinaryData.*|CompressedData.*|ITK_.*|DistanceUnits"
    r"|TransformMatrix|Rotation|Orientation|Offset|Position|Origin|AnatomicalOrientation"
    r"|Element(Spacing|Type|DataFile|NumberOfChannels|ByteOrderMSB|Min|Max)"
)
_SCALE = ("ElementToIntensityFunctionSlope", "ElementToIntensityFunctionOffset")
_LONGEST_VALUE = 30_000  # characters; ITK has room for little more


class _Header(NamedTuple):
    keys: dict[str, str]
    """Those that describe the cells."""
    lost: tuple[str, ...]
    layout: "_Layout"


class _Layout(NamedTuple):
    affine: Array
    unit: str
    is_compressed: bool


@contextlib.contextmanager
def _failing_with(error: Exception) -> Iterator[None]:
    """Replace ITK's errors, whose messages name its source files and seldom the cause."""
    try:
        yield
    except RuntimeError as cause:
        raise error from cause


def read(path: Path, reading: Reading) -> RasterData:
    keys, data_file, start = _read_keys(path)
    reading.check_link(path, data_file)
    if data_file != path:
        narrow_names.check(keys["ElementDataFile"])
    reader = _sitk.ImageFileReader()
    reader.SetImageIO("MetaImageIO")
    reader.SetFileName(str(narrow_names.of_existing(path)))
    with _failing_with(FormatError("it is cut off, damaged, or of a kind that ITK lacks")):
        reader.ReadImageInformation()
    shape, channels = reader.GetSize(), reader.GetNumberOfComponents()
    itemsize = _sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
    size = check_size(shape, itemsize * channels, reading.max_bytes)
    if (spare := _stored_bytes(keys, data_file, start, size) - size) < 0:
        raise FormatError(CUT_OFF)
    np.empty(2 * size, np.uint8)  # ITK's errors do not tell short memory from a damaged file
    with _failing_with(FormatError("its cells are damaged")):
        data: Array = _sitk.GetArrayFromImage(reader.Execute()).T
    if data.ndim > len(shape):
        data = np.moveaxis(data, 0, -1)

    steps = np.reshape(reader.GetDirection(), (len(shape), -1)) * reader.GetSpacing()
    unit = keys["DistanceUnits"] if keys.get("DistanceUnits") in ("um", "cm") else "mm"
    affine = np.column_stack([steps, reader.GetOrigin()])
    layout = _Layout(affine, unit, _is_true(keys, "CompressedData"))
    own = {key: value for key, value in keys.items() if not _RENEWED.fullmatch(key)}
    if not own.get("CenterOfRotation", "").strip("0 "):  # as ITK always writes it
        own.pop("CenterOfRotation", None)
    extras = lost = voxels.OTHER_DATA if spare or int(keys.get("HeaderSize", 0)) > 0 else ()
    if own.keys() - {*_SCALE, supplement.KEY}:
        extras += ("descriptive MetaImage keys",)
    source = Source(_Header(own, lost, layout), layout, extras, (data_file,))
    plain = replace(_described(data, layout), coding=_coding(own), source=source)
    return supplement.applied(plain, own.get(supplement.KEY, ""))


def _described(data: Array, layout: _Layout) -> RasterData:
    axes = len(layout.affine)
    place = space.placed(data.shape[:axes], layout.affine, layout.unit, "LPS")
    return RasterData(data, Axes(("xyzts"[:axes] + "c")[: data.ndim]), place=place)


def _coding(keys: dict[str, str]) -> Coding:
    slope, intercept = (float(keys.get(key, 0)) for key in _SCALE)
    return Coding(slope=slope or 1, intercept=intercept or 0)


def _read_keys(path: Path) -> tuple[dict[str, str], Path, int]:
    """Return its keys, the file that has its cells, and where in that they start."""
    keys: dict[str, str] = {}
    with path.open("rb") as file:
        while "ElementDataFile" not in keys:
            if not (line := file.readline(1 << 16).decode(errors="surrogateescape")):
                raise FormatError("its header has no ElementDataFile; is the file cut off?")
            if found := re.match(r"\s*(.+?)\s*[=:]\s*(.*\S)", line):
                keys[found[1]] = found[2]
        if (name := keys["ElementDataFile"]) in ("LOCAL", "Local", "local"):
            return keys, path, file.tell()
    if name.startswith("LIST") or "%" in name:
        raise FormatError("its cells are spread over several files; save it as one .mha")
    if not (path.parent / name).is_file():
        raise FormatError(f"its header puts the cells in {name}, which does not exist")
    return keys, path.parent / name, max(int(keys.get("HeaderSize", 0)), 0)


def _is_true(keys: dict[str, str], key: str, usual: str = "False") -> bool:
    return keys.get(key, usual)[0] in "Tt1"


def _stored_bytes(keys: dict[str, str], path: Path, start: int, size: int) -> int:
    """Count the cells' bytes, since ITK does not notice every short file."""
    if not _is_true(keys, "BinaryData", "True"):
        raise FormatError("its cells are text, which is not read; save it as binary")
    if not _is_true(keys, "CompressedData"):
        return path.stat().st_size - start
    inflater = zlib.decompressobj(47)  # with zlib's header or gzip's
    length = len(inflater.decompress(memoryview(path.read_bytes())[start:], size + 1))
    return length + len(inflater.unused_data) if inflater.eof or length > size else 0


def write(raster: RasterData, output: Output) -> None:
    if output.draft.suffix.lower() == ".mhd":  # the file with the cells is named after it
        narrow_names.check(output.draft.name)
    header = raster.source.header_as(_Header)
    keys = dict(header.keys) if header else {}
    if not _coding(keys).stores_as(replace(raster.coding, nodata=None)):
        raster, keys = raster.real(), {k: v for k, v in keys.items() if k not in _SCALE}
    if header:
        layout = header.layout
        lose(*header.lost)
    else:
        raster, layout = _with_new_layout(raster)
        if text := supplement.needed(raster, _described(raster.data, layout)):
            keys[supplement.KEY] = text
        if len(text) > _LONGEST_VALUE:
            raise FormatError("MetaImage has no room for so many uneven steps; write .nrrd")
    data = space.storable(raster.data, "MetaImage", 6)
    with narrow_names.of_draft(output.draft) as name:
        _write_image(name, data, layout, keys)
    written, data_file, start = _read_keys(output.draft)
    if _stored_bytes(written, data_file, start, data.nbytes) != data.nbytes:
        raise OSError("it could not be written in full; is the disk full?")
    space.check_companion(raster, output, data_file)
    lose(*(f"key {key}" for key in keys if written.get(key) != keys[key]))


def _with_new_layout(raster: RasterData) -> tuple[RasterData, _Layout]:
    """Put the cells in the order to write them, and place as many axes as they then have."""
    raster = raster.transposed(space.ORDER)
    layout = raster.source.layout_as(_Layout) if raster.place else None
    if layout is None:
        geometry = space.in_body(raster, "LPS")
        layout = _Layout((geometry.affine if geometry else np.eye(4))[:3], "mm", True)
    has_channels, in_space = "c" in raster.axes.roles, space.space_axes(raster)
    has_series = raster.data.ndim > in_space + has_channels
    if has_series or (len(layout.affine) > 2 and space.leaves_the_plane(layout.affine, in_space)):
        raster = space.in_three_dimensions(raster)
    if (axes := raster.data.ndim - has_channels) > 5:
        raise FormatError(f"MetaImage holds up to 5 axes and channels, not {axes}; write .nrrd")
    affine, shared = np.eye(axes, axes + 1), min(axes, len(layout.affine))
    affine[:shared, [*range(shared), -1]] = layout.affine[:shared, [*range(shared), -1]]
    return raster, layout._replace(affine=affine)


def _write_image(path: Path, data: Array, layout: _Layout, keys: dict[str, str]) -> None:
    affine = layout.affine
    has_channels = data.ndim > len(affine)
    data = (np.moveaxis(data, -1, 0) if has_channels else data).T
    with _failing_with(MemoryError()):
        image = _sitk.GetImageFromArray(data.astype(data.dtype.name, copy=False), has_channels)
    sides = np.linalg.norm(affine[:, :-1], axis=0)
    with _failing_with(FormatError("its axes have no separate directions; write .nrrd")):
        image.SetSpacing(sides.tolist())
        image.SetDirection((affine[:, :-1] / sides).ravel().tolist())
        image.SetOrigin(affine[:, -1].tolist())
    if layout.unit != "mm":
        image.SetMetaData("ITK_VoxelUnits", layout.unit)
    for key, value in keys.items():
        if not re.search("[\ud800-\udfff]", key + value):  # SimpleITK takes only UTF-8
            image.SetMetaData(key, value)
    with _failing_with(OSError("it could not be written; is the disk full?")):
        _sitk.WriteImage(image, str(path), layout.is_compressed, imageIO="MetaImageIO")
