"""Holes and pieces on Dask: speed, the size of the graph, and the size of summaries."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import dask.array as da
import fill_voids
import numpy as np
import workloads
from dask.callbacks import Callback
from dask.utils import key_split
from dask_image.ndmeasure import label
from timing import duration, seconds, table
from workloads import Array

import floodplane as fp

SIDE = 512
SUMMARY_COLUMNS = "Summary", "Passed up", "Kept"


def _holes_by_dask_image(lazy: da.Array) -> da.Array:
    """Label the background, and fill each label that is not on the border."""
    labels, _ = label(lazy == 0)
    faces = [da.take(labels, [0, -1], axis).ravel() for axis in range(3)]
    return (lazy != 0) | ~da.isin(labels, da.unique(da.concatenate(faces)))


def _race(job: str, ours: Callable[[], Array], peer: str, theirs: Callable[[], Array]) -> list[str]:
    start = time.perf_counter()
    expected = theirs()
    other = time.perf_counter() - start
    found = ours()
    assert found.max() == expected.max()
    assert np.array_equal(fp.label(found), fp.label(expected))  # whatever their order
    own = min(seconds(ours) for _ in range(3))
    return [job, peer, duration(other), duration(own), f"{other / own:.1f}x"]


def _graphs() -> Iterator[list[object]]:
    lazy = da.zeros((8192,) * 3, dtype=np.uint8, chunks=256)
    for connectivity in (6, 26):
        start = time.perf_counter()
        result = fp.fill_holes(lazy, connectivity=connectivity)
        taken, tasks = time.perf_counter() - start, len(result.dask.layers[result.name])
        del result
        yield [f"{connectivity} neighbours", duration(taken), f"{tasks:,}"]


def speed() -> str:
    cells = workloads.foam(SIDE)
    lazy, pores = (da.from_array(each, SIDE // 4) for each in (cells, cells == 0))

    def holes() -> Array:
        return fp.fill_holes(lazy).compute()

    races = (
        ("`fill_holes`", holes, "fill_voids, in memory", lambda: fill_voids.fill(cells)),
        ("`fill_holes`", holes, "dask-image", lambda: _holes_by_dask_image(lazy).compute()),
        (
            "`label`",
            lambda: fp.label(pores).compute(),
            "dask-image",
            lambda: label(pores)[0].compute(),
        ),
    )
    header = f"{SIDE}³ in 64 chunks", "Peer", "Its time", "floodplane", "Speed-up"
    graphs = table(["The graph for 32,768 chunks", "Time to build", "Tasks"], _graphs())
    return f"{table(header, (_race(*race) for race in races))}\n\n{graphs}"


def array_bytes(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return sum(map(array_bytes, value))
    return memoryview(value).nbytes if isinstance(value, np.ndarray | bytes) else 0


def stage_bytes(result: da.Array) -> tuple[Array, Counter[str]]:
    """The bytes of the arrays that each kind of task gives, and of the links among the seams'."""
    total: Counter[str] = Counter()

    def record(key: Any, value: Any, *_: object) -> None:
        stage = key_split(key).removeprefix("floodplane-").partition("-")[0]
        total[stage] += array_bytes(value)
        if stage == "seams":
            total["links"] += array_bytes(value[0])

    with Callback(posttask=record):
        computed = result.compute(optimize_graph=False)
    return computed, total


def summaries() -> str:
    chunk, foam = SIDE // 8, workloads.foam(SIDE)
    face_cells, rows = 6 * chunk**2 * 8**3, []
    for name, function, cells in (
        ("Holes in foam", fp.fill_holes, foam),
        ("Label holes in foam", fp.fill_label_holes, foam),
        ("Holes in noise", fp.fill_holes, workloads.noise((SIDE,) * 3, 0.69)),
    ):
        # With a wrap every chunk has six seams and no border, as inside a large volume.
        computed, total = stage_bytes(function(da.from_array(cells, chunk), wrap=(0, 1, 2)))
        np.testing.assert_array_equal(computed, function(cells, wrap=(0, 1, 2)))
        summary = total["summary"] / face_cells
        links = total["links"] / (face_cells / 2)  # half of a box's chunk faces are its own
        kept = (total["merge"] + total["decision"]) / face_cells
        rows.append([name, *(f"{n:.2g}" for n in (summary, links, kept))])
    return table(["Job", *SUMMARY_COLUMNS], rows)
