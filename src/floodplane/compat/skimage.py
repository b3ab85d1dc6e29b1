"""Drop-ins for scikit-image's functions that fill, label and reconstruct."""

import math
import operator
from collections.abc import Sequence
from typing import cast

import numpy as np

from floodplane._engine.bitmask import BitMask
from floodplane._engine.cells import Cells
from floodplane._engine.numbers import plain_number
from floodplane._engine.paint import as_bools, painted
from floodplane._engine.rules import Between
from floodplane._engine.spread import spread
from floodplane._types import Array, ArrayLike, Mask, Scalar
from floodplane.compat._binary import by_truth
from floodplane.compat._neighborhood import Neighborhood
from floodplane.compat._reconstruction import reconstruction
from floodplane.compat._skimage_pieces import label, remove_small_holes, remove_small_objects

__all__ = [
    "clear_border",
    "flood",
    "flood_fill",
    "label",
    "reconstruction",
    "remove_small_holes",
    "remove_small_objects",
]

_Seed = int | Sequence[int] | Array


def flood(
    image: ArrayLike,
    seed_point: _Seed,
    *,
    footprint: ArrayLike | None = None,
    connectivity: int | None = None,
    tolerance: Scalar | None = None,
) -> Mask:
    """Grow a region from a seed, as ``skimage.segmentation.flood`` does.

    Parameters
    ----------
    image : array_like
        Bool, integers or floats, with any number of axes.
    seed_point : tuple of int, or int
        The index at which to start. It is always part of the region.
    footprint : array_like, optional
        The steps that may be taken, counted from its centre. Every length must be odd.
    connectivity : int, optional
        Without a footprint, how many axes one step may move along. By default, all.
    tolerance : number, optional
        How far values may lie from the seed's. By default they must equal it.

    Returns
    -------
    bool array
        The region.

    Examples
    --------
    >>> from floodplane.compat.skimage import flood
    >>> flood([[1, 0, 1], [0, 1, 0]], (0, 0))
    array([[ True, False,  True],
           [False,  True, False]])
    """
    return as_bools(*_find(np.asarray(image), seed_point, footprint, connectivity, tolerance))


def flood_fill(
    image: ArrayLike,
    seed_point: _Seed,
    new_value: ArrayLike,
    *,
    footprint: ArrayLike | None = None,
    connectivity: int | None = None,
    tolerance: Scalar | None = None,
    in_place: bool = False,
) -> Array:
    """Flood fill the region around a seed, as ``skimage.segmentation.flood_fill`` does.

    Parameters
    ----------
    image, seed_point
        The array, and the index at which to start.
    new_value : number
        What to paint. It is converted as in an assignment to the image.
    footprint, connectivity, tolerance
        Which steps may be taken, and how far values may lie from the seed's; see `flood`.
    in_place : bool
        Whether to paint the image itself and not a copy.

    Returns
    -------
    ndarray
        The painted image.

    Examples
    --------
    >>> from floodplane.compat.skimage import flood_fill
    >>> flood_fill([[1, 0, 1], [0, 1, 0]], (0, 0), 7, connectivity=1)
    array([[7, 0, 1],
           [0, 1, 0]])
    """
    if in_place and not isinstance(image, np.ndarray):
        raise TypeError(f"in_place needs a NumPy array, not {type(image).__name__}")
    array = np.asanyarray(image)
    cells, region = _find(np.asarray(array), seed_point, footprint, connectivity, tolerance)
    return _assigned(array, cells, region, new_value, array if in_place else None)


def clear_border(
    labels: ArrayLike,
    buffer_size: int = 0,
    bgval: Scalar = 0,
    mask: ArrayLike | None = None,
    *,
    out: Array | None = None,
) -> Array:
    """Clear the objects that touch the border, as ``skimage.segmentation.clear_border`` does.

    An object is a fully connected piece of one value other than 0. Floats count by their whole
    part. The zeros count as one object, so all of them become `bgval` if one is on the border.

    Parameters
    ----------
    labels : array_like
        A mask or labels.
    buffer_size : int
        How many further cells, besides the outermost, belong to the border.
    bgval : number
        What to write.
    mask : bool array, optional
        Its False cells are the border, in place of the array's edge.
    out : ndarray, optional
        Where to write the result. It may be `labels`.

    Returns
    -------
    ndarray
        `out`, or a new array.

    Examples
    --------
    >>> from floodplane.compat.skimage import clear_border
    >>> clear_border([[3, 0, 0, 0], [0, 3, 5, 0], [0, 0, 0, 0]])
    array([[0, 0, 0, 0],
           [0, 0, 5, 0],
           [0, 0, 0, 0]])
    """
    array = np.asanyarray(labels)
    cells = Cells(np.asarray(array), None, "full", None, (), None)
    if mask is None:
        width = operator.index(buffer_size) + 1
        if not 0 < width <= min(array.shape):
            raise ValueError(
                f"buffer_size is {buffer_size}, but must be zero or more, "
                f"and less than every length in the labels' shape {array.shape}"
            )
    elif (mask := np.asarray(mask)).shape != array.shape:
        raise ValueError(f"mask has shape {mask.shape}, but labels has shape {array.shape}")
    elif mask.dtype != bool:
        raise TypeError(f"mask must be bool, not {mask.dtype}; compare it first, as in mask > 0")
    if out is not None and out.shape != array.shape:
        raise ValueError(f"out has shape {out.shape}, but labels has shape {array.shape}")

    region = BitMask(cells.grid)
    if array.size:
        grid = cells.grid
        border = (
            BitMask.margins(grid, [(width, width)] * array.ndim)
            if mask is None
            else by_truth(grid, mask, False)
        )
        region = _touching(cells, border)
    return _assigned(array, cells, region, bgval, out)


