"""A table of the values that touch."""

from __future__ import annotations

import math

import numpy as np

from floodplane import _run
from floodplane._engine.contacts import Contacts, CountContacts, firsts_of_runs
from floodplane._engine.grid import GridOptions
from floodplane._inputs import as_objects
from floodplane._inputs.keywords import CellValue, Spacing
from floodplane._inputs.legends import Scale, size_name
from floodplane._public.table import Table
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Wrap


def contacts(
    image: ArrayLike,
    *,
    spacing: Spacing | None = None,
    background: CellValue | None = "auto",
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Table:
    """Find the region adjacency graph of labels: which values touch, and over how many faces.

    Parameters
    ----------
    image : array_like
        Labels or classes, with any number of axes. Masked and NaN cells touch nothing. The table
        of a Dask array is computed at once.
    spacing : number or sequence of numbers, optional
        A cell's side along each connected axis. By default it is a Raster's own.
    background : value, None or "auto"
        The value that touches nothing, or None to list every value. "auto" is 0, or a Raster's
        transparent pixels.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`. At any connectivity,
        cells that meet only at an edge or a corner share no face.

    Returns
    -------
    Table
        A row for each two values that share faces: ``a``, the greater ``b``, and their number of
        ``faces``. With a spacing, also the ``length`` or the ``area`` of those, and its ``unit``.
        The rows rise by ``a``, and then by ``b``.

    Examples
    --------
    >>> import floodplane as fp
    >>> table = fp.contacts([[1, 1, 3], [2, 0, 3], [2, 2, 3], [0, 2, 3]])
    >>> table["a"], table["b"], table["faces"]
    (array([1, 1, 2]), array([2, 3, 3]), array([1, 1, 2]))
    """
    options = GridOptions(connectivity, axes, wrap, workers)
    objects = as_objects(image, options, background, may_be_none=True)
    foreground, legend, grid = objects.foreground(), objects.legend(spacing), objects.cells.grid
    scale = legend.scale if legend.scale and legend.scale.sides and len(grid.axes) > 1 else None
    uneven = scale.uneven_axes if scale else ()
    places = tuple(length if axis in uneven else 1 for axis, length in enumerate(grid.shape))
    operation = CountContacts(foreground, grid, places)
    found = _run.count_contacts(operation, objects.cells)
    firsts = firsts_of_runs(found.a, found.b)
    table = {
        "a": legend.typed_values(found.a[firsts]),
        "b": legend.typed_values(found.b[firsts]),
        "faces": np.add.reduceat(found.faces.sum(axis=1), firsts),
    }
    if scale:
        power = len(grid.axes) - 1
        table[size_name(power)] = np.add.reduceat(_sizes(found, operation, scale), firsts)
        table["unit"] = np.broadcast_to(np.array(scale.unit(power)), len(firsts))
    return Table(_in_order(table), files=objects.files)


def _sizes(found: Contacts, operation: CountContacts, scale: Scale) -> Array:
    """Measure the faces at each place, by the sides that a cell would have where they lie."""
    sizes = np.zeros(len(found.places))
    places, members = np.unique(found.places, return_inverse=True)
    cells = np.unravel_index(places, np.maximum(operation.places, 1))
    for position, axis in enumerate(operation.grid.axes):
        between = [index - 0.5 if other == axis else index for other, index in enumerate(cells)]
        sides = list(scale.sides_at(between))
        del sides[position]
        sizes += found.faces[:, axis] * np.broadcast_to(math.prod(sides), len(places))[members]
    return sizes


def _in_order(table: dict[str, Array]) -> dict[str, Array]:
    """Sort the rows again where a Raster's values do not rise as its stored numbers do."""
    a, b = table["a"], table["b"]
    if a.dtype.kind not in "iuf" or (a < b).all():
        return table
    table = table | {"a": np.minimum(a, b), "b": np.maximum(a, b)}
    order = np.lexsort((table["b"], table["a"]))
    return {name: column[order] for name, column in table.items()}
