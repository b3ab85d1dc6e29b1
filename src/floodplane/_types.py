"""Names for the types that the package passes around."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Mask: TypeAlias = np.ndarray[Any, np.dtype[np.bool]]

# A part of an array, with a start and a stop on every axis.
Box: TypeAlias = tuple[slice, ...]

# Anything that NumPy reads as an array, or a Dask array.
ArrayLike: TypeAlias = Any

Scalar: TypeAlias = float | np.number[Any] | np.bool
PerChannel: TypeAlias = Scalar | Sequence[Scalar] | Array
Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Connectivity: TypeAlias = SupportsIndex | Literal["full"]
Compare: TypeAlias = Literal["seed", "neighbor"]

# A cell's index, counted from the front, and its value in each channel.
Index: TypeAlias = tuple[int, ...]
Value: TypeAlias = list[float]

# One bit a cell, in rows of 64-bit words along the last axis of `Grid.arrange`.
Words: TypeAlias = np.ndarray[Any, np.dtype[np.uint64]]

# A grid as the core takes it: the arranged shape, the connected and the wrapped axes as bit sets,
# the connectivity, the threads, and whether to share those with other calls that are running.
Layout: TypeAlias = tuple[tuple[int, ...], int, int, int, int, bool]

# An arranged array, two (first, span) ranges of bit patterns a channel, and whether it is the
# cells outside them that pass.
Condition: TypeAlias = tuple[Array, tuple[int, ...], bool]

# An arranged array, and how far neighbours may differ in each channel, in the core's encoding.
LinkRule: TypeAlias = tuple[Array, tuple[int, ...]]

# The limits on each stage of spreading that `spread.effort` gives.
Effort: TypeAlias = tuple[int, int, float, float, int, int]
