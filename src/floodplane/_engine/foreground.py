"""Which cells belong to objects, and which neighbours to the same one."""

import math
from typing import Any, NamedTuple

import numpy as np

from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._errors import THRESHOLD, ArgumentError, Keyword
from floodplane._types import Array, DType, LinkRule, Value

# Whole numbers are told from others in batches of this many cells, to keep the copies small.
BATCH_CELLS = 1 << 18


class Foreground(NamedTuple):
    background: Value | None
    binary: bool | None = False
    """Whether all values are one kind. With None they are not, and must look like classes."""
    only: Array | None = None
    """The values to work on, if not all."""

    @staticmethod
    def of(cells: Cells, background: object, binary: object) -> "Foreground":
        if not (binary is None or isinstance(binary, bool | np.bool)):
            raise TypeError(f"binary must be True, False or None, not {binary!r}")
        blank = None if background is None else cells.check_value("background", background)
        return Foreground(blank, binary if binary is None else bool(binary))

    def select(self, block: Block) -> tuple[BitMask, LinkRule | None]:
        """Select the objects' cells, with a rule that keeps different values apart."""
        self._leave_out_nan(block)
        solid, links = block.solid(self.background)
        if self.only is not None:
            solid &= BitMask.of(block.grid, is_among(block.cells.array, self.only))
        return solid, None if self.binary else links

    def _leave_out_nan(self, block: Block) -> None:
        if self.background is None or not math.isnan(self.background[0]):
            block.leave_out_nan()

    def link_tolerance(self, dtype: DType) -> Value | None:
        return None if self.binary or (dtype.kind == "b" and self.background is not None) else [0]

    def values_in(self, block: Block) -> list[Value]:
        """Find two of a block's values for `check`, of which one is not whole if any is not."""
        cells = block.cells
        if self.binary is not None or cells.array.dtype.kind != "f":
            return []
        self._leave_out_nan(block)
        background = self.background or [math.nan]
        if integers := block.as_integers(background):
            return integers.cells.other_values(background, 2)
        values = cells.other_values(background, 2)
        if len(values) < 2 or not all(map(is_whole, values)):
            return values
        view = cells.view if cells.masked is None else cells.arrange(cells.masked)
        for batch in np.array_split(view, min(len(view), view.size // BATCH_CELLS + 1)):
            odd = np.ma.compressed(batch[np.asarray(np.trunc(abs(batch)) < abs(batch))])
            if len(odd := odd[odd != odd.dtype.type(background[0])]):
                return [[odd[0].item()], values[0]]
        return values

    def check(self, values: list[Value]) -> None:
        if len(values) > 1 and not all(map(is_whole, values)):
            raise not_classes(values[0][0], values[1][0])

    def erased(self, block: Block, cells: BitMask) -> Array:
        """Make the result by painting the background over some cells."""
        assert self.background is not None
        return block.paint(cells, block.cells.encode("background", self.background[0]))


def not_classes(one: float, other: float) -> ArgumentError:
    return ArgumentError(
        f"values such as {one:.6g} and {other:.6g} are measurements, not classes; ",
        *("make a mask with ", THRESHOLD, ", or give "),
        *(Keyword("binary", True), " to take all but the background for one kind, or "),
        *(Keyword("binary", False), " to tell every value apart"),
    )


def several_values(one: object, other: object) -> ArgumentError:
    return ArgumentError(
        f"the image has several values besides the background, such as {one} and {other}; give ",
        *(Keyword("value"), " to fill every hole with one, use "),
        Keyword("labels", True, "fill_label_holes"),
        *(", make a mask with ", THRESHOLD, ", or name the right "),
        Keyword("background", math.nan if "nan" in (str(one), str(other)) else None),
    )


def nothing_to_fill_with() -> ArgumentError:
    cause = "the image is all background, so there is nothing to fill with; give "
    return ArgumentError(cause, Keyword("value"))


def is_whole(value: Value) -> bool:
    return not value[0] % 1 > 0


def check_only(cells: Cells, only: Any) -> Array | None:
    if only is None:
        return None
    dtype = cells.array.dtype.newbyteorder("=")
    listed = list(only) if isinstance(only, set) else only
    numbers = np.asarray(listed)
    if numbers.dtype.kind in "iu" and numbers.ndim == 1 and numbers.size:
        # There may be many thousands, and all fit if these two do.
        cells.check_value("only", numbers.min())
        cells.check_value("only", numbers.max())
        return numbers.astype(dtype)
    values = [cells.check_value("only", each)[0] for each in (listed if numbers.ndim else [only])]
    return np.array(values, dtype)


def is_among(values: Array, chosen: Array) -> Array:
    among = np.isin(values.astype(chosen.dtype, copy=False), chosen)
    return among | (values != values) if np.isnan(chosen).any() else among
