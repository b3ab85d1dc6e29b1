"""The steps from which the operations on basins build their results on Dask arrays."""

import copy
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self, cast

import dask.array
import numpy as np

from floodplane._chunked import runner, windows
from floodplane._chunked.lazy import Chunks, chunked_as, cut
from floodplane._chunked.passes import Passes
from floodplane._chunked.peaks import GrowthMethod, PeakMethod
from floodplane._chunked.tiling import Tiling
from floodplane._engine.basins import BasinOperation, PeakGrowth, number_cells, options_of
from floodplane._engine.cells import Cells, LazyCells
from floodplane._engine.grid import Border
from floodplane._engine.operation import Operation
from floodplane._engine.seeds import Seeds
from floodplane._types import Array, DType, Mask

da: Any = dask.array  # whose functions have no types


def run(
    operation: BasinOperation, cells: LazyCells, starts: Seeds, arrays: Mapping[str, Array]
) -> Array:
    """Build an operation's lazy result, which has the image's chunks."""
    given = cells.source.chunks
    # Dask's own operations can lose their way among empty chunks.
    full = chunked_as(cells.source, tuple(tuple(filter(None, sizes)) for sizes in given))
    result = operation.in_chunks(ChunkedBasins(cells).holding(full), starts, arrays)
    return cast(Array, chunked_as(result, _without_channels(given, cells)))


def _without_channels(chunks: Chunks, cells: LazyCells) -> Chunks:
    return tuple(sizes for axis, sizes in enumerate(chunks) if axis != cells.channel_axis)


class ChunkedBasins:
    """The steps of `basins.Chunked`, on an image that has no empty chunk."""

    def __init__(self, cells: LazyCells) -> None:
        self._cells = cells

    def holding(self, image: Array) -> Self:
        cells = copy.copy(self._cells)
        cells.source = image
        return type(self)(cells)

    def mapped(self, function: Callable[[Array], Array]) -> Self:
        image = self._cells.source
        return self.holding(da.map_blocks(function, image, meta=da.utils.meta_from_array(image)))

    def run(self, operation: Operation, arrays: Mapping[str, Array]) -> Array:
        return cast(Array, runner.run(operation, self._cells, Border(()), arrays))

    def by_pieces(self, operation: BasinOperation, arrays: Mapping[str, Array]) -> Array:
        passes = self._in_windows(operation, arrays)
        passes.each(partial(windows.apply, passes.frame, operation))
        return _result(passes, operation.result_dtype)

    def from_peaks(self, operation: PeakGrowth) -> Array:
        passes = self._in_windows(operation, {})
        passes.merging(GrowthMethod(passes.frame, operation.result_dtype, operation))
        return _result(passes, operation.result_dtype)

    def _in_windows(self, operation: BasinOperation, arrays: Mapping[str, Array]) -> Passes:
        grid, given = self._cells.grid, self._cells.source.chunks
        # With chunks of one size, few lie within a chunk's width of any other.
        even = cut(grid.shape, tuple(map(max, given)))
        chunks = tuple(even[a] if a in grid.axes else sizes for a, sizes in enumerate(given))
        tiling = Tiling(chunks, grid)
        near = {
            name: windows.with_neighbors(chunked_as(array, chunks), tiling)
            for name, array in {**arrays, "image": self._cells.source}.items()
        }
        cells = self.holding(cast(Array, near.pop("image")))._cells
        return runner.passes_for(operation, cells, Border(()), near)

    def numbered_peaks(self, arrays: Mapping[str, Array]) -> Array:
        passes = runner.passes_for(Operation(), self._cells, Border(()), arrays)
        passes.merging(PeakMethod(passes.frame, dtype := self._cells.grid.label_dtype))
        return _result(passes, dtype)

    def numbered_pieces(self, mask: Mask) -> Array:
        cells = self._cells
        lazy = chunked_as(mask, _without_channels(cells.source.chunks, cells))
        flats = Cells.of(lazy, None, *options_of(cells.grid, cells.workers))
        assert isinstance(flats, LazyCells)
        return ChunkedBasins(flats).numbered_peaks({"where": lazy})

    def numbered_cells(self, indices: Array) -> Array:
        def numbered(zeros: Array, block_info: Any = None) -> Array:
            corner = [start for start, _ in block_info[0]["array-location"]]
            return number_cells(indices - corner, np.zeros(zeros.shape, zeros.dtype))

        grid, chunks = self._cells.grid, _without_channels(self._cells.source.chunks, self._cells)
        zeros = da.zeros(grid.shape, dtype=grid.label_dtype, chunks=chunks)
        return cast(Array, zeros.map_blocks(numbered, meta=da.utils.meta_from_array(zeros)))


def _result(passes: Passes, dtype: DType) -> Array:
    chunks = passes.frame.tiling.chunks
    return cast(Array, passes.result(chunks, np.empty((0,) * len(chunks), dtype)))
