"""The first pass: label a chunk, and keep only what its faces show of it."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from floodplane._chunked.pieces import whole
from floodplane._chunked.pieces.whole import WholePieces
from floodplane._chunked.tiling import Side
from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.facts import AROUND
from floodplane._engine.operation import ConnectedOperation, FloodOperation, PieceOperation
from floodplane._engine.pieces import Pieces
from floodplane._engine.seeds import starts_of
from floodplane._engine.spread import Search
from floodplane._types import Array, Value

# What a cell of a face is. A part is a piece of the chunk that lies on a face and is not
# known to be reached; part n has the code FIRST_PART + n.
CLOSED, MASKED, REACHED, FIRST_PART = range(4)


class Packed(NamedTuple):
    """An array that is stored as runs of equal items, if that is smaller."""

    shape: tuple[int, ...]
    items: Array
    lengths: Array | None

    @classmethod
    def of(cls, array: Array) -> "Packed":
        flat = array.flatten()
        starts = _run_starts(flat)
        lengths = narrowed(np.concatenate([starts[1:], [flat.size]]) - starts)
        if lengths.nbytes + len(starts) * flat.itemsize < flat.nbytes:
            return cls(array.shape, flat[starts], lengths)
        return cls(array.shape, flat, None)

    @property
    def nbytes(self) -> int:
        return self.items.nbytes + (0 if self.lengths is None else self.lengths.nbytes)

    def unpack(self) -> Array:
        flat = self.items if self.lengths is None else self.items.repeat(self.lengths)
        return flat.reshape(self.shape)


class Summary(NamedTuple):
    codes: list[dict[Side, Packed]]  # for each search
    values: dict[Side, Packed]  # with the channels first, if seams need them
    parts: Array  # of `part_dtype`
    entries: Array  # a cell of each part, as a flat index into (search, *chunk)
    open_count: int
    values_in: list[Value]
    whole: WholePieces


def part_dtype(operation: ConnectedOperation, dtype: np.dtype[np.generic]) -> np.dtype[np.void]:
    """Make the dtype of all that must be known of a set of parts to decide on it."""
    facts = [(fact.name, fact.dtype(dtype)) for fact in operation.facts]
    return np.dtype([("reached", bool), *facts])


def summarize(operation: ConnectedOperation, block: Block, sides: list[Side]) -> Summary:
    cells, dtype = block.cells, block.cells.array.dtype
    values_in = [] if operation.starts_from_values else operation.values_in(block)
    codes, parts, entries = [], [np.empty(0, part_dtype(operation, dtype))], [np.empty(0, np.int64)]
    open_count, inner = 0, parts[0]
    for number, search in enumerate(_searches(operation, block)):
        open_cells = search.selected(block.grid)
        open_count += open_cells.count()
        if sides or isinstance(operation, PieceOperation):
            pieces = Pieces(open_cells, search.links)
            described = _describe(operation, block, pieces, starts_of(block.grid, search.starts))
            masked = isinstance(operation, FloodOperation) and operation.masked_is_outside
            first_code = FIRST_PART + sum(map(len, parts))
            faces, chosen, first_cells = _code(cells, pieces, described, sides, first_code, masked)
            codes.append(faces)
            parts.append(described[chosen])
            if isinstance(operation, PieceOperation):
                inner = np.delete(described, chosen)
            entries.append(first_cells + number * math.prod(block.grid.shape))
    values = {}
    if AROUND in operation.facts or operation.link_tolerance(dtype) is not None:
        data = cells.data[None] if cells.channels is None else np.moveaxis(cells.data, -1, 0)
        values = {side: Packed.of(data[:, *_face(cells, side)]) for side in sides}
    all_parts = np.concatenate(parts, dtype=parts[0].dtype)
    all_entries, known = narrowed(np.concatenate(entries)), whole.of_chunk(operation, inner)
    return Summary(codes, values, all_parts, all_entries, open_count, values_in, known)


def _searches(operation: ConnectedOperation, block: Block) -> Iterable[Search]:
    if isinstance(operation, FloodOperation):
        return operation.searches(block)
    assert isinstance(operation, PieceOperation)
    solid, links = operation.foreground.select(block)
    return [Search(solid, BitMask(block.grid), links)]


def narrowed(counts: Array) -> Array:
    """Convert numbers from zero up to a dtype that is no wider than they need."""
    most = int(counts.max(initial=0))
    return counts.astype(np.min_scalar_type(most) if most < 2**32 else np.int64)


def _code(
    cells: Cells, pieces: Pieces, described: Array, sides: list[Side], first_code: int, masked: bool
) -> tuple[dict[Side, Packed], Array, Array]:
    """Find the codes on each face, the pieces that are parts, and a cell of each part."""
    shape = cells.grid.shape
    # Parts are numbered by their first cell on a face. That does not depend on the chunk's layout
    # in memory, so a summary that is computed again, after a worker's death, is the same.
    numbers = {}
    nowhere = math.prod(shape)
    first_cell = np.full(pieces.count + 1, nowhere)  # closed cells, at -1, take the last
    for side in sides:
        face = _face(cells, side)
        numbers[side] = pieces.on_face(*side)
        flat = numbers[side].reshape(-1)
        starts = _run_starts(flat)
        cell = list(np.unravel_index(starts, numbers[side].shape))
        cell[side[0]] += face[side[0]].start
        np.minimum.at(first_cell, flat[starts], np.ravel_multi_index(cell, shape))
    chosen = np.flatnonzero((first_cell[:-1] < nowhere) & ~described["reached"])
    chosen = chosen[np.argsort(first_cell[chosen])]

    table = np.full(pieces.count + 1, REACHED, np.min_scalar_type(first_code + len(chosen)))
    table[chosen] = first_code + np.arange(len(chosen))
    table[-1] = CLOSED
    faces = {}
    for side in sides:
        codes = table[numbers[side]]
        if masked:
            codes[cells.masked_in(_face(cells, side))] = MASKED
        faces[side] = Packed.of(codes)
    return faces, chosen, first_cell[chosen]


def _describe(
    operation: ConnectedOperation, block: Block, pieces: Pieces, starts: BitMask
) -> Array:
    parts = np.zeros(pieces.count, part_dtype(operation, block.cells.array.dtype))
    if starts:
        parts["reached"] = pieces.holding(starts)
    for fact in operation.facts:
        parts[fact.name] = fact.measure(block, pieces)
    return mark_kept(operation, parts)


def mark_kept(operation: ConnectedOperation, parts: Array) -> Array:
    """Mark as reached the parts that the operation keeps, so that no more is asked of them."""
    parts["reached"] |= operation.keeps(whole.columns(parts))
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
