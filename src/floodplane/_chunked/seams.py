"""From the faces of neighbouring chunks to the links between their parts."""

from collections.abc import Iterator, Mapping

import numpy as np

from floodplane._chunked.faces import CLOSED, FIRST_PART, MASKED, Side, Summary
from floodplane._chunked.jobs import Job
from floodplane._chunked.merging import Pending, fold
from floodplane._chunked.tiling import Place, Step, steps_along
from floodplane._flood import flood
from floodplane._types import Array, Mask

# A link's name is its seam's number, followed by this many bits for its rank within the seam.
RANK_BITS = 34

# Slices of a chunk's face, and those of the cells in the next chunk that they touch.
Contact = tuple[tuple[slice, ...], tuple[slice, ...]]

_NEAR = {-1: slice(0, 1), 1: slice(-1, None)}
_SHIFTED = {-1: slice(1, None), 0: slice(None), 1: slice(None, -1)}


def link(job: Job, place: Place, summaries: Mapping[Place, Summary]) -> Pending:
    """A chunk's parts, with what they meet beyond its faces.

    Both chunks of a seam work out the same list of links, and so give each link the same name.
    """
    tiling, own = job.frame.tiling, summaries[place]
    parts = own.parts.copy()
    names, owners = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for step, beyond in tiling.neighbors(place) if len(parts) else ():
        seam = _Seam(job, step, own, summaries[beyond])
        number, is_first = tiling.seam(place, step, beyond)
        pairs = [np.empty(0, np.int64)]
        for mine, theirs, labels, walled in seam.meetings():
            is_part = theirs >= FIRST_PART
            parts["reached"][mine[~is_part] - FIRST_PART] = True
            first, second = (mine, theirs) if is_first else (theirs, mine)
            pairs.append(_unique(first[is_part].astype(np.int64) << 32 | second[is_part]))
            if len(labels):
                parts = _with_labels(job, parts, walled - FIRST_PART, labels)
        links = _unique(np.concatenate(pairs))
        names.append((number << RANK_BITS) + np.arange(len(links)))
        owners.append((links >> 32 if is_first else links & 0xFFFFFFFF) - FIRST_PART)
    return Pending(parts, np.concatenate(names), np.concatenate(owners), own.others)


class _Seam:
    """Where a chunk meets the one a step away: at a face, an edge or a corner."""

    def __init__(self, job: Job, step: Step, own: Summary, other: Summary) -> None:
        self._job, self._step, self._own, self._other = job, step, own, other
        axis = next(axis for axis, move in enumerate(step) if move)
        self._near: Side = (axis, -1 if step[axis] > 0 else 0)
        self._far: Side = (axis, 0 if step[axis] > 0 else -1)

    def meetings(self) -> Iterator[tuple[Array, Array, Array, Array]]:
        """The codes of parts and of what they are joined to; labels and the parts they touch."""
        job, own, other = self._job, self._own, self._other
        if own.values:
            own_values = own.values[self._near].unpack()
            other_values = other.values[self._far].unpack()
        for own_faces, other_faces in zip(own.codes, other.codes, strict=True):
            if own_faces[self._near].items.max() < FIRST_PART:
                continue
            own_codes, other_codes = own_faces[self._near].unpack(), other_faces[self._far].unpack()
            for here, there in self._contacts():
                mine, theirs = own_codes[here], other_codes[there]
                is_part, is_closed = mine >= FIRST_PART, theirs == CLOSED
                joined = is_part & ~is_closed
                if job.tolerance is not None:
                    compared = joined & (theirs != MASKED)
                    pair = own_values[:, *here][:, compared], other_values[:, *there][:, compared]
                    joined[compared] = _alike(*pair, job.tolerance)
                labels = walled = np.empty(0)
                if job.wants_labels:
                    is_walled = is_part & is_closed
                    labels, walled = other_values[0][there][is_walled], mine[is_walled]
                yield mine[joined], theirs[joined], labels, walled

    def _contacts(self) -> Iterator[Contact]:
        """A move across the seam may also go along it, as far as the connectivity has room."""
        tiling, step = self._job.frame.tiling, self._step
        along = [axis for axis in tiling.axes if not step[axis]]
        for shift in steps_along(len(step), along, tiling.connectivity - sum(map(abs, step))):
            moves = list(zip(step, shift, strict=True))
            yield (
                tuple(_NEAR[across] if across else _SHIFTED[by] for across, by in moves),
                tuple(_NEAR[-across] if across else _SHIFTED[-by] for across, by in moves),
            )


def _alike(ones: Array, others: Array, tolerance: list[float]) -> Mask:
    """Which pairs of cells, given with their channels first, a flood would step between."""
    starts = np.zeros((2, ones.shape[1]), bool)
    starts[0] = True
    pairs = np.stack([ones, others], axis=1)
    region = flood(
        pairs, starts, tolerance=tolerance, compare="neighbor", channel_axis=0, axes=0, workers=1
    )
    return np.asarray(region[1])


def _with_labels(job: Job, parts: Array, touching: Array, labels: Array) -> Array:
    """The parts, once some of them have been seen to touch these labels."""
    seen = np.zeros(len(labels), parts.dtype)
    seen["has_label"], seen["label"] = True, labels
    sets = np.concatenate([np.arange(len(parts)), touching])
    return fold(job, np.concatenate([parts, seen], dtype=parts.dtype), sets, len(parts))


def _unique(items: Array) -> Array:
    """Sorted and without repeats. Most repeats are neighbours, and need no sorting to be found."""
    items = np.sort(items[np.diff(items, prepend=-1) != 0])
    return np.asarray(items[np.diff(items, prepend=-1) != 0])
