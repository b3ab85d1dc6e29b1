"""Finding the array that a path means, and reading it."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from floodplane._errors import note
from floodplane._io.errors import FormatError, blaming, check_size
from floodplane._io.formats.zarr import cf, ome
from floodplane._io.formats.zarr.access import (
    for_each_block,
    is_array,
    members,
    node_at,
    run,
    stored_chunks,
)
from floodplane._io.formats.zarr.codecs import is_pickled
from floodplane._io.registry import ZARR
from floodplane._raster.raster import Raster
from floodplane._types import Array, Box, Index

NOT_SHARED = "is missing; every worker must see it under the same path"


@dataclass(frozen=True)
class Store:
    """An array that is open for reading."""

    folder: Path
    array: Any
    image: ome.Image | None

    @property
    def roles(self) -> list[str]:
        """What each axis is, in small letters."""
        names = cf.names_of(self.array) or [""] * self.array.ndim
        return self.image.roles if self.image else [str(name).lower() for name in names]

    @property
    def channel_axes(self) -> list[int]:
        return [axis for axis, role in enumerate(self.roles) if role in ome.CHANNEL]

    @property
    def chunks(self) -> Index:
        return stored_chunks(self.array)

    def read(self, box: Box) -> tuple[Array, None]:
        # Zarr takes a chunk that it cannot find for an empty one.
        if not ZARR.is_folder(self.folder):
            raise FormatError(f"the folder {self.folder} {NOT_SHARED}")
        try:
            return np.asarray(run(self.array.getitem(box))), None
        except MemoryError:
            raise
        except Exception as error:  # on damaged chunks, codecs raise just about anything
            corner = ",".join(str(span.start or 0) for span in box)
            raise FormatError(f"a chunk from cell {corner} on cannot be read ({error})") from error


def describe(path: Path) -> Raster:
    """All that the metadata says. The cells are a stand-in of the right shape and dtype."""
    store = open_store(path.resolve())
    array, image = store.array, store.image
    if array.dtype.kind not in "biuf":
        raise FormatError(f"its cells are {array.dtype}, and only real numbers can be filled")
    check_size(array.shape, 0, 0)
    if is_pickled(array):
        raise FormatError("its chunks are pickled, which could run code; store plain numbers")
    if {"scale_factor", "add_offset"} & set(array.attrs):
        note("its scale_factor and add_offset are not applied: numbers are as they are stored")

    long = [axis for axis, length in enumerate(array.shape) if length > 1]
    channels = [axis for axis in store.channel_axes if axis in long]
    channel_axis = channels[0] if len(channels) == 1 and len(long) > 1 else None
    separate = tuple(
        axis
        for axis, role in enumerate(store.roles)
        if axis != channel_axis and (role in ome.NOT_SPACE or (image and axis not in long))
    )
    space = [axis for axis in range(array.ndim) if axis not in (*separate, channel_axis)]
    coordinates = {} if image else cf.coordinates(store.folder, array)
    along = [each for a, each in coordinates.items() if a in space and store.roles[a] != "band"]
    missing = cf.missing_value(array)
    return Raster(
        np.broadcast_to(np.zeros((), array.dtype), array.shape),
        channel_axis,
        blocks=store,
        native=store,
        extras=("OME-Zarr metadata",) if image else ("attributes",) * bool(array.attrs),
        declared_nodata=None if missing is None or math.isnan(missing) else missing,
        separate_axes=separate if space else (),
        position=image.position if image else cf.position(along),
        scale=image.scale(space) if image else None,
    )


def read(path: Path, max_bytes: int) -> Raster:
    raster = describe(path)
    size = check_size(raster.data.shape, raster.data.itemsize, max_bytes)
    store, data = raster.native, np.empty(raster.data.shape, raster.data.dtype)
    assert isinstance(store, Store)
    note(f"the whole store was loaded ({size:,} bytes), since this job cannot go chunk by chunk")
    with blaming(path):  # what fails here is no sign of damaged metadata
        for_each_block(store.array, lambda box: np.copyto(data[box], store.read(box)[0]))
    return replace(raster, data=data, blocks=None)


def open_store(folder: Path) -> Store:
    node = node_at(folder)
    if node is None:
        raise FormatError("it is not a Zarr folder: it has no zarr.json, .zarray or .zgroup")
    if is_array(node):
        image = ome.image_at(folder.parent, folder.name)
    elif image := ome.image_at(folder) or ome.only_image_in(folder):
        folder = image.folder / image.path
        if not is_array(node := node_at(folder)):
            raise FormatError(f"its full-resolution level, {image.path}, is missing")
    else:
        raise FormatError(
            "it is a group; add the name of one of its members to the path: "
            + (", ".join(member.name for member in members(folder)[:20]) or "it has none")
        )
    if image and len(image.roles) != node.ndim:
        note(f"its OME metadata is left aside: it has {len(image.roles)} axes, not {node.ndim}")
        image = None
    return Store(folder, node, image)
