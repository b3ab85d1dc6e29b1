"""Painting into the soft edge of a line.

An edge pixel is part paper and part ink. From the region we climb outwards for as long as each
pixel is a stronger shade of the one before, and take the top for the pure ink. That gives each
pixel's share of paper, and only that share is swapped for paint. The climb stops at a line's crest,
so its far side is left alone.

Colours are floats from 0 to 1, premultiplied by any alpha, with the channels first. A tint is a
colour less the paper. Pixels are flat indices into the image.
"""

from collections.abc import Callable

import numpy as np

from floodplane._engine.numbers import sorted_set
from floodplane._types import Array, Mask

# The widest soft edge, in pixels.
DEPTH = 8

# Blending goes no further from the region than this, even along a crease, whatever the colours.
REACH = 16

# A step up gains at least this factor. Less is the shading or the noise of a solid shape.
RISE = 1.06

# A tint as faint as this has no hue to go by.
HUELESS = 0.01

# A line whose ink adds up to fewer pixels across than this may nowhere show the ink pure.
THIN = 2.3

# A crease is a pale slit between lines that nearly touch. The ink on both its sides is this many
# times stronger than it, and no mere noise.
CREASE_CONTRAST = 1.5
FAINTEST_BANK = 0.3

# A mix of paper and ink is no further than this from the straight way between them. A thin line
# with a lighter area behind it is not such a mix, unless its hue happens to fit.
MISFIT = 0.05

# Growth under a line stops before a pixel that is paler than the last by this factor.
FADE = 0.9

# A larger share of ink is all ink, but for 8-bit rounding.
NEARLY_ALL = 1 - 1.5 / 255

# Keeps the arrays of neighbours in the cache.
BATCH = 4096

_FACES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])
_AROUND = np.concatenate([_FACES, [(-1, -1), (-1, 1), (1, -1), (1, 1)]])
_CROSS = np.concatenate([_FACES, 2 * _FACES])
_TINY = np.float32(1e-9)


