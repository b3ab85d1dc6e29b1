"""The watershed: which seed's water reaches each cell first."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, Unpack, overload

import numpy as np

from floodplane._engine import basins, boxes
from floodplane._engine.arguments import is_masked
from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.block import Block
from floodplane._engine.foreground import Foreground
from floodplane._engine.grid import Border, GridOptions
from floodplane._engine.seeds import Listed, Seeds, starts_of
from floodplane._errors import note
from floodplane._inputs import as_surface
from floodplane._inputs.arrays import Input, Markers, Result
from floodplane._inputs.keywords import SeedsLike, WallKeywords
from floodplane._ops.extrema import check_kind
from floodplane._ops.measure import measure
from floodplane._types import Array, ArrayLike, Axes, Connectivity, DType, Integers, Wrap

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


# A note names no more seeds than these.
MOST_NAMED = 5


@overload
def watershed(
    surface: Raster,
    seeds: SeedsLike,
    *,
    kind: Literal["min", "max"] = ...,
    **options: Unpack[WallKeywords],
) -> Raster: ...
@overload
def watershed(
    surface: ArrayLike,
    seeds: SeedsLike,
    *,
    kind: Literal["min", "max"] = ...,
    **options: Unpack[WallKeywords],
) -> Integers: ...
def watershed(
    surface: ArrayLike,
    seeds: SeedsLike,
    *,
    kind: Literal["min", "max"] = "min",
    where: ArrayLike | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Segment a surface by a seeded watershed, or find the catchments of points on a terrain.

    Each cell takes the label of the first seed whose rising water reaches it. Flats are shared by
    distance, and an exact tie goes to the lowest label. So a flipped or transposed image gives the
    same basins.

    Parameters
    ----------
    surface : array_like
        Heights, with any number of axes. NaN and masked cells are walls. A Dask array gives a lazy
        one. It needs whole slices, or a `where` with no piece wider than a chunk.
    seeds : integer array, bool array or list of indices
        Labels of the surface's shape, with 0 for no seed; a mask, whose pieces are numbered; or
        indices, which are numbered from 1. A `Border` in a list with them is water with the label
        0, from the edge and from beside missing cells. That needs whole slices.
    kind : {"min", "max"}
        Whether the water rises from pits, or runs down from peaks.
    where : bool array, optional
        Water enters only the cells that are True.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    integer array
        The basins, in the seeds' dtype if those are labels. Walls, and cells that no water reaches,
        are 0.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.watershed([0, 1, 5, 3, 2, 2], [[0], [5]])
    array([1, 1, 1, 2, 2, 2], dtype=int32)
    >>> fp.watershed([0, 1, 2, 3, 4, 9, 5, 3], [(3,), fp.Border()])
    array([0, 0, 0, 1, 1, 1, 0, 0], dtype=int32)
    """
    check_kind(kind)
    ground = as_surface(surface, GridOptions(connectivity, axes, wrap, workers))
    walls = ground.walls(where)
    if walls:
        load_unless_pieces_fit(ground, walls["where"], Foreground([0]))
    markers = ground.markers(seeds)
    operation = Watershed(label_dtype(ground, markers), markers.border, kind == "max")
    return grown_from(ground, markers, operation, walls)


def load_unless_pieces_fit(given: Input, objects: Array, foreground: Foreground) -> None:
    """Load a streamed file if a piece of some objects on its grid is wider than a block."""
    if not given.is_streamed:
        return
    assert foreground.background is not None
    (background,), binary = foreground.background, foreground.binary
    table = measure(objects, background=background, binary=binary, **given.grid._asdict())
    for axis in given.cells.grid.axes:
        if (table[f"stop-{axis}"] - table[f"start-{axis}"] > given.widest_block(axis)).any():
            given.load()
            return


def label_dtype(given: Input, markers: Markers) -> DType:
    return given.cells.grid.label_dtype if markers.labels is None else markers.labels.dtype


