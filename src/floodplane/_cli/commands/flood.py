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
from floodplane._cli.rules import Rule, advise_on_region, find_region
from floodplane._cli.runner import running
from floodplane._cli.seeds import Seeds
from floodplane._cli.source import Finished
from floodplane._io.raster import Raster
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
        source, as_grid = job.source, bool(job.flags.depth or job.flags.preview)
        if water_file:
            level = job.read_beside(water_file, "--water", water.heights)
            ground = source.each(water.heights)
            within = (ground <= level) | np.isnan(ground)  # nodata is the seeds' affair
            region = find_region(job, seeds, replace(rule, high=(math.inf,)), within)
            finish, answer = partial(_under, as_grid), np.where(region, level, math.nan)
        else:
            finish, answer = partial(_as_mask), find_region(job, seeds, rule)
            if job.flags.depth and rule.high:
                water.check_is_surface(source.raster)
                finish = partial(_as_mask, level=rule.high[0], as_grid=True)
        report = job.deliver(source, answer, finish, "selected")
        if water_file or job.flags.depth:
            water.report_water(report)
        advise_on_region(job, seeds, report.tally)


def _under(as_grid: bool, block: Raster, levels: Array) -> Finished:
    region = ~np.isnan(levels)
    return _as_mask(block, region, levels[region], as_grid)


def _as_mask(block: Raster, region: Mask, level: Any = None, as_grid: bool = False) -> Finished:
    done = Finished(block.as_mask(region), region)
    if level is None:
        return done
    # A level is rounded to the heights' dtype, so a wet cell can lie a hair above it.
    depths = np.maximum(level - water.heights(block)[region].astype(np.float64), 0)
    return water.with_water(done, block, region, depths, as_grid)
