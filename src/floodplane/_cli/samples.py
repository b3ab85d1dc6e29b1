"""Comparing a file's cells, be they numbers, colours or symbols."""

from dataclasses import replace
from typing import Any

import numpy as np

import floodplane as fp
from floodplane._color.picture import Picture
from floodplane._raster.raster import Raster
from floodplane._symbols import codes_of
from floodplane._types import Array, Mask


def holding(raster: Raster, value: Array) -> Mask:
    """The cells that have a stored value, or that look just like it."""
    colors, samples = raster.colors, raster.samples
    if colors and colors.palette is not None and not colors.labels:
        table = Picture(np.arange(len(colors.palette))[:, None], colors).as_seen().samples
        alike = np.flatnonzero((table == table[int(value[0])]).all(axis=1))
        return np.asarray(
            raster.data == int(alike[0]) if len(alike) == 1 else np.isin(raster.data, alike)
        )
    channels = [-1] if colors and colors.alpha and value[-1] == 0 else range(len(value))
    same = None
    for channel in channels:
        cells, sample = samples[..., channel], value[channel]
        match = np.isnan(cells) if sample != sample else cells == sample
        same = match if same is None else same & match
    return np.asarray(same)


def differ(before: Array, after: Array) -> Mask:
    if before.dtype.kind in "US":
        before, after = codes_of(before), codes_of(after)
    changed = np.asarray(before != after)
    if before.dtype.kind == "f":
        changed &= ~(np.isnan(before) & np.isnan(after))
    return changed


def as_seen(raster: Raster) -> Raster:
    """The cells as rules compare them: by colour, with all transparent pixels alike."""
    colors = raster.colors
    if colors and not colors.labels and (colors.alpha or colors.key or colors.palette is not None):
        return raster.with_picture(raster.picture.as_seen())
    return raster


def flood_as_seen(raster: Raster, cells: Any, start: Any, **options: Any) -> Any:
    """`fp.flood` of the cells as seen. From a transparent seed, a tolerance is of alpha alone."""
    region = fp.flood(cells, start, **options)
    colors, tolerance = as_seen(raster.shrunk()).colors, options.pop("tolerance", None)
    if not (colors and colors.alpha and tolerance and options.pop("compare") == "seed"):
        return region
    alpha, options["channel_axis"] = cells[..., -1], None
    clear = fp.flood(alpha, start, high=0, **options)
    return region | fp.flood(alpha, clear, high=tolerance[-1], **options)


def as_bools(raster: Raster) -> Mask:
    """A file as a mask: the cells that are not zero, black, transparent, NaN or nodata."""
    if raster.has_symbols:
        raise ValueError("its cells are symbols; a mask has numbers, with 0 for no")
    samples, colors = as_seen(raster.unscaled()).samples, as_seen(raster.shrunk()).colors
    samples = samples[..., :-1] if colors and colors.alpha else samples
    mask = np.asarray(((samples != 0) & (samples == samples)).any(axis=-1))
    return mask if raster.missing is None else mask & ~raster.missing


def by_index(raster: Raster) -> Raster:
    """With a palette's indices taken for labels, whatever their colours."""
    if raster.colors and raster.colors.palette is not None:
        return replace(raster, colors=replace(raster.colors, labels=True))
    return raster


def as_codes(raster: Raster) -> Array:
    """One number a cell, which two cells share just when all their samples are equal."""
    if raster.channel_axis is None and not raster.has_symbols:
        return raster.data
    samples = np.ascontiguousarray(raster.samples)
    octets = samples.view(np.uint8)
    size = octets.shape[-1]
    if size > 8 or samples.dtype.kind == "f":
        raise ValueError(
            f"cells of {samples.shape[-1]} {samples.dtype.name} values cannot serve as labels; "
            "turn them into a mask with --above"
        )
    padded = 1 << (size - 1).bit_length()
    if padded > size:
        octets = np.concatenate([octets, np.zeros((*raster.shape, padded - size), np.uint8)], -1)
    return octets.view(f"u{padded}")[..., 0]


def from_codes(raster: Raster, codes: Array) -> Raster:
    """The inverse of `as_codes`."""
    if raster.channel_axis is None and not raster.has_symbols:
        return replace(raster, data=codes)
    channels = raster.samples.shape[-1]
    samples = np.ascontiguousarray(codes)[..., None].view(raster.data.dtype)[..., :channels]
    if raster.channel_axis is None:
        return replace(raster, data=samples[..., 0])
    return replace(raster, data=np.moveaxis(samples, -1, raster.channel_axis))


def show(cell: Raster) -> str:
    """The value of a raster of one cell, as it would be typed."""
    samples = as_seen(cell).data.ravel()
    if cell.scaling:
        return ",".join(f"{float(n) * cell.scaling[0] + cell.scaling[1]:.7g}" for n in samples)
    return ",".join(map(str, samples))
