"""The Euclidean distance transform."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack, overload

import numpy as np

from floodplane._engine import basins, boxes, euclidean
from floodplane._engine.block import Block
from floodplane._engine.grid import GridOptions
from floodplane._inputs import as_objects
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import CellValue, Length, Spacing, TransformKeywords
from floodplane._types import Array, ArrayLike, Axes, Connectivity, DType, Floats, Wrap

if TYPE_CHECKING:
    from floodplane._public.raster import Raster


@overload
def distance_transform(image: Raster, **options: Unpack[TransformKeywords]) -> Raster: ...
@overload
def distance_transform(
    image: ArrayLike, *, out: Array | None = ..., **options: Unpack[TransformKeywords]
) -> Floats: ...
def distance_transform(
    image: ArrayLike,
    *,
    background: CellValue | None = "auto",
    binary: bool | None = None,
    spacing: Spacing | None = None,
    max_distance: Length | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Compute the exact Euclidean distance transform of a mask or of labels.

    Each cell gets its straight distance to the nearest cell of another value. The edge of the array
    is not another value. For the distance to some objects, give the mask of all the other cells, as
    in ``distance_transform(labels == 0)``.

    Parameters
    ----------
    image : array_like
        A mask or labels, with any number of axes. NaN and masked cells count as background. A Dask
        array gives a lazy one, which is exact at any chunking.
    background : value or "auto"
        The value of empty cells. "auto" is 0, or a Raster's transparent pixels.
    binary : bool, optional
        True takes all values but the background for one kind of object; see `label`.
    spacing : number or one for each axis, optional
        A cell's sides. By default they are a Raster's own, or 1.
    max_distance : number or str, optional
        Greater distances are ``inf``. For a Raster it may have a unit, as in ``"5um"``.
    out : float array, optional
        Where to write the result. Not for Dask arrays.
    connectivity, axes, wrap, workers
        Which axes are measured along, and how many threads to use; see `flood`. A straight line
        does not depend on the connectivity.

    Returns
    -------
    float32 array, or `out`
        The distances, with 0 in the background, and ``inf`` where there is no other value.

    See Also
    --------
    distance : Measure around walls, or by cost.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.distance_transform([1, 1, 1, 2, 2, 0])
    array([3., 2., 1., 1., 1., 0.], dtype=float32)
    """
    grid = GridOptions(connectivity, axes, wrap, workers)
    objects = as_objects(image, grid, background, binary, out=out)
    foreground, dtype = objects.foreground(), objects.cells.out_dtype(out)
    if dtype is None:
        dtype = np.dtype(np.float32)
    if dtype.kind != "f":
        raise ValueError(
            f"out has dtype {dtype}, but distances are floats; pass float32 or float64"
        )
    reach = objects.length("max_distance", max_distance, spacing is not None)
    sides = objects.spacing(spacing)
    metric = euclidean.Metric.of(objects.cells.grid, sides, reach, may_round=dtype.itemsize <= 4)
    distances = objects.run(DistanceTransform(foreground, metric, dtype))
    return objects.as_distances(distances, are_lengths=spacing is None, are_depths=True)


@dataclass
class DistanceTransform(euclidean.StraightOperation):
    dtype: DType

    def __str__(self) -> str:
        return "distance_transform"

    @property
    def result_dtype(self) -> DType:
        return self.dtype

    @property
    def carries_labels(self) -> bool:
        return False

    def apply(self, block: Block) -> Array:
        self.foreground.check(self.foreground.values_in(block))
        grid, out = block.grid, block.out
        solid, links = self.foreground.select(block)
        if out is None and (box := boxes.small_box(solid)):
            return boxes.in_box(block, box, self.apply, self.dtype)
        dtype = np.dtype(np.float32 if self.dtype.itemsize <= 4 else np.float64)
        if out is not None and out.dtype == dtype and grid.arrange(out).flags.carray:
            # The image may be `out`, since the core has read it before it writes.
            return euclidean.write_distances(self.metric, solid, links, np.asarray(out))
        found = euclidean.write_distances(
            self.metric, solid, links, basins.dense_empty(grid, dtype)
        )
        if out is None:
            return basins.as_result(block, found, self.dtype)
        with np.errstate(over="ignore"):  # what float16 cannot hold is infinite
            np.copyto(out, found)
        return out

    def measure(self, block: Block) -> tuple[Array, None]:
        solid, links = self.foreground.select(block)
        squares = basins.dense_empty(block.grid, np.float64)
        return euclidean.write_distances(self.metric, solid, links, squares, as_squares=True), None

    def finish(self, block: Block, squares: Array, ordinals: Array | None) -> Array:
        squares[squares > self.metric.limit] = math.inf
        squares *= self.metric.scale
        with np.errstate(over="ignore"):
            return np.sqrt(squares, out=squares).astype(self.dtype)
