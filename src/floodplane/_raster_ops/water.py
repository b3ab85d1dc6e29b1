"""Water that stands on the ground: its depth, its volume, and a table of the depressions."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from floodplane._engine.foreground import Foreground
from floodplane._engine.levels import depths
from floodplane._raster.grids import GridOptions, on_grid_of
from floodplane._raster.raster import Raster
from floodplane._raster.units import METRES
from floodplane._raster_ops import pieces, surfaces, tables
from floodplane._raster_ops.arguments import cell_sizes, cells
from floodplane._types import Array, Box

# Depths are added up in slabs of this many cells, since they take eight bytes each.
SLAB_CELLS = 1 << 20


class Water(NamedTuple):
    ground: Raster
    wet: Raster
    """The result that `affected` the cells under water."""
    level: Raster | float

    @staticmethod
    def of(ground: Raster, wet: Raster, level: Raster | float) -> "Water":
        surfaces.check_is_surface(ground)
        return Water(
            ground, wet, on_grid_of(ground, level, "water") if isinstance(level, Raster) else level
        )

    def labels(self, **grid: Any) -> Raster:
        """The number of each depression, as in the `table`."""
        return pieces.label(self.wet.map(_as_mask), **grid)

    def depths(self) -> Raster:
        """In the unit of the ground's heights, with 0 on dry land."""
        return self._with_blocks(self.ground.map, _depth_raster)  # type: ignore[no-any-return]

    def totals(self) -> Any:
        """For each block the greatest depth and the volume, in the unit of its sizes."""
        return self._with_blocks(self.ground.each, _totals)

    def table(self, **grid: Any) -> tables.Table:
        """A row for each depression."""
        ground = self.ground
        arrays = {"depth": _depths_in_size_units, "level": _real_levels}
        if ground.size_name == "area":
            arrays["volume"] = _volumes
        made = {
            name: self._with_blocks(partial(cells, ground), work) for name, work in arrays.items()
        }
        wet = cells(self.wet, _affected)
        options = GridOptions.of(ground, **grid)
        table, found = tables.table_of(
            ground, wet, options, lambda _: Foreground([0]), "piece", made
        )
        table = {k: v for k, v in table.items() if k not in ("value", "unit", "touches_border")}
        water = {"water_volume": found["volume"]["sum"]} if "volume" in arrays else {}
        water |= {"max_depth": found["depth"]["max"], "spill_level": found["level"]["max"]}
        if not ground.coding.is_scaled:
            water["spill_level"] = water["spill_level"].astype(ground.data.dtype)
        sizes = {
            name: table[name] for name in ("label", "cells", "area", "volume") if name in table
        }
        return sizes | water | table

    def _with_blocks(self, each: Any, work: Any) -> Any:
        if isinstance(self.level, Raster):
            return each(work, self.wet, self.level)
        return each(partial(_at_level, work, self.level), self.wet)


def _at_level(work: Any, level: float, ground: Raster, wet: Raster) -> Any:
    return work(ground, wet, ground.with_values(np.broadcast_to(np.float64(level), ground.shape)))


def _affected(block: Raster) -> Array:
    assert block.affected is not None
    return block.affected


def _as_mask(block: Raster) -> Raster:
    return block.as_mask(_affected(block))


def _wet_depths(ground: Raster, wet: Array, level: Raster, box: Box = ()) -> Array:
    """Those of the wet cells in a box."""
    each = []
    for block in (level, ground):
        stored = np.broadcast_to(block.data, ground.shape)[box][wet[box]]
        each.append(block.coding.real(stored) if block.coding.is_scaled else stored)
    if each[0].dtype != each[1].dtype:
        each = [side.astype(np.float64) for side in each]
    # A level is rounded to the heights' dtype to flood, so a wet cell can lie a hair above it.
    return depths(*each).clip(0)


def _depth_raster(ground: Raster, wet: Raster, level: Raster) -> Raster:
    grid = np.zeros_like(ground.data, np.result_type(ground.data, np.float32))
    grid[_affected(wet)] = _wet_depths(ground, _affected(wet), level)
    return surfaces.measured(ground, grid, _affected(wet), ground.coding.unit)


def _in_size_units(ground: Raster) -> float:
    """One unit of height in the unit of the sizes. If either is unknown, they are the same."""
    unit, target = ground.coding.unit, ground.place.length_unit if ground.place else ""
    return METRES[unit] / METRES[target] if {unit, target} <= METRES.keys() else 1


def _depths_in_size_units(ground: Raster, wet: Raster, level: Raster) -> Array:
    grid = np.zeros_like(ground.data, np.float64)
    grid[_affected(wet)] = _wet_depths(ground, _affected(wet), level) * _in_size_units(ground)
    return grid


def _volumes(ground: Raster, wet: Raster, level: Raster) -> Array:
    return _depths_in_size_units(ground, wet, level) * cell_sizes(ground)


def _real_levels(ground: Raster, wet: Raster, level: Raster) -> Array:
    return level.real().data


def _totals(ground: Raster, wet: Raster, level: Raster) -> tuple[float, float]:
    has_area, is_wet = ground.size_name == "area", _affected(wet)
    sizes = ground.cell_sizes(ground.box) if has_area and ground.data.size else 0.0
    deepest, volume = 0.0, 0.0
    step = max(1, SLAB_CELLS // max(1, math.prod(ground.shape[1:])))
    for box in ((slice(start, start + step),) for start in range(0, len(ground.data), step)):
        deep = _wet_depths(ground, is_wet, level, box).astype(np.float64, copy=False)
        deep[~np.isfinite(deep)] = 0  # JSON has no infinity
        deepest = max(deepest, float(deep.max(initial=0)))
        each = (
            sizes
            if isinstance(sizes, float)
            else np.broadcast_to(sizes, ground.shape)[box][is_wet[box]]
        )
        volume += float((deep * each).sum())
    return deepest * _in_size_units(ground), volume * _in_size_units(ground)
