"""Clearing the backdrop that is joined to a picture's border."""

import numpy as np

from floodplane._engine.grid import Border
from floodplane._engine.seeds import starts_of
from floodplane._engine.spread import spread
from floodplane._paint.canvas import Canvas
from floodplane._types import Array


def border_color(samples: Array) -> Array:
    """The commonest colour along the border. Transparent pixels count as one."""
    sides = samples[0], samples[-1], samples[1:-1, 0], samples[1:-1, -1]
    border = np.concatenate(sides)
    if samples.shape[-1] in (2, 4):
        border[border[:, -1] == 0] = 0
    colors, counts = np.unique(border, axis=0, return_counts=True)
    return np.asarray(colors[counts.argmax()])


def cleared(canvas: Canvas, backdrop: Array, tolerance: float, antialias: bool) -> Array:
    """The samples of a canvas that has alpha, with the backdrop made transparent."""
    nothing = np.zeros_like(backdrop)
    clear = canvas.transparent()
    outside = spread(canvas.like(backdrop, tolerance) | clear, starts_of(canvas.grid, Border()))
    region = outside - clear
    result = canvas.painted(region, nothing)
    if antialias and backdrop[-1]:
        canvas.soften(result, region, clear, backdrop, nothing)
    return result
