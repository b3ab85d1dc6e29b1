"""What an operation is. It is defined on one block, and knows nothing of how it is run."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block, Found
from floodplane._engine.facts import Fact
from floodplane._engine.spread import Search
from floodplane._types import Array, Mask, Value


class Operation:
    @property
    def result_dtype(self) -> np.dtype[Any] | None:
        """The result has one of these a cell. With None it is like the image, channels and all."""
        return None


class SliceOperation(Operation):
    """One that needs whole slices: all the cells along the connected axes at once."""

    @abstractmethod
    def apply(self, block: Block) -> Array: ...

    @abstractmethod
    def __str__(self) -> str:
        """What to call it in a message."""


class SearchOperation(Operation):
    """One that searches a block, learns some facts of each piece not reached, and finishes it."""

    masked_is_outside = True

    @abstractmethod
    def searches(self, block: Block) -> Iterable[Search]:
        """The cells reached are the union of these, of which every block has equally many."""

    @abstractmethod
    def finish(self, block: Block, found: Found) -> Array:
        """A block of the result."""

    @property
    def facts(self) -> tuple[Fact, ...]:
        return ()

    def spares(self, facts: Mapping[str, Array]) -> Mask | bool:
        """Which pieces count as reached for their facts. If a part does, so must its piece."""
        return False

    def shortlist(self, facts: Mapping[str, Array]) -> Array:
        """The indices of the whole pieces that must be seen side by side with all the others.

        It may be asked of some pieces first, and what it leaves out then is not shown again.
        To finish a block with it, `FIRST` must be among the facts.
        """
        return np.empty(0, np.int64)

    def link_tolerance(self, dtype: np.dtype[Any]) -> Value | None:
        """How far neighbours may differ and still be joined, if any search compares them."""
        return None

    def values_in(self, block: Block) -> list[Value]:
        """What it needs to know of the values in a block."""
        return []

    def with_values(self, values: list[Value]) -> "SearchOperation":
        """The operation, given the distinct `values_in` of all blocks: two, if it is to finish."""
        return self

    @property
    def searches_by_value(self) -> bool:
        """Whether the values are those of the starts, and all are needed before it can search."""
        return False


@dataclass
class PieceOperation(SearchOperation):
    """One on the connected sets of cells of one value. It starts nowhere, so it finds them all."""

    background: Value | None

    masked_is_outside = False

    def searches(self, block: Block) -> Iterable[Search]:
        solid, links = block.solid(self.background)
        return [Search(solid, BitMask(block.grid), links)]

    def link_tolerance(self, dtype: np.dtype[Any]) -> Value | None:
        return None if dtype.kind == "b" and self.background is not None else [0]

    def erased(self, block: Block, cells: BitMask) -> Array:
        """The result: the block, with the background in some cells."""
        assert self.background is not None
        return block.paint(cells, block.cells.encode("background", self.background[0]))


class TableOperation(PieceOperation):
    """One whose result is not cells, but a row for each piece. `NUMBER` is among its facts."""

    @abstractmethod
    def table(self, facts: Mapping[str, Array]) -> dict[str, Array]:
        """From the facts of all the pieces, in the order of their numbers. They are used up."""

    def empty_table(self, dtype: np.dtype[Any]) -> dict[str, Array]:
        return self.table({fact.name: np.empty(0, fact.dtype(dtype)) for fact in self.facts})

    def shortlist(self, facts: Mapping[str, Array]) -> Array:
        return np.arange(len(facts["number"]))

    def finish(self, block: Block, found: Found) -> Array:
        raise TypeError("a table has no cells")
