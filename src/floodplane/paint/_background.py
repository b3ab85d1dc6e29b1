"""Clearing the backdrop that is joined to a picture's border."""

import numpy as np

from floodplane._grid import Border
from floodplane._planes import spread
from floodplane._types import Array
from floodplane.paint._canvas import Canvas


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
    outside = spread(canvas.grid, canvas.like(backdrop, tolerance) | clear, canvas.seeds(Border()))
    region = outside & ~clear
    result = canvas.painted(region, nothing)
    if antialias and backdrop[-1]:
        canvas.soften(result, region, clear, backdrop, nothing)
    return result
