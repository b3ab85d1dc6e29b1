"""Opening the arrays and the groups in a folder, and cutting an array into blocks."""

import base64
import contextlib
import itertools
import math
import struct
from pathlib import Path
from typing import Any

import zarr

from floodplane import _interruptions as interruptions
from floodplane._io.formats import cf
from floodplane._io.registry import ZARR
from floodplane._types import Box, Index

BLOCK_BYTES = 16 << 20  # enough to hide the cost of a call
NAMES = "_ARRAY_DIMENSIONS"  # where Zarr v2 keeps dimension names


def node_at(folder: Path) -> Any:
    """The array or the group in a folder, by its own metadata, or None."""
    if not ZARR.is_folder(folder):
        return None
    with interruptions.held():  # Zarr may be starting its thread
        return zarr.open(folder, mode="r", use_consolidated=False)


def array_at(folder: Path) -> Any:
    """An array that the job can do without, so None if it does not open."""
    with contextlib.suppress(ValueError, TypeError, KeyError, PermissionError):
        if isinstance(node := node_at(folder), zarr.Array) and not is_pickled(node):
            return node
    return None


def members(folder: Path) -> list[Path]:
    return sorted(filter(ZARR.is_folder, folder.iterdir())) if ZARR.is_folder(folder) else []


def variables_in(folder: Path) -> dict[str, cf.Variable]:
    """Those of a group's arrays that xarray opens: the ones with a name for each axis."""
    arrays = {each.name: array for each in members(folder) if (array := array_at(each)) is not None}
    named = {name: array for name, array in arrays.items() if all(names_of(array))}
    return {name: as_variable(name, array, is_cf=True) for name, array in named.items()}


def names_of(array: Any) -> tuple[str, ...]:
    names = getattr(array.metadata, "dimension_names", None) or array.attrs.get(NAMES)
    is_sound = isinstance(names, list | tuple) and len(names) == array.ndim
    return tuple(str(name or "") for name in names) if is_sound else ("",) * array.ndim


def as_variable(name: str, array: Any, is_cf: bool) -> cf.Variable:
    """In version 2 xarray takes the fill value for missing, and in 3 it spells floats as base64."""
    attrs = {key: value for key, value in array.attrs.items() if key != NAMES}
    if isinstance(text := attrs.get("_FillValue"), str):
        with contextlib.suppress(ValueError, struct.error):
            (attrs["_FillValue"],) = struct.unpack("<d", base64.b64decode(text))
    if is_cf and array.metadata.zarr_format == 2 and array.fill_value is not None:
        attrs["_FillValue"] = array.fill_value
    return cf.Variable(name, names_of(array), array, attrs)


def settings_of(codec: Any) -> dict[str, Any]:
    """With its name as "id", in either version."""
    if hasattr(codec, "get_config"):
        return dict(codec.get_config())
    described = codec.to_dict()
    return {**described.get("configuration", {}), "id": described["name"].split("numcodecs.")[-1]}


def is_pickled(array: Any) -> bool:
    return any(settings_of(each)["id"] == "pickle" for each in (*array.filters, *array.compressors))


def check_whole(key: str, content: Any, is_blosc: bool, least: int = 1) -> None:
    """Zarr takes an empty part of a shard for one of fill values, and Blosc trusts its header."""
    if is_blosc:
        least = max(16, int.from_bytes(bytes(content[12:16]), "little"))
    if len(content) < least:
        raise EOFError(f"{key} is cut off before its end")


def stored_chunks(array: Any) -> Index:
    """The shape of what one file holds."""
    return tuple(array.shards or array.chunks)


def blocks_of(array: Any, box: Box | None = None) -> list[Box]:
    """Boxes that cover a box or the whole array, and share no chunk."""
    box, sides = box or tuple(slice(0, n) for n in array.shape), list(stored_chunks(array))
    lengths = [max(span.stop - span.start, 1) for span in box]
    for axis in reversed(range(array.ndim)):
        room = BLOCK_BYTES // (math.prod(map(min, sides, lengths)) * array.dtype.itemsize)
        sides[axis] *= max(room, 1)
    spans = []
    for span, side in zip(box, sides, strict=True):
        edges = [span.start, *range((span.start // side + 1) * side, span.stop, side), span.stop]
        spans.append(list(itertools.starmap(slice, itertools.pairwise(edges))))
    return list(itertools.product(*spans))
