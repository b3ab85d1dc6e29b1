"""Keeping the pieces whose measurements lie within limits."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, TypeAlias, Unpack, overload

import numpy as np

from floodplane._engine.grid import GridOptions
from floodplane._engine.shapes import Measured
from floodplane._engine.tables import Keep
from floodplane._inputs import as_objects
from floodplane._inputs.arrays import Result
from floodplane._inputs.keywords import CellValue, EraseKeywords, Only, Spacing
from floodplane._inputs.tabulator import Tabulator
from floodplane._types import Array, ArrayLike, Axes, Connectivity, DType, Mask, Scalar, Wrap

if TYPE_CHECKING:
    from floodplane._public.raster import Raster

Limit: TypeAlias = Scalar | str | None
Limits: TypeAlias = Mapping[str, tuple[Limit, Limit]]

# Cell sizes are often stored as float32, a shade off the round number that was meant. So a limit
# with a unit is wider by this share.
UNIT_TOLERANCE = 1e-6


class KeepKeywords(EraseKeywords, total=False):
    intensity: ArrayLike | Mapping[str, ArrayLike] | None
    spacing: Spacing | None


@overload
def keep(image: Raster, limits: Limits, **options: Unpack[KeepKeywords]) -> Raster: ...
@overload
def keep(
    image: ArrayLike, limits: Limits, *, out: Array | None = ..., **options: Unpack[KeepKeywords]
) -> Array: ...
def keep(
    image: ArrayLike,
    limits: Limits,
    *,
    intensity: ArrayLike | Mapping[str, ArrayLike] | None = None,
    spacing: Spacing | None = None,
    background: CellValue = "auto",
    binary: bool | None = None,
    only: Only | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Result:
    """Filter objects by size, shape or intensity, as ImageJ's Analyze Particles does.

    A connected component, or *piece*, stays if each of its measurements lies within the limits. The
    others are set to the background.

    Parameters
    ----------
    image : array_like
        A mask or labels, with any number of axes. Masked cells belong to no piece. A Dask array
        gives a lazy Dask array with the same chunks.
    limits : dict
        For any column of numbers that `measure` can give, the least and the greatest value that
        stay. None is no limit, and NaN is within none. For a Raster or a DataArray, a limit on a
        length, an area or a volume may have a unit, as in ``{"area": ("20um^2", None)}``.
    intensity : array_like or dict of those, optional
        A second image, whose ``mean``, ``max`` and so on the limits may name; see `measure`.
    spacing : number or one for each axis, optional
        A cell's sides. By default they are a Raster's own, or 1.
    background : value or "auto"
        The value of empty cells, which removed pieces take. "auto" is 0, or a Raster's transparent
        pixels.
    binary : bool, optional
        True takes all values but the background for one kind of object; see `label`.
    only : sequence of numbers, optional
        The values to work on. Pieces of any other stay.
    out : ndarray, optional
        Where to write the result. It may be `image`. Not for Dask arrays.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    ndarray
        `out`, or a new array of the image's shape and dtype.

    Examples
    --------
    >>> import floodplane as fp
    >>> image = [[1, 1, 0, 1, 1, 1], [1, 1, 0, 1, 0, 0], [0, 0, 1, 0, 0, 0]]
    >>> fp.keep(image, {"cells": (2, None), "solidity": (0.9, None)})
    array([[1, 1, 0, 0, 0, 0],
           [1, 1, 0, 0, 0, 0],
           [0, 0, 0, 0, 0, 0]])
    """
    if not isinstance(limits, Mapping):
        raise TypeError(f"limits must be a dict such as {{'cells': (20, None)}}, not {limits!r}")
    grid = GridOptions(connectivity, axes, wrap, workers)
    objects = as_objects(image, grid, background, binary, out=out)
    foreground = objects.erasable(only)
    tabulator, arrays = Tabulator.of(objects, foreground, map(str, limits), intensity, spacing)
    within = Within(tabulator, dict(limits), {name: array.dtype for name, array in arrays.items()})
    if not objects.cells.grid.words:
        within.check()
    operation = KeepWithin(foreground, tabulator.operation, within)
    return objects.as_edit(objects.run(operation, arrays=arrays))


@dataclass
class KeepWithin(Keep):
    decide: Within

    def for_chunks(self) -> Self:
        self.decide.check()  # now, and not when the result is computed
        return self


@dataclass(frozen=True)
class Within:
    """Tells which rows have all of some columns within their limits."""

    tabulator: Tabulator
    limits: Limits
    dtypes: Mapping[str, DType]
    """Those of the intensities."""

    def check(self) -> None:
        """Check the limits before there is a table."""
        self.ranges(self.tabulator.empty())

    def ranges(self, table: Mapping[str, Array]) -> dict[str, tuple[float, float]]:
        """Check the limits against a table, and convert them to the units of its columns."""
        numbers = [name for name, column in table.items() if column.dtype.kind in "biuf"]
        ranges = {}
        for name, given in self.limits.items():
            if name not in table:
                raise self.tabulator.lacking(str(name), numbers)
            if name not in numbers:
                raise ValueError(
                    f"the column {name!r} holds no numbers; choose from {', '.join(numbers)}"
                )
            ranges[name] = _as_stored(name, _checked(self.tabulator, name, given), self.dtypes)
        return ranges

    def __call__(self, measured: Measured) -> Mask:
        table, kept = self.tabulator.table(measured), np.ones(len(measured.rows), bool)
        for name, (low, high) in self.ranges(table).items():
            if (low, high) != (-math.inf, math.inf):
                with np.errstate(over="ignore"):  # a limit is rounded to a column of narrow floats
                    kept &= (table[name] >= low) & (table[name] <= high)
        return kept


def _checked(tabulator: Tabulator, name: str, given: object) -> tuple[float, float]:
    if not isinstance(given, tuple | list | np.ndarray) or np.shape(given) != (2,):
        raise TypeError(
            f"the limits of {name} must be the least and the greatest value, as in (20, None), "
            f"not {given!r}"
        )
    low, high = _bound(tabulator, name, given[0], -1), _bound(tabulator, name, given[1], 1)
    if low > high:
        raise ValueError(f"no {name} is at least {given[0]} and at most {given[1]}; swap the two")
    return low, high


def _bound(tabulator: Tabulator, name: str, given: object, outwards: int) -> float:
    """Convert a limit to the column's own unit. `outwards` is the sign of the values beyond it."""
    if given is None:
        return outwards * math.inf
    if isinstance(given, str):
        return tabulator.in_unit_of(name, given) * (1 + outwards * UNIT_TOLERANCE)
    number = given.item() if isinstance(given, np.generic) else given
    if not isinstance(number, int | float) or number != number:
        raise ValueError(f"a limit of {name} must be a number or None, not {given!r}")
    return number


def _as_stored(
    name: str, limits: tuple[float, float], dtypes: Mapping[str, DType]
) -> tuple[float, float]:
    """Widen the limits on an intensity of narrow floats to the values that stand for them there."""
    stem, dash, ending = name.partition("-")
    dtype = dtypes.get(f"intensity{dash}{ending}")
    if stem not in ("mean", "median", "min", "max") or dtype is None or dtype.kind != "f":
        return limits
    with np.errstate(over="ignore"):
        low, high = np.array(limits, float).astype(dtype).tolist()
    return min(limits[0], low), max(limits[1], high)
