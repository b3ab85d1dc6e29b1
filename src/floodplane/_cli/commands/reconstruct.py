"""`reconstruct`: spread a marker under or above the input."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

import floodplane as fp
from floodplane._cli import flags, masks, water
from floodplane._cli.command import command
from floodplane._cli.flag_types import PATH
from floodplane._cli.flags import OWN, flag
from floodplane._cli.messages import count, hint
from floodplane._cli.runner import running
from floodplane._cli.source import Finished, replaced
from floodplane._errors import note
from floodplane._raster.raster import Raster
from floodplane._types import Array

EXAMPLES = """\b
Examples:
  floodplane reconstruct spots.tif -o background.tif --height 20
  floodplane reconstruct scan.nii.gz -o kept.nii.gz --marker eroded.nii.gz"""


@command(EXAMPLES)
@flags.files
@flag(OWN, "--marker FILE", "The values to spread.", PATH)
@flag(OWN, "--height H", "Spread the input less H or, by erosion, plus H.", float)
@flag(
    OWN,
    "--method",
    "Spread high values under the input (default), or low values above it.",
    click.Choice(["dilation", "erosion"]),
    default="dilation",
)
@flags.common()
def reconstruct(marker: Path | None, height: float | None, method: str, **given: Any) -> None:
    """Spread a marker's values as far as the input lets them."""
    if (marker is None) == (height is None):
        raise click.UsageError("give one of --marker and --height")
    if height is not None and not 0 <= height < math.inf:
        raise click.UsageError(f"--height must be a number from zero up, not {height:g}")
    with running(given) as job:
        source, raster = job.source, job.source.raster
        water.check_is_surface(raster)
        # The work is done on the stored numbers, which a negative slope turns upside down.
        slope = water.slope_of(raster)
        upwards = (method == "erosion") == (slope > 0)
        if marker is not None:
            start = job.read_beside(marker, "--marker", partial(_as_stored_in, raster.shrunk()))
        elif height is not None:
            start = source.each(partial(_shifted, height / abs(slope), upwards))
        result = fp.reconstruct(
            start,
            source.each(lambda block: masks.with_nodata(block, block.data)),
            method="erosion" if upwards else "dilation",
            **job.grid.keywords,
        )
        verb = "raised" if method == "erosion" else "lowered"
        report = job.deliver(source, result, _finish, verb)
        if lost := sum(report.remarks):
            note(f"{count(lost, 'cell')} came to the nodata value, and will be read as missing")
        if not report.cells:
            hint("nothing changed: the marker spreads all the way to the input")


def _finish(block: Raster, result: Array) -> Finished:
    done = replaced(block, result)
    lost = 0 if block.nodata is None else (done.result.data[done.cells] == block.nodata).sum()
    return done._replace(remark=int(lost))


def _as_stored_in(image: Raster, marker: Raster) -> Array:
    if marker.has_symbols or marker.channel_axis is not None:
        raise ValueError("a marker has one number a cell, not colours, bands or symbols")
    if marker.scaling == image.scaling and marker.missing is None:
        return marker.data
    slope, intercept = image.scaling or (1, 0)
    stored = (water.heights(marker).astype(np.float64) - intercept) / slope
    # The scaling's rounding errors must not cost a whole step.
    return np.rint(stored) if image.scaling and image.data.dtype.kind != "f" else stored


def _shifted(height: float, upwards: bool, block: Raster) -> Array:
    data = block.data
    if data.dtype.kind not in "iu":
        with np.errstate(over="ignore"):
            return data + (height if upwards else -height)
    low, high = np.iinfo(data.dtype).min, np.iinfo(data.dtype).max
    steps = min(math.ceil(round(height, 6)), high - low)
    # This wraps round if a signed dtype cannot hold it, and the sum then wraps back.
    wrapped = np.uint64(steps).astype(data.dtype)
    if upwards:
        return np.asarray(np.minimum(data, high - steps) + wrapped)
    return np.asarray(np.maximum(data, low + steps) - wrapped)
