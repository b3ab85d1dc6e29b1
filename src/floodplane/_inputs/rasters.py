"""What the adapters for a Raster and a DataArray share: second arrays, running, and the result.

Functions that are given to `RasterData.each` and `RasterData.map` see one block at a time, so the
same code serves a file in memory and one that streams.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from floodplane import _run
from floodplane._chunked import schedulers
from floodplane._chunked.lazy import Lazy
from floodplane._engine.arguments import as_dask, as_mask, is_data_array
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border, GridOptions
from floodplane._engine.operation import Operation
from floodplane._engine.seeds import Seeds
from floodplane._engine.ways import Sides
from floodplane._errors import ArgumentError, Keyword, NeedsWholeSlices
from floodplane._inputs import lengths, sizes
from floodplane._inputs.arrays import Input, Result
from floodplane._inputs.data_arrays import as_plain_result
from floodplane._public.raster import Raster, unwrapped
from floodplane._raster import data_arrays
from floodplane._raster.chains import as_next_step
from floodplane._raster.channels import with_channel_axis
from floodplane._raster.effect import Effect
from floodplane._raster.grids import connected_axes, on_grid_of, with_chosen_axes
from floodplane._raster.heights import measured
from floodplane._raster.masks import as_bools
from floodplane._raster.raster_data import RasterData, as_operand, in_memory, made_from
from floodplane._raster.records import Coding
from floodplane._types import Array, Mask

Prepare = Callable[[RasterData], Array]


class RasterInput(Input, ABC):
    """An image whose cells have a meaning. They are prepared when they are first wanted."""

    def __init__(
        self,
        given: object,
        grid: GridOptions,
        out: Array | None,
        channel_axis: int | str | None = None,
    ) -> None:
        self._prepared: Cells | None = None
        self._image = self._original = _record_of(given, out, channel_axis)
        self._plain_dtype = given.dtype if is_data_array(given) else None
        self._seconds: list[RasterData] = []
        self._is_weighed = False
        self._target, self.out = out, None  # a DataArray's result is copied into `out` at the end
        self.is_file = self._image.source.path is not None
        self.axes, self.wrap = connected_axes(self._image, grid.axes, grid.wrap)
        self._image = with_chosen_axes(self._image, self.axes)
        self.grid = grid._replace(axes=self.axes, wrap=self.wrap)

    @property
    def image(self) -> RasterData:
        return self._image

    @image.setter
    def image(self, image: RasterData) -> None:
        self._image, self._prepared = image, None

    @abstractmethod
    def prepare(self) -> Cells:
        """Make the engine's cells of the image."""

    @property
    def cells(self) -> Cells:
        if self._prepared is None:
            self._prepared = self.prepare()
        return self._prepared

    def cells_from(self, prepare: Prepare) -> Cells:
        return Cells.of(as_operand(self.image.each(prepare)), None, *self.grid)

    @property
    def rasters(self) -> list[RasterData]:
        """The image, and the second rasters that have been checked."""
        return [self.image, *self._seconds]

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(path for each in self.rasters for path in each.files)

    # The other arguments

    def on_grid(self, name: str, given: object) -> RasterData | Array:
        """Lay a second Raster or array over the image, and remember where it came from."""
        other = on_grid_of(self.image, unwrapped(given), name)
        if isinstance(other, RasterData):
            self._seconds.append(other)
        return other

    def second(self, name: str, given: object, prepare: Prepare) -> Array | Lazy:
        """Make an array on the image's grid of a second Raster. An array is taken as it is."""
        return self.repeated(self.on_grid(name, given), prepare)

    def repeated(self, other: RasterData | Array, prepare: Prepare) -> Array | Lazy:
        """Prepare what `on_grid` gave, and repeat it along the first axes that it lacks."""
        if not isinstance(other, RasterData):
            return other
        return self.image.each(partial(_repeated, prepare), other)

    def unread_mask(self, name: str, given: object) -> Mask | Lazy:
        if is_described_mask(given):
            return self.second(name, given, as_bools)
        return as_mask(name, given, self.image.grid_shape, as_dask)

    def mask(self, name: str, given: object) -> Mask:
        return super().mask(name, as_operand(self.unread_mask(name, given)))

    def border(self, given: object) -> Border | Mask:
        if given is None or isinstance(given, Border):
            return super().border(given)
        return self.mask("border", given)

    def spacing(self, given: object) -> tuple[float, ...]:
        if given is None and self.image.place is not None:
            return super().spacing(lengths.even_sides(self.image))
        is_one = isinstance(given, tuple) and len(given) == 1
        return super().spacing(cast(tuple[float], given)[0] if is_one else given)

    def step_sides(self, given: object) -> Sides:
        uneven = lengths.uneven_sides(self.image) if given is None else None
        return self.spacing(given) if uneven is None else uneven

    def length(self, name: str, given: object, has_own_unit: bool) -> float:
        if has_own_unit or self.image.place is None:
            return super().length(name, given, has_own_unit)
        if isinstance(given, str):
            given = lengths.in_own_unit(self.image.place, name, given)
        return super().length(name, given, has_own_unit) * (1 + lengths.ROUNDING)

    def values_at(self, result: Array, indices: Array) -> Array | None:
        if self.is_streamed and (lazy := as_dask("the result", result)) is not None:
            return np.asarray(schedulers.compute(lazy.vindex[*indices.T]))
        return super().values_at(result, indices)

    def weigh(self) -> None:
        self._is_weighed = sizes.differ(self.image)

    def size_limit(self, given: object) -> int:
        limit = sizes.parse_limit(self.image, given) if isinstance(given, str) else given
        if isinstance(limit, float) and isinstance(given, str):
            self.weigh()
            return math.floor(limit)
        return super().size_limit(limit)

    # Running

    @property
    def is_streamed(self) -> bool:
        return self.is_file and self.image.blocks is not None

    def widest_block(self, axis: int) -> int:
        blocks = self.image.blocks
        return super().widest_block(axis) if blocks is None else max(blocks.blocks[axis])

    def load(self) -> None:
        if not self.is_streamed:
            return
        scheduler = schedulers.current()
        if scheduler.address:
            raise ArgumentError(
                Keyword("scheduler"),
                " is for work from Zarr to Zarr, and this needs the whole input in memory",
            )
        self.image = self.image.loaded()
        self.grid = self.grid._replace(workers=self.grid.workers or scheduler.workers)

    def run(
        self, operation: Operation, starts: Seeds = _run.NOWHERE, arrays: Mapping[str, Array] = {}
    ) -> Array:
        """Run an operation. If it needs whole slices and a file's blocks cut them, load that."""
        try:
            return self._run(operation, starts, arrays)
        except NeedsWholeSlices:
            if not self.is_streamed:
                raise
        self.load()
        return self._run(operation, starts, arrays)

    def _run(self, operation: Operation, starts: Seeds, arrays: Mapping[str, Array]) -> Array:
        if self._is_weighed:
            arrays = {**arrays, "weights": as_operand(sizes.weights(self.image))}
        if self.image.blocks is None:  # they may have been checked while it was lazy
            starts, arrays = in_memory(starts), {name: in_memory(a) for name, a in arrays.items()}
        return _run.run(operation, self.cells, starts, None, arrays)

    # The result

    def finished(self, result: RasterData, is_labels: bool = False) -> Result:
        """Give a result the kind that the image had."""
        result = as_next_step(made_from(result, self._seconds), self.rasters)
        if self._plain_dtype is None:
            return Raster(result)
        return as_plain_result(result, self._original, self._plain_dtype, self._target, is_labels)

    def as_labels(self, labels: Array) -> Result:
        return self.finished(self.image.map(_as_labels, labels), is_labels=True)

    def as_distances(self, distances: Array, are_lengths: bool, are_depths: bool = False) -> Result:
        place = self.image.place
        unit = place.length_unit if place and are_lengths else ""
        return self.finished(self.image.map(partial(_as_distances, unit, are_depths), distances))


