"""Peak memory beyond the input and the result, each call in a fresh process. Linux only."""

import multiprocessing
import re
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pieces
import workloads
from scipy import ndimage
from skimage import segmentation
from timing import table
from workloads import Array

import floodplane as fp

SHAPE = (512, 512, 512)

Call = Callable[[Array], Any]


def _resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _measure(call: Call, path: Path) -> float:
    return bytes_a_cell(call, np.load(path))


def bytes_a_cell(call: Call, grid: Array) -> float:
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, result = _resident("VmRSS"), call(grid)
    arrays = result.values() if isinstance(result, dict) else [result]
    made = sum(array.nbytes for array in arrays if array is not grid)
    return max(_resident("VmHWM") - before - made, 0) / grid.size


def _row(name: str, grid: Array, calls: Mapping[str, Call]) -> list[str]:
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, context.Pool(1, maxtasksperchild=1) as fresh:
        np.save(path := Path(folder, "grid.npy"), grid)
        return [name, *(f"{fresh.apply(_measure, (call, path)):.2f}" for call in calls.values())]


def _in_place(call: Callable[..., Array], grid: Array) -> Array:
    return call(grid, out=grid)


def _fills(seed: tuple[int, ...]) -> dict[str, Call]:
    fill = partial(fp.fill, seeds=seed, value=2)
    theirs = partial(segmentation.flood_fill, seed_point=seed, new_value=2, connectivity=1)
    return {
        "`fill`": fill,
        "`fill_holes`": fp.fill_holes,
        "`fill` in place": partial(_in_place, fill),
        "`fill_holes` in place": partial(_in_place, fp.fill_holes),
        "scikit-image `flood_fill`": theirs,
        "SciPy `binary_fill_holes`": ndimage.binary_fill_holes,
    }


def peak_memory() -> str:
    grids = {
        "blobs": lambda: workloads.blobs(SHAPE, 6),
        "noise, 50% walls": lambda: workloads.noise(SHAPE, 0.5),
        "noise, 68.8% walls (the threshold)": lambda: workloads.noise(SHAPE, 0.688),
    }
    works = (workloads.Workload(name, make(), 6) for name, make in grids.items())
    rows = [_row(work.name, work.grid, _fills(work.seed)) for work in works]
    fills = table(["512x512x512", *_fills(())], rows)
    rows = [_row(name, cells, pieces.JOBS) for name, cells in pieces.images()]
    return f"{fills}\n\n{table(['Image', *(f'`{job}`' for job in pieces.JOBS)], rows)}"
