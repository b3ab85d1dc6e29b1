"""What the commands on levels share: heights, depths, and their figures and colours."""

import math
from typing import Any, NamedTuple

import numpy as np

from floodplane._cli.report import Report
from floodplane._cli.source import Finished
from floodplane._engine.levels import depths
from floodplane._errors import note
from floodplane._raster.raster import Raster
from floodplane._types import Array, Mask

_YELLOW_TO_BLUE = np.array([(250, 240, 170), (120, 205, 175), (40, 140, 200), (25, 35, 120)])


class Water(NamedTuple):
    """What a block holds."""

    max_depth: float
    volume: float


def check_is_surface(raster: Raster) -> None:
    has_palette = raster.colors and raster.colors.palette is not None
    if has_palette or raster.has_symbols or raster.channel_axis is not None:
        advice = "" if raster.channel_axis is None else "; give --channel C or --each-channel"
        raise ValueError(f"a surface has one height a cell, not colours, bands or symbols{advice}")


def slope_of(raster: Raster) -> float:
    """The real height of one step in the stored numbers. It may be negative."""
    return raster.scaling[0] if raster.scaling else 1


def heights(block: Raster) -> Array:
    """The real heights as floats, with NaN where there is none."""
    check_is_surface(block)
    data = block.unscaled().data
    data = data.astype(np.result_type(data, "float32"))
    if block.missing is not None:
        data[block.missing] = math.nan
    return data


def quantity(block: Raster, values: Array) -> Raster:
    """Levels or depths, with NaN for nodata, since any number could be a real one."""
    if block.data.dtype.kind == "f":
        values = np.where(np.isnan(block.data), np.nan, values)
    return block.derived(values, None if block.missing is None else math.nan)


def areas(block: Raster) -> Array | None:
    """The area of each cell, if the file has one."""
    if not block.scale or block.scale.dimensions != 2:
        return None
    sizes = block.scale.cell_sizes(block.box) if block.data.size else 0.0
    return np.broadcast_to(sizes, block.shape)


class Pools(NamedTuple):
    """The cells under water, and two surfaces in which a step of 1 is a real height of `step`."""

    wet: Mask
    levels: Array
    ground: Array
    step: float = 1.0

    def depths(self) -> Array:
        """Those of the wet cells."""
        # --high is rounded to the heights' dtype, so a wet cell can lie a hair above it.
        return (depths(self.levels[self.wet], self.ground[self.wet]) * self.step).clip(0)


def with_water(done: Finished, block: Raster, pools: Pools, as_grid: bool) -> Finished:
    """Add the figures and, for `--depth` and `--preview`, the grid of the wet cells' depths."""
    sizes = areas(block)
    grids = [np.zeros_like(pools.wet, np.result_type(block.data, "float32"))] if as_grid else []
    modes: Any = [["readonly"]] * 4 + [["readwrite"]] * len(grids)
    deepest = volume = 0.0
    # In batches, since the depths of a whole map in float64 would take several times its memory.
    with np.nditer(
        [*pools[:3], np.zeros(()) if sizes is None else sizes, *grids],
        ["external_loop", "buffered", "zerosize_ok"],
        modes,
        buffersize=1 << 16,
    ) as batches:
        for wet, levels, ground, size, *shown in batches:
            deep = Pools(wet, levels, ground, pools.step).depths()
            if as_grid:
                shown[0][wet] = deep
            deep[~np.isfinite(deep)] = 0  # JSON has no infinity
            deepest = max(deepest, float(deep.max(initial=0)))
            volume += float((deep * size[wet]).sum())
    done = done._replace(remark=Water(deepest, volume))
    if not as_grid:
        return done
    return done._replace(depth=quantity(block, grids[0]), tint=(grids[0], _depth_colors))


def report_water(report: Report) -> None:
    deepest = report.figures["max_depth"] = max(water.max_depth for water in report.remarks)
    aside = f"up to {deepest:.4g} deep"
    if report.scale and report.scale.dimensions == 2:
        volume = report.figures["water_volume"] = math.fsum(w.volume for w in report.remarks)
        amount, unit = f"{volume:{',.0f' if volume >= 1000 else '.4g'}}", report.scale.length_unit
        aside = f"under {amount} {unit}^3 of water, up to {deepest:.4g} {unit} deep"
    report.aside = aside if deepest else ""


def level_colors(levels: Array) -> Array:
    return _colors(levels, _YELLOW_TO_BLUE[::-1], "levels from {} (dark blue) to {} (yellow)")


def _depth_colors(values: Array) -> Array:
    return _colors(values, _YELLOW_TO_BLUE, "depths from {} (yellow) to {} (dark blue)")


def _colors(values: Array, ramp: Array, legend: str) -> Array:
    """A colour scale over all but the most extreme values, which would flatten it."""
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite, [1, 99]) if finite.size else (0, 0)
    if low < high:
        note("the preview shows " + legend.format(f"{low:.4g}", f"{high:.4g}"))
    stops = np.linspace(low, high, len(ramp))
    return np.stack([np.interp(values, stops, channel) for channel in ramp.T], axis=-1)
