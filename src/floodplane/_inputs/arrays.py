"""The three adapters for a plain array. They check the arguments, and leave results as they are.

Each method is also what an operation may ask of a Raster, whose adapters override it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

import numpy as np

from floodplane import _run
from floodplane._engine.arguments import as_array, as_dask, check_count, is_auto
from floodplane._engine.basins import check_amount
from floodplane._engine.cells import Cells, LazyCells, stand_in
from floodplane._engine.foreground import Foreground, check_only
from floodplane._engine.grid import Border, GridOptions
from floodplane._engine.numbers import per_channel
from floodplane._engine.operation import FloodOperation, Operation
from floodplane._engine.rules import Anything, Rule, RuleOptions, check_rule
from floodplane._engine.seeds import Seeds, check_seeds
from floodplane._inputs.legends import Legend, Scale
from floodplane._types import Array, Mask, Value

if TYPE_CHECKING:
    from pathlib import Path

    from floodplane._engine.ways import Sides
    from floodplane._public.raster import Raster

Result: TypeAlias = "Array | Raster"
"""A Raster for a Raster, and otherwise a NumPy or Dask array."""


class Markers(NamedTuple):
    """Seeds that have labels, as a watershed's do."""

    starts: Seeds
    """Indices or a mask, which are to be numbered, unless there are `labels`."""
    labels: Array | None = None
    border: Border | None = None
    """A rival, whose label is 0."""


class Input:
    """The image of a call: its checked cells, and the arguments that depend on them."""

    is_file = False

    def __init__(self, cells: Cells, grid: GridOptions, out: Array | None) -> None:
        self._cells, self.grid, self.out = cells, grid, out

    @property
    def cells(self) -> Cells:
        return self._cells

    @property
    def array(self) -> Array:
        """The cells as an array that another function takes: lazy or masked, if they are."""
        if isinstance(cells := self.cells, LazyCells):
            return cast(Array, cells.source)
        return cells.array if cells.masked is None else cast(Array, cells.masked)

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that the arguments came from, which no result may replace."""
        return ()

    def mask(self, name: str, given: object) -> Mask:
        return self.cells.check_mask(name, given)

    def walls(self, where: object) -> dict[str, Array]:
        """Return `where` as the arrays of an operation."""
        return {} if where is None else {"where": self.mask("where", where)}

    def border(self, given: object) -> Border | Mask:
        return self.cells.check_border(given)

    def spacing(self, given: object) -> tuple[float, ...]:
        """Return a cell's side along every axis."""
        return self.cells.check_spacing(given)

    def step_sides(self, given: object) -> Sides:
        """Return the sides for a way to go by, which may change along one axis."""
        return self.spacing(given)

    def length(self, name: str, given: object, has_own_unit: bool) -> float:
        """Check a distance. With its own spacing or a cost, a call has a unit of its own."""
        if isinstance(given, str):
            cause = "spacing and cost have no unit" if has_own_unit else "its cells have no size"
            raise TypeError(f"{name} is {given!r}, but {cause}; give a number")
        return math.inf if given is None else check_amount(name, given)

    def markers(self, seeds: object) -> Markers:
        """Check seeds that have labels. A list of them may hold a Border too."""
        listed = seeds if isinstance(seeds, list) else [seeds]
        if not (borders := {each for each in listed if isinstance(each, Border)}):
            return self.labelled_seeds(seeds)
        others = [each for each in listed if not isinstance(each, Border)]
        if not others:
            raise TypeError("a Border has no labels; list it with seeds, as in [cell, Border()]")
        if len(borders) > 1:
            raise ValueError("the seeds hold several Borders; give one, with all their axes")
        self.cells.grid.edge_axes(border := borders.pop())
        return self.labelled_seeds(others[0] if len(others) == 1 else others)._replace(
            border=border
        )

    def labelled_seeds(self, seeds: object) -> Markers:
        if not isinstance(seeds, tuple):
            lazy = as_dask("seeds", seeds)
            array = as_array("seeds", seeds) if lazy is None else lazy
            is_an_image = array.shape == self.cells.grid.shape or array.ndim > 2
            if array.dtype.kind in "iu" and is_an_image:
                return Markers(_run.NOWHERE, self.cells.check_array("seeds", seeds))
        return Markers(check_seeds(seeds, self.cells))

    def values_at(self, result: Array, indices: Array) -> Array | None:
        """Look up some cells of a result, unless that would compute a user's own Dask array."""
        return np.asarray(result[*indices.T]) if isinstance(result, np.ndarray) else None

    def weigh(self) -> None:
        """Make the size of a piece its size on the ground, where the cells differ in size."""

    def size_limit(self, given: object) -> int:
        """Return `max_size` in the units in which the operation will count sizes."""
        return check_count("max_size", given)

    def optional_size_limit(self, given: object) -> int | None:
        return None if given is None else self.size_limit(given)

    @property
    def is_streamed(self) -> bool:
        """Whether it is a file that is read a block at a time."""
        return False

    def widest_block(self, axis: int) -> int:
        return self.cells.grid.shape[axis]

    def load(self) -> None:
        """Read a lazy file into memory. A user's own Dask array is never computed."""

    def run(
        self, operation: Operation, starts: Seeds = _run.NOWHERE, arrays: Mapping[str, Array] = {}
    ) -> Array:
        self.cells.check_out(self.out, operation.result_dtype)
        return _run.run(operation, self.cells, starts, self.out, arrays)

    def as_edit(self, cells: Array) -> Result:
        """Return the image with new cells."""
        return cells

    def as_labels(self, labels: Array) -> Result:
        return labels

    def as_distances(self, distances: Array, are_lengths: bool, are_depths: bool = False) -> Result:
        """Return distances, which have the unit of the cells' sides if they `are_lengths`.

        If they `are_depths`, the cells that have 0 are the background and were not measured.
        """
        return distances


