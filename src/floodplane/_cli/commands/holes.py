"""`holes`: fill the background that is cut off from the border."""

from functools import partial
from typing import Any

import click
import numpy as np

import floodplane as fp
from floodplane._cli import flags, masks, values
from floodplane._cli.command import command
from floodplane._cli.flag_types import Size
from floodplane._cli.messages import hint
from floodplane._cli.objects import labels_of, relabelled
from floodplane._cli.runner import running
from floodplane._cli.samples import as_codes, by_index, show
from floodplane._cli.source import Finish, Finished, Source, first_passing
from floodplane._cli.values import Stored
from floodplane._errors import ArgumentError, Keyword
from floodplane._ops.fill_holes import NOTHING_TO_FILL_WITH
from floodplane._raster.raster import Raster
from floodplane._types import Array, Mask

EXAMPLES = """\b
Examples:
  floodplane holes scan.png -o solid.png --background white
  floodplane holes t1.nii.gz -o mask.nii.gz --above 100 --json
  floodplane holes cells.tif -o whole.tif --labels --max-size 500
  floodplane holes board.txt --background O"""


@command(EXAMPLES)
@flags.files
@flags.background
@click.option(
    "--value", metavar="V", help="What to fill with. Default: the input's one other value."
)
@click.option(
    "--labels",
    is_flag=True,
    help="Give each hole the one label around it. A palette's indices are the labels.",
)
@click.option(
    "--islands",
    type=click.Choice(["stop", "keep", "cover"]),
    default="stop",
    help="With --labels, for a hole with other labels in it: leave it open (default), fill around "
    "them, or fill over them.",
)
@flags.max_size("Leave holes of over N cells open.")
@flags.common()
def holes(
    background: str | None,
    value: str | None,
    labels: bool,
    islands: str,
    max_size: Size | None,
    **given: Any,
) -> None:
    """Fill the background that is cut off from the border."""
    if labels and (value is not None or given["above"] or given["below"]):
        raise click.UsageError(
            "--labels takes the values from the input; leave out --value, --above and --below"
        )
    if islands != "stop" and not labels:
        raise click.UsageError("--islands goes with --labels")
    if islands != "stop" and given["scheduler"]:
        raise click.UsageError("--islands loads the whole input; leave out --scheduler")
    with running(given, in_blocks=islands == "stop") as job:
        source = job.source.viewed(by_index) if labels else job.source
        source, empty = masks.find_background(source, background)
        paint = None if value is None else values.store(source.raster, value, "--value")
        options = {"max_size": (most := job.in_cells(max_size)), **job.grid.keywords}
        if labels:
            plan = _label_holes(source, empty, options | {"islands": islands})
        else:
            plan = _holes(source, empty, paint, options)
        if job.deliver(source, *plan, "filled").cells:
            return
        if paint and paint.looks_like(empty):
            hint("nothing changed: --value is the background itself")
        elif not source.find(empty.held_by):
            hint("nothing changed: no cell holds the background; name it with --background")
        else:
            size = "" if most is None else f" of up to {most:,} cells"
            hint(f"nothing changed: there is no hole{size}; is --background right?")


def _holes(
    source: Source, empty: Stored, given: Stored | None, options: dict[str, Any]
) -> tuple[Any, Finish]:
    def is_solid(block: Raster, background: Mask) -> Mask:
        return ~(background if block.missing is None else background | block.missing)

    paint, is_mask = given, source.raster.is_mask
    if given is None and is_mask:
        paint = Stored.in_cell(source.raster, 1 - empty.sample)
    elif given is None and (cell := source.find(lambda b: is_solid(b, empty.held_by(b)))):
        paint = Stored.in_cell(cell, cell.samples.ravel())

    def prepare(block: Raster) -> Array:
        background = empty.held_by(block)
        if paint and not given and not is_mask and block.data.size:
            others = is_solid(block, background) & ~paint.held_by(block)
            if other := first_passing(block, lambda _: others):
                shown = show(paint.cell), show(other)
                raise ValueError(
                    f"it has several values besides the background, such as {' and '.join(shown)}; "
                    "say what to fill with (--value, or --labels), make a mask with --above, or "
                    f"name the right --background{', as in --background nan' * ('nan' in shown)}"
                )
        return masks.with_nodata(block, background)

    def finish(block: Raster, left_open: Array) -> Finished:
        holes = empty.held_by(block) ^ np.asarray(left_open)
        if paint is None and holes.any():
            raise ArgumentError(NOTHING_TO_FILL_WITH, Keyword("value"))
        return Finished(*(paint or empty).painted(block, holes))

    return fp.fill_holes(source.each(prepare), background=True, value=False, **options), finish


def _label_holes(source: Source, empty: Stored, options: dict[str, Any]) -> tuple[Any, Finish]:
    labels = source.each(lambda block: masks.with_nodata(block, labels_of(empty.canvas or block)))
    filled = fp.fill_label_holes(labels, background=as_codes(empty.cell).item(), **options)
    return filled, partial(relabelled, canvas=empty.canvas)
