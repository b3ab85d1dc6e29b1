"""A picture of a Raster, with a result drawn over it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image

from floodplane._color.picture import Picture
from floodplane._io.formats.png import stream
from floodplane._raster.orientation import upright
from floodplane._raster.place import BODY_SYSTEMS
from floodplane._raster.raster_data import RasterData
from floodplane._types import Array, Mask

_MAGENTA = (255, 0, 160)
_OPACITY, _TINTED_OPACITY = 0.6, 0.9
_NODATA = (200, 215, 230)
_SMALLEST, _LARGEST = 512, 2048
_NEAREST = Image.Resampling.NEAREST
_MODES = {"gray": "L", "rgb": "RGB", "cmyk": "CMYK"}  # Pillow's, with a letter for each channel
_MOST_SAMPLES = 1 << 17  # for the ends of a scale
_LABEL_COLORS = 251  # a prime, so that the rows of a regular pattern seldom repeat them
_GOLDEN = (5**0.5 - 1) / 2
_SHADES = np.array([(10, 170), (30, 255), (130, 255), (60, 210)])
_YELLOW_TO_BLUE = np.array([(250, 240, 170), (120, 205, 175), (40, 140, 200), (25, 35, 120)])


class Tint(NamedTuple):
    """It colours a region by its "labels", "levels", "depths" or "distances", or as a "path"."""

    name: str
    values: Array


class Preview(NamedTuple):
    png: bytes
    legend: list[str]
    """Notes on what the picture shows, such as its slice and its scale of colours."""


def as_png(raster: RasterData) -> bytes:
    """Draw a Raster as a PNG. Of a lazy one, only the middle of the middle slice is read."""
    if raster.blocks:
        shown = _shown_axes(raster)
        sides = [min(n, _LARGEST) if a in shown else 1 for a, n in enumerate(raster.grid_shape)]
        starts = np.subtract(raster.grid_shape, sides) // 2
        raster = raster.cropped(tuple(map(slice, starts.tolist(), (starts + sides).tolist())))
    is_whole = raster.data.dtype.kind in "iu" and not (raster.coding.is_mask or raster.colors)
    if raster.source.is_new and raster.effect and is_whole:  # so they are labels
        return draw(raster, raster.data != 0, Tint("labels", raster.data)).png
    return draw(raster, np.zeros(raster.grid_shape, bool)).png


def draw(raster: RasterData, region: Mask, tint: Tint | None = None) -> Preview:
    index, legend = _choose_slice(raster, region), []
    if region.ndim > 2:
        legend.append(
            f"the slice [{', '.join(str(i) if isinstance(i, int) else ':' for i in index)}]"
        )
    missing = np.broadcast_to(False if raster.missing is None else raster.missing, region.shape)
    values = region if tint is None or tint.name == "path" else tint.values
    samples, region, missing, values = (
        upright(cells[index] if region.ndim > 1 else cells[None], _orientation(raster))
        for cells in (raster.samples, region, missing, values)
    )
    step = -(-max(region.shape) // _LARGEST)
    region, values = _shrunk(region, values, step)
    if tint and tint.name == "path":
        for _ in range(max(region.shape) // _SMALLEST):  # a line of one pixel is hard to see
            region = _widened(region)
    missing = missing[::step, ::step]
    picture = _to_rgb(raster, samples[::step, ::step], missing)
    picture.paste(_NODATA, mask=Image.fromarray(missing))
    opacity = np.uint8(255 * (_TINTED_OPACITY if tint else _OPACITY))
    colors = _colors(tint.name if tint else "", values, region, legend.append)
    picture.paste(colors, mask=Image.fromarray(region * opacity))
    if (zoom := _SMALLEST // max(region.shape)) > 1:
        picture = picture.resize((zoom * picture.width, zoom * picture.height), _NEAREST)
    return Preview(stream.of_rgb(np.asarray(picture)), legend)


def _shrunk(region: Mask, values: Array, step: int) -> tuple[Mask, Array]:
    """Give each square of cells one pixel. Any of the region marks it, so that small holes show."""
    for _ in range(2):  # the rows, and then the columns
        marked, shown = region[::step].copy("K"), values[::step].copy("K")
        for offset in range(1, min(step, len(region))):
            count = len(more := region[offset::step])
            np.copyto(shown[:count], values[offset::step], where=more > marked[:count])
            marked[:count] |= more
        region, values = marked.T, shown.T
    return region, values


def _widened(region: Mask) -> Mask:
    padded = np.pad(region, 1)
    return np.asarray(region | padded[2:, 1:-1] | padded[1:-1, 2:] | padded[2:, 2:])


def _colors(name: str, values: Array, region: Mask, explain: Callable[[str], None]) -> Image.Image:
    """Colour the values of a region."""
    if name in ("", "path"):
        return Image.new("RGB", values.shape[::-1], _MAGENTA)
    if name == "labels":  # steps of the golden angle keep labels that are close in number apart
        numbers = np.arange(_LABEL_COLORS)
        hues = numbers[:, None] * _GOLDEN % 1
        pure = np.clip(abs((6 * hues + (0, 4, 2)) % 6 - 3) - 1, 0, 1)
        darkest, brightest = _SHADES[numbers % len(_SHADES)].T[..., None]
        return _in_palette(values % np.uint8(_LABEL_COLORS), darkest + (brightest - darkest) * pure)
    low, high = _usual_range(values[region], 1)
    order = -1 if name == "levels" else 1  # low ground floods first, and is the deepest blue
    first, last = ("yellow", "dark blue")[::order]
    if low < high:
        explain(f"{name} from {low:.4g} ({first}) to {high:.4g} ({last})")
    stops = np.linspace(0, 255, len(_YELLOW_TO_BLUE))
    ramps = [np.interp(range(256), stops, ramp) for ramp in _YELLOW_TO_BLUE[::order].T]
    levels = _levels(values, low, high) if low < high else np.where(values < low, 0, 255)
    return _in_palette(levels, np.stack(ramps, -1))


def _in_palette(indices: Array, palette: Array) -> Image.Image:
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(palette.round().astype(np.uint8).tobytes())
    return picture.convert("RGB")


def _usual_range(values: Array, percent: float) -> tuple[float, float]:
    """Find the ends of a scale. It leaves out the most extreme values, which would flatten it."""
    sample = values[:: 1 + len(values) // _MOST_SAMPLES].astype(np.float64)
    if not len(finite := sample[np.isfinite(sample)]):
        return 0, 0
    low, high = np.percentile(finite, [percent, 100 - percent]).tolist()
    return low, high


def _levels(values: Array, low: float, high: float) -> Array:
    """Spread the values from `low` to `high` over 0 to 255. NaN becomes 0."""
    with np.errstate(all="ignore"):
        levels = np.subtract(values, low, dtype=np.result_type(values, np.float32))
        levels /= (high - low) / 255
        np.fmin(np.fmax(levels, 0, out=levels), 255, out=levels)
    return np.asarray(np.rint(levels, out=levels), np.uint8)


def _shown_axes(raster: RasterData) -> list[int]:
    roles = raster.grid_roles
    if "x" in roles and "y" in roles:
        return sorted(map(roles.index, "xy"))
    return list(range(len(roles)))[-2:]


def _orientation(raster: RasterData) -> int:
    """Return the EXIF orientation that shows the cells as their own viewers do."""
    roles = raster.grid_roles
    if 0 <= roles.find("x") < roles.find("y"):
        return 8 if _rows_run_upwards(raster) else 5
    is_south_up = raster.place and raster.place.is_map and _rows_run_upwards(raster)
    return 4 if is_south_up else raster.look.orientation


def _rows_run_upwards(raster: RasterData) -> bool:
    """Tell whether the index along y grows to the north, or to a patient's front or head."""
    place = raster.place
    if place is None or "y" not in place.axes:
        return False
    step = place.affine[:, place.axes.index("y")]
    if place.system in BODY_SYSTEMS:
        step = step * BODY_SYSTEMS[place.system][: len(step)]
        return bool(step[abs(step).argmax()] > 0)
    # A radiograph has a size but no position, and its first row is at the top.
    is_flat_picture = len(place.axes) == 2 and not place.is_placed
    return not is_flat_picture and bool(step[1] > 0)