class Objects(Input):
    """An image as objects on a background."""

    def __init__(
        self,
        image: object,
        grid: GridOptions,
        background: object,
        binary: bool | None,
        nodata: object,
        out: Array | None,
        value: object = None,
    ) -> None:
        super().__init__(Cells.of(image, None, *grid), grid, out)
        self._background = 0 if is_auto(background) else background
        self._binary, self._value = binary, value
        self.nodata = _as_markers(nodata)

    def _background_code(self) -> object:
        return self._background

    def background(self) -> Value:
        """Return the background, for an operation that must have one."""
        return self.cells.check_value("background", self._background_code())

    def value(self) -> Value | None:
        """Return what to fill holes with, if that was given."""
        return None if self._value is None else self.cells.check_value("value", self._value)

    def filled_by_shortcut(self) -> Array | None:
        """Fill all holes in one step, if the image is a Raster or a DataArray of a plain mask."""
        return None

    def only(self, given: object) -> Array | None:
        return check_only(self.cells, given)

    def check_no_bands(self) -> None:
        """Refuse stains or bands, which are images of their own."""

    def foreground(self) -> Foreground:
        self.check_no_bands()
        return Foreground.of(self.cells, self._background_code(), self._binary)

    def erasable(self, only: object) -> Foreground:
        """Return the foreground of an edit, which needs a background to write."""
        foreground = self.foreground()
        self.background()
        return foreground._replace(only=self.only(only))

    # For tables

    def intensity(self, given: object) -> Array:
        """Return a second image, with any channels along a last axis."""
        return self.cells.check_array("intensity", given, may_have_channels=True)

    def legend(self, spacing: object) -> Legend:
        """Say what the cells' sizes, values and indices mean in a table."""
        if spacing is None:
            return Legend(None)
        sides = self.spacing(spacing)
        return Legend(Scale.of_sides([sides[axis] for axis in self.cells.grid.axes]))

    def uneven_sizes(self) -> Array:
        """Return each cell's size, for a `legend` that has no one size for all."""
        return np.broadcast_to(1.0, self.cells.grid.shape)

    def outlines(self, numbers: Array, labels: Array) -> tuple[Array, str]:
        """Return a shapely geometry for each of some labels, and their coordinate system."""
        from floodplane._io.tables import outlines_of
        from floodplane._raster.raster_data import RasterData

        return outlines_of(numbers, RasterData(np.asarray(labels)))


