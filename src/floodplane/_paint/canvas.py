"""A picture's samples on the engine's grid: selecting by colour, and painting."""

import numpy as np

from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.cells import Cells
from floodplane._engine.paint import as_bools, painted
from floodplane._paint.bits import cells_of
from floodplane._paint.edges import Edge
from floodplane._types import Array, Connectivity, Mask


class Canvas:
    """An (H, W, C) array of 8 or 16 bits, whose alpha is the last of 2 or 4 channels."""

    def __init__(
        self, samples: Array, connectivity: Connectivity = 1, workers: int | None = None
    ) -> None:
        # In one memory order, so that ties between doors fall the same way for any input.
        self.samples = np.ascontiguousarray(samples)
        self.cells = Cells(self.samples, -1, connectivity, None, (), workers)
        self.grid = self.cells.grid
        self._has_alpha = samples.shape[-1] in (2, 4)

    def like(self, color: Array, tolerance: float) -> BitMask:
        """The pixels within a tolerance of a colour. Transparent ones count as all zeros."""
        near = self.cells.numbers.near
        levels = [0] * len(color) if self._has_alpha and not color[-1] else color.tolist()
        ranges = [near(level, tolerance) for level in levels]
        like = select(self.grid, [self.cells.within(ranges)])
        if self._has_alpha and levels[-1] <= tolerance:
            clear = self.transparent()
            return like | clear if max(levels) <= tolerance else like - clear
        return like

    def transparent(self) -> BitMask:
        numbers = self.cells.numbers
        anything = [numbers.between(0, numbers.all_bits)] * (self.samples.shape[-1] - 1)
        return select(self.grid, [self.cells.within([*anything, numbers.equal(0)])])

    def mask(self, region: BitMask) -> Mask:
        return as_bools(self.cells, region)

    def painted(self, region: BitMask, color: Array) -> Array:
        return painted(self.cells, region, self.cells.encode("color", color), None)

    def soften(
        self, result: Array, region: BitMask, barred: BitMask, paper: Array, color: Array
    ) -> None:
        """Blend `color` into the soft edge around a painted region, but into no barred pixel."""
        region = region.on(self.grid.with_connectivity(1))
        closed = barred | region
        outer = region.dilated() - closed
        inner = outer.dilated() & region
        edge = Edge(self.samples, paper)
        outside = edge.widened(self._pixels(outer), self.mask(closed).reshape(-1))
        pixels, samples = edge.blend(self._pixels(inner), outside, color)
        result[np.divmod(pixels, result.shape[1])] = samples

    def _pixels(self, mask: BitMask) -> Array:
        """A mask's cells as flat indices."""
        cells = cells_of(mask)
        rows, columns = (cells[:, axis] for axis in self.grid.order)
        return np.asarray(rows * self.samples.shape[1] + columns)
