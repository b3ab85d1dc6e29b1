"""The forms of seeds that only a Raster or a DataArray has."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from floodplane._caching import cached_property
from floodplane._chunked.lazy import Lazy
from floodplane._engine.arguments import is_data_array
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border
from floodplane._engine.seeds import Seeds, check_seeds
from floodplane._errors import ArgumentError, Keyword
from floodplane._inputs.rasters import RasterInput, is_described_mask
from floodplane._public.raster import Raster
from floodplane._raster.masks import as_bools
from floodplane._raster.missing import voids
from floodplane._raster.raster_data import RasterData, as_operand
from floodplane._raster.samples import as_codes, by_index
from floodplane._types import Array, Index, Mask

if TYPE_CHECKING:
    from xarray import DataArray


# A label that was stored with a scale comes back this near to a whole number.
LABEL_ROUNDING = 0.02


@dataclass
class Starts:
    each: list[object]
    """Seeds in the forms that an array takes, or lazy masks. The floods from these are joined."""
    crosses_nodata: bool

    @staticmethod
    def of(given: RasterInput, seeds: object) -> "Starts":
        """Sort seeds that may also be "nodata", a dict of coordinates, or a list of kinds."""
        image, kinds = given.image, (Border, Raster, Mapping, str)
        listed = [seeds]
        if isinstance(seeds, list) and any(isinstance(each, kinds) for each in seeds):
            listed = seeds
        points: list[Index] = []
        starts: list[object] = []
        crosses_nodata = False
        for each in listed:
            if isinstance(each, str):
                if each != "nodata":
                    raise ValueError(f"the only seeds that have a name are 'nodata', not {each!r}")
                crosses_nodata = True
            elif isinstance(each, Mapping):
                points += _at_coordinates(image, each, given.axes)
            elif is_described_mask(each):
                starts.append(given.unread_mask("seeds", each))
            else:
                starts.append(_planted(image, each, given.axes))
        if points:
            starts.append(np.array(points))
        if crosses_nodata:
            _check_has_nodata(image)
        return Starts(starts or [image.each(voids)], crosses_nodata)

    def checked(self, cells: Cells) -> list[Seeds]:
        return [check_seeds(as_operand(e) if isinstance(e, Lazy) else e, cells) for e in self.each]

    @cached_property
    def points(self) -> Array | None:
        """All the seeds as rows of indices, if they were given so."""
        kinds = tuple, list, np.ndarray
        listed = [np.array(e, copy=None, ndmin=2) for e in self.each if isinstance(e, kinds)]
        if self.crosses_nodata or len(listed) < len(self.each):
            return None
        return None if any(each.dtype == bool for each in listed) else np.concatenate(listed)


def as_plain_seeds(given: RasterInput, seeds: object) -> object:
    """Turn a watershed's seeds into a form that an array takes."""
    if isinstance(seeds, Raster) or is_data_array(seeds):
        other = given.on_grid("seeds", seeds)
        assert isinstance(other, RasterData)
        is_mask = isinstance(seeds, Raster) and _has_one_value(other)
        return as_operand(given.repeated(other, as_bools if is_mask else _as_labels))
    starts = Starts.of(given, seeds)
    if starts.crosses_nodata:
        advice = Keyword("from", "border", "Border()")
        raise ArgumentError(
            "nodata has no label; to start beside it and at the edge, give ", advice
        )
    if len(starts.each) == 1:
        return starts.each[0]
    if starts.points is None:
        raise ValueError("the seeds are of several kinds; give either labels, a mask or points")
    return starts.points


def _has_one_value(seeds: RasterData) -> bool:
    """Tell whether a raster has just one value besides 0, and so is a mask and not one label."""
    first = seeds.find(as_bools)
    return first is None or seeds.find(partial(_is_other, first.samples.ravel())) is None


def _is_other(sample: Array, block: RasterData) -> Mask:
    return np.asarray(as_bools(block) & (block.samples != sample).any(axis=-1))


