"""Merging the small pieces of a map of classes into their neighbours."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack, overload

import numpy as np

from floodplane._engine.bitmask import select
from floodplane._engine.block import Block
from floodplane._engine.grid import GridOptions
from floodplane._engine.operation import SliceOperation
from floodplane._engine.pieces import Pieces, followed
from floodplane._inputs import as_objects
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import (
    GridKeywords,
    Size,
)
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Connectivity,
    Scalar,
    Wrap,
)

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def sieve(
    image: Raster, max_size: Size, *, nodata: Scalar | None = ..., **options: Unpack[GridKeywords]
) -> Raster: ...
@overload
def sieve(
    image: ArrayLike,
    max_size: Size,
    *,
    nodata: Scalar | None = ...,
    out: Array | None = ...,
    **options: Unpack[GridKeywords],
) -> Array: ...
def sieve(
    image: ArrayLike,
    max_size: Size,
    *,
    nodata: Scalar | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Sieve a map of classes as GDAL does: merge each small patch into a larger one.

    A patch, or *piece*, is a connected component of one class. A small piece points to its largest
    neighbour, or to the first in C order among equals. It takes the class of the first large piece
    along those pointers, and stays if they never reach one. All sizes are the input's. Only ties
    may be settled otherwise than by GDAL.

    Parameters
    ----------
    image : array_like
        Classes, with any number of axes. There is no background: 0 is a class too.
        A Dask array gives a lazy Dask array, if each chunk holds whole slices.
    max_size : int or str
        Pieces of more cells than this stay. For a Raster it may be a size, as in ``"2ha"``.
    nodata : number, optional
        The value of cells that, like masked and NaN ones, belong to no piece and never change.
    out : ndarray, optional
        Where to write the result. It may be `image`. Not for Dask arrays.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    ndarray
        `out`, or a new array of the image's shape and dtype.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.sieve([4, 4, 4, 1, 0, 0, 2], 1)
    array([4, 4, 4, 4, 0, 0, 0])
    """
    grid = GridOptions(connectivity, axes, wrap, workers)
    classes = as_objects(image, grid, None, nodata=nodata, out=out)
    classes.check_no_bands()
    limit = min(classes.size_limit(max_size), 2**62)
    return classes.as_edit(classes.run(Sieve(classes.nodata, limit)))


@dataclass
class Sieve(SliceOperation):
    nodata: list[float]
    max_size: int

    def __str__(self) -> str:
        return "sieve"

    def apply(self, block: Block) -> Array:
        cells = block.cells
        block.leave_out_nan()
        has_data = [cells.equal_to([value], negated=True) for value in self.nodata]
        pieces = Pieces(select(block.grid, has_data + block.passable), cells.link_rule([0]))
        pieces.sort()
        sizes = block.sizes(pieces)
        neighbors = pieces.largest_neighbors(sizes, self.max_size)
        points = neighbors >= 0
        ends = followed(np.where(points, neighbors, np.arange(pieces.count)))
        changes = points & (sizes[ends] > self.max_size)
        return block.paint_pieces(pieces, changes, pieces.values(cells.view)[ends])
