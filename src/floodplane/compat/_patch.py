"""A region in a window of an image, with the area and the rectangle that OpenCV reports."""

from typing import NamedTuple

from floodplane._engine.bitmask import BitMask
from floodplane._engine.paint import paint
from floodplane._types import Array

Rect = tuple[int, int, int, int]
"""The smallest (x, y, width, height) around a region."""

Targets = list[tuple[Array, bytes]]
"""Arrays to paint in place, each with the bytes of a pixel."""


class Patch(NamedTuple):
    """A region, not empty, on a grid that starts at row `top` and column `left` of an image."""

    region: BitMask
    top: int = 0
    left: int = 0

    def paint(self, targets: Targets) -> tuple[int, Rect]:
        """Paint the region, and return its area and its rectangle."""
        height, width = self.region.grid.shape
        for image, value in targets:
            window = image[self.top : self.top + height, self.left : self.left + width]
            paint(self.region, value, self.region.grid.arrange(window))
        area, (rows, columns) = self.region.extent()
        height, width = rows.stop - rows.start, columns.stop - columns.start
        return area, (self.left + columns.start, self.top + rows.start, width, height)
