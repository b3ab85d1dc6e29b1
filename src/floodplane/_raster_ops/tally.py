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
    """Of their values, if that was asked for."""
    max_depth: float = 0.0
    water_volume: float = 0.0

    @staticmethod
    def of(
        block: Raster, water: tuple[float, float] = (0.0, 0.0), highest: bool = False
    ) -> "Tally":
        region = block.affected
        assert region is not None
        if not region.size or not (count := (cells := BitMask.of(grid_of(region), region)).count()):
            return Tally()
        inner = cells.bounds()
        box = tuple(
            slice(at.start + s.start, at.start + s.stop)
            for at, s in zip(block.box, inner, strict=True)
        )
        sizes = block.cell_sizes(box) if block.size_name else 0.0
        if not isinstance(sizes, float):
            sizes = (
                float(np.broadcast_to(sizes, region[inner].shape).sum(where=region[inner])) / count
            )
        top = 0
        if highest:
            is_whole = (
                block.data.dtype.kind != "f"
            )  # labels are 0 elsewhere, and distances infinite
            top = (block.data.max() if is_whole else block.data.max(initial=0, where=region)).item()
        return Tally(count, box, count * sizes, top, *water)

    @staticmethod
    def sum(parts: Iterable["Tally"]) -> "Tally":
        if not (used := [part for part in parts if part.cells]):
            return Tally()
        cells, boxes, sizes, highest, depths, volumes = zip(*used, strict=True)
        by_axis = zip(*boxes, strict=True)
        box = (slice(min(s.start for s in spans), max(s.stop for s in spans)) for spans in by_axis)
        return Tally(sum(cells), tuple(box), sum(sizes), max(highest), max(depths), sum(volumes))

    def touches(self, shape: Index, axes: Iterable[int]) -> bool:
        """Whether a cell lies at an end of one of some axes."""
        ends = (self.box[a].start == 0 or self.box[a].stop == shape[a] for a in axes)
        return bool(self.cells) and any(ends)
