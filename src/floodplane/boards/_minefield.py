"""Minesweeper's counts and cascade, which `boards.reveal` and `mines.Game` share."""

import numpy as np

from floodplane._ops.flood import flood
from floodplane._types import Array, Mask


def count_around(marked: Mask) -> Array:
    """Count the marked cells in the 3x3 block around each cell."""
    padded = np.zeros((marked.shape[0] + 2, marked.shape[1] + 2), np.uint8)
    padded[1:-1, 1:-1] = marked
    columns = padded[:-2] + padded[1:-1] + padded[2:]
    return np.asarray(columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:])


def cascade(cell: tuple[int, int], shut: Mask, counts: Array) -> Mask:
    """Find the cells that open: a shut one, the shut blanks that it leads to, and their rims."""
    if counts[cell]:
        opened = np.zeros(shut.shape, bool)
        opened[cell] = True
        return opened
    blanks = flood(shut & (counts == 0), cell, connectivity=8)
    return shut & (count_around(blanks) > 0)


def opened_codes(mines: Mask, counts: Array) -> Array:
    """Return the ASCII code that each cell shows once it is opened."""
    codes = counts + np.uint8(ord("0"))
    codes[counts == 0] = ord("B")
    codes[mines] = ord("X")
    return codes
