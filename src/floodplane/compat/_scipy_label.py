"""SciPy's `label`."""

import numpy as np
from numpy.typing import DTypeLike

from floodplane._engine.grid import grid_of
from floodplane._engine.pieces import Pieces, roots_of
from floodplane._types import Array, ArrayLike, Box
from floodplane.compat._binary import by_truth
from floodplane.compat._neighborhood import Neighborhood, Offset


def label(
    input: ArrayLike, structure: ArrayLike | None = None, output: Array | DTypeLike | None = None
) -> tuple[Array, int] | int:
    """Label the connected components of a mask, as ``scipy.ndimage.label`` does.

    Parameters
    ----------
    input : array_like
        Cells that are not zero are the objects, whatever their values.
    structure : array_like, optional
        The steps that may be taken: symmetric, and of length 3 on each axis. By default, one cell
        along one axis.
    output : ndarray or dtype, optional
        Where to write the labels, or their dtype. It may be `input`.

    Returns
    -------
    labels : ndarray
        The labels, from 1. They are left out if `output` is an array.
    count : int
        The number of components.

    Examples
    --------
    >>> from floodplane.compat.scipy import label
    >>> label([7, 3, 0, 7])
    (array([1, 1, 0, 2], dtype=int32), 2)
    """
    array = np.asarray(input)
    if np.iscomplexobj(array):
        raise TypeError("input is complex; compare it first, as in input != 0")
    steps = _steps(structure, array.ndim)
    is_new = not isinstance(output, np.ndarray)
    default = np.int32 if array.size < 2**31 - 2 else np.int64
    if isinstance(output, np.ndarray):
        result = output
    else:
        result = np.zeros(array.shape, default if output is None else output)
    if result.shape != array.shape:
        raise ValueError(f"output has shape {result.shape}, but input has shape {array.shape}")
    if result.dtype.char not in "?bBhHiIlLqQfd":
        raise TypeError(f"output is {result.dtype}, but must be integers, float32 or float64")
    if not result.flags.writeable:
        raise ValueError("output is read-only; pass a writable array, or leave output= out")

    count = 0
    if array.size:
        # Cells connect along the added axis, of length 1, if they do along no other.
        target = np.asarray(result)[None]
        grid = grid_of(target, steps.connectivity, (0, *(a + 1 for a in _straight(steps))))
        pieces = Pieces(by_truth(grid, array[None], True))
        numbers = pieces.numbers()
        if steps.irregular:
            labels = pieces.write(numbers, np.empty_like(target, default))[0]
            numbers = _joined(labels, pieces.count, steps.irregular)[numbers]
        count = int(numbers.max(initial=0))
        if result.dtype != bool and not np.array_equal(numbers.astype(result.dtype), numbers):
            raise RuntimeError(f"output is {result.dtype}, which cannot hold {count:,} labels")
        pieces.write(numbers, target, is_new)
    return (result, count) if is_new else count


def _steps(structure: ArrayLike | None, ndim: int) -> Neighborhood:
    if structure is None:
        return Neighborhood(1, tuple(range(ndim)))
    structure = np.asarray(structure, dtype=bool)
    if structure.ndim != ndim:
        raise RuntimeError(f"structure has {structure.ndim} axes, but input has {ndim}")
    if set(structure.shape) - {3}:
        raise ValueError(f"structure has shape {structure.shape}, but every length must be 3")
    if (cells := structure.ravel().tolist()) != cells[::-1]:
        raise AssertionError("structure is not symmetric; set the opposite of each step too")
    return Neighborhood.of(np.argwhere(structure) - 1)


def _straight(steps: Neighborhood) -> tuple[int, ...]:
    """List the axes along which a step may go without a diagonal."""
    if steps.irregular is None:
        return steps.axes or ()
    moved = (np.flatnonzero(offset) for offset in steps.irregular)
    return tuple({int(axes[0]) for axes in moved if len(axes) == 1})


def ends_of(offset: Offset) -> tuple[Box, Box]:
    """Return the cells on which a step lands, and those from which it starts."""
    return (
        tuple(slice(max(step, 0), min(step, 0) or None) for step in offset),
        tuple(slice(max(-step, 0), min(-step, 0) or None) for step in offset),
    )


def _joined(labels: Array, count: int, offsets: list[Offset]) -> Array:
    """Join the labels that are a step apart, and return the new number of each."""
    roots = np.arange(count + 1)
    for offset in offsets[: len(offsets) // 2]:  # the rest are their opposites
        ones, others = (labels[box] for box in ends_of(offset))
        meet = (ones != others) & (ones > 0) & (others > 0)
        roots = roots_of(count + 1, roots[ones[meet]], roots[others[meet]])[roots]
    return np.asarray(np.cumsum(roots == np.arange(count + 1))[roots] - 1)
