"""The connected pieces of a bit mask."""

from collections.abc import Sequence

import numpy as np

from floodplane import _engine
from floodplane._engine.bitmask import BitMask
from floodplane._types import Array, LinkRule, Mask


class Pieces:
    """They are numbered from 0, and the arrays here have an entry for each."""

    def __init__(self, cells: BitMask, links: LinkRule | None = None) -> None:
        self._grid = cells.grid
        self._core = _engine.core.Pieces(cells.grid.layout, cells.words, links)
        self.count = self._core.count

    def at(self, index: Sequence[Array]) -> Array:
        """The pieces of cells, or -1, given index arrays that broadcast, one an axis."""
        numbers = np.array(self._grid.position(index), np.int64, order="C")
        self._core.look_up(numbers.reshape(-1))
        return numbers

    def sizes(self) -> Array:
        sizes = np.zeros(self.count, np.int64)
        self._core.measure(sizes)
        return sizes

    def holding(self, cells: BitMask) -> Mask:
        found = np.zeros(self.count, bool)
        self._core.find_holding(cells.words, found)
        return found

    def values_around(self, view: Array) -> tuple[Array, Array]:
        """A value of the other cells next to each, and how many there are: 0, 1, or 2 for more."""
        values = np.zeros(self.count, view.dtype)
        distinct = np.zeros(self.count, np.uint8)
        self._core.values_around(view, values, distinct)
        return values, distinct

    def cells_of(self, chosen: Mask) -> BitMask:
        cells = BitMask.unset(self._grid)
        self._core.select(chosen, cells.words)
        return cells

    def paint(self, chosen: Mask, values: Array, view: Array) -> None:
        self._core.paint(chosen, np.ascontiguousarray(values), view)
