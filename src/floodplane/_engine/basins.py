"""Peaks and basins of cells in memory, and the checks that basins and distances share."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from floodplane import _engine
from floodplane._engine import spread
from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.block import Block
from floodplane._engine.grid import Grid
from floodplane._engine.levels import Inflow, Terrain
from floodplane._engine.numbers import plain_number
from floodplane._engine.operation import SliceOperation
from floodplane._engine.paint import paint
from floodplane._engine.pieces import Pieces
from floodplane._engine.seeds import Seeds
from floodplane._types import Array

# The watershed floods a few basins at each seam twice, so a strip has to be this many thick for
# each connected axis.
BASINS_ACROSS_STRIP = 5


class Chunked(Protocol):
    """A Dask array, and the steps from which an operation on its basins is made."""

    options: dict[str, Any]
    """The arguments that give another function its grid."""

    def unmasked(self, arrays: Mapping[str, Any]) -> tuple[Any, Any]: ...
    def by_slices(self, operation: "BasinOperation", arrays: Mapping[str, Any]) -> Any: ...
    def by_pieces(self, operation: "BasinOperation", arrays: Mapping[str, Any]) -> Any: ...
    def numbered_cells(self, indices: Array) -> Any: ...
    def in_c_order(self, labels: Any) -> Any: ...


class BasinOperation(SliceOperation):
    """One that works on each piece of its open cells alone, and gives 0 elsewhere."""

    @property
    @abstractmethod
    def result_dtype(self) -> np.dtype[Any]: ...

    @abstractmethod
    def in_chunks(self, image: Chunked, starts: Seeds, arrays: Mapping[str, Any]) -> Any:
        """The lazy result."""

    def open_cells(self, block: Block) -> BitMask:
        is_float = block.cells.array.dtype.kind == "f"
        numbers = [block.cells.equal_to([math.nan], negated=True)] if is_float else []
        return select(block.grid, numbers + block.passable)


def check_amount(name: str, value: object) -> float:
    if not (amount := plain_number(name, value)) >= 0:
        raise ValueError(f"{name} must be zero or more, not {value}")
    return amount


def options_of(grid: Grid, workers: int | None) -> dict[str, Any]:
    """The arguments that give another function this grid."""
    connected = {"connectivity": grid.connectivity, "axes": grid.axes, "wrap": grid.wrap}
    return {**connected, "workers": workers}


def dense_zeros(grid: Grid, dtype: Any) -> Array:
    """An array that is contiguous as the core sees it."""
    return np.zeros(grid.layout[0], dtype).transpose(np.argsort(grid.order))


def as_result(block: Block, dense: Array, dtype: np.dtype[Any]) -> Array:
    """It is laid out as the cells are, which seldom takes a copy."""
    result = block.zeros(dtype)
    if result.dtype == dense.dtype and block.grid.arrange(result).flags.c_contiguous:
        return dense
    np.copyto(result, dense, "unsafe")
    return result


def upside_down(surface: Array) -> Array:
    return -surface if surface.dtype.kind == "f" else ~surface


def squared_distances(mask: BitMask, sides: list[float]) -> Array:
    """To the nearest cell outside a mask, given the sides along the connected axes."""
    grid = mask.grid
    are_whole = set(sides) == {1} and sum(grid.shape[a] ** 2 for a in grid.axes) < 2**32 - 1
    far = np.uint32(2**32 - 1) if are_whole else np.float64(math.inf)
    squares = dense_zeros(grid, far.dtype)
    paint(mask, far.tobytes(), view := grid.arrange(squares))
    # In the caller's order of axes, so that the rounding does not follow the order in memory.
    for axis, side in zip(grid.axes, sides, strict=True):
        _engine.core.add_squares_along(grid.layout, view, grid.order.index(axis), side)
    return squares


def find_peaks(surface: Array, marker: Array | None, open_cells: BitMask) -> BitMask:
    """The flats without a higher neighbour, of the surface or of a marker spread under it."""
    grid = open_cells.grid
    if marker is not None:
        terrain = Terrain(surface, BitMask(grid), open_cells.copy().invert(), marker, True)
        terrain.write_levels(surface := marker, Inflow(), False, True)

    def below(cells: BitMask, others: BitMask, or_level: bool) -> BitMask:
        found, view = BitMask.unset(grid), grid.arrange(surface)
        _engine.core.find_below(grid.layout, view, cells.words, others.words, or_level, found.words)
        return found

    slopes = below(open_cells, open_cells, False)
    tops = open_cells ^ slopes
    # Tops that touch are level, so a flat is no peak if any of its tops is level with a slope.
    return tops ^ spread.spread(tops, below(tops, slopes, True))


def number_pieces(cells: BitMask, out: Array) -> Array:
    """Zeros, once the pieces' numbers are in them."""
    pieces = Pieces(cells)
    return pieces.write(pieces.numbers(), out, is_zeroed=True)


def number_cells(indices: Array, out: Array) -> Array:
    """Zeros, once each listed cell that lies within them has its first place in the list."""
    within = np.flatnonzero(((indices >= 0) & (indices < out.shape)).all(axis=1))
    cells, firsts = np.unique(np.ravel_multi_index(indices[within].T, out.shape), return_index=True)
    out[np.unravel_index(cells, out.shape)] = within[firsts] + 1
    return out


def find_basins(surface: Array, labels: Array, open_cells: BitMask, in_place: bool) -> Array:
    """The watershed, in integers at least as wide as the labels, which it may overwrite."""
    grid = open_cells.grid
    is_small = math.prod(grid.shape) <= spread.MOST_32_BIT
    size = max(surface.itemsize, labels.itemsize, 4 if is_small else 8)
    dtype, copy = f"{labels.dtype.kind}{size}", None if in_place else True
    dense = np.array(grid.arrange(labels), dtype, order="C", copy=copy)
    view, strips = grid.arrange(surface), count_strips(grid, int(dense.max()))
    _engine.core.watershed(grid.layout, view, open_cells.words, dense, strips)
    return dense.transpose(np.argsort(grid.order))


def count_strips(grid: Grid, basins: int) -> int:
    """A guess at the number of basins will do, since the result is the same for any strips."""
    (layers, *_), *_, threads, _ = grid.layout
    if grid.order[0] not in grid.axes:
        return min(layers, threads)
    width = (math.prod(grid.shape) / max(basins, 1)) ** (1 / len(grid.axes))
    return min(int(layers / (BASINS_ACROSS_STRIP * len(grid.axes) * width)), threads)
