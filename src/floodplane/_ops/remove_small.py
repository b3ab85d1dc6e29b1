"""Removing the pieces up to a size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from floodplane._engine.arguments import check_count
from floodplane._engine.cells import Cells
from floodplane._engine.facts import SIZE, Fact
from floodplane._engine.foreground import Foreground
from floodplane._engine.operation import PieceEdit
from floodplane._run import NOWHERE, run
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Mask, Scalar


def remove_small(
    image: ArrayLike,
    max_size: int | str,
    *,
    background: Scalar = 0,
    binary: bool | None = None,
    only: Sequence[Scalar] | None = None,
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
    max_size : int or str
        Pieces of more cells than this stay. For a Raster or a DataArray it may be a size such as
        ``"0.5ml"``.
    background : number
        What to write.
    binary : bool, optional
        As for `label`.
    only : sequence of numbers, optional
        The values to work on. Pieces of any other stay.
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
    foreground = Foreground.to_erase(cells, background, binary, only)
    remove = RemoveSmall(foreground, check_count("max_size", max_size))
    cells.check_out(out)
    return run(remove, cells, NOWHERE, out)


@dataclass
class RemoveSmall(PieceEdit):
    max_size: int

    @property
    def facts(self) -> tuple[Fact, ...]:
        return (SIZE,)

    def keeps(self, facts: Mapping[str, Array]) -> Mask:
        return facts["size"] > self.max_size
