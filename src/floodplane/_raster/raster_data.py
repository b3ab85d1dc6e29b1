"""The record behind a Raster: its cells and all that is known of them, in memory or lazy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from floodplane._caching import cached_property
from floodplane._chunked.lazy import Chunks, Lazy, of_array
from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._engine.arguments import as_any_array, as_dask, is_masked
from floodplane._engine.cells import stand_in
from floodplane._errors import shape_text
from floodplane._raster.effect import Effect
from floodplane._raster.place import Place
from floodplane._raster.records import SPACE, Axes, Coding, Look
from floodplane._raster.source import Source
from floodplane._types import Array, Box, Index, Mask

T = TypeVar("T")

_OF_MASK = Coding(is_mask=True)


class Apart(NamedTuple):
    """The raster whose channels were taken apart, so that an edit can be put back into it."""

    whole: "RasterData"
    channel: int | None
    """None if all of them are slices along a new first axis."""


@dataclass(frozen=True, eq=False, repr=False)
class RasterData:
    """Cells with their meaning, as the formats and the operations work on them."""

    data: Array
    """The numbers as they are stored, or symbols. If it is lazy, a stand-in for them."""
    axes: Axes = field(default_factory=Axes)
    coding: Coding = field(default_factory=Coding)
    place: Place | None = None
    look: Look = field(default_factory=Look)
    source: Source = field(default_factory=Source)
    mask: Mask | None = None
    """Cells that are missing whatever they hold. It has no channel axis."""
    effect: Effect | None = None
    """What was changed or selected by the operation which made it."""
    blocks: Lazy | None = None
    """If it is lazy, this gives any box of it as a Raster in memory."""
    offset: Index = ()
    """Where its first cell is, if it is such a box."""
    apart: Apart | None = None

    def __post_init__(self) -> None:
        if not self.axes.roles:
            object.__setattr__(self, "axes", Axes("?" * self.data.ndim))

    @property
    def shape(self) -> Index:
        """The length of each axis, the channels included."""
        return tuple(self.data.shape)

    @property
    def dims(self) -> tuple[str, ...]:
        """A name for each axis."""
        return self.axes.dims

    @property
    def spacing(self) -> tuple[float, ...] | None:
        """A cell's side along each axis of space, if all cells have one size."""
        return self.place.sides if self.place else None

    @property
    def unit(self) -> str | None:
        """The unit of `spacing`."""
        return self.place.length_unit if self.place and self.place.sides else None

    def index(self, x: float, y: float, z: float | None = None) -> Index:
        """Find the cell at a point in the file's coordinates."""
        point = (x, y) if z is None else (x, y, z)
        if self.place is None:
            raise ValueError("it has no coordinates; give the index of a cell")
        index = self.place.index(point)
        if not all(0 <= i < n for i, n in zip(index, self.place.shape, strict=True)):
            raise IndexError(
                f"the point {','.join(f'{n:.12g}' for n in point)} falls at index {index}, outside "
                f"its {shape_text(self.place.shape)} cells; give x (east) first, in its own units"
            )
        return index

    def with_values(self, values: object) -> "RasterData":
        """Make another quantity in the same place, of one value a cell. Masked ones are missing."""
        array = as_any_array("values", values)
        if array.shape != self.grid_shape or array.dtype.kind not in "biuf":
            raise ValueError(
                f"values are {shape_text(array.shape)} of {array.dtype}, but it takes a real "
                f"number for each of {shape_text(self.grid_shape)} cells"
            )
        return self.map(_with_values, array)

    @property
    def files(self) -> tuple[Path, ...]:
        """All the files that its cells were made from."""
        path, parts = self.source.path, self.source.parts
        return parts if path is None else (path, *parts)

    # The axes. Those of the grid are all but the channels.

    @cached_property
    def channel_axis(self) -> int | None:
        return self.axes.channel

    @property
    def samples(self) -> Array:
        """A view of `data` with a last axis for the channels, however few."""
        return self.data[..., None] if self.channel_axis is None else self.channels_last

    @property
    def channels_last(self) -> Array:
        if self.channel_axis is None or self.channel_axis == self.data.ndim - 1:
            return self.data
        return np.moveaxis(self.data, self.channel_axis, -1)

    def data_of(self, samples: Array) -> Array:
        """Take an array whose last axis is the channels, and view it with the axes of `data`."""
        if (axis := self.channel_axis) is None:
            return samples[..., 0]
        return samples if axis == samples.ndim - 1 else np.moveaxis(samples, -1, axis)

    @cached_property
    def grid_shape(self) -> Index:
        return self.without_channels(self.data.shape)

    @cached_property
    def grid_roles(self) -> str:
        return "".join(self.without_channels(self.axes.roles))

    @cached_property
    def series_axes(self) -> tuple[int, ...]:
        """The axes of the grid along which cells are not neighbours."""
        return tuple(axis for axis, role in enumerate(self.grid_roles) if role not in SPACE)

    @property
    def placed_axes(self) -> tuple[int, ...]:
        """The axes of the grid that its place covers."""
        return tuple(map(self.grid_roles.index, self.place.axes)) if self.place else ()

    def without_channels(self, each_axis: Sequence[T]) -> tuple[T, ...]:
        if (axis := self.channel_axis) is None:
            return tuple(each_axis)
        return (*each_axis[:axis], *each_axis[axis + 1 :])

    def with_channels(self, box: Box) -> Box:
        """Turn a box of the grid into a box of `data`, with all the channels."""
        if (axis := self.channel_axis) is None:
            return box
        return (*box[:axis], slice(0, self.data.shape[axis]), *box[axis:])

    def transposed(self, roles: str) -> "RasterData":
        """Sort the axes by the order of their roles in a string. Other axes stay where they are."""
        named = [axis for axis, role in enumerate(self.axes.roles) if role in roles]
        ranked = iter(sorted(named, key=lambda axis: roles.index(self.axes.roles[axis])))
        order = [next(ranked) if axis in named else axis for axis in range(self.data.ndim)]
        grid_order = np.argsort(np.argsort([a for a in order if a != self.channel_axis]))
        axes = self.axes.taken(order)
        return replace(
            self,
            data=self.data.transpose(order),
            axes=axes,
            place=self.place and self.place.in_order(axes.roles),
            mask=None if self.mask is None else self.mask.transpose(grid_order),
            effect=None,
        )

    # What the cells mean

    @property
    def has_symbols(self) -> bool:
        return self.data.dtype.kind in "US"

    @property
    def may_be_missing(self) -> bool:
        return self.mask is not None or self.coding.declares_missing

    @cached_property
    def missing(self) -> Mask | None:
        """The cells that hold no data, or None if the source has no way to say that any does."""
        if not self.coding.declares_missing:
            return self.mask
        missing = self.coding.missing(self.samples)
        return missing if self.mask is None else missing | self.mask

    @cached_property
    def affected(self) -> Mask:
        """The cells that were changed or selected by the operation which made it."""
        assert self.effect is not None
        return self.effect.cells()

    def real(self) -> "RasterData":
        """Replace stored numbers that are scaled by the real ones."""
        return self.as_floats() if self.coding.is_scaled else self

    def as_floats(self) -> "RasterData":
        """Convert the cells into real floats, with NaN for any marker of a missing one."""
        coding, samples = self.coding, self.samples
        each = [coding.of_channel(c).real(samples[..., c]) for c in range(samples.shape[-1])]
        data = each[0] if self.channel_axis is None else np.stack(each, self.channel_axis)
        nodata = (np.nan,) if coding.declares_missing else coding.nodata
        plain = Coding(nodata, unit=coding.unit, clear_is_missing=coding.clear_is_missing)
        return replace(self, data=data, coding=plain, look=self.look._replace(colors=None))

    def cell_sizes(self, box: Box) -> float | Array:
        """Return the sizes of the cells in a box: one for all, or an array that broadcasts."""
        assert self.place is not None
        placed = self.placed_axes
        sizes = self.place.cell_sizes(tuple(box[axis] for axis in placed))
        others = tuple(axis for axis in range(len(box)) if axis not in placed)
        return sizes if isinstance(sizes, float) else np.expand_dims(sizes, others)

    @property
    def size_name(self) -> str | None:
        """Whether a cell has an area or a volume. It has neither if a long axis has no scale."""
        sides = enumerate(zip(self.grid_roles, self.grid_shape, strict=True))
        unplaced = (n > 1 and role in SPACE and a not in self.placed_axes for a, (role, n) in sides)
        return None if self.place is None or any(unplaced) else self.place.size_name

    @property
    def colors(self) -> Colors | None:
        return self.look.colors

    @property
    def likely_colors(self) -> Colors | None:
        """The file's colours, or else what such cells usually mean."""
        if self.colors or self.coding.is_scaled:
            return self.colors
        colors = Colors.usual(self.data.dtype, self.samples.shape[-1])
        return replace(colors, bits=1) if colors and self.coding.is_mask else colors

    @property
    def picture(self) -> Picture:
        assert self.colors is not None
        return Picture(self.samples, self.colors)

    # Other cells in the same place

    def with_picture(self, picture: Picture) -> "RasterData":
        """Replace the samples and the colours. Any channels are then the last axis."""
        samples, colors = picture
        axes, has_channels = self.axes.without_channels(), samples.shape[-1] > 1
        if has_channels:
            axes = Axes(axes.roles + "c", axes.names and (*axes.names, "channel"))
        was_gray = self.colors and self.colors.model == "gray" != colors.model
        profile = None if was_gray else self.look.icc_profile  # one for grey is invalid on RGB
        return replace(
            self,
            data=samples if has_channels else samples[..., 0],
            axes=axes,
            look=self.look._replace(colors=colors, icc_profile=profile),
        )

    def new_quantity(
        self, data: Array, coding: Coding, mask: Mask | None = None, effect: Effect | None = None
    ) -> "RasterData":
        """Make a raster of other numbers, one a cell, which keeps only the place and the layout."""
        look = Look(dpi=self.look.dpi, orientation=self.look.orientation)
        axes, source = self.axes.without_channels(), self.source.for_new_quantity()
        return RasterData(
            data,
            axes,
            coding,
            self.place,
            look,
            source,
            mask,
            effect,
            None,
            self.offset,
            self.apart,
        )

    def as_mask(self, cells: Mask, missing: Mask | None = None) -> "RasterData":
        return self.new_quantity(cells.view(np.uint8), _OF_MASK, missing, Effect.on(cells))

    # A block at a time. Functions are also given blocks of no cells, and may run on a cluster.

    def each(self, work: Callable[..., T], *others: object) -> "T | Lazy":
        """Apply a function to it and to other rasters or arrays: now or, if it is lazy, later."""
        if self.blocks is None:
            return work(self, *map(in_memory, others))
        return self.blocks.then(work, *map(self._as_input, others))

    def _as_input(self, other: Any) -> Any:
        assert self.blocks is not None
        if isinstance(other, RasterData):
            blocks = self.blocks.blocks[-len(other.grid_shape) :]
            return other.blocks or other.read_from(other.cropped, blocks, blocks).blocks
        return other

    def map(self, work: Callable[..., "RasterData"], *others: object) -> "RasterData":
        """Apply, as `each` does, a function that makes a raster on the same grid."""
        made = self.each(work, *others)
        return of_blocks(made, self.apart) if isinstance(made, Lazy) else made

    def find(self, test: Callable[["RasterData"], Mask]) -> "RasterData | None":
        """Return some cell that passes a test, or None."""
        found = self.each(partial(first_passing, test))
        return found.first() if isinstance(found, Lazy) else found

    def holding(self, data: Array, mask: Mask | None, blocks: Chunks) -> "RasterData":
        """Make a lazy raster like this one of Dask arrays. Any channels of `data` come last."""
        masks = [] if mask is None else [mask]
        like = replace(self.shrunk(), effect=None)
        return of_blocks(of_array(data, blocks).with_boxes(partial(_of_arrays, like), *masks))

    def read_from(
        self, read: Callable[[Box], "RasterData"], blocks: Chunks, units: Any
    ) -> "RasterData":
        """Make a lazy raster like this one, whose boxes a function reads."""
        return of_blocks(Lazy(read, self.shrunk(), blocks, units))

    def loaded(self) -> "RasterData":
        if self.blocks is None:
            return self
        apart = self.apart and self.apart._replace(whole=self.apart.whole.loaded())
        whole: RasterData = self.blocks.whole()
        return replace(whole, offset=(), apart=apart)

    @property
    def box(self) -> Box:
        """Where in the whole grid its cells are."""
        starts = self.offset or (0,) * len(self.grid_shape)
        return tuple(slice(at, at + n) for at, n in zip(starts, self.grid_shape, strict=True))

    def cropped(self, box: Box) -> "RasterData":
        """Return a box of the cells as a block, which is read now if the raster is lazy."""
        if self.blocks:
            return self.blocks[box]  # type: ignore[no-any-return]
        mask = None if self.mask is None else self.mask[box]
        effect = self.effect and self.effect.cropped(box)
        offset = tuple(own.start + span.start for own, span in zip(self.box, box, strict=True))
        data = self.data[self.with_channels(box)]
        return replace(self, data=data, mask=mask, effect=effect, offset=offset, apart=None)

    def cell(self, index: Index) -> "RasterData":
        return self.cropped(tuple(slice(i, i + 1) for i in index))._copied()

    def shrunk(self) -> "RasterData":
        """Return the same kind of raster, with no cells."""
        if self.blocks:
            return self.blocks.like  # type: ignore[no-any-return]
        return self._empty

    @cached_property
    def _empty(self) -> "RasterData":
        box = (slice(0, 0),) * len(self.grid_shape)
        mask = None if self.mask is None else self.mask[box].copy()
        effect = self.effect and self.effect.cropped(box).copy()
        data, offset = self.data[self.with_channels(box)].copy(), self.offset or (0,) * len(box)
        return replace(self, data=data, mask=mask, effect=effect, offset=offset, apart=None)

    def _copied(self) -> "RasterData":
        """Copy the arrays, so that a few cells do not keep all the others in memory."""
        mask = None if self.mask is None else self.mask.copy()
        effect = None if self.effect is None else self.effect.copy()
        return replace(self, data=self.data.copy(), mask=mask, effect=effect)

    def stretched(self, grid_shape: Index) -> "RasterData":
        """Return the same kind of raster, with a stand-in for cells of some shape."""
        shape = tuple(span.stop for span in self.with_channels(tuple(map(slice, grid_shape))))
        mask = None if self.mask is None else stand_in(grid_shape, np.dtype(bool))
        data = stand_in(shape, self.data.dtype)
        return replace(self, data=data, mask=mask, effect=None, offset=())


