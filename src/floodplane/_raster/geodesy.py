"""Coordinate systems of maps, and lengths on the ground.

A system is kept as text, usually WKT. pyproj reads it, and is imported only when there is one.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from floodplane._raster.units import DEGREE, METRES, symbol_of
from floodplane._types import Array

if TYPE_CHECKING:
    from pyproj import CRS, Transformer

LONLAT = "EPSG:4326"
# Longitudes and latitudes of no named system are measured on WGS 84: its radius and flattening.
_EARTH = 6378137.0, 1 / 298.257223563


@lru_cache(64)
def crs_of(system: str) -> "CRS":
    """Parse a system."""
    import pyproj

    try:
        return pyproj.CRS.from_user_input(system)
    except pyproj.exceptions.CRSError as error:
        raise ValueError(f"its coordinate system cannot be read ({error})") from error


def is_system(text: str) -> bool:
    """Tell whether some text is WKT, a PROJ string or a code that pyproj can read."""
    if not any(sign in text for sign in "[=:"):  # pyproj would look up any name that is like it
        return False
    try:
        crs_of(text)
    except ValueError:
        return False
    return True


@lru_cache(64)
def _horizontal(system: str) -> "CRS":
    """Parse a system, and leave out its heights and any shift to another datum."""
    crs = crs_of(system)
    crs = crs.sub_crs_list[0] if crs.is_compound else crs
    return (crs.source_crs if crs.is_bound and crs.source_crs else crs).to_2d()


def of_grid_mapping(attrs: Mapping[str, object]) -> str:
    """Return the system that a CF grid mapping's parameters describe, or "" if they give none."""
    import pyproj

    try:
        return pyproj.CRS.from_cf(dict(attrs)).to_wkt()
    except (pyproj.exceptions.CRSError, KeyError, TypeError, ValueError):
        return ""


def name_of(system: str) -> str:
    """Name a system for a message, by its code if it has one."""
    crs = crs_of(system)
    if code := crs.to_authority():
        return ":".join(code)
    method = _horizontal(system).coordinate_operation
    is_unnamed = crs.name.lower() in ("unknown", "undefined", "unnamed")
    if is_unnamed and method:
        return f"{method.method_name} ({', '.join(f'{each.value}' for each in method.params)})"
    return crs.name


@lru_cache(64)
def are_same(one: str, other: str) -> bool:
    """Tell whether two systems differ only in names, the order of axes or the datum for heights."""
    if one == other:
        return True
    first, second = _horizontal(one), _horizontal(other)
    if first.equals(second, ignore_axis_order=True):
        return True
    if not np.allclose(_ellipsoid(one), _ellipsoid(other), rtol=1e-10, atol=0):
        return False
    if (transformer := _transformer(first, second)) is None:
        return False
    if not (first.is_projected and second.is_projected and first.coordinate_operation):
        return transformer.name == "noop"
    # Two wordings of one projection give steps that undo each other, which only a trial shows.
    terms = first.coordinate_operation.params
    origin = [
        sum(float(each.value) for each in terms if side in each.name.lower())
        for side in ("easting", "northing")
    ]
    points = np.array(origin, float)[:, None] + [[0, 1e5, -2e5], [0, 3e5, 1e5]]
    is_one_datum = transformer.accuracy <= 0
    return is_one_datum and np.allclose(_moved(points, first, second), points, rtol=0, atol=1e-4)


@lru_cache(64)
def unit_of(system: str) -> str:
    """Return the unit of a map's coordinates, or "" if the system is not a map's."""
    crs = _horizontal(system)
    if not (crs.is_geographic or crs.is_projected):
        return ""
    axis = crs.axis_info[0]
    known: Mapping[str, float] = {DEGREE: math.radians(1)} if crs.is_geographic else METRES
    for unit, size in known.items():
        if math.isclose(size, axis.unit_conversion_factor):
            return unit
    return symbol_of(axis.unit_name)


@lru_cache(64)
def metres_per_unit(system: str) -> float:
    """Return the length of a projected system's unit."""
    return _horizontal(system).axis_info[0].unit_conversion_factor


@lru_cache(64)
def height_unit(system: str) -> str:
    """Return the unit of a compound system's vertical part, or "" if it has none."""
    for part in crs_of(system).sub_crs_list if system else []:
        if part.is_vertical:
            return part.axis_info[0].unit_name
    return ""


