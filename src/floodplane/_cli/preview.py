"""A picture of the region over the input."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._formats import pixels
from .._formats.base import Colors, Raster, note

_TINT = (255, 0, 160)
_OPACITY = 0.6
_NODATA = (200, 215, 230)
_SMALLEST, _LARGEST = 512, 2048


def draw(raster: Raster, region: NDArray[np.bool_]) -> Raster:
    plane = _choose_slice(raster, region)
    samples, region = pixels.samples_of(raster)[plane], region[plane]
    missing = np.zeros_like(region) if raster.missing is None else raster.missing[plane]
    if region.ndim == 1:
        samples, region, missing = samples[None], region[None], missing[None]
    orientation = 8 if raster.x_first else raster.orientation
    samples, region, missing = (pixels.upright(a, orientation) for a in (samples, region, missing))

    step = -(-max(region.shape) // _LARGEST)
    for axis in (0, 1):  # any cell of the region marks its pixel, so that small holes still show
        region = np.logical_or.reduceat(region, range(0, region.shape[axis], step), axis)
    missing = missing[::step, ::step]
    picture = _to_rgb(raster, samples[::step, ::step], missing)
    picture[missing] = _NODATA
    picture[region] += _OPACITY * (_TINT - picture[region])
    zoom = max(1, _SMALLEST // max(region.shape))
    data = picture.round().astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1)
    return Raster(data, channel_axis=-1, colors=Colors("rgb", 8))


def _choose_slice(raster: Raster, region: NDArray[np.bool_]) -> tuple[int | slice, ...]:
    """The middle slice, or the nearest to it that shows any of the region."""
    plane: list[int | slice] = [slice(None)] * region.ndim
    for _ in range(region.ndim - 2):
        axis = region.ndim - 1 if raster.x_first else len(plane) - region.ndim
        slabs = np.moveaxis(region, -1 if raster.x_first else 0, 0)
        middle = len(slabs) // 2
        nearest_first = sorted(range(len(slabs)), key=lambda index: abs(index - middle))
        plane[axis] = chosen = next((i for i in nearest_first if slabs[i].any()), middle)
        region = slabs[chosen]
    if len(plane) > 2:
        shown = ", ".join(str(i) if isinstance(i, int) else ":" for i in plane)
        note(f"the preview shows the slice [{shown}]")
    return tuple(plane)


def _to_rgb(raster: Raster, samples: NDArray[Any], missing: NDArray[np.bool_]) -> NDArray[Any]:
    """Floats from 0 to 255: a picture as it looks, and measurements stretched over the greys."""
    colors = raster.colors or pixels.guess_colors(raster)
    if colors is None or (colors.model == "gray" and (colors.bits > 8 or not raster.colors)):
        return _stretch(samples[..., 0], missing)[..., None].repeat(3, axis=-1)
    plain = pixels.expand(pixels.with_samples(raster, samples, colors))
    assert plain.colors is not None
    levels = pixels.samples_of(plain) / np.float32(plain.colors.peak)
    if plain.colors.model == "cmyk":
        return np.asarray(255 * (1 - levels[..., :3]) * (1 - levels[..., 3:4]))
    rgb = levels[..., [0, 1, 2] if plain.colors.model == "rgb" else [0, 0, 0]]
    return np.asarray(255 * (1 + (rgb - 1) * levels[..., -1:] if plain.colors.alpha else rgb))


def _stretch(cells: NDArray[Any], missing: NDArray[np.bool_]) -> NDArray[Any]:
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
