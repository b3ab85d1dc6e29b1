"""A file's cells in memory, with all that is known about them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._io.errors import shape_text
from floodplane._io.registry import Format
from floodplane._types import Array, Box, Index, Mask

T = TypeVar("T")


@dataclass(frozen=True)
class Scale:
    """How much of the world a cell covers: an area or a volume."""

    cell_size: float
    length_unit: str
    dimensions: int

    @staticmethod
    def of(sides: Sequence[float], length_unit: str) -> "Scale | None":
        size = abs(math.prod(map(float, sides)))
        is_sound = len(sides) in (2, 3) and 0 < size < math.inf
        return Scale(size, length_unit, len(sides)) if is_sound else None

    @property
    def quantity(self) -> str:
        return "area" if self.dimensions == 2 else "volume"

    @property
    def unit(self) -> str:
        return f"{self.length_unit}^{self.dimensions}"

    def cell_sizes(self, box: Box) -> float | Array:
        """One size for all the cells in a box, or an array that broadcasts to its shape."""
        return self.cell_size

    def note_distortion(self, box: Box) -> None:
        """Say so if the sizes in a box are far from the true ones."""


class Blocks(Protocol):
    """A file that is read a block at a time, by any thread or process."""

    @property
    def chunks(self) -> tuple[int, ...]:
        """Blocks must be multiples of this shape, so that no two share a unit of storage."""

    def read(self, box: Box) -> tuple[Array, Mask | None]:
        """The `data` and the `missing` of a box, which has a slice for each axis of the data."""


@dataclass(frozen=True)
class _Viewed:
    """The blocks of a file, each turned into another. The view may add axes in front."""

    raster: "Raster"
    view: Callable[["Raster"], "Raster"]
    like: "Raster"

    @property
    def chunks(self) -> Index:
        assert self.raster.blocks is not None
        sides = self.raster.without_channels(self.raster.blocks.chunks)
        sides = self.like.shape[: -len(sides)] + sides
        return tuple(span.stop for span in self.like.with_channels(tuple(map(slice, sides))))

    def read(self, box: Box) -> tuple[Array, Mask | None]:
        box, axes = self.like.without_channels(box), len(self.raster.shape)
        block = self.view(self.raster.cropped(box[-axes:]))
        return block.data[box[:-axes]], None if block.missing is None else block.missing[
            box[:-axes]
        ]


class Position(NamedTuple):
    """Where a grid lies."""

    affine: Array
    """From a cell's index, followed by 1, to the coordinates of its centre."""
    system: Any = None

    def __str__(self) -> str:
        corner, steps = self.affine[:, -1], self.affine[:, :-1].sum(axis=1)
        first, step = (",".join(f"{n:.10g}" for n in numbers) for numbers in (corner, steps))
        return f"from {first} in steps of {step}" + (f" in {self.system}" if self.system else "")

    def matches(self, other: "Position", shape: Index) -> bool:
        """Whether no cell is off by more than a hundredth of its side."""
        if self.affine.shape != other.affine.shape or (
            self.system and other.system and self.system != other.system
        ):
            return False
        far_corner = [*(*shape, 1, 1)[: self.affine.shape[1] - 1], 1]
        side = np.linalg.norm(self.affine[:, :-1], axis=0).min()
        return bool((abs(self.affine - other.affine) @ far_corner).max() <= side / 100)


class Target(Protocol):
    """A file that is written a block at a time, in any order."""

    def write(self, box: Box, data: Array) -> None: ...


class StoreTarget(Target, Protocol):
    """That of a folder, which has a file for each chunk."""

    def write_zeros(self) -> None:
        """Set all the cells to 0, if possible without writing any chunk."""


