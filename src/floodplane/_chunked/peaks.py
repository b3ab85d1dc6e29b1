"""Numbering peaks in the C order of their first cells, as in memory.

Each chunk lists the first cells of the peaks that it sees. Those are sorted in one place, and each
chunk gets its peaks' numbers back. For `extrema` a chunk sees only itself, and the faces then tell
which of its peaks go on in the next chunk, and which have higher ground there. For `split` it
sees all of its pieces, so its peaks are true ones, which other chunks may list too.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from floodplane._chunked import windows
from floodplane._chunked.gathering import Gathering
from floodplane._chunked.method import CHANGED_CHUNK, Chunk
from floodplane._chunked.pieces.faces import narrowed
from floodplane._chunked.tiling import ChunkIndex, Side, sides_of
from floodplane._engine import basins
from floodplane._engine.block import Block
from floodplane._engine.pieces import Pieces, c_strides, roots_of
from floodplane._types import Array, DType

# What a cell of a face is. The chunk's peak n has the code FIRST_PEAK + n.
WALL, SLOPE, FIRST_PEAK = range(3)

# In place of a first cell: what is linked to this is no peak.
NO_PEAK = -1


class Peaks(NamedTuple):
    firsts: Array
    """The first cell of each, as a flat index into the whole array."""
    links: Array = np.empty((2, 0), np.int64)
    """Two rows of first cells, whose peaks are parts of one flat."""


class Face(NamedTuple):
    codes: Array
    heights: Array


Numbers = dict[ChunkIndex, Array]


@dataclass(frozen=True)
class Numbering(Gathering[Peaks, Numbers]):
    dtype: DType

    def decide(self, pending: dict[ChunkIndex, Peaks]) -> tuple[Self, Numbers]:
        firsts = np.concatenate([[NO_PEAK], *(own.firsts for own in pending.values())])
        order = np.argsort(firsts, kind="stable")
        firsts = firsts[order]
        links = firsts.searchsorted(np.hstack([own.links for own in pending.values()]))
        linked, ends = np.unique(links.reshape(-1), return_inverse=True)
        roots = linked[roots_of(len(linked), *ends.reshape(2, -1))]
        is_new = np.append(False, firsts[1:] != firsts[:-1])
        is_new[linked[linked != roots]] = False
        rising = np.cumsum(is_new, dtype=self.dtype)
        rising[linked] = rising[roots]
        numbers = np.empty_like(rising)
        numbers[order] = rising
        stops = np.cumsum([len(own.firsts) for own in pending.values()])
        return self, dict(zip(pending, np.split(numbers[1:], stops[:-1]), strict=True))

    def outcome(self, kept: ChunkIndex, decision: Numbers) -> Array:
        return decision[kept]


@dataclass(frozen=True)
class PeakMethod(Numbering):
    """Labels the flats that have no higher neighbour."""

    def summarize(self, chunk: Chunk) -> tuple[Array, dict[Side, Face]]:
        block, peaks = self._peaks(chunk)
        strides = c_strides(block.whole_shape)
        faces = {
            side: _face(block, peaks, side) for side in self.frame.tiling.inner_faces(chunk.place)
        }
        return peaks.least(strides) + np.dot(block.origin, strides), faces

    def join(  # type: ignore[override]
        self, place: ChunkIndex, summaries: Mapping[ChunkIndex, tuple[Array, dict[Side, Face]]]
    ) -> tuple[dict[ChunkIndex, Peaks], ChunkIndex]:
        (firsts, faces), tiling = summaries[place], self.frame.tiling
        links = [np.empty((2, 0), np.int64)]
        for step, beyond in tiling.neighbors(place):
            (near, far), (other_firsts, other_faces) = sides_of(step), summaries[beyond]
            own, other = faces[near], other_faces[far]
            for here, there in tiling.contacts(step):
                touch = (own.codes[here] >= FIRST_PEAK) & (other.codes[there] != WALL)
                touch &= other.heights[there] >= own.heights[here]
                mine, theirs = own.codes[here][touch], other.codes[there][touch]
                goes_on = other.heights[there][touch] == own.heights[here][touch]
                goes_on &= theirs >= FIRST_PEAK
                pairs = np.full((2, len(mine)), NO_PEAK, np.int64)
                pairs[0] = firsts[mine - FIRST_PEAK]
                pairs[1, goes_on] = other_firsts[theirs[goes_on] - FIRST_PEAK]
                # A wide flat gives the same link again and again.
                links.append(pairs[:, np.diff(pairs, prepend=NO_PEAK).any(axis=0)])
        return {place: Peaks(firsts, np.hstack(links))}, place

    def finish(self, chunk: Chunk, outcome: Array) -> Array:
        block, peaks = self._peaks(chunk)
        if peaks.count != len(outcome):
            raise ValueError(CHANGED_CHUNK)
        return peaks.write(outcome, block.zeros(self.dtype), is_zeroed=True)

    def _peaks(self, chunk: Chunk) -> tuple[Block, Pieces]:
        block = self.frame.block(chunk)
        peaks = Pieces(basins.find_peaks(block.cells.array, basins.passable_cells(block)))
        peaks.sort()
        return block, peaks


def _face(block: Block, peaks: Pieces, side: Side) -> Face:
    axis, end = side
    box = (*[slice(None)] * axis, slice(end, end + 1 or None))
    codes = narrowed(peaks.on_face(axis, end) + FIRST_PEAK)  # the other cells, at -1, are slopes
    codes[block.cells.masked_in(box)] = WALL
    if "where" in block.arrays:
        codes[~block.arrays["where"][box]] = WALL
    return Face(codes, block.cells.array[box].copy())


@dataclass(frozen=True)
class GrowthMethod(Numbering):
    """Grows the peaks of each piece, in chunks that are read `windows.with_neighbors`."""

    operation: basins.PeakGrowth

    def summarize(self, chunk: Chunk) -> Peaks:
        block, _ = windows.read(self.frame, self.operation, chunk)
        labels = self.operation.peaks(block)
        index = np.unravel_index(np.flatnonzero(labels != 0), labels.shape)
        # Where an axis wraps, the first cell in the window need not be the first in the array.
        in_array = [each + start for each, start in zip(index, block.origin, strict=True)]
        cells = np.ravel_multi_index(in_array, block.whole_shape, "wrap")
        numbers = labels[index]
        firsts = np.full(numbers.max(initial=0), np.iinfo(np.int64).max)
        np.minimum.at(firsts, numbers - 1, cells)
        return Peaks(firsts)

    def finish(self, chunk: Chunk, outcome: Array) -> Array:
        def renumbered(numbers: Array) -> Array:
            if len(numbers) != len(outcome):
                raise ValueError(CHANGED_CHUNK)
            return np.asarray(outcome[numbers - 1])

        block, inner = windows.read(self.frame, self.operation, chunk)
        return self.operation.grown(block, renumbered)[inner].astype(self.dtype)