def grown_from(
    given: Input, markers: Markers, operation: LabelGrowth, arrays: Mapping[str, Array]
) -> Result:
    """Grow labels from some seeds, and name any listed seed that lies on a wall."""
    if markers.labels is not None:
        arrays = {**arrays, "labels": markers.labels}
    labels, indices = given.run(operation, markers.starts, arrays), _listed(markers.starts)
    found = None if indices is None or not len(indices) else given.values_at(labels, indices)
    if indices is not None and found is not None and len(lost := indices[found == 0]):
        names = [",".join(map(str, index)) for index in lost[:MOST_NAMED]]
        if len(lost) > MOST_NAMED:
            names.append(f"{len(lost) - MOST_NAMED:,} more")
        seeds = "the seed at {} lies" if len(lost) == 1 else "the seeds at {} lie"
        note(f"{seeds.format(' and '.join(names))} on a wall or on nodata, where nothing starts")
    return given.as_labels(labels)


@dataclass
class LabelGrowth(basins.BasinOperation):
    """An operation that grows the array "labels" or, without that, its numbered starts."""

    dtype: DType
    border: Border | None

    @property
    def result_dtype(self) -> DType:
        return self.dtype

    @abstractmethod
    def grow(self, block: Block, labels: Array, in_place: bool) -> Array: ...

    def rival(self, block: Block, border: Border) -> BitMask:
        """Select the cells that start with the label 0. A chunk may lack some of the edges."""
        widths = [(0, 0)] * len(block.origin)
        for axis in block.grid.edge_axes(border):
            first, stop = block.origin[axis], block.origin[axis] + block.grid.shape[axis]
            at_first = first == 0 and border.ends != "last"
            at_last = stop == block.whole_shape[axis] and border.ends != "first"
            widths[axis] = int(at_first), int(at_last)
        return BitMask.margins(block.grid, widths)

    def apply(self, block: Block) -> Array:
        given = block.arrays.get("labels")
        if given is not None:
            labels = np.ma.filled(given, 0) if is_masked(given) else given
        elif (indices := _listed(block.starts)) is not None:
            labels = basins.number_cells(indices, basins.dense_zeros(block.grid, self.dtype))
        else:
            seeds = starts_of(block.grid, block.starts)
            labels = basins.number_pieces(seeds, basins.dense_zeros(block.grid, self.dtype))
        if self.border is None:
            found = self.grow(block, labels, given is None)
        else:
            grow = partial(self.grow, block, in_place=True)
            found = basins.spread_against(self.rival(block, self.border), labels, grow)
        return basins.as_result(block, found, self.dtype)

    def in_chunks(self, image: basins.Chunked, starts: Seeds, arrays: Mapping[str, Array]) -> Array:
        if (indices := _listed(starts)) is not None:
            arrays = {**arrays, "labels": image.numbered_cells(indices)}
        elif "labels" not in arrays:
            assert not isinstance(starts, tuple | Listed | Border)
            arrays = {**arrays, "labels": image.numbered_pieces(starts)}
        if self.goes_by_pieces(arrays):
            return image.by_pieces(self, arrays)
        return image.run(self, arrays)

    def goes_by_pieces(self, arrays: Mapping[str, Array]) -> bool:
        """Tell whether chunks need only be as wide as the pieces, and not hold whole slices."""
        return False


@dataclass
class Watershed(LabelGrowth):
    runs_down: bool

    def __str__(self) -> str:
        return "watershed"

    def goes_by_pieces(self, arrays: Mapping[str, Array]) -> bool:
        return "where" in arrays and self.border is None

    def rival(self, block: Block, border: Border) -> BitMask:
        block.leave_out_nan()
        missing = select(block.grid, block.cells.unmasked()).invert()
        return super().rival(block, border) | missing.dilated()

    def grow(self, block: Block, labels: Array, in_place: bool) -> Array:
        open_cells = basins.passable_cells(block)
        if block.passable and (box := boxes.small_box(open_cells)):
            grow = partial(self.grow, labels=labels[box], in_place=False)
            return boxes.in_box(block, box, grow, labels.dtype)
        surface = basins.upside_down(block.cells.array) if self.runs_down else block.cells.array
        return basins.find_basins(surface, labels, open_cells, in_place)


def _listed(starts: object) -> Array | None:
    if isinstance(starts, tuple):
        return np.array([starts])
    return starts.indices if isinstance(starts, Listed) else None
