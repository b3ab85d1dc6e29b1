"""NIfTI-1 and NIfTI-2 through nibabel. The stored numbers and the header pass through unchanged."""

import gzip
import logging
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.lib import recfunctions

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._errors import note
from floodplane._io import space
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.header_sizes import DEFLATE_RATIO
from floodplane._raster.raster import Position, Raster, Scale
from floodplane._types import Array

_nibabel: Any = nibabel  # only partly annotated
_UNITS = {1: "m", 3: "um"}  # otherwise mm, which every tool also assumes when none is given
_TRUE_OF_ANY_CELLS = ("comment", "dicom")  # other extensions hold label names or statistics

# It prints a line for each header field that it mends, and again for each that it then raises for.
logging.getLogger("nibabel.global").setLevel(logging.CRITICAL + 1)


@dataclass(frozen=True)
class _Record:
    image_class: Any
    header: Any


def read(path: Path, max_bytes: int) -> Raster:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    with gzip.open(path) if zipped else path.open("rb") as stream:
        image_class = _image_class(stream.read(348))
        stream.seek(0)
        # Not mapped: the output may be renamed over this file, which Windows would then refuse.
        image = image_class.from_file_map(image_class.make_file_map({"image": stream}), mmap=False)
        proxy = image.dataobj
        size = proxy.offset + check_size(proxy.shape, proxy.dtype.itemsize, max_bytes)
        if size > path.stat().st_size * (DEFLATE_RATIO if zipped else 1):
            raise FormatError(CUT_OFF)
        data = np.asarray(proxy.get_unscaled())
        while zipped and stream.read(1 << 20):  # gzip tests its checksum only at the very end
            pass

    header = image.header
    axes = min(data.ndim, 3)
    sides = header.get_zooms()[:axes]
    unit = _UNITS.get(int(header["xyzt_units"]) & 7, "mm")
    if header["sform_code"] or header["qform_code"]:
        affine = image.affine[:3]
        position = space.in_body(affine[:, [*range(axes), 3]], unit)
    else:  # the standard's method 1, where nibabel would flip and centre the volume as Analyze did
        affine = np.eye(3, 4) * [*header["pixdim"][1:4], 0]
        position = space.unplaced(sides, unit)
    scaling = float(proxy.slope), float(proxy.inter)
    raster = Raster(
        data,
        native=_Record(image_class, header),
        extras=("descriptive NIfTI fields",),
        scaling=None if scaling == (1, 0) else scaling,
        separate_axes=tuple(range(3, data.ndim)),
        x_first=True,
        locate=partial(space.locate, affine, axes),
        position=position,
        scale=Scale.of(sides, unit),
    )
    if data.dtype.names:
        samples = recfunctions.structured_to_unstructured(data)
        colors = Colors("rgb", 8, alpha=samples.shape[-1] == 4)
        return replace(raster, scaling=None).with_picture(Picture(samples, colors))
    return raster


def write(raster: Raster, path: Path) -> None:
    data = _storable(raster)
    if isinstance(raster.native, _Record):
        image = raster.native.image_class(data, None, raster.native.header)
        image.set_data_dtype(data.dtype)
        if raster.is_derived:
            _forget_values(image.header)
    else:
        image_class = _nibabel.Nifti1Image if max(data.shape) < 2**15 else _nibabel.Nifti2Image
        if position := space.carried(raster):
            image = image_class(data, None, dtype=data.dtype)
            _place(image.header, position)
        else:
            image = image_class(data, np.eye(4), dtype=data.dtype)
    # With a slope in the header, nibabel writes the numbers as they are.
    image.header.set_slope_inter(*(raster.scaling or (1, 0)))
    zipped = path.name.lower().endswith(".gz")
    with gzip.GzipFile(path, "wb", 4, mtime=0) if zipped else path.open("wb") as stream:
        image.to_stream(stream)


def _image_class(start: bytes) -> Any:
    if start[344:348] == b"n+1\0":
        return _nibabel.Nifti1Image
    if start[4:8] == b"n+2\0":
        return _nibabel.Nifti2Image
    raise FormatError(CUT_OFF if len(start) < 348 else "it has no NIfTI header")


def _forget_values(header: Any) -> None:
    """Clear all that describes the input's numbers."""
    header.set_intent("none")
    header["cal_min"], header["cal_max"], header["aux_file"] = 0, 0, b""
    codes = [_nibabel.nifti1.extension_codes.code[name] for name in _TRUE_OF_ANY_CELLS]
    kept = [extension for extension in header.extensions if extension.get_code() in codes]
    if len(kept) < len(header.extensions):
        note("the header's extensions may describe the input's values, so they are not copied")
        header.extensions[:] = kept


def _place(header: Any, position: Position) -> None:
    affine, axes = np.eye(4), position.affine.shape[1] - 1
    affine[:3, [*range(axes), 3]] = position.affine
    if axes < 3:  # NIfTI needs three directions, so the others are put at right angles
        affine[:3, axes:3] = np.linalg.svd(position.affine[:, :-1])[0][:, axes:]
    header.set_xyzt_units("mm")
    header.set_qform(affine, "unknown")  # which sets the voxel size
    if position.system:
        header.set_sform(affine, "scanner")
        if np.allclose(header.get_qform(), affine, atol=1e-4):
            header["qform_code"] = header["sform_code"]
        else:
            note("the axes are slanted, which only the sform can say; ITK may refuse the output")


def _storable(raster: Raster) -> Array:
    data, colors = raster.data, raster.colors
    is_rgb = colors and colors.model == "rgb" and colors.bits == 8
    if colors and is_rgb:
        fields = np.dtype([(name, "u1") for name in "RGBA"[: 3 + colors.alpha]])
        data = np.ascontiguousarray(raster.channels_last).view(fields)[..., 0]
    if not isinstance(raster.native, _Record):
        data = _space_first(data if is_rgb else raster.channels_last, raster)
    return space.as_voxels(data, "NIfTI", 7)


def _space_first(data: Array, raster: Raster) -> Array:
    """NIfTI's first three axes are space, so a series and channels must come after them."""
    series = raster.series_axes if raster.x_first else ()
    axes = len(raster.shape) - len(series)
    if series != (last := tuple(range(axes, len(raster.shape)))):
        note("NIfTI's first axes are x, y and z, so the input's other axes are moved behind them")
        data = np.moveaxis(data, series, last)
    return np.expand_dims(data, tuple(range(axes, 3))) if data.ndim > axes else data
