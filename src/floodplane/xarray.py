"""Importing this gives every xarray DataArray the array functions, as `array.floodplane`."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import floodplane as fp
from floodplane._engine.arguments import as_dask
from floodplane._engine.labelled import OF_MISSING, OF_QUANTITY, OF_STATISTICS, missing_values
from floodplane._engine.numbers import per_channel
from floodplane._types import Array

__all__: list[str] = []


@xr.register_dataarray_accessor("floodplane")  # type: ignore[no-untyped-call]
class _Accessor:
    """Each method is the function of its name, with this array for its first argument.

    Dimensions may be given by name, a seed as a dict of coordinates, and masks as DataArrays. The
    declared missing value is nodata. The result keeps the coordinates, the attributes and the CRS.
    """

    def __init__(self, array: xr.DataArray) -> None:
        self._array = array

    def flood(self, seeds: Any, **options: Any) -> xr.DataArray:
        return _Call(self._array, seeds=seeds, **options).derived(fp.flood)

    def fill(self, seeds: Any, value: Any, **options: Any) -> xr.DataArray:
        return _Call(self._array, seeds=seeds, value=value, **options).edited(fp.fill)

    def fill_holes(self, **options: Any) -> xr.DataArray:
        return self._on_background(options).edited(fp.fill_holes)

    def fill_label_holes(self, **options: Any) -> xr.DataArray:
        return self._on_background(options).edited(fp.fill_label_holes)

    def clear_border(self, **options: Any) -> xr.DataArray:
        return self._on_background(options).edited(fp.clear_border)

    def fill_depressions(self, **options: Any) -> xr.DataArray:
        return _Call(self._array, **options).edited(fp.fill_depressions)

    def flood_region(self, seeds: Any, **options: Any) -> fp.Region:
        region: fp.Region = _Call(self._array, seeds=seeds, **options).run(fp.flood_region)
        return region

    def label(self, **options: Any) -> xr.DataArray:
        return self._on_background(options).derived(fp.label)

    def measure(self, **options: Any) -> dict[str, Array]:
        return dict(self._on_background(options).run(fp.measure))

    def remove_small(self, max_size: int, **options: Any) -> xr.DataArray:
        return self._on_background(options | {"max_size": max_size}).edited(fp.remove_small)

    def keep_largest(self, count: int = 1, **options: Any) -> xr.DataArray:
        return self._on_background(options | {"count": count}).edited(fp.keep_largest)

    def sieve(self, max_size: int, **options: Any) -> xr.DataArray:
        return _Call(self._array, max_size=max_size, **options).edited(fp.sieve)

    def flood_level(self, seeds: Any, **options: Any) -> xr.DataArray:
        call = _Call(self._array, seeds=seeds, **options)
        return call.derived(fp.flood_level, keep=("units", "scale_factor", "add_offset"))

    def reconstruct(self, mask: Any, **options: Any) -> xr.DataArray:
        """This array is the marker, and the result is like the mask."""
        if not isinstance(mask, xr.DataArray):
            mask = self._array.copy(deep=False, data=mask).drop_attrs(deep=False).drop_encoding()
        marker = _with_nodata(
            _aligned("the marker", self._array, mask), missing_values(self._array)
        )
        return _Call(mask, **options).edited(partial(fp.reconstruct, marker))

    def _on_background(self, options: dict[str, Any]) -> "_Call":
        return _Call(self._array, **{"background": 0} | options)


class _Call:
    """A method's arguments, as the plain functions take them."""

    def __init__(self, array: xr.DataArray, /, **options: Any) -> None:
        if "out" in options:
            raise TypeError("the accessor returns a new DataArray, and takes no out")
        self._array, self._options = array, options
        self._channels: list[Hashable] = []
        if (axis := options.get("channel_axis")) is not None:
            options["channel_axis"] = axis = _number_of(axis, array.dims)
            self._channels = [array.dims[axis]]
        self._cells = array.isel(dict.fromkeys(self._channels, 0), drop=True)
        for name in ("axes", "wrap"):
            if (axes := options.get(name)) is not None:
                listed = [axes] if isinstance(axes, str) or not np.iterable(axes) else axes
                options[name] = [_number_of(axis, self._cells.dims) for axis in listed]
        for name in options.keys() & {"seeds", "where", "border"}:
            if isinstance(options[name], xr.DataArray):
                options[name] = _aligned(name, options[name], self._cells).data
        seeds = options.get("seeds")
        points = [seeds] if isinstance(seeds, Mapping) else seeds
        if isinstance(points, list | tuple) and points and isinstance(points[0], Mapping):
            options["seeds"] = np.concatenate([self._indices(point) for point in points])

    def run(self, function: Callable[..., Any]) -> Any:
        array, options = self._array, self._options
        values = [] if options.get("nodata") is not None else missing_values(array)
        if (background := options.get("background")) is not None:
            # As in masks that are saved with nodata 0.
            values = [v for v in values if not _is(v, *per_channel("background", background, None))]
        return function(_with_nodata(array, values, self._channels), **options)

    def edited(self, function: Callable[..., Any]) -> xr.DataArray:
        """The result of a function that changes some of the cells."""
        return self._array.copy(deep=False, data=_unmasked(self.run(function)))

    def derived(self, function: Callable[..., Any], keep: tuple[str, ...] = ()) -> xr.DataArray:
        """The result of a function that gives a new quantity."""
        result = self._cells.copy(deep=False, data=_unmasked(self.run(function)))
        untrue = {*OF_MISSING, *OF_QUANTITY}.difference(keep)
        result.attrs = {
            key: value
            for key, value in result.attrs.items()
            if key not in untrue and not str(key).startswith(OF_STATISTICS)
        }
        result.encoding = {k: v for k, v in result.encoding.items() if k == "grid_mapping"}
        return result

    def _indices(self, point: Mapping[Hashable, Any]) -> Any:
        """A point's cell, in every slice that stands alone and that the point does not choose."""
        cells, axes = self._cells, self._options.get("axes") or range(self._cells.ndim)
        needed = [cells.dims[axis] for axis in axes]
        if not set(needed) <= set(point) <= set(cells.dims):
            raise ValueError(f"the seed {point} must give {needed}, and no more than {cells.dims}")
        along = [
            [_nearest(cells[d], point[d])] if d in point else range(cells.sizes[d])
            for d in cells.dims
        ]
        return np.stack(np.meshgrid(*along), -1).reshape(-1, cells.ndim)


