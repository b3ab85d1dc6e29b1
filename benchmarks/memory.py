"""Peak memory beyond the input and the result, each call in a fresh process. Linux only."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import table

SHAPE = (512, 512, 512)


def _resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _measure(call: str, path: str, seed: tuple[int, ...]) -> float:
    from scipy import ndimage
    from skimage import segmentation

    import floodplane as fp

    grid = np.load(path)
    job = {
        "`fill`": lambda: fp.fill(grid, seed, 2),
        "`fill_holes`": lambda: fp.fill_holes(grid),
        "`fill` in place": lambda: fp.fill(grid, seed, 2, out=grid),
        "`fill_holes` in place": lambda: fp.fill_holes(grid, out=grid),
        "scikit-image `flood_fill`": lambda: segmentation.flood_fill(grid, seed, 2, connectivity=1),
        "SciPy `binary_fill_holes`": lambda: ndimage.binary_fill_holes(grid),
    }[call]
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = _resident("VmRSS")
    result = job()
    return (_resident("VmHWM") - before - (0 if result is grid else result.nbytes)) / grid.size


def peak_memory() -> str:
    import workloads

    calls = ["`fill`", "`fill_holes`", "`fill` in place", "`fill_holes` in place"]
    calls += ["scikit-image `flood_fill`", "SciPy `binary_fill_holes`"]
    grids = {
        "blobs": lambda: workloads.blobs(SHAPE, 6),
        "noise, 50% walls": lambda: workloads.noise(SHAPE, 0.5),
        "noise, 68.8% walls (the threshold)": lambda: workloads.noise(SHAPE, 0.688),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "grid.npy")
        for name, make in grids.items():
            work = workloads.Workload(name, make(), 6)
            np.save(path, work.grid)
            commands = [
                [sys.executable, __file__, call, path, *map(str, work.seed)] for call in calls
            ]
            rows.append([name, *(f"{float(subprocess.check_output(c)):.2f}" for c in commands)])
    return table(["512x512x512, in bytes a cell", *calls], rows)


if __name__ == "__main__":
    print(_measure(sys.argv[1], sys.argv[2], tuple(map(int, sys.argv[3:]))))
