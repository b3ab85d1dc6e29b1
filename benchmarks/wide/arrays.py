"""Each operation on NumPy arrays, against the quickest few lines with another library."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import bioimage_cpp
import cc3d
import cv2
import diplib
import edt
import fill_voids
import nibabel
import numpy as np
import pyastar2d
import rasterio.features
import workloads
from scipy import ndimage
from skimage import segmentation
from workloads import Array

import floodplane as fp
from wide import Row
from wide._scenes import CALLS, CROWD, PAINT, REACH, SHAPES, SPECK, Scene, crowd, scene


class Script(NamedTuple):
    library: str
    call: Callable[[Scene], Any]
    check: Callable[[Any, Any], object] | None = np.array_equal


def same_pieces(ours: Array, theirs: Array) -> bool:
    return bool(np.array_equal(ours, fp.label(theirs, connectivity="full")))


def same_cells(ours: Array, theirs: Array) -> bool:
    return bool(np.array_equal(ours > 0, np.asarray(theirs) > 0))


def same_sizes(ours: fp.Table, sizes: Array) -> bool:
    return bool(np.array_equal(np.sort(ours["cells"]), np.sort(sizes)))


def same_faces(ours: fp.Table, theirs: dict[tuple[int, int], float]) -> bool:
    return bool(ours["faces"].sum() == sum(theirs.values()))


def components(image: Array) -> Array:
    is_mask = image.dtype == bool
    if is_mask and image.ndim == 2:
        return cv2.connectedComponents(image.view(np.uint8), connectivity=4)[1]
    return cc3d.connected_components(image, connectivity=2 * image.ndim, binary_image=is_mask)


def sized(mask: Array) -> tuple[Array, Array]:
    """Label a mask, and count the cells of each label and of the background."""
    if mask.ndim == 2:
        _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
        return labels, stats[:, cv2.CC_STAT_AREA]
    labels = components(mask)
    return labels, cc3d.statistics(labels, no_slice_conversion=True)["voxel_counts"]


def region(is_open: Array, start: tuple[int, ...]) -> Array:
    if is_open.ndim == 2:
        return cv2.floodFill(is_open.astype(np.uint8), None, start[::-1], 2)[1] == 2
    labels = components(is_open)
    return labels == labels[start]


def from_border(is_open: Array) -> Array:
    inner = (slice(1, -1),) * is_open.ndim
    return region(np.pad(is_open, 1, constant_values=True), (0,) * is_open.ndim)[inner]


def holes_filled(mask: Array) -> Array:
    if mask.ndim > 2:
        return fill_voids.fill(mask)
    framed = cv2.copyMakeBorder(mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    return cv2.floodFill(framed, None, (0, 0), 2)[1][1:-1, 1:-1] != 2


def small_holes_filled(mask: Array) -> Array:
    labels, sizes = sized(~mask)
    is_small = sizes <= SPECK
    for axis in range(mask.ndim):
        is_small[labels.take([0, -1], axis)] = False
    return mask | is_small.take(labels)


def painted(labels: Array, start: tuple[int, ...]) -> Array:
    if labels.ndim == 2:  # OpenCV has no fill for uint16
        return cv2.floodFill(labels.astype(np.int32), None, start[::-1], PAINT)[1]
    return np.where(region(labels == labels[start], start), PAINT, labels)


def border_cleared(image: Array) -> Array:
    labels = components(image)
    stays = np.ones(int(labels.max()) + 1, bool)
    for axis in range(image.ndim):
        stays[labels.take([0, -1], axis)] = False
    return image * stays.take(labels)


def without_specks(mask: Array) -> Array:
    labels, sizes = sized(mask)
    return np.append(False, sizes[1:] > SPECK).take(labels)


def largest(mask: Array) -> Array:
    labels, sizes = sized(mask)
    return labels == 1 + sizes[1:].argmax()


def measured(image: Array, grey: Array | None, *features: str) -> Array:
    labels = diplib.Image(components(image), None)
    grey = diplib.Image() if grey is None else diplib.Image(grey, None)
    wanted = ["Size", "Center", "Minimum", "Maximum", *features]
    return np.asarray(diplib.MeasurementTool.Measure(labels, grey, wanted))[:, 0]


def reconstructed(marker: Array, mask: Array, direction: str, steps: int = 1) -> Array:
    images = diplib.Image(marker, None), diplib.Image(mask, None)
    return np.asarray(diplib.MorphologicalReconstruction(*images, steps, direction))


def levels(surface: Array, start: tuple[int, ...]) -> Array:
    marker = np.full_like(surface, surface.max())
    marker[start] = surface[start]
    return reconstructed(marker, surface, "erosion")


def sinks_filled(surface: Array) -> Array:
    marker = surface.copy()
    marker[(slice(1, -1),) * surface.ndim] = surface.max()
    return reconstructed(marker, surface, "erosion", surface.ndim)


def depths(mask: Array) -> Array:
    if mask.ndim == 2:
        return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return edt.edt(mask, parallel=2)


def cut_apart(mask: Array) -> Array:
    heights = depths(mask)
    peaks = diplib.Maxima(diplib.HMaxima(diplib.Image(heights, None), 1, 1), 1, "labels")
    return bioimage_cpp.segmentation.watershed(-heights, np.asarray(peaks) * mask, mask=mask)


def steps(s: Scene) -> Array:
    field = bioimage_cpp.distance.dijkstra_distance_field
    return field(s.where, np.array(s.start), connectivity=1)


def way(s: Scene) -> Array:
    return pyastar2d.astar_path(np.where(s.mask, np.float32(np.inf), 1), s.start, s.end)


def faces(s: Scene) -> int:
    return 2 * s.mask.ndim


# The first name of a library is the one for pictures, and the last that for volumes.
SCRIPTS = {
    "`flood`": Script("OpenCV/cc3d", lambda s: region(s.where, s.start)),
    "`flood` with a tolerance": Script(
        "OpenCV/cc3d", lambda s: region(abs(s.surface - s.surface[s.start]) <= 200, s.start)
    ),
    "`flood` with `where`": Script(
        "OpenCV/cc3d", lambda s: region((s.surface >= 0) & s.where, s.start)
    ),
    "`flood` from the border": Script("OpenCV/cc3d", lambda s: from_border(s.surface <= 550)),
    "`flood_region`": Script(
        "OpenCV/cc3d",
        lambda s: region(s.where, s.start),
        lambda ours, theirs: np.array_equal(ours.mask, theirs[ours.slices]),
    ),
    "`fill`": Script("OpenCV/cc3d", lambda s: painted(s.labels, s.start)),
    "`fill_holes`": Script("OpenCV/fill_voids", lambda s: holes_filled(s.mask)),
    "`fill_holes` up to a size": Script("OpenCV/cc3d", lambda s: small_holes_filled(s.mask)),
    "`clear_border`": Script("cc3d", lambda s: border_cleared(s.labels)),
    "`label` of a mask": Script("OpenCV/cc3d", lambda s: components(s.mask), same_pieces),
    "`label` of labels": Script("cc3d", lambda s: components(s.labels), same_pieces),
    "`measure`": Script("OpenCV/cc3d", lambda s: sized(s.mask)[1][1:], same_sizes),
    "`measure` with an intensity": Script(
        "DIPlib",
        lambda s: measured(s.labels, s.surface, "Mass", "Mean", "MinVal", "MaxVal"),
        same_sizes,
    ),
    "`measure` with shapes": Script(
        "DIPlib",
        lambda s: measured(s.labels, None, "Perimeter" if s.mask.ndim == 2 else "SurfaceArea"),
        same_sizes,
    ),
    "`keep`": Script("OpenCV/cc3d", lambda s: without_specks(s.mask)),
    "`keep_largest`": Script("OpenCV/cc3d", lambda s: largest(s.mask)),
    "`remove_small` of a mask": Script("OpenCV/cc3d", lambda s: without_specks(s.mask)),
    "`remove_small` of labels": Script(
        "cc3d", lambda s: cc3d.dust(s.labels, SPECK + 1, connectivity=faces(s))
    ),
    "`sieve`": Script("GDAL/", lambda s: rasterio.features.sieve(s.labels, SPECK + 1), None),
    "`contacts`": Script(
        "cc3d",
        lambda s: cc3d.contacts(s.labels, connectivity=faces(s)),
        same_faces,
    ),
    "`flood_level`": Script("DIPlib", lambda s: levels(s.surface, s.start)),
    "`fill_depressions`": Script("DIPlib", lambda s: sinks_filled(s.surface)),
    "`reconstruct`": Script("DIPlib", lambda s: reconstructed(s.lowered, s.surface, "dilation")),
    "`extrema`": Script(
        "DIPlib", lambda s: diplib.Maxima(diplib.Image(s.surface, None), 1, "labels"), same_cells
    ),
    "`watershed`": Script(
        "bioimage-cpp",
        lambda s: bioimage_cpp.segmentation.watershed(s.surface, s.markers),
        same_cells,
    ),
    "`split`": Script("OpenCV and DIPlib/edt and DIPlib", lambda s: cut_apart(s.mask), None),
    "`distance_transform`": Script("OpenCV/edt", lambda s: depths(s.mask), np.allclose),
    "`expand_labels`": Script(
        "scikit-image", lambda s: segmentation.expand_labels(s.labels, REACH), same_cells
    ),
    "`distance`": Script("bioimage-cpp", steps, np.allclose),
    "`nearest`": Script(
        "SciPy",
        lambda s: s.markers[
            *ndimage.distance_transform_cdt(s.markers == 0, "taxicab", False, True)
        ],
        same_cells,
    ),
    "`path`": Script("pyastar2d/", way, lambda ours, theirs: len(ours) == len(theirs)),
}


def float_labels() -> Iterator[Row]:
    """nibabel's `get_fdata` gives float64 in Fortran order."""
    volumes = {"blobs": np.asfortranarray(scene(SHAPES["128³"]).labels, np.float64)}
    if path := workloads.data_file("labels/AllenAtlas.nii.gz"):
        volumes["an atlas"] = nibabel.load(path).get_fdata()
    for name, volume in volumes.items():
        ours, theirs = partial(fp.label, volume), partial(components, volume)
        yield Row(f"`label` of {name} as float64", "cc3d", ours, theirs, check=same_pieces)