def _with_nodata(array: xr.DataArray, values: list[float], channels: Sequence[Any] = ()) -> Any:
    """The array's data, masked where all the channels hold a missing value."""
    if not values:
        return array.data
    missing = (array.isin(values) | array.isnull()).all(channels)
    missing = missing.broadcast_like(array).transpose(*array.dims)
    return _masked_arrays(array.data).masked_array(array.data, missing.data)


def _is(one: float, other: float) -> bool:
    return one == other or (one != one and other != other)


def _number_of(axis: Any, dims: tuple[Hashable, ...]) -> Any:
    if not isinstance(axis, str):
        return axis
    if axis not in dims:
        raise ValueError(f"there is no dimension {axis!r} among {dims}")
    return dims.index(axis)


def _aligned(name: str, other: xr.DataArray, cells: xr.DataArray) -> xr.DataArray:
    """Another array in the cells' order, and repeated along the dimensions that it lacks."""
    if not set(other.dims) <= set(cells.dims):
        raise ValueError(f"{name} has dimensions {other.dims}, but the cells have {cells.dims}")
    try:
        xr.align(other, cells, join="exact", copy=False)
    except ValueError as error:
        raise ValueError(
            f"{name} has other coordinates than the array ({error}); "
            f"put it on the same grid first, as in {name}.reindex_like(array, method='nearest')"
        ) from error
    return other.broadcast_like(cells).transpose(*cells.dims)


def _nearest(coordinate: xr.DataArray, value: Any) -> int:
    """The index of the cell that a coordinate lies in. Names and times must match exactly."""
    labels = coordinate.values
    if labels.dtype.kind not in "iuf":
        numbers = xr.DataArray(np.arange(len(labels)), coords={coordinate.name: labels})
        return int(numbers.sel({coordinate.name: value}).item())
    distances = abs(labels.astype(float) - float(value))
    index = int(distances.argmin())
    steps = abs(np.diff(labels[max(index - 1, 0) : index + 2].astype(float)))
    if not distances[index] <= steps.max(initial=0) / 2:
        raise IndexError(
            f"the seed's {coordinate.name}={value} is outside the array, "
            f"whose cells are centred from {labels.min()} to {labels.max()}"
        )
    return index


def _masked_arrays(data: Any) -> Any:
    if as_dask("the array", data) is None:
        return np.ma
    import dask.array

    return dask.array.ma


def _unmasked(data: Any) -> Any:
    return _masked_arrays(data).getdata(data)
