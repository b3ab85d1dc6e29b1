"""Labelling, measuring and cleaning pieces, against OpenCV, cc3d and GDAL."""

import itertools
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import cc3d
import cv2
import diplib
import nibabel
import numpy as np
import rasterio
import rasterio.features
import skimage.measure
import tifffile
import workloads
from timing import Job, duration, in_turns, table
from workloads import Array

import floodplane as fp

SPECK = 20  # cells
JOBS = {
    "label": fp.label,
    "keep_largest": fp.keep_largest,
    "remove_small": partial(fp.remove_small, max_size=SPECK),
    "measure": fp.measure,
}


def volume(name: str, zoom: int = 1) -> Array:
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


def images() -> Iterator[tuple[str, Array]]:
    makers = (REAL if workloads.data_file("") else {}) | MADE
    return ((name, make()) for name, make in makers.items())


def by_cc3d(image: Array, neighbors: int) -> dict[str, Job]:
    """For labels, `largest_k` does less than we do: it keeps one piece in all."""
    options = {"connectivity": neighbors, "binary_image": image.dtype == bool}
    label = partial(cc3d.connected_components, image, **options)
    return {
        "label": label,
        "keep_largest": lambda: cc3d.largest_k(image, 1, **options),
        "remove_small": lambda: cc3d.dust(image, SPECK + 1, **options),
        "measure": lambda: cc3d.statistics(label(), no_slice_conversion=True),
    }


def by_opencv(image: Array, neighbors: int) -> dict[str, Job]:
    """It gets Fortran order transposed, which spares it a copy."""
    pixels = (image if image.flags.c_contiguous else image.T).view(np.uint8)
    measure = partial(cv2.connectedComponentsWithStats, pixels, connectivity=neighbors)

    def keep_largest() -> Array:
        _, labels, stats, _ = measure()
        return labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()

    def remove_small() -> Array:
        _, labels, stats, _ = measure()
        return np.append(False, stats[1:, cv2.CC_STAT_AREA] > SPECK).take(labels)

    label = partial(cv2.connectedComponents, pixels, connectivity=neighbors)
    return dict(zip(JOBS, (label, keep_largest, remove_small, measure), strict=True))


def check(image: Array, neighbors: int) -> None:
    ours = {name: job(image, connectivity=neighbors) for name, job in JOBS.items()}
    theirs = {name: job() for name, job in by_cc3d(image, neighbors).items()}
    assert np.array_equal(ours["label"], fp.label(theirs["label"], connectivity=neighbors))
    assert np.array_equal(ours["remove_small"], theirs["remove_small"])
    sizes = theirs["measure"]["voxel_counts"][1:]
    assert np.array_equal(np.sort(ours["measure"]["cells"]), np.sort(sizes))
    assert ours["keep_largest"][theirs["keep_largest"] > 0].all()


def _speed_ups(image: Array, neighbors: int) -> list[float]:
    check(image, neighbors)
    peers = [peer(image, neighbors) for peer in (by_cc3d, by_opencv)[: 4 - image.ndim]]
    ratios = []
    for name, job in JOBS.items():
        rivals = (peer[name] for peer in peers)
        ours, *theirs = in_turns(partial(job, image, connectivity=neighbors), *rivals, rounds=5)
        ratios.append(min(theirs) / ours)
    return ratios


def speed() -> str:
    rows, ratios = [], []
    for name, cells in images():
        cases = itertools.product("CF", (4, 8) if cells.ndim == 2 else (6, 26))
        own = [_speed_ups(cells.copy(order), neighbors) for order, neighbors in cases]
        means = (f"{geometric_mean(column):.1f}x" for column in zip(*own, strict=True))
        rows.append([f"{name}, {cells.size / 1e6:.0f}M", *means])
        ratios += own
    for name, summary in (("Geometric mean", geometric_mean), ("Worst case", min)):
        shown = (f"**{summary(column):.1f}x**" for column in zip(*ratios, strict=True))
        rows.append([f"**{name}**", *shown])
    return table(["Image and cells", *(f"`{job}`" for job in JOBS)], rows)


def _stained() -> Iterator[tuple[str, Array, Array]]:
    """Masks, each with an image to measure in it."""
    if not workloads.data_file(""):
        yield "Blobs", workloads.blobs((3000, 3000), 8) > 0, workloads.noise((3000, 3000), 0.5)
        return
    files = (workloads.data_file(f"microscopy/nuclei_{name}.tif") for name in ("dna", "ph3"))
    dna, stain = (workloads.tiled(tifffile.imread(file), (3000, 3000)) for file in files)
    yield "Nuclei, 9M", dna > 40, stain
    brain = np.ascontiguousarray(volume("medical/mni152_t1.nii.gz"))
    yield "Brain, 9M", brain > 180, brain


def _by_diplib(mask: Array, image: Array) -> Array:
    features = ["Size", "Center", "Minimum", "Maximum", "Mass", "Mean", "MinVal", "MaxVal"]
    grey = diplib.Image(image, None)
    labels = diplib.Label(diplib.Image(mask, None), 1)
    return np.asarray(diplib.MeasurementTool.Measure(labels, grey, features))


def _by_scikit_image(mask: Array, image: Array) -> dict[str, Array]:
    columns = "area bbox centroid intensity_mean intensity_min intensity_max".split()  # noqa: SIM905
    labels = skimage.measure.label(mask, connectivity=1)
    return dict(skimage.measure.regionprops_table(labels, image, columns))


def tables() -> str:
    rows = []
    for name, mask, image in _stained():
        ours = partial(fp.measure, mask, intensity=image)
        means = _by_scikit_image(mask, image)["intensity_mean"]
        np.testing.assert_allclose(ours()["mean"], means)
        rivals = (partial(peer, mask, image) for peer in (_by_diplib, _by_scikit_image))
        own, *theirs = in_turns(ours, *rivals, rounds=3)
        rows.append([name, f"{len(means):,}", duration(own), *(f"{t / own:.1f}x" for t in theirs)])
    return table(["Image", "Pieces", "`measure`", "Over DIPlib", "Over scikit-image"], rows)


def sieve() -> str:
    maps = {"noise in 4 classes": np.random.default_rng(0).integers(0, 4, (3000, 3000), np.uint8)}
    if path := workloads.data_file("landcover/nlcd.tif"):
        with rasterio.open(path) as file:
            maps["land cover, 3 by 3 times"] = np.tile(file.read(1), (3, 3))
    rows = []
    for (name, classes), neighbors in itertools.product(maps.items(), (4, 8)):
        ours = partial(fp.sieve, classes, 9, connectivity=neighbors)
        theirs = partial(rasterio.features.sieve, classes, 10, connectivity=neighbors)
        differ = (ours() != theirs()).mean()
        own, other = in_turns(ours, theirs, rounds=5)
        times = duration(own), duration(other), f"{other / own:.1f}x"
        rows.append([name, neighbors, *times, f"{differ:.3%}"])
    return table(["Map", "Neighbours", "`sieve`", "GDAL", "Speed-up", "Ties that differ"], rows)
