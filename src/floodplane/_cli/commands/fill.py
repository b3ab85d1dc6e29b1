"""`fill`: paint the region that some seeds reach."""

from typing import Any

import click
import numpy as np

from floodplane._cli import brushes, flags, values
from floodplane._cli.command import command
from floodplane._cli.messages import hint
from floodplane._cli.report import Tally
from floodplane._cli.rules import Rule, advise_on_region, find_region
from floodplane._cli.runner import running
from floodplane._cli.seeds import Seeds
from floodplane._cli.source import Finished
from floodplane._io.raster import Raster
from floodplane._types import Mask

EXAMPLES = """\b
Examples:
  floodplane fill drawing.png -o painted.png --xy 70,160 --value tomato
  floodplane fill drawing.png -o fish.png --xy 228,143 --value red --gap 6
  floodplane fill photo.jpg -o out.png --xy 9,9 --tolerance 30 --value '#08f'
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
@flags.common()
def fill(value: str, **given: Any) -> None:
    """Paint the region that the seeds reach: a paint bucket."""
    seeds, rule = flags.take(Seeds, given), flags.take(Rule, given)
    brush = flags.take(brushes.Brush, given)
    brush.check(seeds, rule.boundary, rule.compare)
    with running(given, in_blocks=not brush) as job:
        paint = values.store(job.source.raster, value, "--value")
        strokes = brush.strokes(job, seeds, rule) if brush else []
        if brush:
            region = np.logical_or.reduce([stroke.region for stroke in strokes])
        else:
            region = find_region(job, seeds, rule)

        def finish(block: Raster, region: Mask) -> Finished:
            result, changed = paint.painted(block, region)
            if brush.antialias and (soft := brushes.softened(block, paint, strokes, rule.is_exact)):
                result, changed = soft[0], changed | soft[1]
            return Finished(result, changed, Tally.of(region, block))

        report = job.deliver(job.source, region, finish, "filled")
        reached = Tally.sum(report.remarks)
        advise_on_region(job, seeds, reached)
        if reached.cells and not report.cells:
            hint(f"nothing changed: the region is {value} already")
