"""`distance`: write how far the flood has to go."""

from functools import partial
from typing import Any

import floodplane as fp
from floodplane._cli import flags, options
from floodplane._cli.command import command
from floodplane._cli.hints import on_reach
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane distance pores.tif -o far.tif --from border --high 0
  floodplane distance dem.tif -o hours.tif --seeds towns.gpkg --cost pace.tif"""


@command(EXAMPLES, is_edit=False)
@flags.files
@flags.seeds
@flags.rule
@flags.cost
@flags.distance("--max-distance", "Go no further than this.")
@flags.spacing
@flags.common(in_blocks=False)
def distance(image: fp.Raster, seeds: list[Any], **given: Any) -> Result:
    """Compute geodesic or cost distances from seeds.

    Each cell gets the length, or the cost, of the shortest path to it that goes around the walls.
    """
    distances = fp.distance(image, options.required(seeds), **given)
    return Result("reached", distances, shows="distances", advise=partial(on_reach, image, seeds))
