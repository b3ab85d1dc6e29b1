"""The method for operations that search.

Each chunk is labelled, and keeps what its faces show (`faces`). Neighbouring faces give the links
between parts of pieces (`seams`), and the tree unites those (`merging`). Then each chunk is
searched again, also from the parts that are reached through other chunks. On the way, the pieces
are counted and compared (`census`).
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from floodplane._chunked.method import CHANGED_CHUNK, Chunk, Method
from floodplane._chunked.pieces import census, faces, merging, seams
from floodplane._chunked.pieces.faces import Summary
from floodplane._chunked.pieces.merging import Deflated, Pending, Record
from floodplane._chunked.tiling import Place
from floodplane._engine import memory
from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.facts import FIRST, NUMBER
from floodplane._engine.numbers import distinct
from floodplane._engine.operation import SearchOperation, TableOperation
from floodplane._engine.seeds import starts_of
from floodplane._engine.spread import Search
from floodplane._types import Array, Value


class Kept(NamedTuple):
    """What is needed of a chunk's summary once its seams are joined."""

    anchors: Deflated
    open_count: int


class Decision(NamedTuple):
    sets: Array  # those that were pending, as the whole pieces are
    before: int  # how many pieces are numbered before the first that is whole here


class Outcome(NamedTuple):
    """What the rest of the array means for a chunk. Parts are given by their anchors."""

    reached: Array
    others: Array
    facts: Array  # of the whole pieces that the others are part of
    open_count: int
    before: int


@dataclass(frozen=True)
class PieceMethod(Method):
    operation: SearchOperation
    shortlist: Array | None = None  # of the whole array, once it is decided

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

    def join(self, place: Place, summaries: Mapping[Place, Summary]) -> tuple[Pending, Kept]:
        pending = seams.link(self.frame, self.operation, place, summaries)
        own = summaries[place]
        return pending, Kept(Deflated.of(own.anchors), own.open_count)

    def merge(self, children: Sequence[Pending]) -> tuple[Pending, Record]:
        return merging.merge(self.operation, children)

    def decide(self, pending: Pending) -> tuple["PieceMethod", Decision]:
        method = replace(self.with_values(pending.values), shortlist=pending.census.shortlist)
        return method, Decision(pending.sets, 0)

    def descend(self, record: Record, decision: Decision) -> list[Decision]:
        sets = np.concatenate([decision.sets, record.settled], dtype=decision.sets.dtype)
        *befores, own = itertools.accumulate(record.counts, initial=decision.before)
        if NUMBER in self.operation.facts:
            sets["number"][len(decision.sets) :] = own + 1 + np.arange(len(record.settled))
        children = zip(record.members, befores, strict=True)
        return [Decision(sets[members.inflate()], before) for members, before in children]

    def outcome(self, kept: Kept, decision: Decision) -> Outcome:
        anchors, open_count, (sets, before) = kept.anchors.inflate(), kept.open_count, decision
        others = ~sets["reached"] & bool(self.operation.facts)
        return Outcome(anchors[sets["reached"]], anchors[others], sets[others], open_count, before)

    def finish(self, chunk: Chunk, outcome: Outcome) -> Array:
        block, operation = self.frame.block(chunk), self.operation
        found = memory.find(operation, block, self._searches(block, outcome))
        if operation.facts:
            facts = found.facts
            crossing = found.pieces.at(np.unravel_index(outcome.others, block.grid.shape))
            if NUMBER in operation.facts:
                facts["number"] = census.inner_numbers(facts["number"], crossing, outcome.before)
            for fact in operation.facts:
                facts[fact.name][crossing] = outcome.facts[fact.name]
            if FIRST in operation.facts and self.shortlist is not None:
                found.shortlist = np.flatnonzero(np.isin(facts["first"], self.shortlist["first"]))
        return operation.finish(block, found)

    def table(self) -> dict[str, Array]:
        assert isinstance(self.operation, TableOperation)
        assert self.shortlist is not None
        columns = census.columns(self.shortlist)
        return self.operation.table({name: column.copy() for name, column in columns.items()})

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
            raise ValueError(CHANGED_CHUNK)
