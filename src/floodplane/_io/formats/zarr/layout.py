"""How a new array is chunked, named and encoded: like the input's, as far as that stays true."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from floodplane._errors import note
from floodplane._io.formats.zarr import cf, codecs
from floodplane._raster.raster import Raster
from floodplane._types import Index


class Axis(NamedTuple):
    length: int = 1
    chunk: int = 1
    shard: int = 1
    name: str | None = None


def axes_of(array: Any, lost: Sequence[int] = ()) -> list[Axis]:
    """Less one axis, if any is lost. If it could be any of several, the rest lose their names."""
    names = cf.names_of(array) or [None] * array.ndim
    axes = enumerate(map(Axis, array.shape, array.chunks, array.shards or array.chunks, names))
    return [Axis(axis.length) if a in lost else axis for a, axis in axes if a not in lost[:1]]


def first_axes(raster: Raster) -> list[Axis]:
    """Chunks of about two million cells, for cells that come from another format."""
    shape = raster.data.shape
    side = 2 ** (21 // max(1, sum(length > 4 for length in shape)))
    names = dict.fromkeys(raster.separate_axes[:1], "t")
    if raster.channel_axis is not None:
        names[raster.channel_axis % len(shape)] = "c"
    return [Axis(n, min(n, side), min(n, side), names.get(axis)) for axis, n in enumerate(shape)]


def added_axes(shape: Index, whole: Index) -> Index | None:
    """Where axes of length 1 turn one shape into another, if they can."""
    rest, added = list(shape), []
    for axis, length in enumerate(whole):
        if rest[:1] == [length]:
            del rest[0]
        elif length == 1:
            added.append(axis)
        else:
            return None
    return None if rest else tuple(added)


def options(raster: Raster, axes: list[Axis], like: Any, version: int) -> dict[str, Any]:
    """What Zarr needs to create an array for a raster, like another if there is one."""
    shape, chunks, shards, names = zip(*axes, strict=True)
    is_named = any(names)
    found = _values(raster, like, version, is_named) | _encoding(raster, like, version)
    found |= {"shape": shape, "chunks": chunks, "dtype": raster.data.dtype, "zarr_format": version}
    # Without a fill value, other programs may read anything where a chunk is left out.
    found["config"] = {"write_empty_chunks": found["fill_value"] is None}
    # Some v3 arrays name their dimensions in the older way, too or instead.
    as_in_v2 = like is not None and like.metadata.zarr_format == 3 and cf.NAMES in like.attrs
    if version == 3:
        found["shards"] = shards if shards != chunks or (like and like.shards) else None
        if is_named and (not as_in_v2 or like.metadata.dimension_names):
            found["dimension_names"] = names
    if is_named and (version == 2 or as_in_v2):
        found["attributes"][cf.NAMES] = list(names)
    return found


def _values(raster: Raster, like: Any, version: int, is_named: bool) -> dict[str, Any]:
    """The fill value and the attributes."""
    dtype, missing, attributes = raster.data.dtype, None, {}
    if like is not None:
        declared, missing = cf.missing_value(like), raster.nodata
        if missing is None and not raster.is_derived:
            missing = declared
        is_same = _has_same_values(raster, like) and like.metadata.zarr_format == version
        is_same &= missing is declared or missing == declared
        is_same &= version == 3 or is_named == bool(cf.names_of(like))
        attributes = cf.still_true(like, not raster.is_derived, is_same)
        if is_same:
            return {"fill_value": like.metadata.fill_value, "attributes": attributes}
    if missing is None:
        # In v2, xarray takes any fill value for missing. It opens only arrays that have names.
        return {"fill_value": None if version == 2 and is_named else 0, "attributes": attributes}
    if version == 3:
        attributes |= cf.declaring(missing, dtype)
    return {"fill_value": dtype.type(missing), "attributes": attributes}


def _encoding(raster: Raster, like: Any, version: int) -> dict[str, Any]:
    if like is None:
        return {}
    metadata = like.metadata
    if metadata.zarr_format != version:
        note(f"the output is Zarr v{version}, as its group is, with that version's usual codecs")
        return {}
    keep = codecs.for_same_values if _has_same_values(raster, like) else codecs.for_other_values
    if version == 3:
        return keep(like) | {"chunk_key_encoding": metadata.chunk_key_encoding}
    encoding = {"name": "v2", "separator": metadata.dimension_separator}
    return keep(like) | {"order": metadata.order, "chunk_key_encoding": encoding}


def _has_same_values(raster: Raster, like: Any) -> bool:
    return not raster.is_derived and raster.data.dtype == like.dtype
