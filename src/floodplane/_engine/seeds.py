"""The forms in which seeds may be given."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from floodplane._engine.arguments import as_array, as_dask
from floodplane._engine.bitmask import BitMask
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border, Grid
from floodplane._types import Array, Index, Mask


@dataclass(frozen=True)
class Listed:
    """Any number of seeds, as an (n, ndim) int64 array of indices counted from the front."""

    indices: Array


# One index has a form of its own: it is the commonest, and NumPy's
# overhead would be most of a small fill's time.
Seeds = Index | Listed | Border | Mask


def starts_of(grid: Grid, seeds: Seeds | BitMask) -> BitMask:
    if isinstance(seeds, BitMask):
        return seeds
    if isinstance(seeds, Border):
        axes = grid.edge_axes(seeds)
        if seeds.ends == "both":
            return BitMask.ends(grid, axes)
        widths = (1, 0) if seeds.ends == "first" else (0, 1)
        return BitMask.margins(
            grid, [widths if a in axes else (0, 0) for a in range(len(grid.shape))]
        )
    if isinstance(seeds, tuple):
        return BitMask.one(grid, int(grid.position(seeds)))
    if isinstance(seeds, Listed):
        return BitMask.at(grid, grid.position(seeds.indices.T))
    return BitMask.of(grid, seeds)


def check_seeds(seeds: object, cells: Cells) -> Seeds:
    grid = cells.grid
    if type(seeds) is tuple and len(seeds) == len(grid.shape):
        for axis, position in enumerate(seeds):
            if type(position) is not int or not 0 <= position < grid.shape[axis]:
                break
        else:
            return seeds
    if isinstance(seeds, Border):
        grid.edge_axes(seeds)
        return seeds
    if isinstance(seeds, tuple) and any(getattr(index, "ndim", 0) for index in seeds):
        raise TypeError(
            "seeds is a tuple of arrays, as np.nonzero gives; "
            "pass np.argwhere(mask) or the mask itself"
        )
    is_lazy = as_dask("seeds", seeds) is not None
    if is_lazy or (array := as_array("seeds", seeds)).dtype == np.bool:
        return cells.check_mask("seeds", seeds)
    ndim = len(grid.shape)
    if array.shape in ((0,), (0, ndim)) or (array.size == 0 and array.shape == grid.shape):
        return Listed(np.empty((0, ndim), np.int64))
    if array.dtype.kind not in "iu":
        array = _exact_integers(seeds, array, grid.shape)
    if array.ndim <= 1:
        return _check_index(tuple(array.reshape(-1).tolist()), grid.shape)
    if array.ndim > 2 or array.shape[1] != ndim:
        raise ValueError(
            f"seeds has shape {array.shape}, but a list of indices has shape (n, {ndim}); "
            "a mask must be bool, as in seeds > 0"
        )
    for extremes in (array.min(axis=0), array.max(axis=0)):
        for axis, extreme in enumerate(extremes.tolist()):
            if not -grid.shape[axis] <= extreme < grid.shape[axis]:
                _check_index(tuple(array[array[:, axis] == extreme][0].tolist()), grid.shape)
    return Listed(array.astype(np.int64) % np.array(grid.shape))


def _exact_integers(seeds: Any, array: Array, shape: tuple[int, ...]) -> Array:
    """NumPy turns a mix of signed and unsigned, or a huge integer, into floats or objects."""
    if not isinstance(seeds, np.ndarray):
        items = np.array(seeds, dtype=object)
        if all(isinstance(item, int | np.integer) for item in items.flat):
            return np.array([int(item) for item in items.flat], dtype=object).reshape(items.shape)
    advice = "a mask must be bool, as in seeds > 0" if array.shape == shape else "round them first"
    raise TypeError(
        f"seeds must be integer indices, a bool mask or a Border, not {array.dtype}"
        + (f"; {advice}" if array.dtype.kind == "f" else "")
    )


def _check_index(index: Index, shape: tuple[int, ...]) -> Index:
    if len(index) != len(shape):
        advice = (
            "for several seeds pass a list of indices, as in [[0], [5]]"
            if len(shape) == 1
            else "for colour give channel_axis="
            if len(index) == len(shape) - 1
            else "give one integer an axis, in array order"
        )
        raise ValueError(f"seed {index} does not index an array of shape {shape}; {advice}")
    normal = []
    for position, length in zip(index, shape, strict=True):
        if not -length <= position < length:
            raise IndexError(
                f"seed {index} is outside shape {shape}; indices are in array order, "
                "as in (row, column)"
            )
        normal.append(position % length)
    return tuple(normal)
