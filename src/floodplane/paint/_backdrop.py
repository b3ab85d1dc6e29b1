"""A picture's backdrop: its colour, how noisy it is, and clearing it."""

from functools import reduce

import numpy as np

from floodplane._engine.bitmask import BitMask
from floodplane._engine.grid import Border
from floodplane._engine.seeds import starts_of
from floodplane._engine.spread import spread
from floodplane._errors import ArgumentError, Keyword
from floodplane._types import Array
from floodplane.paint._bits import pieces_around
from floodplane.paint._brush import Brush, OldColor
from floodplane.paint._canvas import Canvas

# The tolerances that noise may call for. A JPEG of middling quality needs the last.
TOLERANCES = (1, 2, 3, 4, 6, 8, 10, 13, 16, 20, 25, 32, 40)

# Dust is a piece of no more pixels than a JPEG's block.
LARGEST_DUST = 64

# Each level of tolerance gains less noise than the one before. To gain this many times more than
# any of them is to have broken into the subject.
LEAK = 3
# Noise that is left over at the chosen tolerance is no more than this many times as strong.
DUST_FAINTNESS = 2


def border_of(samples: Array) -> Array:
    """Return the pixels along the border. Transparent ones are all zeros."""
    border = np.concatenate([samples[0], samples[-1], samples[1:-1, 0], samples[1:-1, -1]])
    if samples.shape[-1] in (2, 4):
        border[border[:, -1] == 0] = 0
    return border


def commonest(pixels: Array) -> Array:
    # One number for each colour sorts many times faster than rows do.
    codes = reduce(lambda code, channel: code << 16 | channel, pixels.T.astype(np.uint64))
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    return np.array(pixels[firsts[counts.argmax()]])


def distances(pixels: Array, color: Array) -> Array:
    """Find the tolerance, out of 255, that it takes to reach each pixel from a colour."""
    level = np.iinfo(pixels.dtype).max // 255
    return np.asarray(-(-abs(pixels - color.astype(np.int32)).max(axis=-1) // level))


def _likely_color(samples: Array) -> Array:
    """Take the commonest colour along the border, and refuse if the corners share another."""
    color, corners = commonest(border_of(samples)), samples[[0, 0, -1, -1], [0, -1, 0, -1]]
    corners[corners[:, -1] == 0] = 0
    are_alike = distances(corners, corners[0]).max() <= TOLERANCES[-1] // 4
    if are_alike and distances(corners, color).min() > TOLERANCES[-1]:
        raise ArgumentError(
            "its corners have one colour and most of its border another; name the backdrop with ",
            Keyword("color", tuple(corners[0].tolist())),
            " or ",
            Keyword("color", tuple(color.tolist())),
        )
    return color


class Backdrop:
    """The backdrop of a canvas with alpha, in a given colour or else in that of its border."""

    def __init__(self, canvas: Canvas, color: Array | None) -> None:
        self._canvas, self._clear = canvas, canvas.transparent()
        self.color = _likely_color(canvas.samples) if color is None else color
        # A picture that was cut out before must not lose more of its soft edge.
        self.is_gone = color is None and not self.color[-1]

    def cleared(
        self, tolerance: float | str, antialias: bool, enclosed: bool, specks: int
    ) -> tuple[Array, float]:
        """Make the backdrop transparent. Return the samples and the tolerance that was used."""
        reach = self._noise() if isinstance(tolerance, str) else tolerance
        extent = self._extent(reach, enclosed)
        if isinstance(tolerance, str) and not self.is_gone:
            extent |= self._dust(extent, DUST_FAINTNESS * reach + 4).on(extent.grid)
        canvas, clear, nothing = self._canvas, self._clear, np.zeros_like(self.color)
        brush = Brush(specks=specks, antialias=antialias and bool(self.color[-1]))
        paper = OldColor(canvas, self.color)
        stroke = brush.stroke(extent, BitMask(canvas.grid), paper)
        stroke = stroke._replace(region=stroke.region - clear, barred=stroke.barred | clear)
        result = canvas.painted(stroke.region, nothing)
        if brush.antialias:
            brush.soften(result, stroke, paper, nothing, stroke.region)
        return result, reach

    def _noise(self) -> int:
        """Choose the least tolerance that leaves no dust, or the last that spares the subject.

        The border alone cannot tell, since a JPEG's noise is next to the subject.
        """
        border = distances(border_of(self._canvas.samples), self.color)
        border = border[border <= TOLERANCES[-1]]
        chosen = min(2 * int(np.median(border)) + 1, TOLERANCES[-1]) if len(border) else 1
        extent, least_gain = self._extent(chosen), np.inf
        # A level also moves the edge a little, by about this many pixels.
        creep = sum(self._canvas.grid.shape) / 4
        for tolerance in (higher for higher in TOLERANCES if higher > chosen):
            if not self._dust(extent, 2 * chosen + 4):
                break
            wider = self._extent(tolerance)
            gain = (wider.count() - extent.count()) / (tolerance - chosen)
            if gain > LEAK * least_gain + creep:
                break
            chosen, extent, least_gain = tolerance, wider, min(least_gain, gain)
        return chosen

    def _dust(self, extent: BitMask, faintness: float) -> BitMask:
        """Find the small, faint pieces that the backdrop surrounds."""
        left = pieces_around(extent)
        is_faint = ~left.holding(self._canvas.like(self.color, faintness).invert())
        return left.cells_of(is_faint & (left.sizes() <= LARGEST_DUST))

    def _extent(self, tolerance: float, enclosed: bool = False) -> BitMask:
        """Select the backdrop's pixels, and the transparent ones that are joined to them."""
        canvas = self._canvas
        like = canvas.like(self.color, 0 if self.is_gone else tolerance) | self._clear
        return like if enclosed else spread(like, starts_of(canvas.grid, Border()))
