"""The region that OpenCV's `floodFill` selects, under each of its three comparisons."""

import math
import operator
from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from floodplane._engine.bitmask import mask_is
from floodplane._engine.cells import Cells
from floodplane._engine.numbers import numbers_of
from floodplane._engine.rules import Between
from floodplane._engine.shortcuts import fill_and_measure
from floodplane._engine.spread import Search, reach
from floodplane._types import Array, Condition, DType, Value
from floodplane.compat._floating import flood_floating
from floodplane.compat._neighborhood import Neighborhood
from floodplane.compat._patch import Patch, Rect, Targets

# Photographs have small flat spots by chance, which are not worth a second look.
LEAST_FLAT_AREA = 64

# Masks of steps are first made only this far around the seed, so that a small region is cheap.
FIRST_REACH = 32

# Windows that turn out too small are wasted, so none is larger than this share of the image.
MOST_WINDOW_SHARE = 1 / 8

_FLOAT32_RANKS = range(-0x7F800000, 0x7F800000 + 1)


class Selector(NamedTuple):
    """Selects a region in an image of rows, columns and channels, from a seed on no wall.

    Each comparison paints the region in some targets, and returns its area and its rectangle.
    """

    pixels: Array
    walls: Array | None
    seed: tuple[int, int]
    connectivity: int

    def equal(self, targets: Targets) -> tuple[int, Rect]:
        value = self.pixels[self.seed].tolist()
        if self.pixels.dtype.kind == "f" and any(map(math.isnan, value)):
            return self._within(value, [math.inf] * len(value), [-math.inf] * len(value), targets)
        return self._within(value, value, value, targets)

    def fixed(self, lower: list[float], upper: list[float], targets: Targets) -> tuple[int, Rect]:
        value = self.pixels[self.seed].tolist()
        highest = _highest_float32 if self.pixels.dtype.kind == "f" else operator.add
        low = [-highest(-item, fall) for item, fall in zip(value, lower, strict=True)]
        return self._within(value, low, list(map(highest, value, upper)), targets)

    def floating(
        self, lower: list[float], upper: list[float], targets: Targets
    ) -> tuple[int, Rect]:
        # A flat colour with sharp edges, as in drawings and masks, has no step that leads off it.
        # Then the faster fixed range gives the same region.
        flat_area, _ = self.equal([])
        if flat_area > LEAST_FLAT_AREA and self.fixed(lower, upper, [])[0] == flat_area:
            return self.equal(targets)
        if lower == upper and self.pixels.dtype.kind != "f":  # OpenCV rounds floats' differences
            cells, passable = self._cells()
            region = reach(cells.grid, Search(passable, self.seed, cells.link_rule(lower)))
            return Patch(region).paint(targets)

        shape = self.pixels.shape[:2]
        window = [slice(max(center - FIRST_REACH, 0), center + FIRST_REACH) for center in self.seed]
        while self.pixels[*window].size <= self.pixels.size * MOST_WINDOW_SHARE:
            rows, columns = window
            patch = self._floating_in(rows, columns, lower, upper)
            _, (x, y, width, height) = patch.paint([])
            window = [
                _widened(rows, y, y + height, shape[0]),
                _widened(columns, x, x + width, shape[1]),
            ]
            if window == [rows, columns]:
                return patch.paint(targets)
        return self._floating_in(slice(0, None), slice(0, None), lower, upper).paint(targets)

    def _floating_in(
        self, rows: slice, columns: slice, lower: list[float], upper: list[float]
    ) -> Patch:
        cells, passable = self._cells(rows, columns)
        seed = self.seed[0] - rows.start, self.seed[1] - columns.start
        region = flood_floating(cells, seed, lower, upper, passable)
        return Patch(region, rows.start, columns.start)

    def _within(self, value: Value, low: Value, high: Value, targets: Targets) -> tuple[int, Rect]:
        """Take the seed, which has `value`, and the pixels within bounds that it leads to."""
        pixels, walls, seed, connectivity = self
        if pixels.dtype.kind != "f" or all(map(math.isfinite, value)):  # so it is within them
            bounds = _bounds(pixels.dtype, *low, *high)
            options = 2, connectivity, None, None, None  # the channel axis, and then GRID
            if found := fill_and_measure(pixels, seed, bounds, walls, targets, options):
                area, (top, left), (bottom, right) = found
                return area, (left, top, right - left, bottom - top)
        cells, passable = self._cells()
        region = Neighborhood(connectivity).flood(cells, seed, Between(low, high), passable)
        return Patch(region).paint(targets)

    def _cells(self, *window: slice) -> tuple[Cells, list[Condition]]:
        cells = Cells(self.pixels[window], 2, self.connectivity, None, None, None)
        return cells, [] if self.walls is None else [mask_is(cells.grid, self.walls[window], False)]


@lru_cache(256)
def _bounds(dtype: DType, *limits: float) -> tuple[int, ...]:
    """Make the bounds of a condition, from the low limits of the channels and then the high."""
    low, high = limits[: len(limits) // 2], limits[len(limits) // 2 :]
    return tuple(
        bound for each in map(numbers_of(dtype).between, low, high) for bound in each or ()
    )


def _widened(window: slice, start: int, stop: int, length: int) -> slice:
    """Grow a window on one axis by its own size at each end where it cut a region off."""
    size = window.stop - window.start
    return slice(
        max(start - size, 0) if start == window.start else window.start,
        stop + size if stop == window.stop < length else window.stop,
    )


def _highest_float32(value: float, rise: float) -> float:
    """Find the highest float32 whose rounded difference from `value` is at most `rise`."""
    if not rise and math.isfinite(value):
        return value

    def is_beyond(rank: int) -> bool:
        return not at(rank) - value <= rise

    def at(rank: int) -> np.float32:
        size = np.uint32(abs(rank)).view(np.float32)
        return -size if rank < 0 else size

    with np.errstate(over="ignore", invalid="ignore"):
        # Unless the sum cancels, the answer is within a few steps of it.
        guess = np.float32(value + rise)
        rank = int(abs(guess).view(np.uint32)) * (-1 if guess < 0 else 1)
        ranks = range(rank - 2, rank + 3)
        if abs(rank) + 2 not in _FLOAT32_RANKS or is_beyond(ranks[0]) or not is_beyond(ranks[-1]):
            ranks = _FLOAT32_RANKS
        count = bisect_left(ranks, True, key=is_beyond)
    return float(at(ranks[max(count - 1, 0)]))
