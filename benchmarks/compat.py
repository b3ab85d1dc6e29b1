"""Each drop-in against its original.

Results are compared first. Then the two take turns, and the best time of each counts. Every call
gets fresh copies of its arrays, which are made outside the timing.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

import cv2
import fill_voids
import numpy as np
import skimage.data
from scipy import ndimage
from skimage import measure, morphology, segmentation
from timing import table
from workloads import CELLS, Array, tiled

from floodplane import compat

ORIGINALS = {
    compat.skimage: [segmentation, measure, morphology],
    compat.scipy: [ndimage],
    compat.cv2: [cv2],
    compat.fill_voids: [fill_voids],
}

# Turns end at whichever comes first.
MOST_TURNS = 9
SECONDS_A_CASE = 2.0


class Case(NamedTuple):
    module: ModuleType
    function: str
    title: str
    args: tuple[Any, ...]
    options: dict[str, Any] | None = None


def smooth_noise(shape: tuple[int, ...], feature: int) -> Array:
    coarse = np.random.default_rng(0).random(
        [-(-length // feature) for length in shape], np.float32
    )
    return ndimage.zoom(coarse, feature, order=1)[tuple(map(slice, shape))]


def cases(cells: int) -> Iterator[Case]:
    side = math.isqrt(cells)
    blobs = smooth_noise((side, side), 32) > 0.6
    volume = smooth_noise((round(cells ** (1 / 3)),) * 3, 8) > 0.4
    drawing = blobs * np.uint8(255)
    labels = ndimage.label(blobs)[0]
    color = tiled(skimage.data.astronaut(), (side, side))
    gray = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
    outside = ndimage.label(~blobs)[0]
    largest = np.bincount(outside[~blobs]).argmax()
    seed = tuple(np.argwhere(outside == largest)[0].tolist())
    seeds = np.zeros_like(blobs)
    seeds[seed] = True
    disk = np.hypot(*np.mgrid[-2:3, -2:3]) <= 2
    row, column = 20, min(300, side - 1)  # on the picture's smooth backdrop
    spot = (column, row)

    module = compat.skimage
    yield Case(module, "flood", "blobs", (drawing, seed))
    yield Case(module, "flood", "blobs, 5x5 disk footprint", (drawing, seed), {"footprint": disk})
    yield Case(
        module,
        "flood_fill",
        "photograph, tolerance 150",
        (gray, (row, column), 0),
        {"tolerance": 150},
    )
    yield Case(module, "clear_border", "blobs", (blobs,))
    yield Case(module, "clear_border", "int32 labels", (labels,))
    yield Case(module, "label", "blobs", (blobs,))
    yield Case(module, "remove_small_objects", "blobs", (blobs,), {"max_size": 200})
    yield Case(module, "remove_small_holes", "blobs", (blobs,), {"max_size": 200})
    corner = gray[:1000, :1000].copy()
    for title, footprint in {"": None, ", 5x5 footprint": np.ones((5, 5))}.items():
        args = np.maximum(corner, 20) - 20, corner, "dilation", footprint
        yield Case(module, "reconstruction", f"photograph, 1000x1000{title}", args)

    module = compat.scipy
    yield Case(module, "label", "blobs", (blobs,))
    yield Case(module, "binary_fill_holes", "blobs", (blobs,))
    yield Case(module, "binary_fill_holes", "3-D blobs", (volume,))
    yield Case(module, "binary_propagation", "blobs", (seeds,), {"mask": ~blobs})
    yield Case(module, "binary_propagation", "blobs, 5x5 disk structure", (seeds, disk, ~blobs))

    yield Case(compat.fill_voids, "fill", "blobs", (drawing,))
    yield Case(compat.fill_voids, "fill", "3-D blobs, Fortran order", (volume.T,))

    yield Case(compat.cv2, "connectedComponents", "blobs", (drawing,), {"connectivity": 4})
    yield Case(compat.cv2, "connectedComponentsWithStats", "blobs", (drawing,), {"connectivity": 4})
    walls = np.pad(drawing, 1)
    xy, fixed = seed[::-1], 4 | cv2.FLOODFILL_FIXED_RANGE
    for title, args in {
        "blobs, exact": (drawing, None, xy, 128),
        "blobs, floating range 10": (drawing, None, xy, 128, 10, 10),
        "photograph, fixed range 150": (gray, None, spot, 0, 150, 150, fixed),
        "photograph, floating range 12": (gray, None, spot, 0, 12, 12),
        "photograph, floating range -10 to +14": (gray, None, spot, 0, 10, 14),
        "photograph, floating range 20, walls in the mask": (gray, walls, xy, 0, 20, 20),
        "colour photograph, floating range 20": (color, None, spot, 0, (20,) * 3, (20,) * 3),
        "colour photograph, the same, 8-connected": (color, None, spot, 0, (20,) * 3, (20,) * 3, 8),
        "float32 photograph, floating range 12": (gray.astype(np.float32), None, spot, 0, 12, 12),
        "photograph, floating range 1": (gray, None, spot, 0, 1, 1),
    }.items():
        area = cv2.floodFill(*fresh(args))[0]
        yield Case(compat.cv2, "floodFill", f"{title} ({area:,} pixels filled)", args)


def fresh(args: tuple[Any, ...]) -> list[Any]:
    return [arg.copy("K") if isinstance(arg, np.ndarray) else arg for arg in args]


def timed(function: Callable[..., Any], case: Case) -> tuple[float, Any]:
    args = fresh(case.args)
    start = time.perf_counter()
    result = function(*args, **case.options or {})
    return time.perf_counter() - start, result


def check(case: Case, theirs: Any, ours: Any) -> None:
    if case.module is compat.fill_voids and ours.ndim == 3:
        # fill_voids fills a few open cells of a volume too.
        theirs = ndimage.binary_fill_holes(case.args[0])
    pairs = zip(theirs, ours, strict=True) if isinstance(theirs, tuple) else [(theirs, ours)]
    for expected, found in pairs:
        np.testing.assert_array_equal(found, expected, err_msg=case.title, strict=True)


def best_times(case: Case) -> list[float]:
    original = next(each for each in ORIGINALS[case.module] if hasattr(each, case.function))
    functions = [getattr(module, case.function) for module in (original, case.module)]
    best, results = map(list, zip(*(timed(function, case) for function in functions), strict=True))
    check(case, *results)
    del results
    deadline = time.perf_counter() + SECONDS_A_CASE
    for _ in range(MOST_TURNS):
        best = [min(old, timed(f, case)[0]) for old, f in zip(best, functions, strict=True)]
        if time.perf_counter() > deadline:
            break
    return best


def speed() -> str:
    ratios = defaultdict(list)
    for case in cases(CELLS):
        theirs, ours = best_times(case)
        name = f"`{case.module.__name__.rpartition('.')[2]}.{case.function}`"
        ratios[name].append((theirs / ours, case.title))
    rows = []
    for name, results in ratios.items():
        least, most = (f"{ratio:.1f}x: {title}" for ratio, title in (min(results), max(results)))
        rows.append([name, least, most if len(results) > 1 else ""])
    return table(["Drop-in", "Least speed-up", "Greatest, if there are several inputs"], rows)