def is_described(given: object) -> bool:
    """Tell whether an argument says what its cells mean, as a Raster and a DataArray do."""
    return isinstance(given, Raster) or is_data_array(given)


def is_described_mask(given: object) -> bool:
    """Tell whether an argument is a DataArray of bools or a Raster, any of which is a mask."""
    return isinstance(given, Raster) or (is_data_array(given) and given.dtype == bool)


def _record_of(given: object, out: Array | None, channel_axis: int | str | None) -> RasterData:
    if not isinstance(given, Raster):
        assert is_data_array(given)
        image = data_arrays.as_raster(given, channel_axis)
        if out is not None and image.blocks:
            raise TypeError("out cannot be used with a Dask array, whose result is lazy")
        return image
    if out is not None:
        raise TypeError("a Raster gives a new Raster, and takes no out")
    image = unwrapped(given)
    if channel_axis is None:
        return image
    if image.channel_axis is None:
        image = image.loaded()
    if channel_axis != "none":
        channel_axis = data_arrays.number_of(channel_axis, image.dims)
    return with_channel_axis(image, channel_axis)


def _repeated(prepare: Prepare, block: RasterData, other: RasterData) -> Array:
    made = prepare(other)
    shape = (*block.grid_shape, *made.shape[len(other.grid_shape) :])
    if made.shape == shape:
        return made
    repeated = np.broadcast_to(made, shape)
    if isinstance(made, np.ma.MaskedArray):
        return np.ma.MaskedArray(repeated, np.broadcast_to(np.ma.getmaskarray(made), shape))
    return repeated


def _as_labels(block: RasterData, labels: Array) -> RasterData:
    return block.new_quantity(labels, Coding(), effect=Effect(_is_labelled, (labels,)))


def _is_labelled(labels: Array) -> Mask:
    return labels.astype(bool)


def _as_distances(unit: str, are_depths: bool, block: RasterData, distances: Array) -> RasterData:
    is_measured = distances < math.inf
    if are_depths:
        is_measured &= distances > 0
    return measured(block, distances, is_measured, unit)
