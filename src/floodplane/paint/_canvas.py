"""A picture's samples on the engine's grid: selecting by colour, and painting."""

import numpy as np

from floodplane._cells import Cells
from floodplane._grid import Border
from floodplane._planes import dilate, plane_at, plane_of, select
from floodplane._region import as_bools, painted
from floodplane._types import Array, Connectivity, Mask, Plane
from floodplane.paint._bits import cells_of
from floodplane.paint._edges import Edge
from floodplane.paint._gaps import with_connectivity


class Canvas:
    """An (H, W, C) array of 8 or 16 bits, whose alpha is the last of 2 or 4 channels."""

    def __init__(
        self, samples: Array, connectivity: Connectivity = 1, workers: int | None = None
    ) -> None:
        # In one memory order, so that ties between doors fall the same way for any input.
        self.samples = np.ascontiguousarray(samples)
        self._cells = Cells(self.samples, -1, connectivity, None, (), workers)
        self.grid = self._cells.grid
        self._has_alpha = samples.shape[-1] in (2, 4)

    def like(self, color: Array, tolerance: float) -> Plane:
        """The pixels within a tolerance of a colour. Transparent ones count as all zeros."""
        near = self._cells.numbers.near
        levels = [0] * len(color) if self._has_alpha and not color[-1] else color.tolist()
        ranges = [near(level, tolerance) for level in levels]
        plane = select(self.grid, [self._cells.within(ranges)])
        if self._has_alpha and levels[-1] <= tolerance:
            clear = self.transparent()
            return plane | clear if max(levels) <= tolerance else plane & ~clear
        return plane

    def transparent(self) -> Plane:
        numbers = self._cells.numbers
        anything = [numbers.between(0, numbers.all_bits)] * (self.samples.shape[-1] - 1)
        return select(self.grid, [self._cells.within([*anything, numbers.equal(0)])])

    def mask(self, region: Plane) -> Mask:
        return as_bools(self._cells, region)

    def plane(self, cells: Mask) -> Plane:
        return plane_of(self.grid, cells)

    def seeds(self, start: tuple[int, ...] | Border) -> Plane:
        if isinstance(start, Border):
            return self.grid.edge_plane(start)
        return plane_at(self.grid, np.array([self.grid.position(start)]))

    def painted(self, region: Plane, color: Array) -> Array:
        return painted(self._cells, region, self._cells.encode("color", color), None)

    def soften(
        self, result: Array, region: Plane, barred: Plane, paper: Array, color: Array
    ) -> None:
        """Blend `color` into the soft edge around a painted region, but into no barred pixel."""
        faces = with_connectivity(self.grid, 1)
        closed = barred | region
        outer = dilate(faces, region) & ~closed
        inner = dilate(faces, outer) & region
        edge = Edge(self.samples, paper)
        outside = edge.widened(self._pixels(outer), self.mask(closed).reshape(-1))
        pixels, samples = edge.blend(self._pixels(inner), outside, color)
        result[np.divmod(pixels, result.shape[1])] = samples

    def _pixels(self, plane: Plane) -> Array:
        """A plane's cells as flat indices."""
        cells = cells_of(plane)
        rows, columns = (cells[:, axis] for axis in self.grid.order)
        return np.asarray(rows * self.samples.shape[1] + columns)
