"""The slow, obvious definitions that every fast path is compared with: one cell at a time."""

import heapq
import itertools
import math
from collections import deque
from dataclasses import dataclass

import numpy as np


@dataclass
class Grid:
    shape: tuple
    connectivity: int | str = 1
    axes: tuple | None = None
    wrap: tuple = ()

    def __post_init__(self):
        every = range(len(self.shape))
        if self.axes is None:
            self.axes = tuple(every)
            for axis in every:
                if len(self.axes) > 2 and self.shape[axis] == 1 and axis not in self.wrap:
                    self.axes = tuple(other for other in self.axes if other != axis)
        most = len(self.axes) if self.connectivity == "full" else self.connectivity
        steps = itertools.product(*[(-1, 0, 1) if a in self.axes else (0,) for a in every])
        self.steps = [step for step in steps if 0 < sum(map(abs, step)) <= most]

    def neighbors(self, cell):
        for step in self.steps:
            other = []
            for axis, length in enumerate(self.shape):
                position = cell[axis] + step[axis]
                if axis in self.wrap:
                    position %= length
                if not 0 <= position < length:
                    break
                other.append(position)
            else:
                yield tuple(other)

    def edge(self, axes=None, ends="both"):
        mask = np.zeros(self.shape, bool)
        for axis in set(self.axes) - set(self.wrap) if axes is None else axes:
            np.moveaxis(mask, axis, 0)[{"both": [0, -1], "first": 0, "last": -1}[ends]] = True
        return mask

    def search(self, starts, may_step):
        seen = set(starts)
        queue = deque(seen)
        while queue:
            cell = queue.popleft()
            for other in self.neighbors(cell):
                if other not in seen and may_step(cell, other):
                    seen.add(other)
                    queue.append(other)
        return seen

    def components(self, mask, joined=lambda a, b: True):
        seen = set()
        for cell in cells_of(mask):
            if cell not in seen:
                component = self.search([cell], lambda a, b: mask[b] and joined(a, b))
                seen |= component
                yield component


def cells_of(mask):
    return [tuple(cell) for cell in np.argwhere(mask).tolist()]


def same(a, b):
    return a == b or (a != a and b != b)


def close(a, b, tolerance):
    return same(a, b) or (math.isfinite(a) and math.isfinite(b) and abs(a - b) <= tolerance)


def rounded(value, dtype):
    with np.errstate(over="ignore"):
        return float(dtype.type(value)) if dtype.kind == "f" else value


def flood(
    grid, image, seeds, walls, tolerance=0, compare="seed", low=None, high=None, boundary=None
):
    """`image` has its channels last, and `seeds` is a list of cells."""
    values = {cell: image[cell].tolist() for cell in np.ndindex(grid.shape)}

    def each(given):
        return given if isinstance(given, list) else [given] * image.shape[-1]

    def as_stored(given):
        return [rounded(item, image.dtype) for item in each(given)]

    def alike(a, b):
        return all(map(close, values[a], values[b], each(tolerance)))

    def allowed(seed, before, cell):
        if walls[cell]:
            return False
        if boundary is not None:
            return not all(map(same, values[cell], as_stored(boundary)))
        if low is not None or high is not None:
            lows = as_stored(-math.inf if low is None else low)
            highs = as_stored(math.inf if high is None else high)
            return all(a <= v <= b for a, v, b in zip(lows, values[cell], highs, strict=True))
        return alike(before if compare == "neighbor" else seed, cell)

    region = np.zeros(grid.shape, bool)
    done = set()
    for seed in seeds:
        key = repr(values[seed]) if compare == "seed" else None
        if (key, seed) not in done and allowed(seed, seed, seed):
            for cell in grid.search([seed], lambda a, b, seed=seed: allowed(seed, a, b)):
                region[cell] = True
                done.add((key, cell))
    return region


def equal_to(image, value):
    value = rounded(value, image.dtype)
    return np.reshape([same(item, value) for item in image.ravel().tolist()], image.shape)


def is_among(value, only):
    return only is None or any(same(value, other) for other in only)


def with_nan(image, background, masked):
    """To the functions on pieces NaN is missing, unless it is the background."""
    return masked if background != background else masked | (image != image)


def components(grid, image, background, masked, binary=False, only=None):
    """The pieces, in the order of their first cells."""
    solid = ~with_nan(image, background, masked)
    if background is not None:
        solid &= ~equal_to(image, background)
    solid &= np.reshape([is_among(value, only) for value in image.ravel()], image.shape)
    return list(grid.components(solid, lambda a, b: binary or same(image[a], image[b])))


def touches(grid, component, border, masked):
    return any(
        border[cell] or any(masked[other] for other in grid.neighbors(cell)) for cell in component
    )


def holes(grid, image, background, max_size, border, masked):
    for component in grid.components(equal_to(image, background) & ~masked):
        small = max_size is None or len(component) <= max_size
        if small and not touches(grid, component, border, masked):
            yield component


def fill_holes(grid, image, background, value, max_size, border, masked):
    result = image.copy()
    for hole in holes(grid, image, background, max_size, border, masked):
        for cell in hole:
            result[cell] = value
    return result


def fill_label_holes(grid, image, background, max_size, border, masked, only=None):
    result = image.copy()
    for hole in holes(grid, image, background, max_size, border, masked):
        around = [image[o] for cell in hole for o in grid.neighbors(cell) if o not in hole]
        if around and all(same(label, around[0]) for label in around) and is_among(around[0], only):
            for cell in hole:
                result[cell] = around[0]
    return result


def clear_border(grid, image, background, border, masked, **kinds):
    result, outside = image.copy(), with_nan(image, background, masked)
    for piece in components(grid, image, background, masked, **kinds):
        if touches(grid, piece, border, outside):
            for cell in piece:
                result[cell] = background
    return result


def fill_depressions(grid, surface, nodata, border, masked):
    """None if some cell cannot drain."""
    voids = masked | equal_to(surface, math.nan)
    if nodata is not None:
        voids |= equal_to(surface, nodata)
    result = surface.copy()
    seen = voids | border
    heap = [(-math.inf if voids[c] else surface[c].item(), c) for c in cells_of(seen)]
    heapq.heapify(heap)
    while heap:
        level, cell = heapq.heappop(heap)
        for other in grid.neighbors(cell):
            if not seen[other]:
                seen[other] = True
                result[other] = max(level, surface[other].item())
                heapq.heappush(heap, (result[other].item(), other))
    return result if seen.all() else None
