"""The task graph: summarize every chunk, merge up a tree, decide down it, and paint every chunk."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask._task_spec import Task, TaskRef
from dask.highlevelgraph import HighLevelGraph
from dask.tokenize import tokenize
from dask.typing import Key

from floodplane._chunked.faces import Summary, count_cells, summarize
from floodplane._chunked.jobs import Chunk, Flood, Job, Labels, Search, Value
from floodplane._chunked.merging import Node, Verdict, decide, descend, merge, merge_nodes
from floodplane._chunked.reading import DECIDED, Inputs
from floodplane._chunked.seams import link
from floodplane._chunked.tiling import Place
from floodplane._planes import plane_at
from floodplane._rules import NearSeed
from floodplane._types import Array


class Leaf(NamedTuple):
    """A lowest node of the tree, with what is left of its chunks' summaries."""

    node: Node
    anchors: list[Array]
    open_counts: list[int]

    @property
    def pending(self) -> Any:
        return self.node.pending


class Orders(NamedTuple):
    """All that the second pass needs to know of the rest of the array, for one chunk."""

    reached: Array  # anchors
    labelled: Array
    labels: Array
    open_count: int


class Passes:
    """Builds the graph of a job. `arrays` are chunked alike, and the image's channels are whole."""

    def __init__(self, job: Job, arrays: dict[str, da.Array], listed: Array | None) -> None:
        self._job, self._tiling = job, job.frame.tiling
        self._token = tokenize(type(job).__name__, job, arrays, listed)
        self._listed = {} if listed is None else self._tiling.distribute(listed)
        self._has_mask_of_starts = "starts" in arrays
        self._places = self._tiling.places()
        self._graph = HighLevelGraph.merge(*(array.dask for array in arrays.values()))
        wanted: dict[Place, dict[str, Key]] = {
            place: {
                role: (array.name, *self._block(place, array.ndim))
                for role, array in arrays.items()
            }
            for place in self._places
        }
        self._inputs = Inputs(self._graph, wanted)
        self._tasks: dict[Key, Any] = {}

    def result(self, name: str, chunks: tuple[tuple[int, ...], ...], meta: Array) -> da.Array:
        # Every task descends from this one. Dask takes quadratic time to order a graph in which
        # each of many roots leads to each of many results.
        job = self._add("job", (), _same, self._job)
        if isinstance(self._job, Flood) and isinstance(self._job.rule, NearSeed):
            job = self._look_at_seeds(job)
        blocks = self._inputs.read(self._tasks, f"first-{self._token}", job.key)
        summaries = {
            place: self._add("summary", place, summarize, job, *self._chunk(place, blocks))
            for place in self._places
        }
        top, orders = self._tree(job, summaries)
        blocks = self._inputs.read(self._tasks, f"second-{self._token}", top.key)
        name = f"{name}-{self._token}"
        for place in self._places:
            key: Key = (name, *self._block(place, len(chunks)))
            self._tasks[key] = Task(key, _paint, *orders[place], *self._chunk(place, blocks))

        # Depending on every layer keeps Dask from fusing away the keys that were not copied.
        graph = HighLevelGraph(
            {**self._graph.layers, name: self._tasks},
            {**self._graph.dependencies, name: set(self._graph.layers)},
        )
        return da.Array(graph, name, chunks, meta=meta)  # type: ignore[no-untyped-call]

    def _look_at_seeds(self, job: TaskRef) -> TaskRef:
        blocks = self._inputs.read(self._tasks, f"seeds-{self._token}", job.key)
        found = [
            self._add("seeds", place, _seed_values, job, *self._chunk(place, blocks))
            for place in self._places
            if self._has_mask_of_starts
            or place in self._listed
            or any(self._tiling.outer_ends(place, axis) for axis in self._job.frame.edge_axes)
        ]
        return self._add("seeded", (), Flood.seeded, job, *found)

    def _tree(
        self, job: TaskRef, summaries: Mapping[Place, TaskRef]
    ) -> tuple[TaskRef, dict[Place, tuple[TaskRef, int]]]:
        """The decision at the top, and where each chunk finds its orders."""
        levels = list(self._tiling.levels())
        nodes: list[dict[Place, TaskRef]] = [{}]
        for place, chunks in levels[0].items():
            beyond = (other for chunk in chunks for _, other in self._tiling.neighbors(chunk))
            near = sorted({*chunks, *beyond})
            faces = [summaries[chunk] for chunk in near]
            nodes[0][place] = self._add("seams", place, _join, job, chunks, near, *faces)
        for height, level in enumerate(levels[1:], 1):
            below = nodes[-1]
            nodes.append(
                {
                    place: self._add(
                        "merge", (height, *place), merge_nodes, job, *map(below.get, children)
                    )
                    for place, children in level.items()
                }
            )

        ((root_place, root),) = nodes[-1].items()
        top = self._add("top", (), decide, job, root, decides=True)
        above = {root_place: (top, 0)}
        for height in reversed(range(len(levels))):
            stage, function = ("down", descend) if height else ("orders", _give_orders)
            parents, above = above, {}
            for place, children in levels[height].items():
                arguments = nodes[height][place], *parents[place]
                verdict = self._add(stage, (height, *place), function, *arguments, decides=True)
                above |= {child: (verdict, position) for position, child in enumerate(children)}
        return top, above

    def _add(
        self, stage: str, place: Place, function: Any, *arguments: Any, decides: bool = False
    ) -> TaskRef:
        key = (f"{DECIDED if decides else 'floodplane'}-{stage}-{self._token}", *(place or [0]))
        self._tasks[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def _chunk(self, place: Place, blocks: Mapping[Place, Task]) -> tuple[Any, ...]:
        return place, self._listed.get(place), blocks[place]

    def _block(self, place: Place, ndim: int) -> Place:
        """A chunk's index in an array that may have a channel axis."""
        axis = self._job.frame.channel_axis
        return place if ndim == len(place) else (*place[:axis], 0, *place[axis:])


def _same(job: Job) -> Job:
    return job


def _seed_values(job: Flood, *chunk: Any) -> list[Value]:
    return job.seed_values(job.frame.chunk(*chunk))


def _join(job: Job, chunks: Sequence[Place], near: Sequence[Place], *faces: Summary) -> Leaf:
    summaries = dict(zip(near, faces, strict=True))
    return Leaf(
        merge(job, [link(job, place, summaries) for place in chunks]),
        [summaries[place].anchors for place in chunks],
        [summaries[place].open_count for place in chunks],
    )


def _give_orders(leaf: Leaf, above: Verdict, position: int) -> tuple[Job, list[Orders]]:
    job, verdicts = descend(leaf.node, above, position)
    orders = []
    for parts, anchors, open_count in zip(verdicts, leaf.anchors, leaf.open_counts, strict=True):
        labelled, labels = anchors[:0], np.empty(0)
        if job.wants_labels:
            filled = parts["has_label"] & ~parts["reached"]
            labelled, labels = anchors[filled], parts["label"][filled]
        orders.append(Orders(anchors[parts["reached"]], labelled, labels, open_count))
    return job, orders


def _paint(verdict: tuple[Job, list[Orders]], position: int, *source: Any) -> Array:
    job, orders = verdict[0], verdict[1][position]
    chunk = job.frame.chunk(*source)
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
        raise RuntimeError(
            "a chunk was different when it was read for the second time; store or persist an "
            "input that is random or is being changed"
        )
