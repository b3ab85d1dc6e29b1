"""Select and spread: the two steps that every operation takes on bit planes before it paints."""

from collections.abc import Sequence

import numpy as np

from floodplane import _engine
from floodplane._cells import mask_is
from floodplane._grid import Border, Grid
from floodplane._types import Array, Condition, Likeness, Mask, Plane

# Bounds the time lost on a region that gains just enough in every sweep to keep them going.
MOST_SWEEPS = 12

# A sweep that gains in a smaller share of the words is following a thin front.
LEAST_SWEEP_GAIN = 1 / 16

# The work list's budget, in visits for each word that the sweeps gained in. Where they gained
# little the region winds, and union-find is faster.
VISITS_PER_GAIN = 4.0

# Its least budget in a volume, for each word. Union-find takes several times longer there, and on
# noise more memory than both planes.
VOLUME_VISITS = 2

# Labels and cell numbers take half the memory while they fit 31 bits.
MOST_NARROW = 2**31 - 2**16


def select(grid: Grid, conditions: list[Condition]) -> Plane:
    """The cells that meet every condition."""
    return select_and_check(grid, conditions, [])[0]


def select_and_check(
    grid: Grid, conditions: list[Condition], strays: list[Condition]
) -> tuple[Plane, bool]:
    """As `select`; and in the same pass, whether another cell meets all of `strays`, if any."""
    plane = grid.unset_plane()
    return plane, _engine.core.select(grid.layout, conditions, strays, plane)


def find_first(grid: Grid, conditions: list[Condition]) -> tuple[int, ...] | None:
    """The index of the first cell in memory that meets every condition."""
    position = _engine.core.find_first(grid.layout, conditions)
    return None if position < 0 else grid.index(position)


def plane_of(grid: Grid, cells: Border | Mask) -> Plane:
    if isinstance(cells, Border):
        return grid.edge_plane(cells)
    return select(grid, [mask_is(grid, cells, True)])


def plane_at(grid: Grid, positions: Array) -> Plane:
    """The plane with these bit positions set."""
    plane = grid.new_plane()
    bits = np.uint64(1) << (positions & 63).astype(np.uint64)
    np.bitwise_or.at(plane.reshape(-1), positions >> 6, bits)
    return plane


def dilate(grid: Grid, plane: Plane) -> Plane:
    """The cells of a plane and their neighbours."""
    grown = grid.unset_plane()
    _engine.core.dilate(grid.layout, plane, grown)
    return grown


def spread(grid: Grid, open_cells: Plane, seeds: Plane, likeness: Likeness | None = None) -> Plane:
    """The open cells that are connected to an open seed. They take the place of `seeds`."""
    core = _engine.core
    if likeness is None and MOST_SWEEPS:
        least_visits = VOLUME_VISITS * grid.words if len(grid.axes) > 2 else 0
        effort = MOST_SWEEPS, LEAST_SWEEP_GAIN, VISITS_PER_GAIN, least_visits
        if core.advance(grid.layout, open_cells, seeds, *effort):
            return seeds
    else:
        seeds &= open_cells
    core.unite(grid.layout, open_cells, seeds, likeness, MOST_NARROW)
    return seeds


def unreached(grid: Grid, open_cells: Plane, seeds: Plane) -> Plane:
    """The open cells that are not connected to a seed. Uses up both planes."""
    open_cells ^= spread(grid, open_cells, seeds)
    return open_cells


class Components:
    """The connected components of a plane, numbered from 0. Arrays have an entry for each."""

    def __init__(self, grid: Grid, open_cells: Plane, likeness: Likeness | None = None) -> None:
        self._grid = grid
        self._core = _engine.core.Pieces(grid.layout, open_cells, likeness)
        self.count = self._core.count

    def at(self, index: Sequence[Array]) -> Array:
        """The components of cells, or -1, given index arrays that broadcast, one an axis."""
        numbers = np.array(self._grid.position(index), np.int64, order="C")
        self._core.look_up(numbers.reshape(-1))
        return numbers

    def sizes(self) -> Array:
        sizes = np.zeros(self.count, np.int64)
        self._core.measure(sizes)
        return sizes

    def holding(self, cells: Plane) -> Mask:
        found = np.zeros(self.count, bool)
        self._core.find_holding(cells, found)
        return found

    def surroundings(self, view: Array) -> tuple[Array, Array]:
        """A value of the closed cells next to each, and how many there are: 0, 1, or 2 for more."""
        values = np.zeros(self.count, view.dtype)
        variety = np.zeros(self.count, np.uint8)
        self._core.values_around(view, values, variety)
        return values, variety

    def plane(self, chosen: Mask) -> Plane:
        plane = self._grid.unset_plane()
        self._core.select(chosen, plane)
        return plane

    def paint(self, chosen: Mask, values: Array, view: Array) -> None:
        self._core.paint(chosen, values, view)
