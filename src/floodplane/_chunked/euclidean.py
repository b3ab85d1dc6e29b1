"""Straight distances in chunks, which are exact however far the nearest source is.

Of the sources on one line beyond a chunk's face, only the first can be the nearest to a cell of the
chunk. So each chunk reports how deep the first source lies behind each cell of its faces. Those are
joined into a *view* from each plane between chunks, across the whole array. A chunk is then
transformed by itself, and lowered by as much of the views from its faces as is near enough.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from floodplane._chunked.gathering import Gathering
from floodplane._chunked.method import Chunk
from floodplane._chunked.tiling import ChunkIndex, Side
from floodplane._engine.block import Block
from floodplane._engine.euclidean import StraightOperation, as_ordinals, lower_squares
from floodplane._engine.numbers import distinct
from floodplane._engine.paint import as_bools
from floodplane._types import Array, Mask, Value


class Face(NamedTuple):
    """What a chunk shows at one end of an axis. The arrays keep that axis, with a length of 1."""

    depths: Array
    """How many cells lie before the first source or change of value, or all if there is none."""
    values: list[Array]
    """The label of that source, or else what tells the face's own cells apart."""


class Summary(NamedTuple):
    faces: dict[Side, Face]
    values: list[Value]  # for the foreground to check


class View(NamedTuple):
    """The first source on each line beyond a plane. The arrays keep the axis, as a face's do."""

    steps: Array  # from the last cell before the plane, or 0 if there is no source
    labels: Array | None


Summaries = dict[ChunkIndex, Summary]
Views = dict[tuple[Side, int], View]  # by the face, and the position of its chunk on that axis


@dataclass(frozen=True)
class StraightMethod(Gathering[Summary, Views]):
    operation: StraightOperation

    def summarize(self, chunk: Chunk) -> Summary:
        block, foreground = self._block(chunk), self.operation.foreground
        solid, links = foreground.select(block)
        is_solid, cells = as_bools(block.cells, solid), block.cells.array
        kinds = [is_solid] if links is None else [is_solid, np.where(is_solid, cells, 0)]
        faces = {}
        for axis in self._cut_axes():
            for end in (0, -1):
                if self.operation.carries_labels:
                    faces[axis, end] = _face_of_labels(is_solid, cells, axis, end)
                else:
                    face = _face_of_kinds(kinds, axis, end)
                    # Another chunk may have several values, where this one has no links.
                    if links is None and not foreground.binary:
                        own = np.take(cells, [end], axis)
                        face.values.append(np.where(face.values[0], own, 0))
                    faces[axis, end] = face
        return Summary(faces, foreground.values_in(block))

    def decide(self, pending: Summaries) -> tuple[Self, Views]:
        self.operation.foreground.check(distinct([own.values for own in pending.values()]))
        views: Views = {}
        for axis in self._cut_axes():
            for end in (0, -1):
                views |= self._views_from((axis, end), pending)
        return self, views

    def outcome(self, kept: ChunkIndex, decision: Views) -> dict[Side, View]:
        return {side: view for (side, at), view in decision.items() if kept[side[0]] == at}

    def finish(self, chunk: Chunk, outcome: Mapping[Side, View]) -> Array:
        block = self._block(chunk)
        squares, labels = self.operation.measure(block)
        ordinals = None if labels is None else as_ordinals(labels)
        nearest = _Nearest(block, self.frame.tiling.wrap, self.operation, squares, ordinals)
        nearest.lower_by(outcome)
        return self.operation.finish(block, squares, ordinals)

    def _cut_axes(self) -> list[int]:
        return [axis for axis in self.frame.tiling.axes if self.frame.tiling.counts[axis] > 1]

    def _block(self, chunk: Chunk) -> Block:
        wrap = tuple(axis for axis in self.frame.tiling.wrap if axis not in self._cut_axes())
        return self.frame.block(chunk, wrap)

    def _views_from(self, side: Side, summaries: Summaries) -> Views:
        """Look out of one face of every chunk, from the last in that direction to the first."""
        (axis, end), tiling = side, self.frame.tiling
        count, direction = tiling.counts[axis], 1 if end else -1
        positions = list(range(count))[::-direction]
        # Around a ring, the second lap brings the sources from beyond the seam.
        positions = (positions * 2 if axis in tiling.wrap else positions)[1:]
        views: Views = {}
        for at in positions:
            beyond = (at + direction) % count
            face = self._joined(summaries, (axis, -1 - end), beyond)
            length = tiling.chunks[axis][beyond]
            is_within = face.depths < length
            steps = np.where(is_within, face.depths + np.int64(1), 0)
            labels = face.values[0] if self.operation.carries_labels else None
            if (further := views.get((side, beyond))) is not None:
                steps += ~is_within * (further.steps > 0) * (further.steps + np.int64(length))
                if labels is not None and further.labels is not None:
                    labels = np.where(is_within, labels, further.labels)
            if labels is None:
                steps[_differ(self._joined(summaries, side, at).values, face.values)] = 1
            views[side, at] = View(steps.astype(np.min_scalar_type(steps.max())), labels)
        return views

    def _joined(self, summaries: Summaries, side: Side, at: int) -> Face:
        """Join the faces of all the chunks at one position on an axis."""
        counts = list(self.frame.tiling.counts)
        counts[side[0]] = 1
        faces = [
            summaries[*place[: side[0]], at, *place[side[0] + 1 :]].faces[side]
            for place in np.ndindex(*counts)
        ]

        def joined(parts: Sequence[Array]) -> Array:
            for axis in reversed(range(len(counts))):
                step = counts[axis]
                parts = [
                    np.concatenate(parts[k : k + step], axis) for k in range(0, len(parts), step)
                ]
            return parts[0]

        values = zip(*(face.values for face in faces), strict=True)
        return Face(joined([face.depths for face in faces]), list(map(joined, values)))


