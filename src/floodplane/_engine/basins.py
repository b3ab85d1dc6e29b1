"""Peaks and basins of cells in memory, and the arrays that basins and distances share."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol, Self

import numpy as np
from numpy.typing import DTypeLike

from floodplane import _engine
from floodplane._engine import spread
from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.block import Block
from floodplane._engine.grid import Grid, GridOptions
from floodplane._engine.levels import Inflow, Terrain
from floodplane._engine.numbers import plain_number
from floodplane._engine.operation import Operation, SliceOperation
from floodplane._engine.paint import paint
from floodplane._engine.pieces import Pieces
from floodplane._engine.seeds import Seeds
from floodplane._types import Array, DType, LinkRule, Mask

# The watershed floods a few basins at each seam twice, so a strip has to be this many thick for
# each connected axis.
BASINS_ACROSS_STRIP = 5


class Chunked(Protocol):
    """A Dask array, and the steps from which an operation on its basins is made."""

    def holding(self, image: Array) -> Self:
        """Put another Dask array, of the same dtype and chunks, on the grid."""

    def mapped(self, function: Callable[[Array], Array]) -> Self:
        """Apply a function, which keeps the dtype, to each chunk."""

    def run(self, operation: Operation, arrays: Mapping[str, Array]) -> Array:
        """Run an operation on levels, or one that needs whole slices."""

    def by_pieces(self, operation: "BasinOperation", arrays: Mapping[str, Array]) -> Array:
        """Run an operation on pieces that are no wider than a chunk."""

    def from_peaks(self, operation: "PeakGrowth") -> Array:
        """Do as `by_pieces`, with the peaks numbered across the whole array."""

    def numbered_peaks(self, arrays: Mapping[str, Array]) -> Array:
        """Label the flats that have no higher neighbour, in C order."""

    def numbered_pieces(self, mask: Mask) -> Array:
        """Label a mask's pieces in C order as in memory, since a tie goes to the lowest label."""

    def numbered_cells(self, indices: Array) -> Array:
        """Make lazy labels that count from 1 at some indices."""


class BasinOperation(SliceOperation):
    """An operation that works on each piece of its open cells alone, and gives 0 elsewhere."""

    @property
    @abstractmethod
    def result_dtype(self) -> DType: ...

    @abstractmethod
    def in_chunks(self, image: Chunked, starts: Seeds, arrays: Mapping[str, Array]) -> Array:
        """Build the lazy result."""

    def open_cells(self, block: Block) -> tuple[BitMask, LinkRule | None]:
        """Select the cells to work on, and say what keeps those of different pieces apart."""
        return passable_cells(block), None


class PeakGrowth(BasinOperation):
    """An operation that finds the peaks of each piece, and gives their numbers to its cells."""

    @abstractmethod
    def peaks(self, block: Block) -> Array:
        """Label the peaks in C order."""

    @abstractmethod
    def grown(self, block: Block, renumber: Callable[[Array], Array] | None) -> Array:
        """Make the result. `renumber` is given the numbers of all the peaks, and returns others."""

    def apply(self, block: Block) -> Array:
        return self.grown(block, None)

    def in_chunks(self, image: Chunked, starts: Seeds, arrays: Mapping[str, Array]) -> Array:
        return image.from_peaks(self)


def passable_cells(block: Block) -> BitMask:
    block.leave_out_nan()
    return select(block.grid, block.passable)


def check_amount(name: str, value: object) -> float:
    if not (amount := plain_number(name, value)) >= 0:
        raise ValueError(f"{name} must be zero or more, not {value}")
    return amount


def options_of(grid: Grid, workers: int | None) -> GridOptions:
    """List the arguments that give another function this grid."""
    return GridOptions(grid.connectivity, grid.axes, grid.wrap, workers)


def dense_zeros(grid: Grid, dtype: DTypeLike) -> Array:
    """Make zeros that are contiguous as the core sees them."""
    return grid.unarrange(np.zeros(grid.layout[0], dtype))


