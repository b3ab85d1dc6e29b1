"""Running a command on a Zarr store a block at a time, so that it never has to fit in memory."""

import contextlib
import math
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _formats as formats
from .._chunked.visiting import visit
from .._formats import atomic
from .._formats.base import FileError, FormatError, Raster, check_size, shape_text
from .._formats.zarr_store import Region, Store, Target, creating
from .job import Files, Grid
from .messages import hint, in_flags
from .progress import Progress
from .report import Report, bounding_box
from .schedulers import scheduler
from .stores import COMMANDS, Finish, Source, View

# A block is several of the store's chunks if they are small, and more if there would be many.
BLOCK_BYTES = 16 << 20
LARGEST_BLOCK_BYTES = 512 << 20
USUAL_BLOCKS = 1 << 15
MOST_BLOCKS = 1 << 20

# How many cells of a block count, and their bounds in the whole array.
Tally = tuple[int, list[tuple[int, int]]]


class _Reader:
    """A store as Dask reads it.

    The second pass wants a block for the answer and, at once and in the same thread, for the
    output. So each thread keeps its last block, which saves decoding it again.
    """

    _last: ClassVar[threading.local] = threading.local()

    def __init__(self, store: Store) -> None:
        self._store, self.token = store, uuid.uuid4().hex
        self.shape, self.dtype, self.ndim = store.array.shape, store.array.dtype, store.array.ndim

    def __getitem__(self, region: Region) -> NDArray[Any]:
        block = self.take(region)
        self._last.entry = (self.token, region), block
        return block

    def take(self, region: Region) -> NDArray[Any]:
        key, block = vars(self._last).pop("entry", (None, None))
        if key == (self.token, region):
            return np.asarray(block)
        del block
        return self._store.read(region)


@dataclass(frozen=True)
class _Deliver:
    """Writes a block of the output, and tallies it."""

    reader: _Reader
    view: View
    finish: Finish
    target: Target | None

    def __call__(self, region: Region, answer: NDArray[Any]) -> Tally:
        whole = region
        if (axis := self.view.channel_axis) is not None:
            whole = (*region[:axis], slice(0, self.reader.shape[axis]), *region[axis:])
        data, counted = self.finish(self.view(self.reader.take(whole)), answer)
        if self.target:
            self.target.write(whole if data.ndim == len(whole) else region, data)
        if not (cells := int(np.count_nonzero(counted))):
            return 0, []
        box = zip(region, bounding_box(counted), strict=True)
        return cells, [(piece.start + start, piece.start + stop) for piece, (start, stop) in box]


def stream(
    command: str,
    flags: dict[str, Any],
    files: Files,
    raster: Raster,
    grid: Grid,
    progress: Progress,
) -> tuple[Report, str]:
    """Do a command on a raster that only describes a store. Gives the report and its verb."""
    assert isinstance(raster.native, Store)
    reader = _Reader(raster.native)
    with formats.blaming(files.source):
        shape = _block_shape(raster, raster.native, files.max_bytes)
        meta = np.empty((0,) * reader.ndim, reader.dtype)
        blocks = da.from_array(reader, shape, f"read-{reader.token}", meta=meta)  # type: ignore[no-untyped-call]
        try:
            source = Source(raster, blocks, flags.get("above"))
            plan = COMMANDS[command](source, replace(grid, workers=None), flags)
        except (ValueError, IndexError, TypeError) as error:
            raise ValueError(in_flags(str(error))) from error
    result = raster.as_mask(np.broadcast_to(False, raster.shape)) if plan.gives_mask else raster

    with formats.blaming(files.output or files.source), contextlib.ExitStack() as stack:
        target = None
        if files.output:
            draft = stack.enter_context(atomic.replacing_folder(files.output))
            target = stack.enter_context(creating(result, draft))
        work = visit(plan.answer, _Deliver(reader, source.view, plan.finish, target))
        # Last in, so that no task is still writing when a failed draft is cleared away.
        compute = stack.enter_context(scheduler(flags["scheduler"], grid.workers, progress))
        try:
            tallies = compute(work)
        except ValueError as error:
            raise _about_input(files.source, raster, error) from error
    report = _report(tallies, raster, grid)
    if not report.cells:
        hint(plan.if_nothing)
    return report, plan.verb


def _block_shape(raster: Raster, store: Store, max_bytes: int) -> tuple[int, ...]:
    """Whole files of the store, so that no two tasks write to one, and whole cells."""
    whole, itemsize = raster.data.shape, raster.data.itemsize
    shape = list(store.array.shards or store.array.chunks)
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
    return tuple(shape)


def _about_input(path: Path, raster: Raster, error: ValueError) -> FileError:
    """The array functions' errors that depend on the data, in the words of the command line."""
    cause, _, advice = str(error).partition("; ")
    if "fill_label_holes" in advice:
        if raster.channel_axis is not None:  # its examples would be packed channels
            cause = cause.partition(", such as")[0]
        advice = (
            "say what to fill with (--value, or --labels), make a mask with --above, "
            "or name the right --background"
        )
    advice = in_flags(advice.replace("value=", "--value"))
    return FileError(path, f"{cause}; {advice}" if advice else cause)


def _report(tallies: Sequence[Tally], raster: Raster, grid: Grid) -> Report:
    cells = sum(count for count, _ in tallies)
    by_axis = zip(*(box for count, box in tallies if count), strict=True)
    box = [(min(start for start, _ in ends), max(stop for _, stop in ends)) for ends in by_axis]
    touches = bool(box) and any(
        box[axis][0] == 0 or box[axis][1] == raster.shape[axis] for axis in grid.border_axes
    )
    one = raster.measure(np.ones(1, bool)) if raster.measure else None
    return Report(cells, box or None, touches, one and one._replace(amount=one.amount * cells))
