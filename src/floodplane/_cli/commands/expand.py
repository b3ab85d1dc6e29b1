"""`expand`: grow labels by a distance."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flag_types import SECOND_FILE
from floodplane._cli.flags import OWN, flag
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane expand nuclei.tif -o cells.tif --distance 5um --where tissue.tif
  floodplane expand ids.tif --distance 5um --intensity gfp.tif --table gfp.csv"""


@command(EXAMPLES)
@flags.files
@flags.distance("--distance", "How far to grow. Default: until the labels meet.")
@flag(OWN, "--where FILE", "Change only the cells of this mask.", SECOND_FILE)
@flags.background
@flags.spacing
@flags.table
@flags.intensity
@flags.common()
def expand(
    image: fp.Raster,
    table: Path | None = None,
    columns: Sequence[str] = (),
    intensity: fp.Raster | None = None,
    **given: Any,
) -> Result:
    """Expand labels by a distance, without overlap.

    Each background cell takes the nearest label in a straight line. With no --distance, the result
    is the labels' Voronoi diagram.
    """
    if intensity is not None and not table:
        raise click.UsageError("--intensity is about the table; give --table too")
    grown, rows = fp.expand_labels(image, **given), None
    if table:
        shared = {name: given[name] for name in given.keys() - {"distance", "where"}}
        rows = fp.measure(grown, columns=columns, intensity=intensity, by="value", **shared)
    none = "nothing changed: no background cell that may change is within reach of a label"
    return Result("added", grown, none, table=rows)
