"""`keep-largest`: keep the largest pieces of each value."""

from typing import Any

import click

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flags import OWN, flag
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane keep-largest organs.nii.gz -o clean.nii.gz
  floodplane keep-largest ct.nii.gz -o bones.nii.gz --above 300 --count 2"""


@command(EXAMPLES, "keep-largest")
@flags.files
@flag(
    OWN,
    "--count N",
    "How many pieces of each value to keep. Default: 1.",
    click.IntRange(min=1),
    default=1,
)
@flags.background
@flags.binary
@flags.only
@flags.common()
def keep_largest(image: fp.Raster, count: int, **given: Any) -> Result:
    """Keep the largest connected component of each value.

    The other components, or pieces, become background.
    """
    return Result("removed", fp.keep_largest(image, count, **given))
