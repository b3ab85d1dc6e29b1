"""Removing the pieces that touch the border."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from floodplane._engine.block import Block, Found
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border
from floodplane._engine.operation import SearchOperation
from floodplane._engine.spread import Search
from floodplane._run import run
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Scalar, Value


def clear_border(
    image: ArrayLike,
    *,
    background: Scalar = 0,
    border: Border | ArrayLike | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Set to the background each connected piece of equal value that touches a border.

    Parameters
    ----------
    image : array_like
        A mask or labels, with any number of axes. Masked cells count as outside.
        A Dask array gives a lazy Dask array with the same chunks.
    background : number
        What to write.
    border, out
        As for `fill_holes`.
    connectivity, axes, wrap, workers
        As for `flood`. The connectivity is the pieces'.

    Returns
    -------
    ndarray
        `out`, or a new array of the image's shape and dtype.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.clear_border([[0, 0, 0, 0], [3, 3, 5, 0], [0, 0, 0, 0]])
    array([[0, 0, 0, 0],
           [0, 0, 5, 0],
           [0, 0, 0, 0]])
    """
    cells = Cells.of(image, None, connectivity, axes, wrap, workers)
    clear = ClearBorder(cells.check_value("background", background))
    cells.check_out(out)
    return run(clear, cells, cells.check_border(border), out)


@dataclass
class ClearBorder(SearchOperation):
    background: Value

    def searches(self, block: Block) -> Iterable[Search]:
        solid, links = block.solid(self.background)
        return [Search(solid, block.outside(), links)]

    def finish(self, block: Block, found: Found) -> Array:
        return block.paint(found.reached, block.cells.encode("background", self.background[0]))

    def link_tolerance(self, dtype: np.dtype[Any]) -> Value | None:
        return None if dtype.kind == "b" else [0]
