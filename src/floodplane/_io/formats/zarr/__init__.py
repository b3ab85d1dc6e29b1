"""Zarr v2 and v3 folders, whole or a block at a time. A new store keeps the old one's layout."""

import contextlib
import errno
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from floodplane._io.errors import FormatError, check_size, note
from floodplane._io.formats.zarr.ome import Image, image_of
from floodplane._io.formats.zarr.replacing import check_apart as check_apart
from floodplane._io.formats.zarr.replacing import check_writable as check_writable
from floodplane._io.formats.zarr.replacing import replacing as replacing
from floodplane._io.raster import Raster
from floodplane._io.registry import ZARR
from floodplane._types import Array, Box

_zarr: Any = zarr  # its annotations are narrower than what it takes

# Any other codec might not give back the very cells that it was given.
_LOSSLESS = {
    *("bytes", "transpose", "shuffle", "packbits", "pcodec"),
    *("blosc", "bz2", "gzip", "lz4", "lzma", "zlib", "zstd"),
    *("adler32", "crc32", "crc32c", "fletcher32", "jenkins_lookup3"),
}

# What these say of the input's numbers is not true of a mask's.
_OF_VALUES = {"_FillValue", "missing_value", "scale_factor", "add_offset", "units", "valid_range"}
_OF_VALUES |= {"valid_min", "valid_max"}

_NAMES = "_ARRAY_DIMENSIONS"  # where xarray keeps dimension names in Zarr v2
_NOT_SHARED = "is missing; every worker must see it under the same path"


@dataclass(frozen=True)
class Store:
    """An array that is open for reading."""

    folder: Path
    array: Any
    image: Image | None

    @property
    def names(self) -> list[Any] | None:
        names = getattr(self.array.metadata, "dimension_names", None)
        names = names or self.array.attrs.get(_NAMES)
        fits = isinstance(names, list | tuple) and len(names) == self.array.ndim
        return list(names or ()) if fits else None

    @property
    def chunks(self) -> tuple[int, ...]:
        return tuple(self.array.shards or self.array.chunks)

    def read(self, box: Box) -> tuple[Array, None]:
        # Zarr takes a chunk that it cannot find for an empty one.
        if not ZARR.is_folder(self.folder):
            raise FormatError(f"the folder {self.folder} {_NOT_SHARED}")
        try:
            return np.asarray(self.array[box]), None
        except MemoryError:
            raise
        except Exception as error:  # on damaged chunks, codecs raise just about anything
            corner = ",".join(str(span.start or 0) for span in box)
            raise FormatError(f"a chunk from cell {corner} on cannot be read ({error})") from error


@dataclass(frozen=True)
class Target:
    """An array that is open for writing."""

    folder: Path
    array: Any
    kept_axis: int | None
    """A channel axis that the cells have lost and the array still has, with length 1."""

    def write(self, box: Box, data: Array) -> None:
        if not self.folder.is_dir():
            raise FileNotFoundError(errno.ENOENT, f"the folder {self.folder} {_NOT_SHARED}")
        if (axis := self.kept_axis) is not None:
            box, data = (*box[:axis], slice(None), *box[axis:]), np.expand_dims(data, axis)
        self.array[box] = data


def describe(path: Path) -> Raster:
    """All that the metadata says. The cells are a stand-in of the right shape and dtype."""
    store = _open(path.resolve())
    array, image = store.array, store.image
    if array.dtype.kind not in "biuf":
        raise FormatError(f"its cells are {array.dtype}, and only real numbers can be filled")
    check_size(array.shape, 0, 0)
    if "pickle" in map(_codec_name, (*array.filters, *array.compressors)):
        raise FormatError("its chunks are pickled, which could run code; store plain numbers")
    if {"scale_factor", "add_offset"} & set(array.attrs):
        note("its scale_factor and add_offset are not applied: numbers are as they are stored")

    roles = image.roles if image else [str(name).lower() for name in store.names or ()]
    long = [axis for axis, length in enumerate(array.shape) if length > 1]
    channels = [axis for axis in long if roles and roles[axis] in ("c", "channel")]
    channel_axis = channels[0] if len(channels) == 1 and len(long) > 1 else None
    separate = tuple(
        axis
        for axis, role in enumerate(roles)
        if axis != channel_axis
        and (role in ("t", "time", "c", "channel") or (image and axis not in long))
    )
    space = [axis for axis in range(array.ndim) if axis not in (*separate, channel_axis)]
    return Raster(
        np.broadcast_to(np.zeros((), array.dtype), array.shape),
        channel_axis,
        blocks=store,
        native=store,
        extras=("OME-Zarr metadata",) if image else ("attributes",) * bool(array.attrs),
        separate_axes=separate if space else (),
        scale=image.scale(space) if image else None,
    )


def read(path: Path, max_bytes: int) -> Raster:
    raster = describe(path)
    size = check_size(raster.data.shape, raster.data.itemsize, max_bytes)
    assert isinstance(raster.native, Store)
    note(f"the whole store was loaded ({size:,} bytes), since this job cannot go chunk by chunk")
    data, missing = raster.native.read((slice(None),) * raster.data.ndim)
    return replace(raster, data=data, missing=missing, blocks=None)


def write(raster: Raster, path: Path) -> None:
    with creating(raster, path) as target:
        target.write((slice(None),) * raster.data.ndim, raster.data)


