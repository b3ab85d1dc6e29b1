"""What an operation is. It is defined on one block, and knows nothing of how it is run."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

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
