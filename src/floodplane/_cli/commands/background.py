"""`background`: make a picture's plain backdrop transparent."""

from typing import Any

import click

from floodplane._cli import flags
from floodplane._cli.brushes import check_flat, differences, plain_picture
from floodplane._cli.command import command
from floodplane._cli.messages import hint
from floodplane._cli.runner import running
from floodplane._cli.source import Finished
from floodplane._color.picture import Picture
from floodplane._paint.backdrop import border_color, cleared
from floodplane._paint.canvas import Canvas

EXAMPLES = """\b
Examples:
  floodplane background logo.png -o clear.png
  floodplane background product.jpg -o cutout.png --tolerance 25"""


@command(EXAMPLES)
@flags.files
@click.option(
    "--tolerance",
    type=click.IntRange(0, 255),
    default=10,
    metavar="T",
    help="How far the backdrop may stray from its colour, out of 255 at any depth. Default: 10.",
)
@flags.common(flat=True, in_blocks=False)
def background(tolerance: int, **given: Any) -> None:
    """Make a picture's plain backdrop transparent.

    The backdrop is the commonest colour along the border, wherever it is joined to the border.
    Edges get partial alpha, and keep no fringe of it.
    """
    with running(given, in_blocks=False) as job:
        raster, grid = job.source.raster, job.grid
        check_flat(raster, grid, "background")
        if raster.locate:
            raise ValueError(
                "a map keeps its bands, so it cannot gain alpha; make a mask with 'flood'"
            )
        before, colors = plain_picture(raster, "background").widened(rgb=True, alpha=True)
        backdrop = border_color(before)
        canvas = Canvas(before, grid.keywords["connectivity"], grid.workers)
        after = cleared(canvas, backdrop, tolerance * colors.peak / 255, antialias=True)
        finished = Finished(raster.with_picture(Picture(after, colors)), differences(before, after))
        report = job.deliver(job.source, after, lambda *_: finished, "cleared")
        if not backdrop[-1] and not report.cells:
            hint("nothing changed: most of the border is transparent already")
        elif not after[..., -1].any():
            hint("the whole picture was cleared; try a lower --tolerance")
