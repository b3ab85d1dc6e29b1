"""Giving each hole the label around it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Unpack, overload

import numpy as np

from floodplane._engine.block import Block, Found
from floodplane._engine.facts import AROUND, Fact
from floodplane._engine.foreground import is_among
from floodplane._engine.grid import Border, GridOptions
from floodplane._engine.operation import Operation, SliceOperation
from floodplane._engine.pieces import Pieces
from floodplane._inputs import as_objects
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import (
    CellValue,
    HoleKeywords,
    Only,
    Size,
)
from floodplane._ops.fill_holes import Holes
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
def fill_label_holes(
    labels: Raster,
    *,
    islands: Literal["stop", "keep", "cover"] = ...,
    only: Only | None = ...,
    **options: Unpack[HoleKeywords],
) -> Raster: ...
@overload
def fill_label_holes(
    labels: ArrayLike,
    *,
    islands: Literal["stop", "keep", "cover"] = ...,
    only: Only | None = ...,
    out: Array | None = ...,
    **options: Unpack[HoleKeywords],
) -> Array: ...
def fill_label_holes(
    labels: ArrayLike,
    *,
    islands: Literal["stop", "keep", "cover"] = "stop",
    background: CellValue = "auto",
    only: Only | None = None,
    max_size: Size | None = None,
    border: Border | ArrayLike | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Fill the holes in a label image: each takes the label around it, if there is just one.

    A hole between two labels stays open. By default so does one with an island of another label
    in it, and only background cells change.

    Parameters
    ----------
    labels : array_like
        Bool, integers or floats, with any number of axes. Masked cells count as outside.
        A Dask array gives a lazy Dask array with the same chunks.
    islands : {"stop", "keep", "cover"}
        A *room* of a label is a connected set of other cells that touches no border. With "keep",
        each background cell in a room takes the label of the smallest room that it is in. With
        "cover", every cell in a room takes that of the largest. Of equal rooms the lower label
        wins, and `max_size` leaves out larger rooms. Dask's chunks must then hold whole slices.
    only : sequence of numbers, optional
        The labels whose holes to fill.
    background : value or "auto"
        The value of the cells that can be holes. "auto" is 0, or a Raster's transparent pixels.
    max_size : int or str, optional
        Holes of more cells than this stay open. For a Raster it may be a size, as in ``"0.5ml"``.
    border : Border or bool array, optional
        What counts as the edge. By default, both ends of every connected axis that does not wrap.
    out : ndarray, optional
        Where to write the result. It may be `labels`. Not for Dask arrays.
    connectivity, axes, wrap, workers
        Which background cells are neighbours, and how many threads to use; see `flood`.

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
    if not isinstance(islands, str) or islands not in ("stop", "keep", "cover"):
        raise ValueError(f"islands must be 'stop', 'keep' or 'cover', not {islands!r}")
    grid = GridOptions(connectivity, axes, wrap, workers)
    objects = as_objects(labels, grid, background, out=out)
    limits = objects.background(), objects.optional_size_limit(max_size), objects.only(only)
    holes: Operation = (
        FillLabelHoles(*limits) if islands == "stop" else FillRooms(*limits, islands == "cover")
    )
    return objects.as_edit(objects.run(holes, objects.border(border)))


@dataclass
class FillLabelHoles(Holes):
    only: Array | None

    @property
    def facts(self) -> tuple[Fact, ...]:
        return (*super().facts, AROUND)

    def keeps(self, facts: Mapping[str, Array]) -> Mask:
        between_labels: Mask = facts["around"]["distinct"] > 1
        return between_labels | super().keeps(facts)

    def finish(self, block: Block, found: Found) -> Array:
        around = found.facts["around"]
        chosen = found.enclosed & (around["distinct"] == 1)
        if self.only is not None:
            chosen &= is_among(around["label"], self.only)
        return block.paint_pieces(found.pieces, chosen, around["label"])


@dataclass
class FillRooms(SliceOperation):
    background: Value
    max_size: int | None
    only: Array | None
    covers: bool

    def __str__(self) -> str:
        return "fill_label_holes with islands kept or covered"

    def apply(self, block: Block) -> Array:
        pieces = Pieces(*block.solid(None))
        is_empty = pieces.holding(block.empty(self.background))
        labels = np.full(pieces.count, -1)
        values = pieces.values(block.cells.view)
        bounds = ~is_empty if self.only is None else ~is_empty & is_among(values, self.only)
        names, labels[bounds] = np.unique(values[bounds], return_inverse=True)
        total = int((sizes := block.sizes(pieces)).sum())
        most = total if self.max_size is None else min(self.max_size, total)
        # A piece on the border makes whatever it is in too large.
        sizes = np.where(pieces.holding(block.outside()), most + 1, sizes)
        rooms = pieces.rooms(sizes, labels, most, largest=self.covers)
        changes = (rooms >= 0) & (is_empty | self.covers)
        values[changes] = names[rooms[changes]]
        return block.paint_pieces(pieces, changes, values)
