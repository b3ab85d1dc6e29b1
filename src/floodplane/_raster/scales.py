"""How much larger things are on the ground than in a projected map's plane."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from floodplane._raster import geodesy
from floodplane._types import Array, Index

# A map's plane serves for the ground where the two differ by no more than this.
PLANE_TOLERANCE = 0.02
# A projection's scale changes slowly, so it is found at this many points along each axis.
_SAMPLES = 33
# A small map needs fewer, which are at most this many metres apart.
_SAMPLE_METRES = 5000


def samples_for(shape: Index, steps: Array) -> int:
    """Choose how many points to take along each axis. The columns of steps are in metres."""
    extent = (np.linalg.norm(steps, axis=0) * shape).max()
    return int(np.fmin(3 + extent / _SAMPLE_METRES, _SAMPLES))


def sample_indices(shape: Index, count: int = _SAMPLES) -> Array:
    """Return the rows and the columns of points that are spread evenly over a map."""
    along = (np.linspace(0, length - 1, count) for length in shape)
    return np.reshape(np.meshgrid(*along, indexing="ij"), (2, -1))


def common(lengths: Array) -> Array | None:
    """Return the mean of each row of lengths, if that will do for all of the row."""
    means = lengths.mean(axis=1, keepdims=True)
    are_alike = means.all() and (abs(lengths - means) <= PLANE_TOLERANCE * means).all()
    return means.ravel() if are_alike else None


@dataclass(frozen=True, eq=False)
class Scales:
    """The ground over the plane, at the `sample_indices` of a map."""

    shape: Index
    lengths: Array
    """It has a grid of samples for each of the map's two axes."""
    areas: Array

    @staticmethod
    def measured(shape: Index, centres: Array, steps: Array, system: str) -> "Scales | None":
        """Measure cells at the samples' points. Those and the columns of steps are in metres."""
        ends = np.hstack(
            [centres + sign * step[:, None] / 2 for step in steps.T for sign in (1, -1)]
        )
        ground = geodesy.on_the_ground(ends / geodesy.metres_per_unit(system), system)
        down, up, right, left = np.split(ground, 4, axis=1)
        sides = [down - up, right - left]
        sizes = np.linalg.norm([*sides, np.cross(sides[0], sides[1], axis=0)], axis=1)
        scales = sizes / np.r_[np.linalg.norm(steps, axis=0), abs(np.linalg.det(steps))][:, None]
        if not (is_on_earth := (scales > 0).all(axis=0)).any():
            return None
        if not is_on_earth.all():
            scales[:, ~is_on_earth] = np.median(scales[:, is_on_earth], axis=1, keepdims=True)
        scales = scales.reshape(3, -1, samples_for(shape, steps))
        return Scales(shape, scales[:2], scales[2])

    @property
    def of_all_sides(self) -> Array | None:
        """The scale along each axis, if one will do for the whole map."""
        is_plane = abs(self.lengths - 1).max() <= PLANE_TOLERANCE
        return np.ones(2) if is_plane else common(self.lengths.reshape(2, -1))

    def of_sides(self, indices: Array) -> Array:
        """Interpolate the scale along each axis, at some cells."""
        if abs(self.lengths - 1).max() <= PLANE_TOLERANCE:
            return np.ones(indices.shape)
        rows, columns = self._weights(indices)
        return np.asarray(np.exp((rows @ np.log(self.lengths) * columns).sum(axis=-1)))

    def of_areas(self, rows: Array, columns: Array) -> float | Array:
        """Interpolate the scale of areas, as what broadcasts to some rows by some columns."""
        areas = self.areas
        if abs(areas - 1).max() <= PLANE_TOLERANCE:
            return 1.0
        if np.ptp(areas) < areas.mean() / 1000:
            return float(areas.mean())
        down, across = self._weights([rows, columns])
        if np.ptp(areas, axis=1).max() < areas.min() / 1e6:  # as in Mercator's
            across = across[:1]
        return np.asarray(np.exp(down @ np.log(areas) @ across.T))

    def _weights(self, indices: Sequence[Array] | Array) -> list[Array]:
        weights, count = [], len(self.areas)
        for index, length in zip(indices, self.shape, strict=True):
            at = (index / max(length - 1, 1)).clip(0, 1) * (count - 1)
            weights.append((1 - abs(at[:, None] - np.arange(count))).clip(0))
        return weights
