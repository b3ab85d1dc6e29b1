"""Finding the array that a path means, and reading it."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import zarr
from zarr.abc.store import RangeByteRequest
from zarr.storage import LocalStore, MemoryStore, StorePath, WrapperStore

from floodplane import _interruptions as interruptions
from floodplane._io.contract import Reading, Unread
from floodplane._io.errors import FormatError, check_size
from floodplane._io.formats import cf
from floodplane._io.formats.zarr import access, ome
from floodplane._io.formats.zarr.chunk_files import ChunkFiles
from floodplane._io.registry import ZARR
from floodplane._raster.place import Place
from floodplane._types import Array, Box

NOT_SHARED = "is missing; every worker must see it under the same path"
PLACE = "floodplane_place"  # Zarr has no convention for that of an array alone


class Storage(NamedTuple):
    """How an array is stored, without its attributes or those of its image."""

    array: Any
    image: ome.Image | None


class _Checked(WrapperStore[LocalStore]):
    def __init__(self, store: LocalStore, is_blosc: bool = False) -> None:
        super().__init__(store)
        self.is_blosc = is_blosc

    async def get(self, key: str, prototype: Any, byte_range: Any = None) -> Any:
        if (found := await super().get(key, prototype, byte_range)) is not None:
            is_part = isinstance(byte_range, RangeByteRequest)
            least = byte_range.end - byte_range.start if is_part else 1
            access.check_whole(key, found.as_numpy_array(), self.is_blosc, least)
        return found


@dataclass(frozen=True)
class Store:
    """An array that is open for reading."""

    folder: Path
    array: Any
    dtype: np.dtype[Any]
    """What to view the cells as."""

    def read(self, box: Box) -> tuple[Array, None]:
        if not ZARR.is_folder(self.folder):  # Zarr takes a chunk that it cannot find for empty
            raise FormatError(f"the folder {self.folder} {NOT_SHARED}")
        if len(blocks := access.blocks_of(self.array, box)) == 1:
            return self._block(box), None
        data = np.empty([span.stop - span.start for span in box], self.dtype)
        for block in blocks:
            ends = ((a.start - b.start, a.stop - b.start) for a, b in zip(block, box, strict=True))
            data[tuple(slice(*pair) for pair in ends)] = self._block(block)
        return data, None

    def _block(self, box: Box) -> Array:
        try:
            if files := ChunkFiles.of(self.array):
                return files.read(self.folder, box).view(self.dtype)
            with interruptions.held():  # or else Zarr's threads would go on alone
                return np.asarray(self.array[box]).view(self.dtype)
        except MemoryError:
            raise
        except Exception as error:  # on damaged chunks, codecs raise just about anything
            corner = ",".join(str(span.start) for span in box)
            raise FormatError(f"a chunk from cell {corner} on cannot be read ({error})") from error


def read(path: Path, reading: Reading) -> Unread:
    folder, array, image = find_array(path.resolve())
    if access.is_pickled(array):
        raise FormatError("its chunks are pickled, which could run code; store plain numbers")
    variable = access.as_variable(folder.name, array, is_cf=False)
    beside = access.variables_in(folder.parent) if all(variable.dims) and not image else {}
    variable, parts = beside.get(folder.name, variable), []
    for name in cf.coordinate_paths(beside, folder.name) if beside else ():
        parts.append(folder.with_name(name))
        with contextlib.suppress(FormatError):  # the cells are no worse for damaged coordinates
            variable.coords[name] = _loaded(parts[-1], beside[name], reading)
    saved = variable.attrs.pop(PLACE, None)
    if image:
        variable.dims = image.axes.names
    group = (
        image.attributes if image else dict(access.node_at(folder.parent).attrs) if beside else {}
    )
    named = {key: value for key, value in array.attrs.items() if key == access.NAMES}
    bare = stored_in(MemoryStore(), array, array.metadata.update_attributes(named))
    raster = cf.as_raster(variable, Storage(bare, image and image.bare), image or group, parts)
    if image:
        source = raster.source._replace(extras=("OME-Zarr metadata",))
        axes, place = image.for_shape(array.shape)
        raster = replace(raster, axes=axes, place=place, source=source)
    elif saved and saved["shape"] == [
        array.shape[raster.axes.roles.find(r)] for r in saved["axes"]
    ]:
        fields = saved | {"shape": tuple(saved["shape"]), "affine": np.array(saved["affine"])}
        raster = replace(raster, place=Place(**fields))
    return Unread(
        raster, _store(folder, array, raster.data.dtype).read, access.stored_chunks(array)
    )


def _loaded(folder: Path, coordinate: cf.Variable, reading: Reading) -> cf.Variable:
    """One with several axes may be large, and is read only if it is copied."""
    check_size(coordinate.shape or (1,), coordinate.dtype.itemsize, reading.max_bytes)
    if len(coordinate.shape) > 1:
        return coordinate
    box = tuple(slice(0, length) for length in coordinate.shape)
    return replace(
        coordinate, values=_store(folder, coordinate.values, coordinate.dtype).read(box)[0]
    )


def _store(folder: Path, array: Any, dtype: np.dtype[Any]) -> Store:
    last = [access.settings_of(codec)["id"] for codec in array.compressors[-1:]]
    files = _Checked(LocalStore(folder, read_only=True), last == ["blosc"] and not array.shards)
    return Store(folder, stored_in(files, array), dtype)


def stored_in(store: Any, array: Any, metadata: Any = None) -> Any:
    """The same kind of array, with its chunks elsewhere."""
    path = StorePath(store, array.path)
    return zarr.Array(zarr.AsyncArray(metadata or array.metadata, path, array.config))


def find_array(folder: Path) -> tuple[Path, Any, ome.Image | None]:
    """A group stands for its full resolution, or its only variable."""
    if (node := access.node_at(folder)) is None:
        raise FormatError("it is not a Zarr folder: it has no zarr.json, .zarray or .zgroup")
    if isinstance(node, zarr.Array):
        image = next(
            (each for each in ome.levels_around(folder) if each.level_folder == folder), None
        )
    elif image := ome.image_at(folder) or ome.only_image_in(folder):
        if not isinstance(node := access.node_at(folder := image.level_folder), zarr.Array):
            raise FormatError(f"its full-resolution level, {image.path}, is missing")
    elif variables := access.variables_in(folder):
        return find_array(folder / cf.chosen(variables, ""))
    else:
        names = ", ".join(member.name for member in access.members(folder)[:20]) or "it has none"
        raise FormatError(f"it is a group; add the name of one of its members to the path: {names}")
    # Other conventions list levels too, with no word of their axes.
    return folder, node, image if image and len(image.axes.roles) == node.ndim else None
