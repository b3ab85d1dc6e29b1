"""Putting a variable and its coordinates into a new HDF5 file, or into a copy of an old one."""

import contextlib
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np

from floodplane._io.contract import Output
from floodplane._io.errors import FormatError, check_room, lose
from floodplane._io.formats import cf
from floodplane._io.formats.hdf5.chunks import write_cells
from floodplane._io.formats.hdf5.copies import Copy, copied
from floodplane._io.formats.hdf5.reading import (
    BARE_DIMENSION,
    NETCDF_MARK,
    Origin,
    Storage,
    opened,
    variables_at,
    variables_in,
)
from floodplane._raster.raster_data import RasterData
from floodplane._types import DType

_USUAL = Storage(compression="gzip", compression_opts=1, shuffle=True)


def write(raster: RasterData, output: Output) -> None:
    base, member = start_of(raster, output, variables_at)
    write_into(base, member, cf.in_order(raster), output.draft, is_netcdf=False)


def start_of(
    raster: RasterData, output: Output, variables_at: Callable[[Path], dict[str, cf.Variable]]
) -> tuple[Path | None, str]:
    """Return the file whose other variables the output is to have, and the variable to write."""
    check_room()  # even to look into a file, which HDF5 does not survive without memory
    exists = output.place.is_file() and output.place.stat().st_size > 0
    if output.member and exists:
        return output.place, output.member
    header = raster.source.header_as(cf.Header)
    base, member = header.rest if header and isinstance(header.rest, Origin) else (None, "")
    if base and not base.is_file():
        lose("other contents, since it has been removed")
        base = None
    if exists:
        kept = variables_at(base) if base else {}
        cf.check_replaced(output.place, variables_at(output.place), kept)
    return (base, member) if output.member in ("", member) else (None, output.member)


def write_into(
    base: Path | None, member: str, raster: RasterData, draft: Path, is_netcdf: bool
) -> None:
    """Write a copy of `base`, if there is one, with a Raster as its variable `member`."""
    variable = cf.variable_of(raster, posixpath.basename(member))
    if base and not h5py.is_hdf5(base):
        raise FormatError("it is not an HDF5 file, so nothing can be added to it; name another")
    # The original stays open, so that no other program begins to change it.
    with (
        opened(base) if base else contextlib.nullcontext() as old,
        copied(base, draft) as (file, copy),
    ):
        group = _group(file, member.split("/")[:-1])
        before = None if old is None else old.get(group.name)
        is_netcdf = is_netcdf or NETCDF_MARK in file.attrs
        if is_netcdf:
            values = variable.values.astype(netcdf_dtype(variable.dtype), copy=False)
            variable = replace(variable, values=values)
        _put(
            copy, group, before, variable, _storage_for(raster), is_netcdf or bool(variable.coords)
        )


def netcdf_dtype(dtype: DType) -> DType:
    return np.dtype({"bool": "u1", "float16": "f4"}.get(dtype.name, dtype.newbyteorder("=")))


def _storage_for(raster: RasterData) -> Storage:
    layout = raster.source.layout_as(cf.Layout)
    if layout is None or not isinstance(storage := layout.storage, Storage):
        return _USUAL
    if storage.chunks is None:
        return storage
    if len(storage.chunks) != raster.data.ndim:
        return _USUAL
    return storage._replace(chunks=tuple(map(min, storage.chunks, raster.shape)))


def _group(group: h5py.Group, names: list[str]) -> h5py.Group:
    """Go down through some groups, and make those that are missing."""
    for name in names:
        link = group.get(name, getlink=True)
        if link is None:
            group.create_group(name, track_order=True)
        elif not isinstance(link, h5py.HardLink):
            raise FormatError(f"its group {name} is a link; name the variable where it lies")
        group = group[name]
        if not isinstance(group, h5py.Group):
            raise FormatError(f"{name} is a variable there, and no group; name another")
    return group


