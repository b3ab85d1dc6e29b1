"""From what a user passes, an array or a Pillow image and a colour, to samples, and back."""

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from floodplane._cells import as_array
from floodplane._numbers import per_channel
from floodplane._types import Array

if TYPE_CHECKING:
    from PIL.Image import Image

_PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "I;16", "I;16L", "I;16B", "I;16N")
_LAYOUTS = {1: "grey", 2: "grey with alpha", 3: "RGB", 4: "RGBA"}


def is_pillow(image: object) -> bool:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(image, module.Image)


def samples_of(image: Any) -> Array:
    """A picture as an (H, W, C) array of uint8 or uint16."""
    if is_pillow(image):
        array = _pillow_samples(image)
    elif isinstance(image, str | bytes) or hasattr(image, "__fspath__"):
        raise TypeError(f"the image is a file's name, {image!r}; open it with PIL.Image.open")
    elif hasattr(image, "_mask") and np.ma.is_masked(image):
        raise TypeError("the image has masked pixels; use floodplane.fill, or image.filled()")
    else:
        array = as_array("the image", image)
    if array.dtype == np.bool:
        array = np.where(array, np.uint8(255), np.uint8(0))
    if array.dtype.kind != "u" or array.itemsize > 2:
        raise TypeError(
            f"a picture has 8 or 16 bits, not {array.dtype}; scale it to 0-255 and convert it, "
            'as in image.astype("uint8"), or use floodplane.fill'
        )
    if array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[2] not in _LAYOUTS):
        raise ValueError(
            f"the image has shape {array.shape}, but a picture is (height, width) or "
            "(height, width, channels) with 1 to 4 channels"
        )
    if not array.size:
        raise ValueError(f"the image has shape {array.shape}, and so no pixels")
    return np.atleast_3d(array)


def _pillow_samples(image: "Image") -> Array:
    if image.mode in ("P", "PA"):
        return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    if image.mode != "1" and image.mode not in _PLAIN_MODES:
        raise ValueError(
            f"a picture in mode {image.mode} cannot be painted; "
            'convert it first, as in image.convert("RGB")'
        )
    samples = np.atleast_3d(np.asarray(image.convert("L") if image.mode == "1" else image))
    key = image.info.get("transparency")
    if key is None or samples.shape[-1] in (2, 4):
        return samples
    opaque = (samples != key).any(axis=-1, keepdims=True)
    return np.concatenate([samples, opaque * samples.dtype.type(peak_of(samples))], axis=-1)


def peak_of(samples: Array) -> int:
    return int(np.iinfo(samples.dtype).max)


def rgba_of(color: Any, samples: Array) -> Array:
    """A colour as red, green, blue and alpha, of the same type as the samples."""
    peak = peak_of(samples)
    if isinstance(color, str):
        levels: list[float] = [level * (peak // 255) for level in _parse(color)]
    else:
        count = len(color) if np.ndim(color) == 1 else 1
        if count not in _LAYOUTS:
            raise ValueError(f"color {color!r} has {count} numbers, but a colour has 1 to 4")
        levels = per_channel("color", color, count)
    for level in levels:
        if not 0 <= level <= peak or level != int(level):
            raise ValueError(
                f"color {color!r} does not fit this picture, whose samples are whole numbers "
                f"from 0 to {peak}"
            )
    return widened(np.array(levels, samples.dtype), 4)


def _parse(name: str) -> tuple[int, ...]:
    if name.lower() == "transparent":
        return 0, 0, 0, 0
    from PIL import ImageColor

    try:
        return ImageColor.getrgb(name)
    except ValueError:
        raise ValueError(
            f"color {name!r} is not known; give a CSS name, '#rrggbb' or '#rrggbbaa'"
        ) from None


def channels_for(rgba: Array, channels: int) -> int:
    """The fewest channels that hold both a colour and a picture that has so many."""
    is_rgb = channels > 2 or not rgba[0] == rgba[1] == rgba[2]
    has_alpha = channels in (2, 4) or rgba[3] < peak_of(rgba)
    return 1 + 2 * int(is_rgb) + int(has_alpha)


def narrowed(rgba: Array, channels: int) -> Array:
    return rgba[[[0], [0, 3], [0, 1, 2], [0, 1, 2, 3]][channels - 1]]


def widened(samples: Array, channels: int) -> Array:
    """The same colours with grey made RGB, or alpha added, or both."""
    given = samples.shape[-1]
    if given == channels:
        return samples
    wide = np.empty((*samples.shape[:-1], channels), samples.dtype)
    for channel in range(3 if channels > 2 else 1):
        wide[..., channel] = samples[..., channel if given > 2 else 0]
    if channels in (2, 4):
        wide[..., -1] = samples[..., -1] if given in (2, 4) else peak_of(samples)
    return wide


def no_room_error(color: object, channels: int, needed: int) -> ValueError:
    return ValueError(
        f"color {color!r} does not fit a picture that is {_LAYOUTS[channels]}; "
        f"convert the picture to {_LAYOUTS[needed]} first"
    )


def to_pillow(samples: Array, source: "Image") -> "Image":
    """An image with these samples and the source's metadata."""
    from PIL import Image

    if samples.shape[-1] > 1 and samples.itemsize > 1:  # Pillow has 16 bits only in plain grey
        samples = ((samples.astype(np.uint32) + 128) // 257).astype(np.uint8)
    image = Image.fromarray(samples[..., 0] if samples.shape[-1] == 1 else samples).copy()
    image.info = {name: value for name, value in source.info.items() if name != "transparency"}
    if samples.shape[-1] > 2 and Image.getmodebase(source.mode) == "L" and source.mode != "PA":
        image.info.pop("icc_profile", None)  # a profile for grey is invalid on RGB
    return image


def painted_in_own_mode(source: "Image", region: Array, rgba: Array) -> "Image | None":
    """A palette or 1-bit image with a region painted, or None if it cannot hold the colour."""
    from PIL import Image

    image = source.copy()
    color = tuple(rgba.tolist())
    if source.mode == "P":
        value = _palette_index(image, color)
    else:
        is_plain = color in ((0, 0, 0, 255), (255,) * 4) and "transparency" not in source.info
        value = color[0] if is_plain else None
    if value is None:
        return None
    image.paste(value, mask=Image.fromarray(region))
    return image


def _palette_index(image: "Image", color: tuple[int, ...]) -> int | None:
    """The entry that shows a colour. If there is none, a new or unused one is given it."""
    image.apply_transparency()
    entries = np.reshape(image.getpalette("RGBA") or [], (-1, 4)).tolist()
    if list(color) in entries:
        return int(entries.index(list(color)))
    uses = image.histogram()
    unused = [index for index in range(256) if not uses[index]]
    if not unused:
        return None
    index = next((index for index in unused if index >= len(entries)), unused[-1])
    entries += [[0, 0, 0, 255]] * (index + 1 - len(entries))
    entries[index] = list(color)
    table = np.array(entries, np.uint8)
    mode = "RGB" if table[:, 3].min() == 255 else "RGBA"
    image.putpalette(table[:, : len(mode)].tobytes(), mode)
    return index
