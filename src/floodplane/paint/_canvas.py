"""A picture's samples on the engine's grid: selecting by colour, and painting."""

import numpy as np

from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.cells import Cells
from floodplane._engine.paint import as_bools, painted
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
        self._level = 256**samples.itemsize // 255  # what a tolerance of 1 is in samples
        self._has_alpha = samples.shape[-1] in (2, 4)

    def like(self, color: Array, tolerance: float) -> BitMask:
        """Select the pixels within a tolerance of a colour."""
        return self.between(color, tolerance, tolerance)

    def between(self, color: Array, below: float, above: float) -> BitMask:
        """Select the pixels that are at most so far, out of 255, below and above a colour.

        Transparent pixels count as all zeros. If the colour is transparent, only alpha counts.
        """
        below, above = below * self._level, above * self._level
        if self._has_alpha and not color[-1]:
            return self.transparent(above)
        between = self.cells.numbers.between
        ranges = [between(sample - below, sample + above) for sample in color.tolist()]
        like = select(self.grid, [self.cells.within(ranges)])
        if self._has_alpha and color[-1] <= below:
            clear = self.transparent()
            return like | clear if color.max() <= below else like - clear
        return like

    def brightness(self, color: Array) -> float:
        """Measure a colour's brightness out of 255. What is transparent is dark."""
        if self._has_alpha and not color[-1]:
            return 0
        return float(color[: len(color) - self._has_alpha].mean() / self._level)

    def transparent(self, most_alpha: float = 0) -> BitMask:
        numbers = self.cells.numbers
        anything = [numbers.between(0, numbers.all_bits)] * (self.samples.shape[-1] - 1)
        return select(self.grid, [self.cells.within([*anything, numbers.between(0, most_alpha)])])

    def mask(self, region: BitMask) -> Mask:
        return as_bools(self.cells, region)

    def painted(self, region: BitMask, color: Array) -> Array:
        return painted(self.cells, region, self.cells.encode("color", color), None)

    def pixels(self, region: BitMask) -> Array:
        """Convert a region into the flat indices of its pixels."""
        cells = np.divmod(region.positions(), 64 * region.words.shape[1])
        rows, columns = (cells[axis] for axis in self.grid.order)
        return np.asarray(rows * self.samples.shape[1] + columns)

    def region(self, pixels: Array) -> BitMask:
        """Convert the flat indices of some pixels into a region."""
        return BitMask.at(self.grid, self.grid.position(np.divmod(pixels, self.samples.shape[1])))
