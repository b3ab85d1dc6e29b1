"""`extrema`: number the peaks or the pits."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flag_types import parse_amount
from floodplane._cli.flags import OWN, choice, flag
from floodplane._cli.label_tables import measure_labels
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane extrema spots.tif -o peaks.tif --height 40 --table peaks.csv
  floodplane extrema dem.tif -o pits.tif --kind min"""


@command(EXAMPLES, is_edit=False)
@flags.files
@choice(OWN, "--kind", "Find the peaks (default) or the pits.", "max min")
@flag(OWN, "--height H", "Keep only those that stand out by more than H.", parse_amount)
@flags.walls
@flags.table
@flags.intensity
@flags.common()
def extrema(
    image: fp.Raster,
    table: Path | None = None,
    columns: Sequence[str] = (),
    intensity: fp.Raster | None = None,
    **given: Any,
) -> Result:
    """Label the local maxima or minima (peaks or pits).

    With --height, these are the h-maxima or the h-minima.
    """
    peaks = fp.extrema(image, **given)
    measured = image if intensity is None else intensity
    rows = measure_labels(peaks, columns, measured, given) if table else None
    return Result("labelled", peaks, shows="labels", table=rows)
