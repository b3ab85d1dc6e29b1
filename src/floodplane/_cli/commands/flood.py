"""`flood`: write a mask of the region that some seeds reach."""

from typing import Any

from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.rules import Rule, advise_on_region, find_region
from floodplane._cli.runner import running
from floodplane._cli.seeds import Seeds
from floodplane._cli.source import Finished
from floodplane._io.raster import Raster
from floodplane._types import Mask

EXAMPLES = """\b
Examples:
  floodplane flood logo.png -o mask.png --xy 0,0 --tolerance 10
  floodplane flood dem.tif -o wet.tif --from nodata --high 1.5 --json
  floodplane flood ct.nii.gz -o lung.nii.gz --at 150,250,60 --high -400"""


@command(EXAMPLES)
@flags.files
@flags.seeds
@flags.rule
@flags.common()
def flood(**given: Any) -> None:
    """Write a mask of the region that the seeds reach."""
    seeds, rule = flags.take(Seeds, given), flags.take(Rule, given)
    with running(given) as job:
        region = find_region(job, seeds, rule)
        report = job.deliver(job.source, region, _as_mask, "selected")
        advise_on_region(job, seeds, report.tally)


def _as_mask(block: Raster, region: Mask) -> Finished:
    return Finished(block.as_mask(region), region)
