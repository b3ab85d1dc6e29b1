"""`flood` and `fill`: the region that some seeds reach."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

import floodplane as fp

from .._formats import pixels
from .._formats.base import Raster
from .._formats.convert import unscale
from . import brushes, options, values
from .cells import as_codes, as_seen, holding, paint, show
from .job import Grid, Outcome, run
from .messages import hint
from .report import touches_border
from .seeds import Index, Seeds

NO_NODATA = "it has no nodata or NaN cells to start from; try --from border"

FLOOD_EXAMPLES = """\b
Examples:
  floodplane flood logo.png -o mask.png --xy 0,0 --tolerance 10
  floodplane flood dem.tif -o wet.tif --from nodata --high 1.5 --json
  floodplane flood ct.nii.gz -o lung.nii.gz --at 150,250,60 --high -400"""

FILL_EXAMPLES = """\b
Examples:
  floodplane fill drawing.png -o painted.png --xy 70,160 --value tomato
  floodplane fill drawing.png -o fish.png --xy 228,143 --value red --gap 6
  floodplane fill photo.jpg -o out.png --xy 9,9 --tolerance 30 --value '#08f'
  floodplane fill maze.txt --at 1,1 --value o"""


@dataclass(frozen=True)
class Rule:
    tolerance: tuple[float, ...] | None
    compare: str
    low: tuple[float, ...] | None
    high: tuple[float, ...] | None
    boundary: str | None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.tolerance, self.low or self.high, self.boundary is not None))) > 1:
            raise click.UsageError("give only one of --tolerance, --low/--high and --boundary")
        if self.compare == "neighbor" and not self.tolerance:
            raise click.UsageError("--compare neighbor needs --tolerance")
        if self.tolerance and min(self.tolerance) < 0:
            raise click.UsageError("--tolerance cannot be negative")

    @property
    def depends_on_seed(self) -> bool:
        return not (self.low or self.high) and self.boundary is None


@click.command(epilog=FLOOD_EXAMPLES)
@options.files
@options.seeds
@options.rule
@options.common()
def flood(**given: Any) -> None:
    """Write a mask of the region that the seeds reach."""
    run(given, partial(_flood, options.take(Seeds, given), options.take(Rule, given)))


@click.command(epilog=FILL_EXAMPLES)
@options.files
@click.option(
    "--value",
    required=True,
    metavar="V",
    help="What to paint: a number, one a channel, a colour name, hex, or a symbol.",
)
@options.seeds
@options.rule
@brushes.gap
@brushes.antialias
@options.common()
def fill(value: str, **given: Any) -> None:
    """Paint the region that the seeds reach: a paint bucket."""
    seeds, rule = options.take(Seeds, given), options.take(Rule, given)
    brush = options.take(brushes.Brush, given)
    brush.check(seeds, rule.boundary, rule.compare)
    run(given, partial(_fill, value, seeds, rule, brush))


def _flood(seeds: Seeds, rule: Rule, raster: Raster, grid: Grid) -> Outcome:
    region = _find_region(seeds, rule, raster, grid)
    return Outcome(raster.as_mask(region), region, "selected")


def _fill(
    value: str, seeds: Seeds, rule: Rule, brush: brushes.Brush, raster: Raster, grid: Grid
) -> Outcome:
    canvas, sample = values.store(raster, value, "--value")
    if brush.gap or brush.antialias:
        strokes = brush.strokes(seeds, *question(rule, raster), raster, grid)
        region = np.logical_or.reduce([stroke.region for stroke in strokes])
        _advise(region, raster, grid, [] if seeds.start else seeds.points(raster, grid.axes))
    else:
        region = _find_region(seeds, rule, raster, grid)
    changed = region & ~holding(canvas, sample)
    exact = not (rule.low or rule.high or any(rule.tolerance or ()))
    if brush.antialias and (soft := brushes.softened(canvas, sample, strokes, exact)):
        picture, edge = soft
        return Outcome(picture, changed | edge, "filled")
    if changed.any():
        return Outcome(paint(canvas, changed, sample), changed, "filled")
    if region.any():
        hint(f"nothing changed: the region is {value} already")
    return Outcome(raster, changed, "filled")


def _find_region(seeds: Seeds, rule: Rule, raster: Raster, grid: Grid) -> NDArray[np.bool_]:
    points = seeds.points(raster, grid.axes)
    starts: list[Any] = [np.array(points)] if points else []
    starts += [fp.Border()] * ("border" in seeds.start)
    cells, keywords = question(rule, raster)
    missing = raster.missing
    if "nodata" in seeds.start:
        missing = _nodata(raster, rule)
        everywhere = np.ones(raster.shape, bool)
        cells = fp.flood(cells, everywhere, **keywords, workers=grid.workers) | missing
        keywords, starts = {"low": True}, starts or [missing]
    elif missing is not None:
        keywords["where"] = ~missing

    region, *others = (fp.flood(cells, start, **keywords, **grid.keywords) for start in starts)
    for other in others:
        region |= other
    if "nodata" in seeds.start and missing is not None:
        region &= ~missing
    _advise(region, raster, grid, [] if seeds.start else points)
    return region


def question(rule: Rule, raster: Raster) -> tuple[NDArray[Any], dict[str, Any]]:
    """The array to flood, and the rule as keywords of `fp.flood`."""
    if rule.boundary is not None:
        walls = holding(*values.store(raster, rule.boundary, "--boundary"))
        if not walls.any():
            hint(f"no cell is {rule.boundary}, so --boundary stops nothing")
        return walls, {"high": False}
    graded = rule.tolerance or rule.low or rule.high
    if graded and raster.data.dtype.kind in "US":
        raise ValueError("its cells are symbols, which have no order; use --boundary, or no rule")
    if raster.data.dtype.kind in "US":
        return as_codes(raster), {}
    seen = as_seen(unscale(raster) if graded else raster)
    keywords: dict[str, Any] = {"compare": rule.compare}
    for name, numbers, alpha in (
        ("tolerance", rule.tolerance, max(rule.tolerance or [0])),
        ("low", rule.low, -math.inf),
        ("high", rule.high, math.inf),
    ):
        if numbers:
            levels = values.per_channel(seen, numbers, f"--{name}", alpha)
            keywords[name] = levels[0] if seen.channel_axis is None else levels
    return seen.data, keywords | {"channel_axis": seen.channel_axis}


def check_nodata_rule(rule: Rule) -> None:
    if rule.depends_on_seed:
        raise ValueError(
            "nodata has no value to match, so --from nodata needs --low, --high or --boundary"
        )


def _nodata(raster: Raster, rule: Rule) -> NDArray[np.bool_]:
    check_nodata_rule(rule)
    missing = raster.missing
    if missing is None and raster.data.dtype.kind == "f":
        missing = np.asarray(np.isnan(pixels.samples_of(raster)).all(axis=-1))
    if missing is None or not missing.any():
        raise ValueError(NO_NODATA)
    return missing


def _advise(region: NDArray[np.bool_], raster: Raster, grid: Grid, points: list[Index]) -> None:
    if not region.any():
        if not points:
            hint("nothing was reached: the rule lets the flood into no cell where it starts")
        elif raster.missing is not None and raster.missing[points[0]]:
            hint("nothing was reached: the seed is on nodata; add --from nodata to cross it")
        else:
            value = show(raster, points[0])
            hint(f"nothing was reached: the seed's cell is {value}, which the rule keeps out")
        return
    on_border = (point[a] in (0, raster.shape[a] - 1) for point in points for a in grid.border_axes)
    if points and not any(on_border) and touches_border(region, grid.border_axes):
        hint("the region reaches the border; if it has leaked, --preview shows where")
