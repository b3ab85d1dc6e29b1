"""Numbering the pieces."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.facts import NUMBER, Fact
from floodplane._engine.foreground import Foreground
from floodplane._engine.operation import PieceEdit
from floodplane._engine.pieces import Pieces
from floodplane._run import NOWHERE, run
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Mask, Scalar


def label(
    image: ArrayLike,
    *,
    background: Scalar | None = 0,
    binary: bool | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Number the pieces: the connected sets of cells of one value, other than the background.

    They count from 1 in the C order of their first cells, through all slices. Other cells are 0.

    Parameters
    ----------
    image : array_like
        A mask or labels, with any number of axes. Masked and NaN cells belong to no piece.
        A Dask array gives a lazy Dask array with the same chunks, on which the order may depend.
    background : number or None
        The value of the cells that belong to no piece. With None, every cell belongs to one.
    binary : bool, optional
        True takes all values but the background for one kind, and False tells them apart. By
        default they are told apart, and several that are not all whole are an error.
    out : ndarray, optional
        Where to write the result, of any integer dtype that holds the count. It may be `image`.
    connectivity, axes, wrap, workers
        As for `flood`. The connectivity is the pieces'.

    Returns
    -------
    integer array
        `out`, or a new array of int32, or of int64 from 2**31 cells on.

    See Also
    --------
    measure : A table of the pieces, without this array.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.label([[7, 7, 0, 7], [0, 3, 0, 7]])
    array([[1, 1, 0, 2],
           [0, 3, 0, 2]], dtype=int32)
    """
    cells = Cells.of(image, None, connectivity, axes, wrap, workers)
    foreground = Foreground.of(cells, background, binary)
    if (dtype := cells.out_dtype(out)) is None:
        dtype = cells.grid.label_dtype
    if dtype.kind not in "iu":
        raise ValueError(f"out has dtype {dtype}, but labels are integers; pass one of int32")
    cells.check_out(out, dtype)
    return run(Label(foreground, dtype), cells, NOWHERE, out)


def narrow_labels(image: Array, background: Any, binary: bool | None, **grid: Any) -> Array:
    """For a file: as `label`, in uint8 or uint16 if that holds the count."""
    cells = Cells.of(image, None, **grid)
    foreground = Foreground.of(cells, background, binary)
    return run(Label(foreground, cells.grid.label_dtype, may_narrow=True), cells)


@dataclass
class Label(PieceEdit):
    dtype: np.dtype[Any]
    may_narrow: bool = False

    @property
    def result_dtype(self) -> np.dtype[Any]:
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
