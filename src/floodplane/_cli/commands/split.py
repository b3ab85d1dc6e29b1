"""`split`: cut touching objects apart."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flag_types import parse_amount
from floodplane._cli.flags import OWN, flag
from floodplane._cli.label_tables import measure_labels
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane split dna.tif -o nuclei.tif --above 40 --preview nuclei.png
  floodplane split mask.tif --intensity stain.tif --table nuclei.csv"""


@command(EXAMPLES, is_edit=False)
@flags.files
@flag(
    OWN,
    "--height H",
    "Cut a neck if the radius on both sides exceeds its own by more than H pixels. Raise it for "
    "fewer cuts. Default: 1.",
    parse_amount,
)
@flags.background
@flags.binary
@flags.spacing
@flags.table
@flags.intensity
@flags.common()
def split(
    image: fp.Raster,
    table: Path | None = None,
    columns: Sequence[str] = (),
    intensity: fp.Raster | None = None,
    **given: Any,
) -> Result:
    """Split touching objects (distance transform watershed).

    Objects such as nuclei or grains are cut apart at their necks, and numbered.
    """
    labels = fp.split(image, **given)
    none = "there is no piece: the input is all background or nodata"
    rows = measure_labels(labels, columns, intensity, given) if table else None
    return Result("labelled", labels, none, "labels", table=rows)
