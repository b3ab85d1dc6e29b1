"""What a source declares of its axes, its numbers and its look."""

import contextlib
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from floodplane._caching import cached_property
from floodplane._color.model import Colors
from floodplane._types import Array, Box, Mask

SPACE = "xyz?"
CHANNELS = "cb"
_NAMES = {"t": "time", "c": "channel", "b": "band"}


@dataclass(frozen=True, eq=False)
class Coordinate:
    """The value of each step along an axis, such as its times, levels or members."""

    values: Array
    attrs: Mapping[str, object] = field(default_factory=dict)
    """CF's attributes, such as the `units` and the `calendar` of times that are numbers."""

    def decoded(self) -> Array:
        """Return the values, with times as datetime64, or as cftime's dates in other calendars."""
        if " since " not in str(self.attrs.get("units")):
            return self.values
        import xarray as xr

        stored = xr.Variable("time", self.values, dict(self.attrs))
        for use_cftime in (False, True):
            with contextlib.suppress(ValueError, OverflowError, ImportError):
                return np.asarray(xr.coders.CFDatetimeCoder(use_cftime).decode(stored))
        return self.values  # as with "months since", which is no fixed length of time


class Axes(NamedTuple):
    """What each axis of the data is."""

    roles: str = ""
    """A letter for each axis. Only those of space connect.

    x, y, z   space
    ?         not said, and so taken for space
    t, s      time, or any other series: pages, frames, layers
    c         the colours or the components that together make one cell
    b         bands or stains, which are images of their own
    """
    names: tuple[str, ...] = ()
    """The source's own names for them, if it has any."""
    coordinates: tuple[Coordinate | None, ...] = ()
    """An item for each axis, or none at all. Axes that the `Place` covers have None."""

    @property
    def dims(self) -> tuple[str, ...]:
        usual = (
            f"dim_{axis}" if role in "?s" else _NAMES.get(role, role)
            for axis, role in enumerate(self.roles)
        )
        return self.names or tuple(usual)

    @property
    def channel(self) -> int | None:
        for axis, role in enumerate(self.roles):
            if role in CHANNELS:
                return axis
        return None

    def with_role(self, axis: int, role: str) -> "Axes":
        return self._replace(roles=self.roles[:axis] + role + self.roles[axis + 1 :])

    def taken(self, order: list[int]) -> "Axes":
        """Take some of the axes, in some order."""
        names = self.names and tuple(self.names[axis] for axis in order)
        coordinates = self.coordinates and tuple(self.coordinates[axis] for axis in order)
        return Axes("".join(self.roles[axis] for axis in order), names, coordinates)

    def coordinate(self, axis: int) -> Coordinate | None:
        return self.coordinates[axis] if self.coordinates else None

    def cropped(self, box: Box) -> "Axes":
        """Cut the coordinates to a box, which has a slice for each axis, channels included."""
        pairs = zip(self.coordinates, box, strict=False)
        cut = (each and replace(each, values=each.values[span]) for each, span in pairs)
        return self._replace(coordinates=tuple(cut))

    def without_channels(self) -> "Axes":
        if (channel := self.channel) is None:
            return self
        return self.taken([axis for axis in range(len(self.roles)) if axis != channel])


