"""What runs in each task between the first pass and the end of the second."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from floodplane._chunked.faces import Summary, count_cells
from floodplane._chunked.jobs import Chunk, Flood, Job, Labels, Search, Value
from floodplane._chunked.merging import Ledger, Pending, descend, merge
from floodplane._chunked.seams import link
from floodplane._chunked.tiling import Place
from floodplane._planes import plane_at
from floodplane._types import Array


class Leaf(NamedTuple):
    """A lowest node's ledger, and what is left of its chunks' summaries."""

    ledger: Ledger
    chunks: list[tuple[Place, Array, int]]  # each with its anchors and its count of open cells


class Node(NamedTuple):
    pending: Pending
    ledger: Ledger
    leaves: list[Leaf]  # its children, at the level just above them


class Verdict(NamedTuple):
    job: Job
    sets: list[Array]  # for each child, the whole truth about each of its pending sets


class Orders(NamedTuple):
    """All that the second pass needs to know of the rest of the array, for one chunk."""

    reached: Array  # anchors
    labelled: Array
    labels: Array
    open_count: int


def seed_values(job: Flood, *source: Any) -> list[Value]:
    return job.seed_values(job.frame.chunk(*source))


def join_chunks(
    job: Job, chunks: Sequence[Place], near: Sequence[Place], *faces: Summary
) -> tuple[Pending, Leaf]:
    summaries = dict(zip(near, faces, strict=True))
    pending, ledger = merge(job, [link(job, place, summaries) for place in chunks])
    kept = [(place, summaries[place].anchors, summaries[place].open_count) for place in chunks]
    return pending, Leaf(ledger, kept)


def join_leaves(job: Job, *children: tuple[Pending, Leaf]) -> Node:
    """Takes over the leaves' ledgers, so that their links, which are most of all, can go."""
    return Node(*merge(job, [pending for pending, _ in children]), [leaf for _, leaf in children])


def join_nodes(job: Job, *children: Node) -> Node:
    return Node(*merge(job, [child.pending for child in children]), [])


def decide(job: Job, root: Node) -> Verdict:
    """What the root's parent would say, if it had one: by now every link has been met."""
    return Verdict(job.knowing(root.pending.others), [root.pending.sets])


def hand_down(node: Node, above: Verdict, position: int) -> Verdict:
    return Verdict(above.job, descend(node.ledger, above.sets[position]))


def give_orders(node: Node, above: Verdict, position: int) -> tuple[Job, dict[Place, Orders]]:
    job, decided = hand_down(node, above, position)
    orders = {}
    for leaf, sets in zip(node.leaves, decided, strict=True):
        for chunk, parts in zip(leaf.chunks, descend(leaf.ledger, sets), strict=True):
            place, anchors, open_count = chunk
            labelled, labels = anchors[:0], np.empty(0)
            if job.wants_labels:
                filled = parts["has_label"] & ~parts["reached"]
                labelled, labels = anchors[filled], parts["label"][filled]
            orders[place] = Orders(anchors[parts["reached"]], labelled, labels, open_count)
    return job, orders


def paint(verdict: tuple[Job, dict[Place, Orders]], place: Place, *source: Any) -> Array:
    job, orders = verdict[0], verdict[1][place]
    chunk = job.frame.chunk(place, *source)
    labels = Labels(np.unravel_index(orders.labelled, chunk.cells.grid.shape), orders.labels)
    return job.result(chunk, _informed(job, chunk, orders), labels)


def _informed(job: Job, chunk: Chunk, orders: Orders) -> Iterator[Search]:
    """A chunk's searches, starting also in the parts that are reached through other chunks."""
    grid = chunk.cells.grid
    numbers, cells = np.divmod(orders.reached.astype(np.int64), math.prod(grid.shape))
    open_count = 0
    for number, search in enumerate(job.searches(chunk)):
        open_count += count_cells(search)
        entries = grid.position(np.unravel_index(cells[numbers == number], grid.shape))
        yield search._replace(starts=search.starts | plane_at(grid, entries))
    if open_count != orders.open_count:
        raise ValueError(
            "a chunk was different when it was read for the second time; store or persist an "
            "input that is random or is being changed"
        )
