"""A region as an editor wants it: a box, and a mask of that box."""

from dataclasses import dataclass

import numpy as np

from floodplane._errors import ArgumentError, Keyword
from floodplane._types import Box, Mask


@dataclass(frozen=True, eq=False, slots=True)
class Region:
    """A region as a bounding box and a mask of that box, as `flood_region` returns it.

    ``image[region.slices][region.mask]`` are its cells.

    Attributes
    ----------
    slices : tuple of slice
        The smallest box around it. They are empty if it has no cells.
    mask : bool array
        Its cells within that box.
    cells : int
        How many there are.
    """

    slices: Box
    mask: Mask
    cells: int


def no_region(ndim: int) -> Region:
    return Region((slice(0, 0),) * ndim, np.zeros((0,) * ndim, bool), 0)


def check_leak(cells: int, max_size: int | None) -> None:
    if max_size is not None and cells > max_size:
        raise ArgumentError(
            "the region has more cells than ",
            Keyword("max_size", max_size),
            "; it may have leaked, so tighten the rule or raise the limit",
        )
