"""`contacts`: list the values that share faces."""

from pathlib import Path
from typing import Any

import click

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flag_types import PATH
from floodplane._cli.flags import OWN, flag
from floodplane._cli.label_tables import list_contacts
from floodplane._cli.messages import hint
from floodplane._cli.report import Listing

EXAMPLES = """\b
Examples:
  floodplane contacts atlas.nii.gz --table neighbours.csv
  floodplane contacts landcover.tif --background none --table edges.csv"""


@command(EXAMPLES, is_edit=False, makes_cells=False)
@flags.inputs
@flag(
    OWN,
    "--background V",
    "The value that touches nothing, or 'none' to list all. Default: 0, or transparent.",
)
@flags.spacing
@flag(OWN, "--table FILE", "The table to write: .csv or .tsv.", PATH)
@flags.common(by_faces=True)
def contacts(image: fp.Raster, table: Path | None = None, **given: Any) -> Listing:
    """List which labels touch (region adjacency graph).

    The table has a row for each pair of labels, with the number of faces that they share.
    """
    if "columns" in given:  # the outlines that a vector file would need
        raise click.UsageError(f"contacts have no outlines for {table}; write a .csv or a .tsv")
    rows = fp.contacts(image, **given)
    if not len(rows["faces"]):
        hint("no two values share a face, the background aside")
    return list_contacts(rows)
