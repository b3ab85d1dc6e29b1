"""`distance-transform`: write each cell's straight distance to the nearest other value."""

from typing import Any

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane distance-transform pores.tif -o radii.tif --preview radii.png
  floodplane distance-transform roads.tif -o away.tif --below 1"""


@command(EXAMPLES, "distance-transform", is_edit=False)
@flags.files
@flags.background
@flags.binary
@flags.distance("--max-distance", "Write infinity for any distance that is greater.")
@flags.spacing
@flags.common()
def distance_transform(image: fp.Raster, **given: Any) -> Result:
    """Compute the exact Euclidean distance transform.

    Each cell of an object gets its straight distance to the nearest cell of another value.
    """
    none = "no cell outside the background has another value within reach"
    return Result("measured", fp.distance_transform(image, **given), none, "distances")
