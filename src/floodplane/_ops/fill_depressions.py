"""Raising the hollows of a surface: `fill_depressions`."""

import math
from dataclasses import dataclass

import numpy as np

from floodplane import _engine
from floodplane._engine import spread
from floodplane._engine.bitmask import select
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.errors import ArgumentError, Keyword
from floodplane._engine.grid import Border
from floodplane._engine.numbers import per_channel
from floodplane._engine.operation import SliceOperation
from floodplane._engine.seeds import starts_of
from floodplane._run import run
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Scalar


def fill_depressions(
    surface: ArrayLike,
    *,
    nodata: Scalar | None = None,
    border: Border | ArrayLike | None = None,
    out: Array | None = None,
    connectivity: Connectivity = "full",
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Raise each cell to the lowest level from which water could run off.

    Water leaves at the border and at `nodata`, NaN and masked cells, which keep their values.

    Parameters
    ----------
    surface : array_like
        Heights, with any number of axes. Each chunk of a Dask array must hold whole slices.
    nodata : number, optional
        The value of cells that have no height.
    border, out
        As for `fill_holes`.
    connectivity, axes, wrap, workers
        As for `flood`, but all neighbours connect by default.

    Returns
    -------
    ndarray
        `out`, or a new array of the surface's shape and dtype.

    Raises
    ------
    ValueError
        If water has nowhere to leave, as when every axis wraps.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.fill_depressions([[9, 9, 9, 9], [9, 1, 2, 5], [9, 9, 9, 9]])
    array([[9, 9, 9, 9],
           [9, 5, 5, 5],
           [9, 9, 9, 9]])
    """
    cells = Cells.of(surface, None, connectivity, axes, wrap, workers)
    fill = FillDepressions([] if nodata is None else per_channel("nodata", nodata, None))
    cells.check_out(out)
    return run(fill, cells, cells.check_border(border), out)


@dataclass
class FillDepressions(SliceOperation):
    nodata: list[float]

    def __str__(self) -> str:
        return "fill_depressions"

    def apply(self, block: Block) -> Array:
        cells, grid, out = block.cells, block.grid, block.out
        has_height = [cells.equal_to([value], negated=True) for value in (math.nan, *self.nodata)]
        voids = select(grid, has_height + block.passable).invert()
        outlets = starts_of(grid, block.starts) | voids
        result = np.empty_like(cells.array) if out is None else np.asarray(out)
        view = cells.view
        if np.may_share_memory(result, view) and not cells.is_stored_in(result):
            view = view.copy()
        arrays = view, outlets.words, voids.words, cells.arrange(result)
        if not _engine.core.fill_depressions(grid.layout, *arrays, out is None, spread.MOST_32_BIT):
            raise ArgumentError(
                "water has nowhere to leave: some cells are joined to no border, nodata, NaN or "
                "masked cell; give a mask of the outlets as ",
                Keyword("border"),
            )
        return cells.finish(result, out)
