"""Drop-ins for OpenCV's `floodFill` and its two `connectedComponents` functions."""

import sys
from collections.abc import Sequence

import numpy as np

from floodplane._types import Array, PerChannel
from floodplane.compat import _cv2_arguments as _arguments
from floodplane.compat._cv2_arguments import error
from floodplane.compat._cv2_components import (
    CC_STAT_AREA,
    CC_STAT_HEIGHT,
    CC_STAT_LEFT,
    CC_STAT_TOP,
    CC_STAT_WIDTH,
    CV_16U,
    CV_32S,
    connectedComponents,
    connectedComponentsWithStats,
)
from floodplane.compat._cv2_selector import Selector
from floodplane.compat._patch import Rect

__all__ = [
    "CC_STAT_AREA",
    "CC_STAT_HEIGHT",
    "CC_STAT_LEFT",
    "CC_STAT_TOP",
    "CC_STAT_WIDTH",
    "CV_16U",
    "CV_32S",
    "FLOODFILL_FIXED_RANGE",
    "FLOODFILL_MASK_ONLY",
    "connectedComponents",
    "connectedComponentsWithStats",
    "error",
    "floodFill",
]

FLOODFILL_FIXED_RANGE = 1 << 16
FLOODFILL_MASK_ONLY = 1 << 17


def floodFill(
    image: Array,
    mask: Array | None,
    seedPoint: Sequence[int] | Array,
    newVal: PerChannel,
    loDiff: PerChannel | None = None,
    upDiff: PerChannel | None = None,
    flags: int | None = 4,
) -> tuple[int, Array, Array, Rect]:
    """Flood fill a region in place, as ``cv2.floodFill`` does.

    Parameters
    ----------
    image : ndarray
        uint8, int32 or float32, with 1 or 3 channels.
    mask : ndarray or None
        uint8, two pixels wider and higher than the image. Pixels that are not zero are walls. Its
        frame is set to 1, and the region is marked in it.
    seedPoint : (int, int)
        Where to start, as (x, y).
    newVal : number, or one a channel
        What to paint. Here and in the bounds, channels that are left out are 0.
    loDiff, upDiff : number, or one a channel, optional
        How far a pixel may lie below and above the neighbour from which it is entered.
    flags : int
        The connectivity, 4 or 8, plus 256 times the mark for the mask (by default 1).
        Add `FLOODFILL_FIXED_RANGE` to compare with the seed and not the neighbour, and
        `FLOODFILL_MASK_ONLY` to leave the image as it is.

    Returns
    -------
    area : int
        The number of pixels in the region.
    image, mask : ndarray
        The arguments. In place of None there is a new mask, in which an exact fill that changes
        the image marks nothing.
    rect : (int, int, int, int)
        The region's bounds, as (x, y, width, height).

    Examples
    --------
    >>> import numpy as np
    >>> from floodplane.compat.cv2 import floodFill
    >>> area, image, mask, rect = floodFill(np.uint8([[3, 5, 7, 6]]), None, (0, 0), 9, 0, 2)
    >>> area, image, rect
    (3, array([[9, 9, 9, 6]], dtype=uint8), (0, 0, 3, 1))
    """
    pixels = _arguments.as_pixels(image)
    height, width, channels = pixels.shape
    flags = _arguments.as_flags(flags)
    seed = _arguments.as_seed(seedPoint, height, width)
    color = _arguments.as_color(newVal, channels, pixels.dtype)
    lower = _arguments.as_difference("loDiff", loDiff, channels)
    upper = _arguments.as_difference("upDiff", upDiff, channels)
    if mask is None or not np.size(mask):
        mask = framed = np.zeros((height + 2, width + 2), np.uint8)
        walls = None
    else:
        framed = _arguments.as_framed(mask, height, width)
        walls = framed[1:-1, 1:-1]
    selector = Selector(pixels, walls, seed, 2 if flags & 255 == 8 else 1)

    # OpenCV has a loop of its own for this case, which needs no mask.
    is_plain = (
        walls is None
        and not flags & FLOODFILL_MASK_ONLY
        and max(lower + upper) < sys.float_info.epsilon
        and pixels[seed].tobytes() != color
    )
    framed[:: height + 1] = framed[:, 0] = framed[:, -1] = 1
    if walls is not None and walls[seed]:
        return 0, image, mask, (0, 0, 0, 0)
    targets = [] if is_plain else [(framed[1:-1, 1:-1], bytes([(flags >> 8) & 255 or 1]))]
    if not flags & FLOODFILL_MASK_ONLY:
        targets.append((pixels, color))

    if is_plain:
        area, rect = selector.equal(targets)
    else:
        lower = _arguments.rounded_difference(lower, pixels.dtype)
        upper = _arguments.rounded_difference(upper, pixels.dtype)
        is_fixed = flags & FLOODFILL_FIXED_RANGE or not any(lower + upper)
        area, rect = (selector.fixed if is_fixed else selector.floating)(lower, upper, targets)
    return area, image, mask, rect
