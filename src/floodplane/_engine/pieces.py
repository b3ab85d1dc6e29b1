"""The connected pieces of a bit mask."""

import math
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from floodplane import _engine
from floodplane._engine import spread
from floodplane._engine.arguments import is_masked
from floodplane._engine.bitmask import BitMask
from floodplane._types import Array, LinkRule, Mask

# Fewer pieces than this are ranked faster by sorting them than by a bit for every cell.
CELLS_PER_SORTED_PIECE = 2000


STATISTICS = np.dtype([(name, np.float64) for name in ("count", "sum", "min", "max")])
WEIGHTED = np.dtype([("weight", np.float64), ("sum", np.float64)])


class Extent(NamedTuple):
    """Along one axis: each piece's least index, its greatest plus 1, and the sum over its cells."""

    start: Array
    stop: Array
    sum: Array


class Tally(IntEnum):
    """What is counted among neighbouring cells. The numbers are the core's."""

    PAIRS = 0
    EULER_BY_FACES = 1
    EULER_BY_CORNERS = 2


class Pieces:
    """The connected components of a bit mask, numbered from 0 in the order of memory.

    The arrays that methods take and return have an entry for each piece, unless they are images.
    """

    def __init__(self, cells: BitMask, links: LinkRule | None = None) -> None:
        self._grid = grid = cells.grid
        self._is_mask = links is None
        self._cut: tuple[Pieces, Array] | None = None
        self._wrapped = (cells, links) if grid.wrap else None
        self._core = _engine.core.Pieces(grid.layout, cells.words, links, spread.MOST_32_BIT)
        self.count, self._parts = self._core.count, self._core.parts
        long = [axis for axis in grid.order if grid.shape[axis] > 1]
        self._is_sorted = self.count < 2 or long == sorted(long)
        self._sizes: Array | None = None
        self._extents: list[Extent] = []

    def _zeros(self, dtype: DTypeLike, *shape: int) -> Array:
        """Make zeros for the core to add up in. Its threads need a few more than one a piece."""
        # With `np.zeros`, the first write to a page that was read would stop all the threads.
        zeros = np.empty((self._parts, *shape), dtype)
        zeros.fill(0)
        return zeros

    def at(self, index: Sequence[Array]) -> Array:
        """Look up the pieces of some cells, or -1, from index arrays that broadcast."""
        numbers = np.array(self._grid.position(index), np.int64, order="C")
        self._core.look_up(numbers.reshape(-1))
        return numbers

    def on_face(self, axis: int, end: int) -> Array:
        """Look up the pieces, or -1, in the first (0) or last (-1) layer of cells along an axis."""
        index = [np.arange(length) for length in self._grid.shape]
        index[axis] = index[axis][[end]]
        return self.at(np.ix_(*index))

    def sizes(self) -> Array:
        if self._sizes is None:
            self._core.count_cells(sizes := self._zeros(np.int64))
            self._sizes = sizes[: self.count]
        return self._sizes

    def holding(self, cells: BitMask) -> Mask:
        self._core.find_holding(cells.words, found := self._zeros(bool))
        return found[: self.count]

    def least(self, strides: Sequence[int], shift: int = 0) -> Array:
        """Find the least sum of index times stride among each piece's cells.

        No stride may be negative. With a `shift` of 1, each index is halved first.
        """
        least = np.full(self._parts, np.iinfo(np.int64).max)
        self._core.find_least([strides[axis] for axis in self._grid.order], shift, least)
        return least[: self.count]

    def numbers(self, by_blocks: bool = False) -> Array:
        """Number the pieces from 1, in the C order of their first cells.

        With `by_blocks` it is the order of their first blocks of two cells a side. That needs full
        connectivity, so that no two pieces share a block.
        """
        if self._is_sorted and not by_blocks:
            return np.arange(1, self.count + 1)
        shape = [(n + 1) // 2 for n in self._grid.shape] if by_blocks else self._grid.shape
        firsts, cells = self.least(c_strides(shape), int(by_blocks)), math.prod(shape)
        if self.count * CELLS_PER_SORTED_PIECE < cells:
            firsts[np.argsort(firsts)] = np.arange(1, self.count + 1)
        else:
            self._core.rank(firsts, cells)
        return firsts

    def sort(self) -> None:
        """Put the pieces in the order of `numbers`, before anything is measured."""
        if not self._is_sorted:
            self._core.renumber(self.numbers() - 1)
            self._is_sorted = True

    def extent(self, axis: int) -> Extent:
        """Measure the pieces along an axis. One pass does every axis, and the sizes."""
        if not self._extents:
            sizes, order = self._zeros(np.int64), self._grid.order
            arrays = [tuple(map(self._zeros, (np.int64, np.int64, np.float64))) for _ in order]
            self._core.measure(sizes, [arrays[axis] for axis in order])
            self._sizes = sizes[: self.count]
            self._extents = [Extent(*(a[: self.count] for a in each)) for each in arrays]
        return self._extents[axis]

    def values(self, view: Array) -> Array:
        """Read the value of one cell of each piece."""
        self._core.read_values(view, values := self._zeros(view.dtype))
        return values[: self.count]

    def statistics(self, array: Array) -> Array:
        """Count, add up and bound each piece's values in an image, less NaN and masked ones."""
        found = np.tile([0, 0, np.inf, -np.inf], self._parts)
        self._core.find_statistics(self._as_numbers(array), found)
        return found.view(STATISTICS)[: self.count]

    def weighted(self, array: Array, weights: Array) -> Array:
        """Add up the weights of each piece's values in an image, and the values times those."""
        weights = self._grid.arrange(np.asarray(weights, np.float64))
        self._core.add_weighted(
            self._as_numbers(array), weights, sums := self._zeros(np.float64, 2)
        )
        return sums.view(WEIGHTED)[: self.count, 0]

    def squares(self, array: Array, centers: Array) -> Array:
        """Add up the squared distances of each piece's values in an image from its centre."""
        self._core.add_squares(self._as_numbers(array), centers, sums := self._zeros(np.float64))
        return sums[: self.count]

    def gathered(self, array: Array, order: Array) -> Array:
        """Copy an image's values to a flat array, piece after piece in some order."""
        numbers, offsets = self._as_numbers(array), offsets_of(self.sizes()[order])
        places, values = np.empty(self.count, np.int64), np.empty(offsets[-1], numbers.dtype)
        places[order] = offsets[:-1]
        self._core.gather_values(numbers, places, values)
        return values

    def _as_numbers(self, array: Array) -> Array:
        """Arrange an image for the core, in a dtype that it has loops for. Masked cells are NaN."""
        if is_masked(array) and np.ma.getmask(array).any():
            array = np.ma.filled(array.astype(np.result_type(array, np.float32)), np.nan)
        array = np.asarray(array)
        if array.dtype.char in "e?" or not array.dtype.isnative:
            array = array.astype(np.result_type(array, np.float32))
        return self._grid.arrange(array)

    @property
    def arranged_axes(self) -> list[int]:
        """The connected axes, in the order in which the core has them."""
        return [axis for axis in self._grid.order if axis in self._grid.axes]

    def tally(self, tally: Tally, groups: Array) -> Array:
        """Count among the neighbouring cells of groups of pieces. No axis may wrap.

        The counts of a group are the sum of its pieces'. Those of pairs have a column for each set
        of the connected axes but the empty one, in the order of numbers with a bit an axis.
        """
        bits = [1 << self.arranged_axes.index(axis) for axis in sorted(self._grid.axes)]
        sets = range(1, 1 << len(bits) if tally is Tally.PAIRS else 2)
        counts = self._zeros(np.int64, len(sets))
        self._core.count_neighbors(groups, self._is_mask, tally.value, counts)
        if tally is not Tally.PAIRS or bits == sorted(bits):
            return counts[: self.count]
        arranged = [sum(bit for k, bit in enumerate(bits) if each >> k & 1) - 1 for each in sets]
        return counts[: self.count, arranged]

    def products(self, origins: Mapping[int, Array]) -> Array:
        """Add up the products of each two indices of the cells, counted from each piece's origin.

        The columns are the lower triangle of the connected axes. No axis may wrap.
        """
        axes = self.arranged_axes
        pairs = [{axes[j], axes[k]} for j, k in lower_triangle(len(axes))]
        sums = self._zeros(np.float64, len(pairs))
        self._core.add_products(np.column_stack([origins[axis] for axis in axes]), sums)
        if axes == (rising := sorted(axes)):
            return sums[: self.count]
        arranged = [pairs.index({rising[j], rising[k]}) for j, k in lower_triangle(len(axes))]
        return sums[: self.count, arranged]

    def spans(self) -> tuple[Array, Array]:
        """List the lines of each piece along the two `arranged_axes`. No axis may wrap.

        A span is a line's index, and those of its first and last cell. The offsets that are
        returned too say where each piece's spans start, and where the last ones end.
        """
        start, stop, _ = self.extent(self.arranged_axes[0])
        offsets = offsets_of(stop - start)
        spans = np.empty((offsets[-1], 3), np.int64)
        self._core.find_spans(offsets[:-1] - start, spans)
        return spans, offsets

    def cut_at_seams(self) -> tuple["Pieces", Array]:
        """Find the pieces that there would be if no axis wrapped, and the piece that each is in."""
        if self._wrapped is None:
            return self, np.arange(self.count)
        if self._cut is None:
            cells, links = self._wrapped
            parts, shape = Pieces(cells.on(self._grid.unwrapped()), links), self._grid.shape
            self._cut = parts, self.at(np.unravel_index(parts.least(c_strides(shape)), shape))
        return self._cut

    def values_around(self, view: Array) -> tuple[Array, Array]:
        """Find a value next to each piece, and how many different ones: 0, 1, or 2 for more."""
        values, distinct = self._zeros(view.dtype), self._zeros(np.uint8)
        self._core.find_values_around(view, values, distinct)
        return values[: self.count], distinct[: self.count]

    def largest_neighbors(self, sizes: Array, max_size: int) -> Array:
        """Find the largest neighbour, of equals the lowest, of each piece up to a size, or -1."""
        small, largest = self.cells_of(sizes <= max_size), self._zeros(np.int64)
        self._core.find_largest_neighbors(sizes, small.words, largest)
        return largest[: self.count]

    def rooms(self, sizes: Array, labels: Array, max_size: int, largest: bool) -> Array:
        """Find the label of the smallest or largest room around each piece, of equals the lowest.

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
        """Write the chosen pieces' values to their cells in an arranged array."""
        self._core.paint(chosen, np.ascontiguousarray(values), view)

    def write(self, values: Array, out: Array, is_zeroed: bool = False) -> Array:
        """Write each piece's value to its cells in `out`, and 0 to all the others."""
        self._core.write(values.astype(out.dtype), self._grid.arrange(out), is_zeroed)
        return out


def c_strides(shape: Sequence[int]) -> list[int]:
    """List how far a step along each axis moves a cell in C order."""
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def lower_triangle(size: int) -> list[tuple[int, int]]:
    """List the entries of a symmetric matrix in the order in which the core has them."""
    return [(j, k) for k in range(size) for j in range(k + 1)]


def offsets_of(lengths: Array) -> Array:
    """Find where lists of these lengths start if laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)])


def roots_of(count: int, ones: Array, others: Array) -> Array:
    """Find the least item that pairs join each item to. Two rounds at least halve the rest."""
    roots = np.arange(count)
    while (apart := ones != others).any():
        ones, others = ones[apart], others[apart]
        np.minimum.at(roots, np.maximum(ones, others), np.minimum(ones, others))
        roots = followed(roots)
        ones, others = roots[ones], roots[others]
    return roots


def followed(pointers: Array) -> Array:
    """Follow each item's pointers to their end. No cycle may be longer than two."""
    while not np.array_equal(jumped := pointers.take(pointers), pointers):
        pointers = jumped
    return pointers
