"""What an operation may need to know of each piece, even of one that lies in many chunks."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from floodplane._engine.block import Block
from floodplane._engine.pieces import STATISTICS, WEIGHTED, Pieces, c_strides
from floodplane._types import Array


class Fact(NamedTuple):
    """Something that is measured on each part of a piece, and then combined for the whole."""

    name: str
    dtype: Callable[[np.dtype[np.generic]], DTypeLike]
    """Gives the fact's dtype from that of the cells."""
    measure: Callable[[Block, Pieces], Array]
    combine: Callable[[Array, Array, int], Array]
    """Gives the pieces' facts from their parts', the piece of each part and how many there are."""


class Facts(dict[str, Array]):
    """The facts of a block's pieces, by name. Each is measured when it is first asked for."""

    def __init__(self, facts: Iterable[Fact], block: Block, pieces: Pieces) -> None:
        self._measures = {fact.name: partial(fact.measure, block, pieces) for fact in facts}

    def __missing__(self, name: str) -> Array:
        return self.setdefault(name, self._measures[name]())


def sum_by(parts: Array, members: Array, count: int) -> Array:
    sums = np.zeros(count, parts.dtype)
    np.add.at(sums, members, parts.copy())  # it is many times slower on a strided field
    return sums


def _any(parts: Array, members: Array, count: int) -> Array:
    picked = np.empty(count, parts.dtype)
    picked[members] = parts
    return picked


def _extreme(choose: np.ufunc, parts: Array, members: Array, count: int) -> Array:
    extremes = _any(parts, members, count)
    choose.at(extremes, members, parts.copy())
    return extremes


_least, _most = partial(_extreme, np.minimum), partial(_extreme, np.maximum)


def _first_cells(block: Block, pieces: Pieces, ignored: tuple[int, ...] = ()) -> Array:
    """Find each piece's least flat index into the whole array, with some axes left out."""
    if len(ignored) == len(block.whole_shape):
        return np.zeros(pieces.count, np.int64)
    shape = [1 if axis in ignored else length for axis, length in enumerate(block.whole_shape)]
    strides = [0 if axis in ignored else step for axis, step in enumerate(c_strides(shape))]
    return _moved(pieces.least(strides), int(np.dot(strides, block.origin)))


def _moved(indices: Array, distance: int) -> Array:
    return indices + distance if distance else indices


def _values(block: Block, pieces: Pieces) -> Array:
    if len(block.others) == 1:
        return np.full(pieces.count, block.others[0][0], block.cells.array.dtype)
    return pieces.values(block.cells.view)


def _greatest_values(block: Block, pieces: Pieces) -> Array:
    array = block.cells.array
    if len(block.others) == 1:
        return _values(block, pieces)
    greatest = pieces.statistics(array)["max"]
    if array.dtype.kind == "f" or (abs(greatest) < 2**53).all():
        return np.asarray(greatest.astype(array.dtype))
    values, ranks = np.unique(array, return_inverse=True)  # float64 would round them
    return np.asarray(values[pieces.statistics(ranks)["max"].astype(np.int64)])


def _slices(block: Block, pieces: Pieces) -> Array:
    return _first_cells(block, pieces, block.grid.axes)


def _label_dtype(dtype: np.dtype[np.generic]) -> np.dtype[np.generic]:
    return np.dtype([("label", dtype), ("distinct", np.uint8)])


def _labels_around(block: Block, pieces: Pieces) -> Array:
    around = np.empty(pieces.count, _label_dtype(block.cells.array.dtype))
    around["label"], around["distinct"] = pieces.values_around(block.cells.view)
    return around


def _one_label(parts: Array, members: Array, count: int) -> Array:
    around = np.zeros(count, parts.dtype)
    has_any = parts["distinct"] > 0
    parts, members = parts[has_any], members[has_any]
    around[members] = parts
    chosen, labels = around["label"][members], parts["label"]
    same = (chosen == labels) | ((chosen != chosen) & (labels != labels))
    around["distinct"][members[~same | (parts["distinct"] > 1)]] = 2
    return around


def _int64(_: np.dtype[np.generic]) -> DTypeLike:
    return np.int64


COUNT = Fact("count", _int64, lambda _, pieces: pieces.sizes(), sum_by)
SIZE = Fact("size", _int64, Block.sizes, sum_by)
VALUE = Fact("value", np.dtype, _values, _any)
# For a piece of several values.
GREATEST = Fact("value", np.dtype, _greatest_values, _most)

# The flat index of a piece's first cell, and that of the slice which it lies in.
FIRST = Fact("first", _int64, _first_cells, _least)
SLICE = Fact("slice", _int64, _slices, _any)

# From 1 to the number of pieces. Chunks get theirs on the way down the tree.
NUMBER = Fact("number", _int64, lambda _, pieces: pieces.numbers(), _any)

