"""The area of a map's cells."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from rasterio import warp  # type: ignore[import-untyped]

from floodplane._errors import note
from floodplane._raster.raster import Scale
from floodplane._types import Array, Box

_ELLIPSOID = re.compile(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([^,]+),([^,\]]+)')
_NOTABLE_DISTORTION = 0.02


def scale_of(crs: Any, transform: Any) -> Scale | None:
    """Square metres: on the ellipsoid for degrees, and in the map's plane for a projection."""
    if not crs or not (crs.is_geographic or crs.is_projected):
        return Scale.of([transform.determinant, 1], "unit")  # whichever the map is drawn in
    cell = abs(transform.determinant) * crs.units_factor[1] ** 2  # in radians or in metres
    return (_Geographic if crs.is_geographic else _Projected)(cell, "m", 2, crs, transform)


@dataclass(frozen=True)
class _Geographic(Scale):
    crs: Any
    transform: Any

    def cell_sizes(self, box: Box) -> Array:
        found = _ELLIPSOID.search(self.crs.to_wkt())
        assert found, "a geographic system has an ellipsoid"
        radius, inverse_flattening = map(float, found.groups())
        ellipsoid = f"+a={radius} +f={1 / inverse_flattening if inverse_flattening else 0}"
        t, degrees = self.transform, math.degrees(self.crs.units_factor[1])
        height = math.hypot(t.d, t.e) * degrees

        def northings(latitudes: Array) -> Array:
            systems = f"+proj=longlat {ellipsoid}", f"+proj=cea {ellipsoid}"
            return np.array(warp.transform(*systems, 0 * latitudes, latitudes.clip(-90, 90))[1])

        rows, columns = (np.arange(span.start, span.stop) + 0.5 for span in box)
        # Only in a rotated grid does the latitude change along a row.
        middles = ((t.d * x + t.e * rows + t.f) * degrees for x in (columns if t.d else [0]))
        bands = [northings(y + height / 2) - northings(y - height / 2) for y in middles]
        return np.asarray(np.transpose(bands) * (self.cell_size * radius / math.radians(height)))


@dataclass(frozen=True)
class _Projected(Scale):
    crs: Any
    transform: Any

    def note_distortion(self, box: Box) -> None:
        """Web Mercator, for one, shows Oslo at four times its area."""
        t, (row, column) = self.transform, ((span.start + span.stop) // 2 for span in box)
        steps = [(column, row), (column + 1, row), (column, row + 1)]
        xs = [t.a * x + t.b * y + t.c for x, y in steps]
        ys = [t.d * x + t.e * y + t.f for x, y in steps]
        try:  # to metres from the Earth's centre, where a cell is simply a parallelogram
            points = warp.transform(self.crs, "EPSG:4978", xs, ys, [0] * 3)
        except Exception:  # off the projection's edge, or on another planet
            return
        corner, across, down = np.transpose(points)
        ratio = np.linalg.norm(np.cross(across - corner, down - corner)) / self.cell_size
        if abs(ratio - 1) > _NOTABLE_DISTORTION:
            note(f"the area is the map's; on the ground it is about {ratio:.2g} times that")
