"""`fill --gap` and `--antialias`: the paint bucket's finer work, on a file's cells."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import click
import numpy as np
from numpy.typing import NDArray

import floodplane as fp

from .._formats import pixels
from .._formats.base import Raster, shape_text
from ..paint._background import border_color
from ..paint._canvas import Canvas
from ..paint._gaps import hold_back
from .cells import one_cell, paint
from .job import Grid
from .seeds import Index, Seeds

Mask = NDArray[np.bool_]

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

    def check(self, seeds: Seeds, boundary: str | None, compare: str) -> None:
        if (self.gap or self.antialias) and "nodata" in seeds.start:
            raise click.UsageError(f"{self._flag} cannot be used with --from nodata")
        if self.antialias and (boundary is not None or compare == "neighbor"):
            raise click.UsageError(
                "--antialias blends away the seed's colour, so it cannot be used with --boundary "
                "or --compare neighbor; try --tolerance"
            )

    def strokes(
        self, seeds: Seeds, cells: NDArray[Any], rule: dict[str, Any], raster: Raster, grid: Grid
    ) -> list[Stroke]:
        """One for each seed, since the region of one may be a wall to another."""
        check_flat(raster, grid, self._flag)
        starts: list[Index | fp.Border] = [*seeds.points(raster, grid.axes)]
        where = None if raster.missing is None else ~raster.missing
        strokes = []
        for start in starts + [fp.Border()] * bool(seeds.start):
            plain = region = fp.flood(cells, start, **rule, where=where, **grid.keywords)
            if self.gap:
                canvas = Canvas(plain.view(np.uint8)[..., None], grid.keywords["connectivity"])
                held = hold_back(canvas.grid, canvas.plane(plain), canvas.seeds(start), self.gap)
                region = canvas.mask(held)
            strokes.append(Stroke(start, plain, region))
        return strokes

    @property
    def _flag(self) -> str:
        return "--antialias" if self.antialias else "--gap"


def check_flat(raster: Raster, grid: Grid, name: str) -> None:
    if len(raster.shape) != 2:
        raise ValueError(
            f"{name} is for flat pictures, not {shape_text(raster.shape)} cells"
            + ("; if one axis is colour, give --channel-axis" * (len(raster.shape) == 3))
        )
    if len(set(grid.axes)) != 2 or grid.wrap:
        raise ValueError(f"{name} cannot be used with --axes or --wrap")


def plain_picture(raster: Raster, name: str) -> Raster:
    """The picture as grey or RGB, with or without alpha, in 8 or 16 bits."""
    colors = pixels.guess_colors(raster)
    if colors is None or colors.labels:
        cells = "symbols" if raster.data.dtype.kind in "US" else f"{raster.data.dtype.name} cells"
        raise ValueError(f"{name} is for pictures of up to 16 bits and 4 channels, not {cells}")
    if colors.model == "cmyk" or colors.premultiplied:
        kind = "premultiplied alpha" if colors.premultiplied else "CMYK"
        raise ValueError(f"{name} cannot blend {kind}; convert the picture to RGB or RGBA first")
    data = raster.data.astype(np.uint8) if raster.data.dtype == bool else raster.data
    return pixels.expand(replace(raster, data=data, colors=colors))


def softened(
    canvas: Raster, sample: NDArray[Any], strokes: list[Stroke], exact: bool
) -> tuple[Raster, Mask] | None:
    """The strokes painted into their soft edges too, and which edge cells changed, if any did.

    Under an `exact` rule, a flood from the border may cover several colours. Only the edges of the
    commonest are blended.
    """
    picture = plain_picture(canvas, "--antialias")
    color = plain_picture(one_cell(canvas, sample), "--antialias").data.reshape(-1)
    hard = paint(picture, np.logical_or.reduce([stroke.region for stroke in strokes]), color)
    source, result = Canvas(pixels.samples_of(picture)), pixels.samples_of(hard).copy()
    closed = source.plane(np.logical_or.reduce([stroke.plain for stroke in strokes]))
    if canvas.missing is not None:
        closed |= source.plane(canvas.missing)
    for start, _, region in strokes:
        paper = source.samples[start] if isinstance(start, tuple) else border_color(source.samples)
        plane = source.plane(region)
        if exact:
            plane &= source.like(paper, 0)
        source.soften(result, plane, closed, paper, color)
    blended = differences(pixels.samples_of(hard), result)
    if not blended.any():
        return None
    if hard.data.dtype == canvas.data.dtype and canvas.colors in (None, hard.colors):
        hard = replace(canvas, data=np.empty_like(canvas.data))  # its own layout will do
    pixels.samples_of(hard)[...] = result
    return hard, blended


def differences(before: NDArray[Any], after: NDArray[Any]) -> Mask:
    """The pixels that differ in any channel, which is the last axis."""
    changed = np.zeros(before.shape[:-1], bool)
    for channel in range(before.shape[-1]):
        changed |= before[..., channel] != after[..., channel]
    return changed
