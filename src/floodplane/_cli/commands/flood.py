"""`flood`: write a mask of the region that some seeds reach."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import floodplane as fp
from floodplane._cli import flags, options
from floodplane._cli.command import command
from floodplane._cli.flag_types import SECOND_FILE
from floodplane._cli.flags import OWN, flag
from floodplane._cli.hints import on_reach
from floodplane._cli.report import Result
from floodplane._cli.water import Water

EXAMPLES = """\b
Examples:
  floodplane flood logo.png -o mask.png --xy 0,0 --tolerance 10
  floodplane flood dem.tif -o wet.tif --from nodata --high 1.5 --depth deep.tif
  floodplane flood ct.nii.gz -o lung.nii.gz --at 150,250,60 --high -400"""


@command(EXAMPLES, is_edit=False)
@flags.files
@flags.seeds
@flags.rule
@flags.compare
@flag(OWN, "--water FILE", "The water level at each cell, in place of --high.", SECOND_FILE)
@flags.depth
@flags.common()
def flood(
    image: fp.Raster,
    seeds: list[Any],
    depth: Path | None = None,
    water: fp.Raster | None = None,
    **given: Any,
) -> Result:
    """Select the region around a seed (region growing).

    The result is a mask of the cells that the seeds reach, as from a magic wand. On an elevation
    model, --high makes it a flood map for that water level.
    """
    if water is not None and given.keys() & {"high", "tolerance", "boundary"}:
        raise click.UsageError("--water takes the place of --high, --tolerance and --boundary")
    if depth and water is None and "high" not in given:
        raise click.UsageError("--depth needs the level of the water: give --high or --water")
    level = given["high"][0] if water is None and depth else water
    if water is not None:
        given["high"] = water
    wet = fp.flood(image, options.required(seeds), **given)
    pools = None if level is None else Water.at_level(image, wet, level)
    return Result("selected", wet, water=pools, advise=partial(on_reach, image, seeds))
