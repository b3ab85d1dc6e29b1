"""Finding the links between the parts of neighbouring chunks, from their faces."""

from collections.abc import Iterator, Mapping

import numpy as np

from floodplane._chunked.method import Frame
from floodplane._chunked.pieces.faces import CLOSED, FIRST_PART, MASKED, Summary
from floodplane._chunked.pieces.merging import Pending, fold
from floodplane._chunked.tiling import ChunkIndex, Step, Tiling, next_to, sides_of
from floodplane._engine.bitmask import BitMask, select
from floodplane._engine.cells import Cells
from floodplane._engine.facts import AROUND
from floodplane._engine.numbers import sorted_set
from floodplane._engine.operation import ConnectedOperation
from floodplane._engine.paint import as_bools
from floodplane._engine.spread import spread
from floodplane._types import Array, Mask, Value

# A link's name is its seam's number, followed by this many bits for its rank within the seam.
RANK_BITS = 34


def link(
    frame: Frame,
    operation: ConnectedOperation,
    place: ChunkIndex,
    summaries: Mapping[ChunkIndex, Summary],
) -> Pending:
    """Link a chunk's parts to what they meet beyond its faces.

    Both chunks of a seam work out the same list of links, and so give each link the same name.
    """
    tiling, own = frame.tiling, summaries[place]
    parts = own.parts.copy()
    tolerance = operation.link_tolerance(frame.dtype)
    names, owners = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for step, beyond in tiling.neighbors(place) if len(parts) else ():
        seam = Seam(frame.tiling, step, own, summaries[beyond])
        number, is_first = tiling.seam(place, step, beyond)
        pairs = [np.empty(0, np.int64)]
        for mine, theirs, labels, walled in seam.meetings(tolerance, AROUND in operation.facts):
            is_part = theirs >= FIRST_PART
            parts["reached"][mine[~is_part] - FIRST_PART] = True
            first, second = (mine, theirs) if is_first else (theirs, mine)
            pairs.append(first[is_part].astype(np.int64) << 32 | second[is_part])
            if len(labels):
                parts = _with_labels(operation, parts, walled - FIRST_PART, labels)
        links = sorted_set(np.concatenate(pairs))
        names.append((number << RANK_BITS) + np.arange(len(links)))
        owners.append((links >> 32 if is_first else links & 0xFFFFFFFF) - FIRST_PART)
    return Pending(parts, np.concatenate(names), np.concatenate(owners), own.values_in, own.whole)


class Seam:
    """Where a chunk meets the one a step away: at a face, an edge or a corner."""

    def __init__(self, tiling: Tiling, step: Step, own: Summary, other: Summary) -> None:
        self._tiling, self._step, self._own, self._other = tiling, step, own, other
        self._near, self._far = sides_of(step)

    def meetings(
        self, tolerance: Value | None, wants_labels: bool
    ) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Yield the codes of parts and of what they join, then labels and the parts they touch."""
        own, other = self._own, self._other
        if own.values:
            own_values = own.values[self._near].unpack()
            other_values = other.values[self._far].unpack()
        for own_faces, other_faces in zip(own.codes, other.codes, strict=True):
            if own_faces[self._near].items.max() < FIRST_PART:
                continue
            own_codes, other_codes = own_faces[self._near].unpack(), other_faces[self._far].unpack()
            for here, there in self._tiling.contacts(self._step):
                mine, theirs = own_codes[here], other_codes[there]
                is_part, is_closed = mine >= FIRST_PART, theirs == CLOSED
                joined = is_part & ~is_closed
                if tolerance is not None:
                    ones, others = own_values[:, *here], other_values[:, *there]
                    # Equal whole numbers are alike under any rule, and nearly all pairs are equal.
                    compared = joined & (theirs != MASKED)
                    if ones.dtype.kind != "f":
                        compared &= (ones != others).any(axis=0)
                    if compared.any():
                        joined[compared] = _alike(ones[:, compared], others[:, compared], tolerance)
                labels = walled = np.empty(0)
                if wants_labels:
                    is_walled = is_part & is_closed
                    labels, walled = other_values[0][there][is_walled], mine[is_walled]
                mine, theirs = mine[joined], theirs[joined]
                is_new = np.ones(len(mine), bool)  # most pairs are those of the cells before
                is_new[1:] = (mine[1:] != mine[:-1]) | (theirs[1:] != theirs[:-1])
                yield mine[is_new], theirs[is_new], labels, walled


def touching(summary: Summary, step: Step) -> Mask:
    """Tell for each of a chunk's codes whether it lies next to the chunk a step away."""
    is_next = np.zeros(FIRST_PART + len(summary.parts), bool)
    for faces in summary.codes:
        is_next[faces[sides_of(step)[0]].unpack()[next_to(step)]] = True
    return is_next


def _alike(ones: Array, others: Array, tolerance: list[float]) -> Mask:
    """Tell which pairs of cells, given with their channels first, a flood would step between."""
    pairs = Cells(np.stack([ones, others], axis=1), 0, 1, 0, (), 1)
    first_row = BitMask.margins(pairs.grid, [(1, 0), (0, 0)])
    region = spread(select(pairs.grid, []), first_row, pairs.link_rule(tolerance))
    return np.asarray(as_bools(pairs, region)[1])


def _with_labels(
    operation: ConnectedOperation, parts: Array, touching: Array, labels: Array
) -> Array:
    """Record in the parts' facts that some of them touch these labels."""
    seen = np.zeros(len(labels), parts.dtype)
    seen["around"]["distinct"], seen["around"]["label"] = 1, labels
    sets = np.concatenate([np.arange(len(parts)), touching])
    return fold(operation, np.concatenate([parts, seen], dtype=parts.dtype), sets, len(parts))
