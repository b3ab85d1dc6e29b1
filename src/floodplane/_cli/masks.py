"""Which cells of a file are missing, which are solid, and which are empty."""

import math
from dataclasses import replace

import numpy as np

from floodplane._cli import values
from floodplane._cli.messages import hint
from floodplane._cli.samples import as_seen, differ, holding
from floodplane._cli.source import Source
from floodplane._cli.values import Stored
from floodplane._errors import note
from floodplane._raster.raster import Raster
from floodplane._types import Array, Mask

Levels = tuple[float, ...] | None


def with_missing_value(raster: Raster, text: str) -> Raster:
    """With a stored number for nodata, in place of the file's, and NaN beside it."""
    if raster.has_symbols:
        raise ValueError("its cells are symbols, and --nodata is a number")
    stored = replace(raster.shrunk(), scaling=None, colors=None, origin=None)
    value, *others = values.store(stored, text, "--nodata").sample
    if differ(np.array(others), np.array(value)).any():
        raise ValueError("--nodata is one number, which a missing cell has in every channel")

    def marked(block: Raster) -> Raster:
        samples = block.samples
        missing = np.asarray(((samples == value) | (samples != samples)).all(axis=-1))
        if block.nodata is None and block.missing is not None:  # a mask or alpha still holds
            missing |= block.missing
        return replace(block, nodata=value.item(), missing=missing)

    return raster.viewed(marked)


def holds_declared(block: Raster) -> Mask:
    samples, value = block.samples, block.declared_nodata
    return np.asarray((np.isnan(samples) if value != value else samples == value).all(axis=-1))


def noting_declared(block: Raster) -> Raster:
    """The block as it is, with a note if it holds the missing value that its store declares."""
    if holds_declared(block).any():
        value = str(block.data.dtype.type(block.declared_nodata)).removesuffix(".0")
        note(
            f"some cells hold {value}, which the store declares to be missing, and they count as "
            f"numbers; to leave them out, give --nodata {value}"
        )
    return block


def has_clear_nodata(raster: Raster) -> bool:
    """Whether it is a picture whose transparent pixels count as nodata, as on a map."""
    return raster.missing is not None and bool(raster.colors and raster.colors.alpha)


def with_clear_cells(block: Raster) -> Raster:
    """With transparent pixels as cells like any other."""
    assert block.missing is not None
    return replace(block, missing=block.missing & (block.samples[..., -1] != 0))


def thresholded(source: Source, above: Levels, below: Levels) -> Source:
    if source.raster.has_symbols:
        flag = "--above" if above else "--below"
        raise ValueError(
            f"its cells are symbols, which have no order; give --background, not {flag}"
        )
    like = as_seen(source.raster.shrunk().unscaled())
    tests = []
    for levels, flag, compare, alpha in (
        (above, "--above", np.greater, -math.inf),
        (below, "--below", np.less, math.inf),
    ):
        for channel, level in enumerate(
            values.per_channel(like, levels, flag, alpha) if levels else ()
        ):
            # NumPy refuses an integer that the cells cannot hold.
            fits = isinstance(level, float) or values.fits(level, like.data.dtype)
            tests.append((channel, compare, level if fits else np.float64(level)))

    def mask_of(block: Raster) -> Raster:
        samples = as_seen(block.unscaled()).samples
        mask = np.ones_like(samples[..., 0], bool) if block.missing is None else ~block.missing
        with np.errstate(over="ignore"):
            for channel, compare, level in tests:
                mask &= compare(samples[..., channel], level)
        return replace(block.as_mask(mask), missing=block.missing)

    return source.viewed(mask_of)


def find_background(source: Source, text: str | None) -> tuple[Source, Stored]:
    """The background, and the input, less its nodata if that is the background."""
    raster = source.raster
    background = values.store(raster, _default(source) if text is None else text, "--background")
    sample = background.sample
    if raster.nodata is not None and not differ(sample, np.full_like(sample, raster.nodata)).any():
        note("the background is the nodata value, so nodata cells count as background")
        source = source.viewed(lambda block: replace(block, missing=None))
    elif has_clear_nodata(raster) and not sample[-1]:
        source = source.viewed(with_clear_cells)
    colors = raster.colors
    if text is None and colors and colors.bits <= 8 and not colors.labels:
        box, canvas = [slice(0, length) for length in raster.shape], background.canvas or raster
        edges = (
            canvas.cropped((*box[:-2], slice(row, row + 1), box[-1]))
            for row in (0, raster.shape[-2] - 1)
        )
        if np.mean([holding(edge, sample) for edge in edges]) < 0.5:
            hint("the edge is mostly not background; for ink on paper, give --background white")
    return source, background


def with_nodata(block: Raster, cells: Array) -> Array:
    """Cells as the array functions take them, which count masked ones as outside."""
    return cells if block.missing is None else np.ma.MaskedArray(cells, block.missing)


def _default(source: Source) -> str:
    raster, colors = source.raster, source.raster.colors
    if raster.has_symbols and "0" not in (symbols := np.unique(raster.data).astype(str).tolist()):
        raise ValueError(f"say with --background which symbol is empty: {' '.join(symbols[:20])}")
    if colors and not colors.labels and (colors.alpha or colors.key or colors.has_clear_entries):
        return "transparent" if source.find(lambda b: as_seen(b).samples[..., -1] == 0) else "0"
    return "0"
