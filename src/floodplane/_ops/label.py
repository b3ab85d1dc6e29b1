"""Numbering the pieces."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, Unpack, overload

import numpy as np

from floodplane._engine import shortcuts
from floodplane._engine.block import Block
from floodplane._engine.facts import NUMBER, Fact
from floodplane._engine.grid import GridOptions
from floodplane._engine.operation import PieceEdit
from floodplane._engine.pieces import Pieces
from floodplane._inputs import as_objects
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import (
    CellValue,
    PieceKeywords,
)
from floodplane._types import (
    Array,
    ArrayLike,
    Axes,
    Connectivity,
    DType,
    Integers,
    Mask,
    Wrap,
)

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def label(image: Raster, **options: Unpack[PieceKeywords]) -> Raster: ...
@overload
def label(
    image: ArrayLike, *, out: Array | None = ..., **options: Unpack[PieceKeywords]
) -> Integers: ...
def label(
    image: ArrayLike,
    *,
    background: CellValue | None = "auto",
    binary: bool | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Label the connected components of an image.

    A component, or *piece*, is a connected set of cells of one value, other than the background.
    The pieces are numbered from 1 in the C order of their first cells, through all slices. Other
    cells are 0.

    Parameters
    ----------
    image : array_like
        A mask or labels, with any number of axes. Masked and NaN cells belong to no piece.
        A Dask array gives a lazy Dask array with the same chunks, on which the order may depend.
    background : value, None or "auto"
        The value of the cells that belong to no piece. With None, every cell belongs to one. "auto"
        is 0 or, in a Raster that has any, the transparent pixels.
    binary : bool, optional
        True takes all values but the background for one kind of object, and False tells them apart.
        By default they are told apart, but several values that are not all whole numbers are an
        error, since such an image needs a threshold first.
    out : ndarray, optional
        Where to write the result, of any integer dtype that holds the count. It may be `image`.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    integer array
        `out`, or a new array of int32, or of int64 from 2**31 cells on.

    See Also
    --------
    measure : Make a table of the pieces.
    split : Also cut touching objects apart.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.label([[7, 7, 0, 7], [0, 3, 0, 7]])
    array([[1, 1, 0, 2],
           [0, 3, 0, 2]], dtype=int32)
    """
    options = None, connectivity, axes, wrap, workers
    is_plain = binary is None and out is None
    if is_plain and (result := shortcuts.label(image, background, options)) is not None:
        return result
    grid = GridOptions(*options[1:])
    objects = as_objects(image, grid, background, binary, out=out, may_be_none=True)
    foreground = objects.foreground()
    if (dtype := objects.cells.out_dtype(objects.out)) is None:
        dtype = objects.cells.grid.label_dtype
    if dtype.kind not in "iu":
        raise ValueError(f"out has dtype {dtype}, but labels are integers; pass one of int32")
    return objects.as_labels(objects.run(Label(foreground, dtype, may_narrow=objects.is_file)))


@dataclass
class Label(PieceEdit):
    dtype: DType
    may_narrow: bool = False
    """Whether to write uint8 or uint16 if that holds the count, which makes a smaller file."""

    def for_chunks(self) -> Self:
        return replace(self, may_narrow=False)

    @property
    def result_dtype(self) -> DType:
        return self.dtype

    @property
    def facts(self) -> tuple[Fact, ...]:
        return (NUMBER,)

    def finish(self, block: Block, pieces: Pieces, facts: Mapping[str, Array], kept: Mask) -> Array:
        numbers = facts["number"]
        if block.out is None:
            is_narrow = self.may_narrow and pieces.count < 2**16
            dtype = np.min_scalar_type(pieces.count) if is_narrow else self.dtype
            return pieces.write(numbers, block.zeros(dtype), is_zeroed=True)
        if pieces.count > np.iinfo(self.dtype).max:
            raise ValueError(
                f"there are {pieces.count:,} pieces, more than out's {self.dtype} can number; "
                "pass a wider out, or leave out= out"
            )
        return pieces.write(numbers, np.asarray(block.out))
