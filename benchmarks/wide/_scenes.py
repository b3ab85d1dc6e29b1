"""Inputs for every operation, and a call of each operation on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import workloads
from scipy import ndimage
from workloads import Array

import floodplane as fp

SPECK = 20  # cells
REACH = 5  # cells
PAINT = 9
CROWD = 30_000  # labels

SHAPES = {"128²": (128, 128), "1024²": (1024, 1024), "128³": (128, 128, 128)}


@dataclass(frozen=True)
class Scene:
    """Blobs, as a mask and as labels that touch, and a surface. Each may be of any kind."""

    mask: Any
    labels: Any
    surface: Any
    lowered: Any
    """The surface less a little, as a marker to reconstruct from."""
    markers: Any
    """Labelled cells, here and there."""
    where: Any
    """The ground around the blobs, which is always a mask of bools."""
    start: tuple[int, ...]
    end: tuple[int, ...]
    """Two cells that lie far apart in the ground around the blobs."""

    def converted(self, convert: Callable[[str, Array], object]) -> "Scene":
        names = "mask", "labels", "surface", "lowered", "markers", "where"
        return replace(self, **{name: convert(name, getattr(self, name)) for name in names})


def crowd(shape: tuple[int, ...]) -> Array:
    """Make many small labels, most of which touch."""
    return fp.expand_labels(workloads.scattered(shape, CROWD, np.int32), 4)


@cache
def scene(shape: tuple[int, ...]) -> Scene:
    rng = np.random.default_rng(5)
    mask = workloads.blobs(shape, 6) > 0
    mask ^= workloads.noise(shape, 0.002) > 0  # specks and pinholes
    markers = workloads.scattered(shape, mask.size // 2000, np.int32)
    labels = (fp.expand_labels(markers) * mask).astype(np.uint16)
    surface = ndimage.gaussian_filter(rng.random(shape, np.float32), 3)
    surface = np.rint((surface - surface.min()) / np.ptp(surface) * 1000) + 20
    ground = np.argwhere(fp.keep_largest(~mask))
    start, end = (tuple(ground[index].tolist()) for index in (0, -1))
    return Scene(mask, labels, surface, surface - 20, markers, ~mask, start, end)


CALLS: dict[str, Callable[[Scene], Any]] = {
    "`flood`": lambda s: fp.flood(s.mask, s.start),
    "`flood` with a tolerance": lambda s: fp.flood(s.surface, s.start, tolerance=200),
    "`flood` with `where`": lambda s: fp.flood(s.surface, s.start, low=0, where=s.where),
    "`flood` from the border": lambda s: fp.flood(s.surface, fp.Border(), high=550),
    "`flood_region`": lambda s: fp.flood_region(s.mask, s.start),
    "`fill`": lambda s: fp.fill(s.labels, s.start, PAINT),
    "`fill_holes`": lambda s: fp.fill_holes(s.mask),
    "`fill_holes` up to a size": lambda s: fp.fill_holes(s.mask, max_size=SPECK),
    "`fill_label_holes`": lambda s: fp.fill_label_holes(s.labels),
    "`clear_border`": lambda s: fp.clear_border(s.labels),
    "`label` of a mask": lambda s: fp.label(s.mask),
    "`label` of labels": lambda s: fp.label(s.labels),
    "`measure`": lambda s: fp.measure(s.mask),
    "`measure` with an intensity": lambda s: fp.measure(s.labels, intensity=s.surface),
    "`measure` with shapes": lambda s: fp.measure(s.labels, columns=["perimeter"]),
    "`keep`": lambda s: fp.keep(s.mask, {"cells": (SPECK + 1, None)}),
    "`keep_largest`": lambda s: fp.keep_largest(s.mask),
    "`remove_small` of a mask": lambda s: fp.remove_small(s.mask, SPECK),
    "`remove_small` of labels": lambda s: fp.remove_small(s.labels, SPECK),
    "`sieve`": lambda s: fp.sieve(s.labels, SPECK),
    "`contacts`": lambda s: fp.contacts(s.labels),
    "`flood_level`": lambda s: fp.flood_level(s.surface, s.start),
    "`fill_depressions`": lambda s: fp.fill_depressions(s.surface),
    "`reconstruct`": lambda s: fp.reconstruct(s.lowered, s.surface),
    "`extrema`": lambda s: fp.extrema(s.surface),
    "`watershed`": lambda s: fp.watershed(s.surface, s.markers),
    "`split`": lambda s: fp.split(s.mask),
    "`distance_transform`": lambda s: fp.distance_transform(s.mask),
    "`expand_labels`": lambda s: fp.expand_labels(s.labels, REACH),
    "`distance`": lambda s: fp.distance(s.mask, s.start),
    "`nearest`": lambda s: fp.nearest(s.surface, s.markers, low=0),
    "`path`": lambda s: fp.path(s.mask, s.start, s.end),
}


def same_result(one: Any, other: Any) -> bool:
    if isinstance(one, fp.Table):
        column = "cells" if "cells" in one else "faces"
        one, other = one[column], other[column]
    elif isinstance(one, fp.Region):
        one, other = one.mask, other.mask
    return bool(np.array_equal(one, other))
