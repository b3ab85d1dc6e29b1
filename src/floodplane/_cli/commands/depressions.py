"""`depressions`: raise each pit in a surface."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import click
import numpy as np

import floodplane as fp
from floodplane._cli import flags, masks, water
from floodplane._cli.command import command
from floodplane._cli.flag_types import PATH, Size
from floodplane._cli.flags import OWN, flag
from floodplane._cli.job import GridFlags
from floodplane._cli.messages import hint
from floodplane._cli.runner import running
from floodplane._cli.source import Finished, replaced
from floodplane._engine.bitmask import BitMask
from floodplane._engine.grid import Grid
from floodplane._engine.pieces import Pieces
from floodplane._errors import note
from floodplane._raster.raster import Raster
from floodplane._types import Array

EXAMPLES = """\b
Examples:
  floodplane depressions dem.tif -o filled.tif --depth depth.tif --table pits.csv
  floodplane depressions dem.tif -o drained.tif --drain --max-depth 2
  floodplane depressions heights.csv --connectivity 4"""


@command(EXAMPLES)
@flags.files
@flag(OWN, "--drain", "Also tilt the flats, so that every cell has a lower neighbour.")
@flag(OWN, "--max-depth D", "Leave deeper depressions as they are.", click.FloatRange(min=0))
@flags.max_size("Leave depressions of more cells as they are.")
@flag(
    OWN,
    "--inner-voids",
    "What nodata is where it is not joined to the border. Default: an outlet.",
    click.Choice(["outlet", "wall"]),
    default="outlet",
)
@flag(OWN, "--outlets MASK", "Let water leave at these cells, in place of the border.", PATH)
@flags.depth
@flags.table
@flags.common(connectivity="full")
def depressions(
    drain: bool,
    max_depth: float | None,
    max_size: Size | None,
    inner_voids: Literal["outlet", "wall"],
    outlets: Path | None,
    **given: Any,
) -> None:
    """Raise each pit in a surface until water can run off."""
    has_limits = max_size is not None or max_depth is not None
    needs_all = drain or has_limits or inner_voids == "wall" or given["table"]
    with running(given, in_blocks=not needs_all) as job:
        water.check_is_surface(job.source.raster)
        source = job.source.viewed(_as_floats) if drain else job.source
        raster, as_grid = source.raster, bool(job.flags.depth or job.flags.preview)
        fill = partial(
            fp.fill_depressions,
            source.each(lambda block: masks.with_nodata(block, _upright(block, block.data))),
            max_depth=None if max_depth is None else _in_steps(raster, max_depth),
            max_size=job.in_cells(max_size),
            inner_voids=inner_voids,
            border=job.read_mask(outlets, "--outlets") if outlets else None,
            **job.grid.keywords,
        )
        filled = fill()
        if job.flags.table:
            job.write_table(_table(raster, np.asarray(filled), job.grid))
        finish = partial(_finish, as_grid, fill(drain=True) if drain else None)
        report = job.deliver(source, filled, finish, "raised")
        water.report_water(report)
        if not report.cells and has_limits:
            hint("nothing changed: no depression is within --max-depth and --max-size")
        elif not report.cells:
            hint("nothing changed: water can already run off from every cell")


def _as_floats(block: Raster) -> Raster:
    """Real heights, in a dtype that has steps fine enough for `--drain`."""
    if block.data.dtype.kind == "f" and block.data.itemsize >= 4 and not block.scaling:
        return block
    heights = water.heights(block)
    note(f"--drain needs finer steps than the file has, so the result is {heights.dtype}")
    if block.scaling or block.nodata is None:  # a real height could equal the stored marker
        return water.quantity(block, heights)
    return block.derived(heights, block.nodata)


def _in_steps(block: Raster, depth: float) -> float:
    # Slopes are often stored as float32, a shade above the round number that was meant.
    return depth / abs(water.slope_of(block)) * (1 + 1e-6) if block.scaling else depth


def _upright(block: Raster, stored: Array) -> Array:
    """With a negative slope the stored numbers are upside down. Both flips undo themselves."""
    if water.slope_of(block) > 0:
        return stored
    return np.asarray(np.negative(stored) if stored.dtype.kind == "f" else np.invert(stored))


def _pools(block: Raster, filled: Array) -> water.Pools:
    ground = _upright(block, block.data)
    return water.Pools(filled > ground, filled, ground, float(abs(water.slope_of(block))))


def _finish(as_grid: bool, drained: Array | None, block: Raster, filled: Array) -> Finished:
    """The water is that of the plain fill: the tilt of a drained surface holds none."""
    filled = np.asarray(filled)
    done = replaced(block, _upright(block, filled if drained is None else np.asarray(drained)))
    return water.with_water(done, block, _pools(block, filled), as_grid)


def _table(raster: Raster, filled: Array, on: GridFlags) -> dict[str, Array]:
    """A row for each depression, in the order of their first cells."""
    pools = _pools(raster, filled)
    wet, deep = pools.wet, pools.depths()
    grid = Grid.of(wet.shape, wet.strides, **on.keywords)
    index = np.nonzero(wet)
    _, firsts, pieces = np.unique(Pieces(BitMask.of(grid, wet)).at(index), True, True)
    rows = np.argsort(np.argsort(firsts))[pieces]
    order = np.argsort(rows, kind="stable")
    cells = np.bincount(rows)
    starts = np.cumsum(cells) - cells

    def of_each(values: Array, combine: np.ufunc) -> Array:
        return np.asarray(combine.reduceat(values[order], starts))

    columns: dict[str, Array] = {"label": np.arange(1, len(cells) + 1), "cells": cells}
    if (areas := water.areas(raster)) is not None:
        areas = areas[wet]
        columns |= {"area": of_each(areas, np.add), "water_volume": of_each(areas * deep, np.add)}
    elif raster.scale:
        columns[raster.scale.quantity] = cells * raster.scale.cell_size
    columns["max_depth"] = of_each(deep, np.maximum)
    levels = replace(raster, data=_upright(raster, filled[wet])).unscaled().data
    columns["spill_level"] = levels[order[starts]]
    for axis, along in enumerate(index):
        columns[f"start-{axis}"] = of_each(along, np.minimum)
        columns[f"stop-{axis}"] = of_each(along, np.maximum) + 1
    return columns
