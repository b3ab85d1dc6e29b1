"""SciPy's `distance_transform_edt`, with its choice among equally near cells."""

import math

import numpy as np

from floodplane._engine import euclidean
from floodplane._engine.basins import dense_empty
from floodplane._engine.bitmask import BitMask
from floodplane._engine.cells import Cells, stand_in
from floodplane._engine.grid import grid_of
from floodplane._types import Array, ArrayLike
from floodplane.compat._binary import by_truth


def distance_transform_edt(
    input: ArrayLike,
    sampling: ArrayLike | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Array | None = None,
    indices: Array | None = None,
) -> Array | tuple[Array, Array] | None:
    """Compute the Euclidean distance transform, as ``scipy.ndimage``'s function of this name does.

    Parameters
    ----------
    input : array_like
        Each cell that is not zero gets its distance to the nearest zero.
    sampling : number or one for each axis, optional
        A cell's sides, which are 1 by default.
    return_distances, return_indices : bool
        Whether to find the distances, and the index of each cell's nearest zero.
    distances : float64 array, optional
        Where to write the distances, which are then not returned.
    indices : int32 array, optional
        Where to write the indices, which are then not returned. Its first axis is for the axes.

    Returns
    -------
    ndarray, tuple of two, or None
        The distances and the indices, as far as they were asked for and not written.

    Examples
    --------
    >>> from floodplane.compat.scipy import distance_transform_edt
    >>> distance_transform_edt([1, 1, 0, 1], sampling=2)
    array([4., 2., 0., 2.])
    """
    array = np.atleast_1d(np.asarray(input))
    if not (return_distances or return_indices):
        raise RuntimeError("at least one of return_distances and return_indices must be True")
    _check_output("distances", distances, return_distances, array.shape, np.float64)
    _check_output("indices", indices, return_indices, (array.ndim, *array.shape), np.int32)
    sides = _sides(sampling, array.shape)
    grid = grid_of(array)
    solid = by_truth(grid, array, True) if array.size else BitMask(grid)
    metric = euclidean.Metric.of(grid, sides, may_round=False)
    has_zeros = array.size > 0 and solid.count() < array.size

    made: list[Array] = []
    if return_distances:
        if has_zeros:
            found = euclidean.write_distances(metric, solid, None, dense_empty(grid, np.float64))
        else:
            found = _distances_without_zeros(array.shape, sides)
        made += _delivered(found, distances)
    if return_indices:
        if has_zeros:
            found = _nearest_zeros(metric, solid)
        else:
            found = np.zeros((array.ndim, *array.shape), np.int32)
            found[0] = -1
        made += _delivered(found, indices)
    if len(made) == 2:
        return made[0], made[1]
    return made[0] if made else None


def _check_output(
    name: str, given: object, is_wanted: bool, shape: tuple[int, ...], dtype: type[np.generic]
) -> None:
    if not isinstance(given, np.ndarray):
        return
    if not is_wanted:
        raise RuntimeError(f"return_{name} must be True if {name} is supplied")
    if given.shape != shape or given.dtype.type != dtype:
        raise RuntimeError(
            f"{name} has shape {given.shape} and dtype {given.dtype}, "
            f"but needs shape {shape} and dtype {np.dtype(dtype)}"
        )


def _sides(sampling: ArrayLike | None, shape: tuple[int, ...]) -> tuple[float, ...]:
    """Check the sampling. Its signs do not matter, and a map's rows often have a negative step."""
    sides = np.abs(np.asarray(1 if sampling is None else sampling, np.float64))
    if sides.ndim and len(sides) != len(shape):
        raise RuntimeError(f"sampling has {len(sides)} values, but there are {len(shape)} axes")
    cells = Cells(stand_in(shape, sides.dtype), None, 1, None, (), 1)
    return cells.check_spacing(sides.tolist())


def _delivered(found: Array, out: object) -> list[Array]:
    """Write a result to `out` if that is an array, and otherwise list it."""
    if not isinstance(out, np.ndarray):
        return [np.ascontiguousarray(found)]
    out[...] = found
    return []


def _distances_without_zeros(shape: tuple[int, ...], sides: tuple[float, ...]) -> Array:
    """SciPy then measures from the cell before the first, on the first axis."""
    first, *others = np.indices(shape, sparse=True)
    squares = ((steps * side) ** 2 for steps, side in zip([first + 1, *others], sides, strict=True))
    return np.asarray(np.sqrt(sum(squares)))


def _nearest_zeros(metric: euclidean.Metric, solid: BitMask) -> Array:
    """Of equally near zeros SciPy takes the first in Fortran order, so that numbers them."""
    shape = solid.grid.shape
    size = math.prod(shape)
    numbers = np.arange(size, dtype=np.min_scalar_type(size)).reshape(shape, order="F")
    nearest = euclidean.grow_labels(metric, numbers, solid.copy().invert(), solid)
    indices = np.empty((len(shape), *shape), np.int32)
    for axis, length in enumerate(shape):
        np.divmod(nearest, length, out=(nearest, indices[axis]), casting="unsafe")
    return indices
