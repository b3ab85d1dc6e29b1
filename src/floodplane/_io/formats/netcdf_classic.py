"""NetCDF's classic formats, in which a header is followed by each variable's plain numbers."""

import contextlib
import ctypes
import math
import mmap
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from floodplane._io import narrow_names
from floodplane._io.errors import CUT_OFF, FormatError, check_utf8
from floodplane._io.formats import cf
from floodplane._io.formats.netcdf_variables import variables_in
from floodplane._raster.cf_coordinates import scalar

# The dtypes that only the last of these formats has, and what the others hold them in.
_WIDER = {"uint8": "i2", "uint16": "i4", "uint32": "f8", "int64": "f8", "uint64": "f8"}
# The library reads a header in blocks of this many bytes, and so reads beyond a short file's end.
_BLOCK = 4096


def is_classic(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(3) == b"CDF"


@contextlib.contextmanager
def opened(path: Path) -> Iterator[netCDF4.Dataset]:
    """Open a file for reading, unless it lacks its end."""
    try:
        file = netCDF4.Dataset(narrow_names.of_existing(path))
    except OSError as error:  # `is_classic` could read it, so its contents are at fault
        raise FormatError("its header is cut off or damaged; copy or download it again") from error
    with file:
        _check_is_whole(path, file)
        yield file


def _check_is_whole(path: Path, file: netCDF4.Dataset) -> None:
    """The library reads zeros beyond the end of a file, but fails beyond the end of memory."""
    with _mapped(path) as contents:
        if _opens(contents):
            found = _last_cells_in(contents)
        elif file.variables:  # the header is whole, and little follows it
            found = _last_cells_in(bytes(contents) + b"\xff" * (len(contents) + _BLOCK))
        else:
            found = None
    if found != _last_cells(file):
        raise FormatError(CUT_OFF)


@contextlib.contextmanager
def _mapped(path: Path) -> Iterator[memoryview]:
    """Map a file into memory for the length of a block, even if something keeps the view.

    The library keeps for ever what it fails to open, and Windows cannot replace a mapped file.
    """
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        address = np.frombuffer(mapped, np.uint8).ctypes.data
        yield memoryview((ctypes.c_char * len(mapped)).from_address(address))


def _opens(contents: memoryview) -> bool:
    try:
        netCDF4.Dataset("memory", memory=contents).close()
    except OSError:
        return False
    return True


def _last_cells_in(contents: memoryview | bytes) -> list[bytes] | None:
    try:
        with netCDF4.Dataset("memory", memory=contents) as file:
            return _last_cells(file)
    except (OSError, RuntimeError):
        return None


def _last_cells(file: netCDF4.Dataset) -> list[bytes]:
    variables = (each for each in variables_in(file).values() if all(each.shape))
    return [each.values[(-1,) * len(each.shape)].tobytes() for each in variables]


def write(base: Path, variable: cf.Variable, draft: Path) -> None:
    """Write a copy of a file, with a variable added or put in place of the one of its name."""
    check_utf8(draft)
    try:
        with opened(base) as old:
            beside = variables_in(old)
            new = [_storable(each, old) for each in (*cf.to_add(variable, beside), variable)]
            _check_space(
                draft, base.stat().st_size + _BLOCK * len(beside) + sum(map(_most_bytes, new))
            )
            if variable.name in beside:
                _rewrite(old, beside | {each.name: each for each in new}, draft)
                return
        shutil.copyfile(base, draft)
        with netCDF4.Dataset(narrow_names.of_existing(draft), "a") as file:
            file.set_fill_off()
            _put(file, new)
    except RuntimeError as error:
        raise FormatError(f"classic NetCDF cannot take it ({error}); write a new file") from error


def _storable(variable: cf.Variable, file: netCDF4.Dataset) -> cf.Variable:
    """Give a variable and its attributes dtypes that a file has."""
    if "grid_mapping_name" in variable.attrs:  # its value means nothing, and may be a letter
        variable = scalar(variable.name, variable.attrs)
    if variable.dtype.kind in "OTU":  # labels along an axis
        raise FormatError(
            f"classic NetCDF cannot hold the text of {variable.name}; write a new file"
        )
    if file.data_model == "NETCDF3_64BIT_DATA":
        return variable
    attrs = dict(variable.attrs)
    for key, value in attrs.items():
        if isinstance(value, np.ndarray | np.generic):
            attrs[key] = value.astype(_WIDER.get(value.dtype.name, value.dtype))
    values = np.asarray(variable.values, _WIDER.get(variable.dtype.name))
    return replace(variable, values=values, attrs=attrs)


def _most_bytes(variable: cf.Variable) -> int:
    """Bound what a variable adds to a file, with its part of the header and its padding."""
    records = variable.shape[0] if variable.shape else 1
    cells = math.prod(variable.shape) * variable.dtype.itemsize + 4 * records
    return cells + len(str(variable.attrs)) + _BLOCK


def _check_space(draft: Path, size: int) -> None:
    """Fail now if the disk is too full, since the library can crash on closing a file then."""
    block = bytes(1 << 20)
    with draft.open("wb") as file:
        for start in range(0, size, len(block)):
            file.write(block[: size - start])
    draft.unlink()


def _rewrite(old: netCDF4.Dataset, variables: dict[str, cf.Variable], draft: Path) -> None:
    """Copy the variables one by one, since none can be taken out of a classic file."""
    with (
        narrow_names.of_draft(draft) as narrow,
        netCDF4.Dataset(narrow, "w", format=old.data_model) as file,
    ):
        file.set_fill_off()
        file.setncatts({key: old.getncattr(key) for key in old.ncattrs()})
        for name, dim in old.dimensions.items():
            file.createDimension(name, None if dim.isunlimited() else len(dim))
        # All the cells are moved each time the header outgrows its room, so that is made first.
        room = sum(len(str((each.dims, each.attrs))) + 100 for each in variables.values())
        file.setncattr("_room", " " * room)
        file.delncattr("_room")
        _put(file, list(variables.values()))


def _put(file: netCDF4.Dataset, variables: list[cf.Variable]) -> None:
    made = [_defined(file, each) for each in variables]
    for target, each in zip(made, variables, strict=True):
        target.set_auto_maskandscale(False)
        target.set_auto_chartostring(False)
        target[...] = np.asarray(each.values)


def _defined(file: netCDF4.Dataset, variable: cf.Variable) -> "netCDF4.Variable[Any]":
    for name, length in zip(variable.dims, variable.shape, strict=True):
        if name not in file.dimensions:
            file.createDimension(name, length)
    attrs = dict(variable.attrs)
    fill = attrs.pop("_FillValue", None)
    target = file.createVariable(variable.name, variable.dtype, variable.dims, fill_value=fill)
    target.setncatts(attrs)
    return target
