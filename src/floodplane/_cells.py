"""The checks on a call's arrays, and the making of its result."""

import sys
import warnings
from typing import Any

import numpy as np

from floodplane._grid import Border, Grid, normalize_axes, whole_number
from floodplane._numbers import Ranges, numbers_of, per_channel
from floodplane._types import Array, ArrayLike, Axes, Condition, Connectivity, Mask


def as_array(name: str, value: ArrayLike) -> Array:
    try:
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a regular array; are its rows equally long?") from error


def as_dask(value: object) -> Any:
    """The Dask array that an argument is, or wraps as xarray does, or else None."""
    if not hasattr(value, "__dask_graph__") or "dask.array" not in sys.modules:
        return None
    array = getattr(value, "data", value)
    return array if isinstance(array, sys.modules["dask.array"].Array) else None


def _check_sizes_known(name: str, array: Any) -> None:
    if any(length != length for length in array.shape):
        raise ValueError(
            f"{name} is a Dask array with unknown chunk sizes; call its compute_chunk_sizes() first"
        )


def _lazy_mask(name: str, mask: Any, shape: tuple[int, ...]) -> Any:
    _check_sizes_known(name, mask)
    check_mask(name, mask, shape)
    return mask


def check_mask(name: str, mask: Any, shape: tuple[int, ...]) -> None:
    if mask.dtype != np.bool:
        raise TypeError(
            f"{name} must be a bool mask, not an array of {mask.dtype}; "
            f"compare it first, as in {name} > 0"
        )
    if mask.shape != shape:
        raise ValueError(f"{name} has shape {mask.shape}, but the cells have shape {shape}")


