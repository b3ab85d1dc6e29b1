"""Giving each hole the label around it."""

from collections.abc import Mapping

from floodplane._engine.arguments import check_max_size
from floodplane._engine.block import Block, Found
from floodplane._engine.cells import Cells
from floodplane._engine.facts import AROUND, Fact
from floodplane._engine.grid import Border
from floodplane._ops.fill_holes import Holes
from floodplane._run import run
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Mask, Scalar


def fill_label_holes(
    labels: ArrayLike,
    *,
    background: Scalar = 0,
    max_size: int | None = None,
    border: Border | ArrayLike | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Give each hole the label around it, if its neighbours carry exactly one label.

    Only background cells change. A hole between two labels stays open, and so does one with an
    island of another label in it.

    Parameters
    ----------
    labels : array_like
        Bool, integers or floats, with any number of axes. Masked cells count as outside.
        A Dask array gives a lazy Dask array with the same chunks.
    background, max_size, border, out, connectivity, axes, wrap, workers
        As for `fill_holes`.

    Returns
    -------
    ndarray
        `out`, or a new array of the labels' shape and dtype.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.fill_label_holes([[4, 4, 4, 4, 7, 7], [4, 0, 4, 0, 0, 7], [4, 4, 4, 4, 7, 7]])
    array([[4, 4, 4, 4, 7, 7],
           [4, 4, 4, 0, 0, 7],
           [4, 4, 4, 4, 7, 7]])
    """
    cells = Cells.of(labels, None, connectivity, axes, wrap, workers)
    holes = FillLabelHoles(cells.check_value("background", background), check_max_size(max_size))
    cells.check_out(out)
    return run(holes, cells, cells.check_border(border), out)


class FillLabelHoles(Holes):
    @property
    def facts(self) -> tuple[Fact, ...]:
        return (*super().facts, AROUND)

    def spares(self, facts: Mapping[str, Array]) -> Mask:
        between_labels: Mask = facts["around"]["distinct"] > 1
        return between_labels | super().spares(facts)

    def finish(self, block: Block, found: Found) -> Array:
        around = found.facts["around"]
        chosen = found.enclosed & (around["distinct"] == 1)
        return block.paint_pieces(found.pieces, chosen, around["label"])
