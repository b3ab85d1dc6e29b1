"""Cutting touching objects apart."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import TYPE_CHECKING, Unpack, overload

import numpy as np

from floodplane._engine import basins, boxes, euclidean
from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.foreground import Foreground
from floodplane._engine.grid import GridOptions
from floodplane._engine.pieces import Pieces
from floodplane._inputs import as_objects
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import CellValue, Spacing, SplitKeywords
from floodplane._ops.extrema import lowered
from floodplane._ops.watershed import load_unless_pieces_fit
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Connectivity,
    DType,
    Integers,
    LinkRule,
    Scalar,
    Wrap,
)

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def split(image: Raster, **options: Unpack[SplitKeywords]) -> Raster: ...
@overload
def split(image: ArrayLike, **options: Unpack[SplitKeywords]) -> Integers: ...
def split(
    image: ArrayLike,
    *,
    height: Scalar = 1,
    background: CellValue = "auto",
    binary: bool | None = None,
    spacing: Spacing | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Split touching objects at their necks, by a watershed of the distance transform.

    With ``d`` the `distance_transform` of a mask, this is
    ``watershed(-d, extrema(d, height=height, where=mask), where=mask)``. Objects of different
    values are never joined.

    Parameters
    ----------
    image : array_like
        Its cells that are not background, NaN or masked are the objects. A Dask array gives a lazy
        one, as long as no piece is wider than a chunk.
    height : number
        A neck is cut if the radius on both sides exceeds its own by more than this many of a
        cell's shortest sides. Raise it for fewer cuts.
    background : value or "auto"
        The value of empty cells.
    binary : bool, optional
        True takes all values but the background for one kind of object; see `label`.
    spacing : number or one for each axis, optional
        A cell's sides. By default they are a Raster's own, or 1.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    integer array
        The objects, numbered from 1 in the C order of their peaks, and 0 elsewhere.

    Examples
    --------
    >>> import floodplane as fp
    >>> import numpy as np
    >>> y, x = np.ogrid[-5:6, -5:14]
    >>> discs = (np.hypot(y, x) < 5) | (np.hypot(y, x - 9) < 5)
    >>> fp.split(discs)[5]
    array([0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2],
          dtype=int32)
    """
    drop = basins.check_amount("height", height)
    objects = as_objects(image, GridOptions(connectivity, axes, wrap, workers), background, binary)
    foreground, grid = objects.erasable(None), objects.cells.grid
    metric = euclidean.Metric.of(grid, objects.spacing(spacing))
    load_unless_pieces_fit(objects, objects.array, foreground)
    return objects.as_labels(objects.run(Split(foreground, metric, drop, grid.label_dtype)))


@dataclass
class Split(basins.PeakGrowth):
    foreground: Foreground
    metric: euclidean.Metric
    height: float
    dtype: DType

    def __str__(self) -> str:
        return "split"

    @property
    def result_dtype(self) -> DType:
        return self.dtype

    def open_cells(self, block: Block) -> tuple[BitMask, LinkRule | None]:
        self.foreground.check(self.foreground.values_in(block))
        return self.foreground.select(block)

    def peaks(self, block: Block) -> Array:
        mask, links = self.open_cells(block)
        if box := boxes.small_box(mask):
            return boxes.in_box(block, box, self.peaks, self.dtype)
        _, _, peaks = self._find_peaks(mask, links)
        return peaks.write(peaks.numbers(), block.zeros(self.dtype), is_zeroed=True)

    def grown(self, block: Block, renumber: Callable[[Array], Array] | None) -> Array:
        mask, links = self.open_cells(block)
        if box := boxes.small_box(mask):
            return boxes.in_box(block, box, partial(self.grown, renumber=renumber), self.dtype)
        depths, groups, peaks = self._find_peaks(mask, links)
        numbers = peaks.numbers() if renumber is None else renumber(peaks.numbers())
        labels = peaks.write(numbers, basins.dense_zeros(block.grid, self.dtype), is_zeroed=True)
        surface, in_place = basins.upside_down(depths), len(groups) == 1
        each = (basins.find_basins(surface, labels, group, in_place) for group in groups)
        return basins.as_result(block, reduce(operator.ior, each), self.dtype)

    def _find_peaks(
        self, mask: BitMask, links: LinkRule | None
    ) -> tuple[Array, list[BitMask], Pieces]:
        """Find the depths, the groups of objects in which no two touch, and the peaks."""
        depths, roots = _depths(mask, links, self.metric)
        # Peaks and basins know of walls but not of links, so objects that touch take turns.
        groups, peaks = basins.groups_apart(mask, links), BitMask(mask.grid)
        for group in groups:
            peaks |= basins.find_peaks(depths, group, self._marker(depths, roots))
        return depths, groups, Pieces(peaks, links)

    def _marker(self, depths: Array, roots: Array | None) -> Array:
        if roots is None:
            return lowered(depths, self.height)
        return np.searchsorted(roots, lowered(roots, self.height)).astype(depths.dtype)[depths]


def _depths(
    mask: BitMask, links: LinkRule | None, metric: euclidean.Metric
) -> tuple[Array, Array | None]:
    """Find the distances to the nearest other value, in a cell's shortest sides.

    Where it can, it gives narrow integers in their order, which are faster, and what each means.
    """
    shortest = min(filter(None, metric.weights))
    squares = basins.dense_empty(mask.grid, np.uint32 if metric.limit < 2**32 - 1 else np.float64)
    euclidean.write_distances(metric, mask, links, squares, as_squares=True)
    if (most := squares.max()) > min(squares.size, metric.limit):
        return np.sqrt(squares / shortest), None
    return squares.astype(np.min_scalar_type(int(most))), np.sqrt(np.arange(most + 1) / shortest)
