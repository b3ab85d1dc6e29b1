"""Formats that SimpleITK reads. Its arrays have x last, and ours are the same with x first."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK

from floodplane._io.errors import FormatError, encoding, libraries_silenced
from floodplane._types import Array, Index

sitk: Any = SimpleITK  # not annotated


@contextlib.contextmanager
def _quietly(error: Exception) -> Iterator[None]:
    """ITK's own messages name its source files, and seldom the cause."""
    try:
        with libraries_silenced():
            yield
    except RuntimeError as cause:
        raise (MemoryError() if "allocate" in str(cause) else error) from cause


def opened(path: Path, io: str) -> Any:
    """A reader that has read the header."""
    reader = sitk.ImageFileReader()
    reader.SetImageIO(f"{io}ImageIO")
    reader.SetFileName(str(path))
    with _quietly(FormatError(f"{path.name} is cut off, damaged, or of a kind that ITK lacks")):
        reader.ReadImageInformation()
    return reader


def shape_and_itemsize(reader: Any) -> tuple[Index, int]:
    """The bytes of a cell include all its channels."""
    itemsize = sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
    return reader.GetSize(), itemsize * reader.GetNumberOfComponents()


def affine_of(reader: Any) -> Array:
    steps = np.reshape(reader.GetDirection(), (reader.GetDimension(), -1)) * reader.GetSpacing()
    return np.column_stack([steps, reader.GetOrigin()])


def read_cells(reader: Any) -> Array:
    """With any channels last."""
    with _quietly(FormatError(f"{Path(reader.GetFileName()).name} is cut off or damaged")):
        data: Array = sitk.GetArrayFromImage(reader.Execute()).T
    return np.moveaxis(data, 0, -1) if data.ndim > reader.GetDimension() else data


def write_cells(path: Path, io: str, data: Array, affine: Array, keys: dict[str, str]) -> None:
    """`affine` has a row for each axis but the channels. The keys go into a MetaImage's header."""
    has_channels = data.ndim > len(affine)
    data = (np.moveaxis(data, -1, 0) if has_channels else data).T
    with encoding():
        image = sitk.GetImageFromArray(data.astype(data.dtype.name, copy=False), has_channels)
    sides = np.linalg.norm(affine[:, :-1], axis=0)
    with _quietly(OSError("it could not be written; is the disk full?")):
        image.SetSpacing(sides.tolist())
        image.SetDirection((affine[:, :-1] / sides).ravel().tolist())
        image.SetOrigin(affine[:, -1].tolist())
        for key in keys.keys() - {"CompressedData"}:
            image.SetMetaData(key, keys[key])
        sitk.WriteImage(image, str(path), "CompressedData" in keys, imageIO=f"{io}ImageIO")
