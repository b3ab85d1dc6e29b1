"""Basins on Dask arrays, where no water passes from one piece to another.

Each chunk is read with the chunks around it. If no piece is wider than a chunk, that holds all of
every piece that reaches into it, and so the operation can run there as it does in memory.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import dask.array
import dask.graph_manipulation
import numpy as np

from floodplane._chunked import runner
from floodplane._engine.basins import BasinOperation, number_cells, options_of
from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells, LazyCells
from floodplane._engine.grid import Border
from floodplane._engine.pieces import Pieces
from floodplane._types import Array

untyped: Any = dask
da = untyped.array


class ChunkedBasins:
    def __init__(self, cells: LazyCells) -> None:
        self._cells = cells
        self.options = options_of(cells.grid, cells.workers)

    def unmasked(self, arrays: Mapping[str, Any]) -> tuple[Any, Any]:
        """The plain values, and which cells are neither masked nor outside `where`."""
        source = self._cells.source
        is_open = ~source.map_blocks(np.ma.getmaskarray, meta=np.empty((0,) * source.ndim, bool))
        if "where" in arrays:
            is_open &= _plain(arrays["where"], source.chunks)
        return _plain(source, source.chunks), is_open

    def by_slices(self, operation: BasinOperation, arrays: Mapping[str, Any]) -> Any:
        return runner.run(operation, self._cells, Border(()), arrays)

    def by_pieces(self, operation: BasinOperation, arrays: Mapping[str, Any]) -> Any:
        grid, given = self._cells.grid, self._cells.source.chunks
        chunks, depths = [tuple(filter(None, sizes)) for sizes in given], [0] * len(given)
        for axis in grid.axes:
            count, rest = divmod(grid.shape[axis], widest := max(given[axis]))
            chunks[axis] = (widest,) * (count - 1) + (widest + rest,)
            depths[axis] = widest if count > 1 else 0
        ends = tuple("periodic" if axis in grid.wrap else "none" for axis in range(len(given)))
        image, is_open = self.unmasked(arrays)
        named = {**arrays, "image": image, "where": is_open}
        wide = [da.overlap.overlap(_plain(a, (*chunks,)), (*depths,), ends) for a in named.values()]
        options = options_of(grid, self._cells.workers or 1)
        task = partial(_apply, operation, options, depths, chunks, list(named))
        meta = np.empty((0,) * len(given), operation.result_dtype)
        return da.map_blocks(task, *wide, chunks=chunks, meta=meta).rechunk(given, method="tasks")

    def numbered_cells(self, indices: Array) -> Any:
        """Labels from 1 at some indices."""

        def numbered(zeros: Array, block_info: Any = None) -> Array:
            corner = [start for start, _ in block_info[0]["array-location"]]
            return number_cells(indices - corner, np.zeros(zeros.shape, zeros.dtype))

        grid, chunks = self._cells.grid, self._cells.source.chunks
        zeros = da.zeros(grid.shape, dtype=grid.label_dtype, chunks=chunks)
        return zeros.map_blocks(numbered, meta=zeros._meta)

    def in_c_order(self, labels: Any) -> Any:
        """Pieces numbered as they are in memory, since a tie goes to the lowest label."""
        if isinstance(labels, np.ndarray):
            return labels
        boxes, delayed = da.core.slices_from_chunks(labels.chunks), untyped.delayed
        blocks = zip(labels.to_delayed(optimize_graph=False).flat, boxes, strict=True)
        ranks = delayed(_ranks)([delayed(_first_cells)(*block) for block in blocks], labels.dtype)
        # The labels are made a second time, or all of them would be held until the ranks are known.
        again = untyped.graph_manipulation.bind(labels, ranks)
        return da.map_blocks(np.take, ranks, again, meta=labels._meta)


def _plain(array: Any, chunks: Any) -> Any:
    """Masked entries become 0 or False."""
    array = array if isinstance(array, da.Array) else da.from_array(array, chunks)
    meta = np.empty((0,) * array.ndim, array.dtype)
    return array.map_blocks(np.ma.filled, 0, meta=meta).rechunk(chunks, method="tasks")


def _apply(
    operation: BasinOperation,
    options: dict[str, Any],
    depths: list[int],
    chunks: list[tuple[int, ...]],
    names: list[str],
    *parts: Array,
    block_id: tuple[int, ...] = (),
) -> Array:
    arrays, wrap = dict(zip(names, parts, strict=True)), options["wrap"]
    margins = [
        (depth * (axis in wrap or k > 0), depth * (axis in wrap or k + 1 < len(sizes)))
        for axis, (depth, k, sizes) in enumerate(zip(depths, block_id, chunks, strict=True))
    ]
    options = options | {"wrap": tuple(axis for axis in wrap if not depths[axis])}
    cells = Cells.of(arrays.pop("image"), None, **options)
    pieces = Pieces(operation.open_cells(block := Block(cells, Border(()), arrays)))
    are_own = pieces.holding(BitMask.margins(cells.grid, margins).invert())
    rim = BitMask.margins(cells.grid, [(min(low, 1), min(high, 1)) for low, high in margins])
    if (are_own & pieces.holding(rim)).any():
        raise ValueError(
            f"{operation} needs chunks that are as wide as the pieces, but a wider piece reaches "
            f"into chunk {block_id}; rechunk the Dask array to larger ones"
        )
    arrays["where"] = pieces.write(are_own, block.zeros(np.dtype(bool)), is_zeroed=True)
    result = operation.apply(Block(cells, Border(()), arrays))
    return result[tuple(slice(low, -high or None) for low, high in margins)].copy()


def _first_cells(labels: Array, box: tuple[slice, ...]) -> Array:
    """A row for each label: the index of its first cell, and the label."""
    numbers, firsts = np.unique(labels[labels > 0], return_index=True)
    return np.column_stack([np.argwhere(labels)[firsts] + [part.start for part in box], numbers])


def _ranks(firsts: list[Array], dtype: np.dtype[Any]) -> Array:
    rows = np.concatenate(firsts)
    _, places = np.unique(rows[np.lexsort(rows.T[::-1]), -1], return_index=True)
    return np.append(0, np.argsort(np.argsort(places)) + 1).astype(dtype)
