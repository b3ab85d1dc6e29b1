"""`reconstruct`: spread a marker under or above the input."""

from typing import Any

import click

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flag_types import SECOND_FILE, parse_amount
from floodplane._cli.flags import OWN, choice, flag
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane reconstruct spots.tif -o background.tif --height 20
  floodplane reconstruct scan.nii.gz -o kept.nii.gz --marker eroded.nii.gz"""


@command(EXAMPLES)
@flags.files
@flag(OWN, "--marker FILE", "The image whose values spread.", SECOND_FILE)
@flag(OWN, "--height H", "Take the input minus H as the marker; by erosion, plus H.", parse_amount)
@choice(
    OWN,
    "--method",
    "Spread high values under the input (default), or low values above it.",
    "dilation erosion",
)
@flags.common()
def reconstruct(
    image: fp.Raster, marker: fp.Raster | None = None, height: float | None = None, **given: Any
) -> Result:
    """Do a morphological reconstruction from a marker.

    The marker's values spread as far as the input, which is the mask, lets them. Give either
    --marker, or --height for the h-maxima or h-minima transform.
    """
    by_erosion = given["method"] == "erosion"
    if marker is None and height is not None:
        marker = image + height if by_erosion else image - height
    elif marker is None or height is not None:
        raise click.UsageError("give one of --marker and --height")
    none = "nothing changed: the marker spreads all the way to the input"
    return Result(
        "raised" if by_erosion else "lowered", fp.reconstruct(marker, image, **given), none
    )
