"""Measuring pieces for a table, or to choose among them: the steps, and running them in memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from floodplane._engine import memory
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.columns import AnyShapeFact, facts_behind
from floodplane._engine.facts import (
    COUNT,
    GREATEST,
    NUMBER,
    VALUE,
    Fact,
    arc,
    by_size,
    extent,
    index_by_size,
    statistics,
)
from floodplane._engine.grid import Border, Grid
from floodplane._engine.operation import PieceEdit, PieceOperation
from floodplane._engine.pieces import Pieces
from floodplane._engine.shapes import Faces, Measured, Parts, Rows, across_seams, numbered_face
from floodplane._types import Array, DType, Mask

# What has been measured of shape facts in a block or across its seams, each with the fact's name.
Findings = list[tuple[str, object]]


@dataclass
class Measure(PieceOperation):
    """Finds the facts of every piece, makes rows of them, and then measures the rows' shapes."""

    grid: Grid
    intensities: tuple[str, ...] = ()
    """The names of other arrays, whose values are measured."""
    has_sizes: bool = False
    """Whether the cells differ in size, which the array "sizes" then gives."""
    columns: tuple[str, ...] = ()
    by_value: bool = False

    @property
    def facts(self) -> tuple[Fact, ...]:
        shape, wrap = self.grid.shape, self.grid.wrap
        # The extents come first, since the pass that finds them finds the counts too.
        facts = [fact for axis in range(len(shape)) for fact in extent(axis)]
        facts += [COUNT, GREATEST if self.foreground.binary else VALUE, NUMBER]
        facts += [arc(axis, shape[axis]) for axis in wrap]
        facts += map(statistics, self.intensities)
        if self.has_sizes:
            facts += [*map(index_by_size, range(len(shape))), *map(by_size, self.intensities)]
            facts += [arc(axis, shape[axis], is_by_size=True) for axis in wrap]
        return tuple(facts)

    def choose(self, facts: Mapping[str, Array]) -> Array:
        return np.arange(len(facts["number"]))

    @property
    def shape_facts(self) -> list[AnyShapeFact]:
        return facts_behind(self.columns, self.grid, self.intensities)

    @property
    def counts_across_seams(self) -> bool:
        return any(fact.tally is not None for fact in self.shape_facts)

    def rows(self, facts: Mapping[str, Array]) -> Rows:
        """Make the rows from the facts of all the pieces, in the order of their numbers."""
        wanted = [fact for fact in self.facts if fact is not NUMBER]
        known = {fact.name: facts[fact.name] for fact in wanted}
        if not self.by_value:
            return Rows(self.grid, known)
        values, members = np.unique(known["value"], return_inverse=True)
        for fact in wanted:
            known[fact.name] = fact.combine(known[fact.name], members, len(values))
        return Rows(self.grid, known, members)

    def within(self, parts: Parts) -> Findings:
        return [(fact.name, fact.measure(parts)) for fact in self.shape_facts]

    def across(self, seams: Sequence[int], faces: Faces) -> Findings:
        return [
            (fact.name, terms)
            for fact in self.shape_facts
            if fact.tally is not None
            for terms in across_seams(fact.tally, self.grid, seams, faces)
        ]

    def combined(self, rows: Rows, *findings: Findings) -> Measured:
        shapes = {}
        for fact in self.shape_facts:
            found = [each for some in findings for name, each in some if name == fact.name]
            shapes[fact.name] = fact.combine(found, rows)
        return Measured(rows, shapes)

    def of_whole(self, block: Block, pieces: Pieces, facts: Mapping[str, Array]) -> Measured:
        """Take all the steps on a block that holds all the pieces, and sort those by number."""
        pieces.sort()
        rows = self.rows(facts)
        if not self.shape_facts:
            return Measured(rows, {})
        cut, owners = pieces.cut_at_seams()
        parts = Parts(block, cut, rows.of(owners), rows, cut is pieces and not self.by_value)
        face = cache(lambda axis, end: numbered_face(parts, axis, end))
        # Beyond a seam lies the block itself.
        across = self.across(block.grid.wrap, lambda _, axis, end: face(axis, end))
        return self.combined(rows, self.within(parts), across)


@dataclass
class Keep(PieceEdit):
    """Gives the background to the pieces that it does not keep, once they are all measured."""

    measure: Measure
    decide: Callable[[Measured], Mask]

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.measure.facts

    def kept(self, block: Block, pieces: Pieces, facts: Mapping[str, Array]) -> Mask:
        return self.decide(self.measure.of_whole(block, pieces, facts))


class Tabulated(NamedTuple):
    measured: Measured
    write_labels: Callable[[Array], Array] | None = None
    """Makes an image of a number for each piece, if the pieces are still at hand."""


def tabulate(operation: Measure, block: Block) -> Tabulated:
    pieces, facts = memory.measured(operation.with_values(operation.values_in(block)), block)

    def write_labels(numbers: Array) -> Array:
        return pieces.write(numbers, block.zeros(numbers.dtype), is_zeroed=True)

    return Tabulated(operation.of_whole(block, pieces, facts), write_labels)


def measure_nothing(operation: Measure, dtype: DType) -> Measured:
    """Make a table with no rows. The core takes no empty grid, so it gets one masked cell."""
    grid = operation.grid
    nothing = np.ma.MaskedArray(np.zeros((1,) * len(grid.shape), dtype), True)
    cells = Cells(nothing, None, grid.connectivity, grid.axes, grid.wrap, 1)
    block = Block(cells, Border(()), dict.fromkeys([*operation.intensities, "sizes"], nothing))
    return tabulate(replace(operation, grid=cells.grid), block).measured
