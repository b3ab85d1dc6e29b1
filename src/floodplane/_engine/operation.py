"""The kinds of operation. Each is defined on one block, and knows nothing of how it is run."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from floodplane._engine.block import Block, Found
from floodplane._engine.facts import Fact
from floodplane._engine.foreground import Foreground
from floodplane._engine.pieces import Pieces
from floodplane._engine.spread import Search
from floodplane._types import Array, DType, Mask, Value


class Operation:
    @property
    def result_dtype(self) -> DType | None:
        """The result has one of these a cell. With None it is like the image, channels and all."""
        return None

    @property
    def needs_whole_slices(self) -> bool:
        """Whether a block must hold all the cells along the connected axes."""
        return False

    def for_chunks(self) -> Self:
        """Return the operation to run on a chunked array. It gives the same result."""
        return self


class SliceOperation(Operation):
    """An operation that has no way to join blocks."""

    @property
    def needs_whole_slices(self) -> bool:
        return True

    @abstractmethod
    def apply(self, block: Block) -> Array: ...

    @abstractmethod
    def __str__(self) -> str:
        """Name the operation in a message."""


class ConnectedOperation(Operation):
    """An operation on connected sets of cells, which may lie in many blocks: a flood, or pieces."""

    @property
    def facts(self) -> tuple[Fact, ...]:
        """The facts that it needs of each set. A flood has those of the sets it does not reach."""
        return ()

    def keeps(self, facts: Mapping[str, Array]) -> Mask | bool:
        """Tell by their facts which sets stay as they are. If a part does, its whole set must."""
        return False

    def link_tolerance(self, dtype: DType) -> Value | None:
        """Return how far neighbours may differ and be joined, or None if that does not count."""
        return None

    def values_in(self, block: Block) -> list[Value]:
        """List the values in a block that the operation must know of, the most telling first."""
        return []

    def with_values(self, values: list[Value]) -> Self:
        """Return the operation to use, given the different `values_in` of all the blocks.

        Unless it `starts_from_values`, it is given only two of them, and only before it finishes.
        """
        return self

    @property
    def starts_from_values(self) -> bool:
        """Whether it must know the values of all its seeds before it can search."""
        return False


class FloodOperation(ConnectedOperation):
    """An operation that spreads from some cells, and makes its result of what it reaches."""

    masked_is_outside = True

    @abstractmethod
    def searches(self, block: Block) -> Iterable[Search]:
        """List the searches whose union is the region. Every block has equally many."""

    @abstractmethod
    def finish(self, block: Block, found: Found) -> Array:
        """Make a block of the result."""


@dataclass
class PieceOperation(ConnectedOperation):
    """An operation on all the pieces of a foreground."""

    foreground: Foreground

    def choose(self, facts: Mapping[str, Array]) -> Array:
        """Compare some whole pieces by their facts, and return the indices of those wanted.

        It may be asked of some pieces first, and those that it leaves out are not shown again.
        """
        return np.empty(0, np.int64)

    def link_tolerance(self, dtype: DType) -> Value | None:
        return self.foreground.link_tolerance(dtype)

    def values_in(self, block: Block) -> list[Value]:
        return self.foreground.values_in(block)

    def with_values(self, values: list[Value]) -> Self:
        self.foreground.check(values)
        return self


class PieceEdit(PieceOperation):
    """An operation on pieces that makes cells. By default it erases those that are not kept."""

    def kept(self, block: Block, pieces: Pieces, facts: Mapping[str, Array]) -> Mask:
        """Tell which pieces it `keeps` or chooses, in a block that holds all of them."""
        kept = np.empty(pieces.count, bool)
        kept[:] = self.keeps(facts)
        kept[self.choose(facts)] = True
        return kept

    def finish(self, block: Block, pieces: Pieces, facts: Mapping[str, Array], kept: Mask) -> Array:
        """Make a block of the result. To choose pieces in chunks, it needs the fact `FIRST`."""
        if self.foreground.only is None and (result := block.as_mask_of(pieces, kept)) is not None:
            return result
        return self.foreground.erased(block, pieces.cells_of(~kept))