def _touching(cells: Cells, border: BitMask) -> BitMask:
    """Find the objects with a cell on the border, the zeros among them."""
    grid, labels = cells.grid, cells.array
    if labels.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            labels = labels.astype(np.int64)
    zeros = by_truth(grid, labels, False)
    links = (grid.arrange(labels), (0,)) if len(cells.other_values([0], 2)) > 1 else None
    has_zeros = bool(zeros & border)
    touching = spread(zeros.copy().invert(), border, links)
    return touching | zeros if has_zeros else touching


def _find(
    image: Array,
    seed_point: _Seed,
    footprint: ArrayLike | None,
    connectivity: int | None,
    tolerance: Scalar | None,
) -> tuple[Cells, BitMask]:
    if not image.size:
        cells = Cells(image, None, 1, None, (), None)
        return cells, BitMask(cells.grid)
    steps = _neighborhood(footprint, connectivity, image.ndim)
    cells = Cells(image, None, steps.connectivity, steps.axes, (), None)
    seed = _seed(seed_point, image)
    low, high = _bounds(image.item(seed), tolerance, image.dtype)
    return cells, steps.flood(cells, seed, Between([low], [high]), [])


def _neighborhood(footprint: ArrayLike | None, connectivity: int | None, ndim: int) -> Neighborhood:
    if footprint is None:
        return Neighborhood(ndim if connectivity is None else int(max(1, min(connectivity, ndim))))
    footprint = np.asarray(footprint, dtype=bool)
    if footprint.ndim != ndim or not all(length % 2 for length in footprint.shape):
        raise ValueError(
            f"footprint has shape {footprint.shape}, but needs an odd length for each of the "
            f"image's {ndim} axes"
        )
    if not footprint.any():
        raise ValueError("footprint is all zeros; set the cells to which a step may lead")
    return Neighborhood.of(np.argwhere(footprint) - np.array(footprint.shape) // 2)


def _seed(seed_point: _Seed, image: Array) -> tuple[int, ...]:
    index = cast(tuple[int, ...], tuple(seed_point) if np.iterable(seed_point) else (seed_point,))
    if np.ndim(image[index]):  # NumPy raises the IndexError for most mistakes
        raise TypeError(f"seed_point {seed_point} needs one integer for each of {image.ndim} axes")
    return tuple(operator.index(i) % length for i, length in zip(index, image.shape, strict=True))


def _bounds(
    value: float, tolerance: Scalar | None, dtype: np.dtype[np.generic]
) -> tuple[float, float]:
    """Return the lowest and highest value that may be entered."""
    nothing = math.inf, -math.inf
    if tolerance is None:
        return (value, value) if value == value else nothing
    reach = abs(plain_number("tolerance", tolerance))
    if reach != reach:
        raise ValueError("tolerance is NaN; give a number, or None for an exact match")
    if dtype.kind == "f":
        if not math.isfinite(value):
            return nothing
        largest = float(np.finfo(dtype.name).max)
        return max(value - reach, -largest), min(value + reach, largest)
    reach = min(reach, 2**64)
    if reach == int(reach) or abs(value) > 2**52:
        return value - int(reach), value + int(reach)
    return int(value - reach), int(value + reach)  # scikit-image rounds both towards zero


def _assigned(
    array: Array, cells: Cells, region: BitMask, value: ArrayLike, out: Array | None
) -> Array:
    """Assign `value` to a region of `array`, in `out` or else in a copy in C order."""
    target = array if out is None else out
    is_plain = type(array) is type(target) is np.ndarray and target.dtype == array.dtype
    if is_plain and np.ndim(value) == 0:
        cells.check_out(out)
        cell = np.empty(1, array.dtype)
        cell[np.ones(1, bool)] = value
        result = painted(cells, region, cell.tobytes(), out)
        return np.ascontiguousarray(result) if out is None else out
    result = array if out is array else array.astype(target.dtype, order="C")
    result[as_bools(cells, region)] = value
    if out is None or out is result:
        return result
    out[...] = result
    return out
