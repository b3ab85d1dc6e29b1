"""`background`: make a picture's plain backdrop transparent."""

from dataclasses import replace
from typing import Any

from floodplane._cli import flags, values
from floodplane._cli.backdrops import advise
from floodplane._cli.brushes import check_flat, differences, plain_picture, specks
from floodplane._cli.command import command
from floodplane._cli.flags import OWN, flag
from floodplane._cli.runner import running
from floodplane._cli.source import Finished
from floodplane._color.cmyk import to_rgb
from floodplane._color.picture import Picture
from floodplane._errors import note
from floodplane._raster.raster import Raster
from floodplane.paint._backdrop import Backdrop
from floodplane.paint._canvas import Canvas

EXAMPLES = """\b
Examples:
  floodplane background logo.png -o clear.png --enclosed
  floodplane background product.jpg -o cutout.png --tolerance auto
  floodplane background portrait.jpg -o cutout.png --color white --specks 20"""


def _parse_tolerance(given: int | str) -> int | str:
    text = str(given).strip().lower()
    if text != "auto" and not (text.removeprefix("+").isdecimal() and int(text) <= 255):
        raise ValueError(f"{given!r} is neither a whole number from 0 to 255 nor 'auto'")
    return text if text == "auto" else int(text)


@command(EXAMPLES)
@flags.files
@flag(OWN, "--color C", "The backdrop's colour. Default: the commonest along the border.")
@flag(
    OWN,
    "--tolerance T",
    "How far the backdrop may stray from its colour, out of 255 at any depth, or 'auto' to go by "
    "its noise. Default: 10.",
    _parse_tolerance,
    default=10,
)
@flag(OWN, "--enclosed", "Also clear the backdrop where the subject surrounds it.")
@specks
@flags.common(flat=True, in_blocks=False)
def background(
    color: str | None, tolerance: Any, enclosed: bool, specks: int, **given: Any
) -> None:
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
        raster = _without_cmyk(raster)
        job.channels = replace(job.channels, whole=raster)
        before, colors = picture = plain_picture(raster, "background").widened(rgb=True, alpha=True)
        raster = raster.with_picture(picture)
        rgba = None if color is None else values.store(raster, color, "--color").sample
        backdrop = Backdrop(Canvas(before, grid.keywords["connectivity"], grid.workers), rgba)
        reach = backdrop.noise() if tolerance == "auto" else tolerance
        after = backdrop.cleared(reach, antialias=True, enclosed=enclosed, specks=specks)
        finished = Finished(raster.with_picture(Picture(after, colors)), differences(before, after))
        report = job.deliver(job.source, after, lambda *_: finished, "cleared")
        if tolerance == "auto":
            report.figures["tolerance"], report.aside = reach, f"at a tolerance of {reach}"
        advise(before, after, backdrop.color, reach, is_named=color is not None)


def _without_cmyk(raster: Raster) -> Raster:
    if not raster.colors or raster.colors.model != "cmyk" or raster.colors.premultiplied:
        return raster
    rgb, how = to_rgb(raster.picture.plain(), raster.icc_profile)
    note(how)
    return replace(raster.with_picture(rgb), icc_profile=None)
