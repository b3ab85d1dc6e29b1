"""From what a user passes, an array or a Pillow image and a colour, to samples, and back."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from floodplane._color.cmyk import to_rgb
from floodplane._color.model import Color, Colors
from floodplane._color.picture import Picture
from floodplane._engine.arguments import as_array, is_masked
from floodplane._engine.numbers import per_channel
from floodplane._errors import warn
from floodplane._types import Array

if TYPE_CHECKING:
    from PIL.Image import Image

_ORIENTATION = 274  # the EXIF tag
_PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "I;16", "I;16L", "I;16B", "I;16N")


def is_pillow(image: object) -> bool:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(image, module.Image)


def without_cmyk(image: Any) -> Any:
    """The image, but in RGB if it is a Pillow image in CMYK."""
    if not is_pillow(image) or image.mode != "CMYK":
        return image
    inks = Picture(np.asarray(image), Colors("cmyk", 8))
    rgb, how = to_rgb(inks, image.info.get("icc_profile"))
    warn(UserWarning(how))
    converted = to_pillow(rgb.samples, image)
    converted.info.pop("icc_profile", None)
    return converted


def picture_of(image: Any, name: str = "the image") -> Picture:
    """A plain picture, whose samples are an (H, W, C) array of uint8 or uint16."""
    key = None
    if is_pillow(image):
        array, key = _pillow_samples(image)
    elif isinstance(image, str | bytes) or hasattr(image, "__fspath__"):
        raise TypeError(f"{name} is a file's name, {image!r}; open it with PIL.Image.open")
    elif is_masked(image) and np.ma.is_masked(image):
        raise TypeError(f"{name} has masked pixels; use floodplane.fill, or image.filled()")
    else:
        array = as_array(name, image)
    if array.dtype == np.bool:
        array = np.where(array, np.uint8(255), np.uint8(0))
    if array.dtype.kind != "u" or array.itemsize > 2:
        raise TypeError(
            f"a picture has 8 or 16 bits, not {array.dtype}; scale it to 0-255 and convert it, "
            'as in image.astype("uint8"), or use floodplane.fill'
        )
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise ValueError(
            f"{name} has shape {array.shape}, but a picture is (height, width) or "
            "(height, width, channels) with 1 to 4 channels"
        )
    if not array.size:
        raise ValueError(f"{name} has shape {array.shape}, and so no pixels")
    samples = np.atleast_3d(array)
    colors = Colors.usual(samples.dtype, samples.shape[-1])
    assert colors is not None
    return Picture(samples, replace(colors, key=None if colors.alpha else key)).looked_up()


def _pillow_samples(image: "Image") -> tuple[Array, Any]:
    """The samples, and the one value among them that is transparent, if any is."""
    if image.mode in ("P", "PA"):
        return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB")), None
    if image.mode != "1" and image.mode not in _PLAIN_MODES:
        raise ValueError(
            f"a picture in mode {image.mode} cannot be painted; "
            'convert it first, as in image.convert("RGB")'
        )
    samples = np.asarray(image.convert("L") if image.mode == "1" else image)
    return samples, image.info.get("transparency")


def rgba_of(color: Any, picture: Picture) -> Array:
    """A colour as red, green, blue and alpha, of the same type as a picture's samples."""
    peak, dtype = picture.colors.peak, picture.samples.dtype
    if isinstance(color, str):
        try:
            levels: list[float] = [level * (peak // 255) for level in Color.named(color)]
        except ValueError:
            raise ValueError(
                f"color {color!r} is not known; give a CSS name, '#rrggbb' or '#rrggbbaa'"
            ) from None
    else:
        count = len(color) if np.ndim(color) == 1 else 1
        if not 1 <= count <= 4:
            raise ValueError(f"color {color!r} has {count} numbers, but a colour has 1 to 4")
        levels = per_channel("color", color, count)
    if not all(0 <= level <= peak and level == int(level) for level in levels):
        raise ValueError(
            f"color {color!r} does not fit this picture, whose samples are whole numbers "
            f"from 0 to {peak}"
        )
    return picture_of(np.array([[levels]], dtype)).widened(rgb=True, alpha=True).samples.ravel()


def to_pillow(samples: Array, source: "Image", is_cut_out: bool = False) -> "Image":
    """An image with these samples and the source's metadata. A cut-out takes only its look."""
    from PIL import Image

    if samples.shape[-1] > 1 and samples.itemsize > 1:  # Pillow has 16 bits only in plain grey
        samples = ((samples.astype(np.uint32) + 128) // 257).astype(np.uint8)
    image = Image.fromarray(samples[..., 0] if samples.shape[-1] == 1 else samples).copy()
    kept = ("icc_profile", "dpi") if is_cut_out else source.info.keys() - {"transparency"}
    image.info = {name: value for name, value in source.info.items() if name in kept}
    if is_cut_out and (orientation := source.getexif().get(_ORIENTATION, 1)) != 1:
        (exif := Image.Exif())[_ORIENTATION] = orientation
        image.info["exif"] = exif.tobytes()
    if samples.shape[-1] > 2 and Image.getmodebase(source.mode) == "L" and source.mode != "PA":
        image.info.pop("icc_profile", None)  # a profile for grey is invalid on RGB
    return image
