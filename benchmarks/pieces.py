"""Pieces: labelling, measuring and cleaning, against OpenCV, cc3d, GDAL and dask-image.

    python benchmarks/pieces.py [--parts speed sieve memory chunked store] [--only TEXT]

Results are compared before they are timed. The real files need FLOODPLANE_TEST_DATA. The store
part writes two compressed stores in the temporary folder, and removes them.
"""

import argparse
import itertools
import json
import multiprocessing
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import cc3d
import chunked
import cv2
import nibabel
import numpy as np
import rasterio
import rasterio.features
import workloads
import zarr
from timing import duration, in_turns, seconds, table

import floodplane as fp

SPECK = 20  # cells
JOBS = {
    "label": fp.label,
    "keep_largest": fp.keep_largest,
    "remove_small": partial(fp.remove_small, max_size=SPECK),
    "measure": fp.measure,
}


def volume(name, zoom=1):
    cells = np.asarray(nibabel.load(workloads.data_file(name)).dataobj)
    return np.kron(cells, np.ones((zoom,) * 3, cells.dtype))


REAL = {
    "brain mask": lambda: volume("medical/mni152_t1.nii.gz") > 100,
    "organ labels": lambda: volume("labels/organs.nii.gz", 3),
    "atlas labels": lambda: volume("labels/AllenAtlas.nii.gz"),
}
MADE = {
    "scanned page": lambda: workloads.workload("scanned page").grid > 0,
    "blobs": lambda: workloads.blobs((4096, 4075), 24) > 0,
    "noise": lambda: workloads.noise((4096, 4096), 0.5) > 0,
    "3-D blobs": lambda: workloads.blobs((256, 256, 250), 6) > 0,
    "3-D noise": lambda: workloads.noise((256, 256, 256), 0.3) > 0,
}


def images(options):
    makers = (REAL if workloads.data_file("") else {}) | MADE
    return ((name, make()) for name, make in makers.items() if options.only in name)


def by_cc3d(image, neighbors):
    """For labels, `largest_k` does less than we do: it keeps one piece in all."""
    options = {"connectivity": neighbors, "binary_image": image.dtype == bool}
    label = partial(cc3d.connected_components, image, **options)
    return {
        "label": label,
        "keep_largest": lambda: cc3d.largest_k(image, 1, **options),
        "remove_small": lambda: cc3d.dust(image, SPECK + 1, **options),
        "measure": lambda: cc3d.statistics(label(), no_slice_conversion=True),
    }


def by_opencv(image, neighbors):
    """It gets Fortran order transposed, which spares it a copy."""
    pixels = (image if image.flags.c_contiguous else image.T).view(np.uint8)
    measure = partial(cv2.connectedComponentsWithStats, pixels, connectivity=neighbors)

    def keep_largest():
        _, labels, stats, _ = measure()
        return labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()

    def remove_small():
        _, labels, stats, _ = measure()
        return np.append(False, stats[1:, cv2.CC_STAT_AREA] > SPECK).take(labels)

    label = partial(cv2.connectedComponents, pixels, connectivity=neighbors)
    return dict(zip(JOBS, (label, keep_largest, remove_small, measure), strict=True))


def check(image, neighbors):
    ours = {name: job(image, connectivity=neighbors) for name, job in JOBS.items()}
    theirs = {name: job() for name, job in by_cc3d(image, neighbors).items()}
    assert np.array_equal(ours["label"], fp.label(theirs["label"], connectivity=neighbors))
    assert np.array_equal(ours["remove_small"], theirs["remove_small"])
    sizes = theirs["measure"]["voxel_counts"][1:]
    assert np.array_equal(np.sort(ours["measure"]["cells"]), np.sort(sizes))
    assert ours["keep_largest"][theirs["keep_largest"] > 0].all()


def speed(options):
    rows, ratios = [], []
    for name, cells in images(options):
        for order, neighbors in itertools.product("CF", (4, 8) if cells.ndim == 2 else (6, 26)):
            image = cells.copy(order)
            check(image, neighbors)
            peers = [peer(image, neighbors) for peer in (by_cc3d, by_opencv)[: 4 - image.ndim]]
            times = [
                in_turns(
                    partial(ours, image, connectivity=neighbors),
                    *(peer[job] for peer in peers),
                    rounds=options.rounds,
                )
                for job, ours in JOBS.items()
            ]
            ratios.append([min(theirs) / ours for ours, *theirs in times])
            shown = (f"{duration(t[0])}, {r:.1f}x" for t, r in zip(times, ratios[-1], strict=True))
            rows.append([f"{name}, {image.size / 1e6:.0f}M", order, neighbors, *shown])
    for name, summary in (("Geometric mean", geometric_mean), ("Worst", min)):
        shown = (f"**{summary(column):.1f}x**" for column in zip(*ratios, strict=True))
        rows.append([f"**{name}**", "", "", *shown])
    return table(["Image and cells", "Order", "Neighbours", *(f"`{job}`" for job in JOBS)], rows)


