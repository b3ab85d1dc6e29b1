"""Reading a chunk with as much of those around it as its pieces reach into.

If no piece is wider than a chunk, the chunks around one hold all of every piece that lies partly
in it. So an operation that works on each piece alone can run there as it does in memory.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import List, Task, TaskRef
from dask.tokenize import tokenize

from floodplane._chunked.method import Chunk, Frame
from floodplane._chunked.tiling import ChunkIndex, Tiling
from floodplane._engine.arguments import as_mask, is_masked
from floodplane._engine.basins import BasinOperation
from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border
from floodplane._engine.pieces import Pieces
from floodplane._types import Array, Box

# Most pieces are far narrower than a chunk, so narrow margins are tried first. These are shares
# of a chunk's side.
MARGINS = (1 / 8, 1 / 3, 1)


class Window(NamedTuple):
    """A chunk with its margins. The block's `where` holds the pieces that lie partly in it."""

    block: Block
    inner: Box


class _Stretch(NamedTuple):
    """Along one axis, some cells of a chunk and where they lie in a window."""

    position: int
    in_chunk: slice
    in_window: slice


def with_neighbors(array: Any, tiling: Tiling) -> da.Array:
    """Make a Dask array in which a chunk is a dict of itself and those around it, by place."""
    name = f"around-{tokenize(array, tiling)}"
    tasks: dict[Any, Task] = {}
    for place in tiling.places():
        widest = _stretches(tiling, _with_margins(tiling, place, 1))
        near = list(itertools.product(*(sorted({s.position for s in each}) for each in widest)))
        chunks = List(*(TaskRef((array.name, *other)) for other in near))
        tasks[name, *place] = Task((name, *place), _by_place, near, chunks)
    graph = HighLevelGraph.from_collections(name, tasks, [array])
    return da.Array(graph, name, array.chunks, meta=array._meta)  # type: ignore[no-untyped-call]


def _by_place(places: list[ChunkIndex], chunks: list[Any]) -> dict[ChunkIndex, Array]:
    return dict(zip(places, map(np.asanyarray, chunks), strict=True))


def read(frame: Frame, operation: BasinOperation, chunk: Chunk) -> Window:
    """Cut out a window that holds a chunk's pieces in full. Its arrays are `with_neighbors`."""
    tiling = frame.tiling
    own, (_, whole_shape) = tiling.box(chunk.place), tiling.within(chunk.place)
    wrap = tuple(axis for axis in tiling.wrap if tiling.counts[axis] == 1)
    for share in MARGINS:
        box = _with_margins(tiling, chunk.place, share)
        arrays = {name: _joined(near, tiling, box) for name, near in chunk.arrays.items()}
        image = arrays.pop("image")
        cells = Cells(image, None, tiling.connectivity, tiling.axes, wrap, frame.workers)
        if "where" in arrays:
            arrays["where"] = as_mask("where", arrays["where"], image.shape)
        block = Block(cells, Border(()), arrays)
        pieces = Pieces(*operation.open_cells(block))
        margins = [(a.start - b.start, b.stop - a.stop) for a, b in zip(own, box, strict=True)]
        are_own = pieces.holding(BitMask.margins(cells.grid, margins).invert())
        if not (are_own & pieces.holding(BitMask.margins(cells.grid, _rim(tiling, box)))).any():
            where = pieces.write(are_own, block.zeros(np.dtype(bool)), is_zeroed=True)
            within = tuple(span.start for span in box), whole_shape
            block = Block(cells, Border(()), {**arrays, "where": where}, within=within)
            return Window(block, tuple(slice(low, -high or None) for low, high in margins))
    raise ValueError(
        f"{operation} needs chunks that are as wide as the pieces, but a wider piece reaches "
        f"into chunk {chunk.place}; rechunk the Dask array to larger ones"
    )


def apply(frame: Frame, operation: BasinOperation, chunk: Chunk) -> Array:
    block, inner = read(frame, operation, chunk)
    return operation.apply(block)[inner].copy()


def _with_margins(tiling: Tiling, place: ChunkIndex, share: float) -> Box:
    """Widen a chunk's box. Where an axis wraps, it may go beyond the ends."""
    box = list(tiling.box(place))
    for axis in tiling.axes:
        if len(sizes := tiling.chunks[axis]) > 1:
            margin = max(int(share * max(sizes)), 1)
            start, stop = box[axis].start - margin, box[axis].stop + margin
            if axis not in tiling.wrap:
                start, stop = max(start, 0), min(stop, sum(sizes))
            box[axis] = slice(start, stop)
    return tuple(box)


def _rim(tiling: Tiling, box: Box) -> list[tuple[int, int]]:
    """Give a margin of one cell to each end of a box beyond which a piece might go on."""
    rim = [(0, 0)] * len(box)
    for axis in tiling.axes:
        if len(sizes := tiling.chunks[axis]) > 1:
            wraps, span = axis in tiling.wrap, box[axis]
            rim[axis] = int(wraps or span.start > 0), int(wraps or span.stop < sum(sizes))
    return rim


def _stretches(tiling: Tiling, box: Box) -> list[list[_Stretch]]:
    return [list(_along(sizes, span)) for sizes, span in zip(tiling.chunks, box, strict=True)]


def _along(sizes: tuple[int, ...], span: slice) -> Iterator[_Stretch]:
    stops, at = np.cumsum(sizes), span.start
    while at < span.stop:
        cell = at % int(stops[-1])
        position = int(stops.searchsorted(cell, "right"))
        first = cell - int(stops[position]) + sizes[position]
        count, done = min(sizes[position] - first, span.stop - at), at - span.start
        yield _Stretch(position, slice(first, first + count), slice(done, done + count))
        at += count


def _joined(near: dict[ChunkIndex, Array], tiling: Tiling, box: Box) -> Array:
    shape, some = [span.stop - span.start for span in box], next(iter(near.values()))
    window = np.empty(shape, some.dtype)
    if any(map(is_masked, near.values())):
        window = np.ma.MaskedArray(window, np.zeros(shape, bool))
    for stretches in itertools.product(*_stretches(tiling, box)):
        place, in_chunk, in_window = zip(*stretches, strict=True)
        window[in_window] = near[place][in_chunk]
    return window
