"""OpenCV's `connectedComponents` and `connectedComponentsWithStats`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from floodplane._engine.bitmask import BitMask
from floodplane._engine.grid import grid_of
from floodplane._engine.pieces import Pieces
from floodplane._types import Array
from floodplane.compat._binary import by_truth
from floodplane.compat._cv2_arguments import error

CV_16U, CV_32S = 2, 4
CC_STAT_LEFT, CC_STAT_TOP, CC_STAT_WIDTH, CC_STAT_HEIGHT, CC_STAT_AREA = range(5)


class _Components(NamedTuple):
    solid: BitMask
    pieces: Pieces
    numbers: Array
    """The label of each piece."""
    labels: Array


def connectedComponents(
    image: Array,
    labels: Array | None = None,
    connectivity: int | None = 8,
    ltype: int | None = CV_32S,
) -> tuple[int, Array]:
    """Label the connected components of a mask, as ``cv2.connectedComponents`` does.

    The numbers are OpenCV's. They follow each component's first pixel, row by row, or with 8
    neighbours its first block of 2 by 2 pixels.

    Parameters
    ----------
    image : ndarray
        uint8, int8 or bool, with one channel.
    labels : ndarray, optional
        Where to write the result. Unless it has the right shape and dtype, it is ignored.
    connectivity : int
        4 or 8.
    ltype : int
        `CV_32S` for labels of int32, or `CV_16U` for uint16.

    Returns
    -------
    count : int
        The number of labels, the background's 0 included.
    labels : ndarray
        The label of each pixel.

    Examples
    --------
    >>> import numpy as np
    >>> from floodplane.compat.cv2 import connectedComponents
    >>> connectedComponents(np.uint8([[9, 0, 1, 2]]))
    (3, array([[1, 0, 2, 2]], dtype=int32))
    """
    found = _label(image, labels, connectivity, ltype)
    return found.pieces.count + 1, found.labels


def connectedComponentsWithStats(
    image: Array,
    labels: Array | None = None,
    stats: Array | None = None,
    centroids: Array | None = None,
    connectivity: int | None = 8,
    ltype: int | None = CV_32S,
) -> tuple[int, Array, Array, Array]:
    """Label and measure connected components, as ``cv2.connectedComponentsWithStats`` does.

    Parameters
    ----------
    image : ndarray
        uint8, int8 or bool, with one channel.
    labels, stats, centroids : ndarray, optional
        Where to write the results. One without the right shape and dtype is ignored.
    connectivity : int
        4 or 8.
    ltype : int
        `CV_32S` for labels of int32, or `CV_16U` for uint16.

    Returns
    -------
    count : int
        The number of labels, the background's 0 included.
    labels : ndarray
        The label of each pixel.
    stats : int32 array
        A row for each label, from the background's on: left, top, width, height and area.
    centroids : float64 array
        A row for each label: x and y.

    Examples
    --------
    >>> import numpy as np
    >>> from floodplane.compat.cv2 import connectedComponentsWithStats
    >>> connectedComponentsWithStats(np.uint8([[0, 0, 1, 2]]))[2]
    array([[0, 0, 2, 1, 2],
           [2, 0, 2, 1, 2]], dtype=int32)
    """
    solid, pieces, numbers, labels = _label(image, labels, connectivity, ltype)
    (left, right, x_sums), (top, bottom, y_sums) = pieces.extent(1), pieces.extent(0)
    count, areas = pieces.count + 1, pieces.sizes()
    stats = _reused("stats", stats, (count, 5), np.int32)
    centroids = _reused("centroids", centroids, (count, 2), np.float64)
    stats[numbers] = np.array([left, top, right - left, bottom - top, areas], np.int32).T
    sums = np.array([x_sums, y_sums])
    centroids[numbers] = (sums / areas).T

    rest, (rows, columns) = solid.invert().extent()
    if rest:
        (height, width), (x_sum, y_sum) = labels.shape, sums.sum(axis=1).tolist()
        x, y = columns.start, rows.start
        stats[0] = x, y, columns.stop - x, rows.stop - y, rest
        centroids[0, 0] = (labels.size * (width - 1) / 2 - x_sum) / rest
        centroids[0, 1] = (labels.size * (height - 1) / 2 - y_sum) / rest
    else:  # what OpenCV gives for no background
        stats[0], centroids[0] = (-1, 2**31 - 1, 0, 0, 0), np.nan
    return count, labels, stats, centroids


def _label(image: Array, given: object, connectivity: int | None, ltype: int | None) -> _Components:
    if not isinstance(image, np.ndarray):
        raise error(f"image must be a NumPy array, not {type(image).__name__}")
    if image.itemsize != 1 or image.dtype.kind not in "biu":
        raise error(f"image is {image.dtype}, but must have 8 bits; floodplane.label takes any")
    if not image.size or image.shape[2:] not in ((), (1,)):
        raise error(f"image has shape {image.shape}, but needs rows, columns and one channel")
    if connectivity not in (4, 8, None):
        raise error(f"connectivity must be 4 or 8, not {connectivity!r}")
    if ltype not in (CV_16U, CV_32S, None):
        raise error(f"ltype must be CV_32S or CV_16U, not {ltype!r}")
    pixels = np.asarray(image).reshape(image.shape[:2] if image.ndim > 1 else (1, -1))
    labels = _reused("labels", given, pixels.shape, np.uint16 if ltype == CV_16U else np.int32)
    grid = grid_of(labels, 1 if connectivity == 4 else 2)
    pieces = Pieces(solid := by_truth(grid, pixels, True))
    if ltype == CV_16U and pieces.count >= 2**16 - 1:
        raise error(f"{pieces.count + 1:,} labels are too many for CV_16U; use CV_32S")
    numbers = pieces.numbers(by_blocks=connectivity != 4)
    return _Components(solid, pieces, numbers, pieces.write(numbers, labels, labels is not given))


def _reused(name: str, given: object, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return the array that was given for a result if it fits, or else zeros."""
    if not isinstance(given, np.ndarray) or (given.shape, given.dtype) != (shape, dtype):
        return np.zeros(shape, dtype)
    if not given.flags.writeable:
        raise error(f"{name} is read-only; pass a writable array, or None")
    return given
