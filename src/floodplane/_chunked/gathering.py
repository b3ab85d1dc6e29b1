"""Methods whose first pass brings a small summary of every chunk to one place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from floodplane._chunked.method import Method
from floodplane._chunked.tiling import ChunkIndex

Summary = TypeVar("Summary")
Decision = TypeVar("Decision")


@dataclass(frozen=True)
class Gathering(Method, Generic[Summary, Decision]):
    """A method that decides from all the summaries at once, and hands every chunk that decision."""

    def join(
        self, place: ChunkIndex, summaries: Mapping[ChunkIndex, Summary]
    ) -> tuple[dict[ChunkIndex, Summary], ChunkIndex]:
        return {place: summaries[place]}, place

    def merge(
        self, children: Sequence[dict[ChunkIndex, Summary]]
    ) -> tuple[dict[ChunkIndex, Summary], int]:
        return {place: own for child in children for place, own in child.items()}, len(children)

    def descend(self, record: int, decision: Decision) -> list[Decision]:
        return [decision] * record
