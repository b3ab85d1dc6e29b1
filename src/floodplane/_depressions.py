"""Raising the hollows of a surface: `fill_depressions`."""

import math

import numpy as np

from floodplane import _engine, _planes
from floodplane._cells import Cells, as_dask
from floodplane._grid import Border
from floodplane._numbers import per_channel
from floodplane._planes import plane_of, select
from floodplane._region import unchanged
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
        Heights, with any number of axes. A Dask array is refused.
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
    if as_dask(surface) is not None:
        raise TypeError(
            "fill_depressions needs the whole surface in memory, and does not load a Dask array; "
            "if it fits, pass surface.compute()"
        )
    cells = Cells(surface, None, connectivity, axes, wrap, workers)
    missing = [] if nodata is None else per_channel("nodata", nodata, None)
    cells.check_out(out)
    edge = cells.check_border(border)
    grid = cells.grid
    if not grid.words:
        return unchanged(cells, out)

    has_height = [cells.equal_to([value], negated=True) for value in (math.nan, *missing)]
    voids = select(grid, []) ^ select(grid, has_height + cells.unmasked())
    outlets = plane_of(grid, edge) | voids
    result = np.empty_like(cells.array) if out is None else np.asarray(out)
    view = cells.view
    if np.may_share_memory(result, view) and not cells.is_stored_in(result):
        view = view.copy()
    if not _engine.core.fill_depressions(
        grid.layout, view, outlets, voids, cells.arrange(result), out is None, _planes.MOST_NARROW
    ):
        raise ValueError(
            "water has nowhere to leave: some cells are joined to no border, nodata, NaN or masked "
            "cell; give border= a mask of the outlets"
        )
    return cells.finish(result, out)
