"""`levels`: write the level at which each cell first floods."""

import math
from functools import reduce
from typing import Any

import numpy as np

import floodplane as fp
from floodplane._cli import flags, water
from floodplane._cli.command import command
from floodplane._cli.messages import hint
from floodplane._cli.rules import check_has_nodata, nodata_of, starts_and_walls
from floodplane._cli.runner import running
from floodplane._cli.seeds import Seeds
from floodplane._cli.source import Finished
from floodplane._raster.raster import Raster
from floodplane._types import Array

EXAMPLES = """\b
Examples:
  floodplane levels dem.tif -o levels.tif --from nodata --preview levels.png
  floodplane levels dem.tif -o levels.tif --seeds river.tif"""


@command(EXAMPLES)
@flags.files
@flags.seeds
@flags.common()
def levels(**given: Any) -> None:
    """Write the level at which each cell first floods."""
    seeds = flags.take(Seeds, given)
    with running(given) as job:
        source, crosses_nodata = job.source, "nodata" in seeds.start
        surface = source.each(_with_open_nodata if crosses_nodata else water.heights)
        starts, where = starts_and_walls(job, seeds)
        if crosses_nodata:
            check_has_nodata(source)
            starts = starts or [source.each(nodata_of)]
        each = (fp.flood_level(surface, s, where=where, **job.grid.keywords) for s in starts)
        if not job.deliver(source, reduce(np.minimum, each), _finish, "reached").cells:
            hint("nothing was reached: no seed is on a cell that water may enter")


def _with_open_nodata(block: Raster) -> Array:
    heights = water.heights(block)
    heights[nodata_of(block)] = -math.inf
    return heights


def _finish(block: Raster, levels: Array) -> Finished:
    result = water.quantity(block, levels)
    return Finished(result, result.data < math.inf, tint=(levels, water.level_colors))
