"""`label`: number the pieces, and measure them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import click

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flags import OBJECTS, TABLE, choice, flag
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane label mask.tif -o labels.tif --table pieces.csv
  floodplane label nuclei.tif --above 100 --preview labels.png
  floodplane label scan.zarr -o labels.zarr --above 100 --connectivity 26
  floodplane label landcover.tif --background none --table patches.csv"""


@command(EXAMPLES, is_edit=False)
@flags.files
@flag(
    OBJECTS,
    "--background V",
    "The value of empty cells, or 'none' to number all. Default: 0, or transparent.",
)
@flags.threshold
@flags.binary
@flags.table
@flags.intensity
@flags.spacing
@choice(
    TABLE, "--by", "Give the table a row for each piece (default), or each value.", "piece value"
)
@flags.common()
def label(
    image: fp.Raster,
    by: Literal["piece", "value"],
    table: Path | None = None,
    columns: Sequence[str] = (),
    intensity: fp.Raster | None = None,
    **given: Any,
) -> Result:
    """Label and measure connected components (regionprops).

    A component, or piece, is a connected set of cells of one value. The pieces are numbered from 1,
    and --table gives the size, position and shape of each.
    """
    none = "there is no piece: the input is all background or nodata"
    if not table:
        if intensity is not None or by != "piece" or "spacing" in given:
            about = "--intensity, --spacing and --by are about the table"
            raise click.UsageError(f"{about}; give --table too")
        return Result("labelled", fp.label(image, **given), none, "labels")
    rows = fp.measure(image, columns=columns, intensity=intensity, by=by, with_labels=True, **given)
    assert isinstance(rows.labels, fp.Raster)
    return Result("labelled", rows.labels, none, "labels", table=rows)
