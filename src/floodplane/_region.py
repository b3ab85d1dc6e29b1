"""From seeds and a rule to the region that they select, and from a region to a result."""

import numpy as np

from floodplane import _engine
from floodplane._cells import Cells
from floodplane._grid import HUGE_PAGE, Grid
from floodplane._planes import plane_at, plane_of, select, spread
from floodplane._rules import NearNeighbor, NearSeed, Rule
from floodplane._seeds import Listed, Seeds
from floodplane._types import Array, Condition, Likeness, Mask, Plane

# A flood first looks only at the words that it reaches, for up to this many visits for each word
# of the grid. Each share risks a fraction of what the passes over whole planes would cost instead.
NEARBY_SHARE = 1 / 512  # the result takes a pass over the array anyway
NEARBY_SHARE_IN_PLACE = 1 / 32
NEARBY_SHARE_COMPARING = 1 / 3  # every pair of neighbours would be compared and labelled

# This many visits cost about as much as setting up whole planes, however small.
NEARBY_LEAST = 512

# Above this many bytes, the core's threads copy an array faster than NumPy does.
LARGE_COPY = 1 << 23

# The allocator reuses memory up to this size. Larger results are best faulted in by all threads.
LARGEST_RECYCLED = 1 << 25

# A plane, or the core's list of the few words that hold cells.
Region = Plane | bytes
NOTHING = b""


def find_region(
    cells: Cells, seeds: Seeds, rule: Rule, passable: list[Condition], in_place: bool = False
) -> Region:
    """The cells that the seeds reach under a rule, through cells that are `passable`."""
    grid = cells.grid
    if not grid.words:
        return NOTHING
    if isinstance(rule, NearNeighbor):
        return _reach(grid, seeds, passable, rule.likeness(cells))
    if not isinstance(rule, NearSeed):
        return _reach(grid, seeds, [rule.condition(cells), *passable], None, in_place)
    if isinstance(seeds, Listed):
        return _reach_from_each(cells, seeds, rule, passable, in_place)
    if isinstance(seeds, tuple):
        near = rule.condition(cells, cells.value_at(seeds))
        return _reach(grid, seeds, [near, *passable], None, in_place)

    starts = plane_of(grid, seeds)
    if passable:
        starts &= select(grid, passable)
    if (first := grid.first_cell(starts)) is None:
        return NOTHING
    value = cells.value_at(first)
    other = grid.first_cell(starts & select(grid, [cells.equal_to(value, negated=True)]))
    if other is None:
        return spread(grid, select(grid, [rule.condition(cells, value), *passable]), starts)
    if any(rule.tolerance):
        raise mixed_seeds_error(value, cells.value_at(other))
    return spread(grid, select(grid, passable), starts, NearNeighbor(*rule).likeness(cells))


def mixed_seeds_error(one: list[float], other: list[float]) -> ValueError:
    shown = [value[0] if len(value) == 1 else tuple(value) for value in (one, other)]
    return ValueError(
        f"the seeds have different values, such as {shown[0]} and {shown[1]}, so a tolerance has "
        "no one value to start from; give low= and high=, or compare='neighbor'"
    )


def _reach_from_each(
    cells: Cells, seeds: Listed, rule: NearSeed, passable: list[Condition], in_place: bool
) -> Region:
    """The union of the seeds' separate floods. Seeds of one value can flood together."""
    grid = cells.grid
    groups = group_by_value(seeds, cells.data[tuple(seeds.indices.T)])
    if len(groups) > 1 and not any(rule.tolerance):
        return _reach(grid, seeds, passable, NearNeighbor(*rule).likeness(cells))
    union = grid.new_plane() if len(groups) > 1 else None
    for value, group in groups:
        region = _reach(grid, group, [rule.condition(cells, value), *passable], None, in_place)
        if union is None:
            return region
        _add(union, region)
    return NOTHING if union is None else union


def _add(plane: Plane, region: Region) -> Plane:
    if isinstance(region, bytes):
        positions, words = np.frombuffer(region, np.uint64).reshape(-1, 2).T
        plane.reshape(-1)[positions] |= words
    else:
        plane |= region
    return plane


