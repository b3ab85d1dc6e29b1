"""A paint bucket that closes gaps and leaves no halo, and background removal."""

from typing import TYPE_CHECKING, Literal, TypeVar, Unpack, cast, overload

from floodplane._engine.arguments import check_count
from floodplane._engine.grid import GridOptions
from floodplane._engine.numbers import plain_number
from floodplane._engine.rules import RuleOptions
from floodplane._errors import ArgumentError, Keyword, shape_text
from floodplane._inputs.keywords import CellValue, SeedsLike, WallKeywords
from floodplane._public.raster import Raster
from floodplane._raster.literals import as_numbers
from floodplane._raster.raster_data import RasterData
from floodplane._types import Array, ArrayLike, Axes, Compare, Connectivity, PerChannel, Wrap
from floodplane.paint import _door as door
from floodplane.paint import _pouring as pouring
from floodplane.paint._brush import Brush

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["bucket", "remove_background"]

_Picture = TypeVar("_Picture", bound="Array | Image | Raster")


class _BucketKeywords(WallKeywords, total=False):
    tolerance: PerChannel
    gap: int
    antialias: bool
    grow: int
    specks: int
    compare: Compare
    low: PerChannel | None
    high: PerChannel | None
    boundary: CellValue | None


@overload
def bucket(
    image: _Picture,
    seed: SeedsLike,
    color: CellValue,
    *,
    onto: None = ...,
    **options: Unpack[_BucketKeywords],
) -> _Picture: ...
@overload
def bucket(
    image: "Array | Image | Raster",
    seed: SeedsLike,
    color: CellValue,
    *,
    onto: _Picture,
    **options: Unpack[_BucketKeywords],
) -> _Picture: ...
def bucket(
    image: object,
    seed: SeedsLike,
    color: CellValue,
    *,
    tolerance: PerChannel = 0,
    gap: int = 0,
    antialias: bool = False,
    grow: int = 0,
    specks: int = 0,
    onto: object = None,
    compare: Compare = "seed",
    low: PerChannel | None = None,
    high: PerChannel | None = None,
    boundary: CellValue | None = None,
    where: ArrayLike | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> object:
    """Flood fill the area around a pixel as a paint bucket does, with gap closing and soft edges.

    Parameters
    ----------
    image : ndarray, PIL.Image.Image or Raster
        An (H, W) or (H, W, C) array of 8 or 16 bits, a Pillow image or a Raster. Alpha is the last
        of 2 or 4 channels. It is not changed.
    seed : (row, column)
        Where to start. It may also be a list of those, or a `~floodplane.Border`.
    color : number, tuple or str
        A grey level or a tuple in the image's own range, a CSS name, "#rrggbb", "#rrggbbaa" or
        "transparent". It replaces the pixels, alpha included.
    tolerance : number
        How far a pixel may differ from the seed in each channel, from 0 to 255 at any depth.
        From a fully transparent seed, only alpha counts.
    gap : int
        Do not leak through a break that this many pixels would mend. Corners and tips are still
        painted.
    antialias : bool
        Blend the paint into the soft edge of a line, which otherwise stays as a pale halo. It
        reaches at most 16 pixels from the region.
    connectivity : {1, 2, 4, 8, "full"}
        With 2, 8 or "full", paint also steps diagonally.
    grow : int
        Widen the region by this many pixels under the lines, but never into another open area.
    specks : int
        Also take each piece of at most this many pixels that the region surrounds, such as the
        grain of a scan.
    onto : ndarray, PIL.Image.Image or Raster, optional
        A layer of the same size that is to lie under the lines. The region is found in `image`
        and painted on a copy of this. With `antialias`, the paint reaches under the soft edges.
    compare, low, high, boundary, where
        Other rules for which pixels to enter, in the image's own range; see `floodplane.flood`.
    axes, wrap, workers
        Which axes connect or wrap, and how many threads to use; see `floodplane.flood`.

    Returns
    -------
    ndarray or PIL.Image.Image
        The painted `image`, or `onto`. An array keeps its shape and dtype. A Pillow image keeps
        its mode if that can hold the result, and is widened if not.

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
    gap, specks = check_count("gap", gap), check_count("specks", specks)
    picture = door.record_of(image)
    layer = None if onto is None else door.record_of(onto, "onto")
    target = image if onto is None else onto
    if layer and not isinstance(onto, Raster) and layer.grid_shape != picture.grid_shape:
        sizes = (
            f"{shape_text(layer.grid_shape)} pixels, and the image {shape_text(picture.grid_shape)}"
        )
        raise ArgumentError(Keyword("onto"), f" has {sizes}; give a layer of the same size")
    if layer is None and door.is_one_bit(image) and not isinstance(image, Raster):
        antialias = False  # it has no greys to blend with
    brush = Brush(gap, specks, check_count("grow", grow), antialias, on_layer=onto is not None)
    rule = RuleOptions(_in_samples(tolerance, picture), compare, low, high, boundary)
    grid = GridOptions(connectivity, axes, wrap, workers)
    paint = door.color_for(target, color)
    is_a_copy = door.is_pillow(target)
    result = pouring.fill(picture, seed, paint, brush, layer, rule, where, grid, is_a_copy)
    return door.as_kind_of(target, result)


def _in_samples(tolerance: PerChannel, picture: RasterData) -> list[float] | None:
    """Convert a tolerance out of 255 into a picture's own range. None stands for 0."""
    levels = [_check_tolerance(level) for level in as_numbers("tolerance", tolerance)]
    if not any(levels):
        return None
    peak = pouring.peak_of(picture)
    # Rounding keeps a whole number of the picture's own from falling a hair short.
    return levels if peak == 255 else [round(level * peak / 255, 9) for level in levels]


def remove_background(
    image: _Picture,
    *,
    color: PerChannel | str | None = None,
    tolerance: float | Literal["auto"] = "auto",
    antialias: bool = True,
    enclosed: bool = False,
    specks: int = 0,
    connectivity: Connectivity = 1,
    workers: int | None = None,
) -> _Picture:
    """Remove a picture's plain background, by making it transparent.

    The background, or backdrop, is cleared wherever it is joined to the border.

    Parameters
    ----------
    image : ndarray, PIL.Image.Image or Raster
        An (H, W) or (H, W, C) array of 8 or 16 bits, a Pillow image or a Raster. A CMYK image is
        converted, with a warning.
    color : number, tuple or str, optional
        The backdrop's colour: a grey level, a tuple, a CSS name or hex. By default it is the
        commonest along the border.
    tolerance : number or "auto"
        How far a pixel may differ from it in each channel, from 0 to 255 at any depth. "auto"
        takes that from the backdrop's own noise, clears the specks of noise that are left, and may
        improve between releases.
    antialias : bool
        Give edge pixels partial alpha and take the backdrop's colour out of them, so that there
        is no fringe on a new backdrop. The exact values may improve between releases.
    enclosed : bool
        Also clear the backdrop's colour where the subject surrounds it, as in a mug's handle.
    specks : int
        Also clear each piece of at most this many pixels that the backdrop surrounds.
    connectivity, workers
        Which pixels are neighbours, and how many threads to use; see `floodplane.flood`.

    Returns
    -------
    ndarray or PIL.Image.Image
        An (H, W, 4) array of the same depth, an RGBA image, or a Raster.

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
    if isinstance(tolerance, str) and tolerance != "auto":
        raise ValueError(f"tolerance must be a number or 'auto', not {tolerance!r}")
    reach = tolerance if isinstance(tolerance, str) else _check_tolerance(tolerance)
    options = reach, antialias, enclosed, check_count("specks", specks)
    backdrop = None if color is None else door.color_for(image, color)
    result = pouring.cut_out(door.record_of(image), backdrop, options, connectivity, workers)
    return cast("_Picture", door.as_kind_of(image, result))


def _check_tolerance(tolerance: float) -> float:
    if not (level := plain_number("tolerance", tolerance)) >= 0:
        raise ValueError(f"tolerance must be zero or more, not {tolerance}")
    return level
