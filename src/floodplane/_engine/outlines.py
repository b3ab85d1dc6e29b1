"""The outlines of labels, as polygons along the edges of their cells."""

from typing import NamedTuple

import numpy as np

from floodplane import _engine
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border
from floodplane._engine.pieces import Pieces, offsets_of
from floodplane._types import Array


class Outlines(NamedTuple):
    """Nested lists, as `shapely.from_ragged_array` takes those of MultiPolygons."""

    corners: Array
    """A column and a row for each, which are whole at a cell's centre."""
    offsets: tuple[Array, Array, Array]
    """Where each ring starts among the corners, each polygon among the rings, and each label."""
    are_flat: bool
    """Whether each label lies in one slice."""


def trace(labels: Array, numbers: Array) -> Outlines:
    """Trace some labels, none of which is 0, in slices that are given by the last two axes."""
    if not len(numbers):
        start = np.zeros(1, np.int64)
        return Outlines(np.zeros((0, 2)), (start, start, start), True)
    # Parts that meet only at a corner are polygons of their own, or they would be invalid.
    cells = Cells(labels, None, 1, (-2, -1), (), None)
    parts = Pieces(*Block(cells, Border(()), {}).solid([0]))
    values, order = parts.values(cells.view), np.argsort(numbers)
    chosen = np.flatnonzero(np.isin(values, numbers))
    owners = order[np.searchsorted(numbers, values[chosen], sorter=order)]
    ranks = np.zeros(parts.count, np.int64)
    ranks[chosen[np.argsort(owners, kind="stable")]] = np.arange(1, len(chosen) + 1)

    # The slices lie one below another, each in a frame of zeros.
    height, width = (side + 2 for side in labels.shape[-2:])
    framed = np.zeros((*labels.shape[:-2], height, width), np.min_scalar_type(len(chosen)))
    parts.write(ranks, framed[..., 1:-1, 1:-1], is_zeroed=True)
    traced = _engine.core.trace_outlines(cells.grid.layout, framed.reshape(-1, width), len(chosen))
    indices, rings, polygons = (np.frombuffer(each, np.int64) for each in traced)
    slices, rows = np.divmod(indices[1::2], height)
    is_in_another_slice = np.diff(slices[rings[polygons[:-1]]]) != 0
    are_flat = not np.any(is_in_another_slice & (np.diff(np.sort(owners)) == 0))
    offsets = rings, polygons, offsets_of(np.bincount(owners, minlength=len(numbers)))
    return Outlines(np.column_stack([indices[::2], rows]) - 1.5, offsets, are_flat)
