"""A paint bucket that closes gaps and leaves no halo, and background removal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, cast

import numpy as np

from floodplane._color.model import Color
from floodplane._color.picture import Picture
from floodplane._engine.arguments import check_count
from floodplane._engine.numbers import plain_number
from floodplane._engine.seeds import check_seeds, starts_of
from floodplane._engine.spread import spread
from floodplane._paint import pictures
from floodplane._paint.backdrop import border_color, cleared
from floodplane._paint.canvas import Canvas
from floodplane._paint.gaps import hold_back
from floodplane._types import Array, Connectivity, PerChannel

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
    picture = pictures.picture_of(source)
    is_pillow = pictures.is_pillow(source)
    is_one_bit = source.mode == "1" if is_pillow else np.asarray(source).dtype == np.bool
    if is_one_bit and np.isscalar(color) and color == 1:
        color = "white"
    rgba = pictures.rgba_of(color, picture)
    wide = picture.widened(rgb=len(set(rgba[:3])) > 1, alpha=bool(rgba[3] < picture.colors.peak))
    if wide is not picture and not (is_pillow and picture.colors.bits == 8):
        raise ValueError(
            f"color {color!r} does not fit a picture that is {picture.colors.name}; "
            f"convert the picture to {wide.colors.name} first"
        )
    if is_one_bit and not is_pillow and not np.isin(rgba, (0, 255)).all():
        raise ValueError(f"color {color!r} does not fit a bool array; give True or False")
    reach, gap = _reach(tolerance, picture), check_count("gap", gap)
    canvas = Canvas(wide.samples, connectivity)
    index = check_seeds(seed, canvas.cells)
    if not isinstance(index, tuple):
        raise ValueError("seed must be one (row, column); for several seeds use floodplane.fill")

    paper, paint = canvas.samples[index], pictures.narrowed(rgba, wide.colors)
    plain = spread(canvas.like(paper, reach), starts_of(canvas.grid, index))
    region = hold_back(plain, starts_of(canvas.grid, index), gap) if gap else plain
    antialias = antialias and not is_one_bit
    if is_pillow and source.mode in ("1", "P") and not antialias:
        kept = pictures.painted_in_own_mode(source, canvas.mask(region), Color(*rgba.tolist()))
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
    picture = pictures.picture_of(image).widened(rgb=True, alpha=True)
    backdrop = border_color(picture.samples) if color is None else pictures.rgba_of(color, picture)
    result = cleared(Canvas(picture.samples), backdrop, _reach(tolerance, picture), antialias)
    return _same_kind(result, image)


def _same_kind(result: Array, image: _Picture) -> _Picture:
    source: Any = image
    converted: Any = pictures.to_pillow(result, source) if pictures.is_pillow(source) else result
    return cast("_Picture", converted)


def _reach(tolerance: float, picture: Picture) -> float:
    """A tolerance in the samples' own range."""
    if not (level := plain_number("tolerance", tolerance)) >= 0:
        raise ValueError(f"tolerance must be zero or more, not {tolerance}")
    return level * (picture.colors.peak // 255)
