"""What xarray and the CF conventions read from an array: names, coordinates and missing values."""

import base64
import contextlib
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from floodplane._engine.labelled import OF_MISSING, OF_QUANTITY, OF_STATISTICS
from floodplane._io.formats.zarr.access import array_at, run
from floodplane._io.formats.zarr.codecs import is_pickled
from floodplane._io.registry import ZARR
from floodplane._raster.raster import Position

NAMES = "_ARRAY_DIMENSIONS"  # where Zarr v2 keeps dimension names


def names_of(array: Any) -> tuple[Any, ...] | None:
    names = getattr(array.metadata, "dimension_names", None) or array.attrs.get(NAMES)
    return tuple(names) if isinstance(names, list | tuple) and len(names) == array.ndim else None


def missing_value(array: Any) -> float | None:
    for key in OF_MISSING:
        value = array.attrs.get(key)
        if isinstance(value, list) and value:
            value = value[0]
        with contextlib.suppress(ValueError, OverflowError, struct.error):  # no cell can hold it
            if key == "_FillValue" and isinstance(value, str):
                (value,) = struct.unpack("<d", base64.b64decode(value))
            if isinstance(value, int | float) and (array.dtype.kind == "f" or value == int(value)):
                return array.dtype.type(value).item()  # type: ignore[no-any-return]
    # An array that began as zeros or ones has that for its fill value, and means nothing by it.
    fill = array.metadata.fill_value
    return None if fill is None or fill in (0, 1) else np.asarray(fill).item()


def declaring(missing: float, dtype: np.dtype[Any]) -> dict[str, Any]:
    """The attributes by which Zarr v3 has a missing value. In v2 it is the fill value."""
    if dtype.kind == "f":
        return {"_FillValue": base64.b64encode(struct.pack("<d", missing)).decode()}
    return {"_FillValue": dtype.type(missing).item()}


def still_true(array: Any, same_quantity: bool, same_missing: bool) -> dict[str, Any]:
    """Those of an array's attributes that hold for a result, without the dimension names."""
    untrue = (NAMES, *OF_QUANTITY * (not same_quantity), *OF_MISSING * (not same_missing))
    return {
        key: value
        for key, value in array.attrs.items()
        if key not in untrue and not key.startswith(OF_STATISTICS)
    }


def coordinates(folder: Path, array: Any) -> dict[int, Any]:
    """For each axis that has one, the array beside this one that gives its coordinates."""
    found = {}
    for axis, name in enumerate((ZARR.is_folder(folder.parent) and names_of(array)) or ()):
        if isinstance(name, str) and name.isidentifier() and name != folder.name:
            node = array_at(folder.with_name(name))
            if node and node.shape == (array.shape[axis],) and not is_pickled(node):
                found[axis] = node
    return found


def position(along: Sequence[Any]) -> Position | None:
    """By the ends of the axes' coordinates. The last axis is x, which comes first, as on a map."""
    if not along or any(each.dtype.kind not in "iuf" or each.shape[0] < 2 for each in along):
        return None
    try:
        first, last = np.array([[run(each.getitem(i)) for each in along] for i in (0, -1)], float)
    except (ValueError, RuntimeError, OSError):  # the cells are no worse for damaged coordinates
        return None
    steps = (last - first) / [each.shape[0] - 1 for each in along]
    affine = np.column_stack([np.diag(steps), first])[::-1]
    return Position(affine) if np.isfinite(affine).all() else None
