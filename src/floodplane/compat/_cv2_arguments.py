"""The checks and conversions that OpenCV applies to the arguments of `floodFill`."""

import math
from collections.abc import Sequence

import numpy as np

from floodplane._engine.arguments import whole_number
from floodplane._engine.numbers import plain_number
from floodplane._types import Array, PerChannel

_LIMITS = {"u": (0, 255), "i": (-(2**31), 2**31 - 1)}
_DTYPES = frozenset(map(np.dtype, ["uint8", "int32", "float32"]))


class error(ValueError):
    """A bad argument, for which OpenCV raises its ``cv2.error``."""

    __module__ = "floodplane.compat.cv2"


def as_pixels(image: object) -> Array:
    """Check an image, and return a view of it with rows, columns and channels."""
    array = _writable("image", image)
    if array.dtype not in _DTYPES:
        raise error(
            f"image is {array.dtype}, but must be uint8, int32 or float32; "
            "floodplane.fill takes every dtype"
        )
    pixels = _with_three_axes(array)
    if not array.ndim or pixels.shape[2:] not in ((1,), (3,)):
        raise error(
            f"image has shape {array.shape}, but needs rows, columns and 1 or 3 channels; "
            "floodplane.fill takes any number"
        )
    return pixels


def as_framed(mask: object, height: int, width: int) -> Array:
    """Check a mask, and return a view of it with rows and columns."""
    array = _writable("mask", mask)
    framed = array[..., 0] if array.shape[2:] == (1,) else array
    if array.dtype != np.uint8 or framed.shape != (height + 2, width + 2):
        raise error(
            f"mask is {array.dtype} of shape {array.shape}, but must be uint8 of shape "
            f"{(height + 2, width + 2)}: the image's, with a frame of one pixel"
        )
    return framed


def _writable(name: str, value: object) -> Array:
    if not isinstance(value, np.ndarray):
        raise error(f"{name} must be a NumPy array, not {type(value).__name__}")
    if not value.flags.writeable:
        raise error(f"{name} is read-only, but floodFill writes in place; pass a copy")
    return np.asarray(value)


def _with_three_axes(array: Array) -> Array:
    if array.ndim == 1:
        return array[None, :, None]
    return array.reshape(*array.shape, 1) if array.ndim == 2 else array


def as_seed(point: Sequence[int] | Array | None, height: int, width: int) -> tuple[int, int]:
    """Return the row and column of an (x, y) point."""
    try:
        x, y = (0, 0) if point is None else [whole_number("seedPoint", item) for item in point]
    except (TypeError, ValueError):
        raise error(f"seedPoint must be two integers, (x, y), not {point!r}") from None
    if not (0 <= x < width and 0 <= y < height):
        raise error(f"seedPoint (x={x}, y={y}) is outside an image {width} wide and {height} high")
    return y, x


def as_flags(flags: int | None) -> int:
    try:
        number = 4 if flags is None else whole_number("flags", flags)
    except TypeError as cause:
        raise error(str(cause)) from None
    if number & 255 not in (0, 4, 8):
        raise error(f"the low byte of flags is the connectivity, 4 or 8, not {number & 255}")
    return number


def as_scalar(name: str, value: PerChannel | None, channels: int) -> list[float]:
    """Return a number for each channel. Those left out are 0, even after a single number."""
    if value is None:
        return [0] * channels
    if type(value) is int:
        return [value] if channels == 1 else [value, 0, 0]
    try:
        items = value if np.iterable(value) else (value,)
        numbers = [plain_number(name, item) for item in items]
    except TypeError as cause:
        raise error(str(cause)) from None
    if len(numbers) > 4:
        raise error(f"{name} has {len(numbers)} values, but may have at most 4")
    return [*numbers, 0, 0, 0][:channels]


def as_difference(name: str, value: PerChannel | None, channels: int) -> list[float]:
    numbers = as_scalar(name, value, channels)
    for number in numbers:
        if not number >= 0:
            raise error(f"{name} must be zero or more, not {value!r}")
    return numbers


def rounded_difference(numbers: list[float], dtype: np.dtype[np.generic]) -> list[float]:
    if dtype.kind == "f":
        return list(_as_float32(numbers).tolist())
    return [math.floor(min(number, 2**32)) for number in numbers]


def as_color(value: PerChannel, channels: int, dtype: np.dtype[np.generic]) -> bytes:
    """Return the bytes of a pixel, rounded and clipped to what the dtype holds."""
    numbers = as_scalar("newVal", value, channels)
    if dtype.kind == "f":
        return _as_float32(numbers).tobytes()
    low, high = _LIMITS[dtype.kind]
    try:
        levels = [round(min(max(number, low), high)) for number in numbers]
    except ValueError:
        raise error(f"newVal is NaN, which an image of {dtype} cannot hold") from None
    return bytes(levels) if dtype.kind == "u" else np.array(levels, dtype).tobytes()


def _as_float32(numbers: list[float]) -> Array:
    with np.errstate(over="ignore"):
        return np.array(numbers, np.float32)