def dense_empty(grid: Grid, dtype: DTypeLike) -> Array:
    """Make an array like `dense_zeros`, for the core to write in full."""
    return grid.unarrange(np.empty(grid.layout[0], dtype))


def as_result(block: Block, dense: Array, dtype: DType) -> Array:
    """Lay an array out as the cells are, which seldom takes a copy."""
    result = np.empty_like(block.cells.first_channel, dtype)
    if result.dtype == dense.dtype and block.grid.arrange(result).flags.c_contiguous:
        return dense
    np.copyto(result, dense, "unsafe")
    return result


def upside_down(surface: Array) -> Array:
    return -surface if surface.dtype.kind == "f" else ~surface


def spread_under(surface: Array, marker: Array, open_cells: BitMask) -> Terrain:
    """Make the terrain whose levels are a marker, spread as far as it stays under a surface."""
    return Terrain(surface, BitMask(open_cells.grid), open_cells.copy().invert(), marker, True)


def find_peaks(surface: Array, open_cells: BitMask, marker: Array | None = None) -> BitMask:
    """Find the flats with no higher neighbour, in the surface or in a marker spread under it."""
    grid = open_cells.grid
    if marker is not None:
        spread_under(surface, marker, open_cells).write_levels(marker, Inflow(), False, True)
        surface = marker

    def below(cells: BitMask, others: BitMask, or_level: bool) -> BitMask:
        found, view = BitMask.unset(grid), grid.arrange(surface)
        _engine.core.find_below(grid.layout, view, cells.words, others.words, or_level, found.words)
        return found

    slopes = below(open_cells, open_cells, False)
    tops = open_cells ^ slopes
    # Tops that touch are level, so a flat is no peak if any of its tops is level with a slope.
    return tops ^ spread.spread(tops, below(tops, slopes, True))


def number_pieces(cells: BitMask, out: Array) -> Array:
    """Write the number of each piece into an array of zeros."""
    pieces = Pieces(cells)
    return pieces.write(pieces.numbers(), out, is_zeroed=True)


def number_cells(indices: Array, out: Array) -> Array:
    """Write into zeros, for each listed cell that lies within them, its first place in the list."""
    within = np.flatnonzero(((indices >= 0) & (indices < out.shape)).all(axis=1))
    cells, firsts = np.unique(np.ravel_multi_index(indices[within].T, out.shape), return_index=True)
    out[np.unravel_index(cells, out.shape)] = within[firsts] + 1
    return out


def find_basins(surface: Array, labels: Array, open_cells: BitMask, in_place: bool) -> Array:
    """Find the watershed, in integers at least as wide as the labels. It may overwrite those."""
    grid, (least, heights) = open_cells.grid, _span_of_heights(surface)
    is_small = math.prod(grid.shape) <= spread.MOST_32_BIT and heights < 2**32
    size, kind = max(labels.itemsize, 4 if is_small else 8), labels.dtype.kind
    copy = None if in_place else True
    dense = np.array(grid.arrange(labels), f"{kind}{size}", order="C", copy=copy)
    # The core keeps a cell's label or its height in one item, so both must fit side by side.
    highest = int(dense.view(f"u{size}").max())
    if highest >= 2 ** (8 * size - 1):  # as a negative label is
        grow = partial(find_basins, surface, open_cells=open_cells, in_place=True)
        return spread_against(BitMask(grid), labels, grow)
    last = highest | 255  # so that heights of one byte still differ only in their lowest
    if last + heights >= 2**64:
        surface = np.unique(surface, return_inverse=True)[1].reshape(surface.shape)
        least, _ = _span_of_heights(surface)
    elif last + heights >= 2 ** (8 * size):
        dense = dense.astype(f"{kind}8")
    view, strips = grid.arrange(surface), count_strips(grid, highest)
    _engine.core.watershed(grid.layout, view, open_cells.words, dense, last, least, strips)
    return grid.unarrange(dense)


