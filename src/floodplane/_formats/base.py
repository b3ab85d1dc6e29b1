"""What every file format shares: the interface, the record in memory, and the errors."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

STDIO = Path("-")
"""Stands for standard input or output. Only the text format is ever given it."""

CUT_OFF = "the file is cut off before its end; copy or download it again"


class FileError(Exception):
    """A file cannot be read or written. The message starts with the file's name."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{'standard input' if path == STDIO else path}: {cause}")


class FormatError(ValueError):
    """Raised by a format, with the cause alone: `read` and `write` add the file's name."""


class Note(UserWarning):
    """Something that the user should know about a run that still succeeds."""


def note(message: str) -> None:
    """Tell the user of something that was lost, widened or assumed."""
    warnings.warn(message, Note, stacklevel=2)


@dataclass(frozen=True)
class Colors:
    """How a picture's samples look. Any channels come last, and alpha last of all."""

    model: Literal["gray", "rgb", "cmyk", "palette"]
    bits: int
    alpha: bool = False
    premultiplied: bool = False
    inverted: bool = False
    """Zero is white."""
    key: tuple[int, ...] | None = None
    """The one sample value that is transparent."""
    palette: NDArray[Any] | None = None
    """An RGBA row for each index, of 8 or 16 bits."""
    labels: bool = False
    """The indices are what matters, not their colours."""

    @property
    def peak(self) -> int:
        return (1 << self.bits) - 1


class Size(NamedTuple):
    """How much of the world a region covers."""

    quantity: Literal["area", "volume"]
    amount: float
    unit: str


@dataclass(frozen=True)
class Raster:
    """A file's cells, and all that is needed to write them back.

    A result is made with `dataclasses.replace`, so it may have another dtype than was read.
    """

    data: NDArray[Any]
    """Numbers as they are stored, or strings (dtype U) for a text grid of symbols."""
    channel_axis: int | None = None
    native: object = None
    """The reader's own record (a header, a text style). Other formats' writers ignore it."""
    origin: str = ""
    """The name of the format that it was read from."""
    extras: tuple[str, ...] = ()
    """What `native` holds that any other format would lose, in words for the user."""
    is_mask: bool = False

    colors: Colors | None = None
    icc_profile: bytes | None = None
    dpi: tuple[float, float] | None = None
    orientation: int = 1
    """The EXIF code for how a viewer turns the stored rows."""

    nodata: float | None = None
    missing: NDArray[np.bool_] | None = None
    """The cells that hold no data, without the channel axis."""
    scaling: tuple[float, float] | None = None
    """The slope and intercept that turn stored numbers into real ones."""

    separate_axes: tuple[int, ...] = ()
    """Axes of `data`, such as time, along which cells are not neighbours."""
    x_first: bool = False
    """The axes run x, y, z with y upwards, instead of rows downwards and then columns."""
    locate: Callable[[Sequence[float]], tuple[int, ...]] | None = None
    """Gives the index of a point in the file's coordinate system."""
    measure: Callable[[NDArray[np.bool_]], Size] | None = None

    @property
    def channels_last(self) -> NDArray[Any]:
        """A view of `data` with the channel axis, if there is one, at the end."""
        if self.channel_axis is None:
            return self.data
        return np.moveaxis(self.data, self.channel_axis, -1)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape without the channel axis."""
        return self.data.shape if self.channel_axis is None else self.channels_last.shape[:-1]

    @property
    def series_axes(self) -> tuple[int, ...]:
        """`separate_axes`, numbered without the channel axis."""
        ndim = self.data.ndim
        channel = ndim if self.channel_axis is None else self.channel_axis % ndim
        return tuple(axis - (axis > channel) for axis in self.separate_axes if axis != channel)

    def as_mask(self, region: NDArray[np.bool_]) -> "Raster":
        """A 0/1 mask that lies in the same place as these cells."""
        return replace(
            self,
            data=region.view(np.uint8),
            is_mask=True,
            channel_axis=None,
            colors=None,
            icc_profile=None,
            nodata=None,
            missing=None,
            scaling=None,
            separate_axes=self.series_axes,
        )


class Format(Protocol):
    """A module that reads and writes one kind of file."""

    def read(self, path: Path, max_bytes: int) -> Raster:
        """Read `path`, refusing an array of over `max_bytes` before allocating it."""

    def write(self, raster: Raster, path: Path) -> None:
        """Write straight to `path`, a temporary name that ends as the real one does."""


def check_size(shape: Sequence[int], itemsize: int, max_bytes: int) -> int:
    """Return the bytes in an array that a header claims, unless it is empty or too large."""
    if min(shape, default=0) < 1:
        raise FormatError(f"it holds no grid of cells (its shape is {tuple(shape)})")
    size = math.prod(map(int, shape)) * itemsize
    if size > max_bytes:
        raise FormatError(
            f"its header claims {shape_text(shape)} values, {size:,} bytes, and the limit is "
            f"{max_bytes:,}; if that is right, raise the limit with --max-bytes"
        )
    return size


def shape_text(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))


def uniform_cells(sides: Sequence[float], unit: str) -> Callable[[NDArray[np.bool_]], Size] | None:
    """A `Raster.measure` for cells that all have these two or three sides."""
    each = abs(math.prod(map(float, sides)))
    if len(sides) not in (2, 3) or not 0 < each < math.inf:
        return None
    quantity: Literal["area", "volume"] = "area" if len(sides) == 2 else "volume"
    return lambda region: Size(
        quantity, each * int(np.count_nonzero(region)), f"{unit}^{len(sides)}"
    )
