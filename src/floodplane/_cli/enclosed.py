"""`holes`, `clear-border` and `depressions`: what the border does or does not reach."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

import floodplane as fp

from .._formats import pixels
from .._formats.base import Raster, note
from .._formats.convert import unscale
from . import options, values
from .cells import as_codes, as_seen, differ, from_codes, holding, one_cell, paint, show
from .job import Grid, Outcome, run
from .messages import hint

HOLES_EXAMPLES = """\b
Examples:
  floodplane holes scan.png -o solid.png --background white
  floodplane holes t1.nii.gz -o mask.nii.gz --above 100 --json
  floodplane holes cells.tif -o whole.tif --labels --max-size 500
  floodplane holes board.txt --background O"""

CLEAR_BORDER_EXAMPLES = """\b
Examples:
  floodplane clear-border nuclei.tif -o inner.tif --connectivity 8
  floodplane clear-border page.png -o clean.png --background white"""

DEPRESSIONS_EXAMPLES = """\b
Examples:
  floodplane depressions dem.tif -o drained.tif
  floodplane depressions heights.csv --connectivity 4"""


@click.command(epilog=HOLES_EXAMPLES)
@options.files
@options.background
@click.option(
    "--value", metavar="V", help="What to fill with. Default: the input's one other value."
)
@click.option(
    "--labels",
    is_flag=True,
    help="Give each hole the one label around it. A palette's indices are the labels.",
)
@click.option(
    "--max-size", type=click.IntRange(min=0), metavar="N", help="Leave holes of over N cells open."
)
@options.common()
def holes(value: str | None, labels: bool, max_size: int | None, **given: Any) -> None:
    """Fill the background that is cut off from the border."""
    if labels and (value is not None or given["above"]):
        raise click.UsageError(
            "--labels takes each hole's value from the input; leave out --value and --above"
        )
    work = partial(_label_holes, max_size) if labels else partial(_holes, value, max_size)
    run(
        given,
        lambda raster, grid: work(_threshold(raster, given["above"]), given["background"], grid),
    )


@click.command("clear-border", epilog=CLEAR_BORDER_EXAMPLES)
@options.files
@options.background
@options.common()
def clear_border(background: str | None, above: tuple[float, ...] | None, **given: Any) -> None:
    """Remove each object that touches the border."""
    run(given, lambda raster, grid: _clear_border(_threshold(raster, above), background, grid))


@click.command(epilog=DEPRESSIONS_EXAMPLES)
@options.files
@options.common(connectivity="full", in_blocks=False)
def depressions(**given: Any) -> None:
    """Raise each pit in a surface until water can run off."""
    run(given, _depressions)


def _holes(
    value: str | None, max_size: int | None, raster: Raster, background: str | None, grid: Grid
) -> Outcome:
    _, empty, outside = _background(raster, background)
    if value is None:
        canvas, sample = (
            raster,
            _only_other_value(raster, empty if outside is None else empty | outside),
        )
    else:
        canvas, sample = values.store(raster, value, "--value")
    left_open = fp.fill_holes(
        _masked(empty, outside), background=True, value=False, max_size=max_size, **grid.keywords
    )
    changed = empty ^ np.ma.getdata(left_open)
    if value is not None and (changed & holding(canvas, sample)).any():
        hint("nothing changed: --value is the background itself")
        return Outcome(raster, np.zeros_like(changed), "filled")
    if not changed.any():
        _advise_no_holes(empty, max_size)
        return Outcome(raster, changed, "filled")
    return Outcome(paint(canvas, changed, sample), changed, "filled")


def _label_holes(
    max_size: int | None, raster: Raster, background: str | None, grid: Grid
) -> Outcome:
    if raster.colors and raster.colors.palette is not None:
        raster = replace(raster, colors=replace(raster.colors, labels=True))
    (canvas, sample), empty, outside = _background(raster, background)
    before = as_codes(as_seen(canvas) if canvas.colors and canvas.colors.alpha else canvas)
    after = fp.fill_label_holes(
        _masked(before, outside),
        background=as_codes(one_cell(canvas, sample))[0],
        max_size=max_size,
        **grid.keywords,
    )
    after = np.ma.getdata(after)
    changed = empty & differ(before, after)
    if not changed.any():
        _advise_no_holes(empty, max_size)
        return Outcome(raster, changed, "filled")
    if canvas.colors and canvas.colors.alpha:  # the colours under other transparent pixels stay
        after = np.where(changed, after, as_codes(canvas))
    return Outcome(from_codes(canvas, after), changed, "filled")


def _clear_border(raster: Raster, background: str | None, grid: Grid) -> Outcome:
    (canvas, sample), empty, outside = _background(raster, background)
    if not empty.any():
        hint("no cell held the background; if it is another value, name it with --background")
    before = as_codes(as_seen(canvas))
    after = fp.clear_border(
        _masked(before, outside),
        background=as_codes(as_seen(one_cell(canvas, sample)))[0],
        **grid.keywords,
    )
    changed = differ(before, np.ma.getdata(after))
    if not changed.any():
        hint("nothing changed: only background touches the border")
        return Outcome(raster, changed, "cleared")
    return Outcome(paint(canvas, changed, sample), changed, "cleared")


def _depressions(raster: Raster, grid: Grid) -> Outcome:
    palette = raster.colors and raster.colors.palette is not None
    if palette or raster.channel_axis is not None or raster.data.dtype.kind in "US":
        raise ValueError("a surface has one height a cell, not colours, bands or symbols")
    # With a negative slope the stored numbers are upside down. Both flips undo themselves.
    flip: Any = np.negative if raster.data.dtype.kind == "f" else np.invert
    if not raster.scaling or raster.scaling[0] > 0:
        flip = np.asarray
    level = fp.fill_depressions(_masked(flip(raster.data), raster.missing), **grid.keywords)
    after = flip(np.ma.getdata(level)).astype(raster.data.dtype, copy=False)
    changed = differ(raster.data, after)
    if not changed.any():
        hint("nothing changed: water can already run off from every cell")
    return Outcome(replace(raster, data=after), changed, "raised")


def _threshold(raster: Raster, above: tuple[float, ...] | None) -> Raster:
    if above is None:
        return raster
    if raster.data.dtype.kind in "US":
        raise ValueError(
            "its cells are symbols, which have no order; give --background, not --above"
        )
    seen = as_seen(unscale(raster))
    samples = pixels.samples_of(seen)
    mask = np.ones_like(samples[..., 0], bool) if raster.missing is None else ~raster.missing
    with np.errstate(over="ignore"):
        for channel, level in enumerate(values.per_channel(seen, above, "--above", -math.inf)):
            mask &= samples[..., channel] > level
    if not mask.any():
        hint("no cell is above the level of --above, so the mask is empty")
    return replace(raster.as_mask(mask), missing=raster.missing)


def _background(
    raster: Raster, text: str | None
) -> tuple[tuple[Raster, NDArray[Any]], NDArray[np.bool_], NDArray[np.bool_] | None]:
    """The background as `values.store` gives it, the cells that hold it, and those outside."""
    canvas, sample = values.store(
        raster, _default_background(raster) if text is None else text, "--background"
    )
    outside = raster.missing
    if raster.nodata is not None and not differ(sample, np.full_like(sample, raster.nodata)).any():
        note("the background is the nodata value, so nodata cells count as background")
        outside = None
    empty = holding(canvas, sample)
    picture = raster.colors and raster.colors.bits <= 8 and not raster.colors.labels
    if text is None and picture and empty[..., [0, -1], :].mean() < 0.5:
        hint("the edge is mostly not background; for ink on paper, give --background white")
    return (canvas, sample), empty, outside


def _default_background(raster: Raster) -> str:
    if raster.data.dtype.kind in "US":
        symbols = np.unique(raster.data).astype(str).tolist()
        if "0" not in symbols:
            raise ValueError(
                f"say with --background which symbol is empty: {' '.join(symbols[:20])}"
            )
    colors = raster.colors
    if (
        colors is None
        or colors.labels
        or not (colors.alpha or colors.key or colors.palette is not None)
    ):
        return "0"
    seen = as_seen(raster)
    assert seen.colors is not None
    return "transparent" if seen.colors.alpha and not seen.data[..., -1].all() else "0"


def _only_other_value(raster: Raster, ignored: NDArray[np.bool_]) -> NDArray[Any]:
    first = _first_false(ignored)
    sample = np.asarray(pixels.samples_of(raster)[first])
    accounted_for = ignored | holding(raster, sample)
    if not accounted_for.all():
        raise ValueError(
            f"it has several values besides the background, such as {show(raster, first)} and "
            f"{show(raster, _first_false(accounted_for))}; say what to fill with (--value, or "
            "--labels), make a mask with --above, or name the right --background"
        )
    return sample


def _first_false(mask: NDArray[np.bool_]) -> tuple[int, ...]:
    order: Any = "F" if mask.flags.f_contiguous else "C"
    return tuple(map(int, np.unravel_index(mask.ravel(order).argmin(), mask.shape, order)))


def _advise_no_holes(empty: NDArray[np.bool_], max_size: int | None) -> None:
    if not empty.any():
        hint("nothing changed: no cell holds the background; name it with --background")
    else:
        size = "" if max_size is None else f" of up to {max_size:,} cells"
        hint(f"nothing changed: there is no hole{size}; is --background right?")


def _masked(cells: NDArray[Any], outside: NDArray[np.bool_] | None) -> NDArray[Any]:
    return cells if outside is None else np.ma.MaskedArray(cells, outside)