def _choose_slice(raster: RasterData, region: Mask) -> tuple[int | slice, ...]:
    """Choose the middle slice, or the nearest to it that shows any of the region."""
    index: list[int | slice] = [slice(None)] * region.ndim
    for axis in sorted(set(range(region.ndim)) - set(_shown_axes(raster)), reverse=True):
        slabs = np.moveaxis(region, axis, 0)
        middle = len(slabs) // 2
        nearest_first = sorted(range(len(slabs)), key=lambda i: abs(i - middle))
        index[axis] = chosen = next((i for i in nearest_first if slabs[i].any()), middle)
        region = slabs[chosen]
    return tuple(index)


def _to_rgb(raster: RasterData, samples: Array, missing: Mask) -> Image.Image:
    """Show a picture as it looks on white, or numbers stretched over the greys."""
    colors = raster.likely_colors if "b" not in raster.axes.roles else None
    if colors is None or (colors.model == "gray" and (colors.bits > 8 or not raster.colors)):
        return Image.fromarray(_stretch(samples[..., 0], missing)).convert("RGB")
    samples, colors = Picture(samples, colors).plain()
    if colors.peak != 255 or samples.dtype != np.uint8:
        samples = _levels(samples, 0, colors.peak)
    mode, size = _MODES[colors.model], samples.shape[1::-1]
    picture = Image.frombytes(mode, size, samples[..., : len(mode)].tobytes()).convert("RGB")
    if colors.alpha:
        picture.paste("white", mask=Image.fromarray(~samples[..., -1]))
    return picture


def _stretch(cells: Array, missing: Mask) -> Array:
    if cells.dtype.kind in "US":
        cells = np.unique(cells, return_inverse=True)[1].reshape(cells.shape)
    low, high = _usual_range(known := cells[~missing], 0.5)
    if low == high and len(finite := known[np.isfinite(known)]):
        low, high = float(finite.min()), float(finite.max())
    return _levels(cells, low, high) if low < high else np.zeros(cells.shape, np.uint8)
