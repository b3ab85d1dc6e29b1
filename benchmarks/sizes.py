"""`fill` and `fill_holes` against OpenCV at the sizes of most masks and tiles."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import peers
import skimage.data
import tifffile
import workloads
from matplotlib.figure import Figure
from timing import duration, in_turns, table
from workloads import Array, Workload

import floodplane as fp

SIDES = (32, 64, 128, 256, 512, 1024, 2048)


def _nuclei() -> Array:
    path = workloads.data_file("labels/dsb2018_nuclei_mask2d.tif")
    return (tifffile.imread(path) > 0 if path else skimage.data.coins() > 110).view(np.uint8)


def _masks(side: int) -> Iterator[Workload]:
    """Cut from the middle, or mirrored into tiles, so that the features keep their size."""
    sources = {
        "nuclei": _nuclei(),
        "blobs": workloads.blobs((2048, 2048), 8),
        "page": workloads.page(),
    }
    for name, source in sources.items():
        top, left = (max(0, length - side) // 2 for length in source.shape)
        yield Workload(name, workloads.tiled(source[top:, left:], (side, side)), 4)


def times(side: int) -> dict[str, list[list[float]]]:
    """For each function, OpenCV's time and floodplane's on each mask."""
    found: dict[str, list[list[float]]] = {"fill": [], "fill_holes": []}
    for work in _masks(side):
        for name, ours, rivals in (
            ("fill", partial(fp.fill, work.grid, work.seed, peers.PAINT), peers.fillers(work)),
            ("fill_holes", partial(fp.fill_holes, work.grid), peers.hole_fillers(work)),
        ):
            theirs = rivals["cv2.floodFill"]
            assert np.array_equal(ours(), theirs()), f"wrong result on {work.name}"
            found[name].append(in_turns(theirs, ours, repeats=max(1, 2**20 // side**2 // 4)))
    return found


def speed_up(pairs: list[list[float]]) -> float:
    return statistics.geometric_mean(theirs / ours for theirs, ours in pairs)


def _draw(measured: dict[int, dict[str, list[list[float]]]], path: Path) -> None:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, color, rise in (("fill", "#2a78b5", -14), ("fill_holes", "#d9622b", 6)):
        ratios = [speed_up(by_name[name]) for by_name in measured.values()]
        axes.plot(list(map(str, measured)), ratios, "o-", color=color, label=name)
        for place, ratio in enumerate(ratios):
            style = {"textcoords": "offset points", "ha": "center", "color": color}
            axes.annotate(f"{ratio:.1f}x", (place, ratio), (0, rise), **style)
    axes.axhline(1, color="grey", linestyle=":")
    axes.set(xlabel="cells along a side", ylabel="times as fast as OpenCV")
    axes.margins(y=0.15)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def ladder(chart: Path) -> str:
    measured, rows = {side: times(side) for side in SIDES}, []
    _draw(measured, chart)
    for name in ("fill", "fill_holes"):
        columns = [by_name[name] for by_name in measured.values()]
        typical = (statistics.geometric_mean(ours for _, ours in pairs) for pairs in columns)
        rows.append([f"`{name}`, time", *map(duration, typical)])
        rows.append(["speed-up", *(f"**{speed_up(pairs):.1f}x**" for pairs in columns)])
        rows.append(["the least", *(f"{min(a / b for a, b in pairs):.1f}x" for pairs in columns)])
    return table(["Side", *map(str, measured)], rows)
