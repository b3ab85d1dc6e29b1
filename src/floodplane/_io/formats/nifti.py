"""NIfTI-1 and NIfTI-2 through nibabel. The stored numbers and the header pass through unchanged."""

import gzip
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.lib import recfunctions

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._io.errors import CUT_OFF, FormatError, check_size, note, shape_text
from floodplane._io.raster import Raster, Scale
from floodplane._types import Array

_nibabel: Any = nibabel  # only partly annotated
_UNITS = {1: "m", 3: "um"}  # otherwise mm, which every tool also assumes when none is given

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
        image = image_class.from_stream(stream)
        proxy = image.dataobj
        size = proxy.offset + check_size(proxy.shape, proxy.dtype.itemsize, max_bytes)
        if size > path.stat().st_size * (1032 if zipped else 1):  # deflate's best ratio
            raise FormatError(CUT_OFF)
        data = np.asarray(proxy.get_unscaled())
        while zipped and stream.read(1 << 20):  # gzip tests its checksum only at the very end
            pass

    header = image.header
    space = min(data.ndim, 3)
    unit = _UNITS.get(int(header["xyzt_units"]) & 7, "mm")
    scaling = float(proxy.slope), float(proxy.inter)
    raster = Raster(
        data,
        native=_Record(image_class, header),
        extras=("NIfTI header (voxel size and position)",),
        scaling=None if scaling == (1, 0) else scaling,
        separate_axes=tuple(range(3, data.ndim)),
        x_first=True,
        locate=partial(_locate, image.affine, space),
        scale=Scale.of(header.get_zooms()[:space], unit),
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
        if raster.is_mask:
            image.header.set_intent("none")
            image.header["cal_min"], image.header["cal_max"] = 0, 0
    else:
        note("the input has no NIfTI header, so the output has voxels of size 1 and no position")
        image_class = _nibabel.Nifti1Image if max(data.shape) < 2**15 else _nibabel.Nifti2Image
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


def _locate(affine: Array, axes: int, point: Sequence[float]) -> tuple[int, ...]:
    if len(point) != 3:
        raise FormatError("a point in a NIfTI file's space has three numbers, as in --map X,Y,Z")
    index = np.linalg.solve(affine, [*point, 1])
    return tuple(math.floor(i + 0.5) for i in index[:axes])


def _storable(raster: Raster) -> Array:
    data, colors = raster.data, raster.colors
    if colors and colors.model == "rgb" and colors.bits == 8:
        fields = np.dtype([(name, "u1") for name in "RGBA"[: 3 + colors.alpha]])
        data = np.ascontiguousarray(raster.channels_last).view(fields)[..., 0]
    elif raster.channel_axis is not None and not isinstance(raster.native, _Record):
        data = raster.channels_last
        data = np.expand_dims(data, tuple(range(data.ndim - 1, 3)))  # channels are not space
    if data.ndim > 7:
        raise FormatError(f"NIfTI holds up to 7 axes, not {shape_text(data.shape)}; write .npy")
    wider = {"bool": np.uint8, "float16": np.float32}.get(data.dtype.name)
    return data.astype(wider) if wider else data
