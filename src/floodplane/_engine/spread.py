"""Spread: from some starts to all the open cells that are joined to them."""

import sys
from typing import NamedTuple

import numpy as np

from floodplane import _engine
from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.grid import Grid
from floodplane._engine.seeds import Listed, Seeds, starts_of
from floodplane._types import Condition, Effort, LinkRule

# A flood first looks only at the words that it reaches, for up to this many visits for each word
# of the grid. Each share risks a fraction of what the passes over whole masks would cost instead.
NEARBY_SHARE = 1 / 512  # the result takes a pass over the array anyway
NEARBY_SHARE_IN_PLACE = 1 / 32
NEARBY_SHARE_COMPARING = 1 / 3  # every pair of neighbours would be compared and labelled

# This many visits cost about as much as setting up whole masks. A small grid gets only its share.
NEARBY_LEAST = 512
NEARBY_SHARE_OF_SMALL = 1 / 8

# With more neighbours than these, a thin region is found sooner by following it from its seeds than
# by any sweep. That may take this many visits a row, which is about what the sweeps would cost.
MOST_SWEPT_NEIGHBORS = 26
STACK_VISITS = 3

# Bounds the time lost on a region that gains just enough in every sweep to keep them going.
MOST_SWEEPS = 12

# A sweep that gains in a smaller share of the words is following a thin front.
LEAST_SWEEP_GAIN = 1 / 16

# The work list's budget, in visits for each word that the sweeps gained in. Where they gained
# little the region winds, and union-find is faster.
VISITS_PER_GAIN = 4.0

# Its least budget in a volume, for each word. Union-find takes several times longer there, and on
# noise more memory than both masks.
VOLUME_VISITS = 2

# Labels and cell numbers take half the memory while they fit 31 bits.
MOST_32_BIT = 2**31 - 2**16


class Search(NamedTuple):
    """Which cells may be entered, where to start, and which neighbours are joined."""

    open_cells: BitMask | list[Condition]
    """Given as conditions, they are tested only near a small region of listed seeds."""
    starts: Seeds | BitMask
    links: LinkRule | None = None

    def selected(self, grid: Grid) -> BitMask:
        cells = self.open_cells
        return cells if isinstance(cells, BitMask) else select(grid, cells)


def reach(grid: Grid, search: Search, in_place: bool = False, most: int = sys.maxsize) -> BitMask:
    """Find the cells that a search reaches. It may stop once it has more than `most`.

    Starts that are a `BitMask` are used up.
    """
    conditions, starts, links = search
    if isinstance(starts, (tuple, Listed)) and isinstance(conditions, list):
        budget = nearby_budget(grid, in_place, links is not None)
        if isinstance(starts, tuple):
            few = [grid.position(starts)]
        else:
            few = np.asarray(grid.position(starts.indices[: max(budget, 0) + 1].T)).tolist()
        region = _engine.core.flood_nearby(grid.layout, conditions, links, few, budget, most)
        if region is not None:
            return BitMask(grid, None, region)
    return spread(search.selected(grid), starts_of(grid, starts), links)


def nearby_budget(grid: Grid, in_place: bool, comparing: bool = False) -> int:
    share = NEARBY_SHARE_IN_PLACE if in_place else NEARBY_SHARE
    least = min(NEARBY_LEAST, int(grid.words * NEARBY_SHARE_OF_SMALL))
    return least + int(grid.words * (NEARBY_SHARE_COMPARING if comparing else share))


def spread(open_cells: BitMask, starts: BitMask, links: LinkRule | None = None) -> BitMask:
    """Find the open cells that are joined to an open start, and write them over `starts`."""
    grid = open_cells.grid
    if starts.sparse != b"" and starts is not open_cells:
        _engine.core.spread(grid.layout, open_cells.words, starts.words, links, effort(grid))
    return starts


def effort(grid: Grid) -> Effort:
    least_visits = VOLUME_VISITS * grid.words if len(grid.axes) > 2 else 0
    rows = grid.words // grid.packed_shape[-1]
    stack = int(STACK_VISITS * rows) if grid.neighbors > MOST_SWEPT_NEIGHBORS else 0
    return stack, MOST_SWEEPS, LEAST_SWEEP_GAIN, VISITS_PER_GAIN, least_visits, MOST_32_BIT
