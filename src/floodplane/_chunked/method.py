"""How a chunk becomes a block, and what the passes ask of a way to merge chunks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from floodplane._chunked.tiling import ChunkIndex, Tiling
from floodplane._engine.arguments import as_mask
from floodplane._engine.bitmask import BitMask
from floodplane._engine.block import Block
from floodplane._engine.cells import Cells
from floodplane._engine.grid import Border, Grid
from floodplane._engine.seeds import Listed
from floodplane._types import Array, DType, Value

CHANGED_CHUNK = (
    "a chunk was different when it was read for the second time; store or persist an input that "
    "is random or is being changed"
)


class Chunk(NamedTuple):
    """What Dask hands a task: its place, its listed seeds, and its part of each array by name."""

    place: ChunkIndex
    listed: Array | None
    arrays: dict[str, Any]


@dataclass(frozen=True)
class Frame:
    """What every chunk of a call has in common."""

    tiling: Tiling
    dtype: DType
    channel_axis: int | None
    channels: int | None
    workers: int
    edge: Border  # the ends of the grid that are starts

    def block(self, chunk: Chunk, wrap: tuple[int, ...] = ()) -> Block:
        tiling, arrays = self.tiling, dict(chunk.arrays)
        image = self._as_declared(arrays.pop("image"), chunk.place)
        cells = Cells(
            image, self.channel_axis, tiling.connectivity, tiling.axes, wrap, self.workers
        )
        grid = cells.grid
        for name in arrays.keys() & {"where", "starts"}:
            arrays[name] = as_mask(name, arrays[name], grid.shape)
        within = tiling.within(chunk.place)
        if chunk.listed is not None:
            return Block(cells, Listed(chunk.listed), arrays, within=within)
        starts = arrays.pop("starts") if "starts" in arrays else self._edge(grid, chunk.place)
        return Block(cells, starts, arrays, within=within)

    def _as_declared(self, block: Any, place: ChunkIndex) -> Array:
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

    def _edge(self, grid: Grid, place: ChunkIndex) -> BitMask:
        widths = [(0, 0)] * len(place)
        for axis in self.edge.axes or ():
            ends = self.tiling.outer_ends(place, axis)
            first, last = self.edge.ends != "last", self.edge.ends != "first"
            widths[axis] = int(first and 0 in ends), int(last and -1 in ends)
        return BitMask.margins(grid, widths) if any(map(any, widths)) else BitMask(grid)


@dataclass(frozen=True)
class Method(ABC):
    """A way to learn, from the faces of all chunks, what each needs to know of the others.

    A *summary* is what a chunk shows its neighbours. What is *pending* is what some chunks leave
    undecided, and a *decision* settles that. A merge leaves a *record* for the way back down.
    """

    frame: Frame

    @property
    def reads_starts_first(self) -> bool:
        """Whether `values_in` the chunks with starts must go to `with_values` before all else."""
        return False

    def values_in(self, chunk: Chunk) -> list[Value]:
        return []

    def with_values(self, *values: list[Value]) -> "Method":
        return self

    @abstractmethod
    def summarize(self, chunk: Chunk) -> Any: ...

    @abstractmethod
    def join(self, place: ChunkIndex, summaries: Mapping[ChunkIndex, Any]) -> tuple[Any, Any]:
        """Join a chunk's summary to its neighbours'. Return what is pending, and what to keep."""

    @abstractmethod
    def merge(self, children: Sequence[Any]) -> tuple[Any, Any]:
        """Merge what some children have pending. Return what still is, and a record."""

    @abstractmethod
    def decide(self, pending: Any) -> tuple["Method", Any]:
        """Settle the top of the tree. Return the second pass's method and the first decision."""

    @abstractmethod
    def descend(self, record: Any, decision: Any) -> list[Any]:
        """Turn a node's decision into one for each of its children."""

    @abstractmethod
    def outcome(self, kept: Any, decision: Any) -> Any:
        """Gather what a chunk needs for `finish`. It is held until then, so keep it small."""

    @abstractmethod
    def finish(self, chunk: Chunk, outcome: Any) -> Array:
        """Make a chunk of the result."""
