"""Comparing and painting a file's cells, be they numbers, colours or symbols."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._formats import pixels
from .._formats.base import Raster


def holding(raster: Raster, value: NDArray[Any]) -> NDArray[np.bool_]:
    """The cells that have a stored value, or that look just like it."""
    colors, samples = raster.colors, pixels.samples_of(raster)
    if colors and colors.palette is not None and not colors.labels:
        table = _visible(pixels.eight_bits(colors.palette))
        alike = np.flatnonzero((table == table[int(value[0])]).all(axis=1))
        return np.asarray(
            raster.data == int(alike[0]) if len(alike) == 1 else np.isin(raster.data, alike)
        )
    channels = [-1] if colors and colors.alpha and value[-1] == 0 else range(len(value))
    same = None
    for channel in channels:
        plane, sample = samples[..., channel], value[channel]
        match = np.isnan(plane) if sample != sample else plane == sample
        same = match if same is None else same & match
    return np.asarray(same)


def paint(raster: Raster, cells: NDArray[np.bool_], value: NDArray[Any]) -> Raster:
    painted = replace(raster, data=raster.data.copy(order="K"))
    samples = pixels.samples_of(painted)
    for channel, sample in enumerate(value):
        np.copyto(samples[..., channel], sample, where=cells)
    return painted


def differ(before: NDArray[Any], after: NDArray[Any]) -> NDArray[np.bool_]:
    changed = np.asarray(before != after)
    if before.dtype.kind == "f":
        changed &= ~(np.isnan(before) & np.isnan(after))
    return changed


def as_seen(raster: Raster) -> Raster:
    """The cells as rules compare them: by colour, with all transparent pixels alike."""
    colors = raster.colors
    if colors is None or colors.labels:
        return raster
    if colors.palette is not None:
        table = _visible(pixels.eight_bits(colors.palette))
        return pixels.look_up(replace(raster, colors=replace(colors, palette=table)))
    raster = pixels.look_up(raster)
    return replace(raster, data=_visible(raster.data)) if colors.alpha or colors.key else raster


def as_codes(raster: Raster) -> NDArray[Any]:
    """One number a cell, which two cells share just when all their samples are equal."""
    if raster.channel_axis is None and raster.data.dtype.kind not in "US":
        return raster.data
    samples = np.ascontiguousarray(pixels.samples_of(raster))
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


def from_codes(raster: Raster, codes: NDArray[Any]) -> Raster:
    """The inverse of `as_codes`."""
    if raster.channel_axis is None and raster.data.dtype.kind not in "US":
        return replace(raster, data=codes)
    channels = pixels.samples_of(raster).shape[-1]
    samples = np.ascontiguousarray(codes)[..., None].view(raster.data.dtype)[..., :channels]
    if raster.channel_axis is None:
        return replace(raster, data=samples[..., 0])
    return replace(raster, data=np.moveaxis(samples, -1, raster.channel_axis))


def one_cell(raster: Raster, value: NDArray[Any]) -> Raster:
    """A raster of the same kind that holds nothing but a stored value."""
    if raster.channel_axis is None:
        return replace(raster, data=value)
    return replace(raster, data=value[None], channel_axis=-1)


def show(raster: Raster, index: tuple[int, ...]) -> str:
    """One cell's value, as it would be typed."""
    samples = as_seen(one_cell(raster, pixels.samples_of(raster)[index])).data.ravel()
    if raster.scaling:
        return ",".join(f"{float(n) * raster.scaling[0] + raster.scaling[1]:.7g}" for n in samples)
    return ",".join(map(str, samples))


def _visible(samples: NDArray[Any]) -> NDArray[Any]:
    opaque = samples[..., -1:] != 0
    return samples if opaque.all() else samples * opaque
