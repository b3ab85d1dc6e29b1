"""The public face of a file's cells."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np
from numpy.typing import DTypeLike

from floodplane._raster import values as real
from floodplane._raster.arithmetic import applied
from floodplane._raster.channels import one_channel
from floodplane._raster.cropping import AlongAxis, crop
from floodplane._raster.data_arrays import as_data_array
from floodplane._raster.grids import on_grid_of
from floodplane._raster.raster_data import RasterData, made_from
from floodplane._types import Array, ArrayLike, DType, Index

if TYPE_CHECKING:
    from pyproj import CRS
    from xarray import DataArray


def _unary(ufunc: np.ufunc) -> Callable[[Raster], Raster]:
    return lambda self: Raster(*applied(ufunc, [self._record], None))


def _binary(ufunc: np.ufunc) -> Callable[[Raster, ArrayLike], Raster]:
    return lambda self, other: Raster(*applied(ufunc, [self._record, unwrapped(other)], None))


def _reflected(ufunc: np.ufunc) -> Callable[[Raster, ArrayLike], Raster]:
    return lambda self, other: Raster(*applied(ufunc, [unwrapped(other), self._record], None))


class Raster:
    """An image, a volume or a map, with its spacing, its position and its missing cells.

    `floodplane.open` makes one. Every function takes a Raster, and gives one back where it would
    give an array of the same shape.

    Operators and NumPy's ufuncs give a new Raster on the same grid. They compute in floats, after
    any scale and offset of the file's. A cell that is missing in any operand is missing in the
    result. A slice is a crop that keeps its position.

    Examples
    --------
    >>> import floodplane as fp
    >>> ground = fp.open("examples/heights.csv")
    >>> depth = fp.fill_depressions(ground) - ground
    >>> depth[1:3, 1:3].shape
    (2, 2)
    """

    __slots__ = ("__weakref__", "_record")  # not _data, which numpy.ma would take for the cells
    __array_priority__ = 1000  # so that a masked array leaves an operator to it

    def __init__(self, data: RasterData) -> None:
        self._record = data

    @property
    def values(self) -> np.ma.MaskedArray[Any, DType]:
        """The cells as a read-only masked array, or as a Dask array if the Raster is lazy.

        Any scale and offset of the file's are applied, and missing cells are masked.
        """
        return real.masked_values(self._record)

    @property
    def shape(self) -> Index:
        """The length of each axis, the channels included."""
        return self._record.shape

    @property
    def ndim(self) -> int:
        """The number of axes, the channels included."""
        return len(self._record.shape)

    @property
    def dtype(self) -> DType:
        """The dtype of `values`."""
        return real.masked_values(self._record.shrunk()).dtype

    @property
    def dims(self) -> tuple[str, ...]:
        """A name for each axis."""
        return self._record.dims

    @property
    def spacing(self) -> tuple[float, ...] | None:
        """A cell's side along each axis of space, or None unless all cells have one size."""
        return self._record.spacing

    @property
    def unit(self) -> str | None:
        """The unit of `spacing`, such as "mm" or "m"."""
        return self._record.unit

    @property
    def crs(self) -> CRS | None:
        """A map's coordinate system, as a ``pyproj.CRS``, or None."""
        return None if self._record.place is None else self._record.place.crs

    def index(self, x: float, y: float, z: float | None = None) -> Index:
        """Find the index of the cell at a point in the file's coordinates, to use as a seed."""
        return self._record.index(x, y, z)

    def channel(self, channel: int) -> Raster:
        """Take one channel, counted from 0. An edit of it is saved with the others as they were."""
        return Raster(one_channel(self._record, channel))

    def with_values(self, values: ArrayLike) -> Raster:
        """Make a Raster on the same grid from an array that has one value for each cell.

        The array has no channel axis. Its masked cells are missing in the result.
        """
        if not isinstance(values, Raster):
            return Raster(self._record.with_values(values))
        other = on_grid_of(self._record, values._record, "values")
        return Raster(made_from(self._record.with_values(Raster(other).values), [other]))

    def to_xarray(self) -> DataArray:
        """Convert the Raster into a DataArray with coordinates, and with NaN for missing cells."""
        return as_data_array(real.filled_values(self._record), self._record)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the Raster in the format of the path's extension, whole or not at all."""
        from floodplane._io.saving import save

        save(self._record, path)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: slice | SupportsIndex | tuple[AlongAxis, ...]) -> Raster:
        each = key if isinstance(key, tuple) else (key,)
        if any(part is None or isinstance(part, bool) or np.iterable(part) for part in each):
            raise IndexError("a Raster is cropped by slices; for other indices use raster.values")
        return Raster(crop(self._record, each))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a Raster's cells cannot be had as a plain array without a copy")
        return np.asarray(real.own_values(self._record.loaded()), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: Any) -> Any:
        if any(isinstance(each, Raster) for each in options.get("out", ())):
            raise TypeError("a Raster never changes, so it cannot be an out")
        if method == "__call__" and ufunc.signature is None and options.keys() <= {"dtype"}:
            results = applied(ufunc, list(map(unwrapped, inputs)), options.get("dtype"))
            return Raster(results[0]) if ufunc.nout == 1 else tuple(map(Raster, results))
        # A sum or a maximum lies nowhere, and so is a plain array.
        options = {name: _as_plain(option) for name, option in options.items()}
        return getattr(ufunc, method)(*map(_as_plain, inputs), **options)

    def __bool__(self) -> bool:
        raise ValueError("a Raster is neither true nor false; ask its .values for any() or all()")

    def __repr__(self) -> str:
        data = self._record
        sides = ", ".join(f"{dim}: {n}" for dim, n in zip(self.dims, self.shape, strict=True))
        facts = ["mask" if data.coding.is_mask else str(data.colors or self.dtype.name)]
        if self.spacing:
            facts.append(f"cells of {' x '.join(f'{n:.4g}' for n in self.spacing)} {self.unit}")
        if data.blocks:
            facts.append("lazy")
        return f"<floodplane.Raster ({sides}) {', '.join(facts)}>"

    def _repr_png_(self) -> bytes:
        from floodplane._io.preview import as_png

        return as_png(self._record)

    __neg__, __pos__, __abs__ = _unary(np.negative), _unary(np.positive), _unary(np.absolute)
    __invert__ = _unary(np.invert)
    __lt__, __le__ = _binary(np.less), _binary(np.less_equal)
    __gt__, __ge__ = _binary(np.greater), _binary(np.greater_equal)
    __eq__, __ne__ = _binary(np.equal), _binary(np.not_equal)  # type: ignore[assignment]
    __add__, __radd__ = _binary(np.add), _reflected(np.add)
    __sub__, __rsub__ = _binary(np.subtract), _reflected(np.subtract)
    __mul__, __rmul__ = _binary(np.multiply), _reflected(np.multiply)
    __truediv__, __rtruediv__ = _binary(np.divide), _reflected(np.divide)
    __floordiv__, __rfloordiv__ = _binary(np.floor_divide), _reflected(np.floor_divide)
    __mod__, __rmod__ = _binary(np.remainder), _reflected(np.remainder)
    __pow__, __rpow__ = _binary(np.power), _reflected(np.power)
    __and__, __rand__ = _binary(np.bitwise_and), _reflected(np.bitwise_and)
    __or__, __ror__ = _binary(np.bitwise_or), _reflected(np.bitwise_or)
    __xor__, __rxor__ = _binary(np.bitwise_xor), _reflected(np.bitwise_xor)
    __lshift__, __rshift__ = _binary(np.left_shift), _binary(np.right_shift)


@overload
def unwrapped(value: Raster) -> RasterData: ...
@overload
def unwrapped(value: object) -> object: ...
def unwrapped(value: object) -> object:
    """Return the record behind a Raster. Anything else is returned as it is."""
    return value._record if isinstance(value, Raster) else value


def _as_plain(value: object) -> object:
    return np.asarray(value) if isinstance(value, Raster) else value
