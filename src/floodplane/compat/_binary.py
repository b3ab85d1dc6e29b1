"""Between bit planes and the arrays of zeros and ones that the other libraries work with."""

from collections.abc import Sequence

import numpy as np

from floodplane._grid import Grid
from floodplane._numbers import numbers_of
from floodplane._planes import select
from floodplane._region import two_tone
from floodplane._types import Array, Mask, Plane


def grid_of(array: Array, connectivity: int = 1, axes: tuple[int, ...] | None = None) -> Grid:
    return Grid.of(array.shape, array.strides, connectivity, axes, (), None)


def truth_plane(grid: Grid, array: Array, wanted: bool) -> Plane:
    """The cells that are not zero, or with `wanted` False those that are."""
    if array.dtype.kind not in "biu" and array.dtype.char not in "efd":
        array = array.astype(bool)
    zero = numbers_of(array.dtype).equal(0)
    assert zero is not None
    return select(grid, [(grid.arrange(array), zero, wanted)])


def margin_plane(grid: Grid, margins: Sequence[tuple[int, int]]) -> Plane:
    """The cells within a margin, given for each axis its widths at the start and at the end."""
    *across, along = [_ends(grid.shape[axis], *margins[axis]) for axis in grid.order]
    plane = np.empty(grid.plane_shape, np.uint64)
    plane[...] = _packed(along)
    whole_row = _packed(np.ones_like(along))
    for axis, ends in enumerate(across):
        np.moveaxis(plane, axis, 0)[ends] = whole_row
    return plane


def _ends(length: int, start: int, end: int) -> Mask:
    ends = np.ones(length, bool)
    ends[start : max(length - end, 0)] = False
    return ends


def _packed(row: Mask) -> Plane:
    packed = np.packbits(row, bitorder="little")
    return np.concatenate([packed, np.zeros(-len(packed) % 8, np.uint8)]).view(np.uint64)


def complement(grid: Grid, plane: Plane) -> Plane:
    """The other cells, in the place of `plane`."""
    plane ^= _packed(np.ones(grid.shape[grid.order[-1]], bool))
    return plane


def count_cells(plane: Plane) -> int:
    return int(np.bitwise_count(plane).sum(dtype=np.int64))


def write_ones(grid: Grid, plane: Plane, out: Array) -> Array:
    """Set `out` to 1 in the plane's cells and to 0 elsewhere."""
    target = np.asarray(out)
    if target.dtype.kind in "biu" or target.dtype.char in "efd":
        one, zero = (numbers_of(target.dtype).encode("value", value) for value in (1, 0))
        two_tone(grid, plane, one, zero, target, is_new=False)
    else:
        target[...] = write_ones(grid, plane, np.empty_like(target, bool))
    return out
