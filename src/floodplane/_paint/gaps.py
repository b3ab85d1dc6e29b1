"""Keeping a fill from leaking through breaks in a line.

A break that n pixels would mend is a place where a square of side n just squeezes through. So for
each side up to the gap, smallest first, we find where such a square is squeezed, and which of the
spaces in between are rooms: clearly wider than the square. Where a squeeze leads from one room to
another, a straight door is drawn across it. One that leads nowhere is a corner or a tip, and stays
open. The fill then spreads as usual, with the doors for walls.

Shrinking the region and growing it back would be simpler, but it rounds corners, bulges through
doorways and loses every room that is smaller than the gap.
"""

import numpy as np

from floodplane._engine.bitmask import BitMask
from floodplane._engine.pieces import Pieces
from floodplane._engine.spread import spread
from floodplane._paint import doors as geometry
from floodplane._paint.bits import cells_of, cut_points, holds, squares
from floodplane._types import Array


def room_side(side: int) -> int:
    """The square that a room must hold, if its doorway has this side.

    A strand of even width holds squares that differ by half as it turns, and by 2 more if ragged.
    """
    return side + max(3, side // 2 + 1)


def hold_back(region: BitMask, seeds: BitMask, gap: int) -> BitMask:
    """The part of a flooded region that the seeds reach without passing a break of up to `gap`."""
    plan = _FloorPlan(region)
    plan.shut_doors(gap)
    if not plan.doors and region.grid.connectivity == 1:
        return region
    return plan.reach(seeds & region).on(region.grid)


class _FloorPlan:
    """A region and the doors in it. Cells are in the core's order."""

    def __init__(self, region: BitMask) -> None:
        self._grid = region.grid.with_connectivity(region.grid.connectivity)
        self._region = region.on(region.grid.with_connectivity(1))
        self._free = self._region.copy()
        self.doors: dict[int, Array] = {}  # their cells, by the side of the square
        self._channels = np.empty((0, 2), np.int64)  # a cell of each narrow room behind a door

    def shut_doors(self, gap: int) -> None:
        fits = self._region
        for side in range(1, gap + 1):
            fits = squares(fits, max(side - 1, 1), side)
            if not fits:
                return
            squeezed = cut_points(fits)
            if not squeezed:
                continue
            roomy = squares(fits, side, room_side(side))
            if not roomy:
                return
            rooms = spread(fits ^ squeezed, roomy)
            cells = geometry.cells_along(self._find_doors(fits, rooms, cells_of(squeezed), side))
            if len(cells := cells[holds(self._free, cells)]):
                self.doors[side] = cells
                self._free -= self._mask(cells)
                fits = squares(self._free, 1, side)

    def _find_doors(self, fits: BitMask, rooms: BitMask, squeezed: Array, side: int) -> Array:
        corners, mouths = geometry.mouths(self._free, rooms, squeezed, side)
        if not len(mouths):
            return mouths
        passages = self._pieces_at(Pieces(fits ^ rooms), corners)
        leads_on = np.bincount(passages)[passages] > 1
        dead_ends = mouths[~leads_on]
        is_channel, spaces = geometry.space_behind(self._region, self._free, dead_ends, side)
        self._channels = np.concatenate([self._channels, spaces])
        doors = geometry.shortened(self._free, mouths[leads_on])
        doors = doors[~geometry.is_main_way(doors, passages[leads_on])]
        return np.concatenate([doors, dead_ends[is_channel]])

    def reach(self, seeds: BitMask) -> BitMask:
        shut = self._region ^ self._free
        starts, doorways = self._free & seeds, shut & seeds
        if doorways:
            doorways = spread(shut.on(self._grid.with_connectivity(2)), doorways)
            starts |= self._one_side(doorways, self._free)
        reached = self._with_crannies(starts)
        if self.doors and not squares(reached, 1, room_side(max(self.doors))):
            # The seeds may themselves be in a cranny of the room next door.
            exits = reached.dilated() & shut
            wider = self._with_crannies(self._one_side(exits, self._free - reached))
            if not reached - wider:
                reached = wider
        return reached | doorways

    def _one_side(self, doors: BitMask, free: BitMask) -> BitMask:
        """One free cell next to some doors, if there is any."""
        return self._mask(cells_of(doors.dilated() & free)[-1:])

    def _with_crannies(self, starts: BitMask) -> BitMask:
        """What some free cells reach, and what is shut off from that but leads to no other room.

        Such are the slits of hatching, and the space between a mark and the outline next to it.
        """
        reached = spread(self._free, starts)
        rest = self._region - reached
        pieces = Pieces(rest.on(self._grid))
        is_room = np.zeros(pieces.count, bool)
        channels = self._pieces_at(pieces, self._channels)
        is_room[channels[channels >= 0]] = True
        widest_door = np.zeros(pieces.count, np.int64)
        for side, cells in self.doors.items():
            widest_door[self._pieces_at(pieces, cells)] = side
        fits, fitted = rest, 1
        for side in np.unique(widest_door[~is_room]).tolist():
            # With no door, a piece is joined by a diagonal step through a line.
            needed = room_side(side) if side else 2
            fits, fitted = squares(fits, fitted, needed), needed
            is_room |= (widest_door == side) & pieces.holding(fits)
        return reached | pieces.cells_of(~is_room)

    def _mask(self, cells: Array) -> BitMask:
        return BitMask.at(self._region.grid, self._grid.position(self._index(cells)))

    def _pieces_at(self, pieces: Pieces, cells: Array) -> Array:
        return pieces.at(self._index(cells))

    def _index(self, cells: Array) -> list[Array]:
        return [cells[:, axis] for axis in self._grid.order]