# A label of the cells next to a piece, and how many different ones there are: 0, 1, or 2 for more.
AROUND = Fact("around", _label_dtype, _labels_around, _one_label)


@cache
def extent(axis: int) -> tuple[Fact, Fact, Fact]:
    """Make the facts of `Extent`, with indices into the whole array."""

    def start(block: Block, pieces: Pieces) -> Array:
        return _moved(pieces.extent(axis).start, block.origin[axis])

    def stop(block: Block, pieces: Pieces) -> Array:
        return _moved(pieces.extent(axis).stop, block.origin[axis])

    def total(block: Block, pieces: Pieces) -> Array:
        sums, distance = pieces.extent(axis).sum, block.origin[axis]
        return sums + float(distance) * pieces.sizes() if distance else sums

    return (
        Fact(f"start-{axis}", _int64, start, _least),
        Fact(f"stop-{axis}", _int64, stop, _most),
        Fact(f"sum-{axis}", lambda _: np.float64, total, sum_by),
    )


def statistics(name: str) -> Fact:
    """Make the fact of the count, sum, least and greatest of a piece's cells in another array."""

    def combine(parts: Array, members: Array, count: int) -> Array:
        whole = np.empty(count, STATISTICS)
        for field, join in (("count", sum_by), ("sum", sum_by), ("min", _least), ("max", _most)):
            whole[field] = join(parts[field], members, count)
        return whole

    return Fact(name, lambda _: STATISTICS, lambda b, p: p.statistics(b.arrays[name]), combine)


def _add_weighted(parts: Array, members: Array, count: int) -> Array:
    whole = np.empty(count, WEIGHTED)
    for field in ("weight", "sum"):
        whole[field] = sum_by(parts[field], members, count)
    return whole


def by_size(name: str) -> Fact:
    """Make the fact of another array's values, weighted by the array of the cells' "sizes"."""

    def measure(block: Block, pieces: Pieces) -> Array:
        return pieces.weighted(block.arrays[name], block.arrays["sizes"])

    return Fact(f"{name} by size", lambda _: WEIGHTED, measure, _add_weighted)


def index_by_size(axis: int) -> Fact:
    """Make the fact of the cells' indices along an axis, weighted by their "sizes"."""

    def measure(block: Block, pieces: Pieces) -> Array:
        shape = block.grid.shape
        indices = np.indices(shape, sparse=True)[axis] + block.origin[axis]
        return pieces.weighted(np.broadcast_to(indices, shape), block.arrays["sizes"])

    return Fact(f"sum-{axis} by size", lambda _: WEIGHTED, measure, _add_weighted)


_ARC = np.dtype([("start", "i8"), ("stop", "i8"), ("cells", "f8"), ("beyond", "f8")])


def arc(axis: int, length: int, is_by_size: bool = False) -> Fact:
    """Make the fact of a piece's shortest span along a wrapped axis.

    It also counts the cells `beyond` the seam, whose indices count on from the axis' length, or
    adds up their "sizes".
    """

    def measure(block: Block, pieces: Pieces) -> Array:
        parts, members = pieces.cut_at_seams()
        arcs, (start, stop, _) = np.zeros(parts.count, _ARC), parts.extent(axis)
        arcs["start"], arcs["stop"] = start + block.origin[axis], stop + block.origin[axis]
        if is_by_size:
            arcs["cells"] = parts.statistics(block.arrays["sizes"])["sum"]
        else:
            arcs["cells"] = parts.sizes()
        return arcs if parts is pieces else combine(arcs, members, pieces.count)

    def combine(parts: Array, members: Array, count: int) -> Array:
        """A piece starts after the widest gap between its parts, or at 0 if there is none."""
        order = np.lexsort((parts["start"], members))
        parts, members = parts[order], members[order]
        rounds = members.astype(np.int64) * 4 * length  # so that one running maximum serves all
        covered = np.maximum.accumulate(parts["stop"] + rounds)
        past_seam = _most(parts["stop"], members, count)[members] - length
        gaps = parts["start"] - np.maximum(np.r_[-length, covered[:-1]] - rounds, past_seam)
        widest = _most(gaps, members, count)
        whole = np.zeros(count, _ARC)
        starts = np.where(gaps == widest[members], parts["start"], length)
        whole["start"] = np.where(widest > 0, _least(starts, members, count), 0)
        moves = parts["start"] < whole["start"][members]
        whole["stop"] = np.where(
            widest > 0, _most(parts["stop"] + length * moves, members, count), length
        )
        whole["cells"] = sum_by(parts["cells"], members, count)
        beyond = np.where(moves, parts["cells"], parts["beyond"])
        whole["beyond"] = sum_by(beyond, members, count) * (widest > 0)
        return whole

    name = f"arc-{axis} by size" if is_by_size else f"arc-{axis}"
    return Fact(name, lambda _: _ARC, measure, combine)
