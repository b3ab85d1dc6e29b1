"""The connected pieces of a bit mask."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from floodplane import _engine
from floodplane._engine import spread
from floodplane._engine.arguments import is_masked
from floodplane._engine.bitmask import BitMask
from floodplane._types import Array, LinkRule, Mask

# Fewer pieces than this are ranked faster by sorting them than by a bit for every cell.
CELLS_PER_SORTED_PIECE = 2000


STATISTICS = np.dtype([(name, np.float64) for name in ("count", "sum", "min", "max")])


class Extent(NamedTuple):
    """Along one axis: each piece's least index, its greatest plus 1, and the sum over its cells."""

    start: Array
    stop: Array
    sum: Array


class Pieces:
    """They are numbered from 0 in the order of memory. The arrays here have an entry for each."""

    def __init__(self, cells: BitMask, links: LinkRule | None = None) -> None:
        self._grid = grid = cells.grid
        self._wrapped = (cells, links) if grid.wrap else None
        self._core = _engine.core.Pieces(grid.layout, cells.words, links, spread.MOST_32_BIT)
        self.count = self._core.count
        long = [axis for axis in grid.order if grid.shape[axis] > 1]
        self._is_sorted = self.count < 2 or long == sorted(long)
        self._sizes: Array | None = None
        self._extents: list[Extent] = []

    def _zeros(self, dtype: Any) -> Array:
        """Zeros for the core to add up in. Its threads need a few more than there are pieces."""
        # With `np.zeros`, the first write to a page that was read would stop all the threads.
        return np.full(self._core.parts, 0, dtype)

    def at(self, index: Sequence[Array]) -> Array:
        """The pieces of cells, or -1, given index arrays that broadcast, one an axis."""
        numbers = np.array(self._grid.position(index), np.int64, order="C")
        self._core.look_up(numbers.reshape(-1))
        return numbers

    def sizes(self) -> Array:
        if self._sizes is None:
            self._core.count_cells(sizes := self._zeros(np.int64))
            self._sizes = sizes[: self.count]
        return self._sizes

    def holding(self, cells: BitMask) -> Mask:
        self._core.find_holding(cells.words, found := self._zeros(bool))
        return found[: self.count]

    def least(self, strides: Sequence[int]) -> Array:
        """The least sum of index times stride among each one's cells. None may be negative."""
        least = np.full(self._core.parts, np.iinfo(np.int64).max)
        self._core.find_least([strides[axis] for axis in self._grid.order], least)
        return least[: self.count]

    def numbers(self) -> Array:
        """From 1, in the C order of their first cells."""
        if self._is_sorted:
            return np.arange(1, self.count + 1)
        firsts, cells = self.least(c_strides(self._grid.shape)), math.prod(self._grid.shape)
        if self.count * CELLS_PER_SORTED_PIECE < cells:
            firsts[np.argsort(firsts)] = np.arange(1, self.count + 1)
        else:
            self._core.rank(firsts, cells)
        return firsts

    def sort(self) -> None:
        """Put them in the order of `numbers`, before anything is measured."""
        if not self._is_sorted:
            self._core.renumber(self.numbers() - 1)
            self._is_sorted = True

    def extent(self, axis: int) -> Extent:
        """One pass finds those along every axis, and the sizes."""
        if not self._extents:
            sizes, order = self._zeros(np.int64), self._grid.order
            arrays = [tuple(map(self._zeros, (np.int64, np.int64, np.float64))) for _ in order]
            self._core.measure(sizes, [arrays[axis] for axis in order])
            self._sizes = sizes[: self.count]
            self._extents = [Extent(*(a[: self.count] for a in each)) for each in arrays]
        return self._extents[axis]

    def values(self, view: Array) -> Array:
        """The value of one cell of each."""
        self._core.read_values(view, values := self._zeros(view.dtype))
        return values[: self.count]

    def statistics(self, array: Array) -> Array:
        """Of each one's cells in an array of the grid's shape, less any that are NaN or masked."""
        if is_masked(array) and np.ma.getmask(array).any():
            array = np.ma.filled(array.astype(np.result_type(array, np.float32)), np.nan)
        array = np.asarray(array)
        if array.dtype.char in "e?" or not array.dtype.isnative:
            array = array.astype(np.result_type(array, np.float32))
        found = np.tile([0, 0, np.inf, -np.inf], self._core.parts)
        self._core.find_statistics(self._grid.arrange(array), found)
        return found.view(STATISTICS)[: self.count]

    def cut_at_seams(self) -> tuple["Pieces", Array]:
        """The pieces that there would be if no axis wrapped, and the piece that each is part of."""
        if self._wrapped is None:
            return self, np.arange(self.count)
        cells, links = self._wrapped
        parts, shape = Pieces(cells.on(self._grid.unwrapped()), links), self._grid.shape
        return parts, self.at(np.unravel_index(parts.least(c_strides(shape)), shape))

    def values_around(self, view: Array) -> tuple[Array, Array]:
        """A value of the other cells next to each, and how many there are: 0, 1, or 2 for more."""
        values, distinct = self._zeros(view.dtype), self._zeros(np.uint8)
        self._core.find_values_around(view, values, distinct)
        return values[: self.count], distinct[: self.count]

    def largest_neighbors(self, sizes: Array, max_size: int) -> Array:
        """For each of up to a size its largest neighbour, of equals the lowest; or else -1."""
        small, largest = self.cells_of(sizes <= max_size), self._zeros(np.int64)
        self._core.find_largest_neighbors(sizes, small.words, largest)
        return largest[: self.count]

    def rooms(self, sizes: Array, labels: Array, max_size: int, largest: bool) -> Array:
        """The label of the smallest or the largest room that each is in, of equals the lowest.

        Labels count from 0, and -1 is none. A room is a connected set of pieces, of up to
        `max_size` cells in all, that is bounded by pieces of one label and holds none of them.
        """
        labels = labels.astype(np.int64)
        self._core.choose_rooms(sizes, labels, max_size, largest)
        return labels

    def cells_of(self, chosen: Mask) -> BitMask:
        cells = BitMask.unset(self._grid)
        self._core.select(chosen, cells.words)
        return cells

    def paint(self, chosen: Mask, values: Array, view: Array) -> None:
        """Write the chosen ones' values to their cells in an arranged array."""
        self._core.paint(chosen, np.ascontiguousarray(values), view)

    def write(self, values: Array, out: Array, is_zeroed: bool = False) -> Array:
        """`out`, once each one's value is in its cells and 0 in all the others."""
        self._core.write(values.astype(out.dtype), self._grid.arrange(out), is_zeroed)
        return out


def c_strides(shape: Sequence[int]) -> list[int]:
    """How far a step along each axis moves a cell in C order."""
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def roots_of(count: int, ones: Array, others: Array) -> Array:
    """The least item that pairs join each to. Every two rounds at least halve the unfinished."""
    roots = np.arange(count)
    while (apart := ones != others).any():
        ones, others = ones[apart], others[apart]
        np.minimum.at(roots, np.maximum(ones, others), np.minimum(ones, others))
        roots = followed(roots)
        ones, others = roots[ones], roots[others]
    return roots


def followed(pointers: Array) -> Array:
    """Where each item's pointers lead in the end. No cycle may be longer than two."""
    while not np.array_equal(jumped := pointers.take(pointers), pointers):
        pointers = jumped
    return pointers
