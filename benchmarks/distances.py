"""Straight distances, grown labels, paths and nearest seeds against their peers."""

from collections.abc import Iterator
from functools import cache, partial
from statistics import geometric_mean

import bioimage_cpp
import cv2
import edt
import nibabel
import numpy as np
import pyastar2d
import tifffile
import workloads
from basins import _memory, _once
from skimage import segmentation
from timing import Job, duration, in_turns, table
from workloads import Array

import floodplane as fp

SHAPE = (4096, 4096)
THREADS = 2


@cache
def labels() -> dict[str, Array]:
    found = {"Noise": fp.label(workloads.noise(SHAPE, 0.35))}
    if not (path := workloads.data_file("labels/dsb2018_nuclei_mask2d.tif")):
        return {"Nuclei": fp.label(workloads.blobs(SHAPE, 8))} | found
    atlas = nibabel.load(workloads.data_file("labels/AllenAtlas.nii.gz")).dataobj
    electrode = tifffile.imread(workloads.data_file("microscopy/electrode.tif"))
    return {
        "Nuclei": workloads.tiled(tifffile.imread(path), SHAPE),
        "Electrode": electrode,
        "Atlas": np.ascontiguousarray(atlas),
    } | found


@cache
def masks() -> dict[str, Array]:
    nuclei = labels()["Nuclei"]
    found = {
        "Nuclei": nuclei > 0,
        "Ground around the nuclei": nuclei == 0,
        "Noise": labels()["Noise"] == 0,
        "Maze": workloads.maze(workloads.CELLS) == 0,
    }
    if path := workloads.data_file("medical/mni152_t1.nii.gz"):
        brain = np.ascontiguousarray(nibabel.load(path).dataobj) > 0
        found |= {"Pores": labels()["Electrode"] == 0, "Brain": brain, "Around the brain": ~brain}
    return found


def _with_mean(header: list[str], rows: list[list[str]], ratios: list[float]) -> str:
    mean = ["**Geometric mean**", *[""] * (len(header) - 1)]
    mean[header.index("Ratio")] = f"**{geometric_mean(ratios):.1f}x**"
    return table(header, [*rows, mean])


def transforms() -> str:
    cv2.setNumThreads(THREADS)
    with_labels = {f"{name}, as labels": labels().get(name) for name in ("Nuclei", "Atlas")}
    rows, ratios = [], []
    for name, image in (masks() | with_labels).items():
        if image is None:
            continue
        ours = partial(fp.distance_transform, image)
        peers: dict[str, Job] = {"edt": partial(edt.edt, image, parallel=THREADS)}
        np.testing.assert_allclose(ours(), peers["edt"](), 1e-6)
        if image.dtype == bool:
            transform = bioimage_cpp.distance.distance_transform
            peers["bioimage-cpp"] = partial(transform, image, number_of_threads=THREADS)
        if image.dtype == bool and image.ndim == 2:
            exactly = cv2.DIST_L2, cv2.DIST_MASK_PRECISE
            peers["OpenCV"] = partial(cv2.distanceTransform, image.view(np.uint8), *exactly)
        own, *times = in_turns(ours, *peers.values(), rounds=3)
        theirs, peer = min(zip(times, peers, strict=True))
        ratios.append(theirs / own)
        row = [name, f"{image.size / 1e6:.0f}M", peer, duration(theirs), duration(own)]
        rows.append([*row, f"{ratios[-1]:.1f}x", f"{_memory(ours):.1f}"])
    header = ["`distance_transform`", "Cells", "Fastest peer", "Its time", "floodplane", "Ratio"]
    return _with_mean([*header, "Bytes a cell"], rows, ratios)


def expansions() -> str:
    rows, ratios = [], []
    for name, image in labels().items():
        for reach in 5, np.inf:
            ours = partial(fp.expand_labels, image, reach)
            theirs, expected = _once(partial(segmentation.expand_labels, image, reach))
            found = ours()  # of equally near labels it takes the lowest, and scikit-image any
            assert np.array_equal(found > 0, expected > 0)
            assert (found <= expected).all()
            (own,) = in_turns(ours, rounds=3)
            ratios.append(theirs / own)
            row = [name, str(reach), duration(theirs), duration(own)]
            rows.append([*row, f"{ratios[-1]:.0f}x", f"{_memory(ours):.1f}"])
    header = ["`expand_labels`", "Distance", "scikit-image", "floodplane", "Ratio", "Bytes a cell"]
    return _with_mean(header, rows, ratios)


def grounds() -> Iterator[tuple[str, Array, Array | None]]:
    """Yield some open cells in one piece, with any costs."""
    everywhere = np.ones(SHAPE, bool)
    yield "Open ground", everywhere, None
    for name in "Ground around the nuclei", "Noise", "Maze":
        yield name, fp.keep_largest(masks()[name]), None
    yield "Random costs", everywhere, 1 + 9 * np.random.default_rng(0).random(SHAPE, np.float32)


def paths() -> str:
    rows, ratios = [], []
    for name, mask, cost in grounds():
        cells = np.argwhere(mask)
        weights = np.where(mask, np.float32(1) if cost is None else cost, np.float32(np.inf))
        for trip, corners in ("corner to corner", (0, 4095)), ("a quarter of that", (1536, 2560)):
            start, end = (tuple(cells[abs(cells - at).sum(1).argmin()].tolist()) for at in corners)
            ours = partial(fp.path, mask, start, end, cost=cost)
            theirs, expected = _once(partial(pyastar2d.astar_path, weights, start, end))
            np.testing.assert_allclose(weights[*ours().T].sum(), weights[*expected.T].sum(), 1e-4)
            (own,) = in_turns(ours, rounds=3)
            ratios.append(theirs / own)
            rows.append([f"{name}, {trip}", duration(theirs), duration(own), f"{ratios[-1]:.1f}x"])
    return _with_mean(["`path`", "pyastar2d", "floodplane", "Ratio"], rows, ratios)


def nearest_seeds() -> str:
    rows = []
    pores = [("Pores", masks()["Pores"], None)] if "Pores" in masks() else []
    for name, mask, cost in [*list(grounds())[1:], *pores]:
        seeds, row = workloads.scattered(mask.shape, 500) * mask, [name]
        for connectivity in 1, "full":
            options = {"low": True, "cost": cost, "connectivity": connectivity}
            distance, nearest = in_turns(
                partial(fp.distance, mask, seeds > 0, **options),
                partial(fp.nearest, mask, seeds, **options),
                rounds=2,
            )
            row += [duration(nearest), f"{nearest / distance:.2f}"]
        rows.append(row)
    over = "In times of `distance`"
    return table(["`nearest`", "By faces", over, "By all neighbours", over], rows)


def speed() -> str:
    return "\n\n".join([transforms(), expansions(), paths(), nearest_seeds()])
