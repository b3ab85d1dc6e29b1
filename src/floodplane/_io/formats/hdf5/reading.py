"""Finding the variables in an HDF5 file, and reading one with its coordinates."""

import contextlib
import errno
import json
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import h5py  # type: ignore[import-untyped]
import numpy as np

from floodplane._io.contract import Reading
from floodplane._io.errors import CUT_OFF, FormatError, check_room, check_size
from floodplane._io.formats import cf
from floodplane._io.formats.hdf5.chunks import filters_of, read_cells
from floodplane._raster.raster_data import RasterData
from floodplane._types import Index

BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable."
NETCDF_MARK = "_NCProperties"
_OF_STRUCTURE = ("DIMENSION_L", "REFERENCE_LIST", "_Netcdf4", "_nc3_strict")
_OF_SCALES = (*_OF_STRUCTURE, "CLASS", "NAME")

# The scales that have been met. HDF5 searches the whole file for the name of each.
_Scales = dict[h5py.Dataset, tuple[str, cf.Variable | None]]


class Storage(NamedTuple):
    """How a dataset is stored, in the words of h5py's `create_dataset`."""

    chunks: Index | None = None
    compression: str | None = None
    compression_opts: int | None = None
    shuffle: bool | None = None


class Origin(NamedTuple):
    """The file and the variable that an edit came from. It keeps all else in that file."""

    file: Path
    member: str


def opened(path: Path) -> h5py.File:
    """Open a file for reading."""
    check_room()
    try:
        return h5py.File(path)
    except BlockingIOError as error:
        cause = "another program has it open for writing; try again when that has closed it"
        raise OSError(errno.EAGAIN, cause) from error


def is_plain(path: Path) -> bool:
    """Whether a file is HDF5 that NetCDF did not write."""
    if not h5py.is_hdf5(path):
        return False
    with opened(path) as file:
        return NETCDF_MARK not in file.attrs


def read(path: Path, reading: Reading) -> RasterData:
    with opened(path) as file:
        variables = variables_in(file)
        if isinstance(linked := file.get(reading.member or "/"), h5py.Dataset):
            variables[reading.member] = _variable(linked, reading.member, {})
        member = cf.chosen(variables, reading.member)
        names = [member, *cf.coordinate_paths(variables, member)]
        datasets = [file[name] for name in names] + [dim[0] for dim in file[member].dims if dim]
        parts = [part for each in datasets for part in files_of(each, path, reading)]
        try:
            return loaded(path, variables, member, reading, storage_of(file[member]), parts)
        except OSError:
            _check_filters(file[member])
            raise


def _check_filters(dataset: h5py.Dataset) -> None:
    """Refuse a dataset that needs a plugin, which would otherwise pass for damaged."""
    for number in filters_of(dataset):
        if not h5py.h5z.filter_avail(number):
            raise FormatError(
                f"its cells are compressed by the filter {number}, which HDF5 lacks "
                "here; pip install hdf5plugin, and set HDF5_PLUGIN_PATH to its PLUGIN_PATH"
            )


def loaded(
    path: Path,
    variables: Mapping[str, cf.Variable],
    member: str,
    reading: Reading,
    storage: Storage | None,
    parts: list[Path],
) -> RasterData:
    """Read the cells and the coordinates of one of a file's variables."""
    variable = variables[member]
    named = (variables[name] for name in cf.coordinate_paths(variables, member))
    coords = variable.coords | {each.name: each for each in named}
    for each in (variable, *coords.values()):
        check_size(each.shape or (1,), each.dtype.itemsize, reading.max_bytes)
    coords = {name: replace(each, values=_text(each.values[...])) for name, each in coords.items()}
    raster = cf.as_raster(
        replace(variable, coords=coords), storage, Origin(path.resolve(), member), parts
    )
    stored = variable.values
    cells = read_cells(stored) if isinstance(stored, h5py.Dataset) else np.asarray(stored)
    return replace(raster, data=cells.view(raster.data.dtype))