@contextlib.contextmanager
def creating(raster: Raster, path: Path) -> Iterator[Target]:
    """An array for a raster's cells. It has no metadata, so nothing opens it, until the end."""
    path = path.resolve()
    source = raster.native if isinstance(raster.native, Store) else None
    if source and source.array.shape != raster.data.shape and not _lost_axes(source, raster):
        note("the output has other channels, so the input's chunks and attributes are not kept")
        source = None
    image = source.image if source else None
    folder = path / image.path if image else path
    options = _layout(source, raster) if source else _first_layout(raster)
    array = _zarr.create_array(folder, dtype=raster.data.dtype, **options)
    marks = {
        file: file.read_bytes() for name in ZARR.folder_marks if (file := folder / name).exists()
    }
    for file in marks:
        file.unlink()
    lost = source and image and array.ndim > raster.data.ndim and _lost_axes(source, raster)
    yield Target(folder, array, lost[0] if lost else None)
    for file, content in marks.items():
        file.write_bytes(content)
    if image:
        version = array.metadata.zarr_format
        for parent in Path(image.path).parents[:-1]:
            _zarr.create_group(path / parent, zarr_format=version)
        attributes = image.attributes_alone(raster.is_derived)
        _zarr.create_group(path, zarr_format=version, attributes=attributes)


def _node(folder: Path) -> Any:
    return _zarr.open(folder, mode="r", use_consolidated=False) if ZARR.is_folder(folder) else None


def _open(folder: Path) -> Store:
    node = _node(folder)
    if node is None:
        raise FormatError("it is not a Zarr folder: it has no zarr.json, .zarray or .zgroup")
    if isinstance(node, zarr.Array):
        parent = _node(folder.parent)
        image = None if parent is None else image_of(folder.parent, dict(parent.attrs), folder.name)
    elif image := image_of(folder, dict(node.attrs), None):
        folder /= image.path
        if not isinstance(node := _node(folder), zarr.Array):
            raise FormatError(f"its full-resolution level, {image.path}, is missing")
    else:
        members = sorted(child.name for child in folder.iterdir() if ZARR.is_folder(child))
        raise FormatError(
            "it is a group; add the name of one of its members to the path: "
            + (", ".join(members[:20]) or "it has none")
        )
    if image and len(image.roles) != node.ndim:
        note(f"its OME metadata is left aside: it has {len(image.roles)} axes, not {node.ndim}")
        image = None
    return Store(folder, node, image)


def _first_layout(raster: Raster) -> dict[str, Any]:
    """Chunks of about two million cells, for cells that come from another format."""
    shape = raster.data.shape
    side = 2 ** (21 // max(1, sum(length > 4 for length in shape)))
    names: list[str | None] = [None] * len(shape)
    for axis, name in ((raster.channel_axis, "c"), *((a, "t") for a in raster.separate_axes[:1])):
        if axis is not None:
            names[axis] = name
    return {
        "shape": shape,
        "chunks": tuple(min(length, side) for length in shape),
        "dimension_names": names if any(names) else None,
    }


def _lost_axes(source: Store, raster: Raster) -> list[int]:
    """Which axis of the input may be the channels that a mask no longer has."""
    shape, roles = source.array.shape, source.image.roles if source.image else source.names or ()
    axes = [a for a in range(len(shape)) if (*shape[:a], *shape[a + 1 :]) == raster.data.shape]
    return [a for a in axes if roles and roles[a] in ("c", "channel")] or axes


def _layout(source: Store, raster: Raster) -> dict[str, Any]:
    array, metadata = source.array, source.array.metadata
    lost = _lost_axes(source, raster)

    def per_axis(items: Any) -> Any:
        if items is None or not lost:
            return items
        # An OME image keeps the axis, since all of its metadata counts on it.
        return (*items[: lost[0]], *[1] * bool(source.image), *items[lost[0] + 1 :])

    names = source.names if source.image else None if len(lost) > 1 else per_axis(source.names)
    attributes = dict(array.attrs)
    if raster.is_derived:
        attributes = {key: value for key, value in attributes.items() if key not in _OF_VALUES}
    if attributes.pop(_NAMES, None) and names:
        attributes[_NAMES] = list(names)
    fill_value = 0 if raster.is_derived else metadata.fill_value
    options = {
        "shape": per_axis(array.shape),
        "chunks": per_axis(array.chunks),
        "shards": per_axis(array.shards),
        "filters": () if raster.is_derived else _exact(array.filters),
        "compressors": _exact(array.compressors) or None,
        "fill_value": fill_value,
        "attributes": attributes,
        "zarr_format": metadata.zarr_format,
        "config": {"write_empty_chunks": fill_value is None},
    }
    if metadata.zarr_format == 2:
        encoding = {"name": "v2", "separator": metadata.dimension_separator}
        return options | {"order": metadata.order, "chunk_key_encoding": encoding}
    keeps_serializer = not raster.is_derived and _exact([array.serializer])
    return options | {
        "serializer": array.serializer if keeps_serializer else "auto",
        "chunk_key_encoding": metadata.chunk_key_encoding,
        "dimension_names": names if metadata.dimension_names else None,
    }


def _exact(codecs: Any) -> list[Any]:
    kept = []
    for codec in codecs:
        if _codec_name(codec) in _LOSSLESS or _is_whole_delta(codec):
            kept.append(codec)
        else:
            note(f"the codec {_codec_name(codec)} is left out, since it might change cells")
    return kept


def _settings(codec: Any) -> dict[str, Any]:
    if hasattr(codec, "get_config"):
        return dict(codec.get_config())
    described = codec.to_dict()
    return {**described.get("configuration", {}), "id": described["name"]}


def _codec_name(codec: Any) -> str:
    return str(_settings(codec)["id"]).removeprefix("numcodecs.")


def _is_whole_delta(codec: Any) -> bool:
    """Differences of integers wrap round, and so lose nothing unless they are made narrower."""
    if _codec_name(codec) != "delta":
        return False
    settings = _settings(codec)
    dtype = np.dtype(settings["dtype"])
    return dtype.kind in "iu" and np.dtype(settings.get("astype") or dtype) == dtype
