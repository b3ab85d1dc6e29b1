"""`flood`, `fill`, `holes` and `clear-border` on a Zarr store, as lazy arrays.

Each command says what to ask of the array functions, and how a block of the input and the same
block of the answer make a block of the output.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

import floodplane as fp

from .._formats import pixels
from .._formats.base import Raster
from . import values
from .cells import as_codes, differ, from_codes, holding, one_cell, paint
from .floods import NO_NODATA, Rule, check_nodata_rule, question
from .job import Grid
from .options import take
from .seeds import Seeds

Mask = NDArray[np.bool_]

# From a block of the cells and of the answer: a block of the output, and the cells that count.
Finish = Callable[[Raster, NDArray[Any]], tuple[NDArray[Any], Mask]]


@dataclass(frozen=True)
class View:
    """Turns a block of stored numbers into the cells that a command works on."""

    channel_axis: int | None
    above: list[float] | None

    def __call__(self, block: NDArray[Any]) -> Raster:
        raster = Raster(block, self.channel_axis)
        if self.above is None:
            return raster
        samples = pixels.samples_of(raster)
        with np.errstate(over="ignore"):
            tests = (samples[..., channel] > level for channel, level in enumerate(self.above))
            return raster.as_mask(reduce(operator.and_, tests))


class Source:
    def __init__(self, raster: Raster, blocks: Any, above: tuple[float, ...] | None) -> None:
        """`raster` has a stand-in for its data, and `blocks` is that data as a Dask array."""
        levels = values.per_channel(raster, above, "--above", -math.inf) if above else None
        self.raster, self.blocks = raster, blocks
        self.view = View(raster.channel_axis, levels)
        shape = [n if a == raster.channel_axis else 1 for a, n in enumerate(blocks.shape)]
        self.cell = self.view(np.zeros(shape, blocks.dtype))

    def value(self, text: str, flag: str) -> NDArray[Any]:
        return values.store(self.cell, text, flag)[1]

    def background(self, text: str | None) -> NDArray[Any]:
        return self.value("0" if text is None else text, "--background")

    def code(self, value: NDArray[Any]) -> Any:
        return as_codes(one_cell(self.cell, value))[0]

    def each(self, function: Callable[..., NDArray[Any]], *arguments: Any) -> Any:
        """The lazy array of a function that gives one number for each cell."""
        meta = function(self.cell, *arguments)
        axis = self.raster.channel_axis
        return self.blocks.map_blocks(
            partial(_apply, self.view, function, arguments),
            drop_axis=() if axis is None else axis,
            meta=meta[:0],
        )


def _apply(view: View, function: Any, arguments: tuple[Any, ...], block: NDArray[Any]) -> Any:
    return function(view(block), *arguments)


@dataclass(frozen=True)
class Plan:
    answer: Any
    finish: Finish
    verb: str
    if_nothing: str
    gives_mask: bool


def holes(source: Source, grid: Grid, flags: dict[str, Any]) -> Plan:
    blank = source.background(flags["background"])
    options = {"max_size": flags["max_size"], **grid.keywords}
    finish: Finish = _from_codes
    if flags["value"] is None:
        function = fp.fill_label_holes if flags["labels"] else fp.fill_holes
        answer = function(source.each(as_codes), background=source.code(blank), **options)
    else:
        empty = source.each(holding, blank)
        answer = fp.fill_holes(empty, background=True, value=False, **options)
        finish = partial(_paint_closed, blank, source.value(flags["value"], "--value"))
    advice = "nothing changed: there is no hole to fill; is --background right?"
    return Plan(answer, finish, "filled", advice, source.cell.is_mask)


def clear_border(source: Source, grid: Grid, flags: dict[str, Any]) -> Plan:
    blank = source.code(source.background(flags["background"]))
    answer = fp.clear_border(source.each(as_codes), background=blank, **grid.keywords)
    advice = "nothing changed: only background touches the border"
    return Plan(answer, _from_codes, "cleared", advice, source.cell.is_mask)


def flood(source: Source, grid: Grid, flags: dict[str, Any]) -> Plan:
    advice = "nothing was reached: the rule lets the flood into no cell where it starts"
    return Plan(_region(source, grid, flags), _as_mask, "selected", advice, True)


def fill(source: Source, grid: Grid, flags: dict[str, Any]) -> Plan:
    finish = partial(_paint, source.value(flags["value"], "--value"))
    advice = f"nothing changed: no cell was reached, or the region is {flags['value']} already"
    return Plan(_region(source, grid, flags), finish, "filled", advice, False)


COMMANDS = {"holes": holes, "clear-border": clear_border, "flood": flood, "fill": fill}


def _region(source: Source, grid: Grid, flags: dict[str, Any]) -> Any:
    seeds, rule = take(Seeds, flags), take(Rule, flags)
    points = seeds.points(source.raster, grid.axes)
    starts: list[Any] = [np.array(points)] if points else []
    starts += [fp.Border()] * ("border" in seeds.start)
    keywords = question(replace(rule, boundary=None), source.cell)[1]
    if rule.boundary is not None:
        wall = source.value(rule.boundary, "--boundary")
        keywords["boundary"] = wall[0] if source.cell.channel_axis is None else wall
    cells = source.blocks
    if "nodata" in seeds.start:
        check_nodata_rule(rule)
        if cells.dtype.kind != "f":
            raise ValueError(NO_NODATA)
        cells, missing = source.each(_passable, keywords), source.each(_missing)
        keywords, starts = {"low": True}, starts or [missing]
    floods = (fp.flood(cells, start, **keywords, **grid.keywords) for start in starts)
    region: Any = reduce(operator.or_, floods)
    return region & ~missing if "nodata" in seeds.start else region


def _missing(cells: Raster) -> Mask:
    return np.asarray(np.isnan(pixels.samples_of(cells)).all(axis=-1))


def _passable(cells: Raster, keywords: dict[str, Any]) -> Mask:
    everywhere = np.ones(cells.shape, bool)
    return fp.flood(cells.data, everywhere, **keywords, workers=1) | _missing(cells)


def _as_mask(cells: Raster, region: Mask) -> tuple[NDArray[Any], Mask]:
    return region.view(np.uint8), region


def _paint(value: NDArray[Any], cells: Raster, region: Mask) -> tuple[NDArray[Any], Mask]:
    changed = region & ~holding(cells, value) if region.any() else region
    return paint(cells, changed, value).data if changed.any() else cells.data, changed


def _paint_closed(
    blank: NDArray[Any], value: NDArray[Any], cells: Raster, left_open: Mask
) -> tuple[NDArray[Any], Mask]:
    return _paint(value, cells, holding(cells, blank) ^ left_open)


def _from_codes(cells: Raster, codes: NDArray[Any]) -> tuple[NDArray[Any], Mask]:
    return from_codes(cells, codes).data, differ(as_codes(cells), codes)
