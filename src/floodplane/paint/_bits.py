"""Two-dimensional bit planes. Rows and columns are the plane's own; beyond it all is 0."""

import numpy as np

from floodplane._types import Array, Mask, Plane

STRIP_WORDS = 1 << 13


def _shifted(plane: Plane, step: int) -> Plane:
    """The plane in which each cell has the value of the one `step` columns on, from -63 to 63."""
    if step > 0:
        moved, carry = plane >> np.uint64(step), plane << np.uint64(64 - step)
        carry[:, 0] = 0
        moved.reshape(-1)[:-1] |= carry.reshape(-1)[1:]
    else:
        moved, carry = plane << np.uint64(-step), plane >> np.uint64(64 + step)
        carry[:, -1] = 0
        moved.reshape(-1)[1:] |= carry.reshape(-1)[:-1]
    return moved


def squares(corners: Plane, side: int, wanted: int) -> Plane:
    """From the top left corners of the squares of one side that fit, those of a larger side."""
    while side < wanted:
        step = min(side, wanted - side, 63)
        wide = _shifted(corners, step)
        wide &= corners
        corners = np.empty_like(wide)
        np.bitwise_and(wide[:-step], wide[step:], out=corners[:-step])
        corners[-step:] = 0
        side += step
    return corners


def cut_points(plane: Plane) -> Plane:
    """The cells with two ways out that are not joined through the cells around them."""
    padded = np.empty((len(plane) + 2, plane.shape[1]), np.uint64)
    padded[1:-1], padded[0], padded[-1] = plane, 0, 0
    left, right = _shifted(padded, -1), _shifted(padded, 1)
    found = np.empty_like(plane)
    # In strips, so that the many small steps stay in the cache.
    height = max(1, STRIP_WORDS // plane.shape[1])
    for top in range(0, len(plane), height):
        west, middle, east = (rows[top : top + height + 2] for rows in (left, padded, right))
        ways = middle[:-2] & ~(east[:-2] & east[1:-1])
        several = np.zeros_like(ways)
        for way, corner, following in (
            (east[1:-1], east[2:], middle[2:]),
            (middle[2:], west[2:], west[1:-1]),
            (west[1:-1], west[:-2], middle[:-2]),
        ):
            apart = way & ~(corner & following)
            several |= ways & apart
            ways |= apart
        np.bitwise_and(several, middle[1:-1], out=found[top : top + height])
    return found


def cells_of(plane: Plane) -> Array:
    """The cells of a plane, as an (n, 2) array."""
    flat = plane.reshape(-1)
    used = np.flatnonzero(flat != 0)
    octets = flat[used].astype("<u8", copy=False).view(np.uint8)
    bits = np.flatnonzero(np.unpackbits(octets, bitorder="little").view(bool))
    return np.stack(np.divmod(used[bits >> 6] * 64 + (bits & 63), 64 * plane.shape[1]), axis=-1)


def holds(plane: Plane, cells: Array) -> Mask:
    """Whether each cell is in the plane. The last axis of `cells` is the row and the column."""
    rows, words = cells[..., 0], cells[..., 1] >> 6
    # As unsigned numbers, negative ones are too large.
    inside = (rows.view(np.uint64) < plane.shape[0]) & (words.view(np.uint64) < plane.shape[1])
    words += rows * plane.shape[1]
    found = plane.take(words, mode="clip").view(np.int64)
    found >>= cells[..., 1] & 63
    return np.asarray(inside & (found & 1).astype(bool))