def sieve(options):
    maps = {"noise in 4 classes": np.random.default_rng(0).integers(0, 4, (3000, 3000), np.uint8)}
    if path := workloads.data_file("landcover/nlcd.tif"):
        with rasterio.open(path) as file:
            maps["land cover, 3 by 3 times"] = np.tile(file.read(1), (3, 3))
    rows = []
    for (name, classes), neighbors in itertools.product(maps.items(), (4, 8)):
        ours = partial(fp.sieve, classes, 9, connectivity=neighbors)
        theirs = partial(rasterio.features.sieve, classes, 10, connectivity=neighbors)
        differ = (ours() != theirs()).mean()
        own, other = in_turns(ours, theirs, rounds=options.rounds)
        times = duration(own), duration(other), f"{other / own:.1f}x"
        rows.append([name, neighbors, *times, f"{differ:.3%}"])
    return table(["Map", "Neighbours", "`sieve`", "GDAL", "Speed-up", "Ties that differ"], rows)


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def bytes_a_cell(job, path):
    image = np.load(path)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, result = peak_bytes(), JOBS[job](image)
    arrays = result.values() if job == "measure" else [result]
    return max(peak_bytes() - before - sum(array.nbytes for array in arrays), 0) / image.size


def peak_memory(options):
    rows, context = [], multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, context.Pool(1, maxtasksperchild=1) as fresh:
        for name, cells in images(options):
            np.save(path := Path(folder, "cells.npy"), cells)
            rows.append([name, *(f"{fresh.apply(bytes_a_cell, (j, path)):.2f}" for j in JOBS)])
    return table(["Bytes a cell, beyond input and result", *(f"`{job}`" for job in JOBS)], rows)


def in_chunks(options):
    from dask_image.ndmeasure import label

    cells = chunked.foam(options.side) == 0
    lazy, expected = chunked.in_chunks(cells), fp.label(cells)
    start = time.perf_counter()
    labels = label(lazy)[0].compute()
    theirs = time.perf_counter() - start
    for found in (labels, fp.label(lazy).compute()):
        assert found.max() == expected.max()
        assert np.array_equal(fp.label(found), expected)
    ours = min(seconds(lambda: fp.label(lazy).compute()) for _ in range(3))
    row = duration(ours), duration(theirs), f"{theirs / ours:.0f}x"
    return table([f"`label` on {options.side}³ in 64 chunks", "dask-image", "Speed-up"], [row])


def store(options):
    # Each tile has background all round it, so the volume's pieces are just those of its tiles.
    side, tile = options.store_side, np.pad(1 - chunked.foam(chunked.TILE - 2), 1)
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.zarr"), Path(folder, "out.zarr")
        cells = zarr.create_array(source, shape=(side,) * 3, chunks=(256,) * 3, dtype=np.uint8)
        for box in itertools.product([slice(i, i + 256) for i in range(0, side, 256)], repeat=3):
            cells[box] = chunked.tiled(tile, box, side)
        command = [sys.executable, "-m", "floodplane", "label", source, "-o", output, "--json"]
        start = time.perf_counter()
        printed = subprocess.check_output([sys.executable, "-c", chunked.MEASURE_PEAK, *command])
        taken = time.perf_counter() - start
    report, peak = printed.splitlines()
    pieces = json.loads(report)["pieces"]
    assert (
        pieces == cc3d.connected_components(tile, connectivity=6).max() * (side // len(tile)) ** 3
    )
    gigabytes = int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e9
    row = f"{pieces:,} pieces", f"{gigabytes:.2f} GB", duration(taken)
    return table([f"`floodplane label` on a {side}³ store", "Peak memory", "Time"], [row])


PARTS = {
    "speed": speed,
    "sieve": sieve,
    "memory": peak_memory,
    "chunked": in_chunks,
    "store": store,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--only", default="", help="the images with this in their names")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--side", type=int, default=512, help="of the array in chunks")
    parser.add_argument("--store-side", type=int, default=2048, help="of the store on disk")
    options = parser.parse_args()
    for name in options.parts:
        print(PARTS[name](options), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