def _put(
    copy: Copy,
    group: h5py.Group,
    before: h5py.Group | None,
    variable: cf.Variable,
    storage: Storage,
    has_scales: bool,
) -> None:
    """Put a variable in a group. `before` is the same group in the file that was copied."""
    name = variable.name
    beside = {} if before is None else variables_in(before, is_deep=False)
    old = None if before is None else before.get(name)
    if isinstance(old, h5py.Group):
        raise FormatError(f"{name} is a group there; name another variable")
    missing = cf.to_add(variable, beside)
    if name in beside and before is not None and old is not None and old.file == before.file:
        if _can_take(beside[name], variable):
            if group[name].chunks:  # they may move, and any other cells are written over
                copy.discard(group[name])
            write_cells(group[name], np.asarray(variable.values))
            _set_attributes(group[name], variable.attrs, beside[name].attrs)
            return
        _release(copy, group, name)
    if group.get(name, getlink=True) is not None:
        del group[name]
    for each in missing:
        _create(group, each, Storage())
    if not has_scales:
        for dim, label in zip(_create(group, variable, storage).dims, variable.dims, strict=True):
            dim.label = label
        return
    variable = variable.with_names(name)
    _create(group, variable, storage, _growing(before, variable))
    for each in (*missing, variable):
        for dim, label, length in zip(group[each.name].dims, each.dims, each.shape, strict=True):
            if label != each.name:
                dim.attach_scale(_scale(group, label, length))


def _can_take(old: cf.Variable, new: cf.Variable) -> bool:
    """Whether the cells can be written over, so that all links and references to them hold."""
    dataset = old.values
    is_exact = dataset.compression in (None, "gzip", "lzf") and dataset.scaleoffset is None
    is_alike = (old.shape, old.dtype.name) == (new.shape, new.dtype.name)
    if not (is_exact and is_alike) or dataset.is_virtual or dataset.external:
        return False
    has_dims = all(dim in ("", own) for dim, own in zip(old.dims, new.dims, strict=True))
    needed = new.coords.keys() - {each.bounds for each in new.coords.values()}
    return has_dims and needed <= {*old.references, *old.coords}


def _release(copy: Copy, group: h5py.Group, name: str) -> None:
    """Clear away a dataset that is about to be deleted, unless it lives on under another name."""
    dataset = group[name]
    is_own = isinstance(group.get(name, getlink=True), h5py.HardLink)
    if is_own and h5py.h5o.get_info(dataset.id).rc == 1:
        copy.discard(dataset)
        for dim in dataset.dims:
            for scale in dim.values():
                dim.detach_scale(scale)


def _growing(group: h5py.Group | None, variable: cf.Variable) -> list[int | None] | None:
    """Return a variable's greatest shape, if any of its dimensions is unlimited in a group."""
    if group is None:
        return None
    most = [
        None if getattr(group.get(dim), "maxshape", ()) == (None,) else length
        for dim, length in zip(variable.dims, variable.shape, strict=True)
    ]
    return most if None in most else None


def _create(
    group: h5py.Group, variable: cf.Variable, storage: Storage, most: list[int | None] | None = None
) -> h5py.Dataset:
    values, fill = np.asarray(variable.values), variable.attrs.get("_FillValue")
    if values.dtype.kind in "OTU":
        values, fill = values.astype(h5py.string_dtype()), None
    options = storage._asdict() | {"fillvalue": fill, "maxshape": most and tuple(most)}
    dataset = group.create_dataset(
        variable.name, values.shape, values.dtype, track_order=True, **options
    )
    write_cells(dataset, values)
    _set_attributes(dataset, variable.attrs, {})
    return dataset


def _set_attributes(
    dataset: h5py.Dataset, attrs: Mapping[str, Any], old: Mapping[str, Any]
) -> None:
    for key in old.keys() - attrs.keys():
        del dataset.attrs[key]
    for key, value in attrs.items():
        if key in old and str(np.ravel(old[key]).tolist()) == str(np.ravel(value).tolist()):
            continue
        if isinstance(value, str):  # of fixed length, it is what NetCDF calls text
            value = np.bytes_(value.encode(errors="surrogateescape"))
        elif (array := np.asarray(value)).dtype.kind in "OU":
            value = array.astype(str).astype(h5py.string_dtype())
        dataset.attrs[key] = np.array(value, dataset.dtype) if key == "_FillValue" else value


def _scale(group: h5py.Group, name: str, length: int) -> h5py.Dataset:
    """Return the dimension scale of some name, which is made if it is missing."""
    if isinstance(group.get(name, getlink=True), h5py.ExternalLink):
        raise FormatError(f"its {name} lies in another file; write it elsewhere")
    is_bare = name not in group
    scale = group.create_dataset(name, (length,), "f4") if is_bare else group[name]
    if getattr(scale, "maxshape", ()) != (None,) and getattr(scale, "shape", ()) != (length,):
        raise FormatError(f"the variables there have another {name}; write it elsewhere")
    if not scale.is_scale:
        scale.make_scale(f"{BARE_DIMENSION}{length:10}" if is_bare else name)
    return scale
