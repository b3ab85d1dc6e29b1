"""Where a flood starts: the seed flags, as indices into a file's cells."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

from floodplane._errors import shape_text
from floodplane._raster.orientation import upright
from floodplane._raster.raster import Raster
from floodplane._types import Index


@dataclass(frozen=True)
class Seeds:
    at: tuple[Index, ...]
    xy: tuple[Index, ...]
    on_map: tuple[tuple[float, ...], ...]
    start: tuple[str, ...]
    seeds_file: Path | None = None
    where: Path | None = None

    def __post_init__(self) -> None:
        if not (self.at or self.xy or self.on_map or self.start or self.seeds_file):
            raise click.UsageError("give a seed: --at, --xy, --map, --seeds or --from")

    def points(self, raster: Raster, connected: Sequence[int]) -> list[Index]:
        return [
            *(index for at in self.at for index in _from_array_order(at, raster, connected)),
            *(index for xy in self.xy for index in _from_viewer(xy, raster, connected)),
            *(index for point in self.on_map for index in _from_map(point, raster)),
        ]


def _typed(flag: str, point: Sequence[float]) -> str:
    return f"{flag} {','.join(map(str, point))}"


def _in_every_slice(point: Sequence[int], axes: Sequence[int], shape: Index) -> Iterator[Index]:
    given = dict(zip(axes, point, strict=True))
    return itertools.product(*([given[a]] if a in given else range(n) for a, n in enumerate(shape)))


def _from_array_order(point: Index, raster: Raster, connected: Sequence[int]) -> Iterator[Index]:
    shape = raster.shape
    axes = range(len(shape)) if len(point) == len(shape) else sorted(connected)
    if len(point) != len(axes):
        colours = "; if one axis is colour, give --channel-axis" * (len(point) == len(shape) - 1)
        raise ValueError(
            f"{_typed('--at', point)} needs one number for each axis of its "
            f"{shape_text(shape)} cells{colours}"
        )
    sizes = [shape[axis] for axis in axes]
    if not all(-size <= i < size for i, size in zip(point, sizes, strict=True)):
        last = _typed("--at", [size - 1 for size in sizes])
        raise ValueError(
            f"{_typed('--at', point)} is outside its cells, the last of which is {last}"
        )
    return _in_every_slice([i % size for i, size in zip(point, sizes, strict=True)], axes, shape)


def _from_viewer(point: Index, raster: Raster, connected: Sequence[int]) -> Iterator[Index]:
    shape, typed = raster.shape, _typed("--xy", point)
    picture_axes = (len(shape) - 2, len(shape) - 1)
    if raster.x_first or len(shape) < 2 or not set(connected) <= set(picture_axes):
        raise ValueError(f"--xy is for flat pictures; give --at, in the order {shape_text(shape)}")
    if len(point) != 2:
        raise ValueError(f"{typed} needs two numbers")
    rows, columns = (
        upright(np.broadcast_to(indices, shape[-2:]), raster.orientation)
        for indices in np.indices(shape[-2:], sparse=True)
    )
    (x, y), (height, width) = point, rows.shape
    if not (0 <= x < width and 0 <= y < height):
        raise ValueError(f"{typed} is outside the picture, which is {width} wide and {height} high")
    return _in_every_slice((int(rows[y, x]), int(columns[y, x])), picture_axes, shape)


def _from_map(point: Sequence[float], raster: Raster) -> Iterator[Index]:
    if raster.locate is None:
        raise ValueError("it has no coordinate system for --map; give --at or --xy")
    index = raster.locate(point)
    axes = [axis for axis in range(len(raster.shape)) if axis not in raster.series_axes][
        : len(index)
    ]
    if not all(0 <= i < raster.shape[axis] for i, axis in zip(index, axes, strict=True)):
        raise ValueError(
            f"{_typed('--map', point)} falls at index {index}, outside its "
            f"{shape_text(raster.shape)} cells; give x (east) first, in the file's own units"
        )
    return _in_every_slice(index, axes, raster.shape)
