"""Removing the pieces up to a size."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack, overload

from floodplane._engine.facts import SIZE, Fact
from floodplane._engine.grid import GridOptions
from floodplane._engine.operation import PieceEdit
from floodplane._inputs import as_objects
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import (
    CellValue,
    EraseKeywords,
    Only,
    Size,
)
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Connectivity,
    Mask,
    Wrap,
)

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def remove_small(image: Raster, max_size: Size, **options: Unpack[EraseKeywords]) -> Raster: ...
@overload
def remove_small(
    image: ArrayLike, max_size: Size, *, out: Array | None = ..., **options: Unpack[EraseKeywords]
) -> Array: ...
def remove_small(
    image: ArrayLike,
    max_size: Size,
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
    """Remove small objects: the connected components of at most `max_size` cells.

    A component, or *piece*, is a connected set of cells of one value.

    Parameters
    ----------
    image : array_like
        A mask or labels, with any number of axes. Masked cells belong to no piece.
        A Dask array gives a lazy Dask array with the same chunks.
    max_size : int or str
        Pieces of more cells than this stay. For a Raster or a DataArray it may be a size such as
        ``"0.5ml"``.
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

    See Also
    --------
    sieve : Give small pieces the value of a neighbour.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.remove_small([7, 7, 3, 0, 7], 1)
    array([7, 7, 0, 0, 0])
    """
    grid = GridOptions(connectivity, axes, wrap, workers)
    objects = as_objects(image, grid, background, binary, out=out)
    remove = RemoveSmall(objects.erasable(only), objects.size_limit(max_size))
    return objects.as_edit(objects.run(remove))


@dataclass
class RemoveSmall(PieceEdit):
    max_size: int

    @property
    def facts(self) -> tuple[Fact, ...]:
        return (SIZE,)

    def keeps(self, facts: Mapping[str, Array]) -> Mask:
        return facts["size"] > self.max_size
