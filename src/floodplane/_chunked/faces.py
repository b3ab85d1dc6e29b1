"""The first pass: label a chunk, and keep only what its faces show of it."""

import math
from typing import Any, NamedTuple

import numpy as np

from floodplane._cells import Cells
from floodplane._chunked.jobs import Chunk, Job, Search, Value
from floodplane._chunked.tiling import Place
from floodplane._planes import Components
from floodplane._types import Array

# What a cell of a face is. A part is a component of the chunk that lies on a face and is not
# known to be reached; part n has the code FIRST_PART + n.
CLOSED, MASKED, REACHED, FIRST_PART = range(4)

# An axis, and 0 or -1 for its end.
Side = tuple[int, int]


class Packed(NamedTuple):
    """An array, as runs of equal items if that is smaller."""

    shape: tuple[int, ...]
    items: Array
    lengths: Array | None

    @classmethod
    def of(cls, array: Array) -> "Packed":
        flat = array.flatten()
        starts = _run_starts(flat)
        lengths = narrowed(np.diff(starts, append=flat.size))
        if lengths.nbytes + len(starts) * flat.itemsize < flat.nbytes:
            return cls(array.shape, flat[starts], lengths)
        return cls(array.shape, flat, None)

    def unpack(self) -> Array:
        flat = self.items if self.lengths is None else self.items.repeat(self.lengths)
        return flat.reshape(self.shape)


class Summary(NamedTuple):
    codes: list[dict[Side, Packed]]  # for each search
    values: dict[Side, Packed]  # with the channels first, if the job compares across seams
    parts: Array  # of `part_dtype`
    anchors: Array  # a cell of each part, as a flat index into (search, *chunk)
    open_count: int
    others: list[Value]


def part_dtype(job: Job) -> np.dtype[Any]:
    """What has to be known of a set of parts to decide on it."""
    fields: list[tuple[str, Any]] = [("reached", bool)]
    if job.size_limit is not None:
        fields += [("size", np.int64)]
    if job.wants_labels:
        fields += [("has_label", bool), ("label", job.frame.dtype)]
    return np.dtype(fields)


def summarize(job: Job, place: Place, listed: Array | None, blocks: dict[str, Any]) -> Summary:
    chunk = job.frame.chunk(place, listed, blocks)
    cells = chunk.cells
    sides = job.frame.tiling.inner_faces(place)
    codes, parts, anchors = [], [np.empty(0, part_dtype(job))], [np.empty(0, np.int64)]
    open_count = 0
    for number, search in enumerate(job.searches(chunk)):
        open_count += count_cells(search)
        faces, found, first_cells = _label(job, chunk, search, sides, sum(map(len, parts)))
        codes.append(faces)
        parts.append(found)
        anchors.append(first_cells + number * math.prod(cells.grid.shape))
    values = {}
    if job.wants_labels or job.tolerance is not None:
        data = cells.data[None] if cells.channels is None else np.moveaxis(cells.data, -1, 0)
        values = {side: Packed.of(data[:, *_face(cells, side)]) for side in sides}
    return Summary(
        codes,
        values,
        np.concatenate(parts, dtype=parts[0].dtype),
        narrowed(np.concatenate(anchors)),
        open_count,
        job.values_in(chunk),
    )


def count_cells(search: Search) -> int:
    return int(np.bitwise_count(search.open_cells).sum())


def narrowed(counts: Array) -> Array:
    """Numbers from zero up, in a dtype that is no wider than they need."""
    most = int(counts.max(initial=0))
    return counts.astype(np.min_scalar_type(most) if most < 2**32 else np.int64)


def _label(
    job: Job, chunk: Chunk, search: Search, sides: list[Side], earlier_parts: int
) -> tuple[dict[Side, Packed], Array, Array]:
    """The codes on each face, the parts, and a cell of each."""
    cells, shape = chunk.cells, chunk.cells.grid.shape
    if not sides:
        return {}, np.empty(0, part_dtype(job)), np.empty(0, np.int64)
    components = Components(cells.grid, search.open_cells, search.likeness)
    described = _describe(job, cells, components, search)

    # Parts are numbered by their first cell on a face. That does not depend on the chunk's layout
    # in memory, so a summary that is computed again, after a worker's death, is the same.
    numbers = {}
    nowhere = math.prod(shape)
    first_cell = np.full(components.count + 1, nowhere)  # closed cells, at -1, take the last
    for side in sides:
        face = _face(cells, side)
        index = np.ix_(*(np.arange(n)[piece] for n, piece in zip(shape, face, strict=True)))
        numbers[side] = components.at(index)
        flat = numbers[side].reshape(-1)
        starts = _run_starts(flat)
        cell = list(np.unravel_index(starts, numbers[side].shape))
        cell[side[0]] += face[side[0]].start
        np.minimum.at(first_cell, flat[starts], np.ravel_multi_index(cell, shape))
    chosen = np.flatnonzero((first_cell[:-1] < nowhere) & ~described["reached"])
    chosen = chosen[np.argsort(first_cell[chosen])]

    first_code = FIRST_PART + earlier_parts
    table = np.full(components.count + 1, REACHED, np.min_scalar_type(first_code + len(chosen)))
    table[chosen] = first_code + np.arange(len(chosen))
    table[-1] = CLOSED
    faces = {}
    for side in sides:
        codes = table[numbers[side]]
        if job.masked_is_outside and cells.masked is not None:
            codes[np.ma.getmaskarray(cells.masked[_face(cells, side)])] = MASKED
        faces[side] = Packed.of(codes)
    return faces, described[chosen], first_cell[chosen]


def _describe(job: Job, cells: Cells, components: Components, search: Search) -> Array:
    """A hole that is too large, or between two labels, stays open just as a reached one does."""
    parts = np.zeros(components.count, part_dtype(job))
    if search.starts.any():
        parts["reached"] = components.holding(search.starts)
    if job.size_limit is not None:
        parts["size"] = components.sizes()
        parts["reached"] |= parts["size"] > job.size_limit
    if job.wants_labels:
        parts["label"], variety = components.surroundings(cells.view)
        parts["has_label"] = variety > 0
        parts["reached"] |= variety > 1
    return parts


def _face(cells: Cells, side: Side) -> tuple[slice, ...]:
    axis, end = side
    shape = cells.grid.shape
    start = end % shape[axis]
    return tuple(slice(start, start + 1) if a == axis else slice(None) for a in range(len(shape)))


def _run_starts(flat: Array) -> Array:
    changes = np.ones(flat.size, bool)
    np.not_equal(flat[1:], flat[:-1], out=changes[1:])
    return np.flatnonzero(changes)
