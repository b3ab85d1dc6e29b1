"""The other jobs against their peers, and the costs that are compared with floodplane's own."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import commands
import cv2
import fastmorph
import leptonica
import nibabel
import numpy as np
import peers
import regions
import workloads
from timing import duration, in_turns, table
from workloads import Array

import floodplane as fp


def _row(job: str, peer: str, theirs: float, ours: float) -> list[str]:
    return [job, peer, duration(theirs), duration(ours), f"{theirs / ours:.1f}x"]


def _tolerance_fill(image: Array, tolerance: float, compare: str) -> str:
    value = (255, 0, 255) if image.ndim == 3 else 255
    options = {"tolerance": tolerance, "compare": compare}
    options["channel_axis"] = -1 if image.ndim == 3 else None
    # The seed of the largest region among a few, so that there is real work to do.
    seeds = [(row, column) for row in range(100, 2000, 400) for column in range(100, 2000, 400)]
    share, seed = max((fp.flood(image, seed, **options).mean(), seed) for seed in seeds)
    limits = (tolerance,) * 3
    flags = 4 | (cv2.FLOODFILL_FIXED_RANGE if compare == "seed" else 0)

    def theirs() -> Array:
        return cv2.floodFill(image.copy(), None, seed[::-1], value, limits, limits, flags)[1]

    ours = partial(fp.fill, image, seed, value, **options)
    assert np.array_equal(ours(), theirs()), f"wrong result with {options}"
    other, own = in_turns(theirs, ours)
    return f"{other / own:.1f}x, {share:.0%} filled"


def _scanned_page() -> Iterator[list[str]]:
    work = workloads.Workload("page", workloads.page(), 4)
    for name, ours, rivals in (
        ("fill", partial(fp.fill, work.grid, work.seed, peers.PAINT), peers.fillers(work)),
        ("fill_holes", partial(fp.fill_holes, work.grid), peers.hole_fillers(work)),
    ):
        theirs = rivals["cv2.floodFill"]
        assert np.array_equal(ours(), theirs()), "wrong result on the page"
        yield _row(f"`{name}`, one scanned page", "cv2.floodFill", *in_turns(theirs, ours))
    if leptonica.LIBRARY:
        packed = leptonica.Page(work.grid)
        assert np.array_equal(ours(), work.grid | packed.holes(unpacked=True))
        yield _row("the same", "Leptonica, on packed bits", *in_turns(packed.holes, ours))


def _photographs() -> str:
    color = workloads.photograph()
    grey = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
    images = {"Grey": grey, "RGB": color, "float32": grey.astype(np.float32)}
    rules = {
        "90 from the seed": (90, "seed"),
        "40 from the seed": (40, "seed"),
        "12 from the neighbour": (12, "neighbor"),
        "4 from the neighbour": (4, "neighbor"),
    }
    rows = (
        [name, *(_tolerance_fill(image, *rule) for rule in rules.values())]
        for name, image in images.items()
    )
    return table(["Photograph, over `cv2.floodFill`", *rules], rows)


def _label_holes() -> Iterator[list[str]]:
    if (path := workloads.data_file("labels/AllenAtlas.nii.gz")) is None:
        return
    atlas = np.asarray(nibabel.load(path).dataobj)
    rivals = {
        "fastmorph.fill_holes": lambda: fastmorph.fill_holes(atlas, remove_enclosed=True),
        "fastmorph.fill_holes_v2": lambda: fastmorph.fill_holes_v2(atlas)[0],
    }
    # fastmorph also paints over enclosed labels, so only the cells that we fill can be compared.
    result = fp.fill_label_holes(atlas)
    changed = result != atlas
    assert changed.any()
    assert rivals["fastmorph.fill_holes"]()[changed].all(), "wrong result on the atlas"
    *theirs, ours = in_turns(*rivals.values(), partial(fp.fill_label_holes, atlas), rounds=3)
    best, peer = min(zip(theirs, rivals, strict=True))
    yield _row("`fill_label_holes`, Allen atlas", peer, best, ours)


def _small_fills() -> Iterator[list[str]]:
    grids = {"all open": np.zeros((50, 50), np.uint8), "20% walls": workloads.noise((50, 50), 0.2)}
    for name, grid in grids.items():
        seed = workloads.Workload(name, grid, 4).seed

        def theirs(grid: Array = grid, point: tuple[int, ...] = seed[::-1]) -> Array:
            return cv2.floodFill(grid.copy(), None, point, 2)[1]

        def ours(grid: Array = grid, seed: tuple[int, ...] = seed) -> Array:
            return fp.fill(grid, seed, 2)

        assert np.array_equal(ours(), theirs())
        yield _row(f"50x50 `fill`, {name}", "cv2.floodFill", *in_turns(theirs, ours, repeats=2000))


def other_jobs() -> str:
    rows = [*_scanned_page(), *_label_holes(), *_small_fills()]
    header = "Job", "Fastest peer", "Its time", "floodplane", "Speed-up"
    return f"{table(header, rows)}\n\n{_photographs()}"


def _patch_filler(side: int) -> partial[Array]:
    grid = np.ones((side, side), np.uint8)
    grid[240:270, 240:270] = 0
    assert np.count_nonzero(fp.fill(grid, (250, 250), 2, high=0) == 2) == 900
    return partial(fp.fill, grid, (250, 250), 0, out=grid)


def _import_times() -> list[float]:
    code = (
        "from time import perf_counter as now; start = now(); import numpy; middle = now(); "
        "from floodplane import fill; print(now() - middle, middle - start)"
    )
    return list(map(float, subprocess.check_output([sys.executable, "-c", code]).split()))


def own_costs() -> str:
    rows = []

    def add(job: str, yardstick: str, times: list[float]) -> None:
        rows.append(
            [job, duration(times[0]), yardstick, duration(times[1]), f"{times[0] / times[1]:.2f}"]
        )

    patches = in_turns(_patch_filler(16384), _patch_filler(512), repeats=1000)
    add("30x30 cells in place, in 16384x16384", "in 512x512", patches)

    for row in regions.costs():
        add(*row)

    volume = workloads.workload("3-D blobs")
    orders = np.asfortranarray(volume.grid), volume.grid
    for name, job in {
        "fill": partial(fp.fill, seeds=volume.seed, value=2),
        "fill_holes": fp.fill_holes,
    }.items():
        assert np.array_equal(*map(job, orders))
        times = in_turns(*(partial(job, grid) for grid in orders), rounds=41)
        add(f"`{name}` on 3-D blobs in Fortran order", "in C order", times)

    imports = [_import_times() for _ in range(21)]
    add("Importing `fill`, after NumPy", "`import numpy`", list(np.median(imports, axis=0)))
    board = Path(__file__).resolve().parent.parent / "examples" / "board.txt"
    lines = (
        [Path(sys.executable).with_name("floodplane"), "capture", board],
        [sys.executable, "-c", "import numpy"],
    )
    processes = [partial(subprocess.run, line, check=True, capture_output=True) for line in lines]
    add("`floodplane capture` on a small board", '`python -c "import numpy"`', in_turns(*processes))
    add("`floodplane holes` on 200 PNGs of 256x256", "on one", commands.many_files())
    return table(["Job", "Time", "Compared with", "Time", "Ratio"], rows)
