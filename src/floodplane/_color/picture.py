"""A picture's samples with their meaning, and other ways to store the same look."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from floodplane._color.model import Color, Colors
from floodplane._types import Array


class Picture(NamedTuple):
    samples: Array
    """The last axis is the channels, however few."""
    colors: Colors

    def looked_up(self) -> "Picture":
        """With a palette turned into RGB or RGBA, and a transparent colour into alpha."""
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
        """As colours are compared: a palette in 8 bits, and every transparent pixel all zeros."""
        if self.colors.palette is not None:
            table = _visible(self.colors.table)
            return Picture(self.samples, replace(self.colors, palette=table)).looked_up()
        samples, colors = self.looked_up()
        return Picture(_visible(samples) if colors.alpha else samples, colors)

    def plain(self) -> "Picture":
        """In 8 or 16 bits, with no palette or transparent colour, and zero for black."""
        samples, colors = self.looked_up()
        if colors.inverted:
            samples = samples.copy()
            samples[..., 0] = colors.peak - samples[..., 0]
        bits = 8 * samples.itemsize
        if colors.bits != bits:
            levels = np.linspace(0, (1 << bits) - 1, colors.peak + 1).round()
            samples = levels.astype(samples.dtype)[samples]
        return Picture(samples, replace(colors, bits=bits, inverted=False))

    def widened(self, rgb: bool, alpha: bool) -> "Picture":
        """A plain picture with grey made RGB, or alpha added, or both."""
        samples, old = self
        new = old.widened(rgb, alpha)
        if new == old:
            return self
        wide = np.empty((*samples.shape[:-1], new.channels), samples.dtype)
        for channel in range(new.channels - new.alpha):
            wide[..., channel] = samples[..., 0 if old.model == "gray" else channel]
        if new.alpha:
            wide[..., -1] = samples[..., -1] if old.alpha else old.peak
        return Picture(wide, new)

    def with_room_for(self, color: Color) -> "Picture":
        """With the palette extended, or widened no further than it takes to hold a colour."""
        if self.colors.samples_for(color) is not None:
            return self
        if self.colors.palette is not None and (extended := self.with_entry(color)):
            return extended
        return self.plain().widened(rgb=not color.is_gray, alpha=color.alpha < 255)

    def with_entry(self, color: Color) -> "Picture | None":
        """With a colour in a new or unused entry of the palette, or None if there is none."""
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


def _visible(samples: Array) -> Array:
    opaque = samples[..., -1:] != 0
    return samples if opaque.all() else samples * opaque
