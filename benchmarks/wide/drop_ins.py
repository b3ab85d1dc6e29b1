"""Each drop-in against its original. Those that paint in place get a copy, inside the timing."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cv2
import fill_voids
import numpy as np
import skimage.data
import workloads
from scipy import ndimage
from skimage import measure, morphology, segmentation
from workloads import Array

from floodplane import compat
from wide import Row
from wide._scenes import SPECK, Scene, scene

ORIGINALS = {
    compat.skimage: ("scikit-image", [segmentation, measure, morphology]),
    compat.scipy: ("SciPy", [ndimage]),
    compat.cv2: ("OpenCV", [cv2]),
    compat.fill_voids: ("fill_voids", [fill_voids]),
}


class Case(NamedTuple):
    module: ModuleType
    function: str
    title: str
    args: tuple[Any, ...]
    options: dict[str, Any] | None = None


def in_any_dimensions(s: Scene) -> Iterator[Case]:
    ndim = s.mask.ndim
    seeds = np.zeros_like(s.where)
    seeds[s.start] = True
    ball = np.linalg.norm(np.indices((5,) * ndim) - 2, axis=0) <= 2

    case = partial(Case, compat.skimage)
    yield case("flood", "blobs", (s.mask, s.start))
    yield case("flood", "blobs, with a wide footprint", (s.mask, s.start), {"footprint": ball})
    yield case("flood_fill", "a surface", (s.surface, s.start, 0), {"tolerance": 200})
    yield case("clear_border", "blobs", (s.mask,))
    yield case("clear_border", "labels", (s.labels,))
    yield case("label", "blobs", (s.mask,))
    yield case("label", "labels", (s.labels,))
    yield case("reconstruction", "a surface", (s.lowered, s.surface))
    if s.mask.dtype == bool:  # they take no floats
        yield case("remove_small_objects", "blobs", (s.mask,), {"max_size": SPECK})
        yield case("remove_small_objects", "labels", (s.labels,), {"max_size": SPECK})
        yield case("remove_small_holes", "blobs", (s.mask,), {"max_size": SPECK})

    case = partial(Case, compat.scipy)
    yield case("label", "blobs", (s.mask,))
    yield case("label", "blobs, with all neighbours", (s.mask, np.ones((3,) * ndim)))
    yield case("binary_fill_holes", "blobs", (s.mask,))
    yield case("binary_propagation", "blobs", (seeds,), {"mask": s.where})
    yield case("binary_propagation", "blobs, with a wide structure", (seeds, ball, s.where))
    yield case("distance_transform_edt", "blobs", (s.mask,))
    yield case("distance_transform_edt", "blobs, with indices", (s.mask,), {"return_indices": True})

    yield Case(compat.fill_voids, "fill", "blobs", (s.mask,))


def of_opencv(s: Scene) -> Iterator[Case]:
    drawing, seed = s.mask * np.uint8(255), s.start[::-1]
    color = workloads.tiled(skimage.data.astronaut(), drawing.shape)
    gray = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
    spot = min(300, len(gray) - 1), 20  # on the picture's smooth backdrop
    walls, fixed, wide = np.pad(drawing, 1), 4 | cv2.FLOODFILL_FIXED_RANGE, (20,) * 3

    for function in "connectedComponents", "connectedComponentsWithStats":
        for neighbors in 4, 8:
            title = f"blobs, with {neighbors} neighbours"
            yield Case(compat.cv2, function, title, (drawing,), {"connectivity": neighbors})
    for title, args in {
        "blobs": (drawing, None, seed, 128),
        "blobs, with a mask": (drawing, np.zeros_like(walls), seed, 128),
        "blobs in colour": (np.dstack([drawing] * 3), None, seed, (255, 99, 71)),
        "blobs, with a floating range": (drawing, None, seed, 128, 10, 10),
        "a photograph, with a fixed range": (gray, None, spot, 0, 150, 150, fixed),
        "a photograph, with a floating range": (gray, None, spot, 0, 12, 12),
        "a photograph, with an uneven range": (gray, None, spot, 0, 10, 14),
        "a photograph, with walls": (gray, walls, seed, 0, 20, 20),
        "a small spot in a photograph": (gray, None, spot, 0, 1, 1),
        "a colour photograph": (color, None, spot, 0, wide, wide, 8),
        "a float32 photograph, with a fixed range": (
            np.float32(gray),
            None,
            spot,
            0,
            99,
            99,
            fixed,
        ),
        "a float32 photograph, with a floating range": (np.float32(gray), None, spot, 0, 12, 12),
    }.items():
        yield Case(compat.cv2, "floodFill", title, args)


def as_nibabel(name: str, array: Array) -> Array:
    return np.asfortranarray(array, None if name == "where" else np.float64)


def call(function: Callable[..., Any], case: Case) -> Any:
    args = case.args
    if case.function == "floodFill":
        args = args[0].copy(), args[1] if args[1] is None else args[1].copy(), *args[2:]
    return function(*args, **case.options or {})


def agree(case: Case, ours: Any, theirs: Any) -> bool:
    if case.module is compat.fill_voids and ours.ndim == 3:
        theirs = ndimage.binary_fill_holes(case.args[0])  # fill_voids fills a few open cells too
    if case.options and case.options.get("return_indices"):
        ours, theirs = ours[0], theirs[0]  # either of two nearest cells will do
    pairs = zip(ours, theirs, strict=True) if isinstance(theirs, tuple) else [(ours, theirs)]
    return all(np.allclose(one, other, 1e-12, 0) for one, other in pairs)


def rows(folder: Path) -> Iterator[Row]:
    small, large, volume = scene((128, 128)), scene((1024, 1024)), scene((64, 64, 64))
    for size, cases in {
        "128²": [*in_any_dimensions(small), *of_opencv(small)],
        "1024²": [*in_any_dimensions(large), *of_opencv(large)],
        "64³": in_any_dimensions(volume),
        "64³ of float64 in Fortran order": in_any_dimensions(volume.converted(as_nibabel)),
    }.items():
        for case in cases:
            library, modules = ORIGINALS[case.module]
            original = next(each for each in modules if hasattr(each, case.function))
            ours, theirs = (
                partial(call, getattr(module, case.function), case)
                for module in (case.module, original)
            )
            name = f"{case.module.__name__.rpartition('.')[2]}.{case.function}"
            job = f"The drop-in `{name}` on {case.title}, {size}"
            yield Row(job, library, ours, theirs, check=partial(agree, case))
