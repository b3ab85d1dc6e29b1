"""The checks on a call's arrays, and the making of its result."""

import copy
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from floodplane import _engine
from floodplane._engine.arguments import (
    as_any_array,
    as_array,
    as_dask,
    as_mask,
    as_out,
    as_stored,
    is_masked,
    normalize_axes,
    whole_number,
)
from floodplane._engine.grid import BORDER, Border, Grid, check_is_no_batch, default_axes
from floodplane._engine.numbers import Ranges, numbers_of, per_channel
from floodplane._errors import Keyword, note
from floodplane._types import (
    Array,
    Axes,
    Condition,
    Connectivity,
    DType,
    Index,
    LinkRule,
    Mask,
    Value,
)


class Cells:
    """A checked input array, on its grid."""

    __slots__ = (
        "array",
        "channel_axis",
        "channels",
        "data",
        "grid",
        "masked",
        "numbers",
        "skips_nan",
        "source",
        "view",
    )

    as_lazy: Callable[[str, object], Any] | None = None  # which masks may stay unread

    def __init__(
        self,
        image: object,
        channel_axis: int | str | None,
        connectivity: Connectivity,
        axes: Axes | None,
        wrap: Axes | None,
        workers: int | None,
    ) -> None:
        self.masked = image if is_masked(image) else None
        self.array: Array = image if type(image) is np.ndarray else as_array("the image", image)
        self.source: Any = self.array  # a lazy array, where `array` is only its stand-in
        self.numbers = numbers_of(self.array.dtype)
        self.skips_nan = False  # whether NaN counts as masked
        if self.array.ndim < (1 if channel_axis is None else 2):
            raise ValueError(
                "the image has no axis to fill along; give it one, as in np.atleast_1d(image)"
                if channel_axis is None
                else "the image has no axis besides channel_axis; leave channel_axis out"
            )
        self.channel_axis: int | None = None
        self.channels: int | None = None
        self.data = self.array  # with the channels last
        shape, strides = self.array.shape, self.array.strides
        if channel_axis is not None:
            axis = whole_number("channel_axis", channel_axis)
            (self.channel_axis,) = normalize_axes("channel_axis", [axis], self.array.ndim)
            self.data = self._channels_last(self.array)
            self.channels = self.data.shape[-1]
            if not self.channels:
                raise ValueError(f"channel_axis {axis} has length 0, so the cells have no values")
            shape, strides = self.data.shape[:-1], self.data.strides[:-1]
        self.grid = Grid.of(shape, strides, connectivity, axes, wrap, workers)
        self.view = self.grid.arrange(self.data)

    @staticmethod
    def of(
        image: Any,
        channel_axis: int | str | None,
        connectivity: Connectivity,
        axes: Axes | None,
        wrap: Axes | None,
        workers: int | None,
        in_parts: bool = False,
    ) -> "Cells":
        """Check an image, which may be a Dask array or, with `in_parts`, a stored one."""
        make: Callable[..., Cells] = Cells
        if type(image) is not np.ndarray:
            as_lazy = as_stored if in_parts else as_dask
            if (source := as_lazy("the image", image)) is None:
                image = as_any_array("the image", image)
            else:
                image, make = source, partial(LazyCells, as_lazy)
        if axes is None and 1 in image.shape:
            grid = make(image, channel_axis, 1, None, wrap, workers).grid
            check_is_no_batch(grid.shape)
            axes = default_axes(grid.shape, grid.axes, grid.wrap)
        return make(image, channel_axis, connectivity, axes, wrap, workers)

    @property
    def first_channel(self) -> Array:
        return self.data if self.channels is None else np.asarray(self.data[..., 0])

    def _channels_last(self, array: Array) -> Array:
        if self.channel_axis == array.ndim - 1:
            return array
        return np.moveaxis(array, self.channel_axis or 0, -1)

    def arrange(self, array: Array) -> Array:
        """View an array of the input's shape with its axes in the core's order."""
        return self.grid.arrange(array if self.channels is None else self._channels_last(array))

    def value_at(self, index: tuple[int, ...]) -> Value:
        if self.channels is None:
            return [self.data.item(index)]
        channels: Value = self.data[index].tolist()
        return channels

    def encode(self, name: str, value: object) -> bytes:
        """Return the bytes of a cell with this value."""
        if type(value) is int and self.channels is None:
            return self.numbers.encode_integer(name, value)
        encode = self.numbers.encode
        return b"".join([encode(name, item) for item in per_channel(name, value, self.channels)])

    def within(self, ranges: list[Ranges], negated: bool = False) -> Condition:
        """Make the condition that each channel is in its ranges."""
        bounds: tuple[int, ...] = ()
        for channel in ranges:
            if channel is None:
                return self.view, (0, self.numbers.all_bits) * 2 * len(ranges), not negated
            bounds += channel
        return self.view, bounds, negated

    def equal_to(self, value: Value, negated: bool = False) -> Condition:
        return self.within(list(map(self.numbers.equal, value)), negated)

    def unmasked(self) -> list[Condition]:
        """List the conditions, if any, that a cell is not masked in any channel."""
        conditions = [self.equal_to([math.nan], negated=True)] if self.skips_nan else []
        if self.masked is not None and (mask := np.ma.getmask(self.masked)) is not np.ma.nomask:
            zeros = (0, 0, 0, 0) * (self.channels or 1)
            conditions.append((self.arrange(np.asarray(mask)), zeros, False))
        return conditions

    def masked_in(self, box: tuple[slice, ...]) -> Mask | bool:
        """Find the masked cells in a box of an image that has no channels."""
        masked = False if self.masked is None else np.ma.getmaskarray(self.masked[box])
        return masked | np.isnan(self.array[box]) if self.skips_nan else masked

    def link_rule(self, tolerance: Value) -> LinkRule:
        """Make the rule that joins neighbours which differ by at most a tolerance."""
        return self.view, tuple(map(self.numbers.encode_tolerance, tolerance))

    def other_values(
        self, background: Value, most: int, known: Sequence[Value] = ()
    ) -> list[Value]:
        """Find the first few values, besides the background, that unmasked cells have."""
        if self.array.dtype.kind == "b":
            return [[int(not background[0])]]
        found = list(known)
        conditions = self.unmasked()
        conditions += [self.equal_to(value, negated=True) for value in (background, *found)]
        while (position := _engine.core.find_first(self.grid.layout, conditions)) >= 0:
            found.append(self.value_at(self.grid.index(position)))
            if len(found) >= most:
                break
            conditions.append(self.equal_to(found[-1], negated=True))
        return found

    def as_integers(self, for_nan: float) -> "Cells | None":
        """Copy cells of floats as integers on the same grid, or give None if some are not whole."""
        for dtype in (np.uint16, np.int32):
            if not np.iinfo(dtype).min <= for_nan <= np.iinfo(dtype).max or for_nan % 1:
                continue
            view = np.empty(self.view.shape, dtype)
            if _engine.core.narrow(self.grid.layout, self.view, int(for_nan), view):
                cells = copy.copy(self)
                cells.array = cells.data = self.grid.unarrange(view)
                cells.view, cells.numbers, cells.skips_nan = view, numbers_of(view.dtype), False
                return cells
        return None

    def check_value(self, name: str, value: object) -> Value:
        """Check that the cells can hold a value, and return it for each channel."""
        self.encode(name, value)
        return per_channel(name, value, self.channels)

    def check_mask(self, name: str, value: object) -> Mask:
        return as_mask(name, value, self.grid.shape, self.as_lazy)

    def check_array(self, name: str, value: object, may_have_channels: bool = False) -> Array:
        """Check a second array of numbers. A Dask array stays lazy only if the cells are."""
        array = as_any_array(name, value)
        numbers_of(array.dtype)
        if self.grid.shape not in (array.shape, array.shape[:-1] if may_have_channels else None):
            raise ValueError(
                f"{name} has shape {array.shape}, but the cells have shape {self.grid.shape}"
            )
        if not self.as_lazy and (lazy := as_dask(name, array)) is not None:
            array = lazy.compute()
        return array

    def check_spacing(self, spacing: Any) -> tuple[float, ...]:
        """Check one side, or one for each axis or connected axis, and return every axis's."""
        grid = self.grid
        if spacing is None:
            return (1.0,) * len(grid.shape)
        count = len(spacing) if np.ndim(spacing) else len(grid.shape)
        axes = grid.axes if count == len(grid.axes) else range(len(grid.shape))
        if count != len(axes):
            raise ValueError(f"spacing has {count} numbers, but there are {len(axes)} axes")
        sides = dict(zip(axes, per_channel("spacing", spacing, len(axes)), strict=True))
        # Beyond these bounds, the square of a side or of a ratio of sides would not be a float.
        if not all(1e-60 <= side <= 1e60 for side in sides.values()):
            raise ValueError(f"spacing must be positive and finite, not {spacing}")
        return tuple(float(sides.get(axis, 1)) for axis in range(len(grid.shape)))

    def check_border(self, border: object) -> Border | Mask:
        if border is None:
            border = BORDER
        if not isinstance(border, Border):
            return self.check_mask("border", border)
        axes, shape = self.grid.edge_axes(border), self.grid.shape
        flat = 1 in shape and [axis for axis in axes if shape[axis] == 1]
        if flat and self.grid.words:
            others = tuple(axis for axis in self.grid.axes if shape[axis] != 1)
            cause = f"axis {flat[0]} has length 1, so every cell is on the border; pass "
            note(cause, Keyword("axes", others or None), " to leave it out")
        return border

    def out_dtype(self, out: Array | None) -> DType | None:
        return None if out is None else as_out(out).dtype

    def check_out(self, out: Array | None, dtype: DType | None = None) -> None:
        """Check that `out` can take the result, whose `dtype` is by default the input's."""
        if out is None:
            return
        out, dtype = as_out(out), self.array.dtype if dtype is None else dtype
        if out.shape != self.array.shape or out.dtype != dtype:
            raise ValueError(
                f"out has shape {out.shape} and dtype {out.dtype}, "
                f"but the result has shape {self.array.shape} and dtype {dtype}"
            )
        if not out.flags.writeable:
            raise ValueError("out is read-only; pass a writable array, or leave out= out")
        if 0 in out.strides and out.size and _repeats_cells(out):
            raise ValueError("out is a broadcast view, whose cells share memory; pass a copy")

    def is_stored_in(self, out: Array) -> bool:
        """Tell whether `out` is the input, or a view of just the same memory."""
        return out is self.array or (
            out.strides == self.array.strides and out.ctypes.data == self.array.ctypes.data
        )

    def copy_to(self, out: Array | None) -> Array:
        """Copy the input's values into `out`, or into a new array, to be painted."""
        if out is None:
            return self.array.copy("K")
        target = np.asarray(out)
        if not self.is_stored_in(target):
            np.copyto(target, self.array)
        return target

    def finish(self, result: Array, out: Array | None) -> Array:
        """Return `out` or the written result, with a copy of the input's mask if it has one."""
        if self.masked is None:
            return result if out is None else out
        if out is not None and out is self.masked:
            return out
        mask = np.ma.getmask(self.masked).copy()
        if out is None:
            with np.errstate(over="ignore"):  # NumPy's default fill value is too large for float16
                return np.ma.MaskedArray(
                    result, mask, fill_value=self.masked.fill_value, hard_mask=self.masked.hardmask
                )
        if isinstance(out, np.ma.MaskedArray):
            out.unshare_mask().mask = mask
        return out


class LazyCells(Cells):
    """A checked Dask or stored array. The checks see only a stand-in of its shape and dtype."""

    __slots__ = ("as_lazy", "workers")

    def __init__(self, as_lazy: Any, source: Any, *options: Any) -> None:
        *grid, workers = options
        self.as_lazy, self.workers = as_lazy, workers
        array = stand_in(source.shape, source.dtype)
        super().__init__(array, *grid, 1 if workers is None else workers)  # type: ignore[call-arg]
        self.source = source

    def out_dtype(self, out: Array | None) -> None:
        self.check_out(out)

    def check_out(self, out: Array | None, dtype: DType | None = None) -> None:
        if out is not None:
            raise TypeError(
                "out cannot be used with a Dask array, whose result is lazy; "
                "write the result with its store() or to_zarr()"
            )


def stand_in(shape: Index, dtype: DType) -> Array:
    """Make a read-only array of zeros that takes no memory."""
    return np.ndarray(shape, dtype, bytes(dtype.itemsize), strides=(0,) * len(shape))


def _repeats_cells(array: Array) -> bool:
    return any(size > 1 and not step for size, step in zip(array.shape, array.strides, strict=True))
