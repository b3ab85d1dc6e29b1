"""A set of a grid's cells, packed 64 to a word, and selecting one by the cells' values."""

import operator
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Self

import numpy as np

from floodplane import _engine
from floodplane._engine.grid import HUGE_PAGE, Grid
from floodplane._engine.region import Region, no_region
from floodplane._types import Array, Box, Condition, Index, Mask, Words

_HUGE_PAGE_WORDS = HUGE_PAGE // 8


class BitMask:
    """Dense, with all the words of a grid, or sparse, with only those that hold cells.

    A sparse one holds pairs of a word's position and bits, and turns dense when it must.
    """

    __slots__ = ("_words", "grid", "sparse")

    def __init__(self, grid: Grid, words: Words | None = None, sparse: bytes = b"") -> None:
        """Make a mask of some words or sparse pairs. With only a grid, it is empty."""
        self.grid, self._words = grid, words
        self.sparse = sparse if words is None else None

    @classmethod
    def unset(cls, grid: Grid) -> Self:
        """Allocate a mask whose words are all still to be written."""
        if grid.words < _HUGE_PAGE_WORDS // 2:
            return cls(grid, np.empty(grid.packed_shape, np.uint64))
        # Faulting in fresh small pages can take as long as the fill. NumPy asks for huge ones for
        # arrays of two or more, but only the aligned part of an array can have them.
        room = np.empty((-(-grid.words // _HUGE_PAGE_WORDS) + 1) * _HUGE_PAGE_WORDS, np.uint64)
        start = -room.ctypes.data // 8 % _HUGE_PAGE_WORDS
        return cls(grid, room[start : start + grid.words].reshape(grid.packed_shape))

    @classmethod
    def of(cls, grid: Grid, mask: Mask) -> "BitMask":
        return select(grid, [mask_is(grid, mask, True)])

    @classmethod
    def at(cls, grid: Grid, positions: Array) -> Self:
        """Make a mask of the cells with these bit positions."""
        cells = cls(grid)
        bits = np.uint64(1) << (positions & 63).astype(np.uint64)
        np.bitwise_or.at(cells.words.reshape(-1), positions >> 6, bits)
        return cells

    @classmethod
    def one(cls, grid: Grid, position: int) -> Self:
        """Make a mask of the one cell with this bit position."""
        words = np.zeros(grid.words, np.uint64)
        words[position >> 6] = 1 << (position & 63)
        return cls(grid, words.reshape(grid.packed_shape))

    @classmethod
    def ends(cls, grid: Grid, axes: tuple[int, ...]) -> Self:
        """Make a mask of the cells at both ends of some axes."""
        cells = cls.unset(grid)
        if grid.words:
            _engine.core.write_edges(grid.layout, grid.axis_bits(axes), cells.words)
        return cells

    @classmethod
    def margins(cls, grid: Grid, widths: Sequence[tuple[int, int]]) -> Self:
        """Make a mask of the margins, given their widths at the start and end of each axis."""
        *across, along = [_margin(grid.shape[axis], *widths[axis]) for axis in grid.order]
        cells = cls.unset(grid)
        cells.words[...] = _packed(along)
        for axis, margin in enumerate(across):
            np.moveaxis(cells.words, axis, 0)[margin] = _packed(np.ones_like(along))
        return cells

    @property
    def words(self) -> Words:
        if self._words is None:
            dense = BitMask.ends(self.grid, ())
            dense |= self
            self._words, self.sparse = dense.words, None
        return self._words

    def _used_words(self) -> tuple[Array, Array]:
        """Return the positions and the bits of the words that hold cells."""
        if self.sparse is not None:
            positions, bits = np.frombuffer(self.sparse, np.int64).reshape(-1, 2).T
            return positions, bits.view(np.uint64)
        positions = np.flatnonzero(self.words != 0)
        return positions, self.words.take(positions)

    def on(self, grid: Grid) -> "BitMask":
        """View the same words on a grid with other neighbours."""
        return BitMask(grid, self.words)

    def copy(self) -> "BitMask":
        return BitMask(self.grid, self.words.copy())

    def __and__(self, other: "BitMask") -> "BitMask":
        return BitMask(self.grid, self.words & other.words)

    def __or__(self, other: "BitMask") -> "BitMask":
        return BitMask(self.grid, self.words | other.words)

    def __xor__(self, other: "BitMask") -> "BitMask":
        return BitMask(self.grid, self.words ^ other.words)

    def __sub__(self, other: "BitMask") -> "BitMask":
        return BitMask(self.grid, self.words & ~other.words)

    def __iand__(self, other: "BitMask") -> Self:
        np.bitwise_and(self.words, other.words, out=self.words)
        return self

    def __ior__(self, other: "BitMask") -> Self:
        if other.sparse is None:
            np.bitwise_or(self.words, other.words, out=self.words)
        elif other.sparse:
            positions, bits = other._used_words()
            self.words.reshape(-1)[positions] |= bits
        return self

    def __ixor__(self, other: "BitMask") -> Self:
        if other.sparse != b"":
            np.bitwise_xor(self.words, other.words, out=self.words)
        return self

    def __bool__(self) -> bool:
        return bool(self.words.max(initial=0) if self.sparse is None else self.sparse)

    def invert(self) -> Self:
        """Turn it into all the other cells."""
        np.invert(self.words, out=self.words)
        if rest := self.grid.shape[self.grid.order[-1]] % 64:
            self.words[..., -1] &= np.uint64((1 << rest) - 1)
        return self

    def dilated(self) -> "BitMask":
        """Return the cells and their neighbours."""
        grown = BitMask.unset(self.grid)
        _engine.core.dilate(self.grid.layout, self.words, grown.words)
        return grown

    def count(self) -> int:
        return self._arranged_extent()[0] if self.grid.words else 0

    def some_cell(self) -> Index | None:
        word = int(np.argmax(self.words))
        bits = int(self.words.flat[word])
        return self.grid.index(64 * word + bits.bit_length() - 1) if bits else None

    def positions(self) -> Array:
        """Return the bit positions of its cells."""
        used, words = self._used_words()
        octets = np.ascontiguousarray(words).view(np.uint8)
        bits = np.flatnonzero(np.unpackbits(octets, bitorder="little").view(bool))
        return np.asarray(used[bits >> 6] * 64 + (bits & 63))

    def extent(self) -> tuple[int, Box]:
        """Count the cells, and find the smallest box around them, which means nothing if none."""
        count, starts, stops = self._arranged_extent()
        return count, self.grid.unarranged(map(slice, starts, stops))

    def cropped(self) -> Region:
        """Return the bounding box, and the cells within it as a bool array."""
        count, starts, stops = self._arranged_extent()
        if not count:
            return no_region(len(starts))
        first, end = starts[-1] >> 6, (stops[-1] + 63) >> 6
        if self.sparse is None:
            words = self.words[*map(slice, starts[:-1], stops), first:end]
        else:
            words = np.zeros([*map(operator.sub, stops[:-1], starts), end - first], np.uint64)
            _engine.core.crop(self.grid.layout, self.sparse, words)
        cells = np.unpackbits(words.view(np.uint8), -1, stops[-1] - 64 * first, "little")
        mask = self.grid.unarrange(cells[..., starts[-1] & 63 :].view(bool))
        return Region(self.grid.unarranged(map(slice, starts, stops)), mask, count)

    def _arranged_extent(self) -> tuple[int, list[int], list[int]]:
        cells = np.ascontiguousarray(self.words) if self.sparse is None else self.sparse
        return _engine.core.bounds(self.grid.layout, cells)


def union(grid: Grid, masks: Iterable[BitMask]) -> BitMask:
    """Join some masks, which may be changed. If all are sparse and small, so is the result."""
    few: list[BitMask] = []
    size = 0
    for mask in masks:
        few.append(mask)
        size += len(mask.sparse or b"")
        if len(few) > 1 and (mask.sparse is None or few[0].sparse is None or size > grid.words):
            few = [reduce(operator.ior, few)]
    if len(few) < 2:
        return few[0] if few else BitMask(grid)
    pairs = np.frombuffer(b"".join(mask.sparse or b"" for mask in few), np.uint64).reshape(-1, 2)
    positions, where = np.unique(pairs[:, 0], return_inverse=True)
    bits = np.zeros_like(positions)
    np.bitwise_or.at(bits, where, pairs[:, 1])
    return BitMask(grid, None, np.column_stack([positions, bits]).tobytes())


def mask_is(grid: Grid, mask: Mask, wanted: bool) -> Condition:
    return grid.arrange(mask), (0, 0, 0, 0), wanted


def select(grid: Grid, conditions: list[Condition]) -> BitMask:
    """Select the cells that meet every condition."""
    return select_and_check(grid, conditions, [])[0]


def select_and_check(
    grid: Grid, conditions: list[Condition], strays: list[Condition]
) -> tuple[BitMask, bool]:
    """Select cells, and tell in the same pass whether any other meets all of `strays`."""
    cells = BitMask.unset(grid)
    return cells, _engine.core.select(grid.layout, conditions, strays, cells.words)


def _margin(length: int, start: int, end: int) -> Mask:
    margin = np.ones(length, bool)
    margin[start : max(length - end, 0)] = False
    return margin


def _packed(row: Mask) -> Words:
    packed = np.packbits(row, bitorder="little")
    return np.concatenate([packed, np.zeros(-len(packed) % 8, np.uint8)]).view(np.uint64)
