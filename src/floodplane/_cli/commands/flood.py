"""`flood`: write a mask of the region that some seeds reach."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

from floodplane._cli import flags, water
from floodplane._cli.command import command
from floodplane._cli.flag_types import PATH
from floodplane._cli.job import Job
from floodplane._cli.rules import Rule, advise_on_region, find_region
from floodplane._cli.runner import running
from floodplane._cli.seeds import Seeds
from floodplane._cli.source import Finished, Source
from floodplane._raster.raster import Raster
from floodplane._types import Array, Mask

EXAMPLES = """\b
Examples:
  floodplane flood logo.png -o mask.png --xy 0,0 --tolerance 10
  floodplane flood dem.tif -o wet.tif --from nodata --high 1.5 --depth depth.tif --json
  floodplane flood ct.nii.gz -o lung.nii.gz --at 150,250,60 --high -400"""


@command(EXAMPLES)
@flags.files
@flags.seeds
@flags.rule
@flags.flag(flags.RULE, "--water water_file FILE", "A --high for each cell.", PATH)
@flags.depth
@flags.common()
def flood(water_file: Path | None, **given: Any) -> None:
    """Write a mask of the region that the seeds reach."""
    seeds, rule = flags.take(Seeds, given), flags.take(Rule, given)
    if water_file and (rule.high or rule.tolerance or rule.boundary is not None):
        raise click.UsageError("--water takes the place of --high, --tolerance and --boundary")
    if given["depth"] and not (water_file or rule.high):
        raise click.UsageError("--depth needs the level of the water: give --high or --water")
    with running(given) as job:
        source, within = job.source, None
        level: Any = rule.high and rule.high[0]
        if water_file:
            level = job.read_beside(water_file, "--water", water.heights)
            ground = source.each(water.heights)
            # Whether nodata may be crossed is for the seed flags to say.
            within, rule = (ground <= level) | np.isnan(ground), replace(rule, high=(math.inf,))
        if water_file or job.flags.depth:
            region = find_region(job, seeds, rule, within)
            finish = partial(_with_depths, bool(job.flags.depth or job.flags.preview))
            report = job.deliver(source, np.where(region, level, math.nan), finish, "selected")
            water.report_water(report)
        else:
            found = _nearby(job, seeds, rule) or (source, find_region(job, seeds, rule))
            report = job.deliver(*found, _as_mask, "selected")
        advise_on_region(job, seeds, report.tally)


def _nearby(job: Job, seeds: Seeds, rule: Rule) -> tuple[Source, Any] | None:
    raster = job.source.raster
    if not (raster.blocks and raster.origin and raster.origin.folder_marks):
        return None
    from floodplane._cli.nearby import follow_region  # it needs Dask

    return follow_region(job, seeds, rule)


def _as_mask(block: Raster, region: Mask) -> Finished:
    return Finished(block.as_mask(region), region)


def _with_depths(as_grid: bool, block: Raster, levels: Array) -> Finished:
    """`levels` is NaN where the land stays dry."""
    region = ~np.isnan(levels)
    pools = water.Pools(region, levels, water.heights(block))
    return water.with_water(_as_mask(block, region), block, pools, as_grid)
