"""The command line on large files and on many, each run in a process of its own."""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import cc3d
import fill_voids
import numpy as np
import rasterio
import workloads
import zarr
from PIL import Image
from timing import duration, in_turns, table
from workloads import Array

from floodplane._io.opening import LARGEST_LOADED

STORE_SIDE, CHUNK, TILE = 2048, 256, 200
MAP_SIDE = 16384

# Started by a small process, since a child's peak counts its parent's memory at the fork.
MEASURE_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
MAIN = """
from floodplane._cli import main
from floodplane._io import opening
opening.LARGEST_LOADED = {}
raise SystemExit(main())
"""


class Run(NamedTuple):
    report: dict[str, Any]
    peak: int
    seconds: float

    def row(self, job: str) -> list[str]:
        return [job, f"{self.peak / 1e6:,.0f} MB", duration(self.seconds)]


def run(*words: str | Path, largest_loaded: int = LARGEST_LOADED) -> Run:
    command = [sys.executable, "-c", MAIN.format(largest_loaded), *words, "--json"]
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", MEASURE_PEAK, *command], text=True)
    *_, report, peak = printed.splitlines()
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(json.loads(report), int(peak) * unit, time.perf_counter() - start)


def _tiled(tile: Array, box: tuple[slice, ...]) -> Array:
    """Part of a volume of whole tiles, with background beyond the last."""
    for axis, span in enumerate(box):
        index = np.arange(span.start, span.stop)
        tile = tile.take(np.where(index < STORE_SIDE // TILE * TILE, index % TILE, 0), axis)
    return tile


def _each_chunk(work: Callable[[tuple[slice, ...]], object]) -> list[object]:
    spans = [slice(start, start + CHUNK) for start in range(0, STORE_SIDE, CHUNK)]
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, itertools.product(spans, repeat=3)))


def _large_store(source: Path, output: Path) -> Iterator[list[str]]:
    def save(tile: Array) -> None:
        shape, chunks = (STORE_SIDE,) * 3, (CHUNK,) * 3
        store = zarr.create_array(source, shape=shape, chunks=chunks, dtype="u1", overwrite=True)
        _each_chunk(lambda box: store.__setitem__(box, _tiled(tile, box)))

    # Each tile has background all round it, so the volume's holes and pieces are its tiles'.
    foam, what = workloads.foam(TILE - 2), f"on a {STORE_SIDE}³ store of foam"
    save(tile := np.pad(foam, 1))
    yield run("holes", source, "-o", output).row(f"`holes` {what}")
    result, filled = zarr.open_array(output, mode="r"), fill_voids.fill(tile)
    assert all(_each_chunk(lambda box: (result[box] == _tiled(filled, box)).all()))

    save(tile := np.pad(1 - foam, 1))
    done = run("label", source, "-o", output)
    pieces = cc3d.connected_components(tile, connectivity=6).max() * (STORE_SIDE // TILE) ** 3
    assert done.report["pieces"] == pieces
    yield done.row(f"`label` {what}, {pieces:,} pieces")


def _vast_store(source: Path, output: Path) -> Iterator[list[str]]:
    store = zarr.create_array(source, shape=(20000,) * 3, chunks=(128,) * 3, dtype="u1")
    store[(slice(6390, 6410),) * 3] = 1
    done = run("flood", source, "-o", output, "--at", "6400,6400,6400")
    assert done.report["cells"] == 8000
    yield done.row("`flood` of 8,000 cells in a 20000³ store")


def _noisy_slices(source: Path, output: Path) -> Iterator[list[str]]:
    rng, plane = np.random.default_rng(0), (1024, 1024)
    store = zarr.create_array(source, shape=(0, *plane), chunks=(1, *plane), dtype="u1")
    for slices in (250, 2500):
        while store.shape[0] < slices:
            store.append((rng.random((50, *plane), np.float32) > 0.31).view(np.uint8))
        job = f"`holes` on {slices:,} slices of noise, 1024x1024, one to a chunk"
        yield run("holes", source, "-o", output).row(job)


def _large_map(source: Path, output: Path) -> Iterator[list[str]]:
    source, output = source.with_suffix(".tif"), output.with_suffix(".tif")
    heights = workloads.tiled(workloads.terrain(4096), (MAP_SIDE, MAP_SIDE))
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 4e5, 0, -10, 5e6)}
    shape = {"width": MAP_SIDE, "height": MAP_SIDE, "count": 1, "dtype": heights.dtype}
    with rasterio.open(source, "w", tiled=True, **place, **shape) as file:
        file.write(heights, 1)
    streamed = run("depressions", source, "-o", output)
    loaded = run("depressions", source, "-o", output, largest_loaded=heights.nbytes)
    assert streamed.report["cells"] == loaded.report["cells"]
    yield streamed.row("`depressions` on a 1 GiB float32 GeoTIFF")
    yield loaded.row("the same, if it is loaded whole")


def large_files() -> str:
    rows = []
    for case in (_large_store, _vast_store, _noisy_slices, _large_map):
        with tempfile.TemporaryDirectory() as folder:
            rows += case(Path(folder, "in.zarr"), Path(folder, "out.zarr"))
    return table(["Command", "Peak memory", "Time"], rows)


def many_files() -> list[float]:
    """The times of one run on 200 small PNGs, and of one on a single one."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{n}.png") for n in range(200)]
        masks = workloads.blobs((200 * 256, 256), 8).reshape(200, 256, 256)
        for path, mask in zip(paths, masks, strict=True):
            Image.fromarray(mask * 255).save(path)

        def holes(sources: list[Path]) -> Callable[[], object]:
            words = ["holes", *sources, "--output-dir", Path(folder, "out")]
            command = [sys.executable, "-m", "floodplane", *words]
            return lambda: subprocess.run(command, check=True, capture_output=True)

        return in_turns(holes(paths), holes(paths[:1]), rounds=5)