def _span_of_heights(surface: Array) -> tuple[int, int]:
    """Bound the unsigned integers that the core makes of a surface: the least, and how many."""
    dtype = surface.dtype
    if dtype.kind == "f":
        nans = 2 ** int(np.finfo(dtype).nmant)  # at each end
        return nans, 2 ** (8 * dtype.itemsize) - 2 * nans + 1
    if dtype.itemsize < 4:
        return 0, 2 ** (8 * dtype.itemsize)
    low, high = int(surface.min()), int(surface.max())
    return low - np.iinfo(dtype).min, high - low + 1


def spread_against(rival: BitMask, labels: Array, grow: Callable[[Array], Array]) -> Array:
    """Grow labels together with a rival's cells, which are seeds with the label 0."""
    # To the core 0 is no seed, so the labels make room for the rival's by their ranks.
    grid, zero, is_seed = rival.grid, labels.dtype.type(0), labels != 0
    numbers, ranks = np.unique(np.append(labels[is_seed], zero), return_inverse=True)
    ranked = dense_zeros(grid, grid.label_dtype)
    paint(rival, ranked.dtype.type(ranks[-1] + 1).tobytes(), grid.arrange(ranked))
    ranked[is_seed] = ranks[:-1] + 1
    return np.append(zero, numbers)[grow(ranked)]


def groups_apart(cells: BitMask, links: LinkRule | None) -> list[BitMask]:
    """Sort the pieces into a few groups, in each of which no two touch."""
    if links is None or not cells:
        return [cells]
    grid, pieces = cells.grid, Pieces(cells, links)
    numbers = np.arange(1, pieces.count + 1, dtype=grid.label_dtype)
    pairs = _touching(grid, pieces.write(numbers, dense_zeros(grid, numbers.dtype), True)) - 1
    # A piece joins a group when it outranks all its rivals. In a shuffled order many do at once.
    ranks = np.random.default_rng(0).permutation(pieces.count)
    pairs = np.where(ranks[pairs[0]] > ranks[pairs[1]], pairs, pairs[::-1])
    groups, left = [], np.ones(pieces.count, bool)
    while left.any():
        free, before = left.copy(), left.copy()
        while free.any():
            joins = free.copy()
            joins[pairs[1, free[pairs].all(axis=0)]] = False
            left &= ~joins
            free &= ~joins
            free[pairs[:, joins[pairs].any(axis=0)]] = False
        groups.append(pieces.cells_of(before & ~left))
        pairs = pairs[:, left[pairs].all(axis=0)]
    return groups


def _touching(grid: Grid, labels: Array) -> Array:
    """List in two rows the labels that touch. Every axis is taken to wrap, which only adds some."""
    found, axes = [np.empty((2, 0), labels.dtype)], [a for a in grid.axes if grid.shape[a] > 1]
    for count in range(1, grid.connectivity + 1):
        for moved in itertools.combinations(axes, count):
            for shifts in itertools.product((1, -1), repeat=count - 1):
                beside = np.roll(labels, (1, *shifts), moved)
                touch = (labels != beside) & (labels > 0) & (beside > 0)
                pairs = np.array([labels[touch], beside[touch]])
                found.append(pairs[:, np.diff(pairs, prepend=0).any(axis=0)])  # less most repeats
    return np.hstack(found)


def count_strips(grid: Grid, basins: int) -> int:
    """Choose how many strips to flood at once. A guess will do, since the result is the same."""
    (layers, *_), *_, threads, _ = grid.layout
    if grid.order[0] not in grid.axes:
        return min(layers, threads)
    width = (math.prod(grid.shape) / max(basins, 1)) ** (1 / len(grid.axes))
    return min(int(layers / (BASINS_ACROSS_STRIP * len(grid.axes) * width)), threads)
