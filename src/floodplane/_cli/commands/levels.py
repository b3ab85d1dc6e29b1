"""`levels`: write the level at which each cell first floods."""

from typing import Any

import floodplane as fp
from floodplane._cli import flags, options
from floodplane._cli.command import command
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane levels dem.tif -o levels.tif --from nodata --preview levels.png
  floodplane levels dem.tif -o levels.tif --seeds river.tif"""


@command(EXAMPLES, is_edit=False)
@flags.files
@flags.seeds
@flags.common()
def levels(image: fp.Raster, seeds: list[Any], **given: Any) -> Result:
    """Map the water level at which each cell first floods.

    The water rises from the seeds. A threshold of the result is the flood map for any level.
    """
    none = "nothing was reached: no seed is on a cell that water may enter"
    return Result(
        "reached", fp.flood_level(image, options.required(seeds), **given), none, "levels"
    )
