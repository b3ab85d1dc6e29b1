"""Filling the background that is cut off from the border."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack, overload

from floodplane._engine import shortcuts
from floodplane._engine.block import Block, Found
from floodplane._engine.facts import SIZE, Fact
from floodplane._engine.foreground import nothing_to_fill_with, several_values
from floodplane._engine.grid import Border, GridOptions
from floodplane._engine.operation import FloodOperation
from floodplane._engine.spread import Search
from floodplane._inputs import as_holes
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import (
    CellValue,
    HoleKeywords,
    Size,
)
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Connectivity,
    Mask,
    Value,
    Wrap,
)

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def fill_holes(
    image: Raster, *, value: CellValue | None = ..., **options: Unpack[HoleKeywords]
) -> Raster: ...
@overload
def fill_holes(
    image: ArrayLike,
    *,
    value: CellValue | None = ...,
    out: Array | None = ...,
    **options: Unpack[HoleKeywords],
) -> Array: ...
def fill_holes(
    image: ArrayLike,
    *,
    background: CellValue = "auto",
    value: CellValue | None = None,
    max_size: Size | None = None,
    border: Border | ArrayLike | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Fill the holes in a mask or an image.

    A hole is a connected set of background cells that does not touch the border.

    Parameters
    ----------
    image : array_like
        Bool, integers or floats, with any number of axes. Masked cells count as outside.
        A Dask array gives a lazy Dask array with the same chunks.
    background : value or "auto"
        The value of the cells that can be holes. "auto" is 0, or a Raster's transparent pixels.
    value : number, optional
        What to write. By default it is the image's one other value; several are an error.
    max_size : int or str, optional
        Holes of more cells than this stay open. For a Raster it may be a size, as in ``"0.5ml"``.
    border : Border or bool array, optional
        What counts as the edge. By default, both ends of every connected axis that does not wrap.
    out : ndarray, optional
        Where to write the result. It may be `image`. Not for Dask arrays.
    connectivity, axes, wrap, workers
        Which background cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    ndarray
        `out`, or a new array of the image's shape and dtype.

    See Also
    --------
    fill_label_holes : Give each hole the label around it.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.fill_holes([[7, 7, 7, 0], [7, 0, 7, 0], [7, 7, 7, 0]])
    array([[7, 7, 7, 0],
           [7, 7, 7, 0],
           [7, 7, 7, 0]])
    """
    options = None, connectivity, axes, wrap, workers
    is_plain = value is None and max_size is None and border is None
    if is_plain and (result := shortcuts.fill_holes(image, background, out, options)) is not None:
        return result
    objects = as_holes(image, GridOptions(*options[1:]), background, value, out)
    if is_plain and (result := objects.filled_by_shortcut()) is not None:
        return objects.as_edit(result)
    holes = FillHoles(objects.background(), objects.optional_size_limit(max_size), objects.value())
    return objects.as_edit(objects.run(holes, objects.border(border)))


@dataclass
class Holes(FloodOperation):
    """Holes are the pieces of background, up to a size, that the outside does not reach."""

    background: Value
    max_size: int | None

    def searches(self, block: Block) -> Iterable[Search]:
        return [Search(block.empty(self.background), block.outside())]

    @property
    def facts(self) -> tuple[Fact, ...]:
        return () if self.max_size is None else (SIZE,)

    def keeps(self, facts: Mapping[str, Array]) -> Mask | bool:
        return self.max_size is not None and facts["size"] > self.max_size


@dataclass
class FillHoles(Holes):
    value: Value | None

    def finish(self, block: Block, found: Found) -> Array:
        if self.value is None and found.unreached():
            raise nothing_to_fill_with()
        (value,) = self.value or self.background
        return block.paint_unreached(found, block.cells.encode("value", value))

    def values_in(self, block: Block) -> list[Value]:
        return block.other_values(self.background) if self.value is None else []

    def with_values(self, values: list[Value]) -> FillHoles:
        if len(values) > 1:
            raise several_values(values[0][0], values[1][0])
        return FillHoles(self.background, self.max_size, values[0]) if values else self
