"""`holes`: fill the background that is cut off from the border."""

from typing import Any, Literal

import click

import floodplane as fp
from floodplane._cli import flags, options
from floodplane._cli.command import command
from floodplane._cli.flags import OWN, choice, flag
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane holes scan.png -o solid.png --background white
  floodplane holes t1.nii.gz -o mask.nii.gz --above 100 --json
  floodplane holes cells.tif -o whole.tif --labels --max-size 500
  floodplane holes board.txt --background O"""


@command(EXAMPLES)
@flags.files
@flags.background
@flag(OWN, "--value V", "What to fill with. Default: the input's one other value.")
@flag(OWN, "--labels", "Fill each hole of a label image with the label around it.")
@choice(
    OWN,
    "--islands",
    "With --labels, for a hole with other labels in it: leave it open (default), fill around "
    "them, or fill over them.",
    "stop keep cover",
)
@flags.only
@flags.max_size("Leave holes larger than N open.")
@flags.border
@flags.common()
def holes(
    image: fp.Raster, labels: bool, islands: Literal["stop", "keep", "cover"], **given: Any
) -> Result:
    """Fill the holes in a mask or a label image.

    A hole is a connected part of the background that does not touch the border.
    """
    if labels and ("value" in given or options.is_thresholded(image)):
        raise click.UsageError(
            "--labels takes the values from the input; leave out --value, --above and --below"
        )
    if not labels and (islands != "stop" or "only" in given):
        raise click.UsageError("--islands and --only go with --labels")
    filled = (
        fp.fill_label_holes(image, islands=islands, **given)
        if labels
        else fp.fill_holes(image, **given)
    )
    size = " within --max-size" if "max_size" in given else ""
    return Result(
        "filled", filled, f"nothing changed: there is no hole{size}; is --background right?"
    )
