"""An input that is read and written a block at a time, so that it never has to fit in memory."""

import contextlib
import copy
import itertools
import math
import threading
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self, TypeVar

import dask
import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks, slices_from_chunks

from floodplane._chunked.visiting import visit
from floodplane._cli.report import Tally
from floodplane._cli.schedulers import Scheduler
from floodplane._cli.source import Finish, Outputs, Source, first_passing
from floodplane._errors import shape_text
from floodplane._io import files
from floodplane._io.errors import FormatError, check_size
from floodplane._raster.raster import Raster, Target
from floodplane._types import Array, Box, Index, Mask

Visitor = Callable[[Box, Array], tuple[Tally, Any]]
S = TypeVar("S", bound="StreamedSource")

# A block is several of the file's chunks if they are small, and more if there would be many.
BLOCK_BYTES = 16 << 20
LARGEST_BLOCK_BYTES = 512 << 20
USUAL_BLOCKS = 1 << 15
MOST_BLOCKS = 1 << 20

# A task wants its block for each prepared array and for the output, all at once and in one thread.
# So each thread keeps its last block, which saves decoding it again.
_last = threading.local()


@dataclass(frozen=True)
class _Reader:
    raster: Raster
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def read(self, box: Box, keep: bool) -> Raster:
        key, block = vars(_last).pop("entry", (None, None))
        if key != (self.token, box):
            del block
            block = self.raster.cropped(box)
        if keep:
            _last.entry = (self.token, box), block
        return block  # type: ignore[no-any-return]


class _Prepared:
    """An array, as Dask reads one."""

    def __init__(self, reader: _Reader, prepare: Callable[[Raster], Array], meta: Array) -> None:
        self._reader, self._prepare, self._axes = reader, prepare, len(reader.raster.shape)
        self.shape = reader.raster.shape + meta.shape[self._axes :]
        self.dtype, self.ndim = meta.dtype, meta.ndim

    def __getitem__(self, box: Box) -> Array:
        return self._prepare(self._reader.read(box[: self._axes], keep=True))


class StreamedSource(Source):
    def __init__(self, raster: Raster, max_bytes: int, scheduler: Scheduler) -> None:
        super().__init__(raster)
        self._max_bytes, self._scheduler = max_bytes, scheduler
        self._reader, self._sides = _Reader(raster), _block_shape(raster, max_bytes)

    @property
    def threads(self) -> int | None:
        return self._scheduler.threads

    def as_a(self, kind: type[S]) -> S:
        return kind(self.raster, self._max_bytes, self._scheduler)

    def of(self, raster: Raster) -> Self:
        source = type(self)(raster, self._max_bytes, self._scheduler)
        if raster.origin and raster.origin.maps:
            # Strips that were cut again into tiles would wait in memory by the row.
            source._sides = self._sides[-len(raster.shape) :]
        return source

    def viewed(self, view: Callable[[Raster], Raster]) -> Source:
        source = copy.copy(self)  # so that the blocks stay the same
        source.raster = self.raster.viewed(view)
        source._reader = _Reader(source.raster)
        return source

    def each(self, prepare: Callable[[Raster], Array]) -> Any:
        meta = prepare(self.raster.shrunk())
        chunks = self._sides + meta.shape[len(self._sides) :]
        prepared, name = _Prepared(self._reader, prepare, meta), f"read-{uuid.uuid4().hex}"
        return da.from_array(prepared, chunks, name, asarray=False, meta=meta)  # type: ignore[no-untyped-call]

    def find(self, test: Callable[[Raster], Mask]) -> Raster | None:
        boxes = iter(slices_from_chunks(normalize_chunks(self._sides, self.raster.shape)))  # type: ignore[no-untyped-call]
        look = dask.delayed(partial(_look, self._reader, test), pure=False)  # type: ignore[attr-defined]
        for power in itertools.count():
            if not (batch := [look(box) for box in itertools.islice(boxes, 4**power)]):
                break
            if cells := self._scheduler.compute(dask.delayed(_those_found)(batch)):  # type: ignore[attr-defined]
                return cells[0]  # type: ignore[no-any-return]
        return None

    def computed(self, work: Any) -> Any:
        return self._scheduler.compute(work)

    def finish(self, answer: Any, finish: Finish, outputs: Outputs) -> Sequence[tuple[Tally, Any]]:
        nothing = self.raster.shrunk()
        like = finish(nothing, np.empty(nothing.shape, answer.dtype))
        with contextlib.ExitStack() as stack:
            targets = [
                stack.enter_context(
                    files.creating(kind.stretched(outputs.shape), path, outputs.drafts)
                )
                if path and kind
                else None
                for kind, path in ((like.result, outputs.result), (like.depth, outputs.depth))
            ]
            parts = self._visit(answer, partial(_finish, self._reader, finish, targets), targets[0])
            if outputs.result and self.raster.origin and self.raster.origin.maps:
                self._scheduler.progress.begin("writing")
            return parts

    def _visit(
        self, answer: Any, visitor: Visitor, result: Target | None
    ) -> Sequence[tuple[Tally, Any]]:
        return self._scheduler.compute(visit(answer, visitor))  # type: ignore[no-any-return]


def _look(reader: _Reader, test: Callable[[Raster], Mask], box: Box) -> Raster | None:
    return first_passing(reader.read(box, keep=False), test)


def _those_found(cells: list[Raster | None]) -> list[Raster]:
    return list(filter(None, cells))


def _finish(
    reader: _Reader, finish: Finish, targets: list[Target | None], box: Box, answer: Array
) -> tuple[Tally, Any]:
    block = reader.read(box, keep=False)
    finished = finish(block, answer)
    for target, part in zip(targets, (finished.result, finished.depth), strict=True):
        if target and part:
            target.write(part.with_channels(part.box), part.data)
    return Tally.of(finished.cells, block), finished.remark


def _block_shape(raster: Raster, max_bytes: int) -> Index:
    """Whole chunks of the file, so that no two tasks write to one, without the channel axis."""
    assert raster.blocks is not None
    whole, itemsize = raster.data.shape, raster.data.itemsize
    shape = list(raster.blocks.chunks)
    check_size(shape, itemsize, max_bytes)
    if raster.channel_axis is not None:
        shape[raster.channel_axis] = whole[raster.channel_axis]
    while True:
        shape = list(map(min, shape, whole))
        size = math.prod(shape) * itemsize
        blocks = math.prod(-(-length // side) for length, side in zip(whole, shape, strict=True))
        short = [axis for axis, side in enumerate(shape) if side < whole[axis]]
        if not short or 2 * size > (BLOCK_BYTES if blocks <= USUAL_BLOCKS else LARGEST_BLOCK_BYTES):
            break
        shape[min(short, key=lambda axis: (axis in raster.separate_axes, shape[axis]))] *= 2
    if blocks > MOST_BLOCKS:
        raise FormatError(f"its {shape_text(whole)} cells are more than one run can schedule")
    return raster.without_channels(tuple(shape))
