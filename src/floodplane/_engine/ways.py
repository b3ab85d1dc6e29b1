"""The steps that a search for shortest ways may take, and what they cost."""

import math
import sys
from typing import Any

import numpy as np

from floodplane import _engine
from floodplane._engine.bitmask import mask_is, select
from floodplane._engine.block import Block
from floodplane._engine.numbers import numbers_of
from floodplane._engine.seeds import starts_of
from floodplane._types import Array, Index

# In a band this thick, of a picture or of a volume, the front stays in the cache. A thinner one has
# too many of its cells on its seams.
BAND_ROWS, BAND_LAYERS = 64, 24


class Ways:
    """From a block's starts, through its cells that are True."""

    def __init__(self, block: Block, spacing: tuple[float, ...]) -> None:
        self._grid = grid = block.grid
        conditions, cost, least = [mask_is(grid, block.cells.array, True)], None, 1.0
        if "cost" in block.arrays:
            cost = _as_floats(grid.arrange(block.arrays["cost"]))
            if (least := float(np.fmin.reduce(cost, None))) < 0:
                raise ValueError(
                    f"cost must be zero or more, not {least}; a cost of inf or NaN makes a wall"
                )
            finite = numbers_of(cost.dtype).between(0, float(np.finfo(cost.dtype).max))
            assert finite is not None
            conditions.append((cost, finite, False))
        open_cells = select(grid, conditions)
        seeds = starts_of(grid, block.starts) & open_cells
        sides = [spacing[axis] for axis in grid.order]
        self._for_the_core = open_cells.words, seeds.words, sides, cost, least

    def write_distances(self, limit: float, out: Array) -> None:
        layout, limit = self._grid.layout, min(limit, sys.float_info.max)
        band, view = BAND_ROWS if len(layout[0]) < 3 else BAND_LAYERS, self._grid.arrange(out)
        _engine.core.write_distances(layout, self._for_the_core, limit, band, view)

    def path_to(self, end: Index) -> Array:
        layout, order = self._grid.layout, self._grid.order
        cell = int(np.ravel_multi_index([end[axis] for axis in order], layout[0]))
        cells = _engine.core.shortest_path(layout, self._for_the_core, cell)
        indices = np.unravel_index(np.frombuffer(cells, np.int64), layout[0])
        return np.column_stack(self._grid.unarranged(indices))


def _as_floats(cost: Any) -> Array:
    floats = np.require(cost, np.result_type(cost.dtype, np.float32), ["C", "A"])
    return np.asarray(floats.filled(math.inf) if hasattr(floats, "filled") else floats, order="C")
