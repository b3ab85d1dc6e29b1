"""Random arrays and options for the property tests, and shapes that are hard to fill."""

import math
from contextlib import contextmanager
from importlib import import_module
from unittest import mock

import numpy as np
import reference
from hypothesis import strategies as st

import floodplane as fp
from floodplane import _core, _engine
from floodplane._engine import paint, shortcuts, spread

DTYPES = "? u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split()  # noqa: SIM905
LAYOUTS = ["C", "F", "permuted", "strided", "reversed", "readonly", "byteswapped", "unaligned"]
BUILDS = ["_core", "_core_avx2"] if _core.cpu_has_avx2() else ["_core"]

# Around the ends of a word, and of a vector of four words.
WIDTHS = [1, 2, 3, 5, 9, 31, 33, 63, 64, 65, 127, 128, 129, 256, 257, 330, 580]

NO_NEARBY = {(spread, "NEARBY_LEAST"): -(10**9), (spread, "STACK_VISITS"): 0}
NO_SHORTCUTS = {(shortcuts, "_plan_for"): lambda *_: None}
ALL_NEARBY = {(spread, "NEARBY_LEAST"): 10**9, (spread, "NEARBY_SHARE_OF_SMALL"): 1e9}
ONE_SWEEP = {**NO_NEARBY, (spread, "MOST_SWEEPS"): 1}

# Thresholds that send a small input through the stages that normally only large ones reach.
STAGES = {
    "as shipped": {},
    "no shortcuts": NO_SHORTCUTS,
    "no shortcuts, and nothing nearby": {**NO_SHORTCUTS, **NO_NEARBY},
    "nearby only": {**NO_SHORTCUTS, **ALL_NEARBY},
    "nearby only, by the shortcut": {
        **ALL_NEARBY,
        (shortcuts, "NEARBY_SHARE"): 1e6,
        (shortcuts, "NEARBY_SHARE_IN_PLACE"): 1e6,
    },
    "nearby, copied by the core": {
        **NO_SHORTCUTS,
        **ALL_NEARBY,
        (paint, "LARGE_COPY"): 0,
    },
    "nearby gives up": {**NO_SHORTCUTS, **ALL_NEARBY, (spread, "NEARBY_LEAST"): 25},
    "sweeps only": {**NO_NEARBY, (spread, "MOST_SWEEPS"): 255, (spread, "LEAST_SWEEP_GAIN"): 0},
    "one sweep, then the work list": {**ONE_SWEEP, (spread, "VISITS_PER_GAIN"): 1e9},
    "the work list gives up": {
        **ONE_SWEEP,
        (spread, "VISITS_PER_GAIN"): 0.5,
        (spread, "VOLUME_VISITS"): 0,
    },
    "the stack only": {
        **NO_NEARBY,
        (spread, "MOST_SWEPT_NEIGHBORS"): 0,
        (spread, "STACK_VISITS"): 1e9,
    },
    "the stack gives up": {
        **NO_NEARBY,
        (spread, "MOST_SWEPT_NEIGHBORS"): 0,
        (spread, "STACK_VISITS"): 1,
    },
    "union-find only": {**NO_NEARBY, (spread, "MOST_SWEEPS"): 0},
    "64-bit labels": {**NO_NEARBY, (spread, "MOST_SWEEPS"): 0, (spread, "MOST_32_BIT"): -1},
}


@contextmanager
def engine(build, stages="as shipped"):
    settings = {(_engine, "core"): import_module(f"floodplane.{build}"), **STAGES[stages]}
    patches = [mock.patch.object(module, name, value) for (module, name), value in settings.items()]
    try:
        for patch in patches:
            patch.start()
        shortcuts.plan.cache_clear()
        yield
    finally:
        shortcuts.plan.cache_clear()
        for patch in patches:
            patch.stop()


def laid_out(array, layout):
    """A new array of the same values, stored in another way."""
    if layout == "F":
        return array.copy("F")
    if layout == "permuted":
        return np.moveaxis(np.moveaxis(array, 0, -1).copy(), -1, 0)
    if layout == "strided":
        wide = np.zeros([2 * length for length in array.shape], array.dtype)
        view = wide[(slice(None, None, 2),) * array.ndim]
        view[...] = array
        return view
    if layout == "reversed":
        return np.flip(np.flip(array).copy())
    if layout == "byteswapped":
        return array.astype(array.dtype.newbyteorder())
    if layout == "unaligned":
        raw = bytearray(1) + array.tobytes()
        return np.frombuffer(raw, array.dtype, offset=1).reshape(array.shape)
    copy = array.copy()
    copy.flags.writeable = layout != "readonly"
    return copy


