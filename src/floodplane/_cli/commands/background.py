"""`background`: make a picture's plain backdrop transparent."""

from typing import Any, Literal

import floodplane as fp
from floodplane import paint
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flags import OWN, flag
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane background logo.png -o clear.png --enclosed
  floodplane background product.jpg -o cutout.png
  floodplane background portrait.jpg -o cutout.png --color white --specks 20"""


def _parse_tolerance(given: str) -> int | str:
    text = given.strip().lower()
    if text != "auto" and not (text.removeprefix("+").isdecimal() and int(text) <= 255):
        raise ValueError(f"{given!r} is neither a whole number from 0 to 255 nor 'auto'")
    return text if text == "auto" else int(text)


@command(EXAMPLES, is_edit=False)
@flags.files
@flag(OWN, "--color C", "The background's colour. Default: the commonest along the border.")
@flag(
    OWN,
    "--tolerance T",
    "How far the background may stray from its colour, from 0 to 255. Default: 'auto', "
    "which goes by its noise.",
    _parse_tolerance,
    default="auto",
)
@flag(OWN, "--enclosed", "Also clear the background where the subject surrounds it.")
@flags.specks
@flags.common(flat=True, in_blocks=False)
def background(image: fp.Raster, tolerance: int | Literal["auto"], **given: Any) -> Result:
    """Remove a picture's plain background.

    The commonest colour along the border becomes transparent, wherever it is joined to the border.
    Edges get partial alpha, and keep no fringe of that colour.
    """
    cleared = paint.remove_background(image, tolerance=tolerance, **given)
    return Result("cleared", cleared, reports_tolerance=tolerance == "auto")
