"""A flood from listed seeds that reads only the chunks that it reaches. It needs no Dask.

A chunk is labelled once, when the flood first comes up to it. From then on the flood moves between
the parts on the chunks' faces, so a region that comes back to a chunk many times costs little more.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from floodplane._chunked.lazy import cut
from floodplane._chunked.method import Chunk, Frame
from floodplane._chunked.pieces import FloodMethod, Outcome
from floodplane._chunked.pieces.faces import FIRST_PART, REACHED, Summary
from floodplane._chunked.pieces.seams import Seam, touching
from floodplane._chunked.schedulers import mapped
from floodplane._chunked.tiling import ChunkIndex, Step, Tiling
from floodplane._engine.arguments import as_dask
from floodplane._engine.bitmask import BitMask
from floodplane._engine.cells import LazyCells
from floodplane._engine.facts import COUNT
from floodplane._engine.grid import Border, grid_of
from floodplane._engine.numbers import sorted_set
from floodplane._engine.operation import FloodOperation
from floodplane._engine.region import Region, check_leak, no_region
from floodplane._engine.seeds import Listed
from floodplane._types import Array, Box, Index, Mask

T = TypeVar("T")

# An array that is stored in one piece is read in cubes of about this many cells.
PLAIN_CHUNK_CELLS = 1 << 18


class _Known(NamedTuple):
    """A chunk that has been read. Its masks have an entry for each code on its faces."""

    summary: Summary
    reached: Mask
    exits: list[tuple[Step, ChunkIndex, Mask]]  # the codes that lie next to each neighbour


class Frontier:
    def __init__(
        self,
        operation: FloodOperation,
        cells: LazyCells,
        starts: Index | Listed,
        arrays: Mapping[str, Any],
    ) -> None:
        self._arrays = {name: _decided(a) for name, a in {**arrays, "image": cells.source}.items()}
        self._tiling = Tiling(_chunks_of(cells), cells.grid)
        self._frame = Frame(
            self._tiling, cells.source.dtype, cells.channel_axis, cells.channels, 1, Border(())
        )
        self._threads = cells.workers
        listed = starts.indices if isinstance(starts, Listed) else np.array([starts], np.int64)
        self._listed, self._no_seeds = self._tiling.distribute(listed), listed[:0]
        self._method = method = FloodMethod(self._frame, operation)
        if method.reads_starts_first:
            values = self.each(lambda place: method.values_in(self._read(place)), self._listed)
            self._method = method.with_values(*values)
        self.counts = self._tiling.counts
        self.nbytes = 0  # of what is kept of the chunks that were read
        self._known: dict[ChunkIndex, _Known] = {}
        self._links: dict[tuple[ChunkIndex, Step], tuple[Array, Array]] = {}

    def each(self, work: Callable[[ChunkIndex], T], places: Iterable[ChunkIndex]) -> Iterator[T]:
        """Apply a function to some chunks, on threads."""
        return mapped(work, list(places), self._threads)

    def spread(self, max_size: int | None = None) -> Iterator[int]:
        """Follow the flood, and before each step give how many chunks it will then have read."""
        sized = replace(self._method.operation, facts=(COUNT,))  # type: ignore[type-var]
        method, cells = replace(self._method, operation=sized), 0
        fresh = {place: np.array([REACHED]) for place in self._listed}
        wanted = set(fresh)
        while fresh:
            unread = sorted(wanted - self._known.keys())
            yield len(self._known) + len(unread)
            summaries = self.each(lambda place: method.summarize(self._read(place)), unread)
            self._known |= {p: self._know(p, s) for p, s in zip(unread, summaries, strict=True)}
            crossings = [
                (place, step, beyond, codes)
                for place, codes in fresh.items()
                for step, beyond, is_next in self._known[place].exits
                if is_next[codes].any()
            ]
            wanted = {beyond for _, _, beyond, _ in crossings}
            if wanted <= self._known.keys():
                fresh = self._cross(crossings)
                for place, codes in fresh.items():
                    summary = self._known[place].summary
                    # Searches may overlap, so this is the least that the region can have.
                    cells += summary.parts["count"][codes - FIRST_PART].sum() // len(summary.codes)
                check_leak(cells, max_size)

    def places(self) -> list[ChunkIndex]:
        """Return the chunks that the region may be in."""
        known = self._known.items()
        return [at for at, each in known if at in self._listed or each.reached[FIRST_PART:].any()]

    def box(self, place: ChunkIndex) -> Box:
        return self._tiling.box(place)

    def part(self, place: ChunkIndex) -> tuple[Box, Mask]:
        """Return a chunk's box, and the region within it."""
        summary, reached, _ = self._known[place]
        entries, nothing = summary.entries[reached[FIRST_PART:]], np.empty(0, np.int64)
        outcome = Outcome(entries, nothing, nothing, summary.open_count, 0)
        return self._tiling.box(place), self._method.finish(self._read(place), outcome)

    def region(self, max_size: int | None) -> Region:
        ndim = len(self.counts)

        def cropped(place: ChunkIndex) -> tuple[Array, Mask]:
            box, mask = self.part(place)
            if not (cells := BitMask.of(grid_of(mask), mask)):
                return np.zeros(ndim, int), mask[:0]
            inner = cells.cropped()
            return np.add([s.start for s in box], [s.start for s in inner.slices]), inner.mask

        for _ in self.spread(max_size):
            pass
        parts = [part for part in self.each(cropped, self.places()) if part[1].size]
        check_leak(cells := sum(int(np.count_nonzero(mask)) for _, mask in parts), max_size)
        if not cells:
            return no_region(ndim)
        starts = np.min([corner for corner, _ in parts], axis=0)
        stops = np.max([corner + mask.shape for corner, mask in parts], axis=0)
        whole = np.zeros(stops - starts, bool)
        while parts:
            corner, mask = parts.pop()
            whole[*map(slice, corner - starts, corner - starts + mask.shape)] = mask
        return Region(tuple(map(slice, starts.tolist(), stops.tolist())), whole, cells)

    def _know(self, place: ChunkIndex, summary: Summary) -> _Known:
        reached = np.zeros(FIRST_PART + len(summary.parts), bool)
        reached[REACHED] = True
        exits = [(s, beyond, touching(summary, s)) for s, beyond in self._tiling.neighbors(place)]
        faces = [face for each in (*summary.codes, summary.values) for face in each.values()]
        self.nbytes += sum(face.nbytes for face in faces) + summary.parts.nbytes
        return _Known(summary, reached, exits)

    def _cross(
        self, crossings: list[tuple[ChunkIndex, Step, ChunkIndex, Array]]
    ) -> dict[ChunkIndex, Array]:
        """Mark the parts that some codes lead to across seams. Gives those that are new."""
        entered = defaultdict(list)
        for place, step, beyond, codes in crossings:
            if (place, step) not in self._links:
                self._links[place, step] = self._link(place, step, beyond)
            sources, targets = self._links[place, step]
            first = np.searchsorted(sources, codes)
            counts = np.searchsorted(sources, codes, "right") - first
            before = np.cumsum(counts) - counts
            found = targets[np.repeat(first - before, counts) + np.arange(counts.sum())]
            reached = self._known[beyond].reached
            if len(found := np.unique(found[~reached[found]])):
                reached[found] = True
                entered[beyond].append(found)
        return {place: np.concatenate(codes) for place, codes in entered.items()}

    def _link(self, place: ChunkIndex, step: Step, beyond: ChunkIndex) -> tuple[Array, Array]:
        """List a chunk's codes in order, beside the next chunk's parts that each is joined to."""
        back = tuple(-move for move in step)
        seam = Seam(self._tiling, back, self._known[beyond].summary, self._known[place].summary)
        meetings = seam.meetings(self._method.operation.link_tolerance(self._frame.dtype), False)
        pairs = [own.astype(np.int64) << 32 | theirs for theirs, own, *_ in meetings]
        links = sorted_set(np.concatenate([np.empty(0, np.int64), *pairs]))
        return links >> 32, links & 0xFFFFFFFF

    def _read(self, place: ChunkIndex) -> Chunk:
        box, axis, parts = self._tiling.box(place), self._frame.channel_axis, {}
        for name, array in self._arrays.items():
            has_channels = len(array.shape) > len(box)
            part = array[(*box[:axis], slice(None), *box[axis:]) if has_channels else box]
            parts[name] = part if as_dask(name, part) is None else part.compute()
        return Chunk(place, self._listed.get(place, self._no_seeds), parts)


def _decided(array: Any) -> Any:
    """If it is a lazy result, its first pass is made now, and not again for each chunk."""
    if as_dask("the image", array) is None:
        return array
    from floodplane._chunked.reading import with_decisions

    return with_decisions(array)


def _chunks_of(cells: LazyCells) -> tuple[tuple[int, ...], ...]:
    """List the sizes of the chunks along each axis but the channels', as Dask does."""
    shape = cells.source.shape
    given = cells.source.chunks or [round(PLAIN_CHUNK_CELLS ** (1 / len(shape)))] * len(shape)
    listed = (
        cut((length,), (side,))[0] if isinstance(side, int) else side
        for axis, (length, side) in enumerate(zip(shape, given, strict=True))
        if axis != cells.channel_axis
    )
    return tuple(tuple(filter(None, sizes)) for sizes in listed)
