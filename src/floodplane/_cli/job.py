"""What every file command does around its own work: check, read, write and report."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from .. import _formats as formats
from .._formats import pixels
from .._formats.base import STDIO, Raster, shape_text
from .._formats.kinds import GEOTIFF, PICTURES, TEXT, ZARR, kind_of
from .messages import count, in_flags, say
from .options import take
from .progress import Progress
from .report import Report


@dataclass(frozen=True)
class Files:
    source: Path
    output: Path | None
    preview: Path | None
    as_json: bool
    channel_axis: int | None
    max_bytes: int


@dataclass(frozen=True)
class Grid:
    connectivity: int | str
    axes: tuple[int, ...]
    wrap: tuple[int, ...]
    workers: int | None

    @property
    def keywords(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def border_axes(self) -> tuple[int, ...]:
        return tuple(axis for axis in self.axes if axis not in self.wrap)


@dataclass(frozen=True)
class Outcome:
    result: Raster
    cells: NDArray[np.bool_]
    """Those that were selected or changed."""
    verb: str


def run(options: dict[str, Any], work: Callable[[Raster, Grid], Outcome]) -> None:
    """Do a command. `work` raises `ValueError` for what cannot be done to this input."""
    files = take(Files, options)
    output = _choose_output(files)
    in_blocks = _goes_in_blocks(files)
    report, verb = (
        _stream(files, options) if in_blocks else _in_memory(files, output, options, work)
    )
    if files.as_json:
        with formats.blaming(Path("standard output")):
            click.echo(report.to_json())
    ending = {None: "; without -o, no result is written", STDIO: ""}.get(
        output, f"; wrote {output}"
    )
    say(report.summary(verb) + ending)


def _in_memory(
    files: Files,
    output: Path | None,
    options: dict[str, Any],
    work: Callable[[Raster, Grid], Outcome],
) -> tuple[Report, str]:
    with Progress(stages=2 + bool(output) + bool(files.preview)) as progress:
        if files.source != STDIO:  # it would draw over a grid that is being typed
            progress.begin("reading")
        source = formats.read(files.source, files.max_bytes)
        progress.begin("working")
        with formats.blaming(files.source):
            source = _with_channels(source, files.channel_axis)
            grid = _settle_grid(take(Grid, options), source)
            try:
                outcome = work(source, grid)
            except (ValueError, IndexError, TypeError) as error:
                raise ValueError(in_flags(str(error))) from error
            report = Report.of(outcome.cells, grid.border_axes, source)
        if report.cells and not outcome.result.is_mask:
            pixels.note_widening(source, outcome.result)
        # The preview goes first, so that after any failure the output is still as it was.
        if files.preview:
            from .preview import draw

            progress.begin("drawing")
            formats.write(draw(source, outcome.cells), files.preview)
        if output and output != STDIO:
            progress.begin("writing")
            formats.write(outcome.result, output)
    if output == STDIO:
        formats.write(outcome.result, output)
    return report, outcome.verb


def _goes_in_blocks(files: Files) -> bool:
    """Whether the command can go through a Zarr store without loading it."""
    context = click.get_current_context()
    with formats.blaming(files.source):
        can = (
            "scheduler" in context.params
            and not (files.preview or context.params.get("gap") or context.params.get("antialias"))
            and files.source.exists()
            and all(kind_of(path) is ZARR for path in (files.source, files.output) if path)
        )
    if context.params.get("scheduler") is not None and not can and files.source.exists():
        raise click.UsageError(
            "--scheduler is for work from Zarr to Zarr, without --preview, --gap or --antialias"
        )
    return can


def _stream(files: Files, options: dict[str, Any]) -> tuple[Report, str]:
    source = formats.describe_store(files.source)
    with formats.blaming(files.source):
        source = _with_channels(source, files.channel_axis)
        grid = _settle_grid(take(Grid, options), source)
        try:
            from .streaming import stream
        except ModuleNotFoundError as error:
            raise ZARR.lacking(error) from error
    context = click.get_current_context()
    with Progress(stages=1) as progress:
        progress.begin("working")
        return stream(str(context.command.name), context.params, files, source, grid, progress)


def _choose_output(files: Files) -> Path | None:
    output, preview = files.output, files.preview
    if output == STDIO and files.as_json:
        raise click.UsageError("--json needs standard output to itself; give -o a file's name")
    if output is None and not files.as_json:
        with formats.blaming(files.source):
            if kind_of(files.source) is TEXT:
                output = STDIO
            elif not preview:
                raise click.UsageError("give -o OUT, or --json or --preview to only look")
    if output:
        formats.check_output(output)
        read, written = (Path(os.path.realpath(path)) for path in (files.source, output))
        if (read.is_dir() or written.is_dir()) and (
            read.is_relative_to(written) or written.is_relative_to(read)
        ):
            raise click.UsageError(f"-o {output} would change the input's store; name another")
    if preview:
        if preview.suffix.lower() != ".png":
            raise click.UsageError(f"--preview {preview}: its name must end in .png")
        if any(
            os.path.realpath(preview) == os.path.realpath(p) for p in (files.source, output) if p
        ):
            raise click.UsageError(f"--preview {preview} would overwrite the input or the output")
        formats.check_output(preview)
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
        if ndim == 2 and raster.origin in {*PICTURES, GEOTIFF.name}:
            raise ValueError("it has one channel; leave out --channel-axis")
        in_space = axis not in raster.separate_axes and raster.measure is not None
        return replace(
            raster, channel_axis=axis, colors=None, measure=None if in_space else raster.measure
        )
    if axis != raster.channel_axis % ndim:
        raise ValueError(
            f"its channels are axis {raster.channel_axis % ndim}; leave out --channel-axis"
        )
    return raster


def _settle_grid(grid: Grid, raster: Raster) -> Grid:
    """Spell out the axes. Unless told otherwise, the volumes of a series stand alone."""
    ndim = len(raster.shape)

    def checked(axes: tuple[int, ...], flag: str) -> tuple[int, ...]:
        if not all(-ndim <= axis < ndim for axis in axes):
            raise ValueError(f"{flag} counts from 0 to {ndim - 1} in {count(ndim, 'dimension')}")
        return tuple(axis % ndim for axis in axes)

    axes = grid.axes or tuple(axis for axis in range(ndim) if axis not in raster.series_axes)
    return replace(grid, axes=checked(axes, "--axes"), wrap=checked(grid.wrap or (), "--wrap"))
