"""What the commands on levels share: heights, depths, and their figures and colours."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from floodplane._cli.report import Report
from floodplane._cli.source import Finished
from floodplane._io.errors import note
from floodplane._io.raster import Raster
from floodplane._types import Array, Mask

_PALE_TO_DARK = np.array([(250, 240, 170), (120, 205, 175), (40, 140, 200), (25, 35, 120)])


class Water(NamedTuple):
    """What a block holds."""

    max_depth: float
    volume: float


def check_is_surface(raster: Raster) -> None:
    if raster.has_symbols or (raster.colors and raster.colors.palette is not None):
        raise ValueError("a surface has one height a cell, not colours, bands or symbols")
    if raster.channel_axis is not None:
        raise ValueError(
            "a surface has one height a cell, not colours, bands or symbols; "
            "give --channel C or --each-channel"
        )


def heights(block: Raster, nodata: float = math.nan) -> Array:
    """The real heights as floats, with a given value where there is none."""
    check_is_surface(block)
    data = block.unscaled().data
    data = data.astype(np.result_type(data, "float32"))
    data[np.isnan(data) if block.missing is None else np.isnan(data) | block.missing] = nodata
    return data


def quantity(block: Raster, values: Array) -> Raster:
    """Levels or depths, with NaN for nodata, since any number could be a real one."""
    if block.data.dtype.kind == "f":
        values = np.where(np.isnan(block.data), np.nan, values)
    return block.derived(values, math.nan if block.missing is not None else None)


def volumes(block: Raster, wet: Mask, depths: Array) -> Array | None:
    """The water over each wet cell, given their depths, if the cells have an area."""
    if not block.scale or block.scale.dimensions != 2 or not wet.size:
        return None
    return depths * areas(block, wet)


def areas(block: Raster, cells: Mask) -> Array:
    assert block.scale is not None
    return np.broadcast_to(block.scale.cell_sizes(block.box), cells.shape)[cells]


def with_water(done: Finished, block: Raster, wet: Mask, depths: Array, as_grid: bool) -> Finished:
    """Add the figures and, for `--depth` and `--preview`, the grid of the wet cells' depths."""
    finite = np.where(np.isfinite(depths), depths, 0)  # JSON has no infinity
    held = volumes(block, wet, finite)
    water = Water(float(finite.max(initial=0)), 0.0 if held is None else float(held.sum()))
    if not as_grid:
        return done._replace(remark=water)
    grid = np.zeros_like(wet, np.result_type(block.data, "float32"))
    grid[wet] = depths
    tint = grid, partial(_colors, "depth", _PALE_TO_DARK)
    return done._replace(remark=water, depth=quantity(block, grid), tint=tint)


def report_water(report: Report) -> None:
    deepest = report.figures["max_depth"] = max(water.max_depth for water in report.remarks)
    aside = f"up to {deepest:.4g} deep"
    if report.scale and report.scale.dimensions == 2:
        volume = report.figures["water_volume"] = math.fsum(w.volume for w in report.remarks)
        amount = f"{volume:{',.0f' if volume >= 1000 else '.4g'}}"
        aside = f"under {amount} {report.scale.length_unit}^3 of water, {aside}"
    report.aside = aside if deepest else ""


def _colors(name: str, ramp: Array, values: Array) -> Array:
    """A colour scale over all but the most extreme values."""
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite, [1, 99]) if finite.size else (0, 0)
    if finite.size:
        pale, dark = (low, high) if ramp is _PALE_TO_DARK else (high, low)
        note(f"the preview shows {name} from yellow at {pale:.3g} to dark blue at {dark:.3g}")
    stops = np.linspace(low, high, len(ramp))
    return np.stack([np.interp(values, stops, channel) for channel in ramp.T], axis=-1)


level_colors: Callable[[Array], Array] = partial(_colors, "level", _PALE_TO_DARK[::-1])
