"""The array functions on Dask arrays, with exactly the answers that they give in memory.

The first pass labels each chunk and keeps a summary of its faces (`faces`). Neighbouring faces
give the links between components (`seams`), and a tree unites those and hands back what became of
each (`merging`). The second pass reads each chunk again (`reading`), and runs the in-memory steps
from its own starts and from the components that other chunks lead into (`jobs`). `passes` lays
this out as a graph. Arguments arrive here already checked.
"""

from typing import Any

import dask.array as da
import numpy as np

from floodplane._cells import LazyCells, as_dask
from floodplane._chunked.jobs import ClearBorder, FillHoles, FillLabelHoles, Flood, Frame, Job
from floodplane._chunked.passes import Passes
from floodplane._chunked.tiling import Tiling
from floodplane._grid import Border
from floodplane._rules import NearNeighbor, NearSeed, Rule
from floodplane._seeds import Listed, Seeds, check_seeds
from floodplane._types import ArrayLike

__all__ = ["ClearBorder", "FillHoles", "FillLabelHoles", "flood", "from_border"]


def flood(
    cells: LazyCells, seeds: ArrayLike, rule: Rule, where: ArrayLike | None, paint: bytes | None
) -> Any:
    """The region as a mask or, given the bytes of a cell, painted."""
    starts: Seeds
    if as_dask(seeds) is None:
        starts = check_seeds(seeds, cells.grid)
    else:
        starts = cells.check_mask("seeds", seeds)
    if isinstance(starts, tuple):
        starts = Listed(np.array([starts], np.int64))
    masks = {} if where is None else {"where": cells.check_mask("where", where)}
    is_mask = not isinstance(starts, Listed | Border)
    if is_mask and isinstance(rule, NearSeed) and not any(rule.tolerance):
        rule = NearNeighbor(*rule)  # the same region, without a pass to learn the seeds' values
    job = Flood(_frame(cells, starts), rule, paint, isinstance(starts, Listed))
    return _run(cells, job, starts, masks, as_mask=paint is None)


def from_border(kind: type[Job], cells: LazyCells, border: Seeds, *options: Any) -> Any:
    return _run(cells, kind(_frame(cells, border), *options), border, {}, as_mask=False)


def _frame(cells: LazyCells, starts: Seeds) -> Frame:
    chunks = tuple(tuple(filter(None, sizes)) for sizes in _spatial_chunks(cells))
    return Frame(
        Tiling(chunks, cells.grid),
        cells.array.dtype,
        cells.channel_axis,
        cells.channels,
        cells.workers,
        cells.grid.edge_axes(starts) if isinstance(starts, Border) else (),
    )


def _spatial_chunks(cells: LazyCells) -> tuple[tuple[int, ...], ...]:
    chunks = enumerate(cells.source.chunks)
    return tuple(sizes for axis, sizes in chunks if axis != cells.channel_axis)


def _run(cells: LazyCells, job: Job, starts: Seeds, masks: dict[str, Any], as_mask: bool) -> Any:
    image, grid = cells.source, cells.grid
    if not grid.words:
        return da.zeros(grid.shape, dtype=bool, chunks=_spatial_chunks(cells)) if as_mask else image
    if not isinstance(starts, Listed | Border):
        masks = {**masks, "starts": starts}
    chunks = whole_cells = job.frame.tiling.chunks
    if (axis := cells.channel_axis) is not None:
        whole_cells = (*chunks[:axis], (image.shape[axis],), *chunks[axis:])
    arrays = {role: _chunked_as(mask, chunks) for role, mask in masks.items()}
    arrays["image"] = _chunked_as(image, whole_cells)
    passes = Passes(job, arrays, starts.indices if isinstance(starts, Listed) else None)
    if as_mask:
        region = passes.result("flood", chunks, np.empty((0,) * len(chunks), bool))
        return _chunked_as(region, _spatial_chunks(cells))
    return _chunked_as(passes.result("fill", whole_cells, image._meta), image.chunks)


def _chunked_as(array: Any, chunks: tuple[tuple[int, ...], ...]) -> Any:
    if not isinstance(array, da.Array):
        return da.from_array(array, chunks)  # type: ignore[no-untyped-call]
    # A peer-to-peer rechunk could not be run once for each pass.
    return array if array.chunks == chunks else array.rechunk(chunks, method="tasks")  # type: ignore[no-untyped-call]
