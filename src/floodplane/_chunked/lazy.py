"""Anything on a grid that is made a box at a time, when it is wanted.

A file that streams is one, and so is all that is made from it: each step is a function of the same
box of its inputs. An operation takes one as a Dask array, and its Dask result is an input in turn.
"""

import itertools
import math
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from floodplane._chunked import schedulers
from floodplane._engine.arguments import as_dask
from floodplane._errors import shape_text
from floodplane._types import Box, Index

Chunks = tuple[tuple[int, ...], ...]

# A block is several of a file's chunks if they are small, and more if there would be many.
BLOCK_BYTES = 16 << 20
LARGEST_BLOCK_BYTES = 512 << 20
USUAL_BLOCKS = 1 << 15
MOST_BLOCKS = 1 << 20

# One task wants a file's block for each array that an operation takes, and again for the output.
# So each thread keeps what it last read, which saves decoding it again.
_last_read = threading.local()


class Held(NamedTuple):
    """An input that is a NumPy or Dask array. Any axes after the grid's are channels."""

    name: str
    grid_axes: int


@dataclass(frozen=True, eq=False)
class Lazy:
    """An input with fewer axes is repeated along the first ones, which must not be cut."""

    make: Callable[..., Any]
    """Is given the same box of each input or, if there are none, the box itself."""
    like: Any
    """What is made for a box of no cells."""
    blocks: Chunks
    """The sides of the blocks along each axis of the grid, as Dask lists them."""
    units: Index | Chunks
    """The sides of the least that is worth reading."""
    inputs: tuple["Lazy | Held", ...] = ()
    arrays: dict[str, Any] = field(default_factory=dict)
    """All those that it holds, directly or not."""
    only: Sequence[Box] | None = None
    """If it is given, all is zero outside these boxes."""
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    attrs = None  # with `chunks`, this makes it an array that is read in parts

    def then(self, make: Callable[..., Any], *others: Any) -> "Lazy":
        """What a function makes of each box of this, and of other arrays on its grid."""
        given = [self, *(o if isinstance(o, Lazy) else self.holding(o) for o in others)]
        like = make(*(each.like for each in given))
        arrays = {name: array for each in given for name, array in each.arrays.items()}
        inputs = tuple(replace(each, arrays={}) for each in given)
        return Lazy(make, like, self.blocks, self.units, inputs, arrays)

    def with_boxes(self, make: Callable[..., Any]) -> "Lazy":
        """As `then`, for a function that is also given the box."""
        nothing = (slice(0, 0),) * len(self.blocks)
        return self.then(make, Lazy(_as_it_is, nothing, self.blocks, self.units))

    def holding(self, array: Any) -> "Lazy":
        return of_array(array, self.blocks[-array.ndim :])

    @property
    def grid_shape(self) -> Index:
        return tuple(map(sum, self.blocks))

    @property
    def shape(self) -> Index:
        return (*self.grid_shape, *self.like.shape[len(self.blocks) :])

    @property
    def chunks(self) -> tuple[Any, ...]:
        return (*self.units, *self.like.shape[len(self.blocks) :])

    @property
    def dtype(self) -> Any:
        return self.like.dtype

    def __getitem__(self, box: Box) -> Any:
        """One box of it, made now."""
        return self._made(box[: len(self.blocks)], {}, self.arrays)

    def whole(self) -> Any:
        return self[tuple(slice(0, length) for length in self.grid_shape)]

    def _made(self, box: Box, known: dict[str, Any], arrays: dict[str, Any]) -> Any:
        if self.name not in known:
            box, parts = box[-len(self.blocks) :], []
            for each in self.inputs:
                if isinstance(each, Lazy):
                    parts.append(each._made(box, known, arrays))
                elif each.name in known:
                    parts.append(known[each.name])
                else:
                    part = arrays[each.name][box]
                    parts.append(part if as_dask("", part) is None else schedulers.compute(part))
            known[self.name] = self.make(*parts) if self.inputs else self.make(box)
        return known[self.name]

    def _leaves(self) -> Iterator["Lazy | Held"]:
        for each in self.inputs or (self,):
            yield from each._leaves() if isinstance(each, Lazy) and each.inputs else (each,)

    def boxes(self) -> Iterator[Box]:
        edges = (itertools.pairwise(itertools.accumulate(s, initial=0)) for s in self.blocks)
        return itertools.product(*([slice(*ends) for ends in axis] for axis in edges))

    @property
    def _needs_dask(self) -> bool:
        return any(as_dask("", array) is not None for array in self.arrays.values())

    def each_block(self) -> list[Any]:
        """What is made of every block, which should be small."""
        if self._needs_dask or (schedulers.current().address and self.only is None):
            from floodplane._chunked.visiting import visit

            return list(schedulers.compute(visit(self._as_dask(np.empty((0,) * len(self.blocks))))))
        boxes = list(self.boxes()) if self.only is None else self.only
        return list(schedulers.mapped(self.__getitem__, boxes, shown=True))

    def first(self) -> Any:
        """The first that is not None of what is made of the blocks. It reads little further."""
        if self._needs_dask:
            return next((made for made in self.each_block() if made is not None), None)
        boxes = self.boxes()
        for power in itertools.count():
            batch = list(itertools.islice(boxes, min(4**power, 64)))
            found = [
                made for made in schedulers.mapped(self.__getitem__, batch) if made is not None
            ]
            if found or not batch:
                break
        return found[0] if found else None

    def as_dask(self) -> Any:
        return self._as_dask(self.like)

    def _as_dask(self, meta: Any) -> Any:
        import dask.array as da
        from dask.highlevelgraph import HighLevelGraph
        from dask.task_spec import DataNode, Task, TaskRef

        held = {each: None for each in self._leaves() if isinstance(each, Held)}
        arrays = []
        for name, axes in held:
            chunks = (*self.blocks[-axes:], *self.arrays[name].shape[axes:])
            arrays.append(chunked_as(self.arrays[name], chunks))
        name, channels = f"blocks-{uuid.uuid4().hex}", meta.shape[len(self.blocks) :]
        tasks: dict[Any, Any] = {}
        steps = f"steps-{name}"
        work = partial(_make_in_task, replace(self, arrays={}), [each.name for each in held])
        tasks[steps] = DataNode(steps, work)
        for place, box in zip(np.ndindex(*map(len, self.blocks)), self.boxes(), strict=True):
            key = (name, *place, *[0] * len(channels))
            parts = (
                TaskRef((array.name, *place[-axes:], *[0] * (array.ndim - axes)))
                for array, (_, axes) in zip(arrays, held, strict=True)
            )
            tasks[key] = Task(key, _call, TaskRef(steps), box, *parts)
        graph = HighLevelGraph.from_collections(name, tasks, arrays)
        return da.Array(graph, name, (*self.blocks, *((n,) for n in channels)), meta=meta)  # type: ignore[no-untyped-call]