def files_of(dataset: h5py.Dataset, path: Path, reading: Reading) -> Iterator[Path]:
    """Yield the other files that hold a dataset. HDF5 reads zeros where one is short or missing."""
    home = Path(dataset.file.filename)
    raw = [Path(name) for name, _, _ in dataset.external or ()]
    sources = dataset.virtual_sources() if dataset.is_virtual else ()
    linked = [home if each.file_name == "." else home.parent / each.file_name for each in sources]
    for file in (home, *raw, *linked):
        reading.check_link(path, file)
        if not file.samefile(path):
            yield file
    if raw and sum(file.stat().st_size for file in raw) < dataset.nbytes:
        raise FormatError(CUT_OFF)
    for file, source in zip(linked, sources, strict=True):
        with opened(file) as other:
            yield from files_of(other[source.dset_name], path, reading)


def variables_at(path: Path) -> dict[str, cf.Variable]:
    if not h5py.is_hdf5(path):
        return {}
    with opened(path) as file:
        return variables_in(file)


def variables_in(group: h5py.Group, is_deep: bool = True) -> dict[str, cf.Variable]:
    """Return a group's variables by their paths, with or without those of the groups in it."""
    names: list[str] = []
    if is_deep:
        group.visit_links(names.append)
    else:
        names.extend(group)
    found = {name: each for name in names if isinstance(each := group.get(name), h5py.Dataset)}
    scales: _Scales = {}
    return {
        name: _variable(each, name, scales) for name, each in found.items() if not _is_bare(each)
    }


def _is_bare(dataset: h5py.Dataset) -> bool:
    """Whether a dataset holds nothing, as one that only stands for a dimension does."""
    return dataset.shape is None or BARE_DIMENSION in str(dataset.attrs.get("NAME"))


def _variable(dataset: h5py.Dataset, path: str, scales: _Scales) -> cf.Variable:
    name, hidden = posixpath.basename(path), _OF_SCALES if dataset.is_scale else _OF_STRUCTURE
    attrs = {k: _text(value) for k, value in dataset.attrs.items() if not k.startswith(hidden)}
    if dataset.is_scale and dataset.ndim == 1:
        return cf.Variable(name, (name,), dataset, attrs)
    dims, coords = [], {}
    for axis, (dim, tag) in enumerate(
        zip(dataset.dims, _axis_tags(attrs, dataset.ndim), strict=True)
    ):
        label = dim.label or tag
        if not dim:
            dims.append(label)
            continue
        if (scale := dim[0]) not in scales:
            scales[scale] = _scale(scale)
        dim_name, coordinate = scales[scale]
        dims.append(dim_name)
        if coordinate and coordinate.shape == (dataset.shape[axis],):
            told = {"axis": label.upper()} if label in ("x", "y", "z", "t") else {}
            coords[dim_name] = replace(coordinate, attrs=told | coordinate.attrs)
    return cf.Variable(name, tuple(dims), dataset, attrs, coords)


def _axis_tags(attrs: Mapping[str, Any], ndim: int) -> list[str]:
    """Return the names that ilastik gives a dataset's axes, with "" where it gives none."""
    with contextlib.suppress(LookupError, TypeError, ValueError):
        if len(axes := json.loads(attrs["axistags"])["axes"]) == ndim:
            return [str(axis["key"]) for axis in axes]
    return [""] * ndim


def _scale(scale: h5py.Dataset) -> tuple[str, cf.Variable | None]:
    """Return the name of a scale's dimension, and its coordinate if it holds one."""
    path = scale.name or ""
    has_values = scale.ndim == 1 and not _is_bare(scale)
    return posixpath.basename(path), _variable(scale, path, {}) if has_values else None


def _text(value: Any) -> Any:
    """Decode any bytes in an attribute or a coordinate."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, str | h5py.Empty):
        return value if isinstance(value, str) else ""
    value = np.asarray(value)
    return np.vectorize(_text, [str])(value) if value.dtype.kind in "OS" else value


def storage_of(dataset: h5py.Dataset) -> Storage:
    if dataset.compression not in ("gzip", "lzf"):  # any other filter may be missing, or lossy
        return Storage(dataset.chunks)
    return Storage(dataset.chunks, dataset.compression, dataset.compression_opts, dataset.shuffle)
