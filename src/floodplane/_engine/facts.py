"""What an operation may need to know of each piece, even of one that lies in many chunks."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from floodplane._engine.block import Block
from floodplane._engine.pieces import Pieces
from floodplane._types import Array


class Fact(NamedTuple):
    name: str
    dtype: Callable[[np.dtype[Any]], Any]
    """Given that of the cells."""
    measure: Callable[[Block, Pieces], Array]
    combine: Callable[[Array, Array, int], Array]
    """From the facts of parts, the piece of each part and the number of pieces, the pieces'."""


def _sum(parts: Array, members: Array, count: int) -> Array:
    sums = np.zeros(count, parts.dtype)
    np.add.at(sums, members, parts.copy())  # it is many times slower on a strided field
    return sums


def _label_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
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


SIZE = Fact("size", lambda _: np.int64, lambda _, pieces: pieces.sizes(), _sum)

# A label of the cells next to a piece, and how many different ones there are: 0, 1, or 2 for more.
AROUND = Fact("around", _label_dtype, _labels_around, _one_label)
