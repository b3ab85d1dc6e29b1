"""The grid: which cells are neighbours, where its edge is, and how the core is to see it."""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from floodplane import _engine
from floodplane._engine.arguments import axis_tuple, is_auto, normalize_axes, whole_number
from floodplane._errors import ArgumentError, Keyword
from floodplane._types import Array, Axes, Connectivity, DType, Index, Layout, Wrap

T = TypeVar("T")

# Shorter rows waste most of each word, which costs more than reading along a longer, strided axis.
NARROWEST_ROW = 32

# More threads than this never help, and a mistyped `workers` should not start a million.
MOST_THREADS = 256

# Those of a cell in 12 axes. With more, even a tiny grid takes many minutes.
MOST_NEIGHBORS = 3**12 - 1

HUGE_PAGE = 2 << 20  # bytes

_BY_NEIGHBORS = {2: {4: 1, 8: 2}, 3: {6: 1, 18: 2, 26: 3}}


@dataclass(frozen=True, init=False)
class Border:
    """The edge of a grid, for use as `seeds` or `border`.

    Parameters
    ----------
    axes : int or sequence of int, optional
        The axes whose two ends are the edge. By default these are all the connected axes that
        do not wrap. Cells still connect along the other axes.
    ends : {"both", "first", "last"}
        Which ends of those axes.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.flood([[0, 1, 0], [1, 1, 1], [1, 0, 1], [1, 1, 1]], fp.Border(axes=1), high=0) * 1
    array([[1, 0, 1],
           [0, 0, 0],
           [0, 0, 0],
           [0, 0, 0]])
    """

    axes: tuple[int, ...] | None
    ends: Literal["both", "first", "last"]

    def __init__(
        self, axes: Axes | None = None, ends: Literal["both", "first", "last"] = "both"
    ) -> None:
        if ends not in ("both", "first", "last"):
            raise ValueError(f"ends must be 'both', 'first' or 'last', not {ends!r}")
        object.__setattr__(self, "ends", ends)
        object.__setattr__(self, "axes", None if axes is None else axis_tuple("Border", axes))


BORDER = Border()


class GridOptions(NamedTuple):
    """The GRID arguments of a call, as they were given."""

    connectivity: Connectivity = 1
    axes: Axes | None = None
    wrap: Wrap = "auto"
    workers: int | None = None


@dataclass(frozen=True, slots=True)
class Grid:
    """Checked GRID arguments. Shape and axes are the caller's, without a channel axis."""

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    wrap: tuple[int, ...]
    connectivity: int
    neighbors: int  # of a cell
    order: tuple[int, ...]  # the axes as the core sees them: rows run along the last
    layout: Layout
    packed_shape: tuple[int, ...]
    words: int
    border_axes: tuple[int, ...]  # the connected axes that do not wrap
    bit_strides: tuple[int, ...]  # how far a cell's bit moves for a step along each axis
    is_arranged: bool  # whether `order` is the caller's

    @staticmethod
    def of(
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        connectivity: Connectivity,
        axes: Axes | None,
        wrap: Axes | None,
        workers: int | None,
    ) -> "Grid":
        if workers is None:
            threads = _engine.default_threads(math.prod(shape))
        elif (threads := min(whole_number("workers", workers), MOST_THREADS)) < 1:
            raise ValueError(f"workers must be at least 1, or None, not {workers}")
        return _build_grid(
            shape,
            strides,
            connectivity if type(connectivity) is int else _hashable_connectivity(connectivity),
            None if axes is None else axis_tuple("axes", axes),
            () if wrap is None or is_auto(wrap) else axis_tuple("wrap", wrap),
            threads,
            workers is None,
        )

    @property
    def label_dtype(self) -> DType:
        return np.dtype(np.int32 if math.prod(self.shape) < 2**31 else np.int64)

    def arrange(self, array: Array) -> Array:
        """View an array with its axes in the core's order. A last axis of channels stays."""
        if self.is_arranged:
            return array
        order = self.order
        return array.transpose(order if array.ndim == len(order) else (*order, len(order)))

    def unarrange(self, array: Array) -> Array:
        """Undo `arrange`, for an array without channels."""
        return array if self.is_arranged else array.transpose(self.unarranged(range(array.ndim)))

    def unarranged(self, each_axis: Iterable[T]) -> tuple[T, ...]:
        """Put items that are in the core's order of axes back in the caller's."""
        items = tuple(each_axis)
        if self.is_arranged:
            return items
        return tuple(items[self.order.index(axis)] for axis in range(len(items)))

    def axis_bits(self, axes: tuple[int, ...]) -> int:
        return _axis_bits(self.order, axes)

    def with_connectivity(self, steps: int) -> "Grid":
        """Return the grid with other neighbours and one thread, for short steps on bit masks."""
        shape, connected, wrapped, *_ = self.layout
        return replace(
            self, connectivity=steps, layout=(shape, connected, wrapped, steps, 1, False)
        )

    def unwrapped(self) -> "Grid":
        if not self.wrap:
            return self
        shape, connected, _, *rest = self.layout
        return replace(self, wrap=(), layout=(shape, connected, 0, *rest))  # type: ignore[arg-type]

    def position(self, index: Any) -> Any:
        """Find a cell's bit in a mask, given an integer or an int64 array for each axis."""
        return sum(map(operator.mul, index, self.bit_strides))

    def index(self, position: int) -> tuple[int, ...]:
        """Return the cell whose bit is at this place in a bit mask."""
        index = [0] * len(self.shape)
        row, index[self.order[-1]] = divmod(position, self.packed_shape[-1] * 64)
        for axis in reversed(self.order[:-1]):
            row, index[axis] = divmod(row, self.shape[axis])
        return tuple(index)

    def edge_axes(self, border: Border) -> tuple[int, ...]:
        if border.axes is None:
            return self.border_axes
        return normalize_axes("Border", border.axes, len(self.shape))


