"""What each function asks of one chunk: what to search, and what to make of the cells reached."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from floodplane._cells import Cells, as_mask, mask_is
from floodplane._chunked.tiling import Place, Tiling
from floodplane._grid import Border
from floodplane._holes import (
    equal_pieces,
    find_holes,
    no_value_error,
    other_values,
    outside,
    paint_labels,
    several_values_error,
)
from floodplane._planes import Components, plane_at, plane_of, select, spread, unreached
from floodplane._region import as_bools, mixed_seeds_error, painted, unchanged
from floodplane._rules import NearNeighbor, NearSeed, Rule
from floodplane._types import Array, Condition, Likeness, Plane

# A cell's value in each channel.
Value = list[float]


class Chunk(NamedTuple):
    cells: Cells
    starts: Plane  # the seeds or the border
    passable: list[Condition]


class Search(NamedTuple):
    """The arguments of one `spread`."""

    open_cells: Plane
    starts: Plane
    likeness: Likeness | None = None


class Labels(NamedTuple):
    """A cell of each hole that goes on in another chunk, and the one label around all of it."""

    cells: tuple[Array, ...]
    values: Array


@dataclass(frozen=True)
class Frame:
    """What every chunk of a call has in common."""

    tiling: Tiling
    dtype: np.dtype[Any]
    channel_axis: int | None
    channels: int | None
    workers: int
    edge_axes: tuple[int, ...]  # the grid's ends along these are starts

    def chunk(self, place: Place, listed: Array | None, blocks: dict[str, Any]) -> Chunk:
        tiling = self.tiling
        image = self._as_declared(blocks["image"], place)
        cells = Cells(image, self.channel_axis, tiling.connectivity, tiling.axes, (), self.workers)
        grid = cells.grid
        passable = cells.unmasked()
        if "where" in blocks:
            passable.append(mask_is(grid, as_mask("where", blocks["where"], grid.shape), True))
        if "starts" in blocks:
            starts = plane_of(grid, as_mask("the mask", blocks["starts"], grid.shape))
        elif listed is not None:
            starts = plane_at(grid, grid.position(list(listed.T)))
        else:
            starts = self._edge(cells, place)
        return Chunk(cells, starts, passable)

    def _as_declared(self, block: Any, place: Place) -> Array:
        image: Array = np.asanyarray(block)
        shape = list(self.tiling.shape(place))
        if self.channel_axis is not None and self.channels:
            shape.insert(self.channel_axis, self.channels)
        if image.shape != tuple(shape) or not np.can_cast(image.dtype, self.dtype, "equiv"):
            raise ValueError(
                f"chunk {place} has shape {image.shape} and dtype {image.dtype}, but the Dask "
                f"array says {tuple(shape)} and {self.dtype}; correct its chunks= or dtype="
            )
        return image.astype(self.dtype, copy=False)

    def _edge(self, cells: Cells, place: Place) -> Plane:
        grid = cells.grid
        plane = grid.new_plane()
        for axis in self.edge_axes:
            for end in self.tiling.outer_ends(place, axis):
                position = end % grid.shape[axis]
                if axis == grid.order[-1]:
                    plane[..., position // 64] |= np.uint64(1 << position % 64)
                else:
                    face = (slice(None),) * grid.order.index(axis) + (position,)
                    plane[face] |= grid.edge_plane(Border(axis))[face]
        return plane


@dataclass(frozen=True)
class Job(ABC):
    frame: Frame

    masked_is_outside: ClassVar[bool] = True
    wants_labels: ClassVar[bool] = False

    @property
    def tolerance(self) -> list[float] | None:
        """How far neighbours may differ and still be joined, if they are compared at all."""
        return None

    @property
    def size_limit(self) -> int | None:
        """Larger components count as reached."""
        return None

    def values_in(self, chunk: Chunk) -> list[Value]:
        """What the second pass needs to know of the values in the whole array."""
        return []

    def knowing(self, values: list[Value]) -> "Job":
        """The job of the second pass, given the first two distinct `values_in` of all chunks."""
        return self

    @abstractmethod
    def searches(self, chunk: Chunk) -> Iterator[Search]:
        """The region is the union of these, of which every chunk has equally many."""

    @abstractmethod
    def result(self, chunk: Chunk, searches: Iterable[Search], labels: Labels) -> Array:
        """A chunk of the result, from searches that also start where other chunks lead in."""


@dataclass(frozen=True)
class Flood(Job):
    rule: Rule
    paint: bytes | None  # None asks for the mask
    are_listed: bool
    values: Sequence[Value] = ()  # the seeds', for a rule that depends on them

    masked_is_outside = False

    @property
    def tolerance(self) -> list[float] | None:
        return self.rule.tolerance if isinstance(self.rule, NearNeighbor) else None

    def seed_values(self, chunk: Chunk) -> list[Value]:
        """The distinct values of a chunk's seeds, or enough to tell that they are mixed."""
        cells, grid = chunk.cells, chunk.cells.grid
        assert isinstance(self.rule, NearSeed)
        enough = math.inf if self.are_listed and any(self.rule.tolerance) else 2
        left = chunk.starts & select(grid, chunk.passable)
        found: list[Value] = []
        while len(found) < enough and (index := grid.first_cell(left)) is not None:
            found.append(cells.value_at(index))
            left &= select(grid, [cells.equal_to(found[-1], negated=True)])
        return found

    def seeded(self, *found: list[Value]) -> "Flood":
        """The job, once each chunk with seeds has told their values."""
        assert isinstance(self.rule, NearSeed)
        values = distinct(found)
        if len(values) > 1 and not any(self.rule.tolerance):
            return replace(self, rule=NearNeighbor(*self.rule))
        if len(values) > 1 and not self.are_listed:
            raise mixed_seeds_error(values[0], values[1])
        return replace(self, values=values)

    def searches(self, chunk: Chunk) -> Iterator[Search]:
        cells, starts, passable = chunk
        grid, rule = cells.grid, self.rule
        if isinstance(rule, NearNeighbor):
            yield Search(select(grid, passable), starts, rule.likeness(cells))
        elif isinstance(rule, NearSeed):
            for value in self.values:
                own = starts.copy()
                if len(self.values) > 1 and own.any():
                    own &= select(grid, [cells.equal_to(value)])
                yield Search(select(grid, [rule.condition(cells, value), *passable]), own)
        else:
            yield Search(select(grid, [rule.condition(cells), *passable]), starts)

    def result(self, chunk: Chunk, searches: Iterable[Search], labels: Labels) -> Array:
        cells = chunk.cells
        region = cells.grid.new_plane()
        for search in searches:
            if search.starts.any():
                region |= spread(cells.grid, *search)
        if self.paint is None:
            return as_bools(cells, region)
        return painted(cells, region, self.paint, None)


