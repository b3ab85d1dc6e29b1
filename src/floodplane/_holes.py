"""What does and does not touch the border: `fill_holes`, `fill_label_holes`, `clear_border`."""

from typing import Any

from floodplane._cells import Cells, LazyCells, cells_of
from floodplane._grid import Border, Grid, whole_number
from floodplane._numbers import per_channel
from floodplane._planes import (
    Components,
    dilate,
    find_first,
    plane_of,
    select,
    select_and_check,
    spread,
    unreached,
)
from floodplane._region import new_like, painted, two_tone, unchanged
from floodplane._rules import NearNeighbor
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Likeness, Mask, Plane, Scalar


def fill_holes(
    image: ArrayLike,
    *,
    background: Scalar = 0,
    value: Scalar | None = None,
    max_size: int | None = None,
    border: Border | ArrayLike | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Fill each connected set of background cells that touches no border.

    Parameters
    ----------
    image : array_like
        Bool, integers or floats, with any number of axes. Masked cells count as outside.
        A Dask array gives a lazy Dask array with the same chunks.
    background : number
        The value of the cells that can be holes.
    value : number, optional
        What to write. By default it is the image's one other value; several are an error.
    max_size : int, optional
        Holes of more cells than this stay open.
    border : Border or bool array, optional
        What counts as the edge. By default, both ends of every connected axis that does not wrap.
    out : ndarray, optional
        Where to write the result. It may be `image`. Not for Dask arrays.
    connectivity, axes, wrap, workers
        As for `flood`. The connectivity is the background's.

    Returns
    -------
    ndarray
        `out`, or a new array of the image's shape and dtype.

    See Also
    --------
    fill_label_holes : Give each hole the label around it.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.fill_holes([[7, 7, 7, 0], [7, 0, 7, 0], [7, 7, 7, 0]])
    array([[7, 7, 7, 0],
           [7, 7, 7, 0],
           [7, 7, 7, 0]])
    """
    cells = cells_of(image, None, connectivity, axes, wrap, workers)
    blank = check_background(cells, background)
    paint = None if value is None else cells.encode("value", value)
    max_size = check_max_size(max_size)
    cells.check_out(out)
    edge = cells.check_border(border)
    if type(cells) is LazyCells:
        return _lazily("FillHoles", cells, edge, blank, max_size, value)
    grid = cells.grid
    if not grid.words:
        return unchanged(cells, out)

    is_blank = [cells.equal_to(blank), *cells.unmasked()]
    other = other_values(cells, blank, 1) if paint is None else []
    if paint is None and not other:
        has_edge = isinstance(edge, Border) and set(grid.edge_axes(edge)) & set(grid.axes)
        if (
            not has_edge
            and find_holes(grid, select(grid, is_blank), outside(cells, edge), max_size).any()
        ):
            raise no_value_error()
        return unchanged(cells, out)

    # A bool array cannot have a third value, and with `value` given one does no harm.
    may_stray = other and cells.array.dtype.kind != "b"
    strays = [cells.equal_to(other, negated=True), *cells.unmasked()] if may_stray else []
    empty, has_strays = select_and_check(grid, is_blank, strays)
    if has_strays:
        raise several_values_error(other_values(cells, blank))
    paint = paint or cells.encode("value", other[0])
    # Equal floats can differ in their bits, which must be kept.
    is_two_tone = other and cells.masked is None and cells.array.dtype.kind != "f"
    if is_two_tone and max_size is None and out is None:
        # The result follows from the plane alone, so the image need not be read again.
        stays = spread(grid, empty, outside(cells, edge))
        rest = cells.encode("background", background)
        return two_tone(grid, stays, rest, paint, new_like(cells.array))
    return painted(cells, find_holes(grid, empty, outside(cells, edge), max_size), paint, out)


def find_holes(grid: Grid, empty: Plane, starts: Plane, max_size: int | None) -> Plane:
    """The sets of empty cells, of at most `max_size`, that hold no start. Uses up both planes."""
    holes = unreached(grid, empty, starts)
    if max_size is None:
        return holes
    components = Components(grid, holes)
    return components.plane(components.sizes() <= max_size)


def fill_label_holes(
    labels: ArrayLike,
    *,
    background: Scalar = 0,
    max_size: int | None = None,
    border: Border | ArrayLike | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Give each hole the label around it, if its neighbours carry exactly one label.

    Only background cells change. A hole between two labels stays open, and so does one with an
    island of another label in it.

    Parameters
    ----------
    labels : array_like
        Bool, integers or floats, with any number of axes. Masked cells count as outside.
        A Dask array gives a lazy Dask array with the same chunks.
    background, max_size, border, out, connectivity, axes, wrap, workers
        As for `fill_holes`.

    Returns
    -------
    ndarray
        `out`, or a new array of the labels' shape and dtype.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.fill_label_holes([[4, 4, 4, 4, 7, 7], [4, 0, 4, 0, 0, 7], [4, 4, 4, 4, 7, 7]])
    array([[4, 4, 4, 4, 7, 7],
           [4, 4, 4, 0, 0, 7],
           [4, 4, 4, 4, 7, 7]])
    """
    cells = cells_of(labels, None, connectivity, axes, wrap, workers)
    blank = check_background(cells, background)
    max_size = check_max_size(max_size)
    cells.check_out(out)
    edge = cells.check_border(border)
    if type(cells) is LazyCells:
        return _lazily("FillLabelHoles", cells, edge, blank, max_size)
    grid = cells.grid
    if not grid.words:
        return unchanged(cells, out)

    empty = select(grid, [cells.equal_to(blank), *cells.unmasked()])
    holes = Components(grid, unreached(grid, empty, outside(cells, edge)))
    around, variety = holes.surroundings(cells.view)
    return paint_labels(cells, holes, around, variety == 1, max_size, out)


def clear_border(
    image: ArrayLike,
    *,
    background: Scalar = 0,
    border: Border | ArrayLike | None = None,
    out: Array | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Axes = (),
    workers: int | None = None,
) -> Array:
    """Set to the background each connected piece of equal value that touches a border.

    Parameters
    ----------
    image : array_like
        A mask or labels, with any number of axes. Masked cells count as outside.
        A Dask array gives a lazy Dask array with the same chunks.
    background : number
        What to write.
    border, out
        As for `fill_holes`.
    connectivity, axes, wrap, workers
        As for `flood`. The connectivity is the pieces'.

    Returns
    -------
    ndarray
        `out`, or a new array of the image's shape and dtype.

    Examples
    --------
    >>> import floodplane as fp
    >>> fp.clear_border([[0, 0, 0, 0], [3, 3, 5, 0], [0, 0, 0, 0]])
    array([[0, 0, 0, 0],
           [0, 0, 5, 0],
           [0, 0, 0, 0]])
    """
    cells = cells_of(image, None, connectivity, axes, wrap, workers)
    blank = check_background(cells, background)
    cells.check_out(out)
    edge = cells.check_border(border)
    if type(cells) is LazyCells:
        return _lazily("ClearBorder", cells, edge, blank)
    grid = cells.grid
    if not grid.words:
        return unchanged(cells, out)

    solid, likeness = equal_pieces(cells, blank)
    touching = spread(grid, solid, outside(cells, edge), likeness)
    return painted(cells, touching, cells.encode("background", background), out)


def _lazily(job: str, cells: LazyCells, *arguments: Any) -> Array:
    from floodplane import _chunked

    result: Array = _chunked.from_border(getattr(_chunked, job), cells, *arguments)
    return result


def paint_labels(
    cells: Cells,
    holes: Components,
    around: Array,
    chosen: Mask,
    max_size: int | None,
    out: Array | None,
) -> Array:
    """The result, with the label around it in each chosen hole that is small enough."""
    if max_size is not None:
        chosen &= holes.sizes() <= max_size
    result = cells.copy_to(out)
    holes.paint(chosen, around, cells.arrange(result))
    return cells.finish(result, out)


def equal_pieces(cells: Cells, blank: list[float]) -> tuple[Plane, Likeness | None]:
    """The cells that are not background, and what keeps those of different values apart."""
    solid = select(cells.grid, [cells.equal_to(blank, negated=True), *cells.unmasked()])
    is_mask = len(other_values(cells, blank)) <= 1
    return solid, None if is_mask else NearNeighbor([0]).likeness(cells)


def check_background(cells: Cells, background: Scalar) -> list[float]:
    cells.encode("background", background)
    return per_channel("background", background, None)


def check_max_size(max_size: int | None) -> int | None:
    if max_size is None:
        return None
    if (size := whole_number("max_size", max_size)) < 0:
        raise ValueError(f"max_size must be zero or more cells, not {max_size}")
    return size


def outside(cells: Cells, edge: Border | Mask) -> Plane:
    """The cells that are on the border, or that are masked or next to a masked cell."""
    grid = cells.grid
    plane = plane_of(grid, edge)
    for mask, ranges, _ in cells.unmasked():
        plane |= dilate(grid, select(grid, [(mask, ranges, True)]))
    return plane


def other_values(cells: Cells, blank: list[float], most: int = 2) -> list[float]:
    """The first few of the values, besides the background, that unmasked cells have."""
    if cells.array.dtype.kind == "b":
        return [not blank[0]]
    grid = cells.grid
    found: list[float] = []
    conditions = [cells.equal_to(blank, negated=True), *cells.unmasked()]
    while len(found) < most and (index := find_first(grid, conditions)) is not None:
        found += cells.value_at(index)
        conditions.append(cells.equal_to(found[-1:], negated=True))
    return found


def several_values_error(others: list[float]) -> ValueError:
    return ValueError(
        f"the image has several values besides the background, such as {others[0]} and "
        f"{others[1]}; give value= to fill every hole with one, or use fill_label_holes"
    )


def no_value_error() -> ValueError:
    return ValueError("the image is all background, so there is nothing to fill with; give value=")
