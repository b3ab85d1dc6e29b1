"""The bucket and background removal on a raster's record, with any seeds and any rule."""

from dataclasses import replace
from typing import Literal

import numpy as np

from floodplane._color.cmyk import to_rgb
from floodplane._color.picture import Picture
from floodplane._engine import paint as engine
from floodplane._engine.bitmask import BitMask
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border, GridOptions
from floodplane._engine.rules import RuleOptions
from floodplane._engine.seeds import Listed, Seeds, starts_of
from floodplane._engine.spread import spread
from floodplane._errors import ArgumentError, Keyword, note, of_open, shape_text
from floodplane._inputs.seeded import RasterSeeded, painted
from floodplane._ops.flood import flooded, flooded_from
from floodplane._public.raster import Raster
from floodplane._raster.effect import Effect
from floodplane._raster.grids import connected_axes, on_grid_of
from floodplane._raster.literals import Stored, as_numbers, store, store_paint
from floodplane._raster.raster_data import RasterData, made_from
from floodplane._raster.records import Coding
from floodplane._raster.samples import as_seen, differ
from floodplane._symbols import codes_of
from floodplane._types import Array, Connectivity, Index, Mask
from floodplane.paint._advice import advice_on
from floodplane.paint._backdrop import Backdrop
from floodplane.paint._brush import Brush
from floodplane.paint._bucket import Bucket
from floodplane.paint._canvas import Canvas


def fill(
    image: RasterData,
    seeds: object,
    color: object,
    brush: Brush,
    onto: RasterData | None,
    rule: RuleOptions,
    where: object,
    grid: GridOptions,
    may_overwrite: bool,
) -> RasterData:
    """Paint as `floodplane.fill` does, with a brush. The result is an edit of any `onto`.

    If it `may_overwrite` the pixels that it edits, the result's effect means nothing.
    """
    if onto is not None and (image.apart or onto.apart):
        raise ArgumentError(
            Keyword("onto"), " paints on all channels, so it takes no choice of one"
        )
    target = image if onto is None else on_grid_of(image, onto, "onto")
    if onto is not None and target.source.is_crop and not onto.source.is_crop:
        raise ArgumentError(Keyword("onto"), " must have the input's cells, in the input's order")
    wide, paint = _stored_paint(target, color)
    seeded = RasterSeeded(Raster(image), seeds, rule, where, None, grid, None, False)
    by_colors = _goes_by_colors(seeded, rule)
    if brush.keyword is None and not by_colors:
        result = painted(target, wide, paint, seeded.without_nodata(flooded(seeded)))
    else:
        bucket = _bucket(seeded, brush, rule, by_colors)
        blends, in_place = brush.antialias and onto is None, may_overwrite and wide is target
        result = _poured(wide, paint, bucket, blends, in_place)
        if wide is not target and not result.affected.any():  # then it need not be widened
            result = replace(target, effect=result.effect)
    if result.mask is not None:
        result = replace(result, mask=result.mask & ~result.affected)
    return made_from(result, seeded.rasters)


def _stored_paint(target: RasterData, color: object) -> tuple[RasterData, Stored]:
    try:
        return store_paint(target, color, "color")
    except ArgumentError as error:  # the command's flag for it is that of `floodplane.fill`
        first, *rest = error.parts
        if isinstance(first, Keyword):
            first = Keyword("value", first.value, str(first))
        raise ArgumentError(first, *rest) from None


def _goes_by_colors(seeded: RasterSeeded, rule: RuleOptions) -> bool:
    """Tell whether a `Canvas` can do the floods: from points in a picture, by one tolerance."""
    image, colors = seeded.image, seeded.image.colors
    if colors is None or colors.model not in ("gray", "rgb") or colors.bits not in (8, 16):
        return False
    is_plain = not (colors.key or colors.premultiplied or image.coding.is_scaled)
    is_flat = len(image.grid_shape) == len(seeded.axes) == 2 and not seeded.wrap
    has_no_other_rule = rule._replace(tolerance=None) == RuleOptions()
    has_one_tolerance = has_no_other_rule and np.asarray(rule.tolerance).size == 1
    is_open = seeded.where is None and seeded.seeds.points is not None
    return is_plain and is_flat and has_one_tolerance and is_open


def _bucket(seeded: RasterSeeded, brush: Brush, rule: RuleOptions, by_colors: bool) -> Bucket:
    image, name = seeded.image, brush.keyword or "the bucket"
    _check_is_flat(image, seeded.axes, seeded.wrap, name)
    if brush.sees_lines and (rule.boundary is not None or rule.compare == "neighbor"):
        raise ArgumentError(
            name,
            " tells lines from the seed's colour, so it cannot be used with ",
            *(Keyword("boundary"), " or ", Keyword("compare", "neighbor")),
            *("; try ", Keyword("tolerance")),
        )
    if brush.sees_lines or by_colors:
        samples = _plain(image, name).samples
    else:
        samples = np.empty((*image.grid_shape, 1), np.uint8)
    canvas = Canvas(samples, seeded.grid.connectivity, seeded.grid.workers)
    seeds: list[Index | Border] = []
    for start in seeded.seeds.checked(canvas.cells):
        if seeded.seeds.crosses_nodata or isinstance(start, np.ndarray):
            cause = " starts from points or the border, and not from a mask or nodata"
            raise ArgumentError(name, cause)
        seeds += map(tuple, start.indices.tolist()) if isinstance(start, Listed) else [start]
    has_bounds = rule.low is not None or rule.high is not None
    tolerances = as_numbers("tolerance", 0 if rule.tolerance is None else rule.tolerance)
    out_of_255 = min(tolerances) and min(tolerances) / (peak_of(image) / 255)

    def flood(seed: Seeds) -> BitMask:
        if by_colors and isinstance(seed, tuple):
            return spread(canvas.like(samples[seed], out_of_255), starts_of(canvas.grid, seed))
        return BitMask.of(canvas.grid, flooded_from(seeded, seed))

    def open_cells(color: Array) -> BitMask:
        if has_bounds:
            return flood(np.ones(image.grid_shape, bool))
        return canvas.like(color, out_of_255)

    where = seeded.arrays.get("where")
    walls = None if where is None else BitMask.of(canvas.grid, ~where)
    floods = [(seed, flood(seed)) for seed in seeds]
    return Bucket(brush, canvas, floods, open_cells, walls, not (has_bounds or any(tolerances)))


