"""A variable's axes and place, remembered for the last few grids.

To work them out takes longer than most operations on a small map, and a loop over times or members
meets one grid again and again. A grid is known by its content, so nothing here can go stale.
"""

from collections.abc import Hashable
from functools import lru_cache

import numpy as np

from floodplane._raster.cf_axes import axes_of
from floodplane._raster.cf_place import place_of
from floodplane._raster.place import Place
from floodplane._raster.records import Axes
from floodplane._raster.variable import GRID, Attributes, Variable

# Of a variable's own attributes, only these bear on its grid.
_OF_GRID = ("coordinates", "grid_mapping", "cell_measures")

# A grid with a longer coordinate would take much memory to remember, and little of the time.
MOST_COORDINATES = 1 << 16


def located(variable: Variable) -> tuple[Axes, Place | None]:
    """Find what a variable's axes are, and where its cells lie."""
    key = _key_of(variable)
    found = [] if key is None else _found_for(key)
    if not found:
        found.append((axes := axes_of(variable), place_of(variable, axes)))
    return found[0]


@lru_cache(32)
def _found_for(key: Hashable) -> list[tuple[Axes, Place | None]]:
    """Keep a list for each grid. The variable is no argument, or its cells would be kept too."""
    return []


def _key_of(variable: Variable) -> Hashable:
    """Make a key of all that says where the cells lie, or None if that is large or unread."""
    key: list[Hashable] = [variable.dims, variable.shape, *map(variable.text, _OF_GRID)]
    for name, each in variable.coords.items():
        key += name, each.dims, each.shape, each.dtype, _frozen(each.attrs), _frozen(each.encoding)
        # A scalar, such as the time of a slice, places nothing but a slice of a scan.
        if each.dtype.kind in "iuf" and (each.dims or (GRID in variable.coords and name != GRID)):
            if not isinstance(each.values, np.ndarray) or each.values.size > MOST_COORDINATES:
                return None
            key.append(np.asarray(each.values).tobytes())
    return tuple(key)


def _frozen(attrs: Attributes) -> Hashable:
    values = [each if isinstance(each, (str, float)) else _spelt(each) for each in attrs.values()]
    return *attrs, *values


def _spelt(value: object) -> Hashable:
    if isinstance(value, np.ndarray):  # whose repr leaves out digits
        return value.dtype, repr(value.tolist())
    return (repr(value),)  # which no text equals
