"""The pieces that are known in full: how many there are, and the operation's shortlist of them.

A piece is whole either within its chunk or from some node of the tree on. A node counts its
children's in turn and then its own, and that is also the order of their numbers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from floodplane._engine.facts import NUMBER
from floodplane._engine.operation import SearchOperation
from floodplane._types import Array


class Census(NamedTuple):
    pieces: int
    shortlist: Array


def of_chunk(operation: SearchOperation, inner: Array) -> Census:
    """From the pieces that lie on no face, in any order."""
    listed = _shortlist(operation, inner)
    if NUMBER in operation.facts:
        listed = listed[np.argsort(listed["number"], kind="stable")]
    return Census(len(inner), listed)


def of_node(operation: SearchOperation, children: Sequence[Census], settled: Array) -> Census:
    listed = np.concatenate([*(c.shortlist for c in children), settled], dtype=settled.dtype)
    return Census(sum(c.pieces for c in children) + len(settled), _shortlist(operation, listed))


def inner_numbers(numbers: Array, crossing: Array, before: int) -> Array:
    """A chunk's own numbers, moved up by `before` and closed up over the pieces that cross."""
    is_inner = np.ones(len(numbers), bool)
    is_inner[numbers[crossing] - 1] = False
    return np.asarray((before + np.cumsum(is_inner))[numbers - 1])


def columns(pieces: Array) -> dict[str, Array]:
    return {name: pieces[name] for name in pieces.dtype.names or ()}


def _shortlist(operation: SearchOperation, pieces: Array) -> Array:
    return np.asarray(pieces[operation.shortlist(columns(pieces))])
