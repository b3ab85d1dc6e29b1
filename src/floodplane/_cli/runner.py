"""What every file command does before its own work: check the flags and open the input."""

import contextlib
import importlib.util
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
from floodplane._cli.messages import count, hint, in_flags
from floodplane._cli.progress import Progress
from floodplane._cli.seeds import Seeds
from floodplane._cli.source import Source
from floodplane._io import files
from floodplane._io.errors import STDIO, FormatError, TooLarge, blaming
from floodplane._io.registry import ZARR, input_format
from floodplane._raster.raster import Raster

# A map of up to this many bytes is loaded, which is faster and takes a few times as much.
LARGEST_LOADED = 256 << 20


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
    in_blocks, raster = in_blocks and not flags.preview, None
    if in_blocks:
        raster = files.describe(path, output)
        raster = raster and (files.describe(path, flags.depth) if flags.depth else raster)
    if flags.scheduler is not None and raster is None and path.exists():
        raise click.UsageError(
            "--scheduler is for work from Zarr to Zarr, without --preview, --gap or --antialias"
        )
    stages = 1 if raster else (path != STDIO) + 1 + bool(output) + bool(flags.preview)
    with (
        Progress(stages, given.get("quiet", False)) as progress,
        contextlib.ExitStack() as drafts,
        blaming(path),
    ):
        if raster is None:
            if path != STDIO:  # the bar would draw over a grid that is being typed
                progress.begin("reading")
            text = {"title_lines": flags.title_lines, "match_case": flags.match_case}
            raster = flags.read(path, in_blocks, alphabet=alphabet, **text)
            raster = _loaded_unless_large(raster, flags)
        progress.begin("working")
        try:
            yield (job := _job(raster, flags, given, progress, drafts))
        except (ValueError, IndexError, TypeError) as error:
            raise ValueError(in_flags(error)) from error
    assert job.report is not None
    unwritten = "" if alphabet else "; without -o, no result is written"
    job.report.ending = {None: unwritten, STDIO: ""}.get(output, f"; wrote {output}")
    given["done"](job.report)


def _loaded_unless_large(raster: Raster, flags: FileFlags) -> Raster:
    origin, outputs = raster.origin, (flags.output, flags.depth)
    is_large = raster.blocks and raster.data.nbytes > LARGEST_LOADED
    if not (is_large and origin and all(files.streams(origin, path) for path in outputs)):
        return files.load(raster, flags.max_bytes)
    if importlib.util.find_spec("dask"):
        return raster
    advice = "with pip install 'floodplane[dask]' it would go a block at a time, in little memory"
    try:
        raster = files.load(raster, flags.max_bytes)
    except MemoryError as error:
        raise FormatError(f"there is not enough memory for it; {advice}") from error
    except TooLarge as error:
        raise FormatError(f"{error}, or {advice}") from error
    hint(f"the whole map was loaded ({raster.data.nbytes:,} bytes); {advice}")
    return raster


def _job(
    raster: Raster,
    flags: FileFlags,
    given: dict[str, Any],
    progress: Progress,
    drafts: contextlib.ExitStack,
) -> Job:
    raster = with_channel_axis(raster, flags.channel_axis)
    grid = _settle_grid(take(GridFlags, given), raster)
    if flags.nodata is not None:
        raster = masks.with_missing_value(raster, flags.nodata)
    elif raster.declared_nodata is not None and flags.scheduler is None:
        raster = raster.viewed(masks.noting_declared)
    if masks.has_clear_nodata(raster) and _is_about_alpha(raster, flags, given, grid):
        raster = raster.viewed(masks.with_clear_cells)
    channels = Channels(raster, flags.channel, flags.each_channel)
    if channels.are_apart:
        raster = raster.viewed(channels.apart)
    if channels.are_stacked:
        axes, wrap = (tuple(axis + 1 for axis in axes) for axes in (grid.axes, grid.wrap))
        grid = replace(grid, axes=axes, wrap=wrap)
    source = Source(raster)
    if raster.blocks:
        source = _streamed(raster, flags, grid.workers, progress)
        grid = replace(grid, workers=None)  # the threads take a block each
    if raster.declared_nodata is not None and flags.nodata is None and flags.scheduler:
        # A note that is made on a cluster stays there.
        masks.noting_declared(source.find(masks.holds_declared) or raster.shrunk())
    if flags.above or flags.below:
        source = masks.thresholded(source, flags.above, flags.below)
    return Job(flags, source, grid, channels, progress, drafts)


def _is_about_alpha(
    raster: Raster, flags: FileFlags, given: dict[str, Any], grid: GridFlags
) -> bool:
    """Whether the flags pick the alpha channel, or click on a transparent pixel."""
    if flags.each_channel or flags.channel is not None:
        return flags.each_channel or flags.channel in (-1, raster.samples.shape[-1] - 1)
    if "start" not in given or "nodata" in given["start"]:
        return False
    points = take(Seeds, given).points(raster, grid.axes)
    return any(not raster.cell(point).samples[..., -1].any() for point in points)


def _streamed(raster: Raster, flags: FileFlags, threads: int | None, progress: Progress) -> Source:
    try:
        from floodplane._cli.schedulers import Scheduler
        from floodplane._cli.streaming import StreamedSource
    except ModuleNotFoundError as error:
        raise ZARR.lacking(error) from error
    scheduler = Scheduler(flags.scheduler, threads, progress, flags.source)
    return StreamedSource(raster, flags.max_bytes, scheduler)


def _choose_output(flags: FileFlags, is_board: bool) -> Path | None:
    output, preview = flags.output, flags.preview
    if output == STDIO and flags.as_json:
        raise click.UsageError("--json needs standard output to itself; give -o a file's name")
    if output is None and not flags.as_json:
        with blaming(flags.source):
            if is_board or input_format(flags.source).printable:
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
