"""Running an operation on Dask arrays, to a lazy result or a table."""

from collections.abc import Mapping
from typing import Any, cast

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed

from floodplane._chunked import schedulers
from floodplane._chunked.euclidean import StraightMethod
from floodplane._chunked.lazy import Chunks, chunked_as
from floodplane._chunked.levels import LevelMethod
from floodplane._chunked.method import Frame
from floodplane._chunked.pieces import FloodMethod, PieceMethod
from floodplane._chunked.pieces.tables import TablePasses
from floodplane._chunked.tiling import Tiling
from floodplane._engine.cells import LazyCells
from floodplane._engine.contacts import Contacts, CountContacts
from floodplane._engine.euclidean import StraightOperation
from floodplane._engine.grid import Border
from floodplane._engine.levels import LevelOperation
from floodplane._engine.operation import FloodOperation, Operation, PieceOperation
from floodplane._engine.seeds import Listed, Seeds
from floodplane._engine.shapes import Measured
from floodplane._engine.tables import Keep, Measure
from floodplane._errors import NeedsWholeSlices
from floodplane._types import Array


def run(operation: Operation, cells: LazyCells, starts: Seeds, arrays: Mapping[str, Any]) -> Any:
    image, grid, axis = cells.source, cells.grid, cells.channel_axis
    dtype = operation.result_dtype
    given = tuple(sizes for a, sizes in enumerate(image.chunks) if a != axis)
    if not grid.words:
        return image if dtype is None else da.zeros(grid.shape, dtype=dtype, chunks=given)

    passes = passes_for(operation, cells, starts, arrays)
    frame, chunks = passes.frame, passes.frame.tiling.chunks
    if isinstance(operation, FloodOperation):
        passes.merging(FloodMethod(frame, operation))
    elif isinstance(operation, Keep):
        passes.keeping(operation)
    elif isinstance(operation, PieceOperation):
        passes.merging(PieceMethod(frame, operation))
    elif all(len(chunks[a]) == 1 for a in grid.axes):
        passes.apart()
    elif isinstance(operation, StraightOperation):
        passes.merging(StraightMethod(frame, operation))
    elif isinstance(operation, LevelOperation) and not operation.needs_whole_slices:
        passes.merging(LevelMethod(frame, operation))
    else:
        raise _needs_whole_slices(str(operation), cells)
    if dtype is None:
        return chunked_as(passes.result(_with_channels(chunks, cells), image._meta), image.chunks)
    return chunked_as(passes.result(chunks, np.empty((0,) * len(chunks), dtype)), given)


def measure(operation: Measure, cells: LazyCells, arrays: Mapping[str, Array]) -> Measured:
    work = passes_for(operation, cells, Border(()), arrays).measuring(operation)
    return cast(Measured, _computed(work))


def count_contacts(operation: CountContacts, cells: LazyCells) -> Contacts:
    work = passes_for(operation, cells, Border(()), {}).counting_contacts(operation)
    return cast(Contacts, _computed(work))


def _computed(work: Delayed) -> object:
    return schedulers.compute(work) if schedulers.is_chosen() else work.compute()  # type: ignore[no-untyped-call]


def loaded_slice(name: str, cells: LazyCells, arrays: Mapping[str, Any]) -> Mapping[str, Array]:
    chunks = [sizes for a, sizes in enumerate(cells.source.chunks) if a != cells.channel_axis]
    if any(max(chunks[axis]) < cells.grid.shape[axis] for axis in cells.grid.axes):
        raise _needs_whole_slices(name, cells)
    return dict(dask.compute(arrays)[0])  # type: ignore[attr-defined, no-untyped-call]


def _needs_whole_slices(name: str, cells: LazyCells) -> NeedsWholeSlices:
    return NeedsWholeSlices(
        f"{name} needs whole slices, but the Dask array is cut along the connected axes "
        f"{cells.grid.axes}; rechunk it with -1 on those or, if it fits in memory, compute() it"
    )


def passes_for(
    operation: Operation, cells: LazyCells, starts: Seeds, arrays: Mapping[str, Any]
) -> TablePasses:
    if dask.config.get("array.query-planning", None):
        raise TypeError(
            "floodplane builds task graphs, which Dask's experimental array.query-planning does "
            "not take; turn that setting off before dask.array is imported"
        )
    image, grid, axis = cells.source, cells.grid, cells.channel_axis
    chunks = tuple(tuple(filter(None, sizes)) for a, sizes in enumerate(image.chunks) if a != axis)
    listed = np.array([starts], np.int64) if isinstance(starts, tuple) else None
    if isinstance(starts, Listed):
        listed = starts.indices
    elif not isinstance(starts, tuple | Border):
        arrays = {**arrays, "starts": starts}
    arrays = {name: chunked_as(array, chunks) for name, array in arrays.items()}
    arrays["image"] = chunked_as(image, _with_channels(chunks, cells))
    edge = Border(grid.edge_axes(starts), starts.ends) if isinstance(starts, Border) else Border(())
    frame = Frame(Tiling(chunks, grid), image.dtype, axis, cells.channels, cells.workers or 1, edge)
    return TablePasses(frame, operation, arrays, listed)


def _with_channels(chunks: Chunks, cells: LazyCells) -> Chunks:
    """Add the channel axis to the grid's chunks, with all the channels in one chunk."""
    if (axis := cells.channel_axis) is None:
        return chunks
    return (*chunks[:axis], (cells.source.shape[axis],), *chunks[axis:])
