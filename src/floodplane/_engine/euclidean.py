"""Straight distances in memory: the one transform behind depths, grown labels and `split`."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from floodplane import _engine
from floodplane._engine.basins import dense_empty
from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.foreground import Foreground
from floodplane._engine.grid import Grid
from floodplane._engine.operation import SliceOperation
from floodplane._types import Array, Layout, LinkRule

# Sides with no simple ratio are rounded, with this weight for the shortest. That moves a distance
# by less than a tenth of a float32's last digit, and keeps sums exact for over 11,000 steps.
FINEST_WEIGHT = 1 << 26

# Two lengths are the same if they differ by no greater share, as 3 * 0.1 and 0.3 do.
ROUNDING = 1e-14


class Metric(NamedTuple):
    """The squares of a cell's sides as whole numbers, whose sums do not depend on their order."""

    weights: tuple[float, ...]
    """One for each axis, with 0 for those that are not connected."""
    scale: float
    """The squared length that a weight of 1 stands for."""
    limit: float
    """The greatest square that counts."""

    @staticmethod
    def of(
        grid: Grid, sides: Sequence[float], reach: float = math.inf, may_round: bool = True
    ) -> "Metric":
        shortest = min(sides[axis] for axis in grid.axes)
        ratios = [side / shortest if a in grid.axes else 0.0 for a, side in enumerate(sides)]
        squares = [ratio**2 for ratio in ratios]
        unit = min(math.lcm(*map(_denominator, squares)), FINEST_WEIGHT)
        weights = [float(round(square * unit)) for square in squares]
        error = max(abs(w / (s * unit) - 1) for w, s in zip(weights, squares, strict=True) if s)
        if error > ROUNDING and not may_round:
            weights, unit, error = squares, 1, 0
        steps = min(reach, 1e90) / shortest
        limit = steps * steps * unit * (1 + error + ROUNDING)
        longest = sum(w * length**2 for w, length in zip(weights, grid.shape, strict=True))
        return Metric(tuple(weights), shortest**2 / unit, min(limit, longest))

    def for_core(self, grid: Grid) -> tuple[list[float], float]:
        weights = [self.weights[axis] for axis in grid.order]
        are_whole = all(weight.is_integer() for weight in weights)
        return weights, float(math.floor(self.limit)) if are_whole else self.limit


def _denominator(number: float) -> int:
    """Find the denominator of a number that is a simple fraction, or else of a close one."""
    if number.is_integer():
        return 1
    simple = Fraction(number).limit_denominator(math.isqrt(FINEST_WEIGHT))
    if math.isclose(simple, number, rel_tol=ROUNDING):
        return simple.denominator
    return Fraction(number).limit_denominator(FINEST_WEIGHT).denominator


def write_distances(
    metric: Metric, solid: BitMask, links: LinkRule | None, out: Array, as_squares: bool = False
) -> Array:
    """Write each solid cell's distance to the nearest cell that is not solid, or not linked.

    `out` is from `dense_empty`. It holds floats or, for squares, may hold uint32.
    """
    grid, scale = solid.grid, None if as_squares else metric.scale
    _engine.core.measure_straight(
        _without_diagonals(grid),
        metric.for_core(grid),
        solid.words,
        links,
        scale,
        grid.arrange(out),
    )
    return out


def grow_labels(
    metric: Metric, labels: Array, sources: BitMask, targets: BitMask, squares: Array | None = None
) -> Array:
    """Copy the labels, and give each target that of the nearest source. It can write `squares`."""
    grid, dtype = sources.grid, labels.dtype.newbyteorder("=")
    dense = np.require(grid.arrange(labels), dtype, ["C", "A"])
    codes = dense.view(f"u{dtype.itemsize}")
    bits = int(codes.max()).bit_length()
    if has_negatives := dtype.kind in "if" and bits == 8 * dtype.itemsize:
        codes = as_ordinals(dense)
    grown = dense_empty(grid, codes.dtype)
    _engine.core.grow_straight(
        _without_diagonals(grid),
        metric.for_core(grid),
        sources.copy().invert().words,
        targets.words,
        codes,
        bits,
        grid.arrange(grown),
        None if squares is None else grid.arrange(squares),
    )
    return from_ordinals(grown, dtype) if has_negatives else grown.view(dtype)


def lower_squares(
    weights: Sequence[float], limit: float, squares: Array, labels: Array | None
) -> None:
    """Lower each square to any other of its layer, plus that of the distance between the two.

    `weights` are for the axes of a layer. The squares are float64 and their labels uint64, both
    in C order.
    """
    layout = squares.shape, 0, 0, 1, 1, False
    _engine.core.lower_squares(layout, ([0.0, *weights], limit), squares, labels)


def as_ordinals(values: Array) -> Array:
    """Turn numbers into unsigned integers of the same width and in the same order."""
    dtype = values.dtype.newbyteorder("=")
    bits = values.astype(dtype, copy=False).view(f"u{dtype.itemsize}")
    sign = bits.dtype.type(1 << (8 * dtype.itemsize - 1))
    if dtype.kind == "f":
        return np.where(bits >= sign, ~bits, bits | sign)
    return bits ^ sign if dtype.kind == "i" else bits


def from_ordinals(ordinals: Array, dtype: np.dtype[np.generic]) -> Array:
    """Undo `as_ordinals`."""
    dtype = dtype.newbyteorder("=")
    bits = ordinals.astype(f"u{dtype.itemsize}", copy=False)
    sign = bits.dtype.type(1 << (8 * dtype.itemsize - 1))
    if dtype.kind == "f":
        return np.where(bits >= sign, bits ^ sign, ~bits).view(dtype)
    return (bits ^ sign if dtype.kind == "i" else bits).view(dtype)


def _without_diagonals(grid: Grid) -> Layout:
    shape, connected, wrapped, _, threads, shares_cpus = grid.layout
    return shape, connected, wrapped, 1, threads, shares_cpus


@dataclass
class StraightOperation(SliceOperation):
    """An operation on straight distances. Its chunks learn of the sources beyond their faces."""

    foreground: Foreground
    metric: Metric

    @property
    def needs_whole_slices(self) -> bool:
        return False

    @property
    @abstractmethod
    def carries_labels(self) -> bool:
        """Whether the sources are the foreground, with its values, and not all other values."""

    @abstractmethod
    def measure(self, block: Block) -> tuple[Array, Array | None]:
        """Find float64 squares within one block, with 0 where none is wanted, and their labels."""

    @abstractmethod
    def finish(self, block: Block, squares: Array, ordinals: Array | None) -> Array:
        """Make a block of the result from its final squares, and its labels `as_ordinals`."""
