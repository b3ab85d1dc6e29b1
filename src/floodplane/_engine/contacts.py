"""Counting the faces that cells of different values share."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from floodplane import _engine
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.foreground import Foreground
from floodplane._engine.grid import Border, Grid
from floodplane._engine.operation import Operation
from floodplane._engine.pieces import c_strides
from floodplane._engine.shapes import Faces
from floodplane._types import Array, Index


class Contacts(NamedTuple):
    """Two values, the lower first, and the faces that they share at one place."""

    a: Array
    b: Array
    places: Array
    """A flat index into `CountContacts.places`: that of the later cell of each face."""
    faces: Array
    """How many there are across each axis, in the columns."""


@dataclass
class CountContacts(Operation):
    foreground: Foreground
    grid: Grid
    places: Index
    """The grid's shape, with 1 for each axis along which faces need not be told apart."""

    def within(self, block: Block) -> Contacts:
        """Count the faces between the cells of a block, but for those across the seam of a wrap."""
        grid, dtype = block.grid.unwrapped(), block.cells.array.dtype
        solid, links = self.foreground.select(block)
        steps = zip(self.places, c_strides(self.places), strict=True)
        strides = [step if length > 1 else 0 for length, step in steps]
        found, stored = b"", dtype
        if links is not None:
            stored = links[0].dtype  # which is an integer's for floats that are all whole
            arranged = [strides[axis] for axis in grid.order]
            found = _engine.core.count_contacts(grid.layout, solid.words, links, arranged)
        # The core counts from its last axis back, and skips the others if they have one layer.
        axes = [a for a in reversed(grid.order) if grid.shape[a] > 1 or a == grid.order[-1]]
        axes = [axis for axis in axes if axis in grid.axes]
        records = np.frombuffer(found, np.int64).reshape(-1, 3 + len(axes))
        faces = np.zeros((len(records), len(grid.shape)), np.int64)
        faces[:, axes] = records[:, 3:]
        ones, others = _values(records[:, :2].T, stored).astype(dtype.newbyteorder("="))
        places = records[:, 2] + sum(map(operator.mul, strides, block.origin))
        return Contacts(np.minimum(ones, others), np.maximum(ones, others), places, faces)

    def across(self, origin: Index, seams: Sequence[int], faces: Faces) -> list[Contacts]:
        """Count the faces across the seams at a block's start, given each `face_of`."""
        found = []
        for axis in seams:
            layers = faces(frozenset([axis]), axis, -1), faces(frozenset(), axis, 0)
            slab = np.ma.concatenate(layers, axis)  # type: ignore[no-untyped-call]
            cells = Cells(slab, None, 1, axis, (), 1)
            start = tuple(index - (other == axis) for other, index in enumerate(origin))
            found.append(self.within(Block(cells, Border(()), {}, within=(start, self.grid.shape))))
        return found


def face_of(block: Block, axis: int, end: int) -> Array:
    """Copy the first (0) or the last (-1) layer of a block's cells along an axis."""
    cells = block.cells
    layer = (slice(None),) * axis + ([end],)
    return np.asanyarray((cells.array if cells.masked is None else cells.masked)[layer])


def contacts_in_block(operation: CountContacts, block: Block) -> Contacts:
    # Beyond a seam lies the block itself.
    across = operation.across(block.origin, block.grid.wrap, lambda _, *side: face_of(block, *side))
    return merged([operation.within(block), *across])


def no_contacts(cells: Cells) -> Contacts:
    values, faces = np.empty(0, cells.array.dtype.newbyteorder("=")), (0, len(cells.grid.shape))
    return Contacts(values, values, np.empty(0, np.int64), np.empty(faces, np.int64))


def merged(*lists: Sequence[Contacts]) -> Contacts:
    """Add up the counts that have the same values and place, and sort them by those."""
    every = (contacts for each in lists for contacts in each)
    a, b, places, faces = map(np.concatenate, zip(*every, strict=True))
    order = np.lexsort((places, b, a))
    a, b, places = a[order], b[order], places[order]
    firsts = firsts_of_runs(a, b, places)
    return Contacts(a[firsts], b[firsts], places[firsts], np.add.reduceat(faces[order], firsts))


def firsts_of_runs(*keys: Array) -> Array:
    """Find the items that differ in any key from the one before them."""
    is_first = np.zeros(len(keys[0]), bool)
    is_first[:1] = True
    for key in keys:
        is_first[1:] |= key[1:] != key[:-1]
    return is_first.nonzero()[0]


def _values(bits: Array, dtype: np.dtype[np.generic]) -> Array:
    """Turn cells' bits into native values. Zero loses its sign, as it has two patterns of bits."""
    if dtype.kind == "b":
        return np.asarray(bits != 0)
    return np.asarray(bits.astype(f"i{dtype.itemsize}").view(dtype) + 0)
