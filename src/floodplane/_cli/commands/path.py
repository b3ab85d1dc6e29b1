"""`path`: find a shortest path from one cell to another."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flags import OWN, flag
from floodplane._cli.report import Result, amount
from floodplane._cli.ways import drawn, on_ways, unit_of_length

EXAMPLES = """\b
Examples:
  floodplane path maze.txt --at S --to E --boundary "#"
  floodplane path maze.png -o solved.png --xy 5,5 --to 395,395 --value red
  floodplane path slope.tif -o road.gpkg --cost slope.tif --at 9,9 --to 80,40"""


@command(EXAMPLES, is_edit=False, draws_lines=True)
@flags.files
@flags.points
@flag(
    OWN,
    "--to ends POINT",
    "Where to end, in the same coordinates as the seed. Repeatable.",
    flags.END,
    multiple=True,
    required=True,
)
@flag(OWN, "--value V", "What to draw the path with. Without it, the output is a mask.")
@flags.rule
@flags.walls
@flags.cost
@flags.spacing
@flags.common(in_blocks=False)
def path(
    image: fp.Raster,
    seeds: list[Any],
    ends: list[NDArray[np.int64]],
    value: str | None = None,
    table: Path | None = None,
    columns: Sequence[str] = (),
    **given: Any,
) -> Result:
    """Find the shortest or least-cost path between cells.

    It starts at one seed and ends at each --to. An OUT that ends in .gpkg or .geojson gets a line
    for each path.
    """
    if len(seeds) != 1 or len(seeds[0]) != 1:
        raise click.UsageError("give one cell to start from: --at, --xy, --map or --lonlat")
    if table and value is not None:
        raise click.UsageError(f"--value draws in the cells, but {table} gets lines; leave it out")
    ways = fp.measure_paths(image, seeds[0], ends, columns=columns, **given)
    assert isinstance(ways.labels, fp.Raster)
    lengths = [length if length < math.inf else None for length in ways["length"].tolist()]
    found = [length for length in lengths if length is not None]
    figures: dict[str, Any] = {"length": sum(found) if found else None}
    if len(ends) > 1:
        figures["lengths"] = lengths
    unit = "" if given.keys() & {"cost", "spacing"} else unit_of_length(image)
    aside = f"over a length of {amount(sum(found))} {unit}" if found else ""
    lost = [end for end, length in zip(ends, lengths, strict=True) if length is None]
    if value is None and image.dtype.kind in "US":
        value = "*"
    return Result(
        "passed",
        drawn(ways.labels, image, value),
        shows="path",
        table=ways if table else None,
        figures=figures,
        aside=aside,
        advise=lambda _: on_ways(image, seeds[0], lost, given),
    )