@dataclass(frozen=True)
class Raster:
    """A file's cells, and all that is needed to write them back.

    A result is made with `dataclasses.replace`, so it may have another dtype than was read.
    """

    data: Array
    """Numbers as they are stored, or strings (dtype U) for a text grid of symbols."""
    channel_axis: int | None = None
    blocks: Blocks | None = None
    """Set if the file is not loaded. Then `data` is a stand-in of the right shape and dtype."""
    offset: Index = ()
    """Where in the file its first cell is, if it is only a part."""
    native: object = None
    """The reader's own record (a header, a text style). Other formats' writers ignore it."""
    origin: Format | None = None
    path: Path | None = None
    """The file that it was read from."""
    extras: tuple[str, ...] = ()
    """What `native` holds that any other format would lose, in words for the user."""
    is_derived: bool = False
    """Its cells are a new quantity, of which nothing that the file says of its values is true."""
    is_mask: bool = False
    letter_case: str | None = None
    """If letters were read as capitals, how the file writes them: "upper", "lower" or "mixed"."""

    colors: Colors | None = None
    icc_profile: bytes | None = None
    dpi: tuple[float, float] | None = None
    orientation: int = 1
    """The EXIF code for how a viewer turns the stored rows."""

    nodata: float | None = None
    declared_nodata: float | None = None
    """What a store calls missing. It is often just 0, so it counts only with `--nodata`."""
    missing: Mask | None = None
    """The cells that hold no data, without the channel axis."""
    scaling: tuple[float, float] | None = None
    """The slope and intercept that turn stored numbers into real ones."""

    separate_axes: tuple[int, ...] = ()
    """Axes of `data`, such as time, along which cells are not neighbours."""
    x_first: bool = False
    """The axes run x, y, z with y upwards, instead of rows downwards and then columns."""
    locate: Callable[[Sequence[float]], tuple[int, ...]] | None = None
    """Gives the index of a point in the file's coordinate system."""
    position: Position | None = None
    scale: Scale | None = None

    def __reduce__(self) -> Any:
        if self.blocks and self.data.size:  # a stand-in would be pickled at its full size
            return Raster.stretched, (self.shrunk(), self.shape)
        return Raster, tuple(vars(self).values())

    @property
    def has_symbols(self) -> bool:
        return self.data.dtype.kind in "US"

    @property
    def samples(self) -> Array:
        """A view of `data` with a last axis for the channels, however few."""
        return self.data[..., None] if self.channel_axis is None else self.channels_last

    @property
    def channels_last(self) -> Array:
        """A view of `data` with the channel axis, if there is one, at the end."""
        if self.channel_axis is None:
            return self.data
        return np.moveaxis(self.data, self.channel_axis, -1)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape without the channel axis."""
        return tuple(self.samples.shape[:-1])

    @property
    def series_axes(self) -> tuple[int, ...]:
        """`separate_axes`, numbered without the channel axis."""
        ndim = self.data.ndim
        channel = ndim if self.channel_axis is None else self.channel_axis % ndim
        return tuple(axis - (axis > channel) for axis in self.separate_axes if axis != channel)

    @property
    def likely_colors(self) -> Colors | None:
        """The file's colours, or else what such cells usually mean."""
        if self.colors or self.scaling:
            return self.colors
        colors = Colors.usual(self.data.dtype, self.samples.shape[-1])
        return replace(colors, bits=1) if colors and self.is_mask else colors

    @property
    def picture(self) -> Picture:
        assert self.colors is not None
        return Picture(self.samples, self.colors)

    def with_channels(self, box: Box) -> Box:
        """A box of cells as one of `data`."""
        if self.channel_axis is None:
            return box
        axis = self.channel_axis % self.data.ndim
        return (*box[:axis], slice(0, self.data.shape[axis]), *box[axis:])

    def without_channels(self, each_axis: tuple[T, ...]) -> tuple[T, ...]:
        axis = None if self.channel_axis is None else self.channel_axis % self.data.ndim
        return tuple(item for a, item in enumerate(each_axis) if a != axis)

    @property
    def box(self) -> Box:
        """Where in the file its cells are."""
        return self.in_file(tuple(slice(0, length) for length in self.shape))

    def has_grid_of(self, other: "Raster") -> bool:
        if (self.shape, self.orientation) != (other.shape, other.orientation):
            return False
        return not (self.position and other.position) or self.position.matches(
            other.position, self.shape
        )

    def grid_text(self) -> str:
        turned = f", turned by EXIF orientation {self.orientation}" * (self.orientation != 1)
        return f"{shape_text(self.shape)} cells {self.position or ''}".rstrip() + turned

    def viewed(self, view: Callable[["Raster"], "Raster"]) -> "Raster":
        """What a function makes of the cells: now or, if they are not loaded, of each block."""
        if not self.blocks:
            return view(self)
        like = view(self.shrunk())
        shape = like.shape[: -len(self.shape)] + self.shape
        return replace(like.stretched(shape), blocks=_Viewed(self, view, like), offset=())

    def in_file(self, box: Box) -> Box:
        starts = self.offset or (0,) * len(box)
        return tuple(slice(s.start + at, s.stop + at) for s, at in zip(box, starts, strict=True))

    def cropped(self, box: Box) -> "Raster":
        """A box of the cells, which are read now if the file is not loaded."""
        data = self.data[self.with_channels(box)]
        missing = None if self.missing is None else self.missing[box]
        if self.blocks and data.size:
            data, missing = self.blocks.read(self.with_channels(box))
        offset = tuple(span.start for span in self.in_file(box))
        blocks = None if data.size else self.blocks
        return replace(self, data=data, missing=missing, blocks=blocks, offset=offset)

    def loaded(self) -> "Raster":
        return replace(self.cropped(tuple(slice(0, n) for n in self.shape)), offset=())

    def cell(self, index: Index) -> "Raster":
        cell = self.cropped(tuple(slice(i, i + 1) for i in index))
        return replace(cell, data=cell.data.copy())

    def shrunk(self) -> "Raster":
        """The same kind of raster, with no cells."""
        return self.cropped((slice(0, 0),) * len(self.shape))

    def stretched(self, shape: Index) -> "Raster":
        """The same kind of raster, with a stand-in for cells of some shape."""
        whole = [span.stop for span in self.with_channels(tuple(map(slice, shape)))]
        data = np.broadcast_to(np.zeros((), self.data.dtype), whole)
        missing = None if self.missing is None else np.broadcast_to(False, shape)
        return replace(self, data=data, missing=missing)

    def with_picture(self, picture: Picture) -> "Raster":
        samples, colors = picture
        has_channels = samples.shape[-1] > 1
        # A profile for grey is invalid on RGB.
        was_gray = self.colors and self.colors.model == "gray" != colors.model
        return replace(
            self,
            data=samples if has_channels else samples[..., 0],
            channel_axis=-1 if has_channels else None,
            colors=colors,
            icc_profile=None if was_gray else self.icc_profile,
        )

    def unscaled(self) -> "Raster":
        """With the real numbers that the stored ones stand for. Nodata keeps its marker."""
        if self.scaling is None:
            return self
        slope, intercept = self.scaling
        data = np.multiply(self.data, slope, dtype=np.float64)
        data += intercept
        if self.nodata is not None:
            data[self.data == self.nodata] = self.nodata
        return replace(self, data=data, scaling=None, colors=None)

    def derived(self, data: Array, nodata: float | None = None) -> "Raster":
        """Other numbers, one a cell, that lie in the same place. Given a `nodata`, it is kept."""
        missing = None if nodata is None else self.missing
        return replace(
            self,
            data=data if missing is None else np.where(missing, data.dtype.type(nodata), data),
            is_derived=True,
            is_mask=False,
            channel_axis=None,
            colors=None,
            icc_profile=None,
            nodata=nodata,
            missing=missing,
            scaling=None,
            separate_axes=self.series_axes,
        )

    def as_mask(self, region: Mask) -> "Raster":
        return replace(self.derived(region.view(np.uint8)), is_mask=True)