def _as_labels(block: RasterData) -> Array:
    """Return a block's labels, or a mask whose pieces are to be numbered."""
    block = by_index(block)
    if block.coding.is_mask or block.channel_axis is not None or block.has_symbols:
        return as_bools(block)
    labels = as_codes(block.real())
    if block.missing is not None:
        labels = np.where(block.missing, labels.dtype.type(0), labels)
    if labels.dtype.kind != "f":
        return labels
    whole = np.rint(labels := np.where(np.isnan(labels), 0, labels))
    with np.errstate(invalid="ignore"):
        is_sound = (abs(labels - whole) < LABEL_ROUNDING) & (abs(whole) < np.float64(2**31))
    if not is_sound.all():
        raise ValueError(
            f"the seeds hold {labels[~is_sound][0]:.10g}, but labels in floats must be whole and "
            "below 2^31; store them as integers, or make a mask of them"
        )
    return np.asarray(whole.astype(np.int32))


def _check_has_nodata(image: RasterData) -> None:
    if not (image.may_be_missing or image.data.dtype.kind == "f") or image.find(voids) is None:
        advice = Keyword("from", "border", "Border()")
        raise ArgumentError("it has no nodata or NaN cells to start from; try ", advice)


def in_every_slice(point: Sequence[int], axes: Sequence[int], shape: Index) -> Iterator[Index]:
    """List the cells that have an index along some axes, and any along the others."""
    given = dict(zip(axes, point, strict=True))
    return itertools.product(*([given[a]] if a in given else range(n) for a, n in enumerate(shape)))


def axes_of_seed(image: RasterData, length: int, connected: Sequence[int]) -> Sequence[int] | None:
    """Find the axes that an index of some length runs along: all, the connected ones, or space."""
    if length == len(every := range(len(image.grid_shape))):
        return every
    space = [axis for axis in every if axis not in image.series_axes]
    choices: list[Sequence[int]] = [sorted(connected), space, image.placed_axes]
    return next((axes for axes in choices if len(axes) == length), None)


def _planted(image: RasterData, seeds: object, connected: Sequence[int]) -> object:
    """Repeat in every slice an index that leaves out the axes along which slices stand alone."""
    if not isinstance(seeds, (tuple, list, np.ndarray)):
        return seeds
    if (points := np.array(seeds, copy=None, ndmin=2)).ndim > 2:
        return seeds
    axes = axes_of_seed(image, points.shape[1], connected)
    if points.dtype.kind not in "iu" or not axes or len(axes) == len(image.grid_shape):
        return seeds
    shape = image.grid_shape
    return np.array([cell for point in points for cell in in_every_slice(point, axes, shape)])


def _at_coordinates(
    image: RasterData, point: Mapping[str, object], connected: Sequence[int]
) -> Iterator[Index]:
    array, dims = image.source.header, image.without_channels(image.dims)
    if not is_data_array(array):
        raise TypeError("a dict of coordinates is a seed for a DataArray; use raster.index(x, y)")
    needed = [dims[axis] for axis in connected]
    if not set(needed) <= set(point) <= set(dims):
        raise ValueError(f"the seed {point} must give {needed}, and no more than {dims}")
    index = [_nearest(array[dim], value) for dim, value in point.items()]
    return in_every_slice(index, list(map(dims.index, point)), image.grid_shape)


def _nearest(coordinate: "DataArray", value: object) -> int:
    """Find the index of the cell that a coordinate lies in. Names and times must match exactly."""
    labels = coordinate.values
    if labels.dtype.kind not in "iuf":
        numbers = coordinate.copy(data=np.arange(len(labels)))
        return int(numbers.sel({coordinate.name: value}).item())
    distances = abs(labels.astype(float) - np.asarray(value, float))
    index = int(distances.argmin())
    steps = abs(np.diff(labels[max(index - 1, 0) : index + 2].astype(float)))
    if not distances[index] <= steps.max(initial=0) / 2:
        raise IndexError(
            f"the seed's {coordinate.name}={value} is outside the array, "
            f"whose cells are centred from {labels.min()} to {labels.max()}"
        )
    return index
