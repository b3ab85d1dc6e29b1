"""The merge tree: unite parts on the way up, and hand the decisions back down.

A node passes up only the sets that still have a link to a chunk outside it. The rest are settled,
and wait at the node for the way down.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from floodplane._chunked.faces import narrowed
from floodplane._chunked.jobs import Job, Value, distinct
from floodplane._types import Array


class Pending(NamedTuple):
    """Sets of parts, and their ends of the links whose other ends have not been met yet."""

    sets: Array
    names: Array
    owners: Array  # the set of each link
    others: list[Value]


class Ledger(NamedTuple):
    """What a node keeps for the way down."""

    settled: Array  # numbered after the pending sets
    members: list[Array]  # for each child, the set that each of its own has become


def merge(job: Job, children: Sequence[Pending]) -> tuple[Pending, Ledger]:
    offsets = np.cumsum([0, *(len(child.sets) for child in children)])
    names = np.concatenate([child.names for child in children])
    owners = np.concatenate([c.owners + at for c, at in zip(children, offsets, strict=False)])
    order = np.argsort(names, kind="stable")
    names, owners = names[order], owners[order]
    met = np.flatnonzero(names[1:] == names[:-1])
    roots = _roots(int(offsets[-1]), owners[met], owners[met + 1])
    unmet = np.ones(len(names), bool)
    unmet[met] = unmet[met + 1] = False

    is_pending = np.zeros(len(roots), bool)
    is_pending[roots[owners[unmet]]] = True
    pending = np.flatnonzero(is_pending)
    kept = np.concatenate([pending, np.flatnonzero((roots == np.arange(len(roots))) & ~is_pending)])
    numbers = np.empty_like(roots)
    numbers[kept] = np.arange(len(kept))
    members = narrowed(numbers[roots])

    parts = np.concatenate([child.sets for child in children], dtype=children[0].sets.dtype)
    sets = fold(job, parts, members, len(kept))
    others = distinct(child.others for child in children)[:2]
    return (
        Pending(sets[: len(pending)], names[unmet], members[owners[unmet]], others),
        Ledger(sets[len(pending) :], np.split(members, offsets[1:-1])),
    )


def descend(ledger: Ledger, decided: Array) -> list[Array]:
    """Given the whole truth about a node's pending sets, that about each child's."""
    sets = np.concatenate([decided, ledger.settled], dtype=decided.dtype)
    return [sets[members] for members in ledger.members]


def fold(job: Job, parts: Array, members: Array, count: int) -> Array:
    """What is known of `count` sets, given the set that each part belongs to."""
    sets = np.zeros(count, parts.dtype)
    sets["reached"][members[parts["reached"]]] = True
    if job.size_limit is not None:
        sizes = np.zeros(count, np.int64)
        np.add.at(sizes, members, parts["size"].copy())
        sets["size"] = sizes
        sets["reached"] |= sizes > job.size_limit
    if job.wants_labels:
        holders, labels = members[parts["has_label"]], parts["label"][parts["has_label"]]
        sets["has_label"][holders] = True
        sets["label"][holders] = labels
        chosen = sets["label"][holders]
        same = (chosen == labels) | ((chosen != chosen) & (labels != labels))
        sets["reached"][holders[~same]] = True
    return sets


def _roots(count: int, ones: Array, others: Array) -> Array:
    """The least item that each is joined to. Every two rounds at least halve the unfinished."""
    roots = np.arange(count)
    while (apart := ones != others).any():
        ones, others = ones[apart], others[apart]
        np.minimum.at(roots, np.maximum(ones, others), np.minimum(ones, others))
        while not np.array_equal(jumped := roots[roots], roots):
            roots = jumped
        ones, others = roots[ones], roots[others]
    return roots
