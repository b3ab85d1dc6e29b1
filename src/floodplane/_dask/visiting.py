"""Using up a lazy result a chunk at a time, without ever holding more of it."""

import itertools
import operator
import uuid
from collections.abc import Callable
from typing import Any

import dask.array as da
from dask.array.core import slices_from_chunks
from dask.delayed import Delayed
from dask.task_spec import List, Task, TaskRef
from dask.typing import Key

from floodplane._dask.reading import Inputs, as_given
from floodplane._types import Array, Box

Visitor = Callable[[Box, Array], Any]


def visit(array: da.Array, visitor: Visitor) -> Delayed:
    """The list of what `visitor` makes of each chunk, given its box and its cells.

    A chunk is made inside the task that visits it. So even where two results are combined, the
    chunks of one do not wait in memory for the other's first pass.
    """
    token = uuid.uuid4().hex
    places = list(itertools.product(*map(range, array.numblocks)))
    inputs = Inputs(array.dask, {place: {"chunk": (array.name, *place)} for place in places})
    start, name = f"floodplane-visitor-{token}", f"floodplane-visits-{token}"
    tasks: dict[Key, Any] = {start: Task(start, as_given, visitor)}
    blocks = inputs.read(tasks, name, start, lambda _: operator.itemgetter("chunk"))
    visits = []
    for place, box in zip(places, slices_from_chunks(array.chunks), strict=True):  # type: ignore[no-untyped-call]
        key: Key = (f"floodplane-visit-{token}", *place)
        tasks[key] = Task(key, operator.call, TaskRef(start), box, blocks[place])
        visits.append(TaskRef(key))
    tasks[name] = Task(name, list, List(*visits))
    return Delayed(name, inputs.graph_with(name, tasks))  # type: ignore[no-untyped-call]
