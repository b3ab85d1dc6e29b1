"""Where a grid lies, and how large its cells are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from floodplane._raster import geodesy
from floodplane._raster.units import DEGREE, METRES, UNKNOWN, symbol_of
from floodplane._types import Array, Box, Index

# The sign of each coordinate of a scanner's space, beside those of right, front and top.
BODY_SYSTEMS = {"RAS": (1, 1, 1), "LAS": (-1, 1, 1), "LPS": (-1, -1, 1)}
# A map's plane serves for the ground where the two differ by no more than this.
PLANE_TOLERANCE = 0.02
# A projection's scale changes slowly, so it is found at this many points along each axis.
SCALE_SAMPLES = 33


@dataclass(frozen=True, eq=False)
class Place:
    """It covers some axes of space. Whatever here has an item an axis follows `axes`."""

    axes: str
    """Their letters, in the order of the data."""
    shape: Index
    affine: Array
    """From a cell's index, followed by 1, to the x, y and perhaps z of its centre."""
    unit: str = UNKNOWN
    """Of the coordinates: a key of `METRES`, `DEGREE`, or any other."""
    system: str = ""
    """A map's WKT, one of `BODY_SYSTEMS`, or nothing."""
    is_placed: bool = True
    """False if only the size of the cells is known."""
    coordinates: tuple[Array, ...] = ()
    """The centres along each axis, if they are uneven. `affine` then has their mean steps."""

    @staticmethod
    def of_sides(
        axes: str,
        shape: Index,
        sides: Sequence[float],
        units: Sequence[str],
        start: Array | None = None,
    ) -> "Place | None":
        """For axes that run along x, y and z, each with a unit of its own. That of x is kept."""
        symbols = [symbol_of(unit) for unit in units]
        order = [axes.index(letter) for letter in "xyz" if letter in axes]
        unit = symbols[order[0]]
        if len(set(symbols)) > 1 and not METRES.keys() >= set(symbols):
            return None
        factors = [[METRES[each] / METRES[unit] if each != unit else 1] for each in symbols]
        corner = np.zeros(len(axes)) if start is None else start
        affine = (np.column_stack([np.diag(sides), corner]) * factors)[order]
        is_sound = np.isfinite(affine).all() and all(sides)
        return Place(axes, shape, affine, unit, is_placed=start is not None) if is_sound else None

    @staticmethod
    def of_map(shape: Index, transform: Sequence[float], system: str) -> "Place":
        """From rasterio's six numbers, which lead from a column and a row to a cell's corner."""
        a, b, c, d, e, f = transform[:6]
        affine = np.array([[b, a, c + (a + b) / 2], [e, d, f + (d + e) / 2]])
        return Place("yx", shape, affine).with_system(system)

    def with_system(self, system: str) -> "Place":
        """On a map, whose unit it takes."""
        crs = geodesy.crs_of(system) if system else None
        if crs is None or not (crs.is_geographic or crs.is_projected):
            return replace(self, system=system)
        unit = DEGREE if crs.is_geographic else symbol_of(crs.units_factor[0])
        return replace(self, system=system, unit=unit)

    @property
    def is_map(self) -> bool:
        return self.unit == DEGREE or self.system not in ("", *BODY_SYSTEMS)

    @property
    def map_system(self) -> str:
        return self.system or geodesy.LONLAT

    @property
    def transform(self) -> tuple[float, ...]:
        """The inverse of `of_map`."""
        (b, a, x), (e, d, y) = self.affine[:2, [self.axes.index("y"), self.axes.index("x"), -1]]
        return tuple(map(float, (a, b, x - (a + b) / 2, d, e, y - (d + e) / 2)))

    def converted(self, system: str, unit: str) -> "Place":
        """In another of `BODY_SYSTEMS` and another unit, as far as its own are known."""
        affine = self.affine * (METRES[self.unit] / METRES[unit] if self.unit in METRES else 1)
        if self.system not in BODY_SYSTEMS:
            return replace(self, affine=affine, unit=unit if self.unit in METRES else self.unit)
        signs = np.multiply(BODY_SYSTEMS[self.system], BODY_SYSTEMS[system])[: len(affine), None]
        return replace(self, affine=affine * signs + 0.0, unit=unit, system=system)  # 0 clears -0

    def in_order(self, roles: str) -> "Place":
        """For the same cells, with their axes in another order."""
        order = [self.axes.index(role) for role in roles if role in self.axes]
        return replace(
            self,
            axes="".join(self.axes[axis] for axis in order),
            shape=tuple(self.shape[axis] for axis in order),
            affine=self.affine[:, [*order, -1]],
            coordinates=self.coordinates and tuple(self.coordinates[axis] for axis in order),
        )

    def __str__(self) -> str:
        corner, steps = self.affine[:, -1], self.affine[:, :-1].sum(axis=1)
        first, step = (",".join(f"{n:.10g}" for n in numbers) for numbers in (corner, steps))
        system = geodesy.name_of(self.system) if self.system and self.is_map else self.system
        return f"from {first} in steps of {step}" + (f" in {system}" if system else "")

    def matches(self, other: "Place") -> bool:
        """Whether no cell is off by more than a hundredth of its side."""
        if self.system and other.system and self.is_map != other.is_map:
            return False
        if self.is_map and self.system and other.system:
            if not geodesy.are_same(self.system, other.system):
                return False
        elif not (self.is_map or other.is_map or UNKNOWN in (self.unit, other.unit)):
            self, other = (place.converted("RAS", "mm") for place in (self, other))
        if self.axes != other.axes:
            return set(self.axes) != set(other.axes)  # as a picture and a volume of one slice do
        rows = min(len(self.affine), len(other.affine))
        side = np.linalg.norm(self.affine[:, :-1], axis=0).min()
        off = (abs(self.affine[:rows] - other.affine[:rows]) @ [*self.shape, 1]).max()
        uneven = zip(self.coordinates, other.coordinates, strict=False)
        return bool(max([off, *(abs(a - b).max() for a, b in uneven)]) <= side / 100)

    # From points to cells, and back

    def index(self, point: Sequence[float]) -> Index:
        """The cell that a point lies in, which may be outside the grid."""
        steps, origin = self.affine[:, :-1], self.affine[:, -1]
        if len(point) != len(origin):
            example = ",".join("XYZ"[: len(origin)])
            raise ValueError(f"a point in its space has {len(origin)} numbers: {example}")
        if np.linalg.matrix_rank(steps) < len(self.axes):
            raise ValueError("its header gives its axes no separate directions")
        offset = np.subtract(point, origin)
        if self.unit == DEGREE:  # -10 and 350 are one meridian
            middle = steps[0] @ np.subtract(self.shape, 1) / 2
            offset[0] -= 360 * round((offset[0] - middle) / 360)
        index = np.linalg.lstsq(steps, offset)[0]
        for axis, centres in enumerate(self.coordinates):
            edges, along = _edges(centres), (offset + origin)[self._row(axis)]
            sign = np.sign(edges[-1] - edges[0])
            index[axis] = np.searchsorted(sign * edges, sign * along, "right") - 1
        # Rounding first keeps a point on a face from falling to either side by chance.
        return tuple(math.floor(round(i, 9) + 0.5) for i in index)

    def points(self, indices: Sequence[Array]) -> Array:
        """A row each of x, y and perhaps z, for indices that need not be whole."""
        points = self.affine[:, :-1] @ np.array(indices) + self.affine[:, -1:]
        for axis, centres in enumerate(self.coordinates):
            ends = np.r_[2 * centres[0] - centres[1], centres, 2 * centres[-1] - centres[-2]]
            points[self._row(axis)] = np.interp(indices[axis], range(-1, len(centres) + 1), ends)
        return np.asarray(points)

    def _row(self, axis: int) -> int:
        return int(abs(self.affine[:, axis]).argmax())

    @property
    def spans_the_globe(self) -> bool:
        """Whether its longitudes go all the way round. The first may be there twice."""
        if self.unit != DEGREE or "x" not in self.axes:
            return False
        axis = self.axes.index("x")
        step, turn = abs(self.affine[:2, axis])
        return not turn and -step / 100 < step * self.shape[axis] - 360 < 1.01 * step

    # Sizes on the ground

    @property
    def length_unit(self) -> str:
        """The one that its sizes are in."""
        return "m" if self.unit == DEGREE or self._metres else self.unit

    @property
    def size_name(self) -> str | None:
        """What a cell has, if it has a size."""
        is_sound = self.unit != DEGREE or len(self.axes) == 2
        return {2: "area", 3: "volume"}.get(len(self.axes)) if is_sound and self._size else None

    @property
    def size_unit(self) -> str:
        return f"{self.length_unit}^{len(self.axes)}"

    @property
    def sides(self) -> tuple[float, ...] | None:
        """Those of a cell, if all cells have the same."""
        if self.unit == DEGREE or self.coordinates:
            return None
        sides = np.linalg.norm(self.affine[:, :-1], axis=0) * (self._metres or 1)
        if self._scales is not None and abs(self._scales[:2] - 1).max() > PLANE_TOLERANCE:
            scales = self._scales[:2].mean(axis=(1, 2))
            if abs(self._scales[:2] / scales[:, None, None] - 1).max() > PLANE_TOLERANCE:
                return None
            sides *= scales
        return tuple(sides.tolist())

    def cell_sizes(self, box: Box) -> float | Array:
        """One size for all the cells, or an array that broadcasts to the shape of a box."""
        indices = np.ix_(*(np.arange(span.start, span.stop) for span in box))
        if self.unit == DEGREE:
            return self._on_the_ellipsoid(indices)
        size: float | Array = self._size
        for centres, index in zip(self.coordinates, indices, strict=False):
            size = size * (np.diff(_edges(centres)) / np.diff(centres).mean())[index]
        if self._scales is None or abs((areas := self._scales[2]) - 1).max() <= PLANE_TOLERANCE:
            return size
        if np.ptp(areas) < areas.mean() / 1000:
            return size * float(areas.mean())
        rows, columns = (
            _interpolation(index.ravel() / max(length - 1, 1))
            for index, length in zip(indices, self.shape, strict=True)
        )
        if np.ptp(areas, axis=1).max() < areas.min() / 1e6:  # as in Mercator's
            columns = columns[:1]
        return np.asarray(size * np.exp(rows @ np.log(areas) @ columns.T))

    @cached_property
    def _metres(self) -> float | None:
        """In one of a projected map's units."""
        crs = geodesy.crs_of(self.system) if self.is_map and self.unit != DEGREE else None
        if crs is None or not crs.is_projected:
            return None
        return METRES.get(self.unit) or float(crs.units_factor[1])

    @cached_property
    def _size(self) -> float:
        """Of a cell in the grid's own space, be it turned or slanted."""
        steps = self.affine[:, :-1] * (self._metres or 1)
        return abs(math.prod(np.linalg.qr(steps).R.diagonal().tolist()))

    @cached_property
    def _scales(self) -> Array | None:
        """Across a projected map: the ground over the plane, along each axis and in area."""
        if not self._metres or len(self.axes) != 2:
            return None
        along = (np.linspace(0, length - 1, SCALE_SAMPLES) for length in self.shape)
        centres = np.reshape(np.meshgrid(*along, indexing="ij"), (2, -1))
        ends = [
            centres + np.array(step)[:, None] / 2 for step in [(1, 0), (-1, 0), (0, 1), (0, -1)]
        ]
        plane = self.affine[:, :-1] @ np.hstack(ends) + self.affine[:, -1:]
        plane *= self._metres / geodesy.crs_of(self.system).units_factor[1]
        down, up, right, left = np.split(geodesy.on_the_ground(plane, self.system), 4, axis=1)
        steps = [down - up, right - left]
        ground = np.linalg.norm([*steps, np.cross(steps[0], steps[1], axis=0)], axis=1)
        sides = np.linalg.norm(self.affine[:, :-1], axis=0) * self._metres
        scales = ground / np.array([*sides, self._size])[:, None]
        if not (is_on_earth := (scales > 0).all(axis=0)).any():
            return None
        scales[:, ~is_on_earth] = np.median(scales[:, is_on_earth], axis=1, keepdims=True)
        return np.asarray(scales.reshape(3, SCALE_SAMPLES, SCALE_SAMPLES))

    def _on_the_ellipsoid(self, indices: tuple[Array, ...]) -> Array:
        x, y = self.axes.index("x"), self.axes.index("y")
        width: Array | float
        if self.coordinates:
            width = abs(np.diff(_edges(self.coordinates[x])))[indices[x]]
            south, north = (_edges(self.coordinates[y])[indices[y] + n] for n in (0, 1))
        else:
            *steps, origin = self.affine[1]
            height = math.hypot(*steps)
            # Only in a turned grid does the latitude change along a row.
            pairs = zip(steps, indices, strict=True)
            middle = origin + sum(step * at for step, at in pairs if step)
            width, south, north = self._size / height, middle - height / 2, middle + height / 2
        zones = (geodesy.zone_areas(edge, self.system) for edge in (north, south))
        return np.asarray(abs(np.subtract(*zones)) * width)


def _edges(centres: Array) -> Array:
    inner = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([2 * centres[:1] - inner[:1], inner, 2 * centres[-1:] - inner[-1:]])


def _interpolation(shares: Array) -> Array:
    """The weight of each of the scale's samples, at some shares of the way along an axis."""
    apart = abs(shares[:, None] * (SCALE_SAMPLES - 1) - np.arange(SCALE_SAMPLES))
    return np.asarray((1 - apart).clip(0))
