"""A Raster or a DataArray with seeds and a rule, for floods and distances."""

import math
import operator
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from floodplane._chunked import schedulers
from floodplane._chunked.lazy import Lazy
from floodplane._engine.bitmask import select
from floodplane._engine.cells import Cells
from floodplane._engine.grid import GridOptions
from floodplane._engine.operation import FloodOperation
from floodplane._engine.paint import as_bools
from floodplane._engine.rules import AllBut, Between, NearSeed, Rule, RuleOptions, check_rule
from floodplane._engine.seeds import Listed, Seeds, check_seeds
from floodplane._errors import ArgumentError, Keyword
from floodplane._inputs.arrays import Markers, Result, Seeded
from floodplane._inputs.rasters import Prepare, RasterInput
from floodplane._inputs.seeds import Starts, as_plain_seeds
from floodplane._io.addresses import is_address
from floodplane._public.raster import Raster
from floodplane._raster.heights import real_heights
from floodplane._raster.literals import Stored, as_numbers, per_channel, store, store_paint
from floodplane._raster.missing import voids
from floodplane._raster.raster_data import RasterData, as_operand
from floodplane._raster.samples import as_codes, as_seen
from floodplane._types import Array, Mask

# Nearly all of a JPEG's line lies within this of its colour, and nearly none of the paper does.
LOSSY_TOLERANCE = 80

_TRUE, _FALSE = Between([True], [math.inf]), Between([-math.inf], [False])


class RasterSeeded(RasterInput, Seeded):
    """The engine sees real numbers or colours or, where that cannot say the rule, a mask."""

    def __init__(
        self,
        given: object,
        seeds: object,
        rule: RuleOptions,
        where: object,
        channel_axis: int | str | None,
        grid: GridOptions,
        out: Array | None,
        in_parts: bool,
    ) -> None:
        super().__init__(given, grid, out, channel_axis)
        self.canvas = self.image
        """The image as it was given, which is what a fill paints on."""
        self._in_parts = in_parts
        self.seeds = Starts.of(self, seeds)
        masks = [] if where is None else [self.unread_mask("where", where)]
        if isinstance(rule.high, Raster):  # the level of the water over each cell
            masks.append(self.image.each(_is_under, self.second("high", rule.high, real_heights)))
            rule = rule._replace(high=math.inf)
        crosses_nodata = self.seeds.crosses_nodata
        if not crosses_nodata and _is_clicked_where_clear(self.image, self.seeds.points):
            self.image = self.image.map(_with_clear_cells)
        skips_nodata = self.image.may_be_missing and not crosses_nodata
        self.where: Mask | Lazy | None = None
        if masks or skips_nodata:
            self.where = self.image.each(partial(_in_all, skips_nodata), *masks)
        self._seen, self.rule = _settled(self.image, rule)
        if crosses_nodata:
            if not isinstance(self.rule, Between):
                raise ArgumentError(
                    "nodata has no value to match, so ",
                    Keyword("from", "nodata", "'nodata'"),
                    " needs ",
                    *(Keyword("low"), ", ", Keyword("high"), " or ", Keyword("boundary")),
                )
            self._seen, self.rule = partial(_passes_or_is_void, self._seen, self.rule), _TRUE

    def prepare(self) -> Cells:
        return self._cells_to_flood(self._in_parts)

    def load(self) -> None:
        super().load()
        if self.image.blocks is None:
            self.canvas = replace(self.image, coding=self.canvas.coding)

    def _cells_to_flood(self, in_parts: bool) -> Cells:
        seen = self.image.each(self._seen)
        channel_axis = -1 if len(seen.shape) > len(self.image.grid_shape) else None
        return Cells.of(seen if in_parts else as_operand(seen), channel_axis, *self.grid, in_parts)

    def _walls(self, in_parts: bool) -> dict[str, Array]:
        if self.where is None:
            return {}
        if in_parts and isinstance(self.where, Lazy):
            return {"where": self.where.as_stored()}
        return {"where": self.cells.check_mask("where", as_operand(self.where))}

    @property
    def starts(self) -> list[Seeds]:
        if self._in_parts and self.seeds.points is not None:
            return [check_seeds(self.seeds.points, self.cells)]
        return self.seeds.checked(self.cells)

    @property
    def arrays(self) -> dict[str, Array]:
        return self._walls(self._in_parts)

    def alpha(self) -> tuple[Cells, float] | None:
        colors = as_seen(self.image.shrunk()).colors
        if not (colors and colors.alpha and isinstance(self.rule, NearSeed)):
            return None
        if not (tolerance := self.rule.tolerance[-1]):
            return None
        return self.cells_from(partial(_alpha, self._seen)), tolerance

    def check_seeds(self, seeds: object) -> list[Seeds]:
        return Starts.of(self, seeds).checked(self.cells)

    def labelled_seeds(self, seeds: object) -> Markers:
        return super().labelled_seeds(as_plain_seeds(self, seeds))

    def enter_everything(self) -> None:
        super().enter_everything()
        if self.image.data.dtype.kind == "f":  # NaN is missing too, declared or not
            masks = [] if self.where is None else [self.where]
            self.where = self.image.each(partial(_in_all, True), *masks)

    def lines(self, ways: list[Array]) -> tuple[Array, str]:
        from floodplane._inputs.lines import lines_through

        return lines_through(ways, self.image)

    def cost(self, given: object) -> dict[str, Array]:
        if given is None:
            return {}
        return super().cost(as_operand(self.second("cost", given, real_heights)))

    def paint(self, value: object) -> None:
        self._wide, self._paint = store_paint(self.canvas, value)

    def flood_nearby(self, flood: FloodOperation) -> "Result | None":
        image, points = self.image, self.seeds.points
        path = image.source.path
        is_dear = image.source.is_store or (path is not None and is_address(path))
        if points is None or image.blocks is None or not is_dear:
            return None
        if image.blocks.holds_arrays or image.apart or schedulers.current().address:
            return None
        from floodplane._inputs.nearby import followed

        cells = self._cells_to_flood(in_parts=True)
        starts = check_seeds(points, cells)
        assert isinstance(starts, Listed)
        region = followed(image, flood, cells, starts, self._walls(in_parts=True))
        return None if region is None else self.finished(region)

    def without_nodata(self, region: Mask) -> Mask | Lazy:
        """Take out of a region the missing cells that the flood has crossed."""
        return self.image.each(_less_voids, region) if self.seeds.crosses_nodata else region

    def as_mask(self, region: Mask) -> Result:
        return self.finished(self.canvas.map(RasterData.as_mask, self.without_nodata(region)))

    def as_painted(self, flooded: Array) -> Result:
        region = self.without_nodata(flooded)
        return self.finished(painted(self.canvas, self._wide, self._paint, region))


