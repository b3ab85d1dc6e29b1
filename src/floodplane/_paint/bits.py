"""Shapes in flat bit masks. Rows and columns are the core's, as `Grid.arrange` gives them.

Beyond a mask, all is 0.
"""

import numpy as np

from floodplane._engine.bitmask import BitMask
from floodplane._types import Array, Mask, Words

STRIP_WORDS = 1 << 13


def _shifted(words: Words, step: int) -> Words:
    """The words in which each cell has the value of the one `step` columns on, from -63 to 63."""
    if step > 0:
        moved, carry = words >> np.uint64(step), words << np.uint64(64 - step)
        carry[:, 0] = 0
        moved.reshape(-1)[:-1] |= carry.reshape(-1)[1:]
    else:
        moved, carry = words << np.uint64(-step), words >> np.uint64(64 + step)
        carry[:, -1] = 0
        moved.reshape(-1)[1:] |= carry.reshape(-1)[:-1]
    return moved


def squares(fitting: BitMask, side: int, wanted: int) -> BitMask:
    """From the top left corners of the squares of one side that fit, those of a larger side."""
    corners = fitting.words
    while side < wanted:
        step = min(side, wanted - side, 63)
        wide = _shifted(corners, step)
        wide &= corners
        corners = np.empty_like(wide)
        np.bitwise_and(wide[:-step], wide[step:], out=corners[:-step])
        corners[-step:] = 0
        side += step
    return BitMask(fitting.grid, corners)


def cut_points(cells: BitMask) -> BitMask:
    """The cells with two ways out that are not joined through the cells around them."""
    words = cells.words
    padded = np.empty((len(words) + 2, words.shape[1]), np.uint64)
    padded[1:-1], padded[0], padded[-1] = words, 0, 0
    left, right = _shifted(padded, -1), _shifted(padded, 1)
    found = np.empty_like(words)
    # In strips, so that the many small steps stay in the cache.
    height = max(1, STRIP_WORDS // words.shape[1])
    for top in range(0, len(words), height):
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
    return BitMask(cells.grid, found)


def cells_of(mask: BitMask) -> Array:
    """The cells of a mask, as an (n, 2) array."""
    return np.stack(np.divmod(mask.positions(), 64 * mask.words.shape[1]), axis=-1)


def holds(mask: BitMask, cells: Array) -> Mask:
    """Whether each cell is in the mask. The last axis of `cells` is the row and the column."""
    (height, width), rows, words = mask.words.shape, cells[..., 0], cells[..., 1] >> 6
    # As unsigned numbers, negative ones are too large.
    inside = (rows.view(np.uint64) < height) & (words.view(np.uint64) < width)
    words += rows * width
    found = mask.words.take(words, mode="clip").view(np.int64)
    found >>= cells[..., 1] & 63
    return np.asarray(inside & (found & 1).astype(bool))
