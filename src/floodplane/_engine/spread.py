"""Spread: from some starts to all the open cells that are joined to them."""

from typing import NamedTuple

import numpy as np

from floodplane import _engine
from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.grid import Grid
from floodplane._engine.seeds import Listed, Seeds, starts_of
from floodplane._types import Condition, LinkRule

# A flood first looks only at the words that it reaches, for up to this many visits for each word
# of the grid. Each share risks a fraction of what the passes over whole masks would cost instead.
NEARBY_SHARE = 1 / 512  # the result takes a pass over the array anyway
NEARBY_SHARE_IN_PLACE = 1 / 32
NEARBY_SHARE_COMPARING = 1 / 3  # every pair of neighbours would be compared and labelled

# This many visits cost about as much as setting up whole masks, however small.
NEARBY_LEAST = 512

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


def reach(grid: Grid, search: Search, in_place: bool = False) -> BitMask:
    """The cells that a search reaches. Starts that are a `BitMask` are used up."""
    conditions, starts, links = search
    if isinstance(starts, (tuple, Listed)) and isinstance(conditions, list):
        share = NEARBY_SHARE_IN_PLACE if in_place else NEARBY_SHARE
        budget = NEARBY_LEAST + int(grid.words * (NEARBY_SHARE_COMPARING if links else share))
        if isinstance(starts, tuple):
            few = [grid.position(starts)]
        else:
            few = np.asarray(grid.position(starts.indices[: max(budget, 0) + 1].T)).tolist()
        region = _engine.core.flood_nearby(grid.layout, conditions, links, few, budget)
        if region is not None:
            return BitMask(grid, None, region)
    return spread(search.selected(grid), starts_of(grid, starts), links)


def spread(open_cells: BitMask, starts: BitMask, links: LinkRule | None = None) -> BitMask:
    """The open cells that are joined to an open start. They take the place of `starts`."""
    core, grid = _engine.core, open_cells.grid
    if starts.sparse == b"" or starts is open_cells:
        return starts
    if links is None and MOST_SWEEPS:
        least_visits = VOLUME_VISITS * grid.words if len(grid.axes) > 2 else 0
        effort = MOST_SWEEPS, LEAST_SWEEP_GAIN, VISITS_PER_GAIN, least_visits
        if core.advance(grid.layout, open_cells.words, starts.words, *effort):
            return starts
    else:
        starts &= open_cells
    core.unite(grid.layout, open_cells.words, starts.words, links, MOST_32_BIT)
    return starts
