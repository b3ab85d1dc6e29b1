"""Writing an array, or an image with all of its levels."""

import contextlib
import errno
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.storage import LocalStore, MemoryStore, StorePath

from floodplane._errors import note, shape_text
from floodplane._io.errors import FormatError, encoding
from floodplane._io.formats.zarr import cf, groups, layout, ome, pyramid
from floodplane._io.formats.zarr.access import api, for_each_block, run, stored_chunks
from floodplane._io.formats.zarr.layout import Axis
from floodplane._io.formats.zarr.reading import NOT_SHARED, Store, open_store
from floodplane._io.formats.zarr.replacing import destination
from floodplane._raster.raster import Raster
from floodplane._types import Array, Box, Index

Files = dict[str, Any]
"""The contents of files, by their paths in a store."""


@dataclass(frozen=True)
class Target:
    """An array that is open for writing whole chunks."""

    draft: Path
    array: Any
    added_axes: Index = ()
    """Those that the array has, with length 1, and the cells do not."""

    def write(self, box: Box, data: Array) -> None:
        for axis in self.added_axes:
            box, data = (*box[:axis], slice(0, 1), *box[axis:]), np.expand_dims(data, axis)
        for span, side, end in zip(box, stored_chunks(self.array), self.array.shape, strict=True):
            assert all(edge % side == 0 or edge == end for edge in (span.start, span.stop))
        files: Files = {}
        with encoding():
            run(self.stored_in(MemoryStore(files)).setitem(box, data))
        _save(files, self.draft)

    def write_zeros(self) -> None:
        def write(box: Box) -> None:
            zeros = np.zeros([span.stop - span.start for span in box], self.array.dtype)
            replace(self, added_axes=()).write(box, zeros)

        if self.array.metadata.fill_value != 0:
            for_each_block(self.array, write)

    def stored_in(self, store: Any) -> Any:
        array = self.array
        return zarr.AsyncArray(array.metadata, StorePath(store, array.path), array.config)


def write(raster: Raster, path: Path) -> None:
    with creating(raster, path) as target:
        added, whole = target.added_axes, np.expand_dims(raster.data, target.added_axes)
        for_each_block(
            target.array,
            lambda box: target.write(
                tuple(span for axis, span in enumerate(box) if axis not in added),
                whole[box].squeeze(added),
            ),
        )


@contextlib.contextmanager
def creating(raster: Raster, path: Path) -> Iterator[Target]:
    """An array for a raster's cells. It has no metadata, so nothing opens it, until the end."""
    place = destination(path)
    source = raster.native if isinstance(raster.native, Store) else None
    lost = _lost_axes(source, raster) if source else []
    if source and source.array.shape != raster.data.shape and not lost:
        note("the output has other channels, so the input's chunks and attributes are not kept")
        source = None
    axes = layout.axes_of(source.array, lost) if source else layout.first_axes(raster)
    metadata: Files = {}
    path.mkdir()
    if ome.labelled_by(place) or (source and source.image):
        yield from _creating_image(raster, source, axes, path, metadata)
    else:
        like = source and source.array
        version = groups.version_around(place) or (like.metadata.zarr_format if like else 3)
        if source and source.folder.parent != place.parent and cf.coordinates(source.folder, like):
            note("the input's coordinates stay in its group; write beside it to share them")
        if not all(axis.name for axis in axes) and groups.needs_names(place):
            axes = [a._replace(name=a.name or f"{place.name}_{n}") for n, a in enumerate(axes)]
        options = layout.options(raster, axes, like, version)
        yield Target(path, run(api.create_array(MemoryStore(metadata), **options)))
    _save(metadata, path)


