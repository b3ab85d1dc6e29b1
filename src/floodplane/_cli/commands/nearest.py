"""`nearest`: label each cell by its nearest seed."""

from typing import Any

import click

import floodplane as fp
from floodplane._cli import flags, options
from floodplane._cli.command import command
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane nearest dem.tif -o zones.tif --seeds clinics.gpkg --cost pace.tif
  floodplane nearest plan.png -o exits.tif --xy 9,40 --xy 80,2 --boundary black"""


@command(EXAMPLES, is_edit=False)
@flags.files
@flags.labelled_seeds
@flags.rule
@flags.cost
@flags.distance("--max-distance", "Go no further than this.")
@flags.spacing
@flags.common(in_blocks=False)
def nearest(image: fp.Raster, seeds: list[Any], **given: Any) -> Result:
    """Label each cell by its nearest seed (cost allocation).

    The nearest seed is the one with the shortest or least-cost path to the cell.
    """
    if sum(not isinstance(each, fp.Border) for each in seeds) != 1:
        raise click.UsageError("give either --seeds, or points such as --at")
    none = "nothing was reached: no seed is on a cell that may be entered"
    return Result("labelled", fp.nearest(image, options.required(seeds), **given), none, "basins")
