"""A Raster or a DataArray whose holes are to be filled with one value."""

from functools import partial

import numpy as np

from floodplane._engine import shortcuts
from floodplane._engine.cells import Cells
from floodplane._engine.foreground import nothing_to_fill_with, several_values
from floodplane._engine.grid import GridOptions
from floodplane._inputs.arrays import Result
from floodplane._inputs.background import Background, find_background
from floodplane._inputs.objects import RasterObjects
from floodplane._raster.literals import Stored, store_paint
from floodplane._raster.raster_data import RasterData, first_passing
from floodplane._raster.samples import show
from floodplane._types import Array, Mask, Value


class RasterHoles(RasterObjects):
    """Plain numbers are filled as they are.

    Colours, symbols and scaled numbers are compared and painted as the raster has them, and the
    engine fills only the mask of the empty cells.
    """

    def __init__(
        self, given: object, grid: GridOptions, background: object, value: object, out: Array | None
    ) -> None:
        super().__init__(given, grid, background, False, None, out)
        self._paint: Stored | None = None
        if value is not None:
            wide, self._paint = store_paint(self.image, value)
            if wide is not self.image:  # the background may now be stored in another way
                self.image, self.empty = find_background(wide, background)
        if self.empty.value is None:
            raise TypeError("background must be a value, since holes are made of it")
        image, self._empty_value = self.image, self.empty.value
        if self._paint is None and image.coding.is_mask:
            self._paint = Stored(1 - self._empty_value.sample)
        is_plain = image.channel_axis is None and not (image.has_symbols or image.coding.is_scaled)
        self._fills_a_mask = not is_plain or value is not None
        self._must_match = self._fills_a_mask and self._paint is None
        if self._must_match and (cell := image.find(partial(_is_solid, self.empty))) is not None:
            self._paint = Stored(cell.samples.ravel())

    def filled_by_shortcut(self) -> Array | None:
        image, grid = self.image, self.grid
        if self._fills_a_mask or image.blocks or image.may_be_missing:
            return None
        if self.wrap or len(self.axes) < image.data.ndim or image.data.dtype.kind == "f":
            return None
        options = None, grid.connectivity, None, None, grid.workers
        return shortcuts.fill_holes(image.data, int(self.code(self._empty_value)), None, options)

    def prepare(self) -> Cells:
        if not self._fills_a_mask:
            return super().prepare()
        return self.cells_from(
            partial(_is_empty, self.empty, self._paint if self._must_match else None)
        )

    def background(self) -> Value:
        return [True] if self._fills_a_mask else super().background()

    def value(self) -> Value | None:
        if self._fills_a_mask:
            return [False]
        return None if self._paint is None else [self.code(self._paint)]

    def as_edit(self, cells: Array) -> Result:
        if not self._fills_a_mask:
            return super().as_edit(cells)
        return self.finished(
            self.image.map(partial(_filled, self._empty_value, self._paint), cells)
        )


def _is_solid(empty: Background, block: RasterData) -> Mask:
    return np.asarray(np.ma.filled(~_is_empty(empty, None, block), False))


def _is_empty(empty: Background, only_value: Stored | None, block: RasterData) -> Array:
    """Find the empty cells, and refuse any others that do not have the only value."""
    assert empty.value is not None
    if only_value is not None:
        other = first_passing(lambda b: _is_solid(empty, b) & ~only_value.held_by(b), block)
        if other is not None:
            raise several_values(show(only_value.as_cell(block)), show(other))
    return empty.with_missing_masked(block, empty.value.held_by(block))


def _filled(empty: Stored, paint: Stored | None, block: RasterData, left_open: Array) -> RasterData:
    holes = empty.held_by(block) ^ np.asarray(left_open)
    if paint is None and holes.any():
        raise nothing_to_fill_with()
    return (paint or empty).painted(block, holes)
