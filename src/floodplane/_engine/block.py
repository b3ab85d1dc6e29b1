"""What an operation works on, and what its searches find there."""

from collections.abc import Mapping

import numpy as np

from floodplane._engine.bitmask import BitMask, mask_is, select, select_and_check
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border
from floodplane._engine.paint import new_like, painted, two_tone
from floodplane._engine.pieces import Pieces
from floodplane._engine.seeds import Seeds, starts_of
from floodplane._types import Array, DType, Index, LinkRule, Mask, Value


class Found:
    """The open cells that were reached, and those that were not.

    If the operation asks for facts, the rest also has `pieces`, their `facts` by name, and for
    each whether it is `enclosed`, which is to say that the operation does not keep it.
    """

    __slots__ = ("_rest", "enclosed", "facts", "open_cells", "pieces", "reached")
    pieces: Pieces
    facts: dict[str, Array]

    def __init__(self, reached: BitMask, open_cells: BitMask | None = None) -> None:
        self.reached, self.open_cells = reached, open_cells
        self._rest: BitMask | None = None
        self.enclosed: Mask | None = None

    def unreached(self) -> BitMask:
        if self.enclosed is not None:
            return self.pieces.cells_of(self.enclosed)
        if self.reached is self.open_cells:
            return BitMask(self.reached.grid)
        if self._rest is None:
            assert self.open_cells is not None, "it takes one search, of a bit mask"
            self._rest = self.open_cells
            self._rest ^= self.reached
        return self._rest


class Block:
    """Cells in memory, be they a whole array or one chunk of it, with the call's other arrays."""

    __slots__ = (
        "_empty",
        "_integers",
        "_tones",
        "arrays",
        "cells",
        "grid",
        "origin",
        "others",
        "out",
        "passable",
        "starts",
        "whole_shape",
    )

    def __init__(
        self,
        cells: Cells,
        starts: Seeds | BitMask,
        arrays: Mapping[str, Array],
        out: Array | None = None,
        within: tuple[Index, Index] | None = None,
    ) -> None:
        """Make a block. A chunk's `within` is its first cell's index and the array's shape."""
        self.origin, self.whole_shape = within or ((0,) * len(cells.grid.shape), cells.grid.shape)
        self.cells, self.grid, self.arrays, self.out = cells, cells.grid, arrays, out
        self.starts = starts  # the seeds, or the border
        self.passable = cells.unmasked()
        if "where" in arrays:
            self.passable.append(mask_is(cells.grid, arrays["where"], True))
        self.others: list[Value] = []  # up to two values of the `solid` cells, where known
        self._empty: BitMask | None = None
        self._integers: dict[float, Block | None] = {}
        self._tones: list[bytes] = []  # the background and any other value, if there is no third

    def leave_out_nan(self) -> None:
        """Have NaN count as masked."""
        if self.cells.array.dtype.kind == "f" and not self.cells.skips_nan:
            self.cells.skips_nan = True
            self.passable.append(self.cells.unmasked()[0])

    def sizes(self, pieces: Pieces) -> Array:
        """Measure each piece in cells or, if the cells have weights, in weight."""
        if "weights" not in self.arrays:
            return pieces.sizes()
        return pieces.statistics(self.arrays["weights"])["sum"].astype(np.int64)

    def outside(self) -> BitMask:
        """Select the cells that are on the border, or masked, or next to a masked cell."""
        if len(self._tones) == 1 and self._empty is not None and self._has_border():
            return self._empty  # all is background, and so all is joined to the border
        outside = starts_of(self.grid, self.starts)
        for view, ranges, negated in self.cells.unmasked():
            outside |= select(self.grid, [(view, ranges, not negated)]).dilated()
        return outside

    def _has_border(self) -> bool:
        axes = self.grid.edge_axes(self.starts) if isinstance(self.starts, Border) else ()
        return not set(axes).isdisjoint(self.grid.axes)

    def empty(self, background: Value) -> BitMask:
        """Select the cells that hold the background, which is the same for a whole operation."""
        if self._empty is None:
            self._empty = select(self.grid, [self.cells.equal_to(background), *self.passable])
        return self._empty

    def solid(self, background: Value | None) -> tuple[BitMask, LinkRule | None]:
        """Select the cells that are not background, with a rule that keeps values apart."""
        if background is None:
            return select(self.grid, self.passable), self.cells.link_rule([0])
        if integers := self.as_integers(background):
            found = integers.solid(background)
            self.others = integers.others
            return found
        self.others = self.other_values(background)
        solid, self._empty = self.empty(background).invert(), None
        if self.passable:
            solid &= select(self.grid, self.passable)
        return solid, None if len(self.others) < 2 else self.cells.link_rule([0])

    def as_integers(self, background: Value) -> "Block | None":
        """Copy a block whose floats are all whole, as labels are, with the background for NaN.

        One pass makes the copy, and all the others are then several times as fast.
        """
        if not self.cells.skips_nan:
            return None
        if (key := background[0]) not in self._integers:
            cells = self.cells.as_integers(key)
            self._integers[key] = Block(cells, self.starts, self.arrays) if cells else None
        return self._integers[key]

    def other_values(self, background: Value) -> list[Value]:
        """Find up to two values besides the background. The same pass selects `empty`."""
        cells, kind = self.cells, self.cells.array.dtype.kind
        others = cells.other_values(background, 1)
        is_empty = [cells.equal_to(background)] if others else []
        may_stray = others and kind != "b"
        strays = [cells.equal_to(others[0], negated=True), *self.passable] if may_stray else []
        self._empty, has_more = select_and_check(self.grid, is_empty + self.passable, strays)
        if has_more:
            return cells.other_values(background, 2, others)
        # Equal floats can differ in their bits, which must be kept.
        if kind != "f" and cells.masked is None:
            self._tones = [cells.encode("value", background[0])]
            if others:
                self._tones.append(cells.encode("value", others[0][0]))
        return others

    def zeros(self, dtype: DType) -> Array:
        """Make zeros in the cells' memory order. Pages that are never touched cost nothing."""
        if self.cells.array.flags.c_contiguous:
            return np.zeros(self.grid.shape, dtype)
        strides = np.abs(self.cells.array.strides)
        order = np.argsort(np.where(strides, -strides, -np.inf), kind="stable")
        return np.zeros(np.take(self.grid.shape, order), dtype).transpose(np.argsort(order))

    def paint(self, region: BitMask, value: bytes) -> Array:
        """Make the result by painting one value in a region of the cells."""
        return painted(self.cells, region, value, self.out)

    def paint_unreached(self, found: Found, value: bytes) -> Array:
        is_plain = self.out is None and found.enclosed is None and found.open_cells is self._empty
        if is_plain and self._tones[-1:] == [value]:
            # The result follows from the bit mask alone, so the image need not be read again.
            return two_tone(found.reached, self._tones[0], value, new_like(self.cells.array))
        return self.paint(found.unreached(), value)

    def as_mask_of(self, pieces: Pieces, kept: Mask) -> Array | None:
        """Make the result with only some pieces left, or None if that needs the cells' values."""
        if self.out is not None or len(self._tones) < 2:
            return None
        background, value = self._tones
        return two_tone(pieces.cells_of(kept), value, background, new_like(self.cells.array))

    def paint_pieces(self, pieces: Pieces, chosen: Mask, values: Array) -> Array:
        """Make the result by painting each chosen piece with a value of its own."""
        result = self.cells.copy_to(self.out)
        pieces.paint(chosen, values, self.cells.arrange(result))
        return self.cells.finish(result, self.out)