def of_blocks(blocks: Lazy, apart: Apart | None = None) -> RasterData:
    return replace(blocks.like.stretched(blocks.grid_shape), blocks=blocks, apart=apart)  # type: ignore[no-any-return]


def as_operand(made: Array | Lazy) -> Array:
    """Turn what `RasterData.each` made into an array that an operation takes."""
    return cast(Array, made.as_dask()) if isinstance(made, Lazy) else made


def in_memory(value: Any) -> Any:
    """Read or compute a raster, a `Lazy` or a Dask array. Anything else is returned as it is."""
    if isinstance(value, RasterData):
        return value.loaded()
    if isinstance(value, Lazy):
        return value.whole()
    return value if as_dask("the array", value) is None else value.compute()


def made_from(result: RasterData, others: Sequence[RasterData]) -> RasterData:
    """Note the files of some other rasters in a result, so that it cannot replace them."""
    if not others:
        return result
    known = set(result.files)
    parts = tuple(
        dict.fromkeys(path for each in others for path in each.files if path not in known)
    )
    if not parts:
        return result
    noted = result.map(partial(_with_parts, parts))
    if noted.blocks and result.blocks:
        return replace(noted, blocks=replace(noted.blocks, only=result.blocks.only))
    return noted


def _with_parts(parts: tuple[Path, ...], block: RasterData) -> RasterData:
    return replace(block, source=block.source._replace(parts=(*block.source.parts, *parts)))


def first_passing(test: Callable[[RasterData], Mask], block: RasterData) -> RasterData | None:
    if not (passes := test(block)).size:
        return None
    order: Any = "F" if passes.flags.f_contiguous else "C"
    index = tuple(map(int, np.unravel_index(passes.ravel(order).argmax(), passes.shape, order)))
    return block.cell(index) if passes[index] else None


def _of_arrays(like: RasterData, data: Array, box: Box, mask: Mask | None = None) -> RasterData:
    if like.channel_axis is not None:
        data = np.moveaxis(data, -1, like.channel_axis)
    return replace(like, data=data, mask=mask, offset=tuple(span.start for span in box))


def _with_values(block: RasterData, values: Array) -> RasterData:
    data, mask = np.asarray(values), np.ma.getmaskarray(values) if is_masked(values) else None
    if data.dtype == bool:
        return block.as_mask(data if mask is None else data & ~mask, mask)
    has_nan = data.dtype.kind == "f" and (mask is not None or block.may_be_missing)
    return block.new_quantity(data, Coding((np.nan,) if has_nan else None), mask=mask)
