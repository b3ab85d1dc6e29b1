"""The inputs of the benchmark. In the uint8 grids 0 is open and 1 is a wall."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cc3d
import cv2
import numpy as np
import skimage.data
from PIL import Image
from scipy import ndimage, sparse

Array = np.ndarray[Any, Any]

CELLS = 1 << 24


def data_file(name: str) -> Path | None:
    """A real file, if FLOODPLANE_TEST_DATA says where they are."""
    folder = os.environ.get("FLOODPLANE_TEST_DATA")
    return Path(folder, name) if folder else None


def _square(cells: int, less: int = 0) -> tuple[int, int]:
    """`less` narrows the rows, to give widths that are no multiple of 64."""
    side = math.isqrt(cells)
    return side, side - less


def _cube(cells: int, less: int = 0) -> tuple[int, int, int]:
    side = round(cells ** (1 / 3))
    return side, side, side - less


def noise(shape: tuple[int, ...], walls: float) -> Array:
    return (np.random.default_rng(1).random(shape, np.float32) < walls).view(np.uint8)


def scattered(shape: tuple[int, ...], count: int, dtype: type = np.uint32) -> Array:
    """Label some cells here and there."""
    seeds = np.zeros(shape, dtype)
    cells = np.random.default_rng(0).choice(seeds.size, count, replace=False)
    seeds.flat[np.sort(cells)] = np.arange(1, count + 1)
    return seeds


def blobs(shape: tuple[int, ...], size: int) -> Array:
    coarse = np.random.default_rng(2).random([length // size + 2 for length in shape], np.float32)
    smooth = ndimage.gaussian_filter(coarse, 1)
    for axis, length in enumerate(shape):
        near, part = np.divmod(np.arange(length), size)
        weight = (part / size).astype(np.float32).reshape(-1, *[1] * (len(shape) - 1 - axis))
        smooth = smooth.take(near, axis) * (1 - weight) + smooth.take(near + 1, axis) * weight
    return (smooth > np.quantile(smooth.ravel()[::97], 0.6)).view(np.uint8)


def foam(side: int) -> Array:
    """A solid with winding channels and closed pores, some ten cells across."""
    coarse = np.random.default_rng(0).random((side // 8 + 2,) * 3, np.float32)
    for axis in range(3):
        before, share = np.divmod(np.arange(side, dtype=np.float32) / 8, 1)
        share = share.reshape([-1 if other == axis else 1 for other in range(3)])
        low, high = (coarse.take(before.astype(int) + step, axis) for step in (0, 1))
        coarse = low + share * (high - low)
    return (coarse > 0.36).view(np.uint8)


def tiled(tile: Array, shape: tuple[int, int]) -> Array:
    padding = [(0, max(0, want - have)) for want, have in zip(shape, tile.shape, strict=False)]
    padded = np.pad(tile, padding + [(0, 0)] * (tile.ndim - 2), "symmetric")
    return np.ascontiguousarray(padded[: shape[0], : shape[1]])


def page() -> Array:
    path = data_file("scans/patent.png")
    grey = np.asarray(Image.open(path).convert("L")) if path else skimage.data.page()
    return (grey < 100).view(np.uint8)


def photograph() -> Array:
    """Mirrored into tiles and not enlarged, so that it keeps its grain."""
    path = data_file("jpeg/Landscape_1.jpg")
    return tiled(np.asarray(Image.open(path)) if path else skimage.data.coffee(), _square(CELLS))


def terrain(side: int = 2048) -> Array:
    """A fractal surface with a natural spectrum: rough at every scale, and full of hollows."""
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(side), np.fft.fftfreq(side)))
    frequency[0, 0] = np.inf
    spectrum = np.fft.rfft2(np.random.default_rng(3).normal(size=(side, side))) / frequency**1.75
    return np.fft.irfft2(spectrum).astype(np.float32)


def maze(cells: int) -> Array:
    """A random spanning tree of the rooms, with one entrance."""
    rooms = (math.isqrt(cells) - 1) // 2
    weights = np.random.default_rng(4).random((2, rooms * rooms)) + 1
    weights[0, rooms - 1 :: rooms] = 0
    doors = sparse.diags([weights[0, :-1], weights[1, :-rooms]], [1, rooms], format="csr")
    tree = sparse.csgraph.minimum_spanning_tree(doors, overwrite=True).tocoo()
    grid = np.ones((2 * rooms + 1, 2 * rooms + 1), np.uint8)
    grid[1::2, 1::2] = 0
    grid[tree.row // rooms + tree.col // rooms + 1, tree.row % rooms + tree.col % rooms + 1] = 0
    grid[0, 1] = 0
    return grid


def serpentine(shape: tuple[int, int]) -> Array:
    """One corridor that runs down and up the whole height, with one entrance."""
    grid = np.ones(shape, np.uint8)
    grid[1:-1, 1:-1:2] = 0
    grid[-2, 2:-2:4] = grid[1, 4:-2:4] = grid[0, 1] = 0
    return grid


def spiral(side: int) -> Array:
    grid = np.ones((side, side), np.uint8)
    for low in range(0, (side + 1) // 2, 2):
        high = side - 1 - low
        grid[low, max(low - 2, 0) : high + 1] = grid[low : high + 1, high] = 0
        grid[high, low : high + 1] = grid[low + 2 : high + 1, low] = 0
    return grid


def checkerboard(shape: tuple[int, int]) -> Array:
    rows, columns = (np.arange(length, dtype=np.uint32).astype(np.uint8) for length in shape)
    return (rows[:, None] ^ columns) & 1


@dataclass
class Workload:
    name: str
    grid: Array
    connectivity: int  # in neighbours, as the peers take it

    def __post_init__(self) -> None:
        """Puts the seed in the middle of the largest region's cells."""
        if self.grid.ndim == 2:
            _, labels = cv2.connectedComponents(1 - self.grid, connectivity=self.connectivity)
        else:
            labels = cc3d.connected_components(self.grid == 0, connectivity=self.connectivity)
        largest = np.bincount(labels.ravel())[1:].argmax() + 1
        region = np.flatnonzero(labels == largest)
        self.seed = tuple(map(int, np.unravel_index(region[len(region) // 2], labels.shape)))


_GRIDS: dict[str, Callable[[int], Array]] = {
    "all open": lambda cells: np.full(_square(cells), 0, np.uint8),
    "smooth blobs": lambda cells: blobs(_square(cells, 21), 24),
    "scanned page": lambda cells: tiled(page(), _square(cells, 5)),
    "noise, 35% walls": lambda cells: noise(_square(cells), 0.35),
    "noise, 40.7% walls": lambda cells: noise(_square(cells, 37), 0.407),
    "perfect maze": maze,
    "vertical serpentine": lambda cells: serpentine(_square(cells, 1)),
    "spiral": lambda cells: spiral(math.isqrt(cells)),
    "checkerboard, 8 neighbours": lambda cells: checkerboard(_square(cells)),
    "3-D blobs": lambda cells: blobs(_cube(cells, 6), 6),
    "3-D noise, 50% walls": lambda cells: noise(_cube(cells), 0.5),
}
NAMES = list(_GRIDS)


def workload(name: str, cells: int = CELLS) -> Workload:
    grid = _GRIDS[name](cells)
    return Workload(name, grid, 8 if "8 neighbours" in name else 2 * grid.ndim)