@lru_cache(64)
def _transformer(source: "CRS", target: "CRS") -> "Transformer | None":
    import pyproj

    try:
        return pyproj.Transformer.from_crs(source, target, always_xy=True)
    except pyproj.exceptions.ProjError:  # as from one planet to another
        return None


def _moved(points: Array, source: "CRS", target: "CRS") -> Array:
    if (transformer := _transformer(source, target)) is None:
        raise ValueError(
            f"no transformation leads from {name_of(source.srs)} to {name_of(target.srs)}"
        )
    return _applied(transformer, points)


def _applied(transformer: "Transformer", points: Array) -> Array:
    # pyproj would take an array of one number for a scalar, which NumPy deprecates.
    rows = points.tolist() if points.shape[1] == 1 else points
    moved = np.array(transformer.transform(*rows), float)
    return np.where(np.isfinite(moved), moved, np.nan)


def transformed(points: Array, system: str, target: str) -> Array:
    """Move rows of x and y, and perhaps z, to another system. Points off its projection are NaN.

    It is a ValueError if nothing leads from the one system to the other.
    """
    return _moved(points, crs_of(system), crs_of(target))


def from_lonlat(point: Sequence[float], system: str, unit: str) -> list[float]:
    """Find a longitude and a latitude on a map whose coordinates are in some unit."""
    if not system:
        return list(point)
    moved = transformed(np.array(point, float)[:, None], LONLAT, system).ravel()
    if np.isnan(moved).any():
        raise ValueError("that is not on its projection; give the longitude first")
    return list(moved * (metres_per_unit(system) / METRES[unit] if unit in METRES else 1))


def zone_areas(latitudes: Array, system: str) -> Array:
    """Compute the square metres from the equator up to each latitude, per degree of longitude."""
    radius, squared = _ellipsoid(system)
    sine, eccentricity = np.sin(np.radians(latitudes.clip(-90, 90))), math.sqrt(squared)
    if eccentricity:
        terms = sine / (1 - squared * sine**2) + np.arctanh(eccentricity * sine) / eccentricity
        sine = (1 - squared) * terms / 2
    return np.asarray(radius**2 * math.radians(1) * sine)


def degree_lengths(latitudes: Array, system: str) -> Array:
    """Compute the metres in a degree of longitude, and in one of latitude, at each latitude."""
    radius, squared = _ellipsoid(system)
    angles = np.radians(latitudes.clip(-90, 90))
    shrink = 1 - squared * np.sin(angles) ** 2
    normal = radius * math.radians(1) / np.sqrt(shrink)
    return np.array([normal * np.cos(angles), normal * (1 - squared) / shrink])


def geocentric(lonlat: Array, system: str) -> Array:
    """Turn longitudes and latitudes into x, y and z in metres from the planet's centre."""
    radius, squared = _ellipsoid(system)
    lon, lat = np.radians(lonlat, dtype=float)
    normal = radius / np.sqrt(1 - squared * np.sin(lat) ** 2)
    across = normal * np.cos(lat)
    return np.array(
        [across * np.cos(lon), across * np.sin(lon), normal * (1 - squared) * np.sin(lat)]
    )


def on_the_ground(points: Array, system: str) -> Array:
    """Turn rows of x and y on a projected map into metres from the planet's centre."""
    if (found := _unprojection(system)) is None:
        return np.full((3, points.shape[1]), np.nan)
    transformer, radians_per_unit = found
    return geocentric(np.degrees(_applied(transformer, points) * radians_per_unit), system)


@lru_cache(64)
def _unprojection(system: str) -> "tuple[Transformer, float] | None":
    """Find what leads from a projection to its own angles, and the size of their unit."""
    crs = _horizontal(system)
    if (angles := crs.geodetic_crs) is None or (transformer := _transformer(crs, angles)) is None:
        return None
    return transformer, angles.axis_info[0].unit_conversion_factor


def near(longitudes: Array, others: Array | float) -> Array:
    """Add whole turns to longitudes, so that they lie within half a turn of others."""
    return np.asarray(longitudes - 360 * np.round((longitudes - others) / 360))


@lru_cache(64)
def _ellipsoid(system: str) -> tuple[float, float]:
    """Return the larger radius of a system's ellipsoid, and the square of its eccentricity."""
    radius, flattening = _EARTH
    if system and (ellipsoid := _horizontal(system).ellipsoid):
        radius = ellipsoid.semi_major_metre
        flattening = 1 - ellipsoid.semi_minor_metre / radius
    return radius, flattening * (2 - flattening)
