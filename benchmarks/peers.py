"""The other libraries' ways to do each job, each written to be as fast as that library allows.

A fill paints PAINT over the seed's region in a copy. Filling holes gives 0 and 1.
"""

from collections.abc import Callable

import cc3d
import cv2
import fill_voids
import numpy as np
from scipy import ndimage
from skimage import segmentation
from workloads import Array, Workload

PAINT = 2

Call = Callable[[], Array]


def _steps(work: Workload) -> int:
    return 2 if work.connectivity == 8 else 1


def _labellers(work: Workload) -> dict[str, Callable[[Array], Array]]:
    structure = ndimage.generate_binary_structure(work.grid.ndim, _steps(work))
    labellers: dict[str, Callable[[Array], Array]] = {
        "cc3d": lambda mask: cc3d.connected_components(
            mask, connectivity=work.connectivity, binary_image=True
        ),
        "SciPy label": lambda mask: ndimage.label(mask, structure)[0],
    }
    if work.grid.ndim == 2:
        labellers["cv2.connectedComponents"] = lambda mask: cv2.connectedComponents(
            mask.view(np.uint8), connectivity=work.connectivity
        )[1]
    return labellers


def fillers(work: Workload) -> dict[str, Call]:
    grid, seed = work.grid, work.seed

    def by_labelling(label: Callable[[Array], Array]) -> Call:
        def fill() -> Array:
            labels = label(grid == 0)
            # Arithmetic, because masked assignment is several times slower on noise.
            result: Array = (labels == labels[seed]).view(np.uint8)
            result *= PAINT
            result |= grid
            return result

        return fill

    calls = {name: by_labelling(label) for name, label in _labellers(work).items()}
    calls["scikit-image"] = lambda: segmentation.flood_fill(
        grid, seed, PAINT, connectivity=_steps(work)
    )
    if grid.ndim == 2:
        calls["cv2.floodFill"] = lambda: cv2.floodFill(
            grid.copy(), None, seed[::-1], PAINT, flags=work.connectivity
        )[1]
    return calls


def hole_fillers(work: Workload) -> dict[str, Call]:
    grid = work.grid
    inner = (slice(1, -1),) * grid.ndim

    def by_labelling(label: Callable[[Array], Array]) -> Call:
        def fill() -> Array:
            framed = np.ones([length + 2 for length in grid.shape], bool)
            np.equal(grid, 0, out=framed[inner])
            labels = label(framed)
            return np.not_equal(labels[inner], labels.flat[0]).view(np.uint8)

        return fill

    def by_flooding() -> Array:
        framed = cv2.copyMakeBorder(grid, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
        cv2.floodFill(framed, None, (0, 0), PAINT, flags=work.connectivity)
        return np.not_equal(framed[inner], PAINT).view(np.uint8)

    structure = ndimage.generate_binary_structure(grid.ndim, _steps(work))
    calls = {name: by_labelling(label) for name, label in _labellers(work).items()}
    calls["SciPy"] = lambda: ndimage.binary_fill_holes(grid, structure).view(np.uint8)
    if grid.ndim == 2:
        calls["cv2.floodFill"] = by_flooding
    if _steps(work) == 1:
        calls["fill_voids"] = lambda: fill_voids.fill(grid)
    return calls
