"""Where a grid lies, and how large its cells are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from floodplane._caching import cached_property
from floodplane._raster import curvilinear, geodesy
from floodplane._raster.scales import Scales, common, sample_indices, samples_for
from floodplane._raster.uneven import Ticks
from floodplane._raster.units import DEGREE, METRES, UNKNOWN, symbol_of
from floodplane._types import Array, Box, Index

if TYPE_CHECKING:
    from pyproj import CRS

# The sign of each coordinate of a scanner's space, beside those of right, front and top.
BODY_SYSTEMS = {"RAS": (1, 1, 1), "LAS": (-1, 1, 1), "LPS": (-1, -1, 1)}
# Positions that differ by less than this share of a cell's side were only rounded.
ROUNDING = 0.01


@dataclass(frozen=True, eq=False)
class Place:
    """The position of some axes of space. Whatever has an item for each axis follows `axes`."""

    axes: str
    """Their letters, in the order of the data."""
    shape: Index
    affine: Array
    """It leads from a cell's index, followed by 1, to the x, y and perhaps z of its centre."""
    unit: str = UNKNOWN
    """The unit of the coordinates: a key of `METRES`, `DEGREE`, or any other."""
    system: str = ""
    """A map's WKT, one of `BODY_SYSTEMS`, or nothing."""
    is_placed: bool = True
    """False if `affine` gives no position: only sizes are known, or the grid is curvilinear."""
    coordinates: tuple[Array, ...] = ()
    """The centres along each axis, if any are uneven. `affine` then has the mean steps.

    They may be measured from any origin and in any unit, as only their proportions count.
    """
    edges: tuple[Array, ...] = ()
    """The cells' edges, measured as `coordinates` are. By default they lie midway."""
    lonlat: Array | None = None
    """Each cell's longitude and latitude, along a first axis, if the grid is curvilinear."""
    areas: Array | None = None
    """Each cell's area in square metres, if the source gives that."""
    unknown_system: str = ""
    """The name of a projection that the source gives and pyproj cannot read."""

    @staticmethod
    def of_sides(
        axes: str,
        shape: Index,
        sides: Sequence[float],
        units: Sequence[str],
        start: Array | None = None,
    ) -> "Place | None":
        """Place axes that run along x, y and z, each in its own unit. That of x is kept."""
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
        """Place a map by rasterio's six numbers, which lead to the corner of a cell."""
        a, b, c, d, e, f = transform[:6]
        affine = np.array([[b, a, c + (a + b) / 2], [e, d, f + (d + e) / 2]])
        return Place("yx", shape, affine).with_system(system)

    @staticmethod
    def of_lonlat(axes: str, lonlat: Array, system: str = "") -> "Place":
        """Place a curvilinear grid."""
        return Place(axes, lonlat.shape[1:], np.eye(2, 3), DEGREE, system, False, lonlat=lonlat)

    def with_system(self, system: str) -> "Place":
        """Put it in a system. If that is a map's, it takes the system's unit."""
        unit = geodesy.unit_of(system) if system else ""
        return replace(self, system=system, unit=unit or self.unit)

    def with_centres(self, axis: int, centres: Array, edges: Array | None = None) -> "Place":
        """Space one axis's cells as some rising or falling numbers are, unless those are even.

        The first and the last centre stay where they are, so `affine` must have the mean step.
        """
        if edges is None and len(centres) < 3:
            return self
        edges = Ticks.around(centres).edges if edges is None else edges
        # One or two centres are always even, so only their edges can tell.
        told, first = (centres, 0) if len(centres) > 2 else (edges, -0.5)
        steps = (told - centres[0]) / _mean_step(centres, edges)
        if abs(steps - first - np.arange(len(told))).max() <= ROUNDING:
            return self
        all_centres = [ticks.centres for ticks in self.ticks]
        all_edges = [ticks.edges for ticks in self.ticks]
        all_centres[axis], all_edges[axis] = centres, edges
        return replace(self, coordinates=tuple(all_centres), edges=tuple(all_edges))

    @property
    def is_map(self) -> bool:
        return self.unit == DEGREE or self.system not in ("", *BODY_SYSTEMS)

    @property
    def is_curvilinear(self) -> bool:
        """Whether each cell has a position of its own, which no transform can hold."""
        return self.lonlat is not None

    @property
    def map_system(self) -> str:
        return self.system or geodesy.LONLAT

    @property
    def crs(self) -> "CRS | None":
        """The map's coordinate system, if its source names one."""
        return geodesy.crs_of(self.system) if self.is_map and self.system else None

    @property
    def transform(self) -> tuple[float, ...]:
        """The six numbers that `of_map` takes."""
        (b, a, x), (e, d, y) = self.affine[:2, [self.axes.index("y"), self.axes.index("x"), -1]]
        return tuple(map(float, (a, b, x - (a + b) / 2, d, e, y - (d + e) / 2)))

    def converted(self, system: str, unit: str) -> "Place":
        """Convert to another of `BODY_SYSTEMS` and another unit, as far as its own are known."""
        affine = self.affine * (METRES[self.unit] / METRES[unit] if self.unit in METRES else 1)
        if self.system not in BODY_SYSTEMS:
            return replace(self, affine=affine, unit=unit if self.unit in METRES else self.unit)
        signs = np.multiply(BODY_SYSTEMS[self.system], BODY_SYSTEMS[system])[: len(affine), None]
        return replace(self, affine=affine * signs + 0.0, unit=unit, system=system)  # 0 clears -0

    def in_order(self, roles: str) -> "Place":
        """Place the same cells with their axes in another order."""
        order = [self.axes.index(role) for role in roles if role in self.axes]
        is_turned = order == [1, 0]
        return replace(
            self,
            axes="".join(self.axes[axis] for axis in order),
            shape=tuple(self.shape[axis] for axis in order),
            affine=self.affine[:, [*order, -1]],
            coordinates=self.coordinates and tuple(self.coordinates[axis] for axis in order),
            edges=self.edges and tuple(self.edges[axis] for axis in order),
            lonlat=self.lonlat.mT if is_turned and self.lonlat is not None else self.lonlat,
            areas=self.areas.T if is_turned and self.areas is not None else self.areas,
        )

    def cropped(self, box: Box) -> "Place":
        """Place a box of the cells, each of which keeps its position and its size."""
        shape = tuple(span.stop - span.start for span in box)
        if self.lonlat is not None:
            return replace(self, shape=shape, lonlat=self.lonlat[:, *box], areas=self._areas[box])
        affine, centres, edges = self.affine.astype(float), [], []
        affine[:, -1:] = self.points([np.array([span.start]) for span in box])
        if self.coordinates and all(shape):
            for axis, (ticks, span) in enumerate(zip(self.ticks, box, strict=True)):
                centres.append(ticks.centres[span])
                edges.append(ticks.edges[span.start : span.stop + 1])
                affine[:, axis] *= _mean_step(centres[-1], edges[-1])
        areas = None if self.areas is None else self.areas[box]
        even = replace(self, shape=shape, affine=affine, coordinates=(), edges=(), areas=areas)
        uneven = replace(even, coordinates=tuple(centres), edges=tuple(edges))
        return uneven if centres and not all(each.is_even for each in uneven.ticks) else even

    def __str__(self) -> str:
        if self.lonlat is not None:
            lon, lat = self.lonlat[:, 0, 0]
            return f"on a curvilinear grid from {lon:.10g},{lat:.10g}"
        corner, steps = self.affine[:, -1], self.affine[:, :-1].sum(axis=1)
        first, step = (",".join(f"{n:.10g}" for n in numbers) for numbers in (corner, steps))
        system = geodesy.name_of(self.system) if self.system and self.is_map else self.system
        return f"from {first} in steps of {step}" + (f" in {system}" if system else "")

    def matches(self, other: "Place") -> bool:
        """Tell whether no cell is off by more than a hundredth of its side."""
        if self.lonlat is not None or other.lonlat is not None:
            if self.lonlat is None or other.lonlat is None:
                return False
            return curvilinear.are_same(self.lonlat, other.lonlat, ROUNDING)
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
        if self.coordinates and other.coordinates and self.shape == other.shape:
            pairs = zip(self.ticks, other.ticks, strict=True)
            off = max(off, *(abs(a.centres - b.centres).max() * side for a, b in pairs))
        return bool(off <= side * ROUNDING)

    # From points to cells, and back

    def points(self, indices: Sequence[Array] | Array) -> Array:
        """Return a row each of x, y and perhaps z, for indices that need not be whole."""
        if self.lonlat is not None:
            return curvilinear.points(self.lonlat, indices)
        if self.coordinates:
            indices = [ticks.at(at) for ticks, at in zip(self.ticks, indices, strict=True)]
        return np.asarray(self.affine[:, :-1] @ np.array(indices) + self.affine[:, -1:])

    def indices(self, points: Array) -> Array:
        """Invert `points`. A longitude is taken as it is, so 350 and -10 are a turn apart."""
        if self.lonlat is not None:
            return curvilinear.indices(self.lonlat, points)
        if np.linalg.matrix_rank(self.affine[:, :-1]) < len(self.axes):
            raise ValueError("its header gives its axes no separate directions")
        steps = np.linalg.pinv(self.affine[:, :-1]) @ (points - self.affine[:, -1:])
        if self.coordinates:
            return np.array([ticks.indices(n) for ticks, n in zip(self.ticks, steps, strict=True)])
        return np.asarray(steps)

    def within_a_turn(self, points: Array) -> Array:
        """Add whole turns to any longitudes, to bring them near its own: -10 may become 350."""
        if self.unit != DEGREE or self.lonlat is not None:
            return points
        middle = self.affine[0] @ [*np.subtract(self.shape, 1) / 2, 1]
        return np.vstack([geodesy.near(points[0], middle), points[1:]])

    def index(self, point: Sequence[float]) -> Index:
        """Find the cell that a point lies in, which may be outside the grid."""
        if len(point) != len(self.affine):
            example = ",".join("XYZ"[: len(self.affine)])
            raise ValueError(f"a point in its space has {len(self.affine)} numbers: {example}")
        column = self.within_a_turn(np.array(point, float)[:, None])
        # Rounding first keeps a point on a face from falling to either side by chance.
        return tuple(math.floor(round(i, 9) + 0.5) for i in self.indices(column)[:, 0])

    @cached_property
    def ticks(self) -> list[Ticks]:
        """The centres and the edges along each axis, counted in the steps of `affine`."""
        if not self.coordinates:
            return [Ticks.around(np.arange(float(length))) for length in self.shape]
        ticks = []
        for axis, centres in enumerate(self.coordinates):
            edges = self.edges[axis] if self.edges else Ticks.around(centres).edges
            step = _mean_step(centres, edges)
            ticks.append(Ticks((centres - centres[0]) / step, (edges - centres[0]) / step))
        return ticks

    @property
    def spans_the_globe(self) -> bool:
        """Whether its longitudes go all the way round. The first may be there twice."""
        if self.unit != DEGREE or "x" not in self.axes:
            return False
        axis = self.axes.index("x")
        if self.lonlat is not None:
            return curvilinear.closes(self.lonlat, axis)
        step, turn = abs(self.affine[:2, axis])
        gap = 360 - step * (self.shape[axis] - 1)
        return not turn and bool(-ROUNDING * step < gap < (1 + ROUNDING) * step)

    # Sizes on the ground

    @property
    def length_unit(self) -> str:
        """The unit that its sizes are in."""
        return "m" if self.unit == DEGREE or self._metres or self.areas is not None else self.unit

    @property
    def height_unit(self) -> str:
        """The unit of heights that name none: the map's own, or metres on a map in degrees."""
        return geodesy.unit_of(self.system) if self._metres else self.length_unit

    @property
    def size_name(self) -> str | None:
        """What a cell has, if it has a size: an area or a volume."""
        if self.lonlat is not None:
            return "area" if self._areas.any() else None
        is_sound = self.unit != DEGREE or len(self.axes) == 2
        return {2: "area", 3: "volume"}.get(len(self.axes)) if is_sound and self._size else None

    @property
    def size_unit(self) -> str:
        return f"{self.length_unit}^{len(self.axes)}"

    @cached_property
    def sides(self) -> tuple[float, ...] | None:
        """The sides of a cell, if all cells have the same."""
        sides: Array | None = np.linalg.norm(self.affine[:, :-1], axis=0) * (self._metres or 1)
        if self.lonlat is not None:
            sides = common(self.sides_at(sample_indices(self.shape)))
        elif self.unit == DEGREE or self.coordinates:
            sides = None
        elif self._scales:
            scales = self._scales.of_all_sides
            sides = None if scales is None else sides * scales
        return None if sides is None else tuple(sides.tolist())

    def sides_at(self, indices: Sequence[Array] | Array) -> Array:
        """Measure the cells at some indices, in `length_unit`, with a row for each axis."""
        at = np.array(indices, float)
        if self.lonlat is None and (sides := self.sides):
            return np.repeat(np.array(sides)[:, None], at.shape[1], axis=1)
        halves = np.eye(len(self.axes))[:, :, None] / 2
        ends = [(self.points(at + half), self.points(at - half)) for half in halves]
        if self.lonlat is not None:
            ground = geodesy.geocentric
            steps = [ground(a, self.system) - ground(b, self.system) for a, b in ends]
        elif self.unit == DEGREE:
            lengths = geodesy.degree_lengths(self.points(at)[1], self.system)
            steps = [(a - b)[:2] * lengths for a, b in ends]
        else:
            steps = [(a - b) * (self._metres or 1) for a, b in ends]
        measured: Array = np.linalg.norm(steps, axis=1)
        return measured * self._scales.of_sides(at) if self._scales else measured

    @property
    def row_sides(self) -> Array | None:
        """The sides in metres of each row's cells, if it is an upright map in degrees.

        The shape is (2, rows): one side for each of `axes`, and one item for each index along y.
        It is None too if the longitudes are uneven, since a row's cells then differ.
        """
        if self.unit != DEGREE or self.lonlat is not None or set(self.axes) != {"x", "y"}:
            return None
        x, y = self.axes.index("x"), self.axes.index("y")
        if self.affine[1, x] or np.ptp(np.diff(self.ticks[x].edges)) > ROUNDING:
            return None
        indices = np.zeros((2, self.shape[y]))
        indices[y] = np.arange(self.shape[y])
        return self.sides_at(indices)

    def cell_sizes(self, box: Box) -> float | Array:
        """Return one size for all the cells, or an array that broadcasts to the shape of a box."""
        if self.areas is not None or self.lonlat is not None:
            return self._areas[box]
        indices = np.ix_(*(np.arange(span.start, span.stop) for span in box))
        if self.unit == DEGREE:
            return self._on_the_ellipsoid(indices)
        size: float | Array = self._size
        if self.coordinates:
            for ticks, index in zip(self.ticks, indices, strict=True):
                if not np.allclose(widths := np.diff(ticks.edges), 1, rtol=1e-12, atol=0):
                    size = size * widths[index]
        return size * self._scales.of_areas(*map(np.ravel, indices)) if self._scales else size

    @cached_property
    def _areas(self) -> Array:
        if self.areas is not None:
            return self.areas
        assert self.lonlat is not None
        return curvilinear.areas(self.lonlat, self.system)

    @cached_property
    def _metres(self) -> float | None:
        """The length of the coordinates' unit, if it is a projected map."""
        if self.unit == DEGREE or self.crs is None or not self.crs.is_projected:
            return None
        return METRES.get(self.unit) or geodesy.metres_per_unit(self.system)

    @cached_property
    def _size(self) -> float:
        """The size of a mean cell in the grid's own space, be it turned or slanted."""
        steps = self.affine[:, :-1] * (self._metres or 1)
        return abs(math.prod(np.linalg.qr(steps).R.diagonal().tolist()))

    @cached_property
    def _scales(self) -> Scales | None:
        if not self._metres or len(self.axes) != 2 or not self._size:
            return None
        steps = self.affine[:2, :2] * self._metres
        centres = self.points(sample_indices(self.shape, samples_for(self.shape, steps)))
        return Scales.measured(self.shape, centres[:2] * self._metres, steps, self.system)

    def _on_the_ellipsoid(self, indices: tuple[Array, ...]) -> Array:
        x, y = self.axes.index("x"), self.axes.index("y")
        *steps, origin = self.affine[1]
        width: Array | float
        if self.coordinates:
            width = abs(self.affine[0, x] * np.diff(self.ticks[x].edges))[indices[x]]
            edges = origin + steps[y] * self.ticks[y].edges
            south, north = edges[indices[y]], edges[indices[y] + 1]
        else:
            height = math.hypot(*steps)
            # Only in a turned grid does the latitude change along a row.
            pairs = zip(steps, indices, strict=True)
            middle = origin + sum(step * at for step, at in pairs if step)
            width, south, north = self._size / height, middle - height / 2, middle + height / 2
        zones = (geodesy.zone_areas(edge, self.system) for edge in (north, south))
        return np.asarray(abs(np.subtract(*zones)) * width)


def _mean_step(centres: Array, edges: Array) -> float:
    ends = centres if len(centres) > 1 else edges
    return float((ends[-1] - ends[0]) / (len(ends) - 1))
