"""The grid: which cells are neighbours, where its edge is, and how the core is to see it."""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from floodplane import _engine
from floodplane._types import Array, Axes, Connectivity, Layout, Plane

# Shorter rows waste most of each word, which costs more than reading along a longer, strided axis.
NARROWEST_ROW = 32

# More threads than this never help, and a mistyped `workers` should not start a million.
MOST_THREADS = 256

HUGE_PAGE = 2 << 20  # bytes
HUGE_PAGE_WORDS = HUGE_PAGE // 8

_BY_NEIGHBORS = {2: {4: 1, 8: 2}, 3: {6: 1, 18: 2, 26: 3}}


def whole_number(name: str, value: Any) -> int:
    """An integer argument; True and 2.0 are mistakes."""
    if type(value) is int:
        return value
    if isinstance(value, bool | np.bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    return operator.index(value)


def _axis_tuple(name: str, axes: Any) -> tuple[int, ...]:
    if isinstance(axes, np.ndarray):
        axes = axes.tolist()
    listed = axes if isinstance(axes, Iterable) and not isinstance(axes, str) else [axes]
    return tuple(whole_number(f"an axis in {name}", axis) for axis in listed)


def normalize_axes(name: str, axes: Sequence[int], ndim: int) -> tuple[int, ...]:
    """Axis numbers counted from the front, in order."""
    for axis in axes:
        if not -ndim <= axis < ndim:
            raise np.exceptions.AxisError(axis, ndim, name)
    normal = sorted({axis % ndim for axis in axes})
    if len(normal) != len(axes):
        raise ValueError(f"{name} names an axis twice: {tuple(axes)}")
    return tuple(normal)


@dataclass(frozen=True, init=False)
class Border:
    """The edge of a grid, for use as `seeds` or `border`.

    Parameters
    ----------
    axes : int or sequence of int, optional
        The axes whose two ends are the edge. By default these are all the connected axes that
        do not wrap. Cells still connect along the other axes.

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

    def __init__(self, axes: Axes | None = None) -> None:
        object.__setattr__(self, "axes", None if axes is None else _axis_tuple("Border", axes))


@dataclass(frozen=True, slots=True)
class Grid:
    """Checked GRID arguments. Shape and axes are the caller's, without a channel axis."""

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    wrap: tuple[int, ...]
    connectivity: int
    order: tuple[int, ...]  # the axes as the core sees them: rows run along the last
    layout: Layout
    plane_shape: tuple[int, ...]
    words: int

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
            None if axes is None else _axis_tuple("axes", axes),
            () if wrap is None or (type(wrap) is tuple and not wrap) else _axis_tuple("wrap", wrap),
            threads,
            workers is None,
        )

    def arrange(self, array: Array) -> Array:
        """A view with the axes in the core's order. An extra last axis, for channels, stays."""
        order = self.order
        return array.transpose(order if array.ndim == len(order) else (*order, len(order)))

    def unset_plane(self) -> Plane:
        """A plane whose words are all still to be written."""
        if self.words < HUGE_PAGE_WORDS // 2:
            return np.empty(self.plane_shape, np.uint64)
        # Faulting in fresh small pages can take as long as the fill. NumPy asks for huge ones for
        # arrays of two or more, but only the aligned part of an array can have them.
        room = np.empty((-(-self.words // HUGE_PAGE_WORDS) + 1) * HUGE_PAGE_WORDS, np.uint64)
        start = -room.ctypes.data // 8 % HUGE_PAGE_WORDS
        return room[start : start + self.words].reshape(self.plane_shape)

    def new_plane(self) -> Plane:
        return self._ends_of(())

    def position(self, index: Sequence[Any]) -> Any:
        """The place in a plane of a cell's bit. Takes an integer, or an int64 array, an axis."""
        row = 0
        for axis in self.order[:-1]:
            row = row * self.shape[axis] + index[axis]
        return row * self.plane_shape[-1] * 64 + index[self.order[-1]]

    def index(self, position: int) -> tuple[int, ...]:
        """The cell whose bit is at this place in a plane."""
        index = [0] * len(self.shape)
        row, index[self.order[-1]] = divmod(position, self.plane_shape[-1] * 64)
        for axis in reversed(self.order[:-1]):
            row, index[axis] = divmod(row, self.shape[axis])
        return tuple(index)

    def first_cell(self, plane: Plane) -> tuple[int, ...] | None:
        """The index of some cell of a plane, or None if it is empty."""
        word = int(np.argmax(plane))
        bits = int(plane.flat[word])
        return self.index(64 * word + bits.bit_length() - 1) if bits else None

    def edge_axes(self, border: Border) -> tuple[int, ...]:
        if border.axes is None:
            return tuple(axis for axis in self.axes if axis not in self.wrap)
        return normalize_axes("Border", border.axes, len(self.shape))

    def edge_plane(self, border: Border) -> Plane:
        return self._ends_of(self.edge_axes(border))

    def _ends_of(self, axes: tuple[int, ...]) -> Plane:
        plane = self.unset_plane()
        if self.words:
            _engine.core.write_edges(self.layout, _axis_bits(self.order, axes), plane)
        return plane


def _axis_bits(order: tuple[int, ...], axes: tuple[int, ...]) -> int:
    return sum(1 << order.index(axis) for axis in axes)


def _hashable_connectivity(connectivity: Any) -> int | str:
    try:
        return whole_number("connectivity", connectivity)
    except TypeError:
        return str(connectivity) if isinstance(connectivity, str) else repr(connectivity)


def _steps_allowed(connectivity: int | str, connected: int) -> int:
    aliases = _BY_NEIGHBORS.get(connected, {})
    if connectivity == "full":
        return connected
    if isinstance(connectivity, int) and (
        1 <= connectivity <= connected or connectivity in aliases
    ):
        return aliases.get(connectivity, connectivity)
    choices = ", ".join(map(str, [*range(1, connected + 1), *aliases]))
    raise ValueError(
        f"connectivity {connectivity!r} is not possible with {connected} connected "
        f"{'axis' if connected == 1 else 'axes'}; use {choices} or 'full'"
    )


def _core_order(shape: tuple[int, ...], strides: tuple[int, ...]) -> tuple[int, ...]:
    """Axes in the order of memory, so that any contiguous layout is as fast as any other."""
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
        raise ValueError(f"wrap {wrap} may name only connected axes, which are {axes}")
    steps = _steps_allowed(connectivity, len(axes))

    order = _core_order(shape, strides)
    arranged = tuple(shape[axis] for axis in order)
    layout = arranged, _axis_bits(order, axes), _axis_bits(order, wrap), steps, threads, shares_cpus
    plane_shape = (*arranged[:-1], -(-arranged[-1] // 64))
    return Grid(shape, axes, wrap, steps, order, layout, plane_shape, math.prod(plane_shape))
