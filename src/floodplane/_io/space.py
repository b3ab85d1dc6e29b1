"""Where a volume lies in the body, in the one form that NIfTI and NRRD are compared in."""

import math
from collections.abc import Sequence

import numpy as np

from floodplane._errors import note, shape_text
from floodplane._io.errors import FormatError
from floodplane._raster.raster import Position, Raster
from floodplane._raster.units import METRES
from floodplane._types import Array


def in_body(affine: Array, unit: str) -> Position:
    """From three rows that point right, forwards and up. A position is in millimetres."""
    return Position(affine * (METRES.get(unit, 1e-3) / 1e-3) + 0.0, "RAS")  # adding 0 clears -0


def unplaced(sides: Sequence[float], unit: str) -> Position:
    """For a file that gives only the size of its voxels. It has no `system`."""
    return Position(in_body(np.eye(3, len(sides) + 1) * [*sides, 0], unit).affine)


def carried(raster: Raster) -> Position | None:
    """The position to write for cells that came from another format."""
    if raster.x_first and raster.position:
        return raster.position
    note("the input has no position in a scanner, so the output has none, and voxels of size 1")
    return None


def as_voxels(data: Array, form: str, most_axes: int) -> Array:
    """Cells in a dtype that both formats have."""
    if data.ndim > most_axes:
        raise FormatError(
            f"{form} holds up to {most_axes} axes, not {shape_text(data.shape)}; write .npy"
        )
    wider = {"bool": np.uint8, "float16": np.float32}.get(data.dtype.name)
    return data.astype(wider) if wider else data


def locate(affine: Array, axes: int, point: Sequence[float]) -> tuple[int, ...]:
    """The index, along the first `axes` axes, of the voxel nearest to a point."""
    steps, origin = affine[:, :-1], affine[:, -1]
    if len(point) != len(origin):
        example = ",".join("XYZ"[: len(origin)])
        raise FormatError(f"a point in its space has {len(origin)} numbers, as in --map {example}")
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(steps[:, :axes]) < axes:
        raise FormatError("its header gives its axes no separate directions; give --at")
    index = np.linalg.lstsq(steps, point - origin)[0]
    # Rounding first keeps a point on a face from falling to either side by chance.
    return tuple(math.floor(round(i, 9) + 0.5) for i in index[:axes])
