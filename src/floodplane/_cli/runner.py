"""What every file command does around its own work: check, read, write and report."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from floodplane._cli.flags import take
from floodplane._cli.messages import count, in_flags, say
from floodplane._cli.progress import Progress
from floodplane._cli.report import Report, Tally
from floodplane._cli.source import Finish, Finished, Source
from floodplane._io import files
from floodplane._io.errors import STDIO, blaming, note, shape_text
from floodplane._io.raster import Raster
from floodplane._io.registry import format_of


@dataclass(frozen=True)
class FileFlags:
    source: Path
    output: Path | None
    as_json: bool
    preview: Path | None = None
    channel_axis: int | None = None
    max_bytes: int = files.MAX_BYTES
    scheduler: str | None = None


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
    """One run of a command on one input."""

    flags: FileFlags
    source: Source
    grid: GridFlags
    progress: Progress
    report: Report | None = None

    def deliver(self, source: Source, answer: Any, finish: Finish, verb: str) -> Report:
        """Finish each block of the input, or of a view of it, and write the result."""
        parts = source.finish(answer, finish, self.flags.output, self._before_writing)
        raster, tally = source.raster, Tally.sum(tally for tally, _ in parts)
        if raster.scale and tally.cells:
            raster.scale.note_distortion(tally.box)
        touches = tally.touches(raster.shape, self.grid.border_axes)
        self.report = Report(verb, tally, touches, raster.scale, [remark for _, remark in parts])
        return self.report

    def _before_writing(self, finished: Finished) -> None:
        """Only for a loaded file."""
        before, after = self.source.raster, finished.result
        if before.colors and after.colors and str(before.colors) != str(after.colors):
            lost = before.icc_profile and not after.icc_profile
            note(
                f"the picture was widened from {before.colors} to {after.colors} "
                f"to hold the result{', and its grey ICC profile was dropped' if lost else ''}"
            )
        # The preview goes first, so that after any failure the output is still as it was.
        if self.flags.preview:
            from floodplane._cli.preview import draw

            self.progress.begin("drawing")
            files.write(draw(before, finished.cells), self.flags.preview)
        if self.flags.output == STDIO:
            self.progress.__exit__()
        elif self.flags.output:
            self.progress.begin("writing")


@contextlib.contextmanager
def running(
    given: dict[str, Any], in_blocks: bool = True, alphabet: str | None = None
) -> Iterator[Job]:
    """Open the input for a command, which must `deliver`, and then report.

    The command raises `ValueError` for what cannot be done to this input.
    """
    flags = take(FileFlags, given)
    flags = replace(flags, output=_choose_output(flags, is_board=alphabet is not None))
    path, output = flags.source, flags.output
    raster = files.describe(path, output) if in_blocks and not flags.preview else None
    if flags.scheduler is not None and raster is None and path.exists():
        raise click.UsageError(
            "--scheduler is for work from Zarr to Zarr, without --preview, --gap or --antialias"
        )
    stages = 1 if raster else (path != STDIO) + 1 + bool(output) + bool(flags.preview)
    with Progress(stages) as progress, blaming(path):
        if raster is None:
            if path != STDIO:  # the bar would draw over a grid that is being typed
                progress.begin("reading")
            raster = files.read(path, flags.max_bytes, alphabet=alphabet)
        progress.begin("working")
        raster = _with_channels(raster, flags.channel_axis)
        grid = _settle_grid(take(GridFlags, given), raster)
        source = Source(raster)
        if raster.blocks:
            source = _streamed(raster, flags, grid.workers, progress)
            grid = replace(grid, workers=None)  # the threads take a block each
        job = Job(flags, source, grid, progress)
        try:
            yield job
        except (ValueError, IndexError, TypeError) as error:
            raise ValueError(in_flags(error)) from error
    assert job.report is not None
    if flags.as_json:
        with blaming(Path("standard output")):
            click.echo(job.report.to_json())
    unwritten = "" if alphabet else "; without -o, no result is written"
    say(str(job.report) + {None: unwritten, STDIO: ""}.get(output, f"; wrote {output}"))


def _streamed(raster: Raster, flags: FileFlags, threads: int | None, progress: Progress) -> Source:
    try:
        from floodplane._cli.schedulers import Scheduler
        from floodplane._cli.streaming import StreamedSource
    except ModuleNotFoundError as error:
        assert raster.origin is not None
        raise raster.origin.lacking(error) from error
    scheduler = Scheduler(flags.scheduler, threads, progress, flags.source)
    return StreamedSource.of(raster, flags.max_bytes, scheduler)


def _choose_output(flags: FileFlags, is_board: bool) -> Path | None:
    output, preview = flags.output, flags.preview
    if output == STDIO and flags.as_json:
        raise click.UsageError("--json needs standard output to itself; give -o a file's name")
    if output is None and not flags.as_json:
        with blaming(flags.source):
            if is_board or format_of(flags.source).printable:
                output = STDIO
            elif not preview:
                raise click.UsageError("give -o OUT, or --json or --preview to only look")
    if output:
        files.check_output(output)
        read, written = (Path(os.path.realpath(path)) for path in (flags.source, output))
        if (read.is_dir() or written.is_dir()) and (
            read.is_relative_to(written) or written.is_relative_to(read)
        ):
            raise click.UsageError(f"-o {output} would change the input's store; name another")
    if preview:
        if preview.suffix.lower() != ".png":
            raise click.UsageError(f"--preview {preview}: its name must end in .png")
        if any(
            os.path.realpath(preview) == os.path.realpath(p) for p in (flags.source, output) if p
        ):
            raise click.UsageError(f"--preview {preview} would overwrite the input or the output")
        files.check_output(preview)
    return output


def _with_channels(raster: Raster, axis: int | None) -> Raster:
    if axis is None:
        return raster
    ndim = raster.data.ndim
    if not -ndim <= axis < ndim or ndim < 2:
        raise ValueError(
            f"--channel-axis {axis} does not fit its {shape_text(raster.data.shape)} cells"
        )
    axis %= ndim
    if raster.channel_axis is None:
        if raster.colors and raster.colors.palette is not None:
            raise ValueError("its colours come from a palette; leave out --channel-axis")
        if ndim == 2 and raster.origin and raster.origin.flat:
            raise ValueError("it has one channel; leave out --channel-axis")
        in_space = axis not in raster.separate_axes and raster.scale is not None
        return replace(
            raster, channel_axis=axis, colors=None, scale=None if in_space else raster.scale
        )
    if axis != raster.channel_axis % ndim:
        raise ValueError(
            f"its channels are axis {raster.channel_axis % ndim}; leave out --channel-axis"
        )
    return raster


def _settle_grid(grid: GridFlags, raster: Raster) -> GridFlags:
    """Spell out the axes. Unless told otherwise, the volumes of a series stand alone."""
    ndim = len(raster.shape)

    def checked(axes: tuple[int, ...], flag: str) -> tuple[int, ...]:
        if not all(-ndim <= axis < ndim for axis in axes):
            raise ValueError(f"{flag} counts from 0 to {ndim - 1} in {count(ndim, 'dimension')}")
        return tuple(axis % ndim for axis in axes)

    axes = grid.axes or tuple(axis for axis in range(ndim) if axis not in raster.series_axes)
    return replace(grid, axes=checked(axes, "--axes"), wrap=checked(grid.wrap or (), "--wrap"))
