"""The area of a region on a map."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio import warp  # type: ignore[import-untyped]

from .base import Size, note

_ELLIPSOID = re.compile(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([^,]+),([^,\]]+)')
_NOTABLE_DISTORTION = 0.02


def measure_area(crs: Any, transform: Any, region: NDArray[np.bool_]) -> Size:
    """Square metres: on the ellipsoid for degrees, and in the map's plane for a projection."""
    unit = crs.units_factor[1]  # in radians or in metres
    cell = abs(transform.determinant) * unit**2
    per_row = np.array([np.count_nonzero(row) for row in region])
    rows = np.flatnonzero(per_row)
    if not crs.is_geographic:
        if len(rows):
            row = rows[len(rows) // 2]
            _note_distortion(crs, transform, row, int(region[row].argmax()), cell)
        return Size("area", cell * int(per_row.sum()), "m^2")

    def density(row: Any, column: Any) -> Any:
        latitude = transform.d * (column + 0.5) + transform.e * (row + 0.5) + transform.f
        return _mean_density(crs, latitude * unit, math.hypot(transform.d, transform.e) * unit)

    if transform.d == 0:
        total = density(rows, 0) @ per_row[rows]
    else:  # a rotated grid, whose latitude changes along a row
        total = sum(density(row, np.flatnonzero(region[row])).sum() for row in rows)
    return Size("area", cell * float(total), "m^2")


def _mean_density(crs: Any, latitude: Any, height: float) -> Any:
    """Square metres to the square radian, over a band of `height` radians around `latitude`."""
    found = _ELLIPSOID.search(crs.to_wkt())
    assert found, "a geographic or projected system has an ellipsoid"
    radius, inverse_flattening = map(float, found.groups())
    flattening = 1 / inverse_flattening if inverse_flattening else 0
    e = math.sqrt(flattening * (2 - flattening))

    def from_equator(angle: Any) -> Any:
        sine = np.sin(np.clip(angle, -math.pi / 2, math.pi / 2))
        stretch = np.arctanh(e * sine) / e if e else sine
        return radius**2 * (1 - e**2) / 2 * (sine / (1 - (e * sine) ** 2) + stretch)

    return (from_equator(latitude + height / 2) - from_equator(latitude - height / 2)) / height


def _note_distortion(crs: Any, transform: Any, row: int, column: int, cell: float) -> None:
    """Web Mercator, for one, shows Oslo at four times its area."""
    t, steps = transform, [(column, row), (column + 1, row), (column, row + 1)]
    xs = [t.a * x + t.b * y + t.c for x, y in steps]
    ys = [t.d * x + t.e * y + t.f for x, y in steps]
    try:  # to metres from the Earth's centre, where a cell is simply a parallelogram
        corner, across, down = np.transpose(warp.transform(crs, "EPSG:4978", xs, ys, [0] * 3))
    except Exception:  # off the projection's edge, or on another planet
        return
    ratio = np.linalg.norm(np.cross(across - corner, down - corner)) / cell
    if abs(ratio - 1) > _NOTABLE_DISTORTION:
        note(f"the area is the map's; on the ground it is about {ratio:.2g} times that")
