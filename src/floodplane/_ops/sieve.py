"""Merging the small pieces of a map of classes into their neighbours."""

from dataclasses import dataclass

import numpy as np

from floodplane._engine.arguments import check_count
from floodplane._engine.bitmask import select
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.numbers import per_channel
from floodplane._engine.operation import SliceOperation
from floodplane._engine.pieces import Pieces, followed
from floodplane._run import NOWHERE, run
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Scalar


def sieve(
    image: ArrayLike,
    max_size: int | str,
    *,
    nodata: Scalar | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Give each piece of at most `max_size` cells the value of a larger one near it.

    A small piece points to its largest neighbour, of equals the first in C order. It takes the
    value of the first larger piece along those pointers, and stays if they never reach one.
    All sizes are the input's. That is GDAL's sieve, apart from ties.

    Parameters
    ----------
    image : array_like
        Classes, with any number of axes. There is no background: 0 is a class too.
        A Dask array gives a lazy Dask array, if each chunk holds whole slices.
    max_size : int or str
        As for `remove_small`.
    nodata : number, optional
        The value of cells that, like masked and NaN ones, belong to no piece and never change.
    out, connectivity, axes, wrap, workers
        As for `remove_small`.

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
    cells = Cells.of(image, None, connectivity, axes, wrap, workers)
    missing = [] if nodata is None else per_channel("nodata", nodata, None)
    most = min(check_count("max_size", max_size), 2**62)
    cells.check_out(out)
    return run(Sieve(missing, most), cells, NOWHERE, out)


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