def of_array(array: Any, blocks: Chunks) -> Lazy:
    """A NumPy or Dask array, whose first axes are a grid with these blocks."""
    held, nothing = Held(uuid.uuid4().hex, len(blocks)), (slice(0, 0),) * len(blocks)
    like = array[nothing]
    if as_dask("", array) is not None:
        like = np.empty_like(array._meta, shape=like.shape)
    return Lazy(_as_it_is, like, blocks, blocks, (held,), {held.name: array})


def chunked_as(array: Any, chunks: Any) -> Any:
    import dask.array as da

    if not isinstance(array, da.Array):
        return da.from_array(array, chunks, asarray=False)  # type: ignore[no-untyped-call]
    # A peer-to-peer rechunk could not be run once for each pass.
    return array if array.chunks == chunks else array.rechunk(chunks, method="tasks")  # type: ignore[no-untyped-call]


def cut(shape: Index, sides: Index) -> Chunks:
    """The lengths of the parts along each axis, where all but the last have a given side."""
    parts = ((*[side] * (n // side), n % side) for n, side in zip(shape, sides, strict=True))
    return tuple(tuple(filter(None, lengths)) for lengths in parts)


def blocks_for(shape: Index, chunk: Index, cell_bytes: int, series: Sequence[int]) -> Chunks:
    """Whole chunks of a file, so that no two tasks write to one."""
    sides = list(chunk)
    while True:
        sides = list(map(min, sides, shape))
        size = math.prod(sides) * cell_bytes
        blocks = math.prod(-(-length // side) for length, side in zip(shape, sides, strict=True))
        short = [axis for axis, side in enumerate(sides) if side < shape[axis]]
        if not short or 2 * size > (BLOCK_BYTES if blocks <= USUAL_BLOCKS else LARGEST_BLOCK_BYTES):
            break
        sides[min(short, key=lambda axis: (axis in series, sides[axis]))] *= 2
    if blocks > MOST_BLOCKS:
        raise ValueError(f"its {shape_text(shape)} cells are more than one run can schedule")
    return cut(shape, tuple(sides))


def _as_it_is(part: Any) -> Any:
    return part


def _call(work: Callable[..., Any], *arguments: Any) -> Any:
    return work(*arguments)


def _make_in_task(lazy: Lazy, names: list[str], box: Box, *parts: Any) -> Any:
    last_box, known = vars(_last_read).pop("entry", (None, {}))
    known = (known if last_box == box else {}) | dict(zip(names, parts, strict=True))
    made = lazy._made(box, known, {})
    files = (each.name for each in lazy._leaves() if isinstance(each, Lazy))
    _last_read.entry = box, {name: known[name] for name in files}
    return made
