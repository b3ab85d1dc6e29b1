"""The picture that the bucket paints on, which comes back as the same kind of picture."""

from typing import TYPE_CHECKING, Any

import numpy as np

from floodplane._color.model import Color, Colors
from floodplane._color.picture import Picture
from floodplane._engine.bitmask import BitMask
from floodplane._types import Array
from floodplane.paint import _pictures as pictures
from floodplane.paint._canvas import Canvas

if TYPE_CHECKING:
    from PIL.Image import Image


class Destination:
    """An array or a Pillow image as `samples` that can hold a colour, and that colour's `paint`."""

    def __init__(self, source: Any, color: Any, name: str) -> None:
        picture = pictures.picture_of(source, name)
        is_pillow = pictures.is_pillow(source)
        self.is_one_bit = source.mode == "1" if is_pillow else np.asarray(source).dtype == np.bool
        if self.is_one_bit and np.isscalar(color) and color == 1:
            color = "white"
        rgba = pictures.rgba_of(color, picture)
        wide = picture.widened(
            rgb=len(set(rgba[:3])) > 1, alpha=bool(rgba[3] < picture.colors.peak)
        )
        if wide is not picture and not (is_pillow and picture.colors.bits == 8):
            raise ValueError(
                f"color {color!r} does not fit a picture that is {picture.colors.name}; "
                f"convert the picture to {wide.colors.name} first"
            )
        if self.is_one_bit and not is_pillow and not np.isin(rgba, (0, 255)).all():
            raise ValueError(f"color {color!r} does not fit a bool array; give True or False")
        self._source, self._rgba = source, rgba
        self.samples, colors = np.ascontiguousarray(wide.samples), wide.colors
        self.paint = rgba[[*range(colors.channels - colors.alpha), *[3] * colors.alpha]]

    def painted(self, region: BitMask) -> Any:
        source, canvas = self._source, Canvas(self.samples)
        if pictures.is_pillow(source) and source.mode in ("1", "P"):
            kept = _painted_in_own_mode(source, canvas.mask(region), Color(*self._rgba.tolist()))
            if kept is not None:
                return kept
        return self.with_samples(canvas.painted(region, self.paint))

    def with_samples(self, samples: Array) -> Any:
        if pictures.is_pillow(self._source):
            return pictures.to_pillow(samples, self._source)
        return (samples != 0 if self.is_one_bit else samples).reshape(np.shape(self._source))


def _painted_in_own_mode(source: "Image", region: Array, color: Color) -> "Image | None":
    """A palette or 1-bit image with a region painted, or None if it cannot hold the colour."""
    from PIL import Image

    image = source.copy()
    if source.mode == "P":
        value = _palette_index(image, color)
    else:
        is_plain = color in ((0, 0, 0, 255), (255,) * 4) and "transparency" not in source.info
        value = color[0] if is_plain else None
    if value is None:
        return None
    image.paste(value, mask=Image.fromarray(region))
    return image


def _palette_index(image: "Image", color: Color) -> int | None:
    """The entry that shows a colour. If there is none, a new or unused one is given it."""
    image.apply_transparency()
    table = np.array(image.getpalette("RGBA") or [], np.uint8).reshape(-1, 4)
    if not (table == color).all(axis=1).any():
        # Pillow shows an index past the palette's end as black.
        black = np.full(
            (max(int(np.asarray(image).max()) + 1 - len(table), 0), 4), Color(0, 0, 0), np.uint8
        )
        colors = Colors("palette", 8, palette=np.vstack([table, black]))
        if (extended := Picture(np.asarray(image), colors).with_entry(color)) is None:
            return None
        table = extended.colors.table
        mode = "RGBA" if extended.colors.has_clear_entries else "RGB"
        image.putpalette(table[:, : len(mode)].tobytes(), mode)
    return int((table == color).all(axis=1).argmax())