def painted(image: RasterData, wide: RasterData, paint: Stored, region: Mask | Lazy) -> RasterData:
    """Paint a region. `wide` is the image with room for the paint, used only if a cell changes."""
    result = wide.map(paint.painted, region)
    is_unchanged = wide is not image and result.effect is not None and not result.affected.any()
    return replace(image, effect=result.effect) if is_unchanged else result


def _settled(image: RasterData, rule: RuleOptions) -> tuple[Prepare, Rule]:
    """Return a function that makes a block's cells to flood, and the rule in their terms."""
    given: dict[str, object] = rule._asdict()
    graded = {name: given[name] for name in ("tolerance", "low", "high") if given[name] is not None}
    if image.has_symbols and graded:
        raise ArgumentError(
            "its cells are symbols, which have no order; use ",
            Keyword("boundary"),
            " alone, or no rule",
        )
    if rule.boundary is not None:
        return _beside_boundary(image, rule)
    if image.has_symbols:
        return as_codes, check_rule(None, *rule)
    like = as_seen(image.shrunk().real() if graded else image.shrunk())
    channels = None if like.channel_axis is None else like.samples.shape[-1]
    for name, level in graded.items():
        numbers = as_numbers(name, level)
        alpha = {"low": -math.inf, "high": math.inf}.get(name, max(numbers, default=0))
        levels = per_channel(like, numbers, name, alpha)
        graded[name] = levels if channels else levels[0]
    return partial(_as_compared, bool(graded)), check_rule(channels, *(given | graded).values())


def _beside_boundary(image: RasterData, rule: RuleOptions) -> tuple[Prepare, Rule]:
    """Settle a rule whose walls are the cells with one value, or within a tolerance of it."""
    tolerance = None if rule.tolerance is None else as_numbers("tolerance", rule.tolerance)
    least = None if tolerance is None else min(tolerance, default=0)
    check_rule(None, *rule._replace(boundary=0, tolerance=least))  # which refuses a second rule
    if tolerance is None and image.coding.is_lossy:
        raise ArgumentError(
            "its compression is lossy, so few pixels of a line equal the boundary; add ",
            Keyword("tolerance", LOSSY_TOLERANCE),
        )
    wide, boundary = store(image, rule.boundary, "boundary")
    seen: Prepare = boundary.held_by
    settled: Rule = _FALSE
    if tolerance is not None:
        like = as_seen(boundary.as_cell(wide).real())
        limits = per_channel(like, tolerance, "tolerance", max(tolerance, default=0))
        values, channels = like.samples.ravel().tolist(), len(limits)
        near = check_rule(channels, limits, boundary=values)
        assert isinstance(near, AllBut)
        seen, settled = partial(_passes, partial(_as_compared, True), near), _TRUE
    if wide.blocks is None and wide is not image:  # it had to be widened to hold that value
        cells = seen(wide)
        return lambda _: cells, settled
    return seen, settled


def _as_compared(is_graded: bool, block: RasterData) -> Array:
    return as_seen(block.real() if is_graded else block).channels_last


def _alpha(seen: Prepare, block: RasterData) -> Array:
    return seen(block)[..., -1]


def _passes(seen: Prepare, rule: Between | AllBut, block: RasterData) -> Mask:
    if not (array := seen(block)).size:
        return np.zeros(block.grid_shape, bool)
    cells = Cells(array, -1 if array.ndim > len(block.grid_shape) else None, 1, None, (), 1)
    return as_bools(cells, select(cells.grid, [rule.condition(cells)]))


def _passes_or_is_void(seen: Prepare, rule: Between, block: RasterData) -> Mask:
    return _passes(seen, rule, block) | voids(block)


def _in_all(skips_nodata: bool, block: RasterData, *masks: Mask) -> Mask:
    if skips_nodata:
        masks = (*masks, ~voids(block))
    return reduce(operator.and_, masks)


def _less_voids(block: RasterData, region: Mask) -> Mask:
    return region & ~voids(block)


def _is_under(block: RasterData, level: Array) -> Mask:
    """Find the cells under water, and the missing ones, which the seeds may allow to be crossed."""
    ground = real_heights(block)
    return np.asarray((ground <= level) | np.isnan(ground))


def _is_clicked_where_clear(image: RasterData, points: Array | None) -> bool:
    """Tell whether a seed lies on a map's transparent part, and so means that part."""
    if points is None or not image.coding.clear_is_missing:
        return False
    shape = image.grid_shape
    inside = (point for point in points if len(point) == len(shape) and (abs(point) < shape).all())
    return any(not image.cell(tuple(point % shape)).samples[..., -1].any() for point in inside)


def _with_clear_cells(block: RasterData) -> RasterData:
    return replace(block, coding=block.coding.without_alpha())
