"""The watershed: which seed's water reaches each cell first."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from floodplane._engine import basins
from floodplane._engine.arguments import as_array, as_dask, is_masked
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border
from floodplane._engine.seeds import Listed, Seeds, check_seeds, starts_of
from floodplane._ops.label import label
from floodplane._run import NOWHERE, run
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
    if not _are_labels(seeds, cells):
        starts = check_seeds(seeds, cells)
        return run(Watershed(cells.grid.label_dtype), cells, starts, None, arrays)
    labels = cells.check_array("seeds", seeds)
    return run(Watershed(labels.dtype), cells, NOWHERE, None, arrays | {"labels": labels})


def _are_labels(seeds: ArrayLike, cells: Cells) -> bool:
    if isinstance(seeds, Border):
        raise TypeError("a Border has no labels; give seeds as labels, a bool mask or indices")
    if isinstance(seeds, tuple):
        return False
    given = as_array("seeds", seeds) if (lazy := as_dask("seeds", seeds)) is None else lazy
    return given.dtype.kind in "iu" and (given.shape == cells.grid.shape or given.ndim > 2)


@dataclass
class Watershed(basins.BasinOperation):
    """Without an array of labels, it numbers its starts."""

    dtype: np.dtype[Any]

    def __str__(self) -> str:
        return "watershed"

    @property
    def result_dtype(self) -> np.dtype[Any]:
        return self.dtype

    def apply(self, block: Block) -> Array:
        given = block.arrays.get("labels")
        if given is not None:
            labels = np.ma.filled(given, 0) if is_masked(given) else given
        elif (indices := _listed(block.starts)) is not None:
            labels = basins.number_cells(indices, basins.dense_zeros(block.grid, self.dtype))
        else:
            seeds = starts_of(block.grid, block.starts)
            labels = basins.number_pieces(seeds, basins.dense_zeros(block.grid, self.dtype))
        found = basins.find_basins(block.cells.array, labels, self.open_cells(block), given is None)
        return basins.as_result(block, found, self.dtype)

    def in_chunks(self, image: basins.Chunked, starts: Seeds, arrays: Mapping[str, Any]) -> Any:
        if (indices := _listed(starts)) is not None:
            arrays = {**arrays, "labels": image.numbered_cells(indices)}
        elif "labels" not in arrays:
            arrays = {**arrays, "labels": image.in_c_order(label(starts, **image.options))}
        return (image.by_pieces if "where" in arrays else image.by_slices)(self, arrays)


def _listed(starts: object) -> Array | None:
    if isinstance(starts, tuple):
        return np.array([starts])
    return starts.indices if isinstance(starts, Listed) else None
