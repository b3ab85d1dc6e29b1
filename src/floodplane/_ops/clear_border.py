"""Removing the pieces that touch the border."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, Unpack, overload

from floodplane._engine.block import Block, Found
from floodplane._engine.foreground import Foreground
from floodplane._engine.grid import Border, GridOptions
from floodplane._engine.operation import FloodOperation
from floodplane._engine.spread import Search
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
    DType,
    Value,
    Wrap,
)

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def clear_border(
    image: Raster, *, border: Border | ArrayLike | None = ..., **options: Unpack[EraseKeywords]
) -> Raster: ...
@overload
def clear_border(
    image: ArrayLike,
    *,
    border: Border | ArrayLike | None = ...,
    out: Array | None = ...,
    **options: Unpack[EraseKeywords],
) -> Array: ...
def clear_border(
    image: ArrayLike,
    *,
    background: CellValue = "auto",
    binary: bool | None = None,
    only: Only | None = None,
    border: Border | ArrayLike | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Remove the objects that touch the border of an image.

    An object, or *piece*, is a connected component of one value.

    Parameters
    ----------
    image : array_like
        A mask or labels, with any number of axes. Masked cells count as outside.
        A Dask array gives a lazy Dask array with the same chunks.
    background : value or "auto"
        The value of empty cells, which removed pieces take. "auto" is 0, or a Raster's transparent
        pixels.
    binary : bool, optional
        True takes all values but the background for one kind of object; see `label`.
    only : sequence of numbers, optional
        The values to work on. Pieces of any other stay.
    border : Border or bool array, optional
        What counts as the edge. By default, both ends of every connected axis that does not wrap.
    out : ndarray, optional
        Where to write the result. It may be `image`. Not for Dask arrays.
    connectivity, axes, wrap, workers
        Which cells of an object are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    ndarray
        `out`, or a new array of the image's shape and dtype.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.clear_border([[0, 0, 0, 0], [3, 3, 5, 0], [0, 0, 0, 0]])
    array([[0, 0, 0, 0],
           [0, 0, 5, 0],
           [0, 0, 0, 0]])
    """
    grid = GridOptions(connectivity, axes, wrap, workers)
    objects = as_objects(image, grid, background, binary, out=out)
    clear = ClearBorder(objects.erasable(only))
    return objects.as_edit(objects.run(clear, objects.border(border)))


@dataclass
class ClearBorder(FloodOperation):
    foreground: Foreground

    def searches(self, block: Block) -> Iterable[Search]:
        solid, links = self.foreground.select(block)
        return [Search(solid, block.outside(), links)]

    def finish(self, block: Block, found: Found) -> Array:
        return self.foreground.erased(block, found.reached)

    def link_tolerance(self, dtype: DType) -> Value | None:
        return self.foreground.link_tolerance(dtype)

    def values_in(self, block: Block) -> list[Value]:
        return self.foreground.values_in(block)

    def with_values(self, values: list[Value]) -> Self:
        self.foreground.check(values)
        return self
