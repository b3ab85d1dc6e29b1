"""Removing the pieces that touch the border."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from floodplane._engine.block import Block, Found
from floodplane._engine.cells import Cells
from floodplane._engine.foreground import Foreground
from floodplane._engine.grid import Border
from floodplane._engine.operation import FloodOperation
from floodplane._engine.spread import Search
from floodplane._run import run
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Scalar, Value


def clear_border(
    image: ArrayLike,
    *,
    background: Scalar = 0,
    binary: bool | None = None,
    only: Sequence[Scalar] | None = None,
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
    binary : bool, optional
        As for `label`.
    only : sequence of numbers, optional
        The values to work on. Pieces of any other stay.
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
    clear = ClearBorder(Foreground.to_erase(cells, background, binary, only))
    cells.check_out(out)
    return run(clear, cells, cells.check_border(border), out)


@dataclass
class ClearBorder(FloodOperation):
    foreground: Foreground

    def searches(self, block: Block) -> Iterable[Search]:
        solid, links = self.foreground.select(block)
        return [Search(solid, block.outside(), links)]

    def finish(self, block: Block, found: Found) -> Array:
        return self.foreground.erased(block, found.reached)

    def link_tolerance(self, dtype: np.dtype[Any]) -> Value | None:
        return self.foreground.link_tolerance(dtype)

    def values_in(self, block: Block) -> list[Value]:
        return self.foreground.values_in(block)

    def with_values(self, values: list[Value]) -> Self:
        self.foreground.check(values)
        return self