def _creating_image(
    raster: Raster, source: Store | None, axes: list[Axis], draft: Path, metadata: Files
) -> Iterator[Target]:
    """Labels take the levels of the image that they lie in, and other results the input's."""
    place = destination(draft)
    host = ome.labelled_by(place)
    model = open_store(host.folder) if host else source
    if not (model and model.image):
        raise FormatError("the image that it lies in has OME metadata that does not fit its cells")
    shape, added = _fitted(raster, model)
    levels = pyramid.levels_from(model)
    images = [level.image for level in levels if level.image]
    version = model.array.metadata.zarr_format
    if host:
        raster = _as_labels(raster, host)
        alike = source.image if source and not raster.is_derived else None
        attributes = host.label_attributes(images, place.name, alike)
    else:
        attributes = model.image.result_attributes(images, raster.is_derived)
        if (around := groups.version_around(place)) not in (None, version):
            attributes, version = ome.for_version(attributes, around), around
    store = MemoryStore(metadata)
    run(api.create_group(store=store, zarr_format=version, attributes=attributes))

    axes = list(axes)
    for axis in added:
        axes.insert(axis, Axis())
    is_named = version == 3 or cf.names_of(model.array)
    names = [axis["name"] if is_named else None for axis in model.image.axes]
    targets = []
    for level, image in zip(levels, images, strict=True):
        own = axes if level is model else layout.axes_of(level.array)
        own = [
            (Axis() if length == 1 < axis.length else axis)._replace(name=name)
            for axis, length, name in zip(own, shape, names, strict=True)
        ]
        like = source and (level if source.folder == model.folder else source).array
        options = layout.options(raster, own, like, version)
        if version == 2 and (not like or like.metadata.zarr_format == 3):
            separator = getattr(level.array.metadata, "dimension_separator", "/")
            options["chunk_key_encoding"] = {"name": "v2", "separator": separator}
        targets.append(Target(draft, run(api.create_array(store, name=image.path, **options))))

    yield replace(targets[0], added_axes=added)
    for n in range(1, len(levels)):
        _downsample(targets[n - 1], targets[n], pyramid.nearest_cells(levels[n], levels[n - 1]))


def _downsample(fine: Target, coarse: Target, indices: list[Array]) -> None:
    written = fine.stored_in(run(LocalStore.open(fine.draft, read_only=True)))
    for_each_block(
        coarse.array, lambda box: coarse.write(box, pyramid.sample(written, indices, box))
    )


def _lost_axes(source: Store, raster: Raster) -> list[int]:
    """Which axis of the input may be the channels that a mask no longer has."""
    shape = source.array.shape
    axes = [a for a in range(len(shape)) if (*shape[:a], *shape[a + 1 :]) == raster.data.shape]
    return [axis for axis in axes if axis in source.channel_axes] or axes


def _fitted(raster: Raster, model: Store) -> tuple[Index, Index]:
    """The shape of the cells with all of an image's axes, and which of those they lack."""
    whole = model.array.shape
    single = model.channel_axes + (_lost_axes(model, raster) if model is raster.native else [])
    for shape in (*((*whole[:a], 1, *whole[a + 1 :]) for a in single), whole):
        if (added := layout.added_axes(raster.data.shape, shape)) is not None:
            return shape, added
    raise FormatError(
        f"labels must cover their image's {shape_text(whole)} cells, and the result has "
        f"{shape_text(raster.data.shape)}; work on the full resolution, or write it elsewhere"
    )


def _as_labels(raster: Raster, host: ome.Image) -> Raster:
    own, other = raster.position, host.position
    if own and other and not own.matches(other, raster.shape[1 - own.affine.shape[1] :]):
        raise FormatError(f"its image lies {other}, and the input {own}; write it elsewhere")
    if raster.data.dtype.kind == "f":
        raise FormatError(
            f"labels are whole numbers, and the result is {raster.data.dtype}; write it elsewhere"
        )
    is_bool = raster.data.dtype.kind == "b"
    return replace(raster, data=raster.data.view(np.uint8)) if is_bool else raster


def _save(files: Mapping[str, Any], draft: Path) -> None:
    """Unlike Zarr, it never makes the draft's folder. So a late worker cannot bring that back."""
    if not draft.is_dir():
        raise FileNotFoundError(errno.ENOENT, f"the folder {draft} {NOT_SHARED}")
    for folder in sorted({parent for key in files for parent in Path(key).parents[:-1]}):
        (draft / folder).mkdir(exist_ok=True)
    for key, content in files.items():
        (draft / key).write_bytes(content.to_bytes())