def default_axes(shape: Index, candidates: Sequence[int], wrap: Sequence[int]) -> tuple[int, ...]:
    """Choose the connected axes: drop those of length 1, in order, while over two remain."""
    flat = [axis for axis in candidates if shape[axis] == 1 and axis not in wrap]
    return tuple(axis for axis in candidates if axis not in flat[: max(len(candidates) - 2, 0)])


def check_is_no_batch(shape: Index) -> None:
    """Refuse a shape like (N, 1, H, W), whose axes are probably not all space."""
    if len(shape) > 3 and shape[0] > 1 == shape[1]:
        raise ArgumentError(
            f"cells of shape {shape} look like a batch of images with one channel; name the "
            "connected axes, as in ",
            Keyword("axes", tuple(range(2, len(shape)))),
        )


def grid_of(array: Array, connectivity: int = 1, axes: tuple[int, ...] | None = None) -> Grid:
    return Grid.of(array.shape, array.strides, connectivity, axes, None, None)


@lru_cache(maxsize=256)
def _axis_bits(order: tuple[int, ...], axes: tuple[int, ...]) -> int:
    return sum(1 << order.index(axis) for axis in axes)


def _hashable_connectivity(connectivity: Any) -> int | str:
    if isinstance(connectivity, str):
        return str(connectivity)
    try:
        return whole_number("connectivity", connectivity)
    except TypeError:
        return repr(connectivity)


def _steps_allowed(connectivity: int | str, connected: int, flat: int) -> int:
    """Convert a connectivity into steps. It may count `flat` axes, as 26 does for one slice."""
    if connectivity == "full":
        return connected
    for count in range(connected, connected + flat + 1):
        aliases = _BY_NEIGHBORS.get(count, {})
        if isinstance(connectivity, int) and (0 < connectivity <= count or connectivity in aliases):
            return min(aliases.get(connectivity, connectivity), connected)
    choices = ", ".join(map(str, [*range(1, connected + 1), *_BY_NEIGHBORS.get(connected, {})]))
    raise ArgumentError(
        Keyword("connectivity", connectivity),
        f" is not possible with {connected} connected {'axis' if connected == 1 else 'axes'}; "
        f"use {choices} or 'full'",
    )


def _core_order(shape: tuple[int, ...], strides: tuple[int, ...]) -> tuple[int, ...]:
    """Sort the axes by stride, so that any contiguous layout is as fast as any other."""
    by_stride = sorted(range(len(shape)), key=lambda axis: -abs(strides[axis]) or -math.inf)
    long = [axis for axis in by_stride if shape[axis] != 1] or by_stride
    along = long[-1]
    longest = max(reversed(long), key=shape.__getitem__)
    if shape[along] < NARROWEST_ROW and shape[longest] > 2 * shape[along]:
        along = longest
    # Threads divide the first axis, so those of length 1 must not come first.
    outer = sorted((axis for axis in by_stride if axis != along), key=lambda axis: shape[axis] == 1)
    return (*outer, along)


# Cached because a small fill takes less time than these checks.
@lru_cache(maxsize=256)
def _build_grid(
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    connectivity: int | str,
    axes: tuple[int, ...] | None,
    wrap: tuple[int, ...],
    threads: int,
    shares_cpus: bool,
) -> Grid:
    ndim = len(shape)
    axes = tuple(range(ndim)) if axes is None else normalize_axes("axes", axes, ndim)
    if not axes:
        raise ValueError("axes is empty; name at least one axis along which cells connect")
    wrap = normalize_axes("wrap", wrap, ndim)
    if not set(wrap) <= set(axes):
        raise ArgumentError(
            Keyword("wrap", wrap), f" may name only connected axes, which are {axes}"
        )
    steps = _steps_allowed(
        connectivity, len(axes), shape.count(1) - [shape[a] for a in axes].count(1)
    )
    long = sum(shape[axis] > 1 for axis in axes)
    if (count := sum(math.comb(long, k) << k for k in range(1, steps + 1))) > MOST_NEIGHBORS:
        raise ArgumentError(
            Keyword("connectivity", connectivity),
            f" on {long} connected axes gives a cell {count:,} neighbours, and the limit is "
            f"{MOST_NEIGHBORS:,}; lower it, or connect fewer axes with ",
            Keyword("axes"),
        )

    order = _core_order(shape, strides)
    arranged = tuple(shape[axis] for axis in order)
    layout = arranged, _axis_bits(order, axes), _axis_bits(order, wrap), steps, threads, shares_cpus
    packed_shape = (*arranged[:-1], -(-arranged[-1] // 64))
    bits = (*packed_shape[:-1], 64 * packed_shape[-1])
    return Grid(
        *(shape, axes, wrap, steps, count, order, layout, packed_shape, math.prod(packed_shape)),
        border_axes=tuple(axis for axis in axes if axis not in wrap),
        bit_strides=tuple(math.prod(bits[order.index(axis) + 1 :]) for axis in range(ndim)),
        is_arranged=order == tuple(range(ndim)),
    )
