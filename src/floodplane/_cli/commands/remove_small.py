"""`remove-small`: remove the pieces up to a size."""

from typing import Any

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane remove-small organs.nii.gz -o clean.nii.gz --max-size 50mm^3
  floodplane remove-small page.png -o out.png --background white --max-size 4"""


@command(EXAMPLES, "remove-small")
@flags.files
@flags.max_size("Remove pieces of size N or less.", required=True)
@flags.background
@flags.binary
@flags.only
@flags.common()
def remove_small(image: fp.Raster, **given: Any) -> Result:
    """Remove small objects from a mask or a label image.

    An object, or piece, is a connected component of one value.
    """
    none = "nothing changed: no piece is within --max-size"
    return Result("removed", fp.remove_small(image, **given), none)