def eight_neighbors() -> Iterator[Row]:
    """This is the default of OpenCV, which has its best method for it."""
    for size in ("128²", "1024²"):
        mask = scene(SHAPES[size]).mask.view(np.uint8)
        yield Row(
            f"`label` of a mask with 8 neighbours, {size}",
            "OpenCV",
            partial(fp.label, mask, connectivity=8),
            lambda mask=mask: cv2.connectedComponents(mask)[1],
            check=same_pieces,
        )


def many_labels() -> Iterator[Row]:
    shape = SHAPES["128³"]
    labels, surface = crowd(shape), scene(shape).surface
    every, some = np.arange(1, CROWD + 1), np.arange(1, CROWD, 3)

    def dusted() -> Array:
        return np.where(np.isin(labels, some), cc3d.dust(labels, 60, connectivity=6), labels)

    def means() -> Array:
        cells = labels.ravel()
        return np.bincount(cells, surface.ravel())[1:] / np.bincount(cells)[1:]

    what = f"of {CROWD:,} labels"
    yield Row(
        f"`measure` by value {what}",
        "cc3d",
        partial(fp.measure, labels, by="value"),
        lambda: cc3d.statistics(labels, no_slice_conversion=True)["voxel_counts"][1:],
        check=same_sizes,
    )
    yield Row(
        f"`measure` by value {what}, with an intensity",
        "cc3d and NumPy",
        lambda: fp.measure(labels, by="value", intensity=surface)["mean"],
        lambda: (cc3d.statistics(labels, no_slice_conversion=True), means())[1],
        check=np.allclose,
    )
    yield Row(
        f"`measure` {what}, with medians",
        "SciPy",
        lambda: fp.measure(labels, by="value", intensity=surface, columns=["median"])["median"],
        partial(ndimage.median, surface, labels, every),
        check=np.allclose,
    )
    yield Row(
        f"`remove_small` of a third {what}",
        "cc3d",
        partial(fp.remove_small, labels, 59, only=some),
        dusted,
        check=np.array_equal,
    )
    ours, theirs = partial(fp.contacts, labels), partial(cc3d.contacts, labels, connectivity=6)
    yield Row(f"`contacts` {what}", "cc3d", ours, theirs, check=same_faces)


def slices() -> Iterator[Row]:
    """A stack of small masks, each of which stands alone."""
    stack = workloads.blobs((1000, 48, 48), 4) > 0
    scripts = {fp.fill_holes: holes_filled, fp.label: components, fp.keep_largest: largest}
    for function, script in scripts.items():
        yield Row(
            f"`{function.__name__}` in each of 1,000 slices of 48²",
            "a loop of OpenCV",
            partial(function, stack, axes=(1, 2)),
            lambda script=script: np.stack([script(mask) for mask in stack]),
            check=None if function is fp.keep_largest else same_cells,  # which has ties
        )


def rows(folder: Path) -> Iterator[Row]:
    for size, shape in SHAPES.items():
        for job, script in SCRIPTS.items():
            libraries = script.library.split("/")
            if library := libraries[0 if len(shape) == 2 else -1]:
                ours, theirs = (partial(call, scene(shape)) for call in (CALLS[job], script.call))
                yield Row(f"{job}, {size}", library, ours, theirs, check=script.check)
    for more in (eight_neighbors, float_labels, many_labels, slices):
        yield from more()
