"""The drop-in for scikit-image's `reconstruction`."""

from typing import Literal

import numpy as np

from floodplane import _engine
from floodplane._engine.grid import grid_of
from floodplane._ops.reconstruct import reconstruct
from floodplane._types import Array, ArrayLike
from floodplane.compat._neighborhood import Neighborhood, Offset


def reconstruction(
    seed: ArrayLike,
    mask: ArrayLike,
    method: Literal["dilation", "erosion"] = "dilation",
    footprint: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> Array:
    """Do a morphological reconstruction, as ``skimage.morphology.reconstruction`` does.

    Parameters
    ----------
    seed : array_like
        The values to spread. A NaN starts nothing.
    mask : array_like
        Their bound, which no seed may exceed (by erosion, lie under). A NaN is a wall, and stays.
    method : {"dilation", "erosion"}
        Whether high values spread, or low ones.
    footprint : array_like, optional
        The steps that may be taken. By default, those to all neighbours.
    offset : array_like, optional
        The index of the footprint's centre. Without it, every length must be odd.

    Returns
    -------
    ndarray
        In float32 for a mask of float16 or float32, and otherwise in float64.

    Examples
    --------
    >>> from floodplane.compat.skimage import reconstruction
    >>> reconstruction([0, 7, 0, 0, 0, 0], [5, 9, 8, 2, 6, 1])
    array([5., 7., 7., 2., 2., 1.])
    """
    seed, mask = np.asarray(seed), np.asarray(mask)
    if method not in ("dilation", "erosion"):
        raise ValueError(f"method must be 'dilation' or 'erosion', not {method!r}")
    if seed.shape != mask.shape:
        raise ValueError(f"seed has shape {seed.shape}, but mask has shape {mask.shape}")
    if (seed > mask if method == "dilation" else seed < mask).any():
        side, clip = ("above", "minimum") if method == "dilation" else ("under", "maximum")
        raise ValueError(
            f"seed lies {side} mask in some cells, which {method} does not allow; "
            f"pass np.{clip}(seed, mask)"
        )
    dtype = np.float32 if mask.dtype.kind == "f" and mask.itemsize <= 4 else np.float64
    steps = _steps(footprint, offset, mask.ndim)
    if steps.irregular is not None:
        sign = dtype(1 if method == "dilation" else -1)
        upright = (np.multiply(sign, image.astype(dtype, copy=False)) for image in (seed, mask))
        return np.asarray(sign * _dilated_by_offsets(steps.irregular, *upright))
    if seed.dtype != mask.dtype or mask.itemsize > 8:
        seed, mask = seed.astype(dtype, copy=False), mask.astype(dtype, copy=False)
    result = reconstruct(
        seed,
        mask,
        method=method,
        connectivity=steps.connectivity,
        axes=steps.axes or range(mask.ndim),
    )
    return result.astype(dtype, copy=False)


def _steps(footprint: ArrayLike | None, offset: ArrayLike | None, ndim: int) -> Neighborhood:
    if footprint is None and offset is None:
        return Neighborhood(ndim)
    cells = np.ones([3] * ndim, bool) if footprint is None else np.asarray(footprint).astype(bool)
    if cells.ndim != ndim:
        raise ValueError(f"footprint has {cells.ndim} axes, but the images have {ndim}")
    shape = np.array(cells.shape)
    if offset is None and not (shape % 2).all():
        raise ValueError(f"a footprint of shape {cells.shape} has no centre; give offset=")
    centre = shape // 2 if offset is None else np.asarray(offset)
    if centre.shape != (ndim,) or not ((centre >= 0) & (centre < shape)).all():
        raise ValueError(
            f"offset {centre.tolist()} is no index into a footprint of shape {cells.shape}"
        )
    return Neighborhood.of(np.argwhere(cells) - centre)


def _dilated_by_offsets(offsets: list[Offset], seed: Array, mask: Array) -> Array:
    steps = np.array(offsets, np.int64).reshape(-1, mask.ndim)
    margins = np.abs(steps).max(axis=0, initial=0)
    inside = tuple(slice(m, m + length) for m, length in zip(margins, mask.shape, strict=True))
    levels, bounds = np.full((2, *(mask.shape + 2 * margins)), -np.inf, mask.dtype)
    np.fmax(mask, -np.inf, out=bounds[inside])
    np.minimum(np.fmax(seed, -np.inf), bounds[inside], out=levels[inside])
    if mask.size:
        flat = levels.reshape(-1)
        strides = (steps @ levels.strides // levels.itemsize).tolist()
        _engine.core.dilate_under(grid_of(flat).layout, flat, bounds.reshape(-1), strides)
    return np.where(np.isnan(mask), mask, levels[inside])
