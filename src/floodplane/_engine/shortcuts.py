"""The commonest calls, without the steps in Python, which on a small array outlast the work.

The options are checked once for each kind of array, and the core is entered once. A shortcut gives
None if it does not suit the arguments, and has then written nothing.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from floodplane import _engine
from floodplane._engine import spread
from floodplane._engine.arguments import is_auto
from floodplane._engine.bitmask import mask_is
from floodplane._engine.cells import Cells, stand_in
from floodplane._engine.grid import Grid
from floodplane._engine.paint import new_like
from floodplane._engine.rules import NearNeighbor, NearSeed, check_rule
from floodplane._types import Array, Condition, DType, Effort, Index

# Here whole masks cost nothing to set up, so these shares cap the budget that `spread` gives.
NEARBY_SHARE = 1 / 128
NEARBY_SHARE_IN_PLACE = 1 / 16

_PLAIN = {int, float, str, type(None)}
_INTEGERS = {int, np.int64, np.int32}


class _Plan(NamedTuple):
    cells: Cells  # has a stand-in for the array
    grid: Grid
    effort: Effort
    budgets: list[int]  # for the search near the seed: with a new result, and in place
    ranges: Callable[..., tuple[tuple[int, ...], bool]]  # of the open cells, by the seed's value


def flood(
    image: Any, seed: Any, value: Any, where: object, out: Any, options: tuple[Any, ...]
) -> Array | None:
    """Do `fill` from one index or, with no `value`, `flood`. `options` are those of `plan`."""
    if type(seed) is not tuple or not (known := _plan_for(image, out, options)):
        return None
    cells, grid, effort, budgets, ranges = known
    if len(seed) != len(grid.shape):
        return None
    position = 0
    for axis, index in enumerate(seed):
        if type(index) not in _INTEGERS or not 0 <= index < grid.shape[axis]:
            return None
        position += int(index) * grid.bit_strides[axis]
    if cells.channels is None:
        condition = grid.arrange(image), *ranges(image.item(seed))
    else:
        condition = grid.arrange(image), *ranges(*image[seed].tolist())
    conditions = [condition]
    if where is not None:
        if type(where) is not np.ndarray or where.dtype != bool or where.shape != grid.shape:
            return None
        conditions.append(mask_is(grid, where, True))
    paint = None if value is None else cells.encode("value", value)
    budget = budgets[out is not None]
    if paint is None:
        out = new_like(image if cells.channels is None else image[..., 0], bool)
    elif out is None:
        out = new_like(image)
    is_done = _engine.core.flood_from_seed(
        grid.layout, conditions, position, budget, effort, paint, grid.arrange(out)
    )
    return out if is_done else None


def fill_and_measure(
    image: Array,
    seed: Index,
    bounds: tuple[int, ...],
    walls: Array | None,
    targets: list[tuple[Array, bytes]],
    options: tuple[Any, ...],
) -> tuple[int, list[int], list[int]] | None:
    """Paint a checked seed's region in some arrays, and return its size, its starts and its stops.

    The region's cells are within the `bounds` of a condition, and are 0 in any `walls`.
    """
    if not (known := _plan_for(image, None, options)) or not known.grid.is_arranged:
        return None
    _, grid, effort, (_, budget), _ = known
    conditions = [(image, bounds, False)]
    if walls is not None:
        conditions.append(mask_is(grid, walls, False))
    return _engine.core.fill_and_measure(
        grid.layout, conditions, grid.position(seed), budget, effort, targets
    )


def fill_holes(image: Any, background: Any, out: Any, options: tuple[Any, ...]) -> Array | None:
    """Fill the holes of a mask, which has the background and one other value."""
    if not (known := _plan_for(image, out, options)) or 1 in image.shape:
        return None  # an axis of length 1 may have no border
    if (is_empty := _is_background(known, image, background)) is None:
        return None
    grid, effort = known.grid, known.effort
    out = new_like(image) if out is None else out
    edges = grid.axis_bits(grid.border_axes)
    is_done = _engine.core.fill_holes_in_mask(
        grid.layout, [is_empty], edges, effort, grid.arrange(out)
    )
    return out if is_done else None


def label(image: Any, background: object, options: tuple[Any, ...]) -> Array | None:
    """Label the pieces of a mask or of integers, whose memory is in C order."""
    if not (known := _plan_for(image, None, options)) or image.dtype.kind == "f":
        return None
    if not image.flags.c_contiguous or not known.grid.is_arranged or image.size >= 2**31:
        return None
    if (is_empty := _is_background(known, image, background)) is None:
        return None
    labels = np.zeros(image.shape, np.int32)
    _engine.core.label_integers(known.grid.layout, [is_empty], spread.MOST_32_BIT, labels)
    return labels


def _is_background(known: _Plan, image: Array, background: object) -> Condition | None:
    """Make the condition that a cell is background, or None if several bit patterns are."""
    background = 0 if is_auto(background) else background
    if type(background) is not int:
        return None
    known.cells.encode("background", background)
    bounds, _ = known.ranges(background)
    if bounds != (bounds[0], 0) * 2:
        return None
    return known.grid.arrange(image), bounds, False


def _plan_for(image: Any, out: Any, options: tuple[Any, ...]) -> _Plan | None:
    if type(image) is not np.ndarray or not image.size:
        return None
    if out is not None and not (out is image and image.flags.writeable):
        return None
    threads = _engine.default_threads(image.size)
    try:
        return plan(image.shape, image.strides, image.dtype, threads, *options)
    except TypeError:  # an option is a list, say
        return None


@lru_cache(maxsize=256, typed=True)
def plan(shape: Index, strides: Index, dtype: DType, _threads: int, *options: Any) -> _Plan | None:
    """Check the channel axis, GRID and any rule, once for each kind of array."""
    # Other objects may change, or equal one that means something else.
    if any(len(o) if type(o) is tuple else type(o) not in _PLAIN for o in options):
        return None
    if options[0] not in (None, -1, len(shape) - 1) or 0 in strides or not dtype.isnative:
        return None
    if options[2] is None and 1 in (shape if options[0] is None else shape[:-1]):
        return None  # not all its axes may connect
    cells = Cells(stand_in(shape, dtype), *options[:5])
    grid = Grid.of(cells.grid.shape, strides[: len(cells.grid.shape)], *options[1:5])
    rule = check_rule(cells.channels, *options[5:])
    if isinstance(rule, NearNeighbor):
        return None

    @lru_cache(maxsize=256)
    def ranges(*value: float) -> tuple[tuple[int, ...], bool]:
        if isinstance(rule, NearSeed):
            return rule.condition(cells, list(value))[1:]
        return rule.condition(cells)[1:]

    budgets = [
        min(int(grid.words * share), spread.nearby_budget(grid, in_place))
        for in_place, share in ((False, NEARBY_SHARE), (True, NEARBY_SHARE_IN_PLACE))
    ]
    return _Plan(cells, grid, spread.effort(grid), budgets, ranges)
