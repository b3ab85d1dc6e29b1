"""A picture's samples with their meaning, and other ways to store the same look."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from floodplane._color.model import Color, Colors
from floodplane._types import Array

# A border is "nearly all" one thing from this share on, and white is from this share of the range.
NEARLY_ALL = 0.9


class Picture(NamedTuple):
    samples: Array
    """The last axis is the channels, however few."""
    colors: Colors

    def _edges(self) -> list[Array]:
        samples = self.samples
        return [
            samples[..., 0, :, :],
            samples[..., -1, :, :],
            samples[..., 0, :],
            samples[..., -1, :],
        ]

    def border(self) -> Array:
        """Return the pixels along the four edges of every slice, one to a row."""
        return np.concatenate([edge.reshape(-1, edge.shape[-1]) for edge in self._edges()])

    @property
    def has_white_border(self) -> bool:
        """Whether the border is nearly all white, where 0 is black."""
        colors = self.colors
        if colors.model not in ("gray", "rgb") or colors.inverted:
            return False
        edges, white = self._edges(), math.ceil(NEARLY_ALL * colors.peak)
        total = left = sum(edge.size for edge in edges) // self.samples.shape[-1]
        for edge in edges:  # most pictures are told by the first
            is_dark = edge < white
            left -= np.count_nonzero(is_dark.any(axis=-1) if edge.shape[-1] > 1 else is_dark)
            if left / total < NEARLY_ALL:
                return False
        return True

    @property
    def looks_like_paper(self) -> bool:
        """Whether the background may as well be white as 0."""
        return not self.colors.are_numbers and self.has_white_border

    @property
    def needs_mark(self) -> bool:
        """Whether a file must say that these are numbers, or else be taken for ink on paper."""
        return self.colors.are_numbers and self.has_white_border

    def looked_up(self) -> "Picture":
        """Turn a palette into RGB or RGBA, and a transparent colour into alpha."""
        samples, colors = self
        if colors.palette is not None:
            alpha = colors.has_clear_entries
            table = np.ascontiguousarray(colors.palette[:, : 3 + alpha])
            return Picture(table.take(samples[..., 0], 0), Colors("rgb", 8 * table.itemsize, alpha))
        if colors.key is None:
            return self
        opacity = (samples != colors.key).any(-1, keepdims=True) * samples.dtype.type(colors.peak)
        samples = np.concatenate([samples, opacity], axis=-1)
        return Picture(samples, replace(colors, key=None, alpha=True))

    def as_seen(self) -> "Picture":
        """Prepare colours for comparing: cut a palette to 8 bits, and zero transparent pixels."""
        if self.colors.palette is not None:
            table = _visible(self.colors.table)
            return Picture(self.samples, replace(self.colors, palette=table)).looked_up()
        samples, colors = self.looked_up()
        return Picture(_visible(samples) if colors.alpha else samples, colors)

    def plain(self) -> "Picture":
        """Convert to 8 or 16 bits, with no palette or transparent colour, and zero for black."""
        samples, colors = self.looked_up()
        if colors.inverted:
            samples = samples.copy()
            samples[..., 0] = colors.peak - samples[..., 0]
        bits = 8 * samples.itemsize
        if colors.bits == bits and not colors.inverted:
            return Picture(samples, colors)
        if colors.bits != bits:
            levels = np.linspace(0, (1 << bits) - 1, colors.peak + 1).round()
            samples = levels.astype(samples.dtype)[samples]
        return Picture(samples, replace(colors, bits=bits, inverted=False))

    def widened(self, rgb: bool, alpha: bool) -> "Picture":
        """Make a plain picture's grey RGB, or add alpha, or both."""
        samples, old = self
        new = old.widened(rgb, alpha)
        if new == old:
            return self
        if old.model == "rgb" and samples.dtype == np.uint8 and samples.size:
            return Picture(_with_alpha(samples), new)
        wide = np.empty((*samples.shape[:-1], new.channels), samples.dtype)
        for channel in range(new.channels - new.alpha):
            wide[..., channel] = samples[..., 0 if old.model == "gray" else channel]
        if new.alpha:
            wide[..., -1] = samples[..., -1] if old.alpha else old.peak
        return Picture(wide, new)

    def with_room_for(self, color: Color) -> "Picture":
        """Extend the palette, or widen the picture no further than it takes to hold a colour."""
        if self.colors.samples_for(color) is not None:
            return self
        if self.colors.palette is not None and (extended := self.with_entry(color)):
            return extended
        return self.plain().widened(rgb=not color.is_gray, alpha=color.alpha < 255)

    def with_entry(self, color: Color) -> "Picture | None":
        """Put a colour in a new or unused entry of the palette. Return None if there is none."""
        palette, bits = self.colors.palette, self.colors.bits
        assert palette is not None
        entry = np.array(color, palette.dtype) * (np.iinfo(palette.dtype).max // 255)
        if len(palette) < 256:
            palette = np.vstack([palette, entry])
            bits = next(b for b in (bits, 2, 4, 8) if b >= bits and len(palette) <= 1 << b)
        else:
            unused = np.ones(len(palette), bool)
            unused[self.samples] = False
            if not unused.any():
                return None
            palette = palette.copy()
            palette[np.flatnonzero(unused)[-1]] = entry
        return Picture(self.samples, replace(self.colors, palette=palette, bits=bits))


def _with_alpha(rgb: Array) -> Array:
    """Add alpha to pixels of three bytes. Each is read as one word, whose last byte is replaced."""
    rgba, rgb = np.empty((*rgb.shape[:-1], 4), np.uint8), np.ascontiguousarray(rgb)
    words = np.ndarray((rgb.size // 3 - 1,), "<u4", rgb, strides=(3,))
    np.bitwise_or(words, 255 << 24, out=rgba.view("<u4").reshape(-1)[:-1])
    rgba.reshape(-1, 4)[-1] = *rgb.reshape(-1, 3)[-1], 255
    return rgba


def _visible(samples: Array) -> Array:
    opaque = samples[..., -1:] != 0
    return samples if opaque.all() else samples * opaque
