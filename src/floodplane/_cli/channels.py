"""Which axis of a file is its channels, and working on one channel or on each."""

from dataclasses import dataclass, replace

import click
import numpy as np

from floodplane._cli.messages import count
from floodplane._errors import shape_text
from floodplane._raster.raster import Raster, Scale
from floodplane._types import Array, Box


def with_channel_axis(raster: Raster, axis: int | None) -> Raster:
    if axis is None:
        return raster
    ndim = raster.data.ndim
    if not -ndim <= axis < ndim or ndim < 2:
        raise ValueError(
            f"--channel-axis {axis} does not fit its {shape_text(raster.data.shape)} cells"
        )
    axis %= ndim
    if raster.channel_axis is None:
        if raster.colors and raster.colors.palette is not None:
            raise ValueError("its colours come from a palette; leave out --channel-axis")
        if ndim == 2 and raster.origin and raster.origin.flat:
            raise ValueError("it has one channel; leave out --channel-axis")
        in_space = axis not in raster.separate_axes and raster.scale is not None
        raster = replace(raster, channel_axis=axis, colors=None)
        return replace(raster, scale=None, position=None) if in_space else raster
    if axis != raster.channel_axis % ndim:
        raise ValueError(
            f"its channels are axis {raster.channel_axis % ndim}; leave out --channel-axis"
        )
    return raster


@dataclass(frozen=True)
class Channels:
    """The file as it was read, and which of its channels a command sees as an image of its own."""

    whole: Raster
    only: int | None
    each: bool

    def __post_init__(self) -> None:
        total = self.whole.samples.shape[-1]
        if self.only is not None and self.each:
            raise click.UsageError("give --channel or --each-channel, not both")
        if self.only is not None and not -total <= self.only < total:
            advice = "they count from 0" if total > 1 else "name their axis with --channel-axis"
            raise ValueError(f"--channel {self.only}: it has {count(total, 'channel')}; {advice}")

    @property
    def are_apart(self) -> bool:
        return self.whole.channel_axis is not None and (self.each or self.only is not None)

    @property
    def are_stacked(self) -> bool:
        """Whether the channels are slices along a new first axis."""
        return self.are_apart and self.each

    def apart(self, block: Raster) -> Raster:
        axes = block.series_axes
        plain = replace(block, channel_axis=None, colors=None, separate_axes=axes)
        if self.only is not None:
            return replace(plain, data=block.samples[..., self.only])
        data, scale = np.moveaxis(block.samples, -1, 0), block.scale
        return replace(
            plain,
            data=data,
            offset=block.offset and (0, *block.offset),
            missing=None if block.missing is None else np.broadcast_to(block.missing, data.shape),
            separate_axes=(0, *(axis + 1 for axis in axes)),
            scale=scale and _Stacked(scale.cell_size, scale.length_unit, scale.dimensions, scale),
        )

    def together(self, result: Raster) -> Raster:
        """A block of a command's result, as the file is to hold it."""
        whole, axis = self.whole, self.whole.channel_axis
        if axis is None or not self.are_apart or (result.is_derived and not self.each):
            return result
        if self.only is not None:
            block = whole.cropped(result.box)
            block = replace(block, data=block.data.copy())
            block.samples[..., self.only] = result.data
            return block
        data = result.data
        if not data.size:  # even a block of no cells has all the channels
            data = np.empty((whole.data.shape[axis], *data.shape[1:]), data.dtype)
        return replace(
            result,
            data=np.moveaxis(data, 0, axis),
            channel_axis=axis,
            offset=result.offset[1:],
            colors=None if result.is_derived else whole.colors,
            missing=None if result.missing is None else np.asarray(result.missing.all(axis=0)),
            separate_axes=whole.separate_axes,
            scale=whole.scale,
        )


@dataclass(frozen=True)
class _Stacked(Scale):
    each: Scale

    def cell_sizes(self, box: Box) -> float | Array:
        return self.each.cell_sizes(box[-self.dimensions :])

    def note_distortion(self, box: Box) -> None:
        self.each.note_distortion(box[1:])
