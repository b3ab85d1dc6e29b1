"""Holes in chunked arrays: speed, the size of the graph, peak memory and the size of summaries.

    python benchmarks/chunked.py [--parts speed workaround graph memory summaries]

Timed results are first compared with those of fill_voids. The memory part writes two compressed
stores in the temporary folder, and removes them.
"""

import argparse
import itertools
import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask.array as da
import fill_voids
import numpy as np
import zarr
from dask.callbacks import Callback
from dask.system import CPU_COUNT
from dask.utils import key_split
from timing import seconds

import floodplane as fp

WORKAROUND_LIMIT = 240  # seconds
TILE = 200

# Started by a small process, since a child's peak counts its parent's memory at the fork.
MEASURE_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def foam(side):
    """A solid with winding channels and closed pores, some ten cells across."""
    coarse = np.random.default_rng(0).random((side // 8 + 2,) * 3, np.float32)
    for axis in range(3):
        before, share = np.divmod(np.arange(side, dtype=np.float32) / 8, 1)
        share = share.reshape([-1 if other == axis else 1 for other in range(3)])
        low, high = (coarse.take(before.astype(int) + step, axis) for step in (0, 1))
        coarse = low + share * (high - low)
    return (coarse > 0.36).view(np.uint8)


def noise(side):
    """Background near the share at which it starts to percolate: the most tangled there is."""
    return (np.random.default_rng(0).random((side,) * 3, np.float32) > 0.31).view(np.uint8)


def timed(function, repeats):
    return min(seconds(function) for _ in range(repeats))


def in_chunks(cells):
    return da.from_array(cells, len(cells) // 4)


def time_ours(cells, expected):
    lazy = in_chunks(cells)
    np.testing.assert_array_equal(fp.fill_holes(lazy).compute(), expected)
    return timed(lambda: fp.fill_holes(lazy).compute(), 3)


def speed(options):
    cells = foam(options.side)
    ours = time_ours(cells, fill_voids.fill(cells))
    theirs = timed(lambda: fill_voids.fill(cells), 3)
    yield (
        f"Holes in {options.side}³, 64 chunks, against fill_voids in memory",
        f"{ours:.2f} s against {theirs:.2f} s: {theirs / ours:.1f}x",
    )


def time_dask_image(side, pipe):
    """Label the background, and fill each label that is not on the border."""
    from dask_image.ndmeasure import label

    cells = foam(side)
    lazy = in_chunks(cells)
    pipe.send("started")
    start = time.perf_counter()
    labels, _ = label(lazy == 0)
    faces = [da.take(labels, [0, -1], axis).ravel() for axis in range(3)]
    filled = ((lazy != 0) | ~da.isin(labels, da.unique(da.concatenate(faces)))).compute()
    taken = time.perf_counter() - start
    np.testing.assert_array_equal(filled, fill_voids.fill(cells))
    pipe.send(taken)


def workaround(options):
    cells = foam(options.side)
    ours = time_ours(cells, fill_voids.fill(cells))
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=time_dask_image, args=(options.side, sender))
    process.start()
    sender.close()
    receiver.recv()
    finished = receiver.poll(WORKAROUND_LIMIT + 10)  # it also checks its result
    theirs, over = (receiver.recv(), "") if finished else (WORKAROUND_LIMIT, "over ")
    process.kill()
    process.join()
    yield (
        f"Holes in {options.side}³, 64 chunks, against dask-image's labelling",
        f"{ours:.2f} s against {over}{theirs:.1f} s: {over}{theirs / ours:.0f}x",
    )


def graph(options):
    lazy = da.zeros((8192,) * 3, dtype=np.uint8, chunks=256)
    for connectivity in (6, 26):
        start = time.perf_counter()
        result = fp.fill_holes(lazy, connectivity=connectivity)
        taken, tasks = time.perf_counter() - start, len(result.dask.layers[result.name])
        del result
        yield (
            f"The graph for 32,768 chunks, {connectivity} neighbours",
            f"{taken:.1f} s, {tasks:,} tasks",
        )


def tiled(tile, region, side):
    """Part of a volume of whole tiles, with background beyond the last."""
    for axis, piece in enumerate(region):
        index = np.arange(piece.start, min(piece.stop, side))
        tile = tile.take(np.where(index < side // TILE * TILE, index % TILE, 0), axis)
    return tile


def memory(options):
    # Each tile has background all round it, so the volume's holes are just those of its tiles.
    side, tile = options.store_side, np.pad(foam(TILE - 2), 1)
    filled = fill_voids.fill(tile)
    regions = list(itertools.product([slice(i, i + 256) for i in range(0, side, 256)], repeat=3))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(CPU_COUNT) as pool:
        source, output = Path(folder, "in.zarr"), Path(folder, "out.zarr")
        store = zarr.create_array(source, shape=(side,) * 3, chunks=(256,) * 3, dtype=np.uint8)
        list(pool.map(lambda r: store.__setitem__(r, tiled(tile, r, side)), regions))
        command = [sys.executable, "-m", "floodplane", "holes", source, "-o", output, "--json"]
        start = time.perf_counter()
        printed = subprocess.check_output([sys.executable, "-c", MEASURE_PEAK, *command], text=True)
        taken = time.perf_counter() - start
        report, peak = printed.splitlines()
        assert json.loads(report)["cells"] == (filled != tile).sum() * (side // TILE) ** 3
        result = zarr.open_array(output, mode="r")
        assert all(pool.map(lambda r: (result[r] == tiled(filled, r, side)).all(), regions))
    peak_bytes = int(peak) * (1 if sys.platform == "darwin" else 1024)
    yield (
        f"`floodplane holes` on a {side}³ store ({side**3 / 1e9:.1f} GB), {CPU_COUNT} threads",
        f"{peak_bytes / 1e9:.2f} GB at the peak, {taken:.0f} s",
    )


def array_bytes(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return sum(map(array_bytes, value))
    return memoryview(value).nbytes if isinstance(value, np.ndarray | bytes) else 0


def stage_bytes(result):
    """The bytes of the arrays that each kind of task gives, and of the links among the seams'."""
    total = Counter()

    def record(key, value, *_):
        stage = key_split(key).removeprefix("floodplane-").partition("-")[0]
        total[stage] += array_bytes(value)
        if stage == "seams":
            total["links"] += array_bytes(value[0])

    with Callback(posttask=record):
        computed = result.compute(optimize_graph=False)
    return computed, total


def in_units(size):
    power = max(0, int(np.log10(size)) // 3)
    return f"{size / 1000**power:.3g} {['B', 'kB', 'MB', 'GB', 'TB'][power]}"


def summaries(options):
    side, chunk = options.side, options.side // 8
    face_cells = 6 * chunk**2 * 8**3
    for name, function, cells in (
        ("foam", fp.fill_holes, foam(side)),
        ("noise", fp.fill_holes, noise(side)),
        ("foam", fp.fill_label_holes, foam(side)),
    ):
        # With a wrap every chunk has six seams and no border, as inside a large volume.
        computed, total = stage_bytes(function(da.from_array(cells, chunk), wrap=(0, 1, 2)))
        np.testing.assert_array_equal(computed, function(cells, wrap=(0, 1, 2)))
        summary = total["summary"] / face_cells
        links = total["links"] / (face_cells / 2)  # half of a box's chunk faces are its own
        held = (total["merge"] + total["decision"]) / face_cells
        volume_faces, top_faces = 6 * 1e13 / 512, 6 * 1e13 ** (2 / 3)
        yield (
            f"`{function.__name__}` on {name}: bytes a face cell (summary, links, kept)",
            f"{summary:.3f}, {links:.3f}, {held:.3f}; for 10 TB in 512³ chunks "
            f"{in_units(summary * 6 * 512**2)} a summary, {in_units(links * top_faces)} "
            f"into the top merge, {in_units(held * volume_faces)} kept",
        )


PARTS = {part.__name__: part for part in (speed, workaround, graph, memory, summaries)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--side", type=int, default=512, help="of the array in memory")
    parser.add_argument("--store-side", type=int, default=2048, help="of the store on disk")
    options = parser.parse_args()
    print("| Measure | Result |\n|---|---|")
    for name in options.parts:
        for row in PARTS[name](options):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
