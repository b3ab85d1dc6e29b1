"""A Raster's grid: which axes connect, and whether a second array lies on it."""

from dataclasses import replace
from typing import overload

import numpy as np

from floodplane._engine.arguments import (
    as_any_array,
    axis_tuple,
    is_auto,
    is_data_array,
)
from floodplane._engine.grid import check_is_no_batch, default_axes
from floodplane._errors import ArgumentError, Keyword, count
from floodplane._raster import data_arrays
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import SPACE
from floodplane._types import Array, Index


def connected_axes(raster: RasterData, axes: object, wrap: object) -> tuple[Index, Index]:
    """Settle the connected and the wrapped axes.

    By default the axes of space connect, and longitudes that span the globe wrap.
    """
    shape, roles = raster.grid_shape, raster.grid_roles
    is_usual_wrap = wrap is None or is_auto(wrap)
    wrapped = () if is_usual_wrap else _numbers(raster, "wrap", wrap)
    if axes is None:
        _check_axes_are_known(raster)
        space = [axis for axis, role in enumerate(roles) if role in SPACE]
        connected = default_axes(shape, space or range(len(shape)), wrapped)
    else:
        connected = _numbers(raster, "axes", axes)
    if is_usual_wrap and raster.place and raster.place.spans_the_globe:
        wrapped = tuple(axis for axis in connected if roles[axis] == "x")
    return connected, wrapped


def _check_axes_are_known(raster: RasterData) -> None:
    shape, roles = raster.grid_shape, raster.grid_roles
    if set(roles) == {"?"}:
        check_is_no_batch(shape)
    if _numbered_pages(raster) is not None:
        every = tuple(range(len(shape)))
        raise ArgumentError(
            "its pages are numbered, so they may be a document or a volume; give ",
            Keyword("axes", every),
            " for a volume, or ",
            Keyword("axes", every[-2:]),
            " for each page alone",
        )


def _numbers(raster: RasterData, name: str, axes: object) -> tuple[int, ...]:
    """Number some axes of the grid, which are given by their numbers or their names."""
    dims = raster.without_channels(raster.dims)
    listed = [axes] if isinstance(axes, str) or not np.iterable(axes) else axes
    numbers = axis_tuple(name, [data_arrays.number_of(axis, dims) for axis in listed])
    if not all(-len(dims) <= axis < len(dims) for axis in numbers):
        cause = f" counts from 0 to {len(dims) - 1} in {count(len(dims), 'dimension')}"
        raise ArgumentError(Keyword(name), cause)
    return tuple(axis % len(dims) for axis in numbers)


def with_chosen_axes(raster: RasterData, connected: Index) -> RasterData:
    """Record whether numbered pages were taken for a volume, so that a result says which it is."""
    if (page := _numbered_pages(raster)) is None or raster.blocks:
        return raster
    return replace(raster, axes=raster.axes.with_role(page, "z" if page in connected else "s"))


def _numbered_pages(raster: RasterData) -> int | None:
    roles, names, _ = raster.axes
    page = names.index("page") if "page" in names else None
    return page if page is not None and roles[page] == "?" else None


@overload
def on_grid_of(raster: RasterData, other: RasterData, name: str) -> RasterData: ...
@overload
def on_grid_of(raster: RasterData, other: object, name: str) -> RasterData | Array: ...
def on_grid_of(raster: RasterData, other: object, name: str) -> RasterData | Array:
    """Lay a second raster or DataArray over a raster, or check the shape of a plain array."""
    if is_data_array(other):
        if raster.source.path is None and is_data_array(own := raster.source.header):
            cells = data_arrays.without_channels(own, raster)
            other = data_arrays.aligned(name, other, cells)
            return data_arrays.as_raster(other, -1 if other.ndim > cells.ndim else None)
        other = data_arrays.as_raster(other)
    if isinstance(other, RasterData):
        from floodplane._raster.overlay import laid_over

        return laid_over(raster, other, name)
    array = as_any_array(name, other)
    if array.shape != raster.grid_shape:
        raise ValueError(f"{name} has shape {array.shape}, but the cells have {raster.grid_shape}")
    return array
