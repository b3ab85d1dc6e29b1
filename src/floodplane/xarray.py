"""Importing this module gives every xarray DataArray the functions, as ``array.floodplane``."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

import floodplane as fp
from floodplane._inputs.data_arrays import stored_numbers
from floodplane._public.raster import unwrapped
from floodplane._raster.cf_numbers import OF_MISSING, OF_PACKING, OF_RANGE, OF_STATISTICS
from floodplane._raster.data_arrays import as_raster, without_channels
from floodplane._raster.missing import fits

__all__: list[str] = []

# What `to_netcdf` and rioxarray's `to_raster` go by to turn floats back into a file's integers.
_OF_STORAGE = ("dtype", "rasterio_dtype", *OF_PACKING)


@xr.register_dataarray_accessor("floodplane")  # type: ignore[no-untyped-call]
class _Accessor:
    """Each method calls the function of the same name, with the array as its first argument.

    Dimensions may be given by name, a seed as a dict of coordinates, and masks as DataArrays. A
    result that has the array's shape is a DataArray with its coordinates.
    """

    def __init__(self, array: xr.DataArray) -> None:
        self._array = array

    def fill(self, seeds: object, value: object, **options: Any) -> xr.DataArray:
        """Paint the cells that can be reached from the seeds, as `floodplane.fill` does."""
        raster = _as_raster(self._array, options)
        result = fp.fill(raster, seeds, value, **options)  # type: ignore[call-overload]
        return _edited(self._array, raster, result, not _packs(self._array, value))

    def reconstruct(self, mask: object, **options: Any) -> xr.DataArray:
        """Spread this array's values under or above a mask, as `floodplane.reconstruct` does."""
        if not isinstance(mask, xr.DataArray):
            mask = self._array.copy(deep=False, data=mask).drop_attrs(deep=False).drop_encoding()
        raster = _as_raster(mask, options)
        return _edited(mask, raster, fp.reconstruct(self._array, raster, **options), True)


def _method(function: Callable[..., object]) -> Callable[..., object]:
    def method(self: _Accessor, *arguments: object, **options: object) -> object:
        array, raster = self._array, _as_raster(self._array, options)
        result = function(raster, *arguments, **options)
        if isinstance(result, fp.Table) and isinstance(result.labels, fp.Raster):
            result.labels = _new_quantity(array, raster, result.labels)  # type: ignore[assignment]
        if not isinstance(result, fp.Raster):
            return result
        if unwrapped(result).source.is_new:
            return _new_quantity(array, raster, result)
        may_not_pack = bool(options.get("drain")) or not _packs(array, options.get("value"))
        return _edited(array, raster, result, may_not_pack)

    method.__name__, method.__doc__ = function.__name__, function.__doc__
    return method


for _name in fp.__all__:
    if _name.islower() and _name != "open" and not hasattr(_Accessor, _name):
        setattr(_Accessor, _name, _method(getattr(fp, _name)))


def _as_raster(array: xr.DataArray, options: dict[str, Any]) -> fp.Raster:
    """Take a DataArray for a Raster. Any `channel_axis` among the options is used up."""
    if options.pop("out", None) is not None:
        raise TypeError("the accessor returns a new DataArray, and takes no out")
    return fp.Raster(as_raster(array, options.pop("channel_axis", None)))


def _new_quantity(array: xr.DataArray, given: fp.Raster, made: fp.Raster) -> xr.DataArray:
    """Make a DataArray that has only the coordinates and the coordinate system of another."""
    raster, result = unwrapped(given), unwrapped(made)
    new = without_channels(array, raster).copy(deep=False, data=stored_numbers(result, array.dtype))
    new.attrs, new.encoding = (
        {key: value for key, value in said.items() if key == "grid_mapping"}
        for said in (array.attrs, array.encoding)
    )
    if unit := result.coding.unit:
        new.attrs["units"] = array.attrs.get("units", unit) if unit == raster.coding.unit else unit
    return new


def _edited(
    array: xr.DataArray, given: fp.Raster, made: fp.Raster, may_not_pack: bool
) -> xr.DataArray:
    """Make a DataArray like another, less the attributes that an edit has made untrue."""
    raster, result = unwrapped(given), unwrapped(made)
    edited = array.copy(deep=False, data=stored_numbers(result, array.dtype))
    untrue: list[str] = []
    if raster.coding.is_scaled != result.coding.is_scaled:
        untrue += OF_PACKING
    if has_other_marker := str(result.coding.nodata) != str(raster.coding.nodata):
        untrue += (*OF_MISSING, *OF_RANGE)
    edited.attrs = {
        key: value
        for key, value in array.attrs.items()
        if key not in untrue and not str(key).startswith(OF_STATISTICS)
    }
    if has_other_marker and result.coding.marker is not None:
        edited.attrs["_FillValue"] = edited.dtype.type(result.coding.marker)
    if has_other_marker or may_not_pack:
        untrue = [*_OF_STORAGE, *OF_MISSING] if has_other_marker else [*_OF_STORAGE]
        edited.encoding = {key: value for key, value in array.encoding.items() if key not in untrue}
    return edited


def _packs(array: xr.DataArray, value: Any) -> bool:
    """Tell whether a decoded array's file could hold a value, and not take it for missing."""
    said = array.encoding
    dtype = np.dtype(said.get("dtype") or said.get("rasterio_dtype") or array.dtype)
    if value is None or isinstance(value, str) or dtype.kind == "f":
        return True
    stored = (np.ravel(value) - said.get("add_offset", 0)) / said.get("scale_factor", 1)
    steps = np.rint(stored := stored[stored == stored])
    is_exact = np.allclose(stored, steps, rtol=0, atol=0.01) and all(fits(n, dtype) for n in steps)
    return is_exact and said.get("_FillValue") not in steps
