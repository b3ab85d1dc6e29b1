"""A drop-in for ``fill_voids.fill``."""

import numpy as np

from floodplane._engine.grid import Border, grid_of
from floodplane._engine.numbers import numbers_of
from floodplane._engine.seeds import starts_of
from floodplane._engine.spread import spread
from floodplane._types import Array, ArrayLike
from floodplane.compat._binary import by_truth, write_ones

__all__ = ["DimensionError", "fill"]


class DimensionError(ValueError):
    """The array has no axes, or more than three apart from trailing ones of length 1."""


def fill(
    labels: ArrayLike, in_place: bool = False, return_fill_count: bool = False
) -> Array | tuple[Array, int]:
    """Fill the holes in a mask or a volume, as ``fill_voids.fill`` does.

    Parameters
    ----------
    labels : array_like
        One to three axes. Cells that are not zero are the objects. One axis counts as a column,
        all of which is border.
    in_place : bool
        Whether the result may take the place of `labels`. It does if that is writable.
    return_fill_count : bool
        Whether to return the number of filled cells too.

    Returns
    -------
    ndarray, or (ndarray, int)
        Zeros and ones in the dtype of `labels`, and the count if it was asked for.

    Examples
    --------
    >>> from floodplane.compat.fill_voids import fill
    >>> fill([[0, 7, 0], [7, 0, 7], [0, 7, 0]], return_fill_count=True)
    (array([[0, 1, 0],
           [1, 1, 1],
           [0, 1, 0]]), 1)
    """
    array = np.asarray(labels)
    if not array.ndim or any(length != 1 for length in array.shape[3:]):
        raise DimensionError(
            f"labels has shape {array.shape}, but needs one to three axes; "
            "floodplane.fill_holes takes any number"
        )
    numbers_of(array.dtype)  # refuses what is not a real number
    result = array if in_place and array.flags.writeable else np.empty_like(array)
    count = 0
    if array.size:
        volume = _as_volume(array)
        grid = grid_of(volume)
        empty = by_truth(grid, volume, False)
        outside = spread(empty, starts_of(grid, Border()))
        count = empty.count() - outside.count() if return_fill_count else 0
        write_ones(outside.invert(), _as_volume(result))
    return (result, count) if return_fill_count else result


def _as_volume(array: Array) -> Array:
    """Return a view with two or three axes."""
    return array[:, np.newaxis] if array.ndim == 1 else array.squeeze(tuple(range(3, array.ndim)))