class Surface(Input):
    """An image as heights."""

    def __init__(
        self, surface: object, grid: GridOptions, nodata: object, out: Array | None
    ) -> None:
        super().__init__(Cells.of(surface, None, *grid), grid, out)
        self.nodata = _as_markers(nodata)

    def steps(self, height: float) -> float:
        """Convert a difference of real heights into one of the cells' numbers."""
        return height

    def prepare_to_drain(self) -> None:
        """Make sure that the cells have steps fine enough to tilt a flat."""
        if (dtype := self.cells.array.dtype).kind != "f":
            raise TypeError(
                f"drain=True tilts flats by tiny steps, which {dtype} cannot hold; convert "
                f'the surface first, as in surface.astype("{np.result_type(dtype, "float32")}")'
            )

    def water_sources(self, seeds: object) -> list[Seeds]:
        """Check the seeds of a flood, which may be of several kinds. The cells become real."""
        return [check_seeds(seeds, self.cells)]

    def marker(self, given: object) -> Array:
        """Return a second surface in the cells' own numbers."""
        return self.cells.check_array("the marker", given)

    def as_drained(self, drained: Array, level: Array) -> Result:
        """Return the surface with new heights. `level` has them before the flats were tilted."""
        return drained

    def as_levels(self, levels: Array) -> Result:
        return levels


class Seeded(Input):
    """An image with seeds, and the rule and the walls that say which cells a flood may enter."""

    rule: Rule

    def __init__(
        self,
        image: object,
        seeds: object,
        rule: RuleOptions,
        where: object,
        channel_axis: int | str | None,
        grid: GridOptions,
        out: Array | None,
        in_parts: bool,
    ) -> None:
        super().__init__(Cells.of(image, channel_axis, *grid, in_parts=in_parts), grid, out)
        self.rule = check_rule(self.cells.channels, *rule)
        self._starts, self._arrays = self.check_seeds(seeds), self.walls(where)

    @property
    def starts(self) -> list[Seeds]:
        """The seeds, with an entry for each kind. The floods from all of them are joined."""
        return self._starts

    @property
    def arrays(self) -> dict[str, Array]:
        """The walls, as an operation takes them."""
        return self._arrays

    def alpha(self) -> tuple[Cells, float] | None:
        """Return any alpha channel and its tolerance, which alone count from a clear seed."""
        return None

    def check_seeds(self, seeds: object) -> list[Seeds]:
        return [check_seeds(seeds, self.cells)]

    def enter_everything(self) -> None:
        """Drop the rule, so that only walls and missing cells stop a flood."""
        self.rule = Anything()

    def lines(self, ways: list[Array]) -> tuple[Array, str]:
        """Return a shapely line through each list of indices, and their coordinate system."""
        from floodplane._inputs.lines import lines_through
        from floodplane._raster.raster_data import RasterData

        return lines_through(ways, RasterData(stand_in(self.cells.grid.shape, np.dtype(bool))))

    def cost(self, given: object) -> dict[str, Array]:
        """Return `cost` as the arrays of an operation."""
        return {} if given is None else {"cost": self.cells.check_array("cost", given)}

    def paint(self, value: object) -> bytes | None:
        """Return the bytes for a flood to write, or None if `as_painted` is to get its region."""
        paint = self.cells.encode("value", value)
        self.cells.check_out(self.out)
        return paint

    def flood_nearby(self, flood: FloodOperation) -> Result | None:
        """Return the mask of a flood in a store, if it can be found by reading a small part."""
        return None

    def as_mask(self, region: Mask) -> Result:
        return region

    def as_painted(self, flooded: Array) -> Result:
        return flooded


def _as_markers(nodata: object) -> list[float]:
    return [] if nodata is None else per_channel("nodata", nodata, None)
