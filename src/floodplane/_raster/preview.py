"""A picture of the region over the input."""

from collections.abc import Callable

import numpy as np

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._errors import note
from floodplane._raster.orientation import upright
from floodplane._raster.raster import Raster
from floodplane._types import Array, Mask

_TINT = (255, 0, 160)
_OPACITY, _TINTED_OPACITY = 0.6, 0.9
_NODATA = (200, 215, 230)
_SMALLEST, _LARGEST = 512, 2048
_GOLDEN = (5**0.5 - 1) / 2
_SHADES = np.array([(10, 170), (30, 255), (130, 255), (60, 210)])


def draw(
    raster: Raster, region: Mask, tint: tuple[Array, Callable[[Array], Array]] | None
) -> Raster:
    values, color_of = tint or (region, lambda _: np.array(_TINT))
    index = _choose_slice(raster, region)
    missing = np.broadcast_to(False if raster.missing is None else raster.missing, region.shape)
    orientation = 8 if raster.x_first else raster.orientation
    samples, region, missing, values = (
        upright(cells[index] if region.ndim > 1 else cells[None], orientation)
        for cells in (raster.samples, region, missing, values)
    )
    step = -(-max(region.shape) // _LARGEST)
    values = np.where(region, values, values[region].min(initial=values.flat[region.argmax()]))
    for axis in (0, 1):  # any cell of the region marks its pixel, so that small holes still show
        starts = range(0, region.shape[axis], step)
        region, values = (np.maximum.reduceat(cells, starts, axis) for cells in (region, values))
    missing = missing[::step, ::step]
    picture = _to_rgb(raster, samples[::step, ::step], missing)
    picture[missing] = _NODATA
    picture[region] += (_TINTED_OPACITY if tint else _OPACITY) * (
        color_of(values[region]) - picture[region]
    )
    zoom = max(1, _SMALLEST // max(region.shape))
    data = picture.round().astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1)
    return Raster(data, channel_axis=-1, colors=Colors("rgb", 8))


def distinct_colors(labels: Array) -> Array:
    """Steps of the golden angle round the hues keep labels that are close in number apart."""
    hues = labels[:, None] * _GOLDEN % 1
    pure = np.clip(abs((6 * hues + (0, 4, 2)) % 6 - 3) - 1, 0, 1)
    darkest, brightest = _SHADES[labels % len(_SHADES)].T[..., None]
    return np.asarray(darkest + (brightest - darkest) * pure)


def _choose_slice(raster: Raster, region: Mask) -> tuple[int | slice, ...]:
    """The middle slice, or the nearest to it that shows any of the region."""
    index: list[int | slice] = [slice(None)] * region.ndim
    for _ in range(region.ndim - 2):
        axis = region.ndim - 1 if raster.x_first else len(index) - region.ndim
        slabs = np.moveaxis(region, -1 if raster.x_first else 0, 0)
        middle = len(slabs) // 2
        nearest_first = sorted(range(len(slabs)), key=lambda i: abs(i - middle))
        index[axis] = chosen = next((i for i in nearest_first if slabs[i].any()), middle)
        region = slabs[chosen]
    if len(index) > 2:
        shown = ", ".join(str(i) if isinstance(i, int) else ":" for i in index)
        note(f"the preview shows the slice [{shown}]")
    return tuple(index)


def _to_rgb(raster: Raster, samples: Array, missing: Mask) -> Array:
    """Floats from 0 to 255: a picture as it looks, and measurements stretched over the greys."""
    colors = raster.likely_colors
    if colors is None or (colors.model == "gray" and (colors.bits > 8 or not raster.colors)):
        return _stretch(samples[..., 0], missing)[..., None].repeat(3, axis=-1)
    plain = Picture(samples, colors).plain()
    levels = plain.samples / np.float32(plain.colors.peak)
    if plain.colors.model == "cmyk":
        return np.asarray(255 * (1 - levels[..., :3]) * (1 - levels[..., 3:4]))
    rgb = levels[..., [0, 1, 2] if plain.colors.model == "rgb" else [0, 0, 0]]
    return np.asarray(255 * (1 + (rgb - 1) * levels[..., -1:] if plain.colors.alpha else rgb))


def _stretch(cells: Array, missing: Mask) -> Array:
    if cells.dtype.kind in "US":
        cells = np.unique(cells, return_inverse=True)[1].reshape(cells.shape)
    levels = cells.astype(np.float64)
    known = levels[np.isfinite(levels) & ~missing]
    if not known.size:
        return np.zeros_like(levels)
    low, high = np.percentile(known, [0.5, 99.5])
    if low == high:
        low, high = known.min(), known.max()
    return np.asarray(np.nan_to_num(np.interp(levels, [low, high], [0, 255 * (high > low)])))
