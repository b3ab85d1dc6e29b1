"""Keeping the largest pieces of each value."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack, overload

import numpy as np

from floodplane._engine.arguments import check_count
from floodplane._engine.facts import FIRST, SIZE, SLICE, VALUE, Fact
from floodplane._engine.grid import GridOptions
from floodplane._engine.operation import PieceEdit
from floodplane._inputs import as_objects
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import (
    CellValue,
    EraseKeywords,
    Only,
)
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Connectivity,
    Wrap,
)

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def keep_largest(image: Raster, count: int = ..., **options: Unpack[EraseKeywords]) -> Raster: ...
@overload
def keep_largest(
    image: ArrayLike, count: int = ..., *, out: Array | None = ..., **options: Unpack[EraseKeywords]
) -> Array: ...
def keep_largest(
    image: ArrayLike,
    count: int = 1,
    *,
    background: CellValue = "auto",
    binary: bool | None = None,
    only: Only | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Keep the largest connected components of each value, and remove the others.

    In a series, each slice keeps its own. Of components, or *pieces*, of equal size, the first in C
    order stays.

    Parameters
    ----------
    image : array_like
        A mask or labels, with any number of axes. Masked cells belong to no piece. A Dask array
        gives a lazy Dask array with the same chunks.
    count : int
        How many pieces of each value to keep.
    background : value or "auto"
        The value of empty cells, which removed pieces take. "auto" is 0, or a Raster's transparent
        pixels.
    binary : bool, optional
        True takes all values but the background for one kind of object; see `label`.
    only : sequence of numbers, optional
        The values to work on. Pieces of any other stay.
    out : ndarray, optional
        Where to write the result. It may be `image`. Not for Dask arrays.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    ndarray
        `out`, or a new array of the image's shape and dtype.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.keep_largest([7, 0, 7, 7, 3, 0, 3])
    array([0, 0, 7, 7, 3, 0, 0])
    """
    grid = GridOptions(connectivity, axes, wrap, workers)
    objects = as_objects(image, grid, background, binary, out=out)
    keep = KeepLargest(objects.erasable(only), check_count("count", count))
    objects.weigh()
    return objects.as_edit(objects.run(keep))


@dataclass
class KeepLargest(PieceEdit):
    count: int

    @property
    def facts(self) -> tuple[Fact, ...]:
        return (SIZE, SLICE, FIRST) if self.foreground.binary else (SIZE, VALUE, SLICE, FIRST)

    def choose(self, facts: Mapping[str, Array]) -> Array:
        sizes = facts["size"]
        if not 0 < self.count < len(sizes):
            return np.arange(len(sizes) if self.count else 0)
        names = ["slice"] if self.foreground.binary else ["slice", "value"]
        keys = [facts[name] for name in names if (facts[name] != facts[name][0]).any()]
        best = self._contenders(sizes, keys)
        if len(best) <= self.count:
            return best
        groups = _groups([key[best] for key in keys], len(best))
        if np.bincount(groups).max() <= self.count:
            return best
        order = np.lexsort((facts["first"][best], -sizes[best], groups))
        places = np.arange(len(best)) - np.searchsorted(groups[order], groups[order])
        return np.asarray(best[order[places < self.count]])

    def _contenders(self, sizes: Array, keys: list[Array]) -> Array:
        """Find the pieces that may be large enough, as far as that can be told unsorted."""
        if not keys:
            least = (
                sizes.max() if self.count == 1 else np.partition(sizes, -self.count)[-self.count]
            )
            return np.flatnonzero(sizes >= least)
        if self.count > 1:
            return np.arange(len(sizes))
        groups, largest = _groups(keys, len(sizes)), np.zeros_like(sizes)
        np.maximum.at(largest, groups, sizes)
        return np.flatnonzero(sizes == largest[groups])


def _groups(keys: list[Array], count: int) -> Array:
    """Number groups of pieces from 0, where a group's pieces are equal in every key."""
    groups = np.zeros(count, np.int64)
    for key in keys:
        kinds, numbers = np.unique(key, return_inverse=True)
        both = groups * len(kinds) + numbers
        groups = np.unique(both, return_inverse=True)[1] if groups.any() else numbers
    return groups
