"""Counting the cells that an operation affected, a block at a time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from floodplane._engine.bitmask import BitMask
from floodplane._engine.grid import grid_of
from floodplane._raster.raster import Raster
from floodplane._types import Box, Index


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
    def of(block: Raster, water: tuple[float, float] = (0.0, 0.0), shows: str = "") -> "Tally":
        region, data = block.affected, block.data
        assert region is not None
        if not region.size or not (count := (cells := BitMask.of(grid_of(region), region)).count()):
            return Tally()
        inner = cells.bounds()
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
        return Tally(count, box, size, highest, labels, *water)

    @staticmethod
    def sum(parts: Iterable["Tally"]) -> "Tally":
        if not (used := [part for part in parts if part.cells]):
            return Tally()
        cells, boxes, sizes, highest, labels, depths, volumes = zip(*used, strict=True)
        by_axis = zip(*boxes, strict=True)
        box = (slice(min(s.start for s in spans), max(s.stop for s in spans)) for spans in by_axis)
        values = max(highest), frozenset().union(*labels)
        return Tally(sum(cells), tuple(box), sum(sizes), *values, max(depths), sum(volumes))

    def touches(self, shape: Index, axes: Iterable[int]) -> bool:
        """Whether a cell lies at an end of one of some axes."""
        ends = (self.box[a].start == 0 or self.box[a].stop == shape[a] for a in axes)
        return bool(self.cells) and any(ends)