class Edge:
    """The soft edge, in an (H, W, C) image, between a paper colour and whatever lies on it."""

    def __init__(self, image: Array, paper: Array) -> None:
        height, self._width, channels = image.shape
        # These go on for two pixels past either end.
        self._row_starts = np.arange(-2, height + 2).clip(0, height - 1) * self._width
        self._columns = np.arange(-2, self._width + 2).clip(0, self._width - 1)
        self._samples = image.reshape(-1, channels)
        self._peak = np.iinfo(image.dtype).max
        self._has_alpha = channels in (2, 4)
        self._paper = self._colors(paper[None])
        self._is_opaque = not self._has_alpha or bool(paper[-1])

    def widened(self, outer: Array, closed: Mask) -> Array:
        """Find the whole soft edge from its pixels next to the region, and add it to `closed`."""
        creases = _walk(self._along_creases, outer, closed, 2 * REACH)
        return _walk(self._uphill, creases, closed, DEPTH - 1)

    def under_line(self, outer: Array, closed: Mask, steps: int, diagonally: bool) -> Array:
        """Walk from the region's edge some steps into the ink, whatever the ink's hue."""

        def onwards(pixels: Array) -> Array:
            ways = _AROUND if diagonally else _FACES
            around, beyond = self._neighbors(pixels, ways), self._neighbors(pixels, 2 * ways)
            # A pale pixel with more ink beyond it is only the grain of a pencil.
            ahead = np.maximum(_length(self._tints(around)), _length(self._tints(beyond)))
            return np.asarray(around[ahead >= FADE * _length(self._tints(pixels))])

        return _walk(onwards, outer, closed, steps)

    def blend(self, inner: Array, outer: Array, region: Mask, paint: Array) -> tuple[Array, Array]:
        """Blend the edge inside and outside the region. Return its pixels and their samples."""
        # Inside, only a tolerance lets in pixels that hold some ink. Unless they lead up and out
        # of the region, they are just uneven paper.
        inner = inner[self._tints(inner).any(axis=0)]
        inner = inner[~region.take(_in_batches(self._step_up, inner))]
        pixels, inside = np.concatenate([inner, outer]), slice(len(inner))
        tints, inks = self._tints(pixels), self._inks(pixels)
        share = np.clip(_dot(tints, inks) / (_dot(inks, inks) + _TINY), 0, 1)
        tints[:, inside] = inks[:, inside] * share[inside]
        share = np.maximum(share, self._least_share(tints))
        changed = (share < NEARLY_ALL) & ~self._is_line(tints, inks)
        colors = share * self._paper + tints + (1 - share) * self._colors(paint[None])
        if self._has_alpha:
            colors[:-1] /= np.maximum(colors[-1], _TINY)
        samples = np.rint(np.clip(colors, 0, 1) * self._peak).astype(self._samples.dtype)
        return pixels[changed], samples.T[changed]

    def _uphill(self, pixels: Array) -> Array:
        around = self._neighbors(pixels, _FACES)
        return np.asarray(around[self._rises(pixels, around, RISE) > 0])

    def _step_up(self, pixels: Array, rise: float = RISE) -> Array:
        """Find each pixel's neighbour with the strongest shade of it, or else the pixel itself."""
        around = self._neighbors(pixels, _AROUND)
        rises = self._rises(pixels, around, rise)
        best = rises.argmax(axis=0), np.arange(len(pixels))
        return np.where(rises[best] > 0, around[best], pixels)

    def _onto_flat(self, pixels: Array) -> Array:
        """Take one last step up, however small, where that ends on a flat colour."""
        higher = self._step_up(pixels, 1.001)
        return np.where(self._is_flat(higher), higher, pixels)

    def _is_flat(self, pixels: Array) -> Mask:
        around = self._tints(self._neighbors(pixels, _AROUND))
        return np.asarray((around == self._tints(pixels)[:, None]).all(axis=0).sum(axis=0) >= 3)

    def _is_lighter(self, tints: Array) -> Mask:
        return np.asarray(self._is_opaque & (tints.sum(axis=0) > 0))

    def _is_line(self, tints: Array, behind: Array) -> Mask:
        """Tell whether each pixel is a line, and not the soft edge of a lighter colour behind."""
        lighter = self._is_lighter(behind)  # on white paper, none is
        return np.asarray(lighter & ~_is_mix(tints, behind)) if lighter.any() else lighter

    def _rises(self, pixels: Array, around: Array, rise: float) -> Array:
        """Measure by how much each neighbour exceeds a step up, as a shade of the pixel's hue."""
        own, others = self._tints(pixels), self._tints(around)
        strength, strengths = _length(own), _length(others)
        along = _dot(others, own[:, None]) / (strengths + _TINY)
        likeness = np.maximum(along + HUELESS, 0) / (strength + HUELESS)
        for _ in range(3):  # the cosine's eighth power: black is then no shade of a solid colour
            likeness *= likeness
        likeness *= ~self._is_line(own[:, None], others)
        return np.asarray(strengths * likeness - rise * strength)

    def _along_creases(self, pixels: Array) -> Array:
        around = self._neighbors(pixels[self._is_crease(pixels)], _AROUND).reshape(-1)
        return np.asarray(around[self._is_crease(around)])

    def _is_crease(self, pixels: Array) -> Mask:
        own, around = self._tints(pixels), self._tints(self._neighbors(pixels, _CROSS))
        strengths = _length(around) * _is_mix(own[:, None], around)
        banks = strengths.reshape(2, 2, 2, -1).max(axis=0).min(axis=1).max(axis=0)
        return np.asarray(banks > np.maximum(CREASE_CONTRAST * _length(own), FAINTEST_BANK))

    def _inks(self, pixels: Array) -> Array:
        """Estimate the tint of the pure ink in each pixel."""
        tops, climbing = pixels.copy(), np.arange(len(pixels))
        for _ in range(DEPTH):
            starts, which = np.unique(tops[climbing], return_inverse=True)
            higher = _in_batches(self._step_up, starts)
            tops[climbing] = higher[which]
            if not len(climbing := climbing[(higher != starts)[which]]):
                break
        tops, which = np.unique(tops, return_inverse=True)
        tops = _in_batches(self._onto_flat, tops)
        inks = self._tints(tops)
        strength = _length(inks) + _TINY
        # A thin line is taken to be drawn in the strongest ink of its hue along the whole edge. A
        # lighter flat colour is no such ink: more likely it is blank paper, beyond a dark fill.
        is_ink = ~self._is_lighter(inks)
        if not is_ink.all():
            is_ink[~is_ink] = ~_in_batches(self._is_flat, tops[~is_ink])
        hues = 9 ** np.arange(len(inks)) @ np.rint(inks / strength * 4 + 4).astype(int)
        strongest = np.zeros(9 ** len(inks), np.float32)
        np.maximum.at(strongest, hues, strength * is_ink)
        faint = np.flatnonzero(strongest[hues] > RISE * strength)
        if len(faint):
            faint = faint[_in_batches(self._is_thin_and_soft, tops[faint])]
            inks[:, faint] *= strongest[hues[faint]] / strength[faint]
        return inks.take(which, axis=1)

    def _is_thin_and_soft(self, tops: Array) -> Mask:
        inks = self._tints(tops)
        around = self._tints(self._neighbors(tops, _CROSS))
        shares = _dot(around, inks[:, None]) / (_dot(inks, inks) + _TINY)
        is_soft = ((shares[:4] > 0.02) & (abs(shares[:4] - 1) > 0.02)).any(axis=0)
        widths = 1 + np.clip(shares, 0, 1).reshape(2, 2, 2, -1).sum(axis=(0, 2))
        return np.asarray(is_soft & (widths.min(axis=0) < THIN))

    def _least_share(self, tints: Array) -> Array:
        """Find the smallest share of ink that explains a tint by an ink that can exist."""
        room = np.where(tints > 0, 1 - self._paper, self._paper)
        return np.asarray(np.minimum((abs(tints) / (room + _TINY)).max(axis=0), 1))

    def _neighbors(self, pixels: Array, steps: Array) -> Array:
        """Return a row of pixels for each step. Past the image's edge, the edge repeats."""
        rows, columns = np.divmod(pixels, self._width)
        return np.asarray(
            self._row_starts.take(rows + (steps[:, :1] + 2))
            + self._columns.take(columns + (steps[:, 1:] + 2))
        )

    def _tints(self, pixels: Array) -> Array:
        tints = self._colors(self._samples.take(pixels.reshape(-1), axis=0))
        tints -= self._paper
        return tints.reshape(len(tints), *pixels.shape)

    def _colors(self, samples: Array) -> Array:
        colors: Array = samples.T.astype(np.float32, order="C")
        colors /= self._peak
        if self._has_alpha:
            colors[:-1] *= colors[-1]
        return colors


def _walk(step: Callable[[Array], Array], pixels: Array, closed: Mask, most: int) -> Array:
    """Walk up to `most` steps from some pixels, and add all that are reached to `closed`."""
    closed[pixels] = True
    rings = [pixels]
    while len(rings) <= most and len(rings[-1]):
        ring = _in_batches(step, rings[-1])
        rings.append(sorted_set(ring[~closed[ring]]))
        closed[rings[-1]] = True
    return np.concatenate(rings)


def _in_batches(work: Callable[[Array], Array], pixels: Array) -> Array:
    if len(pixels) <= BATCH:
        return work(pixels)
    starts = range(0, len(pixels), BATCH)
    return np.concatenate([work(pixels[start : start + BATCH]) for start in starts])


def _is_mix(tints: Array, inks: Array) -> Mask:
    along = np.maximum(_dot(tints, inks), 0) / (_length(inks) + _TINY)
    return np.asarray(_dot(tints, tints) - along**2 < MISFIT**2)


def _dot(first: Array, second: Array) -> Array:
    return np.asarray((first * second).sum(axis=0))


def _length(tints: Array) -> Array:
    return np.asarray(np.sqrt(_dot(tints, tints)))
