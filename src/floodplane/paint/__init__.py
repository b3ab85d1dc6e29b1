"""A paint bucket that closes gaps and leaves no halo, and background removal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, cast

import numpy as np

from floodplane._grid import whole_number
from floodplane._numbers import plain_number
from floodplane._planes import spread
from floodplane._seeds import check_seeds
from floodplane._types import Array, Connectivity, PerChannel
from floodplane.paint import _pictures
from floodplane.paint._background import border_color, cleared
from floodplane.paint._canvas import Canvas
from floodplane.paint._gaps import hold_back

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["bucket", "remove_background"]

_Picture = TypeVar("_Picture", bound="Array | Image")


def bucket(
    image: _Picture,
    seed: Sequence[SupportsIndex] | Array,
    color: PerChannel | str,
    *,
    tolerance: float = 0,
    gap: int = 0,
    antialias: bool = False,
    connectivity: Connectivity = 1,
) -> _Picture:
    """Paint the area around a pixel.

    Parameters
    ----------
    image : ndarray or PIL.Image.Image
        An (H, W) or (H, W, C) array of 8 or 16 bits, or a Pillow image. Alpha is the last of 2 or
        4 channels. It is not changed.
    seed : (row, column)
        Where to start.
    color : number, tuple or str
        A grey level or a tuple in the image's own range, a CSS name, "#rrggbb", "#rrggbbaa" or
        "transparent". It replaces the pixels, alpha included.
    tolerance : number
        How far a pixel may differ from the seed in each channel, from 0 to 255 at any depth.
    gap : int
        Do not leak through a break that this many pixels would mend. Corners and tips are still
        painted.
    antialias : bool
        Blend the paint into the soft edge of a line, which otherwise stays as a pale halo.
    connectivity : {1, 2, 4, 8, "full"}
        With 2, 8 or "full", paint also steps diagonally.

    Returns
    -------
    ndarray or PIL.Image.Image
        An array keeps its shape and dtype. A Pillow image keeps its mode if that can hold the
        result, and is widened if not.

    Notes
    -----
    The exact pixels that `gap` and `antialias` give may improve between releases.

    Examples
    --------
    >>> import numpy as np
    >>> from floodplane import paint
    >>> page = np.zeros((5, 11), np.uint8)
    >>> page[[0, 1, 4], 5] = 1
    >>> paint.bucket(page, (0, 0), 7, gap=2)
    array([[7, 7, 7, 7, 7, 1, 0, 0, 0, 0, 0],
           [7, 7, 7, 7, 7, 1, 0, 0, 0, 0, 0],
           [7, 7, 7, 7, 7, 0, 0, 0, 0, 0, 0],
           [7, 7, 7, 7, 7, 0, 0, 0, 0, 0, 0],
           [7, 7, 7, 7, 7, 1, 0, 0, 0, 0, 0]], dtype=uint8)
    """
    source: Any = image
    samples = _pictures.samples_of(source)
    is_pillow = _pictures.is_pillow(source)
    is_one_bit = source.mode == "1" if is_pillow else np.asarray(source).dtype == np.bool
    if is_one_bit and np.isscalar(color) and color == 1:
        color = "white"
    rgba = _pictures.rgba_of(color, samples)
    channels = _pictures.channels_for(rgba, samples.shape[-1])
    if channels != samples.shape[-1] and not (is_pillow and samples.itemsize == 1):
        raise _pictures.no_room_error(color, samples.shape[-1], channels)
    if is_one_bit and not is_pillow and not np.isin(rgba, (0, 255)).all():
        raise ValueError(f"color {color!r} does not fit a bool array; give True or False")
    reach = _reach(tolerance, samples)
    if (gap := whole_number("gap", gap)) < 0:
        raise ValueError(f"gap must be zero or more, not {gap}")
    canvas = Canvas(_pictures.widened(samples, channels), connectivity)
    grid = canvas.grid
    index = check_seeds(seed, grid)
    if not isinstance(index, tuple):
        raise ValueError("seed must be one (row, column); for several seeds use floodplane.fill")

    paper, paint = canvas.samples[index], _pictures.narrowed(rgba, channels)
    plain = spread(grid, canvas.like(paper, reach), canvas.seeds(index))
    region = hold_back(grid, plain, canvas.seeds(index), gap) if gap else plain
    antialias = antialias and not is_one_bit
    if is_pillow and source.mode in ("1", "P") and not antialias:
        kept = _pictures.painted_in_own_mode(source, canvas.mask(region), rgba)
        if kept is not None:
            return cast("_Picture", kept)
    result = canvas.painted(region, paint)
    if antialias:
        canvas.soften(result, region, plain, paper, paint)
    if not is_pillow:
        result = (result != 0 if is_one_bit else result).reshape(np.shape(source))
    return _same_kind(result, image)


def remove_background(
    image: _Picture,
    *,
    color: PerChannel | str | None = None,
    tolerance: float = 10,
    antialias: bool = True,
) -> _Picture:
    """Make a plain backdrop transparent, wherever it is joined to the border.

    Parameters
    ----------
    image : ndarray or PIL.Image.Image
        As for `bucket`.
    color : number, tuple or str, optional
        The backdrop's colour, as for `bucket`. By default it is the commonest along the border.
    tolerance : number
        How far a pixel may differ from it in each channel, from 0 to 255 at any depth.
    antialias : bool
        Give edge pixels partial alpha and take the backdrop's colour out of them, so that there
        is no fringe on a new backdrop. The exact values may improve between releases.

    Returns
    -------
    ndarray or PIL.Image.Image
        An (H, W, 4) array of the same depth, or an RGBA image.

    Examples
    --------
    >>> import numpy as np
    >>> from floodplane import paint
    >>> logo = np.full((5, 8), 255, np.uint8)
    >>> logo[1:4, 1:6] = 0
    >>> logo[1:4, 6] = 191
    >>> logo[2, 2] = 255
    >>> paint.remove_background(logo)[2, :, 3]
    array([  0, 255, 255, 255, 255, 255,  64,   0], dtype=uint8)
    """
    samples = _pictures.widened(_pictures.samples_of(image), 4)
    backdrop = border_color(samples) if color is None else _pictures.rgba_of(color, samples)
    result = cleared(Canvas(samples), backdrop, _reach(tolerance, samples), antialias)
    return _same_kind(result, image)


def _same_kind(result: Array, image: _Picture) -> _Picture:
    source: Any = image
    converted: Any = _pictures.to_pillow(result, source) if _pictures.is_pillow(source) else result
    return cast("_Picture", converted)


def _reach(tolerance: float, samples: Array) -> float:
    """A tolerance in the samples' own range."""
    if not (level := plain_number("tolerance", tolerance)) >= 0:
        raise ValueError(f"tolerance must be zero or more, not {tolerance}")
    return level * (_pictures.peak_of(samples) // 255)
