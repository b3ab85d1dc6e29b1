"""scikit-image's `label`, `remove_small_objects` and `remove_small_holes`."""

import math

import numpy as np

from floodplane._errors import warn
from floodplane._ops.label import label as label_pieces
from floodplane._ops.remove_small import remove_small
from floodplane._types import Array, ArrayLike, Mask

_MAX_SIZE = 64


def label(
    label_image: ArrayLike,
    background: int | None = None,
    return_num: bool = False,
    connectivity: int | None = None,
) -> Array | tuple[Array, int]:
    """Label the connected components of one value each, as ``skimage.measure.label`` does.

    Parameters
    ----------
    label_image : array_like
        A mask or labels. Floats count by their whole part.
    background : int, optional
        The value of the cells that get 0. By default it is 0.
    return_num : bool
        Whether to return the highest label too.
    connectivity : int, optional
        How many axes one step may move along. By default, all.

    Returns
    -------
    ndarray, or ndarray and int
        The labels: int32 for a bool image, and otherwise int64.

    Examples
    --------
    >>> from floodplane.compat.skimage import label
    >>> label([7, 7, 0, 7, 3], return_num=True)
    (array([1, 1, 0, 2, 3]), 3)
    """
    array = np.asarray(label_image)
    steps = array.ndim if connectivity is None else connectivity
    if not 1 <= steps <= array.ndim:
        raise ValueError(f"connectivity is {steps}, but must be from 1 to the {array.ndim} axes")
    if array.dtype == bool:
        mask = np.ascontiguousarray(array)
        labels = label_pieces(
            mask, background=background == 1, connectivity=steps, axes=range(mask.ndim)
        )
    else:
        array = np.ascontiguousarray(array, None if array.dtype.kind in "iu" else np.intp)
        blank, held = int(background or 0), np.iinfo(array.dtype)
        labels = np.empty(array.shape, np.intp)
        by_columns = array.shape[2:] == (1,)  # as scikit-image numbers a picture of one channel
        label_pieces(
            array.T if by_columns else array,
            background=blank if held.min <= blank <= held.max else None,
            out=labels.T if by_columns else labels,
            connectivity=steps,
            axes=range(array.ndim),
        )
    return (labels, int(labels.max(initial=0))) if return_num else labels


def remove_small_objects(
    ar: ArrayLike,
    min_size: float | None = None,
    connectivity: int = 1,
    *,
    max_size: float = _MAX_SIZE,
    out: Array | None = None,
) -> Array:
    """Remove small objects, as ``skimage.morphology.remove_small_objects`` does.

    Parameters
    ----------
    ar : array_like
        A bool mask, whose objects are its connected sets, or integer labels. All the cells of one
        label are one object, even if they do not touch.
    min_size : int, optional
        The size of the smallest object that stays. It is deprecated, in favour of `max_size`.
    connectivity : int
        For a mask, how many axes one step may move along.
    max_size : int
        Objects of more cells than this stay.
    out : ndarray, optional
        Where to write the result. It may be `ar`.

    Returns
    -------
    ndarray
        `out`, or a new array.

    Examples
    --------
    >>> from floodplane.compat.skimage import remove_small_objects
    >>> remove_small_objects([True, False, True, True], max_size=1)
    array([False, False,  True,  True])
    """
    array, most = _integers(ar), _limit("min_size", min_size, max_size)
    if out is not None and (out.shape, out.dtype) != (array.shape, array.dtype):
        out[:] = array
        array = out
    if array.dtype == bool:
        return _without_specks(array, most, False, connectivity, out)
    if most and array.min(initial=0) < 0:
        raise ValueError("ar has negative labels; number its objects first, with label")
    if not most:
        result = array.copy()
    else:
        labels = array.astype(np.intp, copy=False)
        sizes = np.bincount(labels.ravel("K"))
        if len(sizes) == 2:
            warn(UserWarning("ar has one label, and so one object; for a mask, pass ar > 0"))
        kept = np.arange(len(sizes)).astype(array.dtype)
        kept[sizes <= most] = 0
        result = np.asarray(kept.take(labels), array.dtype)
    if out is None:
        return result
    out[...] = result
    return out


def remove_small_holes(
    ar: ArrayLike,
    area_threshold: float | None = None,
    connectivity: int = 1,
    *,
    max_size: float = _MAX_SIZE,
    out: Array | None = None,
) -> Mask:
    """Fill the small holes in a mask, as ``skimage.morphology.remove_small_holes`` does.

    Parameters
    ----------
    ar : array_like
        A mask. Each connected set of zeros in it is a hole, even one on the border.
    area_threshold : int, optional
        The size of the smallest hole that stays. It is deprecated, in favour of `max_size`.
    connectivity : int
        How many axes one step may move along.
    max_size : int
        Holes of more cells than this stay.
    out : bool array, optional
        Where to write the result. It may be `ar`.

    Returns
    -------
    bool array
        `out`, or a new array.

    Examples
    --------
    >>> from floodplane.compat.skimage import remove_small_holes
    >>> remove_small_holes([False, True, False, False], max_size=1)
    array([ True,  True, False, False])
    """
    array, most = _integers(ar), _limit("area_threshold", area_threshold, max_size)
    if array.dtype != bool:
        warn(UserWarning("the result is a bool mask, without ar's labels; for a mask, pass ar > 0"))
    if out is not None and out.dtype != bool:
        raise TypeError(f"out is {out.dtype}, but must be bool")
    return _without_specks(array.astype(bool, copy=False), most, True, connectivity, out)


def _integers(ar: ArrayLike) -> Array:
    if (array := np.asarray(ar)).dtype.kind not in "biu":
        raise TypeError(f"ar is {array.dtype}, but must be bool or integers; compare it first")
    return array


def _limit(old_name: str, old: float | None, max_size: float) -> float:
    """Return the size of the largest small piece. The deprecated keyword gives one more."""
    if old is None:
        return max_size
    warn(FutureWarning(f"{old_name} is deprecated; give max_size={max(math.ceil(old) - 1, 0)}"))
    if max_size != _MAX_SIZE:
        raise ValueError(f"give {old_name} or max_size, not both")
    return max(math.ceil(old) - 1, 0)


def _without_specks(
    mask: Mask, most: float, blank: bool, connectivity: int, out: Array | None
) -> Mask:
    cells = math.floor(min(max(most, 0), mask.size))
    steps = max(1, min(connectivity, mask.ndim))
    result = remove_small(
        mask, cells, background=blank, out=out, connectivity=steps, axes=range(mask.ndim)
    )
    return np.ascontiguousarray(result) if out is None else result
