"""One run of a command on one input: what the command is given, and how it hands in its result."""

import csv
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from floodplane._cli.channels import Channels
from floodplane._cli.flag_types import Size
from floodplane._cli.messages import hint
from floodplane._cli.progress import Progress
from floodplane._cli.report import Report, Tally
from floodplane._cli.samples import as_bools
from floodplane._cli.source import Finish, Finished, Outputs, Source
from floodplane._errors import note
from floodplane._io import files
from floodplane._io.errors import STDIO, blaming
from floodplane._io.registry import TEXT
from floodplane._raster.raster import Raster
from floodplane._types import Array


@dataclass(frozen=True)
class FileFlags:
    source: Path
    output: Path | None
    as_json: bool
    preview: Path | None = None
    depth: Path | None = None
    table: Path | None = None
    channel_axis: int | None = None
    channel: int | None = None
    each_channel: bool = False
    nodata: str | None = None
    above: tuple[float, ...] | None = None
    below: tuple[float, ...] | None = None
    title_lines: int | None = None
    match_case: bool = False
    max_bytes: int = files.MAX_BYTES
    scheduler: str | None = None

    def read(self, path: Path, lazily: bool, **text_options: object) -> Raster:
        """Load an input, unmapped if it is an output too: Windows cannot replace a mapped file."""
        raster = files.read(path, self.max_bytes, lazily, **text_options)
        outputs = (self.output, self.depth)
        if isinstance(raster.data.base, np.memmap) and any(
            output and output.exists() and output.samefile(path) for output in outputs
        ):
            return replace(raster, data=raster.data.copy(order="K"))
        return raster


@dataclass(frozen=True)
class GridFlags:
    connectivity: int | str = 1
    axes: tuple[int, ...] = ()
    wrap: tuple[int, ...] = ()
    workers: int | None = None

    @property
    def keywords(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def border_axes(self) -> tuple[int, ...]:
        return tuple(axis for axis in self.axes if axis not in self.wrap)


@dataclass
class Job:
    flags: FileFlags
    source: Source
    """The input, after the flags that choose a channel or make a mask of it."""
    grid: GridFlags
    channels: Channels
    progress: Progress
    drafts: ExitStack
    """What has been written. It replaces the old files only once the command has ended well."""
    report: Report | None = None

    def in_cells(self, size: Size | None) -> int | None:
        return None if size is None else size.in_cells(self.source.raster.scale)

    def read_beside(self, path: Path, flag: str, prepare: Callable[[Raster], Array]) -> Any:
        """As `Source.each`, of a second file, which must lie on the input's grid."""
        own = self.channels.whole
        other = files.describe(path, None) if own.blocks else None
        other = other or self.flags.read(path, lazily=bool(own.blocks))
        if not own.has_grid_of(other):
            raise ValueError(
                f"{flag} {path} lies on another grid: it has {other.grid_text()}, and the input "
                f"has {own.grid_text()}; resample it onto the input's grid"
            )
        source = self.source.of(other) if other.blocks else Source(other)
        with blaming(path):
            cells = source.each(prepare)
        return (
            np.broadcast_to(cells, self.source.raster.shape) if self.channels.are_stacked else cells
        )

    def read_mask(self, path: Path, flag: str) -> Any:
        return self.read_beside(path, flag, as_bools)

    def write_table(self, columns: Mapping[str, Any]) -> None:
        """To `--table`."""
        assert self.flags.table is not None
        draft = self.drafts.enter_context(files.replacing(self.flags.table, TEXT))
        with blaming(self.flags.table), draft.open("w", encoding="utf-8", newline="") as file:
            rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
            csv.writer(file).writerows([list(columns), *rows])

    def deliver(self, source: Source, answer: Any, finish: Finish, verb: str) -> Report:
        """Finish each block of the input, or of a view of it, and write the result."""
        flags, together, raster = self.flags, self.channels.together, source.raster

        def for_the_file(block: Raster, part: Array) -> Finished:
            done = finish(block, part)
            return done._replace(
                result=together(done.result), depth=done.depth and together(done.depth)
            )

        shape = self.channels.whole.shape
        outputs = Outputs(flags.output, flags.depth, shape, self._before_writing, self.drafts)
        parts = source.finish(answer, for_the_file, outputs)
        tally = Tally.sum(tally for tally, _ in parts)
        if raster.scale and tally.cells:
            raster.scale.note_distortion(tally.box)
        if not tally.cells and (flags.above or flags.below):
            self._advise_on_threshold()
        touches = tally.touches(raster.shape, self.grid.border_axes)
        self.report = Report(verb, tally, touches, raster.scale, [remark for _, remark in parts])
        return self.report

    def _advise_on_threshold(self) -> None:
        if self.source.find(lambda block: block.data > 0):
            return
        sides = [name for name in ("above", "below") if getattr(self.flags, name)]
        levels = " and ".join(f"{side} the level of --{side}" for side in sides)
        if self.channels.whole.channel_axis is None or self.channels.are_apart:
            hint(f"no cell is {levels}, so the mask is empty")
        else:
            hint(f"no cell is {levels} in all its channels; try --each-channel, or --channel C")

    def _before_writing(self, finished: Finished) -> None:
        before, after = self.channels.whole, finished.result
        if before.colors and after.colors and str(before.colors) != str(after.colors):
            lost = before.icc_profile and not after.icc_profile
            note(
                f"the picture was widened from {before.colors} to {after.colors} "
                f"to hold the result{', and its grey ICC profile was dropped' if lost else ''}"
            )
        if self.flags.preview:
            from floodplane._cli.preview import draw

            self.progress.begin("drawing")
            shown = self.channels.apart(before) if self.channels.are_apart else before
            files.write(draw(shown, finished.cells, finished.tint), self.flags.preview, self.drafts)
        if self.flags.output == STDIO:
            self.progress.close()
            self.drafts.close()  # a reader such as `head` may end the run early
        elif self.flags.output:
            self.progress.begin("writing")
