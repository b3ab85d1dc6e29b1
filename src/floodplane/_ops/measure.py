"""A table of the pieces."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np

from floodplane import _run
from floodplane._engine.grid import GridOptions
from floodplane._engine.tables import Measure, Tabulated
from floodplane._errors import ArgumentError, Keyword
from floodplane._inputs import as_objects
from floodplane._inputs.arrays import Objects
from floodplane._inputs.keywords import CellValue, Spacing
from floodplane._inputs.tabulator import Tabulator
from floodplane._ops.label import Label
from floodplane._public.table import Table
from floodplane._types import Array, ArrayLike, Axes, Connectivity, Wrap


def measure(
    image: ArrayLike,
    *,
    columns: Iterable[str] = (),
    intensity: ArrayLike | Mapping[str, ArrayLike] | None = None,
    by: Literal["piece", "value"] = "piece",
    with_labels: bool = False,
    spacing: Spacing | None = None,
    background: CellValue | None = "auto",
    binary: bool | None = None,
    connectivity: Connectivity = 1,
    axes: Axes | None = None,
    wrap: Wrap = "auto",
    workers: int | None = None,
) -> Table:
    """Measure the connected components of an image, as regionprops does, with a row for each.

    A component, or *piece*, is a connected set of cells of one value. The rows have the numbers
    that `label` gives.

    Parameters
    ----------
    image : array_like
        A mask or labels, with any number of axes. Masked and NaN cells belong to no piece. The
        table of a Dask array is computed at once.
    columns : sequence of str
        Further columns, each worked out only if it is named here. With two or three connected
        axes: ``perimeter`` (in 3-D the surface's area), ``circularity``, ``equivalent_diameter``,
        ``axis_major_length``, ``axis_minor_length`` and ``euler_number``. With two, also
        ``eccentricity``, ``orientation``, ``feret_diameter_max``, ``feret_diameter_min``,
        ``solidity``, and the outline for shapely as ``geometry``. Of the intensity: ``std``,
        ``median``, and ``integral``, which is the intensity times each cell's size, added up.
    intensity : array_like or dict of those, optional
        A second image of the same shape, or with channels along one more axis at the end. It adds
        the ``sum``, ``mean``, ``min`` and ``max`` of each piece's cells that are not NaN or masked.
        Those of a channel or of a dict's image end in its name, as in ``mean-0`` or ``mean-dna``.
    by : {"piece", "value"}
        With "value" there is a row for each value, in rising order, for all its pieces together.
    with_labels : bool
        Also make the table's ``labels``, the image in which each cell has the label of its row.
    spacing : number or sequence of numbers, optional
        A cell's side along each connected axis. It adds the ``area`` or the ``volume``, and
        gives the other lengths their unit. By default it is a Raster's own.
    background : value, None or "auto"
        The value of empty cells, or None if there are none. "auto" is 0, or a Raster's transparent
        pixels.
    binary : bool, optional
        True takes all values but the background for one kind of object; see `label`.
    connectivity, axes, wrap, workers
        Which cells are neighbours, and how many threads to use; see `flood`.

    Returns
    -------
    Table
        A dict of 1-D arrays: each piece's ``label``, its ``value`` in the image, its number of
        ``cells``, and whether it ``touches_border``. For axis 0, and likewise for each other,
        ``start-0`` and ``stop-0`` are its slice, and ``centroid-0`` its mean index.

    Examples
    --------
    >>> import floodplane as fp
    >>> table = fp.measure([7, 7, 0, 3, 0], intensity=[1, 2, 3, 4, 5])
    >>> table["value"], table["cells"], table["centroid-0"], table["mean"]
    (array([7, 3]), array([2, 1]), array([0.5, 3. ]), array([1.5, 4. ]))
    >>> corner = [[1, 1, 1, 1], [1, 0, 0, 0], [1, 0, 0, 0]]
    >>> fp.measure(corner, columns=["solidity"])["solidity"]
    array([0.66666667])
    """
    if by not in ("piece", "value"):
        raise ValueError(f"by must be 'piece' or 'value', not {by!r}")
    wanted = [columns] if isinstance(columns, str) else list(map(str, columns))
    grid = GridOptions(connectivity, axes, wrap, workers)
    objects = as_objects(image, grid, background, binary, may_be_none=True)
    if "geometry" in wanted:
        objects.load()
    foreground = objects.foreground()
    tabulator, arrays = Tabulator.of(objects, foreground, wanted, intensity, spacing, by == "value")
    _check_columns(wanted, tabulator)
    tabulated = _run.tabulate(tabulator.operation, objects.cells, arrays)
    table = tabulator.table(tabulated.measured)
    if not (with_labels or "geometry" in wanted):
        return Table(table, files=objects.files)
    labels, system = _labels(objects, tabulator.operation, tabulated), ""
    if "geometry" in wanted:
        table["geometry"], system = objects.outlines(table["label"], labels)
    kept = objects.as_labels(labels) if with_labels else None
    return Table(table, labels=kept, system=system, files=objects.files)


def _check_columns(wanted: list[str], tabulator: Tabulator) -> None:
    grid = tabulator.operation.grid
    is_flat = sum(grid.shape[axis] > 1 for axis in grid.axes) <= 2
    if "geometry" in wanted and not is_flat:
        raise ArgumentError(
            "outlines are flat, and these pieces may lie in several slices; write a .csv with no "
            "geometry, or connect two axes with ",
            Keyword("axes"),
        )
    for name in wanted:
        if name not in ("geometry", *tabulator.operation.columns) and name not in tabulator.empty():
            raise tabulator.lacking(name, ["geometry"] if is_flat else [])


def _labels(objects: Objects, operation: Measure, tabulated: Tabulated) -> Array:
    """Make the image in which each cell has the label of its row."""
    (rows, _), write_labels = tabulated
    dtype = objects.cells.grid.label_dtype
    numbers = np.arange(1, len(rows) + 1) if rows.of_pieces is None else rows.of_pieces + 1
    if write_labels:
        is_narrow = objects.is_file and len(rows) < 2**16
        return write_labels(numbers.astype(np.min_scalar_type(len(rows)) if is_narrow else dtype))
    labels = objects.run(Label(operation.foreground, dtype))
    if rows.of_pieces is None or not len(rows):
        return labels
    return labels.map_blocks(np.append(0, numbers).astype(dtype).take)  # type: ignore[attr-defined, no-any-return]
