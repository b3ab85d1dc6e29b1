"""The flags of `fill` that do the paint bucket's finer work, on a file's cells."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

import click
import numpy as np

import floodplane as fp
from floodplane._cli.flag_types import PATH
from floodplane._cli.flags import OWN, flag
from floodplane._cli.job import GridFlags, Job
from floodplane._cli.rules import Rule, starts_and_walls
from floodplane._cli.samples import as_seen, flood_as_seen
from floodplane._cli.seeds import Seeds
from floodplane._cli.values import Stored
from floodplane._color.picture import Picture
from floodplane._engine.bitmask import BitMask
from floodplane._engine.seeds import starts_of
from floodplane._errors import shape_text
from floodplane._raster.raster import Raster
from floodplane._types import Array, Index, Mask
from floodplane.paint._backdrop import border_of, commonest
from floodplane.paint._brush import Brush, Paper, Stroke
from floodplane.paint._canvas import Canvas

_PIXELS: dict[str, Any] = {"kind": click.IntRange(min=0), "default": 0}

gap = flag(OWN, "--gap N", "Do not leak through breaks of up to N pixels in a line.", **_PIXELS)
antialias = flag(OWN, "--antialias", "Blend into the soft edges of lines, leaving no halo.")
grow = flag(OWN, "--grow N", "Reach N pixels under the lines, but into no other area.", **_PIXELS)
specks = flag(OWN, "--specks N", "Also take stray pieces of up to N pixels.", **_PIXELS)
onto = flag(OWN, "--onto FILE", "Paint on this layer, which is to lie under IN.", PATH)


def flags_of(brush: Brush) -> list[str]:
    """Those that are given, but for `--onto`, which goes with any flood."""
    return [f"--{name}" for name in ("gap", "specks", "grow", "antialias") if getattr(brush, name)]


def check(brush: Brush, seeds: Seeds, rule: Rule) -> None:
    if not (used := flags_of(brush)):
        return
    if "nodata" in seeds.start or seeds.seeds_file:
        raise click.UsageError(f"{used[-1]} cannot be used with --from nodata or --seeds")
    if (brush.grow or brush.antialias) and (rule.boundary is not None or rule.compare != "seed"):
        raise click.UsageError(
            f"{used[-1]} tells lines from the seed's colour, so it cannot be used with --boundary "
            "or --compare neighbor; try --tolerance"
        )


class Painting:
    """What a brush paints from some seeds: its `region`, and then perhaps the soft edges."""

    def __init__(self, job: Job, seeds: Seeds, rule: Rule, brush: Brush) -> None:
        raster, grid = job.source.raster, job.grid
        self._brush, self._flag, self._is_exact = brush, flags_of(brush)[-1], rule.is_exact
        cells_of, keywords = rule.settle(job.source)
        check_flat(raster, grid, self._flag)
        cells = cells_of(raster)
        given, where = starts_and_walls(job, seeds)
        borders = [start for start in given if isinstance(start, fp.Border)]
        self._starts: list[Any] = [*seeds.points(raster, grid.axes), *borders]
        # Gaps and specks need only a grid, so they work on cells of any kind.
        sees_lines = brush.grow or brush.antialias
        samples = plain_picture(raster, self._flag).samples if sees_lines else None
        blank = np.empty((*raster.shape, 1), np.uint8)
        canvas = Canvas(blank if samples is None else samples, grid.keywords["connectivity"])
        walls = BitMask(canvas.grid) if where is None else BitMask.of(canvas.grid, ~where)

        def flood(start: Any) -> BitMask:
            found = flood_as_seen(raster, cells, start, **keywords, where=where, **grid.keywords)
            return BitMask.of(canvas.grid, found)

        def open_cells(paper: Paper) -> BitMask:
            if rule.low or rule.high:
                return flood(np.ones(raster.shape, bool))
            return canvas.like(
                paper.color, min(rule.tolerance or [0]) * 255 / _peak_as_seen(raster)
            )

        # One stroke for each seed, since the region of one may be a wall to another.
        strokes = [
            brush.stroke(
                flood(at), starts_of(canvas.grid, at), _paper(canvas, at) if sees_lines else None
            )
            for at in self._starts
        ]
        barred = reduce(or_, (stroke.barred for stroke in strokes), walls)
        self._strokes = [Stroke(flooded, region - walls, barred) for flooded, region, _ in strokes]
        covered = [stroke.region for stroke in self._strokes]
        if sees_lines:
            covered += [brush.covered(s, p, open_cells(p)) for s, p in self._on_paper(canvas)]
        self._covered = reduce(or_, covered) - walls
        self.region = canvas.mask(self._covered)

    def softened(self, block: Raster, paint: Stored) -> tuple[Raster, Mask] | None:
        """The region painted into its soft edges too, and which edge cells changed, if any did."""
        canvas = paint.canvas or block
        before, colors = plain_picture(canvas, self._flag)
        color = plain_picture(paint.cell, self._flag).samples[0]
        source = Canvas(before)
        hard = source.painted(self._covered, color)
        result = hard.copy()
        for stroke, paper in self._on_paper(source):
            self._brush.soften(result, stroke, paper, color, self._covered)
        blended = differences(hard, result)
        if not blended.any():
            return None
        if result.dtype != canvas.data.dtype or canvas.colors not in (None, colors):
            return canvas.with_picture(Picture(result, colors)), blended
        soft = replace(canvas, data=np.empty_like(canvas.data))  # its own layout will do
        soft.samples[...] = result
        return soft, blended

    def _on_paper(self, canvas: Canvas) -> Iterator[tuple[Stroke, Paper]]:
        """Under an exact rule, a flood from the border covers many colours. One is the paper."""
        for start, stroke in zip(self._starts, self._strokes, strict=True):
            paper = _paper(canvas, start)
            others = stroke.flooded - canvas.like(paper.color, 0)
            yield (
                (stroke._replace(region=stroke.region - others) if self._is_exact else stroke),
                paper,
            )


def _paper(canvas: Canvas, start: Index | fp.Border) -> Paper:
    samples = canvas.samples
    return Paper(
        canvas, samples[start] if isinstance(start, tuple) else commonest(border_of(samples))
    )


def _peak_as_seen(raster: Raster) -> int:
    """The top of the range in which `--tolerance` is given."""
    colors = as_seen(raster.shrunk()).likely_colors
    assert colors is not None
    return colors.peak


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


def differences(before: Array, after: Array) -> Mask:
    """The pixels that differ in any channel, which is the last axis."""
    changed = np.zeros(before.shape[:-1], bool)
    for channel in range(before.shape[-1]):
        changed |= before[..., channel] != after[..., channel]
    return changed
