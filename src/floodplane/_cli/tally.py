"""Counting the cells that an operation affected, a block at a time."""

import math
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from floodplane._chunked.lazy import Lazy
from floodplane._chunked.schedulers import mapped
from floodplane._cli.water import Water, totals
from floodplane._engine.bitmask import BitMask
from floodplane._engine.grid import grid_of
from floodplane._raster.raster_data import RasterData
from floodplane._types import Box, Index

# A block is counted in slabs of about this many cells, whose copies then stay in the cache.
SLAB_CELLS = 1 << 20


class Tally(NamedTuple):
    cells: int = 0
    box: Box = ()
    size: float = 0.0
    """Their area or volume, if the Raster has a scale."""
    highest: float = 0
    """Of their values, if those are labels from 1 or distances."""
    labels: frozenset[int] = frozenset()
    """Their values, if those are basins, which may have any numbers."""
    max_depth: float = 0.0
    water_volume: float = 0.0

    @staticmethod
    def of(block: RasterData, *water: RasterData, shows: str = "") -> "Tally":
        region, data = block.affected, block.data
        if not region.size:
            return Tally()
        cells = BitMask.of(grid_of(region), region)
        count, inner = cells.extent()
        if not count:
            return Tally()
        corners = zip(block.box, inner, strict=True)
        box = tuple(slice(at.start + span.start, at.start + span.stop) for at, span in corners)
        sizes = block.cell_sizes(box) if block.size_name else 0.0
        if isinstance(sizes, float):
            size = count * sizes
        else:
            size = float(np.broadcast_to(sizes, region[inner].shape).sum(where=region[inner]))
        highest, labels = 0, frozenset[int]()
        if shows == "labels":
            highest = data.max().item()
        elif shows == "distances":
            highest = data.max(initial=0, where=region).item()
        elif shows == "basins":
            flat = data.ravel("K")
            labels = frozenset([*np.unique(flat[1:][flat[1:] != flat[:-1]]), flat[0]]) - {0}
        if not water:
            return Tally(count, box, size, highest, labels)
        return Tally(count, box, size, highest, labels, *totals(*water))

    @staticmethod
    def sum(parts: Iterable["Tally"]) -> "Tally":
        if not (used := [part for part in parts if part.cells]):
            return Tally()
        if len(used) == 1:
            return used[0]
        cells, boxes, sizes, highest, labels, depths, volumes = zip(*used, strict=True)
        by_axis = zip(*boxes, strict=True)
        box = (slice(min(s.start for s in spans), max(s.stop for s in spans)) for spans in by_axis)
        values = max(highest), frozenset().union(*labels)
        return Tally(sum(cells), tuple(box), sum(sizes), *values, max(depths), sum(volumes))

    def touches(self, shape: Index, axes: Iterable[int]) -> bool:
        """Tell whether a cell lies at an end of one of some axes."""
        ends = (self.box[a].start == 0 or self.box[a].stop == shape[a] for a in axes)
        return bool(self.cells) and any(ends)


def tallied(result: RasterData, shows: str, water: Water | None) -> Tally | Lazy:
    """Count a result now or, if it is lazy, make the step that will count each block."""
    count = partial(_in_slabs, shows, None if result.blocks is None else 1)
    return result.each(count, *(water or ()))


def _in_slabs(shows: str, workers: int | None, block: RasterData, *water: RasterData) -> Tally:
    shape, strides = block.grid_shape, np.abs(block.without_channels(block.data.strides))
    if math.prod(shape) <= SLAB_CELLS:
        return Tally.of(block, *water, shows=shows)
    axis = int(np.argmax(strides * np.greater(shape, 1)))
    step = max(1, SLAB_CELLS * shape[axis] // math.prod(shape))

    def of_slab(start: int) -> Tally:
        box = [slice(0, length) for length in shape]
        box[axis] = slice(start, min(start + step, shape[axis]))
        # The water's level may lack the first axes.
        each = (raster.cropped((*box[-len(raster.grid_shape) :],)) for raster in (block, *water))
        return Tally.of(*each, shows=shows)

    return Tally.sum(mapped(of_slab, range(0, shape[axis], step), workers))