def as_mask(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Mask:
    """A bool mask of exactly this shape. Entries that are themselves masked count as False."""
    if (lazy := as_dask(value)) is not None:
        value = _lazy_mask(name, lazy, shape).compute()  # no larger than the image, which is here
    mask = as_array(name, value.filled(False) if _is_masked(value) else value)
    if mask.size == 0 and not isinstance(value, np.ndarray):
        mask = mask.astype(bool)  # empty lists have no dtype to go by
    check_mask(name, mask, shape)
    return mask


def _is_masked(value: object) -> bool:
    # Looking at the attribute first spares other callers the import of numpy.ma.
    return hasattr(value, "_mask") and isinstance(value, np.ma.MaskedArray)


def mask_is(grid: Grid, mask: Mask, wanted: bool) -> Condition:
    return grid.arrange(mask), (0, 0, 0, 0), wanted


class Cells:
    """A checked input array, on its grid."""

    __slots__ = ("array", "channel_axis", "channels", "data", "grid", "masked", "numbers", "view")

    def __init__(
        self,
        image: ArrayLike,
        channel_axis: int | None,
        connectivity: Connectivity,
        axes: Axes | None,
        wrap: Axes | None,
        workers: int | None,
    ) -> None:
        is_plain = type(image) is np.ndarray
        self.masked = image if not is_plain and _is_masked(image) else None
        self.array: Array = image if is_plain else as_array("the image", image)
        self.numbers = numbers_of(self.array.dtype)
        if self.array.ndim < (1 if channel_axis is None else 2):
            raise ValueError(
                "the image has no axis to fill along; give it one, as in np.atleast_1d(image)"
                if channel_axis is None
                else "the image has no axis besides channel_axis; leave channel_axis out"
            )
        self.channel_axis = channel_axis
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

    def _channels_last(self, array: Array) -> Array:
        return array if self.channel_axis is None else np.moveaxis(array, self.channel_axis, -1)

    def arrange(self, array: Array) -> Array:
        """An array of the input's shape, as the core is to see it."""
        return self.grid.arrange(self._channels_last(array))

    def value_at(self, index: tuple[int, ...]) -> list[float]:
        if self.channels is None:
            return [self.data.item(index)]
        channels: list[float] = self.data[index].tolist()
        return channels

    def encode(self, name: str, value: object) -> bytes:
        """The bytes of a cell with this value."""
        encode = self.numbers.encode
        if type(value) is int and self.channels is None:
            return encode(name, value)
        return b"".join([encode(name, item) for item in per_channel(name, value, self.channels)])

    def within(self, ranges: list[Ranges], negated: bool = False) -> Condition:
        """The condition that each channel is in its ranges."""
        bounds: tuple[int, ...] = ()
        for channel in ranges:
            if channel is None:
                return self.view, (0, self.numbers.all_bits) * 2 * len(ranges), not negated
            bounds += channel
        return self.view, bounds, negated

    def equal_to(self, value: list[float], negated: bool = False) -> Condition:
        return self.within([self.numbers.equal(item) for item in value], negated)

    def unmasked(self) -> list[Condition]:
        """The conditions, if any, that a cell is not masked in any channel."""
        if self.masked is None or (mask := np.ma.getmask(self.masked)) is np.ma.nomask:
            return []
        return [(self.arrange(np.asarray(mask)), (0, 0, 0, 0) * (self.channels or 1), False)]

    def check_mask(self, name: str, value: ArrayLike) -> Mask:
        return as_mask(name, value, self.grid.shape)

    def check_border(self, border: Border | ArrayLike | None) -> Border | Mask:
        """Must be called straight from a public function, for the warning's sake."""
        if border is None:
            border = Border()
        if not isinstance(border, Border):
            return self.check_mask("border", border)
        flat = [axis for axis in self.grid.edge_axes(border) if self.grid.shape[axis] == 1]
        if flat and self.grid.words:
            others = tuple(axis for axis in self.grid.axes if self.grid.shape[axis] != 1)
            warnings.warn(
                f"axis {flat[0]} has length 1, so every cell is on the border; "
                + (f"pass axes={others}" if others else "use axes= or border=")
                + " to leave it out",
                stacklevel=3,
            )
        return border

    def check_out(self, out: Array | None) -> None:
        if out is None:
            return
        if not isinstance(out, np.ndarray):
            raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
        if out.shape != self.array.shape or out.dtype != self.array.dtype:
            raise ValueError(
                f"out has shape {out.shape} and dtype {out.dtype}, "
                f"but the result has shape {self.array.shape} and dtype {self.array.dtype}"
            )
        if not out.flags.writeable:
            raise ValueError("out is read-only; pass a writable array, or leave out= out")
        if 0 in out.strides and out.size and _repeats_cells(out):
            raise ValueError("out is a broadcast view, whose cells share memory; pass a copy")

    def is_stored_in(self, out: Array) -> bool:
        """Whether `out` is the input, or a view of just the same memory."""
        return out is self.array or (
            out.strides == self.array.strides and out.ctypes.data == self.array.ctypes.data
        )

    def copy_to(self, out: Array | None) -> Array:
        """A plain array with the input's values, to be painted: `out`, or a new one."""
        if out is None:
            return self.array.copy("K")
        target = np.asarray(out)
        if not self.is_stored_in(target):
            np.copyto(target, self.array)
        return target

    def finish(self, result: Array, out: Array | None) -> Array:
        """What a function returns, once `result` is written."""
        if self.masked is None:
            return result if out is None else out
        mask = np.ma.getmask(self.masked).copy()
        if out is None:
            with np.errstate(over="ignore"):  # NumPy's default fill value is too large for float16
                return np.ma.MaskedArray(
                    result, mask, fill_value=self.masked.fill_value, hard_mask=self.masked.hardmask
                )
        if isinstance(out, np.ma.MaskedArray) and out is not self.masked:
            out.unshare_mask().mask = mask
        return out


class LazyCells(Cells):
    """A checked Dask array. The checks see a stand-in of its shape and dtype, not its values."""

    __slots__ = ("source", "workers")

    def __init__(self, source: Any, *options: Any, workers: int | None) -> None:
        _check_sizes_known("the image", source)
        self.source = source
        self.workers = 1 if workers is None else workers  # Dask runs the chunks side by side
        stand_in = np.broadcast_to(np.zeros((), source.dtype), source.shape)
        super().__init__(stand_in, *options, self.workers)  # type: ignore[call-arg]

    def check_mask(self, name: str, value: ArrayLike) -> Any:
        if (lazy := as_dask(value)) is None:
            return super().check_mask(name, value)
        return _lazy_mask(name, lazy, self.grid.shape)

    def check_out(self, out: Array | None) -> None:
        if out is not None:
            raise TypeError(
                "out cannot be used with a Dask array, whose result is lazy; "
                "write the result with its store() or to_zarr()"
            )


def cells_of(
    image: ArrayLike,
    channel_axis: int | None,
    connectivity: Connectivity,
    axes: Axes | None,
    wrap: Axes | None,
    workers: int | None,
) -> Cells:
    """The checked input of a function that also takes Dask arrays."""
    if type(image) is np.ndarray or (source := as_dask(image)) is None:
        return Cells(image, channel_axis, connectivity, axes, wrap, workers)
    return LazyCells(source, channel_axis, connectivity, axes, wrap, workers=workers)


def _repeats_cells(array: Array) -> bool:
    return any(size > 1 and not step for size, step in zip(array.shape, array.strides, strict=True))
