"""Growing labels by a distance."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack, overload

import numpy as np

from floodplane._engine import basins, euclidean
from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.grid import GridOptions
from floodplane._engine.paint import paint
from floodplane._inputs import as_objects
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import CellValue, ExpandKeywords, Length, Spacing
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Wrap

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def expand_labels(
    labels: Raster, distance: Length = ..., **options: Unpack[ExpandKeywords]
) -> Raster: ...
@overload
def expand_labels(
    labels: ArrayLike,
    distance: Length = ...,
    *,
    out: Array | None = ...,
    **options: Unpack[ExpandKeywords],
) -> Array: ...
def expand_labels(
    labels: ArrayLike,
    distance: Length = math.inf,
    *,
    where: ArrayLike | None = None,
    background: CellValue = "auto",
    spacing: Spacing | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Expand labels into the background by a Euclidean distance, without overlap.

    Each background cell takes the nearest label in a straight line, and of equally near ones the
    lowest. With no limit, that is the labels' Voronoi diagram.

    Parameters
    ----------
    labels : array_like
        Labels or a mask, with any number of axes. NaN and masked cells neither grow nor change. A
        Dask array gives a lazy one, which is exact at any chunking.
    distance : number or str
        How far to grow, by default without limit. For a Raster it may have a unit, as in ``"5um"``.
    where : bool array, optional
        Only these cells may change. The others are not walls; to go around walls, use `nearest`.
    background : value or "auto"
        The value of empty cells. "auto" is 0, or a Raster's transparent pixels.
    spacing : number or one for each axis, optional
        A cell's sides. By default they are a Raster's own, or 1.
    out : ndarray, optional
        Where to write the result. It may be `labels`. Not for Dask arrays.
    connectivity, axes, wrap, workers
        Which axes are measured along, and how many threads to use; see `flood`. A straight line
        does not depend on the connectivity.

    Returns
    -------
    ndarray
        `out`, or a new array of the labels' shape and dtype.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.expand_labels([7, 0, 0, 0, 3, 0, 0, 0], 2)
    array([7, 7, 3, 3, 3, 3, 3, 0])
    """
    grid = GridOptions(connectivity, axes, wrap, workers)
    objects = as_objects(labels, grid, background, binary=True, out=out)
    foreground = objects.erasable(None)
    reach = objects.length("distance", distance, spacing is not None)
    metric = euclidean.Metric.of(objects.cells.grid, objects.spacing(spacing), reach)
    arrays = {} if where is None else {"allowed": objects.mask("where", where)}
    return objects.as_edit(objects.run(ExpandLabels(foreground, metric), arrays=arrays))


@dataclass
class ExpandLabels(euclidean.StraightOperation):
    """Grows labels into the cells of any array "allowed". Labels outside that grow too."""

    def __str__(self) -> str:
        return "expand_labels"

    @property
    def carries_labels(self) -> bool:
        return True

    def apply(self, block: Block) -> Array:
        sources, targets = self._sources_and_targets(block)
        grown = euclidean.grow_labels(self.metric, block.cells.array, sources, targets)
        return self._as_result(block, grown)

    def measure(self, block: Block) -> tuple[Array, Array]:
        sources, targets = self._sources_and_targets(block)
        squares = basins.dense_empty(block.grid, np.float64)
        grown = euclidean.grow_labels(self.metric, block.cells.array, sources, targets, squares)
        paint(targets.invert(), bytes(8), block.grid.arrange(squares))
        return squares, grown

    def finish(self, block: Block, squares: Array, ordinals: Array | None) -> Array:
        assert ordinals is not None
        return self._as_result(block, euclidean.from_ordinals(ordinals, block.cells.array.dtype))

    def _sources_and_targets(self, block: Block) -> tuple[BitMask, BitMask]:
        assert self.foreground.background is not None
        sources, _ = self.foreground.select(block)
        targets = block.empty(self.foreground.background)
        if "allowed" in block.arrays:
            targets = targets & BitMask.of(block.grid, np.ma.filled(block.arrays["allowed"], False))
        return sources, targets

    def _as_result(self, block: Block, grown: Array) -> Array:
        if block.out is None:
            return block.cells.finish(basins.as_result(block, grown, block.cells.array.dtype), None)
        np.copyto(np.asarray(block.out), grown)
        return block.cells.finish(grown, block.out)
