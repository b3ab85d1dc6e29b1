"""NetCDF, read undecoded through netCDF4. Version 4 is HDF5, and is written as that."""

import os
import posixpath
from dataclasses import replace
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import netCDF4
import numpy as np
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK as LOCK

from floodplane._io import narrow_names
from floodplane._io.contract import Output, Reading
from floodplane._io.errors import FormatError
from floodplane._io.formats import cf, hdf5, netcdf_classic
from floodplane._io.formats.hdf5.reading import Storage
from floodplane._io.formats.netcdf_variables import variables_in
from floodplane._raster.missing import with_free_marker
from floodplane._raster.raster_data import RasterData

# The library is not safe in threads, so it is used under the lock that xarray takes for it. A fork
# waits for that lock, or the child would find it held by a thread that it does not have.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release
    )


def read(path: Path, reading: Reading) -> RasterData:
    path = path.absolute()  # so that it is never taken for an address
    is_classic = netcdf_classic.is_classic(path)
    name = narrow_names.of_existing(path)
    try:
        with LOCK, netcdf_classic.opened(path) if is_classic else netCDF4.Dataset(name) as file:
            variables = variables_in(file)
            member = cf.chosen(variables, reading.member)
            names = [member, *cf.coordinate_paths(variables, member)]
            storage, parts = (None, []) if is_classic else _as_stored(path, names, reading)
            raster = hdf5.loaded(path, variables, member, reading, storage, parts)
    except RuntimeError as error:
        raise FormatError(f"it is damaged ({error})") from error
    if variables[member].attrs.keys() & {"_FillValue", "_Unsigned"}:
        return raster
    if (fill := _default_fill_in(raster)) is None:
        return raster
    nodata = tuple(dict.fromkeys([*(raster.coding.nodata or ()), fill]))
    return replace(raster, coding=replace(raster.coding, nodata=nodata))


def _as_stored(path: Path, names: list[str], reading: Reading) -> tuple[Storage, list[Path]]:
    """Find how HDF5 stores the first of some variables, and in what other files they all lie."""
    with h5py.File(path) as file:
        # A variable that only shares its name with a dimension is stored under another.
        found = [file.get("/_nc4_non_coord_".join(posixpath.split(n)), file[n]) for n in names]
        parts = [part for each in found for part in hdf5.files_of(each, path, reading)]
        return hdf5.storage_of(found[0]), parts


def _default_fill_in(raster: RasterData) -> float | None:
    """Return the number that NetCDF leaves in unwritten cells, if any cell holds it.

    Bytes have none, since they have no number to spare.
    """
    dtype = raster.data.dtype
    fill = netCDF4.default_fillvals.get(dtype.str[1:]) if dtype.itemsize > 1 else None
    return fill if isinstance(fill, int | float) and (raster.data == fill).any() else None


def write(raster: RasterData, output: Output) -> None:
    if raster.coding.marker is None and _default_fill_in(raster) is not None:
        raster = with_free_marker(raster)  # or else readers would take those cells for missing
    with LOCK:
        base, member = hdf5.start_of(raster, output, _variables_at)
        raster = cf.in_order(raster)
        if not (base and netcdf_classic.is_classic(base)):
            hdf5.write_into(base, member, raster, output.draft, is_netcdf=True)
        elif "/" in member:
            raise FormatError("classic NetCDF has no groups; name a variable alone")
        else:
            variable = cf.variable_of(raster, member).with_names(member)
            values = np.asarray(variable.values, hdf5.netcdf_dtype(variable.dtype))
            netcdf_classic.write(base, replace(variable, values=values), output.draft)


def _variables_at(path: Path) -> dict[str, cf.Variable]:
    if not netcdf_classic.is_classic(path):
        return hdf5.variables_at(path)
    with netCDF4.Dataset(narrow_names.of_existing(path)) as file:
        return variables_in(file)
