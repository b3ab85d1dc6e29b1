"""The task graph: summarize every chunk, merge up a tree, decide down it, and paint every chunk."""

from collections.abc import Mapping
from typing import Any

import dask.array as da
from dask._task_spec import Task, TaskRef
from dask.highlevelgraph import HighLevelGraph
from dask.tokenize import tokenize
from dask.typing import Key

from floodplane._chunked import tasks
from floodplane._chunked.faces import summarize
from floodplane._chunked.jobs import Flood, Job
from floodplane._chunked.reading import Inputs, as_given
from floodplane._chunked.tiling import Place
from floodplane._rules import NearSeed
from floodplane._types import Array


class Passes:
    """Builds the graph of a job. `arrays` are chunked alike, and the image's channels are whole."""

    def __init__(self, job: Job, arrays: dict[str, da.Array], listed: Array | None) -> None:
        self._job, self._tiling = job, job.frame.tiling
        self._token = tokenize(type(job).__name__, job, arrays, listed)
        self._listed = {} if listed is None else self._tiling.distribute(listed)
        self._has_mask_of_starts = "starts" in arrays
        self._places = self._tiling.places()
        graph = HighLevelGraph.merge(*(array.dask for array in arrays.values()))
        wanted: dict[Place, dict[str, Key]] = {
            place: {
                role: (array.name, *self._block(place, array.ndim))
                for role, array in arrays.items()
            }
            for place in self._places
        }
        self._inputs = Inputs(graph, wanted)
        self._tasks: dict[Key, Any] = {}

    def result(self, name: str, chunks: tuple[tuple[int, ...], ...], meta: Array) -> da.Array:
        # Every task descends from this one. Dask takes quadratic time to order a graph in which
        # each of many roots leads to each of many results.
        job = self._add("job", (), as_given, self._job)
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
            self._tasks[key] = Task(key, tasks.paint, orders[place], *self._chunk(place, blocks))
        graph = self._inputs.graph_with(name, self._tasks)
        return da.Array(graph, name, chunks, meta=meta)  # type: ignore[no-untyped-call]

    def _look_at_seeds(self, job: TaskRef) -> TaskRef:
        blocks = self._inputs.read(self._tasks, f"seeds-{self._token}", job.key)
        found = [
            self._add("seeds", place, tasks.seed_values, job, *self._chunk(place, blocks))
            for place in self._places
            if self._has_mask_of_starts
            or place in self._listed
            or any(self._tiling.outer_ends(place, axis) for axis in self._job.frame.edge_axes)
        ]
        return self._add("seeded", (), Flood.seeded, job, *found)

    def _tree(
        self, job: TaskRef, summaries: Mapping[Place, TaskRef]
    ) -> tuple[TaskRef, dict[Place, TaskRef]]:
        """The decision at the top, and where each chunk finds its orders."""
        leaves, *levels = self._tiling.levels()
        below = {}
        for place, chunks in leaves.items():
            beyond = (other for chunk in chunks for _, other in self._tiling.neighbors(chunk))
            near = sorted({*chunks, *beyond})
            faces = [summaries[chunk] for chunk in near]
            below[place] = self._add("seams", place, tasks.join_chunks, job, chunks, near, *faces)
        nodes = []
        for height, level in enumerate(levels):
            join = tasks.join_nodes if height else tasks.join_leaves
            below = {
                place: self._add("merge", (height, *place), join, job, *map(below.get, children))
                for place, children in level.items()
            }
            nodes.append(below)

        ((place, root),) = below.items()
        top = self._add("verdict-top", (), tasks.decide, job, root)
        above = {place: (top, 0)}
        for height in reversed(range(len(levels))):
            down = tasks.hand_down if height else tasks.give_orders
            parents, above = above, {}
            for place, node in nodes[height].items():
                verdict = self._add("verdict", (height, *place), down, node, *parents[place])
                above |= {child: (verdict, i) for i, child in enumerate(levels[height][place])}
        return top, {chunk: above[place][0] for place, chunks in leaves.items() for chunk in chunks}

    def _add(self, stage: str, place: Place, function: Any, *arguments: Any) -> TaskRef:
        key = (f"floodplane-{stage}-{self._token}", *(place or [0]))
        self._tasks[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def _chunk(self, place: Place, blocks: Mapping[Place, Task]) -> tuple[Any, ...]:
        return place, self._listed.get(place), blocks[place]

    def _block(self, place: Place, ndim: int) -> Place:
        """A chunk's index in an array that may have a channel axis."""
        axis = self._job.frame.channel_axis
        return place if ndim == len(place) else (*place[:axis], 0, *place[axis:])
