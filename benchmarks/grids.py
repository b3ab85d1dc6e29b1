"""`fill` and `fill_holes` against the fastest peer on each workload, and how they grow."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
import peers
import tifffile
import workloads
from timing import duration, in_turns, seconds, table
from workloads import Array, Workload

import floodplane as fp

# After one run of every peer, this many of the fastest go on to be timed properly.
FINALISTS = 2


def _fill(work: Workload, workers: int | None = None) -> Array:
    return fp.fill(
        work.grid, work.seed, peers.PAINT, connectivity=work.connectivity, workers=workers
    )


def _fill_holes(work: Workload, workers: int | None = None) -> Array:
    return fp.fill_holes(work.grid, connectivity=work.connectivity, workers=workers)


OPERATIONS = {"fill": (_fill, peers.fillers), "fill_holes": (_fill_holes, peers.hole_fillers)}


@dataclass
class Race:
    workload: str
    peer: str
    theirs: float
    ours: float
    one_thread: float


def _race(work: Workload, ours: Callable[..., Array], rivals: dict[str, peers.Call]) -> Race:
    result = ours(work)
    assert np.array_equal(result, rivals["SciPy label"]()), f"wrong result on {work.name}"
    assert np.array_equal(result, ours(work, workers=1)), f"wrong result on {work.name}"
    for name, call in rivals.items():
        if wrong := np.count_nonzero(call() != result):
            print(f"note: {name} differs from SciPy and floodplane in {wrong} cells of {work.name}")
    finalists = sorted(rivals, key=lambda name: seconds(rivals[name]))[:FINALISTS]
    # A peer runs before each of ours, so that neither finds the caches as it left them.
    first, both, second, one_thread = in_turns(
        rivals[finalists[0]],
        partial(ours, work),
        rivals[finalists[1]],
        partial(ours, work, workers=1),
    )
    theirs, peer = min(zip((first, second), finalists, strict=True))
    return Race(work.name, peer, theirs, both, one_thread)


def _columns(races: list[Race]) -> list[list[str]]:
    """One operation's part of each row, and of the last, which has the means."""
    ratios = [(race.theirs / race.ours, race.theirs / race.one_thread) for race in races]
    rows = [
        [duration(race.ours), f"{both:.1f}x {race.peer}", f"{alone:.1f}x"]
        for race, (both, alone) in zip(races, ratios, strict=True)
    ]
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    return [*rows, ["", *(f"**{mean:.1f}x**" for mean in means)]]


def _draw(races: dict[str, list[Race]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4.4), layout="constrained")
    for axes, (name, results) in zip(
        figure.subplots(1, 2, sharey=True), races.items(), strict=True
    ):
        ratios = [race.theirs / race.ours for race in results]
        bars = axes.barh([race.workload for race in results], ratios, color="#2a78b5", height=0.65)
        axes.bar_label(bars, fmt="%.1fx", padding=3)
        axes.set(xscale="log", xlim=(1, 2 * max(ratios)), ylim=(len(ratios) - 0.5, -0.5))
        axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
        axes.set_xlabel("times as fast as the fastest peer")
        axes.set_title(f"{name}: geometric mean {statistics.geometric_mean(ratios):.1f}x")
        axes.spines[["top", "right"]].set_visible(False)
        axes.minorticks_off()
    figure.savefig(path, dpi=100)


def speed(chart: Path) -> str:
    races: dict[str, list[Race]] = {name: [] for name in OPERATIONS}
    for work in map(workloads.workload, workloads.NAMES):
        for name, (ours, rivals) in OPERATIONS.items():
            races[name].append(_race(work, ours, rivals(work)))
    _draw(races, chart)
    titles = "Over the fastest peer", "On one thread"
    header = [title for name in races for title in (f"`{name}`", *titles)]
    rows = zip(
        [*workloads.NAMES, "**Geometric mean**"], *map(_columns, races.values()), strict=True
    )
    return table(["Workload", *header], ([name, *fill, *holes] for name, fill, holes in rows))


def volumes() -> str:
    grids = {"3-D blobs": workloads.workload("3-D blobs").grid}
    if path := workloads.data_file("medical/mni152_t1.nii.gz"):
        grids["Brain"] = np.ascontiguousarray(nibabel.load(path).dataobj) > 100
        grids["Electrode"] = tifffile.imread(workloads.data_file("microscopy/electrode.tif")) > 0
    rows, ratios = [], []
    for name, grid in grids.items():
        work = Workload(name, grid.view(np.uint8), 6)
        assert np.array_equal(_fill_holes(work), peers.hole_fillers(work)["SciPy label"]())
        jobs = partial(_fill, work), partial(_fill_holes, work), work.grid.copy
        *ours, copy = in_turns(*jobs, rounds=31)
        ratios += [time / copy for time in ours]
        rows.append([name, *(f"{duration(time)}, {time / copy:.1f} copies" for time in ours)])
    rows.append(["**Geometric mean**", f"**{statistics.geometric_mean(ratios):.1f} copies**", ""])
    return table(["Volume", "`fill`", "`fill_holes`"], rows)


def growth() -> str:
    jobs = {"fill": _fill, "fill_holes": _fill_holes, "copy()": lambda work: work.grid.copy()}
    factors: dict[str, list[float]] = {name: [] for name in jobs}
    for kind in workloads.NAMES:
        small, large = (workloads.workload(kind, scale * workloads.CELLS) for scale in (1, 10))
        for name, job in jobs.items():
            before, after = in_turns(partial(job, small), partial(job, large), rounds=7)
            factors[name].append(after / before)
    ranges = [f"{min(each):.1f}x to {max(each):.1f}x" for each in factors.values()]
    return table((f"`{name}`" for name in jobs), [ranges])
