"""Basins and distances against their peers, their memory, and ten times the cells."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from statistics import geometric_mean
from typing import Any

import bioimage_cpp
import dijkstra3d
import diplib
import nibabel
import numpy as np
import SimpleITK
import tifffile
import workloads
from levels import SIDE, mean_row, real_terrains
from memory import bytes_a_cell
from scipy import ndimage
from skimage import morphology, segmentation
from timing import Job, duration, in_turns, seconds, table
from workloads import Array

import floodplane as fp

Ours = partial[Array]


@cache
def surfaces() -> dict[str, tuple[Array, float]]:
    """Each with the depth of the pits that count."""
    grey = workloads.photograph()[:SIDE, :SIDE] @ np.float32([0.299, 0.587, 0.114])
    found = {
        "Photograph's gradient, uint8": (ndimage.morphological_gradient(grey.astype("u1"), 3), 10),
        "Photograph's gradient, float32": (ndimage.gaussian_gradient_magnitude(grey, 1), 2),
    }
    if path := workloads.data_file("medical/mni152_t1.nii.gz"):
        brain = np.ascontiguousarray(nibabel.load(path).dataobj)
        found["Brain's gradient, uint8"] = ndimage.morphological_gradient(brain, 3), 2
        found["Potholes, float32"] = next(real_terrains(SIDE))[1], 0.2
    return found


@cache
def objects() -> dict[str, Array]:
    if not (path := workloads.data_file("labels/dsb2018_nuclei_mask2d.tif")):
        return {"Blobs": workloads.blobs((SIDE, SIDE), 8) > 0}
    electrode = tifffile.imread(workloads.data_file("microscopy/electrode.tif"))
    nuclei = workloads.tiled(tifffile.imread(path), (SIDE, SIDE))
    return {"Nuclei": nuclei > 0, "Pores": electrode[:200, :200, :200] == 0}


@cache
def maze() -> Array:
    return workloads.maze(SIDE * SIDE)


def _single_cells(labels: Array) -> Array:
    """The first cell of each label, since those are the seeds on which ITK has to agree."""
    cells = np.flatnonzero(labels)
    numbers, firsts = np.unique(labels.flat[cells], return_index=True)
    seeds = np.zeros(labels.shape, np.uint32)
    seeds.flat[cells[firsts]] = numbers
    return seeds


def watershed_jobs() -> Iterator[tuple[str, Ours]]:
    for name, (surface, height) in surfaces().items():
        pits = fp.extrema(surface, "min", height=height)
        yield name, partial(fp.watershed, surface, _single_cells(pits))
    for name, mask in objects().items():
        surface = -ndimage.distance_transform_edt(mask).astype(np.float32)
        pits = fp.extrema(surface, "min", height=1, where=mask)
        yield f"{name}, float32", partial(fp.watershed, surface, _single_cells(pits), where=mask)
    name, (surface, _) = list(surfaces().items())[1]
    yield (
        f"{name}, few seeds",
        partial(fp.watershed, surface, workloads.scattered(surface.shape, 20)),
    )
    yield "Maze, uint8", partial(fp.watershed, maze(), workloads.scattered(maze().shape, 20))


def scattered_jobs() -> Iterator[tuple[str, Ours]]:
    named = {name: surface for name, (surface, _) in surfaces().items()} | {"Maze, uint8": maze()}
    for name, surface in named.items():
        yield name, partial(fp.watershed, surface, workloads.scattered(surface.shape, 2000))


def _once(job: Job) -> tuple[float, Any]:
    """The time and the result of a peer that is too slow to repeat."""
    results = []
    return seconds(lambda: results.append(job())), results[0]


def _memory(job: Ours) -> float:
    call = partial(_call_on, job.func, job.args[1:], job.keywords)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])  # importing the peers takes longer than the call
    with context.Pool(1) as fresh:
        return fresh.apply(bytes_a_cell, (call, job.args[0]))


def _call_on(function: Callable[..., Array], rest: Any, options: Any, image: Array) -> Array:
    return function(image, *rest, **options)


def _times(*ratios: float) -> list[str]:
    return [f"{ratio:.1f}x" for ratio in ratios]


def watershed(title: str, jobs: Iterable[tuple[str, Ours]]) -> str:
    rows, ratios = [], []
    for name, ours in jobs:
        (surface, seeds), mask = ours.args, ours.keywords.get("where")
        images = map(SimpleITK.GetImageFromArray, ours.args)
        itk, result = _once(partial(SimpleITK.MorphologicalWatershedFromMarkers, *images, False))
        expected = SimpleITK.GetArrayFromImage(result) * (True if mask is None else mask)
        assert np.array_equal(ours(), expected), f"wrong result on {name}"
        rival = partial(bioimage_cpp.segmentation.watershed, surface.astype("f4"), seeds, mask=mask)
        theirs, both, alone = in_turns(rival, ours, partial(ours, workers=1), rounds=3)
        ratios.append((itk / both, theirs / both))
        times = map(duration, (itk, theirs, both))
        rows.append([name, f"{seeds.max():,}", *times, *_times(*ratios[-1], theirs / alone)])
        rows[-1].append(f"{_memory(ours):.1f}")
    over_itk, over_rival = zip(*ratios, strict=True)
    rows.append(mean_row(over_itk, 4, 0) + mean_row(over_rival, 0, 2)[1:])
    header = title, "Seeds", "ITK", "bioimage-cpp", "floodplane", "Over ITK"
    return table([*header, "Over bioimage-cpp", "On one thread", "Bytes a cell"], rows)


def _race(title: str, peer: str, races: Iterable[tuple[str, float, Ours]]) -> list[str]:
    results = [
        (theirs / in_turns(ours, rounds=3)[0], name, _memory(ours)) for name, theirs, ours in races
    ]
    ratios, _, memory = zip(*results, strict=True)
    least, name, _ = min(results)
    mean, sizes = geometric_mean(ratios), f"{min(memory):.1f} to {max(memory):.1f}"
    return [
        f"`{title}`",
        peer,
        str(len(ratios)),
        f"**{mean:.1f}x**",
        f"{least:.1f}x: {name}",
        sizes,
    ]


def _split_by_scikit_image(mask: Array) -> Array:
    depths, faces = (
        ndimage.distance_transform_edt(mask),
        ndimage.generate_binary_structure(mask.ndim, 1),
    )
    seeds, _ = ndimage.label(morphology.h_maxima(depths, 1, faces))
    return np.asarray(segmentation.watershed(-depths, seeds, mask=mask))


def split_races() -> Iterator[tuple[str, float, Ours]]:
    for name, mask in objects().items():
        theirs, expected = _once(partial(_split_by_scikit_image, mask))
        # `h_maxima` keeps every one of equal summits, so only the cells can be compared.
        assert np.array_equal(fp.split(mask) > 0, mask)
        assert mask[expected > 0].all()
        yield name, theirs, partial(fp.split, mask)


def _peaks_by_diplib(surface: Array, height: float) -> Array:
    leveled = diplib.HMaxima(surface, height, 1) if height else surface
    return np.asarray(diplib.Maxima(leveled, 1, "labels"))


def extrema_races() -> Iterator[tuple[str, float, Ours]]:
    for name, (surface, pit_depth) in surfaces().items():
        for height in (0, pit_depth):
            rival = partial(_peaks_by_diplib, surface, height)
            ours, (first, expected) = partial(fp.extrema, surface, height=height), _once(rival)
            # DIPlib rounds a float32 less the height to the nearest, and so moves a few cells.
            differ = np.mean((ours() > 0) != (expected > 0))
            assert differ <= (1e-3 if height and surface.dtype.kind == "f" else 0), name
            yield f"{name}, height {height}", min(first, seconds(rival)), ours


def distance_jobs() -> Iterator[tuple[str, Ours]]:
    search = partial(fp.distance, low=True)
    mask = list(objects().values())[-1]
    pores = fp.keep_largest(mask)
    name, seed = list(objects())[-1], tuple(np.argwhere(pores)[0].tolist())
    yield f"{name}, faces", partial(search, mask, seed)
    yield f"{name}, all neighbours", partial(search, mask, seed, connectivity=mask.ndim)
    yield "Maze, faces", partial(search, maze() == 0, (0, 1))
    yield "Maze, all neighbours", partial(search, maze() == 0, (0, 1), connectivity=2)
    for name, (surface, _) in list(surfaces().items())[1:]:
        cost = (surface - surface.min()).astype(np.float32) + 1
        everywhere, middle = np.ones(cost.shape, bool), tuple(side // 2 for side in cost.shape)
        yield f"{name.split(',')[0]} as a cost", partial(search, everywhere, middle, cost=cost)


def distance_races() -> Iterator[tuple[str, float, Ours]]:
    for name, ours in distance_jobs():
        (mask, seed), cost = ours.args, ours.keywords.get("cost")
        steps = ours.keywords.get("connectivity", 1)
        search = partial(bioimage_cpp.distance.dijkstra_distance_field, number_of_threads=0)
        options = {} if cost is None else {"costs": cost, "cost_mode": "node"}
        theirs, expected = _once(
            partial(search, mask, np.array(seed), connectivity=steps, **options)
        )
        if cost is not None:  # the peers charge for the cell that a step enters
            expected += (float(cost[seed]) - cost.astype(float)) / 2
        np.testing.assert_allclose(ours(), expected, 1e-9, 1e-9)
        # dijkstra3d works in Fortran order. It has no walls, except with all neighbours.
        if steps > 1:
            rival = partial(dijkstra3d.euclidean_distance_field, mask.T, seed[::-1])
        else:
            field = np.where(mask, np.float32(1) if cost is None else cost, np.inf).T
            rival = partial(
                dijkstra3d.distance_field, field, seed[::-1], connectivity=2 * mask.ndim
            )
        yield name, min(theirs, seconds(rival)), ours


def growth() -> str:
    def calls(image: Array) -> dict[str, Job]:
        mask, seeds = (
            image <= np.quantile(image[::7], 0.6),
            workloads.scattered(image.shape, image.size // 5000),
        )
        return {
            "`watershed`": partial(fp.watershed, image, seeds),
            "`extrema`": partial(fp.extrema, image, height=1),
            "`split`": partial(fp.split, mask),
            "`distance`": partial(fp.distance, mask, seeds > 0, low=True),
        }

    images: dict[str, Callable[[int], Array]] = {
        "Flat": lambda side: np.zeros((side, side), np.uint8),
        "Noise": lambda side: np.random.default_rng(0).random((side, side), np.float32),
        "Terrain": lambda side: workloads.tiled(
            50 * workloads.terrain(512) / workloads.terrain(512).std(), (side, side)
        ),
    }
    rows = []
    for name, make in images.items():
        small, large = calls(make(1500)), calls(make(4743))  # both take two threads
        pairs = (in_turns(small[job], large[job], rounds=1) for job in small)
        rows.append([name, *_times(*(after / before for before, after in pairs))])
    return table(["Ten times the cells", *small], rows)


def speed() -> str:
    races = (
        _race("split", "SciPy and scikit-image", split_races()),
        _race("extrema", "DIPlib", extrema_races()),
        _race("distance", "bioimage-cpp or dijkstra3d", distance_races()),
    )
    header = "Function", "Over", "Inputs", "Geometric mean", "Worst", "Bytes a cell"
    from_pits = watershed("`watershed`", watershed_jobs())
    scattered = watershed("`watershed` from random seeds", scattered_jobs())
    return "\n\n".join([from_pits, table(header, races), growth(), scattered])