@dataclass(frozen=True, eq=False)
class Coding:
    """How the stored numbers stand for real ones, and which stand for none."""

    nodata: tuple[float, ...] | None = None
    """The stored numbers that mark a missing cell, the usual one first. None if nothing is said."""
    valid: tuple[float, float] | None = None
    """Stored numbers outside these bounds are missing too."""
    slope: float | np.float32 = 1
    intercept: float | np.float32 = 0
    """If these two are NumPy's float32, so are the real numbers, as CF has it."""
    table: Array | None = None
    """The real number for each stored one, where no slope can say it."""
    unit: str = ""
    """The unit of the real numbers."""
    bands: tuple["Coding", ...] = ()
    """One for each channel, in place of all the above, if the channels differ in any of it."""
    clear_is_missing: bool = False
    """The last channel is alpha, and a transparent cell is missing, as on a map."""
    is_mask: bool = False
    """The cells are 1 for yes and 0 for no."""
    is_lossy: bool = False
    """Compression has left noise in the cells."""
    is_text: bool = False
    """The numbers were written out, so the dtype is ours and any other would do."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """For a letter that no cell holds, the one in the other case that it stands for."""

    @property
    def marker(self) -> float | None:
        """The stored number to write for a missing cell."""
        return self.nodata[0] if self.nodata else None

    @cached_property
    def is_scaled(self) -> bool:
        is_linear = (self.slope, self.intercept) != (1, 0)
        return is_linear or self.table is not None or any(b.is_scaled for b in self.bands)

    @cached_property
    def declares_missing(self) -> bool:
        own = self.nodata or self.valid or self.clear_is_missing
        return bool(own) or any(band.declares_missing for band in self.bands)

    def stores_as(self, other: "Coding") -> bool:
        """Tell whether each stored number means the same in both."""
        own, others = (f"{c.nodata, c.valid, c.slope, c.intercept}" for c in (self, other))
        return own == others and (self.table is None) == (other.table is None)

    def of_channel(self, channel: int) -> "Coding":
        if self.bands:
            return replace(self.bands[channel], is_lossy=self.is_lossy)
        return self.without_alpha()

    def without_alpha(self) -> "Coding":
        """Return the coding by which only markers are missing, and no transparent cell."""
        return replace(self, clear_is_missing=False) if self.clear_is_missing else self

    def missing(self, samples: Array) -> Mask:
        """Find the cells whose channels, which are the last axis, are all missing."""
        count = samples.shape[-1] - self.clear_is_missing
        each = (self.of_channel(c).marks(samples[..., c]) for c in range(count))
        missing: Mask = reduce(operator.iand, each)
        return missing | (samples[..., -1] == 0) if self.clear_is_missing else missing

    def marks(self, stored: Array) -> Mask:
        """Find the missing ones among one channel's numbers. NaN is always missing."""
        is_float = stored.dtype.kind == "f"
        tests = [np.isnan(stored)] if is_float else []
        with np.errstate(over="ignore"):
            for marker in self.nodata or ():
                if marker == marker:
                    tests.append(stored == (marker if is_float or marker % 1 else int(marker)))
            if self.valid:
                tests += [stored < self.valid[0], stored > self.valid[1]]
        return np.asarray(reduce(operator.ior, tests) if tests else np.zeros_like(stored, bool))

    def real(self, stored: Array) -> Array:
        """Compute one channel's real numbers as floats, with NaN for the missing ones."""
        if self.table is not None:
            real = self.table.take(stored)
        elif not self.is_scaled:
            real = stored.astype(np.result_type(stored, np.float32))
        else:
            is_single = type(self.slope) is np.float32 and stored.itemsize <= 2
            real = np.multiply(stored, self.slope, dtype=np.float32 if is_single else np.float64)
            real += self.intercept
        if self.nodata or self.valid:
            real[self.marks(stored)] = np.nan
        return np.asarray(real)

    def stored(self, real: Array) -> Array:
        """Invert `real`. The result is floats that are yet to be rounded to the dtype."""
        if self.table is None:
            return np.asarray((real.astype(np.float64) - float(self.intercept)) / float(self.slope))
        order = np.argsort(self.table, kind="stable")[: np.count_nonzero(self.table == self.table)]
        ranks = np.interp(real, self.table[order], np.arange(len(order)))
        return np.where(np.isnan(real), np.nan, order[np.rint(np.nan_to_num(ranks)).astype(int)])


class Look(NamedTuple):
    """How a viewer shows the cells."""

    colors: Colors | None = None
    icc_profile: bytes | None = None
    dpi: tuple[float, float] | None = None
    orientation: int = 1
    """The EXIF code for how the stored rows are turned."""
    may_widen: bool = False
    """It is a plain picture, which may gain colours or alpha. A map must keep its bands."""