def group_by_value(seeds: Listed, values: Array) -> list[tuple[list[float], Listed]]:
    """Each distinct value, as a list of channels, and the seeds that have it."""
    if not len(values):
        return []
    values = np.ascontiguousarray(values).reshape(len(values), -1)
    keys = values.view(f"V{values[0].nbytes}").reshape(-1)
    order = np.argsort(keys, kind="stable")
    changes = np.flatnonzero(keys[order][1:] != keys[order][:-1]) + 1
    return [
        (values[group[0]].tolist(), Listed(seeds.indices[group]))
        for group in np.split(order, changes)
    ]


def _reach(
    grid: Grid,
    seeds: Seeds,
    conditions: list[Condition],
    likeness: Likeness | None = None,
    in_place: bool = False,
) -> Region:
    if not isinstance(seeds, (tuple, Listed)):
        return spread(grid, select(grid, conditions), plane_of(grid, seeds), likeness)
    share = NEARBY_SHARE_IN_PLACE if in_place else NEARBY_SHARE
    budget = NEARBY_LEAST + int(grid.words * (NEARBY_SHARE_COMPARING if likeness else share))
    if isinstance(seeds, Listed):
        positions = grid.position(tuple(seeds.indices.T))
        few = positions.tolist() if len(positions) <= budget else None
    else:
        positions = few = [grid.position(seeds)]
    if few is not None:
        region = _engine.core.flood_nearby(grid.layout, conditions, likeness, few, budget)
        if region is not None:
            return region
    return spread(grid, select(grid, conditions), plane_at(grid, np.asarray(positions)), likeness)


def _paint(grid: Grid, region: Region, value: bytes, view: Array) -> None:
    if not isinstance(region, bytes):
        _engine.core.paint(grid.layout, region, value, view)
    elif region:
        _engine.core.paint_sparse(grid.layout, region, value, view)


def new_like(model: Array, dtype: type | None = None) -> Array:
    """An array for the core's threads to write in full."""
    array = np.empty_like(model, dtype)
    if HUGE_PAGE < array.nbytes <= LARGEST_RECYCLED:
        # Touched from here, its pages are those that this CPU has just freed. Another thread gets
        # colder ones, which in a virtual machine doubled the time of a fill.
        array.ravel("K")[:: HUGE_PAGE // array.itemsize] = 0
    return array


def as_bools(cells: Cells, region: Region) -> Mask:
    """A region as a bool array, laid out in memory as the input is."""
    model = cells.data if cells.channels is None else cells.data[..., 0]
    return two_tone(cells.grid, region, b"\1", b"\0", new_like(model, bool))


def two_tone(
    grid: Grid, region: Region, value: bytes, rest: bytes, out: Array, is_new: bool = True
) -> Array:
    """An array without channels, once `value` is in a region and `rest` everywhere else."""
    view = grid.arrange(out)
    if isinstance(region, bytes) or not _engine.core.paint_both(
        grid.layout, region, value, rest, view, is_new
    ):
        out.fill(np.frombuffer(rest, out.dtype)[0])
        _paint(grid, region, value, view)
    return out


def unchanged(cells: Cells, out: Array | None) -> Array:
    """The input, as the function's result."""
    return painted(cells, NOTHING, cells.encode("value", 0), out)


def painted(cells: Cells, region: Region, value: bytes, out: Array | None) -> Array:
    """The input with `value` in a region, as the function's result."""
    if isinstance(region, bytes) and out is None and cells.array.nbytes > LARGE_COPY:
        region = _add(cells.grid.new_plane(), region)
    if not isinstance(region, bytes) and (out is None or not np.may_share_memory(out, cells.array)):
        result = new_like(cells.array) if out is None else np.asarray(out)
        view = cells.arrange(result)
        if _engine.core.paint_copy(cells.grid.layout, region, value, cells.view, view, out is None):
            return cells.finish(result, out)
    result = cells.copy_to(out)
    _paint(cells.grid, region, value, cells.arrange(result))
    return cells.finish(result, out)
