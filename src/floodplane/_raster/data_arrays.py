"""From xarray's DataArrays to rasters and back, by the CF conventions and by rioxarray's.

NetCDF files and CF stores are described by the same rules, through `Variable`.
"""

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, SupportsIndex, TypeVar

import numpy as np

from floodplane._chunked.lazy import of_array
from floodplane._color.model import Colors
from floodplane._engine.arguments import as_dask, normalize_axes, whole_number
from floodplane._engine.cells import stand_in
from floodplane._engine.numbers import numbers_of
from floodplane._raster import geodesy
from floodplane._raster.cf_axes import axes_of, role_key, with_coordinates
from floodplane._raster.cf_coordinates import coordinates_of, references_to, scalar
from floodplane._raster.cf_grids import located
from floodplane._raster.cf_numbers import OF_MISSING, OF_PACKING, OF_RANGE, coding_of, dtype_of
from floodplane._raster.place import Place
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes, Coding, Look
from floodplane._raster.source import Source
from floodplane._raster.units import symbol_of
from floodplane._raster.variable import GRID, Variable
from floodplane._types import ArrayLike, Box

if TYPE_CHECKING:
    from xarray import DataArray

T = TypeVar("T")

# NetCDF has this in floats that were never written, and xarray leaves it there.
_DEFAULT_FILL = 9.969209968386869e36


def described(variable: Variable) -> tuple[Axes, Coding, Place | None]:
    """Make a variable's records, without reading any of its cells."""
    (axes, place), coding = located(variable), coding_of(variable)
    if place and place.is_map and not coding.unit and (unit := geodesy.height_unit(place.system)):
        coding = replace(coding, unit=symbol_of(unit))
    return with_coordinates(axes, variable, place), coding, place


def as_raster(array: "DataArray", channel_axis: SupportsIndex | str | None = None) -> RasterData:
    """Wrap a DataArray, which becomes the header. The raster is lazy if it holds a Dask array."""
    variable = _still_true(Variable.of(array))
    axes, coding, place = described(variable)
    numbers_of(dtype := dtype_of(variable))
    look = Look()
    if channel_axis is not None:
        axis = whole_number("channel_axis", number_of(channel_axis, axes.names))
        (axis,) = normalize_axes("channel_axis", [axis], array.ndim)
        place = None if place and axes.roles[axis] in place.axes else place
        axes = axes if axes.channel is None else axes.with_role(axes.channel, "s")
        axes = axes.with_role(axis, "c")
    elif "c" in axes.roles:
        look = Look(Colors.usual(dtype, array.shape[axes.roles.index("c")]))
    data = as_dask("the image", array)
    if _has_default_fill(variable, is_lazy=data is not None):
        coding = replace(coding, nodata=(*(coding.nodata or ()), _DEFAULT_FILL))
    if data is None:
        cells = np.asarray(array.values).view(dtype)
        return RasterData(cells, axes, coding, place, look, Source(array))
    like = RasterData(stand_in(array.shape, dtype), axes, coding, place, look, Source(array))
    data = data if axes.channel is None else np.moveaxis(data, axes.channel, -1)
    block = partial(_block, replace(like.shrunk(), source=Source()))
    lazy = of_array(data, data.chunks[: len(like.grid_shape)]).with_boxes(block)
    return replace(like, blocks=lazy)


def _still_true(variable: Variable) -> Variable:
    """Drop the attributes that arithmetic may have made untrue.

    xarray hands attributes on to a result, but not the encoding. So with the encoding there, the
    numbers are still those of a file.
    """
    untrue: tuple[str, ...] = ()
    if variable.dtype.kind == "b":
        untrue = (*OF_MISSING, *OF_RANGE, *OF_PACKING, "units")
    elif not variable.encoding.keys() & {"dtype", "rasterio_dtype"}:
        untrue = OF_RANGE if variable.dtype.kind in "iu" else (*OF_RANGE, *OF_PACKING)
    if variable.attrs.keys().isdisjoint(untrue):
        return variable
    return replace(variable, attrs={k: v for k, v in variable.attrs.items() if k not in untrue})


