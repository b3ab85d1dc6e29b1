"""`watershed`: share the cells out among some seeds."""

import operator
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import click

import floodplane as fp
from floodplane._cli import flags, options
from floodplane._cli.command import command
from floodplane._cli.flag_types import parse_amount
from floodplane._cli.flags import OWN, choice, flag
from floodplane._cli.label_tables import measure_labels
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane watershed gradient.tif -o basins.tif --height 5
  floodplane watershed membranes.tif -o cells.tif --seeds nuclei.tif
  floodplane watershed canopy.tif -o crowns.tif --kind max --height 1
  floodplane watershed dem.tif -o area.tif --at 9,40 --from border --connectivity 8"""


@command(EXAMPLES, is_edit=False)
@flags.files
@flags.labelled_seeds
@choice(OWN, "--kind", "Let the water rise from pits (default), or run down from peaks.", "min max")
@flag(OWN, "--height H", "Seed each pit or peak that stands out by more than H.", parse_amount)
@flag(OWN, "--above over T", "Enter only the cells above T.", float)
@flag(OWN, "--below under T", "Enter only the cells below T.", float)
@flags.table
@flags.intensity
@flags.common()
def watershed(
    image: fp.Raster,
    seeds: list[Any],
    kind: Literal["min", "max"],
    height: float | None = None,
    over: float | None = None,
    under: float | None = None,
    table: Path | None = None,
    columns: Sequence[str] = (),
    intensity: fp.Raster | None = None,
    **given: Any,
) -> Result:
    """Segment by watershed, or find a point's catchment.

    Water rises from each seed, and each cell takes the label of the water that reaches it first.
    Give one of --seeds, --height, and points such as --at. For a catchment, give its outlet and
    --from border.
    """
    if sum(not isinstance(each, fp.Border) for each in seeds) + (height is not None) != 1:
        raise click.UsageError("give one of --seeds, --height, and points such as --at")
    if intensity is not None and not table:
        raise click.UsageError("--intensity is about the table; give --table too")
    for compare, level in (operator.gt, over), (operator.lt, under):
        if level is not None:
            within = compare(image, level)
            given["where"] = within & (given["where"] != 0) if "where" in given else within
    if height is not None:
        seeds = [fp.extrema(image, kind, height=height, **given), *seeds]
    basins = fp.watershed(image, options.required(seeds), kind=kind, **given)
    measured = image if intensity is None else intensity
    rows = measure_labels(basins, columns, measured, given) if table else None
    none = "nothing was reached: no seed is on a cell that water may enter"
    return Result("labelled", basins, none, "basins", table=rows)
