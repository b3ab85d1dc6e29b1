"""What CF's attributes say of a variable's numbers: which are missing, and how they are packed."""

import math
from dataclasses import replace

import numpy as np

from floodplane._raster.records import Coding
from floodplane._raster.units import symbol_of
from floodplane._raster.variable import Attributes, Variable
from floodplane._types import Array, DType

OF_MISSING = ("_FillValue", "missing_value", "nodata", "nodatavals")
OF_RANGE = ("valid_range", "valid_min", "valid_max")
OF_PACKING = ("scale_factor", "add_offset", "scales", "offsets", "_Unsigned")
OF_STATISTICS = ("actual_range", "STATISTICS_")


def dtype_of(variable: Variable) -> DType:
    """Return the dtype to view its cells as. Classic NetCDF marks the ones that are unsigned."""
    return _unsigned(variable.dtype, variable.attrs)


def _unsigned(dtype: DType, attrs: Attributes) -> DType:
    is_marked = str(attrs.get("_Unsigned")).lower() == "true" and dtype.kind == "i"
    return np.dtype(dtype.str.replace("i", "u")) if is_marked else dtype


def coding_of(variable: Variable) -> Coding:
    """Describe its numbers as they are. If xarray has decoded them, missing cells are NaN."""
    attrs, encoding = variable.attrs, variable.encoding
    packed = np.dtype(encoding.get("dtype") or variable.dtype)
    is_unsigned = _unsigned(packed, encoding | attrs) != packed

    def stored(name: str) -> list[float]:
        turn = 1 << 8 * packed.itemsize if is_unsigned else 0
        return [number + turn if number < 0 else number for number in numbers_in(attrs, name)]

    nodata = [number for name in OF_MISSING if name in attrs for number in stored(name)]
    if variable.dtype.kind == "f" and any(encoding.get(name) is not None for name in OF_MISSING):
        nodata.append(math.nan)
    unit = symbol_of(str(attrs.get("units", "")))
    coding = Coding(tuple(dict.fromkeys(nodata)) or None, None, *_packing(attrs), unit=unit)
    if attrs.keys().isdisjoint(OF_RANGE):
        return coding
    bounds = stored("valid_range") or [
        *(stored("valid_min") or [-math.inf]),
        *(stored("valid_max") or [math.inf]),
    ]
    if len(bounds) == 2 and any(map(math.isfinite, bounds)):
        return replace(coding, valid=_valid_range(variable, coding, packed, bounds))
    return coding


def _valid_range(
    variable: Variable, coding: Coding, packed: DType, bounds: list[float]
) -> tuple[float, float]:
    """CF gives the range in packed numbers, but floats beside packed integers are real ones."""
    ends, decoded = np.array(bounds), Coding(None, None, *_packing(variable.encoding))
    are_floats = any(isinstance(end, float) and math.isfinite(end) for end in bounds)
    if coding.is_scaled and are_floats and packed.kind != "f":
        ends = np.rint(coding.stored(ends))
    elif decoded.is_scaled and packed.kind == "f":
        ends = decoded.real(ends)
    elif decoded.is_scaled and not are_floats:
        ends = decoded.real(ends + np.array([-0.5, 0.5]))
    low, high = sorted(ends.tolist())
    return low, high


def numbers_in(attrs: Attributes, name: str) -> list[float]:
    """List an attribute's numbers. Text has none."""
    if name not in attrs:
        return []
    items = np.ravel(attrs[name])
    return items.tolist() if items.dtype.kind in "iuf" else []


def _packing(attrs: Attributes) -> tuple[float | np.float32, float | np.float32]:
    slope = np.ravel(attrs["scale_factor"])[0] if numbers_in(attrs, "scale_factor") else 1
    intercept = np.ravel(attrs["add_offset"])[0] if numbers_in(attrs, "add_offset") else 0
    return slope, intercept


def unpacked(coordinate: Variable) -> Array:
    """Read a coordinate's values, and apply its scale if it has one."""
    coding, stored = coding_of(coordinate), np.asarray(coordinate.values)
    if coding.is_scaled and stored.dtype.kind in "iuf":
        return replace(coding, valid=None).real(stored.view(dtype_of(coordinate)))
    return stored


def as_floats(coordinate: Variable) -> Array:
    """Read a coordinate's real numbers, with NaN for those that are marked as missing."""
    # A valid range is left out, since files give -180 to 180 for longitudes that reach 360.
    coding = replace(coding_of(coordinate), valid=None)
    return coding.real(np.asarray(coordinate.values).view(dtype_of(coordinate)))
