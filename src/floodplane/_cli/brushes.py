"""`fill --gap` and `--antialias`: the paint bucket's finer work, on a file's cells."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import click
import numpy as np

import floodplane as fp
from floodplane._cli.job import GridFlags, Job
from floodplane._cli.rules import Rule, starts_and_walls
from floodplane._cli.seeds import Seeds
from floodplane._cli.values import Stored
from floodplane._color.picture import Picture
from floodplane._engine.bitmask import BitMask
from floodplane._engine.seeds import starts_of
from floodplane._io.errors import shape_text
from floodplane._io.raster import Raster
from floodplane._paint.backdrop import border_color
from floodplane._paint.canvas import Canvas
from floodplane._paint.gaps import hold_back
from floodplane._types import Array, Index, Mask

gap = click.option(
    "--gap",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Do not leak through breaks of up to N pixels in a line.",
)
antialias = click.option(
    "--antialias", is_flag=True, help="Blend into the soft edges of lines, leaving no halo."
)


class Stroke(NamedTuple):
    """What one seed reaches with no regard to gaps, and what it paints."""

    start: Index | fp.Border
    plain: Mask
    region: Mask


@dataclass(frozen=True)
class Brush:
    gap: int
    antialias: bool

    def __bool__(self) -> bool:
        return bool(self.gap or self.antialias)

    def check(self, seeds: Seeds, boundary: str | None, compare: str) -> None:
        if self and ("nodata" in seeds.start or seeds.seeds_file):
            raise click.UsageError(f"{self._flag} cannot be used with --from nodata or --seeds")
        if self.antialias and (boundary is not None or compare == "neighbor"):
            raise click.UsageError(
                "--antialias blends away the seed's colour, so it cannot be used with --boundary "
                "or --compare neighbor; try --tolerance"
            )

    def strokes(self, job: Job, seeds: Seeds, rule: Rule) -> list[Stroke]:
        """One for each seed, since the region of one may be a wall to another."""
        raster, grid = job.source.raster, job.grid
        cells_of, keywords = rule.settle(job.source)
        check_flat(raster, grid, self._flag)
        cells = cells_of(raster)
        given, where = starts_and_walls(job, seeds)
        starts: list[Any] = [
            *seeds.points(raster, grid.axes),
            *(s for s in given if isinstance(s, fp.Border)),
        ]
        strokes = []
        for start in starts:
            plain = region = fp.flood(cells, start, **keywords, where=where, **grid.keywords)
            if self.gap:
                canvas = Canvas(plain.view(np.uint8)[..., None], grid.keywords["connectivity"])
                held = hold_back(
                    BitMask.of(canvas.grid, plain), starts_of(canvas.grid, start), self.gap
                )
                region = canvas.mask(held)
            strokes.append(Stroke(start, plain, region))
        return strokes

    @property
    def _flag(self) -> str:
        return "--antialias" if self.antialias else "--gap"


def check_flat(raster: Raster, grid: GridFlags, name: str) -> None:
    if len(raster.shape) != 2:
        raise ValueError(
            f"{name} is for flat pictures, not {shape_text(raster.shape)} cells"
            + ("; if one axis is colour, give --channel-axis" * (len(raster.shape) == 3))
        )
    if len(set(grid.axes)) != 2 or grid.wrap:
        raise ValueError(f"{name} cannot be used with --axes or --wrap")


def plain_picture(raster: Raster, name: str) -> Picture:
    """The picture as grey or RGB, with or without alpha, in 8 or 16 bits."""
    colors = raster.likely_colors
    if colors is None or colors.labels:
        cells = "symbols" if raster.has_symbols else f"{raster.data.dtype.name} cells"
        raise ValueError(f"{name} is for pictures of up to 16 bits and 4 channels, not {cells}")
    if colors.model == "cmyk" or colors.premultiplied:
        kind = "premultiplied alpha" if colors.premultiplied else "CMYK"
        raise ValueError(f"{name} cannot blend {kind}; convert the picture to RGB or RGBA first")
    samples = raster.samples
    return Picture(samples.astype(np.uint8) if samples.dtype == bool else samples, colors).plain()


def softened(
    block: Raster, paint: Stored, strokes: list[Stroke], exact: bool
) -> tuple[Raster, Mask] | None:
    """The strokes painted into their soft edges too, and which edge cells changed, if any did.

    Under an `exact` rule, a flood from the border may cover several colours. Only the edges of the
    commonest are blended.
    """
    canvas = paint.canvas or block
    before, colors = plain_picture(canvas, "--antialias")
    color = plain_picture(paint.cell, "--antialias").samples[0]
    source = Canvas(before)
    _, plains, regions = map(list, zip(*strokes, strict=True))
    hard = source.painted(BitMask.of(source.grid, np.logical_or.reduce(regions)), color)
    walls = [] if canvas.missing is None else [canvas.missing]
    closed, result = BitMask.of(source.grid, np.logical_or.reduce(plains + walls)), hard.copy()
    for start, _, region in strokes:
        paper = source.samples[start] if isinstance(start, tuple) else border_color(source.samples)
        painted = BitMask.of(source.grid, region)
        if exact:
            painted &= source.like(paper, 0)
        source.soften(result, painted, closed, paper, color)
    blended = differences(hard, result)
    if not blended.any():
        return None
    if result.dtype != canvas.data.dtype or canvas.colors not in (None, colors):
        return canvas.with_picture(Picture(result, colors)), blended
    soft = replace(canvas, data=np.empty_like(canvas.data))  # its own layout will do
    soft.samples[...] = result
    return soft, blended


def differences(before: Array, after: Array) -> Mask:
    """The pixels that differ in any channel, which is the last axis."""
    changed = np.zeros(before.shape[:-1], bool)
    for channel in range(before.shape[-1]):
        changed |= before[..., channel] != after[..., channel]
    return changed
