"""Removing the pieces up to a size."""

from collections.abc import Mapping
from dataclasses import dataclass

from floodplane._engine.arguments import check_count
from floodplane._engine.block import Block, Found
from floodplane._engine.cells import Cells
from floodplane._engine.facts import SIZE, Fact
from floodplane._engine.operation import PieceOperation
from floodplane._run import NOWHERE, run
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Mask, Scalar


def remove_small(
    image: ArrayLike,
    max_size: int,
    *,
    background: Scalar = 0,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Set to the background each connected piece of one value that has at most `max_size` cells.

    Parameters
    ----------
    image : array_like
        A mask or labels, with any number of axes. Masked cells belong to no piece.
        A Dask array gives a lazy Dask array with the same chunks.
    max_size : int
        Pieces of more cells than this stay.
    background : number
        What to write.
    out : ndarray, optional
        Where to write the result. It may be `image`. Not for Dask arrays.
    connectivity, axes, wrap, workers
        As for `flood`. The connectivity is the pieces'.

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
    cells = Cells.of(image, None, connectivity, axes, wrap, workers)
    blank = cells.check_value("background", background)
    remove = RemoveSmall(blank, check_count("max_size", max_size))
    cells.check_out(out)
    return run(remove, cells, NOWHERE, out)


@dataclass
class RemoveSmall(PieceOperation):
    max_size: int

    @property
    def facts(self) -> tuple[Fact, ...]:
        return (SIZE,)

    def spares(self, facts: Mapping[str, Array]) -> Mask:
        return facts["size"] > self.max_size

    def finish(self, block: Block, found: Found) -> Array:
        return self.erased(block, found.unreached())
