"""From an array or a Pillow image to the record that a Raster holds, and back again."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from floodplane._color.model import Color, Colors
from floodplane._color.picture import Picture
from floodplane._engine.arguments import as_array, is_masked
from floodplane._public.raster import Raster, unwrapped
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes, Look
from floodplane._types import Array

if TYPE_CHECKING:
    from PIL.Image import Image

_ORIENTATION = 274  # the EXIF tag
_STRIP_PIXELS = 1 << 16  # so many stay in the cache
_PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "I;16", "I;16L", "I;16B", "I;16N")


def is_pillow(image: object) -> TypeGuard["Image"]:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(image, module.Image)


def is_one_bit(image: object) -> bool:
    return image.mode == "1" if is_pillow(image) else getattr(image, "dtype", None) == np.bool


def record_of(image: object, name: str = "the image") -> RasterData:
    """Return a Raster's record, or make one of an array or a Pillow image."""
    if isinstance(image, Raster):
        return unwrapped(image).loaded()
    if is_pillow(image):
        picture = _pillow_picture(image)
        profile, may_widen = image.info.get("icc_profile"), picture.colors.bits == 8
    else:
        picture, profile, may_widen = _array_picture(image, name), None, False
    if not picture.samples.size:
        raise ValueError(f"{name} has shape {picture.samples.shape[:2]}, and so no pixels")
    samples, colors = picture
    data, roles = (samples, "yxc") if samples.shape[-1] > 1 else (samples[..., 0], "yx")
    return RasterData(data, Axes(roles), look=Look(colors, profile, may_widen=may_widen))


def _array_picture(image: object, name: str) -> Picture:
    if isinstance(image, str | bytes) or hasattr(image, "__fspath__"):
        raise TypeError(f"{name} is a file's name, {image!r}; open it with PIL.Image.open")
    if is_masked(image) and np.ma.is_masked(image):
        raise TypeError(f"{name} has masked pixels; use floodplane.fill, or image.filled()")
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
    samples = np.atleast_3d(array)
    colors = Colors.usual(samples.dtype, samples.shape[-1])
    assert colors is not None
    return Picture(samples, colors)


def _pillow_picture(image: "Image") -> Picture:
    if image.mode == "CMYK":
        return Picture(_pixels_of(image), Colors("cmyk", 8))
    if image.mode == "P":
        (indexed := image.copy()).apply_transparency()
        table = np.array(indexed.getpalette("RGBA") or [], np.uint8).reshape(-1, 4)
        indices = _pixels_of(indexed)[..., None]
        # Pillow shows an index past the palette's end as black.
        unlisted = max(int(indices.max(initial=0)) + 1 - len(table), 0)
        black = np.full((unlisted, 4), Color(0, 0, 0), np.uint8)
        return Picture(indices, Colors("palette", 8, palette=np.vstack([table, black])))
    if image.mode not in ("1", "PA", *_PLAIN_MODES):
        raise ValueError(
            f"a picture in mode {image.mode} cannot be painted; "
            'convert it first, as in image.convert("RGB")'
        )
    plain = (
        image.convert({"1": "L", "PA": "RGBA"}[image.mode]) if image.mode in ("1", "PA") else image
    )
    samples, colors = _array_picture(_pixels_of(plain), "the image")
    key = None if colors.alpha else image.info.get("transparency")
    return Picture(samples, replace(colors, key=key)).looked_up()


def _pixels_of(image: "Image") -> Array:
    """Copy an image into a writable array. `np.array` would make two more copies on the way."""
    width, height = image.size
    rows = max(1, _STRIP_PIXELS // max(width, 1))
    if height <= rows:
        return np.array(image)
    first = np.asarray(image.crop((0, 0, width, 1)))
    pixels = np.empty((height, *first.shape[1:]), first.dtype)
    for top in range(0, height, rows):
        pixels[top : top + rows] = image.crop((0, top, width, min(top + rows, height)))
    return pixels


def color_for(image: object, color: object) -> object:
    """Spell out the short forms of a colour that only an array or a Pillow image takes."""
    if isinstance(image, Raster) or isinstance(color, str):
        return color
    levels = np.ravel(np.asarray(color))
    if is_one_bit(image) and levels.tolist() == [1]:
        return "white"
    if len(levels) == 2 and (is_pillow(image) or np.shape(as_array("", image))[2:] != (2,)):
        grey, alpha = levels.tolist()
        return grey, grey, grey, alpha
    return color


def as_kind_of(image: object, result: RasterData) -> object:
    """Return a result as the kind of picture that it was made from."""
    if isinstance(image, Raster):
        return Raster(result)
    if is_pillow(image):
        return _to_pillow(result, image)
    if result.source.is_new:
        return result.data
    samples = result.data.reshape(as_array("the image", image).shape)
    if not is_one_bit(image):
        return samples
    if not _is_black_and_white(samples):
        raise ValueError("that color does not fit a bool array; give True or False")
    return samples != 0


def _is_black_and_white(samples: Array) -> bool:
    return bool(((samples == 0) | (samples == 255)).all())


def _to_pillow(result: RasterData, source: "Image") -> "Image":
    """Make an image with the source's metadata. A cut-out takes only how that is shown."""
    from PIL import Image

    data, colors = result.data, result.picture.colors
    if data.ndim > 2 and data.itemsize > 1:  # Pillow has 16 bits only in plain grey
        data = ((data.astype(np.uint32) + 128) // 257).astype(np.uint8)
    if source.mode == "1" and data.ndim == 2 and _is_black_and_white(data):
        data = data != 0
    if colors.model == "cmyk":  # `fromarray` would take it for RGBA
        image = Image.frombytes("CMYK", source.size, data.tobytes())
    else:
        image = Image.fromarray(data)
    if image.readonly:  # it shares the array, and its pixels could not be set
        image = image.copy()
    if colors.palette is not None:
        mode = "RGBA" if colors.has_clear_entries else "RGB"
        image.putpalette(colors.table[:, : len(mode)].tobytes(), mode)
    kept = {"dpi"} if result.source.is_new else source.info.keys() - {"transparency", "icc_profile"}
    image.info = {name: value for name, value in source.info.items() if name in kept}
    if result.look.icc_profile:
        image.info["icc_profile"] = result.look.icc_profile
    if result.source.is_new and (orientation := source.getexif().get(_ORIENTATION, 1)) != 1:
        (exif := Image.Exif())[_ORIENTATION] = orientation
        image.info["exif"] = exif.tobytes()
    return image