def telling_values(dtype):
    """Values at which a comparison in this dtype could go wrong."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return [False, True]
    if dtype.kind == "f":
        info = np.finfo(dtype)
        largest, tiny = float(info.max), float(info.smallest_subnormal)
        values = [0.0, -0.0, 1.0, -1.0, 0.1, 2.5, 3.0, tiny, -tiny, largest, -largest]
        return np.array([*values, math.inf, -math.inf, math.nan, -math.nan], dtype).tolist()
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    return sorted({0, 1, 2, 3, 5, max(low, -1), low, low + 1, high // 2 + 1, high - 1, high})


class Dice:
    """Draws a test's input. One seed decides it all: shrinking arrays gains little, and is slow."""

    def __init__(self, seed):
        self.seed = seed
        self.rng = np.random.default_rng(seed)

    def __repr__(self):
        return f"Dice({self.seed})"

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability):
        return self.rng.random() < probability

    def some(self, choices):
        return tuple(choice for choice in choices if self.chance(0.5))

    def mask(self, shape, share):
        return laid_out(self.rng.random(shape) < share, self.pick(LAYOUTS))

    def shape(self, most_cells=900):
        shape = [self.pick(WIDTHS)]
        for _ in range(self.pick([0, 1, 1, 1, 2, 2, 3])):
            room = max(3 if len(shape) == 1 else 1, most_cells // math.prod(shape))
            shape.insert(0, int(self.rng.integers(1, min(room, 12) + 1)))
        return tuple(shape if self.chance(0.7) else self.rng.permutation(shape).tolist())

    def grid(self, shape):
        every = range(len(shape))
        axes = (self.some(every) or None) if self.chance(0.3) else None
        if axes is None and len(shape) > 3 and shape[0] > 1 == shape[1]:
            axes = tuple(every)  # or it would be taken for a batch
        wrap = self.some(axes or every) if self.chance(0.35) else ()
        connectivity = self.pick([1, "full", *range(1, len(axes or every) + 1)])
        if connectivity == 4 and axes is None and 1 in shape:
            connectivity = "full"  # with two axes left, 4 would count the neighbours
        options = {"connectivity": connectivity, "axes": axes, "wrap": wrap}
        return reference.Grid(shape, **options), {
            **options,
            "workers": self.pick([None, 1, 2, 3, 4]),
        }

    def palette(self, dtype, size):
        return np.array([self.pick(telling_values(dtype)) for _ in range(size)], dtype)

    def pattern(self, shape, colors):
        """Numbers below `colors`, mostly 0, as noise or as long stretches along one axis."""
        share = self.pick([0.01, 0.1, 0.3, 0.4, 0.5, 0.7, 0.9])
        pattern = self.rng.integers(1, colors, shape) * (self.rng.random(shape) < share)
        if self.chance(0.4):
            axis = self.rng.integers(len(shape))
            stretched = np.arange(shape[axis]) // self.pick([2, 5, 70])
            pattern = pattern.take(stretched, axis)
        return pattern

    def border(self, grid):
        """A `border` argument, and the mask that it stands for."""
        form = self.pick(["default", "default", "axes", "mask"])
        if form == "mask":
            mask = self.mask(grid.shape, 0.02)
            return mask, mask
        if form == "axes":
            axes, ends = self.some(range(len(grid.shape))), self.pick(["both", "first", "last"])
            return fp.Border(axes, ends), grid.edge(axes, ends)
        return fp.Border(), grid.edge()

    def kinds(self, palette, with_only=False):
        """Which values are one kind of object, and which are worked on."""
        options = {"binary": self.chance(0.3)}
        return options | ({"only": palette[1:3]} if with_only and self.chance(0.3) else {})


dice = st.integers(0, 2**32).map(Dice)


def draw_rule(dice, dtype, channels):
    def each(choices):
        if channels and dice.chance(0.5):
            return [dice.pick(choices) for _ in range(channels)]
        return dice.pick(choices)

    tolerances = [0, 0.5, 1, 1, 2, 2.5, 0.9, 255, 2**63, 1e300, math.inf]
    bounds = [v for v in telling_values(dtype) if v == v] + [0.1, 1.5, -300, 1e30, -math.inf]
    return dice.pick(
        [
            {},
            {"tolerance": each(tolerances)},
            {"tolerance": each(tolerances), "compare": "neighbor"},
            {"compare": "neighbor"},
            dice.pick([{"low": each(bounds)}, {"high": each(bounds)}]),
            {"low": each(bounds), "high": each(bounds)},
            {"boundary": each([*telling_values(dtype), 0.1])},
        ]
    )


def spiral(size):
    """A corridor of zeros, one cell wide, from (0, 0) to the centre, between walls of ones."""
    grid = np.ones((size, size), np.uint8)
    for low in range(0, (size + 1) // 2, 2):
        high = size - 1 - low
        grid[low, max(low - 2, 0) : high + 1] = 0
        grid[low : high + 1, high] = 0
        if high - low >= 2:
            grid[high, low : high + 1] = 0
            grid[low + 2 : high + 1, low] = 0
    return grid
