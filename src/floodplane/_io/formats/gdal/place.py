"""Where a map lies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import rasterio  # type: ignore[import-untyped]

from floodplane._io.errors import FormatError
from floodplane._raster.raster import Position

_NOT_OF_THE_GRID = {"vunits", "vto_meter", "geoidgrids", "geoid_crs", "towgs84", "no_defs"}


def locate(transform: Any, point: Sequence[float]) -> tuple[int, ...]:
    if len(point) != 2:
        raise FormatError("a point on a map has two numbers, as in --map X,Y")
    row, column = rasterio.transform.rowcol(transform, *point, op=float)
    return math.floor(row), math.floor(column)


def position_of(crs: Any, t: Any) -> Position:
    x, y = t.c + (t.a + t.b) / 2, t.f + (t.d + t.e) / 2
    return Position(np.array([[t.b, t.a, x], [t.e, t.d, y]]), _System(crs) if crs else None)


@dataclass(frozen=True, eq=False)
class _System:
    """Equal to one that differs only in its names, its order of axes or its datum for heights."""

    crs: Any

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _System):
            return NotImplemented
        return self.crs == other.crs or bool(self._terms and self._terms == other._terms)

    def __str__(self) -> str:
        code = self.crs.to_authority()
        return ":".join(code) if code else str(self.crs.to_proj4() or self.crs.to_wkt())

    @property
    def _terms(self) -> dict[str, Any]:
        with rasterio.Env():
            return {k: v for k, v in self.crs.to_dict().items() if k not in _NOT_OF_THE_GRID}
