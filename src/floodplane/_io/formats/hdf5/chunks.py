"""The cells of a dataset. Chunks in gzip are deflated and inflated by ISA-L, on all cores.

HDF5 itself would put them through zlib, one after another. h5py 3.16 takes its lock around the
reading and writing of a raw chunk, as threads need. In 3.12 it does not, and they crash.
"""

import contextlib
import itertools
import math
from functools import partial
from typing import NamedTuple

import h5py  # type: ignore[import-untyped]
import numpy as np
from isal import isal_zlib

from floodplane._chunked.schedulers import mapped
from floodplane._types import Array, Box, DType, Index

# A smaller chunk takes longer to hand over than HDF5 takes to compress it.
SMALLEST_CHUNK = 4 << 10
TASK_BYTES = 1 << 20

_GZIP = ([h5py.h5z.FILTER_DEFLATE], [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE])


class _Chunks(NamedTuple):
    shape: Index
    dtype: DType
    planes: int
    """A shuffled chunk has the first byte of every cell, then the second, and so on."""

    @staticmethod
    def of(dataset: h5py.Dataset) -> "_Chunks | None":
        """Describe the chunks, if each is nothing but an array's bytes in gzip."""
        if filters_of(dataset) not in _GZIP or (dtype := dataset.dtype).kind not in "biuf":
            return None
        if dataset.id.get_type() != h5py.h5t.py_create(dtype, logical=True):  # as one of 12 bits
            return None
        chunks = _Chunks(dataset.chunks, dtype, dtype.itemsize if dataset.shuffle else 1)
        return chunks if chunks.nbytes >= SMALLEST_CHUNK else None

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def box(self, start: Index) -> Box:
        return tuple(slice(at, at + side) for at, side in zip(start, self.shape, strict=True))

    def tasks(self, shape: Index) -> list[list[Index]]:
        """List where the chunks of an array start, in groups that are worth a thread's while."""
        starts = list(itertools.product(*map(partial(range, 0), shape, self.shape)))
        step = max(1, TASK_BYTES // self.nbytes)
        return [starts[first : first + step] for first in range(0, len(starts), step)]

    def deflated(self, cells: Array, fill: object) -> bytes:
        if cells.shape != self.shape:
            cells, part = np.full(self.shape, fill, self.dtype), cells
            cells[tuple(map(slice, part.shape))] = part
        octets = np.ascontiguousarray(cells, self.dtype).view(np.uint8)
        return isal_zlib.compress(np.ascontiguousarray(octets.reshape(-1, self.planes).T).data, 1)

    def inflated(self, content: bytes) -> Array | None:
        """Return a chunk's cells, or None if the content is not just those."""
        inflater = isal_zlib.decompressobj()
        with contextlib.suppress(isal_zlib.error):  # type: ignore[arg-type]
            octets = np.frombuffer(inflater.decompress(content, self.nbytes + 1), np.uint8)
            if inflater.eof and len(octets) == self.nbytes:
                if self.planes > 1:
                    octets = np.stack(list(octets.reshape(self.planes, -1)), axis=-1)
                return octets.view(self.dtype).reshape(self.shape)
        return None


def filters_of(dataset: h5py.Dataset) -> list[int]:
    settings = dataset.id.get_create_plist()
    return [settings.get_filter(number)[0] for number in range(settings.get_nfilters())]


def write_cells(dataset: h5py.Dataset, cells: Array) -> None:
    if (chunks := _Chunks.of(dataset)) is None:
        dataset[...] = cells
        return
    fill = dataset.fillvalue

    def deflate(task: list[Index]) -> list[tuple[Index, bytes]]:
        return [(start, chunks.deflated(cells[chunks.box(start)], fill)) for start in task]

    for deflated in mapped(deflate, chunks.tasks(cells.shape)):
        for start, content in deflated:
            dataset.id.write_direct_chunk(start, content)


def read_cells(dataset: h5py.Dataset) -> Array:
    if (chunks := _Chunks.of(dataset)) is None or not dataset.id.get_storage_size():
        return np.asarray(dataset)
    cells = np.empty(dataset.shape, chunks.dtype)

    def inflate(task: list[Index]) -> None:
        for start in task:
            part, whole = cells[box := chunks.box(start)], None
            # HDF5's own list of chunks misplaces them if a later axis is unlimited, so try each.
            with contextlib.suppress(RuntimeError, OSError):
                skipped_filters, content = dataset.id.read_direct_chunk(start)
                whole = None if skipped_filters else chunks.inflated(content)
            # HDF5 knows what any other chunk stands for, or what is wrong with it.
            part[...] = dataset[box] if whole is None else whole[tuple(map(slice, part.shape))]

    list(mapped(inflate, chunks.tasks(cells.shape)))
    return cells