@dataclass(frozen=True)
class ClearBorder(Job):
    blank: Value

    @property
    def tolerance(self) -> list[float] | None:
        return None if self.frame.dtype.kind == "b" else [0]

    def searches(self, chunk: Chunk) -> Iterator[Search]:
        solid, likeness = equal_pieces(chunk.cells, self.blank)
        yield Search(solid, _outside(chunk), likeness)

    def result(self, chunk: Chunk, searches: Iterable[Search], labels: Labels) -> Array:
        cells, (search,) = chunk.cells, searches
        paint = cells.encode("background", self.blank[0])
        return painted(cells, spread(cells.grid, *search), paint, None)


@dataclass(frozen=True)
class _Holes(Job):
    blank: Value
    max_size: int | None

    @property
    def size_limit(self) -> int | None:
        return self.max_size

    def searches(self, chunk: Chunk) -> Iterator[Search]:
        empty = select(chunk.cells.grid, [chunk.cells.equal_to(self.blank), *chunk.passable])
        yield Search(empty, _outside(chunk))


@dataclass(frozen=True)
class FillHoles(_Holes):
    value: float | None

    def values_in(self, chunk: Chunk) -> list[Value]:
        if self.value is not None:
            return []
        return [[value] for value in other_values(chunk.cells, self.blank)]

    def knowing(self, values: list[Value]) -> Job:
        if len(values) > 1:
            raise several_values_error([value[0] for value in values])
        return replace(self, value=values[0][0]) if values else self

    def result(self, chunk: Chunk, searches: Iterable[Search], labels: Labels) -> Array:
        cells, (search,) = chunk.cells, searches
        holes = find_holes(cells.grid, search.open_cells, search.starts, self.max_size)
        if self.value is not None:
            return painted(cells, holes, cells.encode("value", self.value), None)
        if holes.any():
            raise no_value_error()
        return unchanged(cells, None)


@dataclass(frozen=True)
class FillLabelHoles(_Holes):
    wants_labels = True

    def result(self, chunk: Chunk, searches: Iterable[Search], labels: Labels) -> Array:
        cells, (search,) = chunk.cells, searches
        holes = Components(cells.grid, unreached(cells.grid, search.open_cells, search.starts))
        around, variety = holes.surroundings(cells.view)
        crossing = holes.at(labels.cells)
        around[crossing], variety[crossing] = labels.values, 1
        return paint_labels(cells, holes, around, variety == 1, self.max_size, None)


def _outside(chunk: Chunk) -> Plane:
    return chunk.starts | outside(chunk.cells, Border(()))


def distinct(groups: Iterable[list[Value]]) -> list[Value]:
    """The groups' values without repeats, where NaN equals NaN."""
    values = (value for group in groups for value in group)
    return list({tuple(v if v == v else None for v in value): value for value in values}.values())