def _has_default_fill(variable: Variable, is_lazy: bool) -> bool:
    """Tell whether it is floats from a NetCDF file, some of which may never have been written."""
    said = variable.encoding | variable.attrs
    if "original_shape" not in said or "_FillValue" in said or variable.dtype.char not in "fd":
        return False
    return is_lazy or bool((np.asarray(variable.values) == _DEFAULT_FILL).any())


def as_data_array(values: ArrayLike, raster: RasterData) -> "DataArray":
    """Label a raster's real numbers, which have NaN where cells are missing, for xarray."""
    import xarray as xr

    dims = raster.dims
    coords = _without_bounds(coordinates_of(raster.axes, raster.place, dims))
    told = axes_of(Variable("", dims, values, {}, coords)).roles
    if told != raster.axes.roles:
        marks = dict(zip(map(role_key, dims), raster.axes.roles, strict=True))
        coords.setdefault(GRID, scalar(GRID, {})).attrs.update(marks)
    labels = {name: (each.dims, each.values, each.attrs) for name, each in coords.items()}
    for dim, each in zip(dims, raster.axes.coordinates, strict=False):
        if each and (decoded := each.decoded()) is not each.values:
            attrs = {k: v for k, v in each.attrs.items() if k not in ("units", "calendar")}
            labels[dim] = (dim,), decoded, attrs
    unit = raster.coding.unit
    array = xr.DataArray(values, labels, dims, attrs={"units": unit} if unit else {})
    array.encoding = references_to(coords)
    if array.dtype.kind == "f" and raster.may_be_missing:
        array.encoding["_FillValue"] = math.nan
    return array


def _without_bounds(coords: dict[str, Variable]) -> dict[str, Variable]:
    """Split each variable of bounds in two, since a DataArray has no axis for their ends."""
    for coordinate in list(coords.values()):
        if name := coordinate.attrs.pop("bounds", None):
            for end, values in enumerate(coords.pop(name).values.T):
                coords[f"{name}_{end}"] = Variable(f"{name}_{end}", coordinate.dims, values, {})
    return coords


def _block(like: RasterData, data: ArrayLike, box: Box) -> RasterData:
    data = np.asarray(data).view(like.data.dtype)
    data = data if like.channel_axis is None else np.moveaxis(data, -1, like.channel_axis)
    return replace(like, data=data, offset=tuple(span.start for span in box))


def number_of(axis: T | str, dims: tuple[str, ...]) -> T | int:
    """Return the number of an axis that may be given by its name."""
    if not isinstance(axis, str):
        return axis
    if axis not in dims:
        raise ValueError(f"there is no dimension {axis!r} among {dims}")
    return dims.index(axis)


def without_channels(array: "DataArray", raster: RasterData) -> "DataArray":
    """Drop from a DataArray the dimension that its raster has for channels, if any."""
    if raster.channel_axis is None:
        return array
    return array.isel({array.dims[raster.channel_axis]: 0}, drop=True)


def aligned(name: str, other: "DataArray", cells: "DataArray") -> "DataArray":
    """Put another DataArray in the cells' order, and repeat it along the axes that it lacks."""
    import xarray as xr

    if not (set(other.dims) & set(cells.dims)) and other.shape == cells.shape:
        return other  # with no name in common, only position is left to go by
    extra = [dim for dim in other.dims if dim not in cells.dims]
    if len(extra) > (1 if name == "intensity" else 0):
        raise ValueError(f"{name} has dimensions {other.dims}, but the cells have {cells.dims}")
    try:
        xr.align(other, cells, join="exact", copy=False)
    except ValueError as error:
        raise ValueError(
            f"{name} has other coordinates than the array ({error}); "
            f"put it on the same grid first, as in {name}.reindex_like(array, method='nearest')"
        ) from error
    if other.dims == (*cells.dims, *extra) and cells.coords.keys() <= other.coords.keys():
        return other
    return other.broadcast_like(cells).transpose(*cells.dims, *extra).assign_attrs(other.attrs)