def _from_end(array: Array, axis: int, end: int) -> Array:
    return np.flip(array, axis) if end else array


def _differ(ones: Sequence[Array], others: Sequence[Array]) -> Mask:
    differ = ones[0] != others[0]
    for one, other in zip(ones[1:], others[1:], strict=True):
        differ |= one != other
    return np.asarray(differ)


def _depths_of(sources: Mask, axis: int, end: int) -> Array:
    length = sources.shape[axis]
    # Along any but the last axis, this is several times as fast as `argmax`.
    nearness = np.arange(1, length + 1, dtype=np.min_scalar_type(length))
    nearness = np.reshape(
        nearness if end else nearness[::-1].copy(), (-1,) + (1,) * (sources.ndim - 1 - axis)
    )
    return np.asarray(length - (sources * nearness).max(axis, keepdims=True))


def _face_of_labels(sources: Mask, labels: Array, axis: int, end: int) -> Face:
    depths = _depths_of(sources, axis, end)
    firsts = np.minimum(depths, sources.shape[axis] - 1)
    return Face(
        depths, [as_ordinals(np.take_along_axis(_from_end(labels, axis, end), firsts, axis))]
    )


def _face_of_kinds(kinds: Sequence[Array], axis: int, end: int) -> Face:
    """Any change of value serves as a source: where it is none, there is a nearer one."""
    own = [np.take(kind, [end], axis) for kind in kinds]
    return Face(_depths_of(_differ(kinds, own), axis, end), own)


class _Window(NamedTuple):
    """A part of a view, without the axis that it looks along."""

    steps: Array  # floats, which are infinite where there is no source
    labels: Array | None
    offsets: list[Array]  # along each axis, from the chunk's first cell


