"""Each operation on Dask arrays, from the call to the computed result, against it in memory."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
from workloads import Array

import floodplane as fp
from wide import Row
from wide._scenes import CALLS, REACH, SHAPES, SPECK, Scene, same_result, scene

Call = Callable[[Scene], Any]

CHUNKINGS = {
    "2048² in 4 chunks": ((2048, 2048), 1024),
    "1024² in 25 chunks": (SHAPES["1024²"], 205),
    "128³ in 8 chunks": (SHAPES["128³"], 64),
}

NEED_WHOLE_SLICES = {"`sieve`", "`watershed`", "`distance`", "`nearest`", "`path`"}

IN_CHUNKS: dict[str, Call] = {
    **{job: call for job, call in CALLS.items() if job not in NEED_WHOLE_SLICES},
    # No piece may be wider than a chunk, and the mask's blobs may be.
    "`split`": lambda s: fp.split(s.labels),
    "`extrema` with a height": lambda s: fp.extrema(s.surface, height=20),
    "`distance_transform` from one cell": lambda s: fp.distance_transform(s.markers != 1),
    "`expand_labels` without a limit": lambda s: fp.expand_labels(s.markers),
}

SLICES = 8
EACH_SLICE: dict[str, Any] = {"axes": (1, 2)}

IN_A_SERIES: dict[str, Call] = {
    "`fill_holes`": lambda s: fp.fill_holes(s.mask, **EACH_SLICE),
    "`label`": lambda s: fp.label(s.mask, **EACH_SLICE),
    "`measure`": lambda s: fp.measure(s.mask, **EACH_SLICE),
    "`sieve`": lambda s: fp.sieve(s.labels, SPECK, **EACH_SLICE),
    "`fill_depressions`": lambda s: fp.fill_depressions(s.surface, **EACH_SLICE),
    "`extrema`": lambda s: fp.extrema(s.surface, **EACH_SLICE),
    "`watershed`": lambda s: fp.watershed(s.surface, s.markers, **EACH_SLICE),
    "`split`": lambda s: fp.split(s.mask, **EACH_SLICE),
    "`expand_labels`": lambda s: fp.expand_labels(s.labels, REACH, **EACH_SLICE),
    "`distance`": lambda s: fp.distance(s.mask, fp.Border(), high=0, **EACH_SLICE),
    "`nearest`": lambda s: fp.nearest(s.surface, s.markers, low=0, **EACH_SLICE),
}


def computed(call: Call, lazy: Scene) -> Any:
    result = call(lazy)
    return result.compute() if isinstance(result, da.Array) else result


def agree(ours: Any, theirs: Any) -> bool:
    """Pieces in chunks are numbered in another order."""
    if isinstance(ours, fp.Table) and "cells" in ours:
        return same_result(np.sort(ours["cells"]), np.sort(theirs["cells"]))
    return same_result(ours, theirs) or same_result(fp.label(ours), fp.label(theirs))


def rows_of(calls: dict[str, Call], name: str, plain: Scene, chunks: object) -> Iterator[Row]:
    lazy = plain.converted(lambda _, array: da.from_array(array, chunks))
    for job, call in calls.items():
        ours, theirs = partial(computed, call, lazy), partial(call, plain)
        yield Row(f"{job} on Dask, {name}", "in memory", ours, theirs, False, agree)


def series(_: str, array: Array) -> Array:
    return np.stack([np.roll(array, 100 * step, 1) for step in range(SLICES)])


def rows(folder: Path) -> Iterator[Row]:
    for name, (shape, side) in CHUNKINGS.items():
        yield from rows_of(IN_CHUNKS, name, scene(shape), side)
    name, slices = f"{SLICES} whole slices of 1024²", scene(SHAPES["1024²"]).converted(series)
    yield from rows_of(IN_A_SERIES, name, slices, (1, -1, -1))
