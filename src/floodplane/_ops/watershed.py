"""The watershed: which seed's water reaches each cell first."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from floodplane._engine import basins
from floodplane._engine.arguments import as_array, as_dask, is_masked
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells, LazyCells
from floodplane._engine.grid import Border
from floodplane._engine.seeds import Listed, check_seeds
from floodplane._ops.label import label
from floodplane._run import NOWHERE, chunked_basins, run
from floodplane._types import Array, ArrayLike, Axes, Connectivity


def watershed(
    surface: ArrayLike,
    seeds: ArrayLike,
    *,
    where: ArrayLike | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Let water rise from all the seeds at once, and label each cell by the first to reach it.

    Flats are shared by distance, and an exact tie goes to the lowest label. So a flipped or
    transposed image gives the same basins.

    Parameters
    ----------
    surface : array_like
        Heights, with any number of axes. NaN and masked cells are walls. A Dask array gives a lazy
        one. It needs whole slices, or a `where` with no piece wider than a chunk.
    seeds : integer array, bool array or list of indices
        Labels of the surface's shape, with 0 for no seed; a mask, whose pieces are numbered; or
        indices, which are numbered from 1.
    where, connectivity, axes, wrap, workers
        As for `flood`.

    Returns
    -------
    integer array
        Of the labels' dtype, or else `label`'s. Walls, and cells that no water reaches, are 0.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.watershed([0, 1, 5, 3, 2, 2], [[0], [5]])
    array([1, 1, 1, 2, 2, 2], dtype=int32)
    """
    cells = Cells.of(surface, None, connectivity, axes, wrap, workers)
    arrays = {} if where is None else {"where": cells.check_mask("where", where)}
    arrays["labels"], are_new = _labels(seeds, cells, workers)
    is_lazy = type(cells) is LazyCells
    operation = Watershed(arrays["labels"].dtype, are_new and not is_lazy)
    if is_lazy and where is not None and cells.grid.words:
        result: Array = chunked_basins().run_by_pieces(operation, cells, arrays)
        return result
    return run(operation, cells, NOWHERE, None, arrays)


@dataclass
class Watershed(basins.BasinOperation):
    dtype: np.dtype[Any]
    in_place: bool = False  # whether the labels may be overwritten

    def __str__(self) -> str:
        return "watershed"

    @property
    def result_dtype(self) -> np.dtype[Any]:
        return self.dtype

    def apply(self, block: Block) -> Array:
        labels: Any = block.arrays["labels"]
        labels = labels.filled(0) if is_masked(labels) else labels
        found = basins.find_basins(block.cells.array, labels, self.open_cells(block), self.in_place)
        return basins.as_result(block, found, self.dtype)


def _labels(seeds: ArrayLike, cells: Cells, workers: int | None) -> tuple[Any, bool]:
    """The seeds as an array of labels, and whether it is a new one."""
    grid, is_lazy = cells.grid, type(cells) is LazyCells
    if isinstance(seeds, Border):
        raise TypeError("a Border has no labels; give seeds as labels, a bool mask or indices")
    if not isinstance(seeds, tuple):
        given = as_array("seeds", seeds) if (lazy := as_dask("seeds", seeds)) is None else lazy
        if given.dtype.kind in "iu" and (given.shape == grid.shape or given.ndim > 2):
            return basins.check_numbers("seeds", seeds, cells), False
    starts = check_seeds(seeds, cells)
    if not isinstance(starts, tuple | Listed):
        labels = label(starts, **basins.options_of(grid, workers))
        is_numpy = isinstance(labels, np.ndarray)
        return labels if is_numpy else chunked_basins().in_c_order(labels), True
    indices = np.array([starts]) if isinstance(starts, tuple) else starts.indices
    if is_lazy:
        return chunked_basins().numbered_cells(indices, cells), True
    return basins.number_cells(indices, basins.dense_zeros(grid, basins.label_dtype(grid))), True
