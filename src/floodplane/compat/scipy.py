"""Drop-ins for the functions of ``scipy.ndimage`` that fill, spread, label and find distances."""

import operator

import numpy as np

from floodplane._engine.arguments import normalize_axes
from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.grid import Grid, grid_of
from floodplane._types import Array, ArrayLike, Axes, Mask
from floodplane.compat._binary import by_truth, write_ones
from floodplane.compat._neighborhood import Neighborhood, fits
from floodplane.compat._scipy_edt import distance_transform_edt
from floodplane.compat._scipy_label import ends_of, label

__all__ = ["binary_fill_holes", "binary_propagation", "distance_transform_edt", "label"]


def binary_fill_holes(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    output: Array | None = None,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Mask | None:
    """Fill the holes in a mask, as ``scipy.ndimage.binary_fill_holes`` does.

    Parameters
    ----------
    input : array_like
        Cells that are not zero are the objects.
    structure : array_like, optional
        The steps that the outside may take. By default, one cell along one axis.
    output : ndarray, optional
        Where to write the result. It may be `input`.
    origin : int or sequence of int
        How far from the structure's centre its steps start, on each axis.
    axes : int or sequence of int, optional
        The axes that `structure` and `origin` stand for. Slices across the others stand alone.

    Returns
    -------
    bool array or None
        The filled objects, or None if `output` is an array.

    Examples
    --------
    >>> from floodplane.compat.scipy import binary_fill_holes
    >>> binary_fill_holes([0, 1, 0, 1, 0])
    array([False,  True,  True,  True, False])
    """
    array = np.asarray(input)
    steps, _ = _neighborhood(structure, origin, axes, array.ndim)
    result = _result_for(array, output)
    if array.size:
        grid = grid_of(np.atleast_1d(array), steps.connectivity, steps.axes)
        empty = by_truth(grid, np.atleast_1d(array), False)
        outside = steps.spread(empty, _entered_from_outside(grid, steps, empty))
        write_ones(outside.invert(), np.atleast_1d(result))
    return None if result is output else result


def binary_propagation(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    output: Array | None = None,
    border_value: int = 0,
    origin: Axes = 0,
    *,
    axes: Axes | None = None,
) -> Array:
    """Reconstruct a mask from seeds, as ``scipy.ndimage.binary_propagation`` does.

    Parameters
    ----------
    input : array_like
        Cells that are not zero are the seeds. Those outside the mask stay, and spread into it.
    structure : array_like, optional
        The steps that may be taken. By default, one cell along one axis.
    mask : array_like, optional
        Cells that are not zero may be entered. By default, all may.
    output : ndarray, optional
        Where to write the result. It may be `input`.
    border_value : int
        If it is not zero, everything outside the array is a seed.
    origin, axes
        Where the structure's centre is, and which axes it stands for; see `binary_fill_holes`.

    Returns
    -------
    ndarray
        `output`, or a new bool array.

    Examples
    --------
    >>> from floodplane.compat.scipy import binary_propagation
    >>> binary_propagation([1, 0, 0, 0, 0], mask=[0, 1, 1, 0, 1])
    array([ True,  True,  True, False, False])
    """
    array = np.asarray(input)
    if np.iscomplexobj(array):
        raise TypeError("input is complex; compare it first, as in input != 0")
    steps, has_center = _neighborhood(structure, origin, axes, array.ndim)
    if mask is not None and np.shape(mask) != array.shape:
        raise RuntimeError(f"mask has shape {np.shape(mask)}, but input has shape {array.shape}")
    from_outside = operator.index(border_value) != 0
    result = _result_for(array, output)
    if not array.size:
        return result

    array = np.atleast_1d(array)
    grid = grid_of(array, steps.connectivity, steps.axes)
    seeds = by_truth(grid, array, True)
    allowed = select(grid, []) if mask is None else by_truth(grid, np.atleast_1d(mask), True)
    entered = _entered_from_outside(grid, steps, allowed) if from_outside else BitMask(grid)
    lasting = None if has_center else entered | (seeds - allowed)
    allowed |= seeds
    seeds |= entered
    reached = steps.spread(allowed, seeds)
    if lasting is not None:
        reached = _without_transients(grid, steps, reached, lasting)
    write_ones(reached, np.atleast_1d(result))
    return result


def _entered_from_outside(grid: Grid, steps: Neighborhood, open_cells: BitMask) -> BitMask:
    entered = steps.margins(grid)
    entered &= open_cells
    return entered


def _without_transients(
    grid: Grid, steps: Neighborhood, reached: BitMask, lasting: BitMask
) -> BitMask:
    """Find the cells that stay set when the structure lacks its centre.

    SciPy dilates until nothing changes. Without the centre a cell is set only while another that
    leads to it is, so seeds move on, or die out.
    """
    cells, kept = (write_ones(mask, np.empty(grid.shape, bool)) for mask in (reached, lasting))
    moves = [ends_of(offset) for offset in steps.offsets(cells.ndim) if fits(offset, cells.shape)]
    while True:
        fed = kept.copy()
        for to, start in moves:
            fed[to] |= cells[start]
        fed &= cells
        if np.array_equal(fed, cells):
            return by_truth(grid, cells, True)
        cells = fed


def _neighborhood(
    structure: ArrayLike | None, origin: Axes, axes: Axes | None, ndim: int
) -> tuple[Neighborhood, bool]:
    """Find the steps of a dilation, and whether staying in place is one."""
    listed = _axes(axes, ndim)
    shifts = _integers(origin) if np.iterable(origin) else _integers(origin) * len(listed)
    if len(shifts) != len(listed):
        raise RuntimeError(f"origin has {len(shifts)} values, but there are {len(listed)} axes")
    if structure is None and listed and not any(shifts):
        return Neighborhood(1, tuple(sorted(listed))), True
    if structure is None:
        # A cross, listed and not drawn, because an array of it grows as 3 ** ndim.
        shape = (3,) * len(listed)
        unit = np.eye(len(listed), dtype=int)
        positions = 1 + np.concatenate([np.zeros((1, len(listed)), int), unit, -unit])
    else:
        structure = np.asarray(structure, dtype=bool)
        if structure.ndim != len(listed) or not structure.size:
            raise RuntimeError(
                f"structure has shape {structure.shape}, "
                f"but needs a length of 1 or more for each of {len(listed)} axes"
            )
        shape, positions = structure.shape, np.argwhere(structure)

    # SciPy lays a structure's axes on the array's in ascending order. Origins follow the order in
    # `axes`, unless that names them all.
    shift_on = dict(zip(listed if len(listed) < ndim else range(ndim), shifts, strict=True))
    offsets = np.zeros((len(positions), max(ndim, 1)), int)
    for k, (axis, length) in enumerate(zip(sorted(listed), shape, strict=True)):
        center = length // 2 + shift_on[axis]
        if not 0 <= center < length:
            raise IndexError(f"origin {origin} lies outside a structure of shape {shape}")
        offsets[:, axis] = positions[:, k] - center
    return Neighborhood.of(offsets), not offsets.any(axis=1).all()


def _integers(given: Axes) -> list[int]:
    return [operator.index(each) for each in np.ravel(np.asarray(given))]


def _axes(axes: Axes | None, ndim: int) -> list[int]:
    if axes is None:
        return list(range(ndim))
    listed = _integers(axes)
    normalize_axes("axes", listed, ndim)
    return [axis % ndim for axis in listed]


def _result_for(array: Array, output: object) -> Array:
    """SciPy takes anything but an array, a dtype too, to ask for a new bool array."""
    if not isinstance(output, np.ndarray):
        return np.empty(array.shape, bool)
    if np.iscomplexobj(output):
        raise TypeError("output is complex; pass an array of bool or real numbers")
    if output.shape != array.shape:
        raise RuntimeError(f"output has shape {output.shape}, but input has shape {array.shape}")
    if not output.flags.writeable:
        raise ValueError("output is read-only; pass a writable array, or leave output= out")
    return output
