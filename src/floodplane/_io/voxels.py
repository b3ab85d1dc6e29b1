"""Cells as one run of bytes with x varying fastest, plain or in gzip."""

import io
import struct
import zlib
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
from isal import igzip, isal_zlib

from floodplane._chunked.schedulers import current, mapped
from floodplane._engine import default_threads
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.header_sizes import DEFLATE_RATIO
from floodplane._types import Array, Index

OTHER_DATA: tuple[str, ...] = ("data outside its voxels",)
"""What an output loses of a file that has more than a header and its cells."""

_BLOCK = 1 << 20
_GZIP = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # with no name and no time


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(3) == _GZIP[:3] and path.suffix.lower() != ".img"  # which is bare cells


def opened(path: Path) -> io.BufferedIOBase:
    return gunzipped(path) if is_gzip(path) else path.open("rb")


def gunzipped(file: Path | BinaryIO) -> io.BufferedIOBase:
    return cast(io.BufferedIOBase, igzip.open(file))  # type: ignore[no-untyped-call]


def check_length(path: Path, shape: Index, itemsize: int, max_bytes: int, is_packed: bool) -> None:
    """Refuse a false header before memory is taken for it."""
    most = path.stat().st_size * (DEFLATE_RATIO if is_packed else 1)
    if check_size(shape, itemsize, max_bytes) > most:
        raise FormatError(CUT_OFF)


def read_voxels(stream: io.BufferedIOBase, shape: Index, dtype: np.dtype[np.generic]) -> Array:
    data = np.empty(shape[::-1], dtype)
    if sum(map(stream.readinto, _blocks(data))) < data.nbytes:
        raise FormatError(CUT_OFF)
    return data.T


def has_more(stream: io.BufferedIOBase) -> bool:
    """Tell whether anything but padding is left. Only at the end does gzip test its checksum."""
    return sum(any(block) for block in iter(lambda: stream.read(_BLOCK), b"")) > 0


def write_voxels(
    file: BinaryIO, data: Array, is_packed: bool, head: bytes = b"", foot: bytes = b""
) -> None:
    """Write the cells. If packed, blocks are deflated on all cores and joined into one stream."""
    blocks = [memoryview(head), *_blocks(np.ascontiguousarray(data.T)), memoryview(foot)]
    if not is_packed:
        file.writelines(blocks)
        return
    file.write(_GZIP)
    checksum, deflate = 0, partial(_deflated, data.itemsize == 1)
    threads = min(current().threads, default_threads(data.nbytes))
    for block, deflated in zip(blocks, mapped(deflate, blocks, threads), strict=True):
        file.write(deflated)
        checksum = isal_zlib.crc32(block, checksum)
    file.write(b"\3\0" + struct.pack("<II", checksum, sum(map(len, blocks)) % 2**32))  # the end


def _blocks(data: Array) -> list[memoryview]:
    whole = data.reshape(-1).view(np.uint8).data
    return [whole[start : start + _BLOCK] for start in range(0, len(whole), _BLOCK)]


def _deflated(is_bytes: bool, block: memoryview) -> bytes:
    if is_bytes and np.frombuffer(block, np.uint8).max(initial=0) == 1:
        runs = zlib.compressobj(wbits=-15, strategy=zlib.Z_RLE)  # a third smaller for a mask
        return runs.compress(block) + runs.flush(zlib.Z_SYNC_FLUSH)
    deflater = isal_zlib.compressobj(1, wbits=-15)  # higher levels are slower and no smaller
    return deflater.compress(block) + deflater.flush(zlib.Z_SYNC_FLUSH)