def _poured(
    image: RasterData, paint: Stored, bucket: Bucket, blends: bool, in_place: bool
) -> RasterData:
    """Make an edit that has the paint in a bucket's pixels and, if it `blends`, in their edges."""
    if blends:
        name = Keyword("antialias")
        before, colors = _plain(image, name)
        color, canvas = _plain(paint.as_cell(image), name).samples.ravel(), Canvas(before)
        after = bucket.softened(canvas, color)
        if after.dtype == image.data.dtype and image.colors in (None, colors):
            return _with_samples(image, after, image.coding)
        if _differences(canvas.painted(bucket.covered, color), after).any():  # they need the room
            soft = image.with_picture(Picture(after, colors))
            return replace(soft, effect=Effect(_differences, (before, after)))
    samples, sample = np.ascontiguousarray(image.samples), paint.sample
    if image.has_symbols:
        samples, sample = codes_of(samples), codes_of(sample)
    cells = Cells(samples, -1, 1, None, (), None)
    value = sample.astype(samples.dtype).tobytes()
    after = engine.painted(cells, bucket.covered, value, samples if in_place else None)
    return _with_samples(image, after.view(image.data.dtype), paint.coding_in(image))


def _with_samples(image: RasterData, samples: Array, coding: Coding) -> RasterData:
    effect = Effect(_differences, (image.samples, samples))
    return replace(image, data=image.data_of(samples), coding=coding, effect=effect)


def cut_out(
    image: RasterData,
    color: object,
    options: tuple[float | Literal["auto"], bool, bool, int],
    connectivity: Connectivity,
    workers: int | None,
) -> RasterData:
    """Remove a picture's background. The result's effect has the tolerance and any advice."""
    name = "a cut-out"
    _check_is_flat(image, *connected_axes(image, None, "auto"), name)
    if image.place and image.place.is_placed:
        raise ValueError("a map keeps its bands, so it cannot gain alpha; make a mask with 'flood'")
    if image.colors and image.colors.model == "cmyk" and not image.colors.premultiplied:
        rgb, how = to_rgb(image.picture.plain(), image.look.icc_profile)
        note(how)
        image = replace(image, look=image.look._replace(icc_profile=None)).with_picture(rgb)
    before, colors = picture = _plain(image, name).widened(rgb=True, alpha=True)
    image = image.with_picture(picture)
    rgba = None if color is None else store(image, color, "color")[1].sample
    backdrop = Backdrop(Canvas(before, connectivity, workers), rgba)
    after, chosen = backdrop.cleared(*options)
    is_file = image.source.path is not None  # only a report would show the advice
    advice = advice_on(before, after, backdrop.color, chosen, color is not None) if is_file else ()
    return replace(
        image.with_picture(Picture(after, colors)),
        coding=Coding(),
        source=image.source.for_new_quantity(),
        effect=Effect(_differences, (before, after), chosen, advice),
    )


def peak_of(image: RasterData) -> int:
    """Return the top of the range in which a picture's pixels are compared."""
    colors = as_seen(image.shrunk()).likely_colors
    return colors.peak if colors else 255


def _check_is_flat(image: RasterData, axes: Index, wrap: Index, name: Keyword | str) -> None:
    if len(shape := image.grid_shape) != 2:
        cause = name, f" is for flat pictures, not {shape_text(shape)} cells"
        if len(shape) == 3:
            raise ArgumentError(*cause, "; if one axis is colour, give ", of_open("channel_axis"))
        raise ArgumentError(*cause)
    if len(set(axes)) != 2 or wrap:
        raise ArgumentError(name, " cannot be used with ", Keyword("axes"), " or ", Keyword("wrap"))


def _plain(image: RasterData, name: Keyword | str) -> Picture:
    """Return the picture as grey or RGB, with or without alpha, in 8 or 16 bits."""
    colors = image.likely_colors
    if colors is None or colors.labels:
        cells = "symbols" if image.has_symbols else f"{image.data.dtype.name} cells"
        raise ArgumentError(name, f" is for pictures of up to 16 bits and 4 channels, not {cells}")
    if colors.model == "cmyk" or colors.premultiplied:
        kind = "premultiplied alpha" if colors.premultiplied else "CMYK"
        raise ArgumentError(name, f" cannot blend {kind}; convert the picture to RGB or RGBA first")
    samples = image.samples
    return Picture(samples.astype(np.uint8) if samples.dtype == bool else samples, colors).plain()


def _differences(before: Array, after: Array) -> Mask:
    """Find the pixels that differ in any channel, which is the last axis."""
    changed = np.zeros(before.shape[:-1], bool)
    for channel in range(before.shape[-1]):
        changed |= differ(before[..., channel], after[..., channel])
    return changed
