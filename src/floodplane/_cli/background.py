"""`background`: make a picture's plain backdrop transparent."""

from functools import partial
from typing import Any

import click

from .._formats import pixels
from .._formats.base import Raster
from ..paint._background import border_color, cleared
from ..paint._canvas import Canvas
from . import options
from .brushes import check_flat, differences, plain_picture
from .job import Grid, Outcome, run
from .messages import hint

EXAMPLES = """\b
Examples:
  floodplane background logo.png -o clear.png
  floodplane background product.jpg -o cutout.png --tolerance 25"""


@click.command(epilog=EXAMPLES)
@options.files
@click.option(
    "--tolerance",
    type=click.IntRange(0, 255),
    default=10,
    metavar="T",
    help="How far the backdrop may stray from its colour, out of 255 at any depth. Default: 10.",
)
@options.common(flat=True, in_blocks=False)
def background(tolerance: int, **given: Any) -> None:
    """Make a picture's plain backdrop transparent.

    The backdrop is the commonest colour along the border, wherever it is joined to the border.
    Edges get partial alpha, and keep no fringe of it.
    """
    run(given | {"axes": None, "wrap": None}, partial(_background, tolerance))


def _background(tolerance: int, raster: Raster, grid: Grid) -> Outcome:
    check_flat(raster, grid, "background")
    if raster.locate:
        raise ValueError("a map keeps its bands, so it cannot gain alpha; make a mask with 'flood'")
    clear_red = pixels.Color(255, 0, 0, 0)  # only RGBA has room for it
    picture = pixels.make_room(plain_picture(raster, "background"), clear_red)
    assert picture.colors is not None
    before = pixels.samples_of(picture)
    backdrop = border_color(before)
    canvas = Canvas(before, grid.keywords["connectivity"], grid.workers)
    after = cleared(canvas, backdrop, tolerance * picture.colors.peak / 255, antialias=True)
    changed = differences(before, after)
    if not backdrop[-1] and not changed.any():
        hint("nothing changed: most of the border is transparent already")
    elif not after[..., -1].any():
        hint("the whole picture was cleared; try a lower --tolerance")
    return Outcome(pixels.with_samples(picture, after, picture.colors), changed, "cleared")
