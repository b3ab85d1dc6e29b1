"""What every file command does before its own work: check the flags and open the input."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from floodplane._cli import masks
from floodplane._cli.channels import Channels, with_channel_axis
from floodplane._cli.flags import take
from floodplane._cli.job import FileFlags, GridFlags, Job
from floodplane._cli.messages import count, in_flags
from floodplane._cli.progress import Progress
from floodplane._cli.source import Source
from floodplane._io import files
from floodplane._io.errors import STDIO, blaming
from floodplane._io.raster import Raster
from floodplane._io.registry import format_of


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
    raster = None
    if in_blocks and not flags.preview:
        raster = files.describe(path, output)
        raster = raster and (files.describe(path, flags.depth) if flags.depth else raster)
    if flags.scheduler is not None and raster is None and path.exists():
        raise click.UsageError(
            "--scheduler is for work from Zarr to Zarr, without --preview, --gap or --antialias"
        )
    stages = 1 if raster else (path != STDIO) + 1 + bool(output) + bool(flags.preview)
    with Progress(stages, given.get("quiet", False)) as progress, blaming(path):
        if raster is None:
            if path != STDIO:  # the bar would draw over a grid that is being typed
                progress.begin("reading")
            text = {"title_lines": flags.title_lines, "match_case": flags.match_case}
            raster = files.read(path, flags.max_bytes, alphabet=alphabet, **text)
        progress.begin("working")
        try:
            yield (job := _job(raster, flags, take(GridFlags, given), progress))
        except (ValueError, IndexError, TypeError) as error:
            raise ValueError(in_flags(error)) from error
    assert job.report is not None
    unwritten = "" if alphabet else "; without -o, no result is written"
    job.report.ending = {None: unwritten, STDIO: ""}.get(output, f"; wrote {output}")
    given["done"](job.report)


def _job(raster: Raster, flags: FileFlags, grid: GridFlags, progress: Progress) -> Job:
    raster = with_channel_axis(raster, flags.channel_axis)
    if flags.nodata is not None:
        raster = masks.with_missing_value(raster, flags.nodata)
    channels, grid = Channels(raster, flags.channel, flags.each_channel), _settle_grid(grid, raster)
    if channels.are_apart:
        raster = raster.viewed(channels.apart)
    if channels.are_stacked:
        axes, wrap = (tuple(axis + 1 for axis in axes) for axes in (grid.axes, grid.wrap))
        grid = replace(grid, axes=axes, wrap=wrap)
    source = Source(raster)
    if raster.blocks:
        source = _streamed(raster, flags, grid.workers, progress)
        grid = replace(grid, workers=None)  # the threads take a block each
    if flags.above or flags.below:
        source = masks.thresholded(source, flags.above, flags.below)
    return Job(flags, source, grid, channels, progress)


def _streamed(raster: Raster, flags: FileFlags, threads: int | None, progress: Progress) -> Source:
    try:
        from floodplane._cli.schedulers import Scheduler
        from floodplane._cli.streaming import StreamedSource
    except ModuleNotFoundError as error:
        assert raster.origin is not None
        raise raster.origin.lacking(error) from error
    scheduler = Scheduler(flags.scheduler, threads, progress, flags.source)
    return StreamedSource(raster, flags.max_bytes, scheduler)


def _choose_output(flags: FileFlags, is_board: bool) -> Path | None:
    output, preview = flags.output, flags.preview
    if output == STDIO and flags.as_json:
        raise click.UsageError("--json needs standard output to itself; give -o a file's name")
    if output is None and not flags.as_json:
        with blaming(flags.source):
            if is_board or format_of(flags.source).printable:
                output = STDIO
            elif not (preview or flags.depth or flags.table):
                raise click.UsageError("give -o OUT, or --json or --preview to only look")
    if output:
        files.check_output(output, flags.source)
    if preview and preview.suffix.lower() != ".png":
        raise click.UsageError(f"--preview {preview}: its name must end in .png")
    taken = {os.path.realpath(path) for path in (flags.source, output) if path}
    for name in ("preview", "depth", "table"):
        if path := getattr(flags, name):
            if path == STDIO or os.path.realpath(path) in taken:
                raise click.UsageError(f"--{name} {path} would overwrite the input or an output")
            taken.add(os.path.realpath(path))
            files.check_output(path, flags.source)
    return output


def _settle_grid(grid: GridFlags, raster: Raster) -> GridFlags:
    """Spell out the axes. Unless told otherwise, the volumes of a series stand alone."""
    ndim = len(raster.shape)

    def checked(axes: tuple[int, ...], flag: str) -> tuple[int, ...]:
        if not all(-ndim <= axis < ndim for axis in axes):
            raise ValueError(f"{flag} counts from 0 to {ndim - 1} in {count(ndim, 'dimension')}")
        return tuple(axis % ndim for axis in axes)

    axes = grid.axes or tuple(axis for axis in range(ndim) if axis not in raster.series_axes)
    return replace(grid, axes=checked(axes, "--axes"), wrap=checked(grid.wrap or (), "--wrap"))
