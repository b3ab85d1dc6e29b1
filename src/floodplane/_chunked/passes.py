"""The task graph: summarize the chunks, merge up a tree, decide down it, and finish the chunks."""

import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import dask.array as da
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
from dask.tokenize import tokenize
from dask.typing import Key

from floodplane._chunked import tree
from floodplane._chunked.method import Chunk, Frame, Method
from floodplane._chunked.reading import Inputs, as_given
from floodplane._chunked.tiling import ChunkIndex
from floodplane._engine import memory
from floodplane._engine.operation import Operation
from floodplane._types import Array


class Passes:
    """Builds a call's graph. `arrays` are chunked alike, and the image's channels are whole."""

    def __init__(
        self, frame: Frame, operation: Operation, arrays: Mapping[str, Any], listed: Array | None
    ) -> None:
        self.frame, self._tiling, self._operation = frame, frame.tiling, operation
        name = type(operation).__name__
        self._token = tokenize(name, operation, frame, arrays, listed)
        self._name = f"{name}-{self._token}"
        self._places = self._tiling.places()
        self._listed = {} if listed is None else self._tiling.distribute(listed)
        self._no_seeds = None if listed is None else listed[:0].copy()
        self._has_mask_of_starts = "starts" in arrays
        graph = HighLevelGraph.merge(*(array.dask for array in arrays.values()))
        wanted = {
            place: {name: self._key(a.name, place, a.ndim) for name, a in arrays.items()}
            for place in self._places
        }
        self._inputs = Inputs(graph, wanted)
        self._tasks: dict[Key, Task] = {}
        self._last_calls: dict[ChunkIndex, tuple[Any, ...]] = {}

    def apart(self) -> None:
        """Plan one pass, for chunks that hold whole slices."""
        self.each(partial(_run_alone, self.frame, self._operation))

    def each(self, work: Callable[[Chunk], Array]) -> None:
        """Plan one pass, in which each chunk is made by itself."""
        call = self._add("call", (), as_given, work)
        chunks = self._read("only", call)
        self._last_calls = {place: (operator.call, call, chunks[place]) for place in self._places}

    def merging(self, given: Method) -> None:
        """Plan two passes, with a merge tree between them."""
        top, decisions = self._first_pass(given)
        chunks = self._read("second", top)
        self._last_calls = {at: (tree.finish, decisions[at], chunks[at]) for at in self._places}

    def _first_pass(self, given: Method) -> tuple[TaskRef, dict[ChunkIndex, TaskRef]]:
        # Every task descends from this one. Dask takes quadratic time to order a graph in which
        # each of many roots leads to each of many results.
        method, steps = self._add("method", (), as_given, given), type(given)
        if given.reads_starts_first:
            chunks = self._read("starts", method)
            values = [
                self._add("values", place, steps.values_in, method, chunks[place])
                for place in filter(self._has_starts, self._places)
            ]
            method = self._add("informed", (), steps.with_values, method, *values)
        summaries = {
            place: self._add("summary", place, steps.summarize, method, chunk)
            for place, chunk in self._read("first", method).items()
        }
        return self._tree(method, summaries)

    def result(self, chunks: tuple[tuple[int, ...], ...], meta: Array) -> da.Array:
        for place, call in self._last_calls.items():
            key = self._key(self._name, place, len(chunks))
            self._tasks[key] = Task(key, *call)
        graph = self._inputs.graph_with(self._name, self._tasks)
        return da.Array(graph, self._name, chunks, meta=meta)  # type: ignore[no-untyped-call]

    def _tree(
        self, method: TaskRef, summaries: Mapping[ChunkIndex, TaskRef]
    ) -> tuple[TaskRef, dict[ChunkIndex, TaskRef]]:
        """Add the merge tree. Return the decision at its top, and the one for each chunk."""
        leaves, *levels = self._tiling.levels()
        below = {}
        for place, chunks in leaves.items():
            beyond = (other for chunk in chunks for _, other in self._tiling.neighbors(chunk))
            near = sorted({*chunks, *beyond})
            faces = [summaries[chunk] for chunk in near]
            below[place] = self._add("seams", place, tree.join_chunks, method, chunks, near, *faces)
        nodes = []
        for height, level in enumerate(levels):
            join = tree.join_nodes if height else tree.join_leaves
            below = {
                place: self._add("merge", (height, *place), join, method, *map(below.get, children))
                for place, children in level.items()
            }
            nodes.append(below)

        ((place, root),) = below.items()
        top = self._add("decision-top", (), tree.decide, method, root)
        above = {place: (top, 0)}
        for height in reversed(range(len(levels))):
            down = tree.descend if height else tree.descend_to_chunks
            parents, above = above, {}
            for place, node in nodes[height].items():
                decided = self._add("decision", (height, *place), down, node, *parents[place])
                above |= {child: (decided, i) for i, child in enumerate(levels[height][place])}
        return top, {chunk: above[place][0] for place, chunks in leaves.items() for chunk in chunks}

    def _has_starts(self, place: ChunkIndex) -> bool:
        on_edge = (self._tiling.outer_ends(place, axis) for axis in self.frame.edge.axes or ())
        return self._has_mask_of_starts or place in self._listed or any(on_edge)

    def _read(self, name: str, after: TaskRef) -> dict[ChunkIndex, Task]:
        """Make for each chunk a task's argument that reads the chunk afresh."""
        return self._inputs.read(self._tasks, f"{name}-{self._token}", after.key, self._chunk)

    def _chunk(self, place: ChunkIndex) -> Callable[[dict[str, Any]], Chunk]:
        return partial(Chunk, place, self._listed.get(place, self._no_seeds))

    def _add(
        self, stage: str, place: ChunkIndex, function: Callable[..., object], *arguments: object
    ) -> TaskRef:
        key = (f"floodplane-{stage}-{self._token}", *(place or [0]))
        self._tasks[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def _key(self, name: str, place: ChunkIndex, ndim: int) -> Key:
        """Make the key of a chunk of an array that may have a channel axis."""
        axis = self.frame.channel_axis
        return (name, *place) if ndim == len(place) else (name, *place[:axis], 0, *place[axis:])


def _run_alone(frame: Frame, operation: Operation, chunk: Chunk) -> Array:
    return memory.run(operation, frame.block(chunk, frame.tiling.wrap))
