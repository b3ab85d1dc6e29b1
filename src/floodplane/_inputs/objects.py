"""A Raster or a DataArray as objects on a background, for holes and pieces."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from floodplane._engine.cells import Cells
from floodplane._engine.foreground import not_classes
from floodplane._engine.grid import GridOptions
from floodplane._inputs import sizes
from floodplane._inputs.arrays import Objects, Result
from floodplane._inputs.background import Background, find_background
from floodplane._inputs.legends import Legend
from floodplane._inputs.raster_legends import RasterLegend, scale_of
from floodplane._inputs.rasters import RasterInput, is_described
from floodplane._raster.channels import check_no_bands
from floodplane._raster.literals import Stored, store
from floodplane._raster.missing import masked, with_nodata
from floodplane._raster.raster_data import RasterData, as_operand, in_memory
from floodplane._raster.records import Coding
from floodplane._raster.samples import as_codes, as_seen, recoded
from floodplane._types import Array


class RasterObjects(RasterInput, Objects):
    """The engine sees a code for each cell, which two cells share just when they look the same."""

    def __init__(
        self,
        given: object,
        grid: GridOptions,
        background: object,
        binary: bool | None,
        nodata: object,
        out: Array | None,
        may_be_none: bool = False,
    ) -> None:
        super().__init__(given, grid, out)
        if nodata is not None:
            self.image = with_nodata(self.image, nodata)
        self.nodata, self._value = [], None
        self._are_classes = binary is None
        self.image, self.empty = find_background(self.image, background, may_be_none)
        if binary is None and (self.empty.is_clear or self.image.coding.is_scaled):
            binary = self.empty.is_clear
        self._binary = binary

    def _background_code(self) -> object:
        return None if self.empty.value is None else self.code(self.empty.value)

    def code(self, value: Stored) -> float:
        is_a_number = self.image.channel_axis is None and not self.image.has_symbols
        code: float = (value.sample if is_a_number else as_codes(value.as_cell(self.image))).item()
        return code

    def prepare(self) -> Cells:
        return self.cells_from(partial(_codes, self.empty, self._are_classes))

    def only(self, given: object) -> Array | None:
        if given is None:
            return None
        is_listed = np.iterable(given) and not isinstance(given, str)
        listed = given if is_listed and isinstance(given, Iterable) else [given]
        return super().only([self.code(store(self.image, each, "only")[1]) for each in listed])

    def check_no_bands(self) -> None:
        check_no_bands(self.image)

    def as_edit(self, cells: Array) -> Result:
        return self.finished(self.image.map(recoded, cells))

    # For tables

    def intensity(self, given: object) -> Array:
        if is_described(given):
            given = as_operand(self.second("intensity", given, _brightness))
        return super().intensity(given)

    def legend(self, spacing: object) -> Legend:
        scale = super().legend(spacing).scale or scale_of(self.image, self.axes)
        return RasterLegend(scale, self.image.shrunk(), self.axes)

    def uneven_sizes(self) -> Array:
        return as_operand(self.image.each(sizes.each_size))

    def outlines(self, numbers: Array, labels: Array) -> tuple[Array, str]:
        from floodplane._io.tables import outlines_of

        return outlines_of(numbers, self.image.shrunk().new_quantity(in_memory(labels), Coding()))


def _codes(empty: Background, are_classes: bool, block: RasterData) -> Array:
    codes = empty.with_missing_masked(block, as_codes(block))
    if are_classes and block.coding.is_scaled and block.channel_axis is None:
        stored = np.ma.compressed(codes)
        _check_are_whole(block, stored[stored != empty.value.sample] if empty.value else stored)
    return codes


def _check_are_whole(block: RasterData, stored: Array) -> None:
    """Refuse real numbers that are further than a step of the scale from whole ones."""
    coding = block.coding
    real = coding.real(np.unique(stored))
    has_steps = coding.table is None and stored.dtype.kind != "f"
    step = abs(float(coding.slope)) if has_steps else 1e-4
    if len(real) > 1 and len(odd := real[abs(real - np.rint(real)) > step]):
        raise not_classes(odd[0], real[real != odd[0]][0])


def _brightness(block: RasterData) -> Array:
    if block.has_symbols:
        raise ValueError("its cells are symbols, and an intensity is a number")
    if block.channel_axis is None and not (block.colors and block.colors.palette is not None):
        return masked(block, block.real().data)
    seen = as_seen(block.as_floats() if block.may_be_missing else block.real()).channels_last
    return seen if block.missing is None else np.where(block.missing[..., None], np.nan, seen)
