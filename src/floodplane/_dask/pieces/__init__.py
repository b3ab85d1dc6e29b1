"""The method for operations that search.

Each chunk is labelled, and keeps what its faces show (`faces`). Neighbouring faces give the links
between parts of pieces (`seams`), and the tree unites those (`merging`). Then each chunk is
searched again, also from the parts that are reached through other chunks.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from floodplane._dask.method import Chunk, Method
from floodplane._dask.pieces import faces, merging, seams
from floodplane._dask.pieces.faces import Summary
from floodplane._dask.pieces.merging import Pending, Record
from floodplane._dask.tiling import Place
from floodplane._engine import memory
from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.numbers import distinct
from floodplane._engine.operation import SearchOperation
from floodplane._engine.seeds import starts_of
from floodplane._engine.spread import Search
from floodplane._types import Array, Value


class Outcome(NamedTuple):
    """What the rest of the array means for a chunk. Parts are given by their anchors."""

    reached: Array
    others: Array
    facts: Array  # of the whole pieces that the others are part of
    open_count: int


@dataclass(frozen=True)
class PieceMethod(Method):
    operation: SearchOperation

    @property
    def reads_starts_first(self) -> bool:
        return self.operation.searches_by_value

    def values_in(self, chunk: Chunk) -> list[Value]:
        return self.operation.values_in(self.frame.block(chunk))

    def with_values(self, *values: list[Value]) -> "PieceMethod":
        return replace(self, operation=self.operation.with_values(distinct(values)))

    def summarize(self, chunk: Chunk) -> Summary:
        sides = self.frame.tiling.inner_faces(chunk.place)
        return faces.summarize(self.operation, self.frame.block(chunk), sides)

    def join(self, place: Place, summaries: Mapping[Place, Summary]) -> tuple[Pending, Summary]:
        pending = seams.link(self.frame, self.operation, place, summaries)
        own = summaries[place]
        return pending, Summary([], {}, np.empty(0), own.anchors, own.open_count, [])

    def merge(self, children: Sequence[Pending]) -> tuple[Pending, Record]:
        return merging.merge(self.operation, children)

    def decide(self, pending: Pending) -> tuple["PieceMethod", Array]:
        return self.with_values(pending.values), pending.sets

    def descend(self, record: Record, decision: Array) -> list[Array]:
        sets = np.concatenate([decision, record.settled], dtype=decision.dtype)
        return [sets[members] for members in record.members]

    def outcome(self, kept: Summary, decision: Array) -> Outcome:
        reached = decision["reached"]
        others = ~reached & bool(self.operation.facts)
        return Outcome(
            kept.anchors[reached], kept.anchors[others], decision[others], kept.open_count
        )

    def finish(self, chunk: Chunk, outcome: Outcome) -> Array:
        block, operation = self.frame.block(chunk), self.operation
        found = memory.find(operation, block, self._searches(block, outcome))
        if operation.facts:
            crossing = found.pieces.at(np.unravel_index(outcome.others, block.grid.shape))
            for name, facts in found.facts.items():
                facts[crossing] = outcome.facts[name]
        return operation.finish(block, found)

    def _searches(self, block: Block, outcome: Outcome) -> Iterator[Search]:
        grid = block.grid
        numbers, cells = np.divmod(outcome.reached.astype(np.int64), math.prod(grid.shape))
        open_count = 0
        for number, search in enumerate(self.operation.searches(block)):
            open_cells = search.selected(grid)
            open_count += open_cells.count()
            entries = grid.position(np.unravel_index(cells[numbers == number], grid.shape))
            starts = starts_of(grid, search.starts) | BitMask.at(grid, entries)
            yield Search(open_cells, starts or BitMask(grid), search.links)
        if open_count != outcome.open_count:
            raise ValueError(
                "a chunk was different when it was read for the second time; store or persist an "
                "input that is random or is being changed"
            )
