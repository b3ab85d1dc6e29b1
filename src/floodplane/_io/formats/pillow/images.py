"""From Pillow's images to rasters, and back."""

from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._errors import note, shape_text
from floodplane._io.errors import FormatError
from floodplane._raster.orientation import exif_orientation
from floodplane._raster.raster import Raster

_COLORS = {
    "1": Colors("gray", 1),
    "L": Colors("gray", 8),
    "RGB": Colors("rgb", 8),
    "RGBA": Colors("rgb", 8, alpha=True),
    "CMYK": Colors("cmyk", 8),
}
_TAGS = {"exif": "EXIF tags", "xmp": "XMP tags", "comment": "comment"}


@dataclass(frozen=True)
class _Record:
    name: str
    tags: dict[str, bytes]


def raster_of(image: Image.Image) -> Raster:
    data = np.asarray(image).reshape(image.height, image.width, -1)
    data = data.astype(np.uint8, copy=False)
    info = image.info
    tags = {key: info[key] for key in _TAGS if info.get(key)}
    clear = info.get("transparency")
    if image.mode == "P":
        table = np.reshape(image.getpalette() or [], (-1, 3))[:256]
        # Viewers show an index past the end of the palette as black.
        palette = np.zeros((max(len(table), int(data.max()) + 1, (clear or 0) + 1), 4), np.uint8)
        palette[: len(table), :3] = table
        palette[:, 3] = 255 * (np.arange(len(palette)) != clear)
        colors = Colors("palette", 8, palette=palette)
    else:
        colors = _COLORS[image.mode] if clear is None else Colors("gray", 8, key=(clear,))
    x, y = map(float, info.get("dpi", (0, 0)))
    raster = Raster(
        data,
        native=_Record(str(image.format).lower(), tags),
        extras=tuple(_TAGS[key] for key in tags),
        icc_profile=info.get("icc_profile"),
        dpi=(x, y) if x > 0 and y > 0 else None,
        orientation=exif_orientation(tags.get("exif", b"")),
    )
    return raster.with_picture(Picture(data, colors))


def save(raster: Raster, file: BinaryIO, name: str, **options: Any) -> None:
    """Write a picture of 1 or 8 bits, with the tags that it had if it is in the same format."""
    samples, colors = raster.picture
    data = samples if colors.channels > 1 else samples[..., 0]
    image = Image.fromarray(data.astype(bool if colors.bits == 1 else np.uint8, copy=False))
    if colors.palette is not None:
        image.putpalette(colors.palette[:, :3].tobytes())
    if isinstance(raster.native, _Record) and raster.native.name == name.lower():
        options |= raster.native.tags
    image.save(file, name, **options)


def check_sides(raster: Raster, name: str, most: int) -> None:
    if max(raster.shape) > most:
        raise FormatError(
            f"{name} holds up to {most:,} pixels a side, not {shape_text(raster.shape)}; write .png"
        )


def note_losses(name: str, profile: bytes | None = None, dpi: object = None) -> None:
    if lost := ["ICC profile"] * bool(profile) + ["resolution"] * bool(dpi):
        note(f"not kept in {name}: the input's {', '.join(lost)}")
