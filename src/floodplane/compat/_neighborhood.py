"""Footprints and structures: the usual ones run on the grid's own steps, the rest by offsets."""

import math
from collections.abc import Sequence
from itertools import chain, product
from typing import NamedTuple

from floodplane import _engine
from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Grid
from floodplane._engine.rules import Between
from floodplane._engine.seeds import starts_of
from floodplane._engine.spread import Search, reach, spread
from floodplane._types import Array, Condition, Words

Offset = tuple[int, ...]


class Neighborhood(NamedTuple):
    """The steps that a fill may take: those of `connectivity` and `axes`, or else `irregular`."""

    connectivity: int = 1
    axes: tuple[int, ...] | None = None
    irregular: list[Offset] | None = None

    @staticmethod
    def of(offsets: Array) -> "Neighborhood":
        """Make one from an (n, ndim) array of distinct steps. A step of zeros is ignored."""
        steps = [step for step in map(tuple, offsets.tolist()) if any(step)]
        if steps and {-1, 0, 1}.issuperset(chain.from_iterable(steps)):
            axes = tuple(axis for axis, moves in enumerate(zip(*steps, strict=True)) if any(moves))
            connectivity = max(len(step) - step.count(0) for step in steps)
            complete = sum(math.comb(len(axes), k) * 2**k for k in range(1, connectivity + 1))
            if len(steps) == complete:
                return Neighborhood(connectivity, axes)
        return Neighborhood(irregular=steps)

    def offsets(self, ndim: int) -> list[Offset]:
        if self.irregular is not None:
            return self.irregular
        moves = [(-1, 0, 1) if axis in (self.axes or range(ndim)) else (0,) for axis in range(ndim)]
        return [step for step in product(*moves) if 0 < ndim - step.count(0) <= self.connectivity]

    def margins(self, grid: Grid) -> BitMask:
        """Find the cells on which a step from outside can land."""
        if self.irregular is None:
            return BitMask.ends(grid, grid.axes)
        by_axis = zip((0,) * len(grid.shape), *self.irregular, strict=True)
        return BitMask.margins(grid, [(max(steps), -min(steps)) for steps in by_axis])

    def spread(self, open_cells: BitMask, seeds: BitMask) -> BitMask:
        """Find the cells that steps lead to. The seeds must be open, and are overwritten."""
        if self.irregular is None:
            return spread(open_cells, seeds)
        return self._spread_by_offsets(open_cells, seeds)

    def flood(
        self, cells: Cells, seed: tuple[int, ...], bounds: Between, passable: list[Condition]
    ) -> BitMask:
        """Find the seed, whatever its value, and the cells within bounds that it leads to."""
        conditions = [bounds.condition(cells), *passable]
        limits = zip(bounds.low, cells.value_at(seed), bounds.high, strict=True)
        if self.irregular is None and all(low <= value <= high for low, value, high in limits):
            return reach(cells.grid, Search(conditions, seed))
        open_cells = select(cells.grid, conditions)
        return self._spread_by_offsets(open_cells, starts_of(cells.grid, seed))

    def _spread_by_offsets(self, open_cells: BitMask, seeds: BitMask) -> BitMask:
        grid = open_cells.grid
        steps: list[tuple[Offset, Words | None]] = [
            (tuple(offset[axis] for axis in grid.order), None)
            for offset in self.offsets(len(grid.shape))
            if fits(offset, grid.shape)
        ]
        _engine.core.spread_by_offsets(grid.layout, steps, open_cells.words, seeds.words)
        return seeds


def fits(offset: Offset, shape: Sequence[int]) -> bool:
    """Tell whether a step can both start and end inside an array."""
    return all(abs(step) < length for step, length in zip(offset, shape, strict=True))
