"""`depressions`: raise each pit in a surface."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flag_types import SECOND_FILE
from floodplane._cli.flags import OWN, choice, flag
from floodplane._cli.options import grid_keywords
from floodplane._cli.report import Result
from floodplane._cli.water import Water

EXAMPLES = """\b
Examples:
  floodplane depressions dem.tif -o full.tif --depth deep.tif --table pits.csv
  floodplane depressions dem.tif -o drained.tif --drain --max-depth 2
  floodplane depressions heights.csv --connectivity 4"""


@command(EXAMPLES)
@flags.files
@flag(OWN, "--drain", "Also tilt the flats, so that every cell has a lower neighbour.")
@flag(OWN, "--max-depth D", "Leave depressions deeper than D as they are.", click.FloatRange(min=0))
@flags.max_size("Leave depressions larger than N as they are.")
@choice(
    OWN,
    "--inner-voids",
    "Whether nodata that is not joined to the border drains the water (default) or stops it.",
    "outlet wall",
)
@flag(
    OWN,
    "--outlets border MASK",
    "Let water leave at the cells of this mask, in place of the border.",
    SECOND_FILE,
)
@flags.border
@flags.depth
@flags.table
@flags.common(connectivity="full")
def depressions(
    image: fp.Raster,
    depth: Path | None = None,
    table: Path | None = None,
    columns: Sequence[str] = (),
    **given: Any,
) -> Result:
    """Fill the sinks of an elevation model.

    Each pit, or depression, is raised to the level at which it spills, so that water can run off
    from every cell.
    """
    filled = fp.fill_depressions(image, **given)
    water = Water.in_depressions(image, filled)
    if given.keys() & {"max_depth", "max_size"}:
        none = "nothing changed: no depression is within --max-depth and --max-size"
    else:
        none = "nothing changed: water can already run off from every cell"
    lakes = water.table(columns, **grid_keywords(given)) if table else None
    return Result("raised", filled, none, water=water, table=lakes)
