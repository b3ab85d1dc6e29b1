"""A region in a window of an image, with the area and the rectangle that OpenCV reports."""

from typing import NamedTuple

import numpy as np

from floodplane._grid import Grid
from floodplane._region import Region, _paint
from floodplane._types import Array
from floodplane.compat._binary import count_cells

Rect = tuple[int, int, int, int]


class Patch(NamedTuple):
    """A region, not empty, on a grid that starts at row `top` and column `left` of an image."""

    grid: Grid
    region: Region
    top: int = 0
    left: int = 0

    def paint(self, image: Array, value: bytes) -> None:
        height, width = self.grid.shape
        window = image[self.top : self.top + height, self.left : self.left + width]
        _paint(self.grid, self.region, value, self.grid.arrange(window))

    def area(self) -> int:
        if isinstance(self.region, bytes):
            return count_cells(np.frombuffer(self.region, np.uint64)[1::2])
        return count_cells(self.region)

    def rect(self) -> Rect:
        """The smallest (x, y, width, height) around the region."""
        words = self.grid.plane_shape[-1]
        if isinstance(self.region, bytes):
            positions, cells = np.frombuffer(self.region, np.uint64).reshape(-1, 2).T
            first, last = int(positions.min()) // words, int(positions.max()) // words
            columns = np.zeros(words, np.uint64)
            np.bitwise_or.at(columns, positions % words, cells)
        else:
            first, last = np.flatnonzero(np.bitwise_or.reduce(self.region, axis=1))[
                [0, -1]
            ].tolist()
            columns = np.bitwise_or.reduce(self.region[first : last + 1], axis=0)
        bits = int.from_bytes(columns.tobytes(), "little")
        spans = [(first, last + 1), ((bits & -bits).bit_length() - 1, bits.bit_length())]
        (top, bottom), (left, right) = (spans[axis] for axis in self.grid.order)
        return self.left + left, self.top + top, right - left, bottom - top