@dataclass
class _Nearest:
    """A chunk's squared distances and their labels, which the views from its faces lower."""

    block: Block
    wrap: tuple[int, ...]
    operation: StraightOperation
    squares: Array
    labels: Array | None

    def lower_by(self, views: Mapping[Side, View]) -> None:
        bound = min(self.operation.metric.limit, float(self.squares.max()))
        windows = {side: self._window(side[0], view, bound) for side, view in views.items()}
        # In a chunk without sources, the nearest one beyond it tells how far to look.
        farthest = {side: self._farthest(side[0], window) for side, window in windows.items()}
        bound = min([bound, *farthest.values()])
        for side in sorted(windows, key=farthest.__getitem__):
            self._lower(side, windows[side], min(bound, float(self.squares.max())))

    def _across(self, axis: int) -> list[tuple[int, float]]:
        """List the length and the weight of each other axis."""
        each = zip(self.squares.shape, self.operation.metric.weights, strict=True)
        return [pair for other, pair in enumerate(each) if other != axis]

    def _window(self, axis: int, view: View, bound: float) -> _Window:
        offsets, indices = [], []
        for other, weight in enumerate(self.operation.metric.weights):
            if other == axis:
                continue
            first, whole = self.block.origin[other], self.block.whole_shape[other]
            reach = int(min(math.sqrt(bound / weight) + 1, whole)) if weight else 0
            if other < axis and self.squares.shape[other] < whole:
                reach = 0  # what lies beyond the chunk on that axis is in that axis's views
            near = np.arange(-reach, self.squares.shape[other] + reach)
            if other not in self.wrap:
                near = near[(near >= -first) & (near < whole - first)]
            offsets.append(near)
            indices.append((near + first) % whole)
        box = (*np.ix_(*indices), ...)
        steps = view.steps.squeeze(axis)[box]
        labels = None if view.labels is None else view.labels.squeeze(axis)[box]
        return _Window(np.where(steps > 0, steps, math.inf), labels, offsets)

    def _farthest(self, axis: int, window: _Window) -> float:
        """Find a square within which every cell of the chunk has one of a window's sources."""
        squares = (
            self.operation.metric.weights[axis] * (window.steps + self.squares.shape[axis]) ** 2
        )
        across = self._across(axis)
        for near, (length, weight) in zip(np.ix_(*window.offsets), across, strict=True):
            squares = squares + weight * np.maximum(near, length - near) ** 2.0
        slices = tuple(k for k, (_, weight) in enumerate(across) if weight)
        return float(np.max(np.min(squares, slices)))

    def _lower(self, side: Side, window: _Window, bound: float) -> None:
        (axis, end), across = side, self._across(side[0])
        own_weight = self.operation.metric.weights[axis]
        least = own_weight * window.steps**2
        for near, (length, weight) in zip(np.ix_(*window.offsets), across, strict=True):
            least = least + weight * (near - near.clip(0, length - 1)) ** 2.0
        if not (counts := least <= bound).any():
            return
        kept, starts = [], []
        for k, near in enumerate(window.offsets):
            used = np.flatnonzero(counts.any(tuple(a for a in range(len(across)) if a != k)))
            kept.append(slice(used[0], used[-1] + 1))
            starts.append(int(near[used[0]]))
        steps = np.asarray(window.steps[tuple(kept)])
        squares = np.moveaxis(_from_end(self.squares, axis, end), axis, 0)
        depth = min(len(squares), int(math.sqrt(bound / own_weight) - steps.min()) + 2)
        # Each batch of layers is about as large as the chunk.
        spans = zip(starts, steps.shape, across, strict=True)
        widths = [max(start + count, length) - min(start, 0) for start, count, (length, _) in spans]
        batch = max(self.squares.size // math.prod(widths), 1)
        for first in range(0, depth, batch):
            layers = slice(first, min(first + batch, depth))
            found = own_weight * np.add.outer(np.arange(depth)[layers], steps) ** 2
            labels = None
            if window.labels is not None:
                labels = np.broadcast_to(window.labels[tuple(kept)], found.shape)
            # An axis at a time, so that the space between a far source and the chunk is crossed
            # only on the lines that hold sources.
            for k in reversed(range(len(across))):
                found, labels = _onto_chunk(found, labels, k + 1, starts[k], *across[k], bound)
            known = squares[layers]
            if labels is not None and self.labels is not None:
                own = np.moveaxis(_from_end(self.labels, axis, end), axis, 0)[layers]
                wins = (found < known) | ((found == known) & (labels < own))
                np.copyto(own, labels, "unsafe", wins & (found <= bound))
            np.minimum(known, found, out=known)


def _onto_chunk(
    squares: Array,
    labels: Array | None,
    axis: int,
    start: int,
    length: int,
    weight: float,
    bound: float,
) -> tuple[Array, Array | None]:
    """Spread squares along an axis, on which they begin at `start`, to the cells 0 to `length`."""
    low, stop, before = min(start, 0), start + squares.shape[axis], (slice(None),) * axis
    shape = (*squares.shape[:axis], max(stop, length) - low, *squares.shape[axis + 1 :])
    given, wanted = (*before, slice(start - low, stop - low)), (*before, slice(-low, length - low))
    wide, wide_labels = np.full(shape, math.inf), None
    wide[given] = squares
    if labels is not None:
        wide_labels = np.zeros(shape, np.uint64)
        wide_labels[given] = labels
    if weight:
        weights = [weight if other == axis else 0.0 for other in range(1, len(shape))]
        lower_squares(weights, bound, wide, wide_labels)
    return wide[wanted], None if wide_labels is None else wide_labels[wanted]
