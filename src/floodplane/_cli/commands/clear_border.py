"""`clear-border`: remove each object that touches the border."""

from typing import Any

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane clear-border nuclei.tif -o inner.tif --connectivity 8
  floodplane clear-border page.png -o clean.png --background white"""


@command(EXAMPLES, "clear-border")
@flags.files
@flags.background
@flags.binary
@flags.only
@flags.border
@flags.common()
def clear_border(image: fp.Raster, **given: Any) -> Result:
    """Remove the objects that touch the border.

    An object is a connected component of one value.
    """
    none = "nothing changed: only background touches the border"
    return Result("cleared", fp.clear_border(image, **given), none)
