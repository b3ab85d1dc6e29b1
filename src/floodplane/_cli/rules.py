"""The flags that say which cells a flood may enter, and the region that it then reaches."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import click
import numpy as np

import floodplane as fp
from floodplane._cli import values
from floodplane._cli.job import Job
from floodplane._cli.messages import hint
from floodplane._cli.report import Tally
from floodplane._cli.samples import as_codes, as_seen, flood_as_seen, show
from floodplane._cli.seeds import Seeds
from floodplane._cli.source import Source
from floodplane._raster.raster import Raster
from floodplane._types import Array, Mask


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
    def is_exact(self) -> bool:
        return not (self.low or self.high or any(self.tolerance or ()))

    def settle(self, source: Source) -> tuple[Callable[[Raster], Array], dict[str, Any]]:
        """As `as_keywords`, with a look at the cells."""
        cells_of, keywords = self.as_keywords(source.raster)
        if self.boundary is not None and not source.find(cells_of):
            hint(f"no cell is {self.boundary}, so --boundary stops nothing")
        return cells_of, keywords

    def as_keywords(self, raster: Raster) -> tuple[Callable[[Raster], Array], dict[str, Any]]:
        """What makes a block's cells to flood, and the rule as keywords of `fp.flood`."""
        if self.boundary is not None:
            return values.store(raster, self.boundary, "--boundary").held_by, {"high": False}
        graded = self.tolerance or self.low or self.high
        if graded and raster.has_symbols:
            raise ValueError(
                "its cells are symbols, which have no order; use --boundary, or no rule"
            )
        if raster.has_symbols:
            return as_codes, {}

        def seen(block: Raster) -> Raster:
            return as_seen(block.unscaled() if graded else block)

        like = seen(raster.shrunk())
        has_channels = like.channel_axis is not None
        keywords: dict[str, Any] = {
            "compare": self.compare,
            "channel_axis": -1 if has_channels else None,
        }
        for name, numbers, alpha in (
            ("tolerance", self.tolerance, max(self.tolerance or [0])),
            ("low", self.low, -math.inf),
            ("high", self.high, math.inf),
        ):
            if numbers:
                levels = values.per_channel(like, numbers, f"--{name}", alpha)
                keywords[name] = levels if has_channels else levels[0]
        return lambda block: seen(block).channels_last, keywords


def starts_and_walls(job: Job, seeds: Seeds) -> tuple[list[Any], Any]:
    """Each `seeds` argument that the flags give, but for nodata, and the `where` argument."""
    source = job.source
    points = seeds.points(source.raster, job.grid.axes)
    starts: list[Any] = [np.array(points)] if points else []
    starts += [fp.Border()] * ("border" in seeds.start)
    starts += [job.read_mask(seeds.seeds_file, "--seeds")] if seeds.seeds_file else []
    allowed = [job.read_mask(seeds.where, "--where")] if seeds.where else []
    if source.raster.missing is not None and "nodata" not in seeds.start:
        allowed.insert(0, source.each(lambda block: ~nodata_of(block)))
    return starts, reduce(operator.and_, allowed) if allowed else None


def find_region(job: Job, seeds: Seeds, rule: Rule, within: Any = None) -> Any:
    source, grid, raster = job.source, job.grid, job.source.raster
    starts, where = starts_and_walls(job, seeds)
    if within is not None:
        where = within if where is None else where & within
    cells_of, keywords = rule.settle(source)
    options = {"where": where, **grid.keywords}
    if "nodata" not in seeds.start:
        return _union(raster, source.each(cells_of), starts, **keywords, **options)

    if not (rule.low or rule.high) and rule.boundary is None:
        raise ValueError(
            "nodata has no value to match, so --from nodata needs --low, --high or --boundary"
        )
    check_has_nodata(source)

    def passable(block: Raster) -> Mask:
        everywhere = np.ones(block.shape, bool)
        return fp.flood(cells_of(block), everywhere, **keywords, workers=1) | nodata_of(block)

    nodata = source.each(nodata_of)
    return _union(raster, source.each(passable), starts or [nodata], low=True, **options) & ~nodata


def _union(raster: Raster, cells: Any, starts: list[Any], **options: Any) -> Any:
    return reduce(operator.or_, (flood_as_seen(raster, cells, at, **options) for at in starts))


def check_has_nodata(source: Source) -> None:
    raster = source.raster
    if (raster.missing is None and raster.data.dtype.kind != "f") or not source.find(nodata_of):
        raise ValueError("it has no nodata or NaN cells to start from; try --from border")


def nodata_of(block: Raster) -> Mask:
    """What `--from nodata` crosses: the declared nodata or, if there is none, NaN."""
    if block.missing is not None:
        return block.missing
    return np.asarray(np.isnan(block.samples).all(axis=-1))


def advise_on_region(job: Job, seeds: Seeds, region: Tally) -> None:
    shape, axes = job.source.raster.shape, job.grid.border_axes
    points = (
        [] if seeds.start or seeds.seeds_file else seeds.points(job.source.raster, job.grid.axes)
    )
    if region.cells:
        on_border = any(point[a] in (0, shape[a] - 1) for point in points for a in axes)
        if points and not on_border and region.touches(shape, axes):
            hint("the region reaches the border; if it has leaked, --preview shows where")
    elif not points:
        hint("nothing was reached: the rule lets the flood into no cell where it starts")
    elif (cell := job.source.raster.cell(points[0])).missing is not None and cell.missing.any():
        hint("nothing was reached: the seed is on nodata; add --from nodata to cross it")
    else:
        hint(f"nothing was reached: the seed's cell is {show(cell)}, which the rule keeps out")
