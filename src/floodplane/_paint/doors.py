"""The geometry of doors: straight lines from wall to wall, each an (end, row and column) array."""

import numpy as np

from floodplane._engine.bitmask import BitMask
from floodplane._paint.bits import holds
from floodplane._types import Array, Mask

# Bounds the memory that the rings around squeezed squares take.
RING_CELLS_AT_ONCE = 1 << 20

# Clockwise, as the sides of a ring are.
_STEPS = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])


def mouths(free: BitMask, rooms: BitMask, squeezed: Array, side: int) -> tuple[Array, Array]:
    """Each squeezed square that opens on a room, once an opening, and the door across that."""
    which, exits = np.nonzero(holds(rooms, squeezed[:, None] + _STEPS))
    corners = squeezed[which]
    doors = np.empty((len(corners), 2, 2), np.int64)
    batch = max(1, RING_CELLS_AT_ONCE // (4 * side + 4))
    for start in range(0, len(corners), batch):
        part = slice(start, start + batch)
        doors[part] = _across(free, corners[part], exits[part], side)
    # Two steps out through one opening find the same door.
    ends = doors[:, 0] - corners + 1
    _, distinct = np.unique((which * (side + 2) + ends[:, 0]) * (side + 2) + ends[:, 1], True)
    return corners[distinct], doors[distinct]


def _across(free: BitMask, corners: Array, exits: Array, side: int) -> Array:
    """The door across one way out of each square, given as an index into `_STEPS`.

    Its ends are the first walls to the left and right, in the ring of cells around the square.
    """
    near, far = np.full(side + 1, -1), np.full(side + 1, side)
    along = np.arange(-1, side)
    back = side - 1 - along
    ring = np.stack([np.r_[near, along, far, back], np.r_[along, far, back, near]], axis=-1)
    turns = (np.arange(4)[:, None] * (side + 1) + 1 + np.arange(len(ring))) % len(ring)
    around = corners[:, None] + ring[turns].take(exits, axis=0)
    walls = ~holds(free, around)
    ends = np.stack([walls.argmax(axis=1), -1 - walls[:, ::-1].argmax(axis=1)], axis=1)
    return np.asarray(around[np.arange(len(corners))[:, None], ends])


def shortened(free: BitMask, doors: Array) -> Array:
    """Slide the ends along their walls, so that a door meets a passing line squarely."""
    doors = doors.copy()
    for end, axis in np.ndindex(2, 2):
        moving, at = np.arange(len(doors)), doors[:, end].copy()
        forward = np.eye(2, dtype=np.int64)[axis]
        sideways = np.outer([0, -1, 1], 1 - forward)
        while len(moving):
            target = doors[moving, 1 - end]
            towards = np.sign(target - at) * forward
            options = (at + towards)[:, None] + sideways
            lengths = _squared(options - target[:, None])
            lengths[holds(free, options) | ~towards.any(axis=1)[:, None]] = np.inf
            at, length = options[np.arange(len(at)), lengths.argmin(axis=1)], lengths.min(axis=1)
            shorter = length < _squared(doors[moving, end] - target)
            doors[moving[shorter], end] = at[shorter]
            moving, at = moving[length < np.inf], at[length < np.inf]
    return doors


def is_main_way(doors: Array, passages: Array) -> Mask:
    """Which doors are clearly the longest of three or more around one passage.

    Such a passage is a corner of the room behind that door, as in a dotted outline.
    """
    lengths = _squared(doors[:, 1] - doors[:, 0])
    longest = np.zeros(passages.max(initial=0) + 1)
    np.maximum.at(longest, passages, lengths)
    is_long = 1.5 * lengths > longest[passages]
    stands_out = (np.bincount(passages) > 2) & (np.bincount(passages, is_long) == 1)
    return np.asarray(is_long & stands_out[passages])


def _squared(offsets: Array) -> Array:
    return np.asarray(offsets[..., 0] ** 2 + offsets[..., 1] ** 2, float)


def cells_along(doors: Array, extra: int = 0) -> Array:
    """The cells of each door, going on for `extra` past both ends. Short doors repeat a cell."""
    span = doors[:, 1:] - doors[:, :1]
    length = np.maximum(abs(span).max(axis=-1, keepdims=True), 1)
    steps = np.minimum(
        np.arange(-extra, length.max(initial=0) + extra + 1)[:, None], length + extra
    )
    return np.asarray(doors[:, :1] + (2 * steps * span + length) // (2 * length))


def space_behind(region: BitMask, free: BitMask, doors: Array, side: int) -> tuple[Mask, Array]:
    """Which doors have a space behind them that runs on past both ends, and a cell of each space.

    That tells a break in the side of a narrow channel from the mouth of a tip. The way in must be
    `free` of other doors; the space may cross them.
    """
    if not len(doors):
        return np.zeros(0, bool), np.empty((0, 2), np.int64)
    span = doors[:, 0] - doors[:, 1]
    inward = span[:, ::-1] * (1, -1) / abs(span).max(axis=1, keepdims=True)
    offsets = np.rint(inward[:, None] * np.arange(side + 4)[:, None]).astype(np.int64)
    ways_in = doors.sum(axis=1, keepdims=True) // 2 + offsets
    lines = cells_along(doors, extra=2 + side // 2)
    possible = np.logical_and.accumulate(_can_step(free, ways_in), axis=1)
    found, spaces = np.zeros(len(doors), bool), ways_in[:, 0].copy()
    for depth in np.flatnonzero(possible.any(axis=0)) + 1:
        trying = np.flatnonzero(possible[:, depth - 1] & ~found)
        probes = lines[trying] + offsets[trying, depth, None]
        is_clear = holds(region, probes).all(axis=1)
        if is_clear.any():
            trying = trying[is_clear][_can_step(region, probes[is_clear]).all(axis=1)]
            found[trying], spaces[trying] = True, ways_in[trying, depth]
    return found, spaces[found]


def _can_step(free: BitMask, paths: Array) -> Mask:
    """Whether each step of each path ends on a free cell, and slips through no slanted line."""
    before, after = paths[:, :-1], paths[:, 1:]
    elbows = np.stack([after, after, after])
    elbows[0, ..., 0], elbows[1, ..., 1] = before[..., 0], before[..., 1]
    one, other, end = holds(free, elbows)
    return np.asarray(end & (one | other))
