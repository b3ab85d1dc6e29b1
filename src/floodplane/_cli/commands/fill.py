"""`fill`: paint the region that some seeds reach."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import click
import numpy as np

from floodplane._cli import brushes, flags, values
from floodplane._cli.command import command
from floodplane._cli.job import Job
from floodplane._cli.messages import count, hint
from floodplane._cli.report import Tally
from floodplane._cli.rules import Rule, advise_on_region, find_region
from floodplane._cli.runner import running
from floodplane._cli.samples import as_seen
from floodplane._cli.seeds import Seeds
from floodplane._cli.source import Finished, Source
from floodplane._raster.raster import Raster
from floodplane._types import Mask
from floodplane.paint._brush import Brush

# A click that takes no more than this may have been stopped by grain, of up to this much of 255.
FEW_PIXELS = 200
GRAIN = 30

EXAMPLES = """\b
Examples:
  floodplane fill drawing.png -o painted.png --xy 70,160 --value tomato
  floodplane fill drawing.png -o fish.png --xy 228,143 --value red --gap 6
  floodplane fill photo.jpg -o out.png --xy 9,9 --tolerance 30 --value '#08f'
  floodplane fill ink.png --onto flat.png -o flat.png --xy 9,9 --value tan --grow 2
  floodplane fill maze.txt --at 1,1 --value o"""


@command(EXAMPLES)
@flags.files
@click.option(
    "--value",
    required=True,
    metavar="V",
    help="What to paint: a number, one a channel, a colour name, hex, or a symbol.",
)
@flags.seeds
@flags.rule
@brushes.gap
@brushes.antialias
@brushes.grow
@brushes.specks
@brushes.onto
@flags.common()
def fill(value: str, onto: Path | None, **given: Any) -> None:
    """Paint the region that the seeds reach: a paint bucket."""
    seeds, rule = flags.take(Seeds, given), flags.take(Rule, given)
    brush = flags.take(Brush, given | {"on_layer": onto is not None})
    brushes.check(brush, seeds, rule)
    is_plain = not brushes.flags_of(brush)
    with running(given, in_blocks=is_plain and not onto) as job:
        target = _layer(job, onto) if onto else job.source
        paint = values.store(target.raster, value, "--value")
        painting = None if is_plain else brushes.Painting(job, seeds, rule, brush)
        blending = painting if brush.antialias and not onto else None

        def finish(block: Raster, region: Mask) -> Finished:
            result, changed = paint.painted(block, region)
            if blending and (soft := blending.softened(block, paint)):
                result, changed = soft[0], changed | soft[1]
            if onto and result.missing is not None:
                result = replace(result, missing=result.missing & ~changed)
            return Finished(result, changed, Tally.of(region, block))

        region = painting.region if painting else find_region(job, seeds, rule)
        report = job.deliver(target, region, finish, "filled")
        reached = Tally.sum(report.remarks)
        advise_on_region(job, seeds, reached)
        if reached.cells and not report.cells:
            hint(f"nothing changed: the region is {value} already")
        _advise_on_grain(job.source.raster, rule, reached)


def _layer(job: Job, path: Path) -> Source:
    """The file of `--onto`, which takes the input's place as what is written."""
    if job.channels.are_apart:
        raise click.UsageError("--onto cannot be used with --channel or --each-channel")
    layer = job.read_beside(path, "--onto", cast("Any", lambda whole: whole))
    job.channels = replace(job.channels, whole=layer)
    return Source(layer)


def _advise_on_grain(raster: Raster, rule: Rule, region: Tally) -> None:
    """Say so if a click on a picture was stopped at once, by pixels that look much the same."""
    is_few = 0 < region.cells <= min(FEW_PIXELS, math.prod(raster.shape) / FEW_PIXELS)
    if not is_few or rule.low or rule.high or rule.boundary is not None or rule.compare != "seed":
        return
    if not raster.colors or raster.colors.labels or len(raster.shape) != 2:
        return
    box = tuple(slice(max(span.start - 1, 0), span.stop + 1) for span in region.box)
    near = as_seen(raster.cropped(box))
    assert near.colors is not None
    pixels = near.samples.reshape(-1, near.samples.shape[-1]).astype(float)
    given, grain = max(rule.tolerance or [0]), GRAIN * near.colors.peak // 255
    apart = abs(pixels - np.median(pixels, axis=0)).max(axis=1)
    if given < grain and np.count_nonzero(apart <= grain) > max(region.cells, len(apart) / 2):
        hint(
            f"only {count(region.cells, 'pixel')} matched; scans and JPEGs are uneven, so try "
            f"--tolerance {grain}, and --specks 20 for the grains that are left"
        )
