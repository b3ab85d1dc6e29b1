"""Changing a copy of an HDF5 file, so that a full disk is one error and no old cell stays in it."""

import contextlib
import io
import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import h5py  # type: ignore[import-untyped]
import numpy as np

from floodplane import _interruptions as interruptions
from floodplane._io.errors import check_room

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class Copy(io.FileIO):
    """A file for HDF5 to write to. It keeps a failure for later, since one makes HDF5 crash."""

    def __init__(self, path: Path, mode: str) -> None:
        super().__init__(path, mode)
        self.failure: OSError | None = None
        self._written: list[range] = []
        self._discarded: list[range] = []

    def write(self, data: "ReadableBuffer") -> int:
        rest, start = memoryview(data).cast("B"), self.tell()
        self._written.append(span := range(start, start + len(rest)))
        with self._deferring():
            while rest and not self.failure:  # a write may take only a part
                rest = rest[super().write(rest) :]
        self.seek(span.stop)
        return len(span)

    def truncate(self, size: int | None = None) -> int:
        with self._deferring():
            super().truncate(size)
        return size or 0

    @contextlib.contextmanager
    def _deferring(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error

    def discard(self, dataset: h5py.Dataset) -> None:
        """Mark a dataset's cells to be erased. HDF5 frees their space, and leaves them in it."""
        if dataset.is_virtual or dataset.external:
            return
        if dataset.chunks is None:
            if dataset.id.get_storage_size() and dataset.dtype.kind in "biuf":
                dataset[...] = np.zeros(dataset.shape, dataset.dtype)  # a scalar goes row by row
            return
        chunks: list[h5py.h5d.StoreInfo] = []
        dataset.id.chunk_iter(chunks.append)
        if not dataset.file.userblock_size:
            self._discarded += [range(c.byte_offset, c.byte_offset + c.size) for c in chunks]
            return
        for chunk in chunks:
            _, content = dataset.id.read_direct_chunk(chunk.chunk_offset)
            # Some versions of HDF5 count from the end of the user block.
            for start in (chunk.byte_offset, chunk.byte_offset + dataset.file.userblock_size):
                self.seek(start)
                if self.read(chunk.size) == content:
                    self._discarded.append(range(start, start + chunk.size))
                    break

    def erase_discarded(self) -> None:
        """Write zeros over the bytes that were discarded and have not been written since."""
        size, depth, edges = self.seek(0, os.SEEK_END), 0, []
        for spans, step in ((self._discarded, 1), (self._written, -1)):
            for span in spans:
                edges += [(span.start, step), (span.stop, -step)]
        for (start, step), (stop, _) in itertools.pairwise(sorted(edges)):
            depth += step
            if depth > 0 and start < min(stop, size):
                self.seek(start)
                self.write(bytes(min(stop, size) - start))


@contextlib.contextmanager
def copied(base: Path | None, draft: Path) -> Iterator[tuple[h5py.File, Copy]]:
    """Open a copy of a file for writing, or a new file. Links to other files do not work in it."""
    check_room()
    if base:
        shutil.copyfile(base, draft)
    with interruptions.held(), Copy(draft, "r+" if base else "w+") as copy:
        try:
            with h5py.File(copy, "r+" if base else "w", track_order=True) as file:
                yield file, copy
            copy.erase_discarded()
        finally:
            if copy.failure:
                raise copy.failure
