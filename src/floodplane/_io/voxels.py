"""Cells as one run of bytes with x varying fastest, plain or in gzip."""

import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from isal import igzip, isal_zlib

from floodplane._engine import default_threads
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.header_sizes import DEFLATE_RATIO
from floodplane._types import Array, Index

_BLOCK = 1 << 20
_GZIP = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # with no name and no time


def opened(path: Path) -> Any:
    with path.open("rb") as file:
        is_gzip = file.read(3) == _GZIP[:3] and path.suffix.lower() != ".img"  # which is bare cells
    opener: Any = igzip.open if is_gzip else open
    return opener(path, "rb")


def check_length(path: Path, shape: Index, itemsize: int, max_bytes: int, is_gzip: bool) -> None:
    """Refuse a false header before memory is taken for it."""
    if check_size(shape, itemsize, max_bytes) > path.stat().st_size * DEFLATE_RATIO**is_gzip:
        raise FormatError(CUT_OFF)


def read_voxels(stream: Any, shape: Index, dtype: np.dtype[Any]) -> Array:
    data = np.empty(shape[::-1], dtype)
    if sum(map(stream.readinto, _blocks(data))) < data.nbytes:
        raise FormatError(CUT_OFF)
    return data.T


def has_more(stream: Any) -> bool:
    """Whether anything but padding is left. Only at the end does gzip test its checksum."""
    return sum(any(block) for block in iter(lambda: stream.read(_BLOCK), b"")) > 0


def write_voxels(
    file: Any, data: Array, is_gzip: bool, head: bytes = b"", foot: bytes = b""
) -> None:
    """Blocks are deflated apart on all cores, and joined into one gzip stream."""
    blocks: list[Any] = [head, *_blocks(np.ascontiguousarray(data.T)), foot]
    if not is_gzip:
        file.writelines(blocks)
        return
    file.write(_GZIP)
    checksum, deflate = 0, partial(_deflated, data.itemsize == 1)
    with ThreadPoolExecutor(default_threads(data.nbytes)) as pool:
        for block, deflated in zip(blocks, pool.map(deflate, blocks), strict=True):
            file.write(deflated)
            checksum = isal_zlib.crc32(block, checksum)
    file.write(b"\3\0" + struct.pack("<II", checksum, sum(map(len, blocks)) % 2**32))  # the end


def _blocks(data: Array) -> list[Array]:
    return np.split(data.reshape(-1).view(np.uint8), range(_BLOCK, data.nbytes, _BLOCK))


def _deflated(is_bytes: bool, block: Any) -> bytes:
    deflater: Any
    if is_bytes and np.frombuffer(block, np.uint8).max(initial=0) == 1:
        deflater = zlib.compressobj(wbits=-15, strategy=zlib.Z_RLE)  # a third smaller for a mask
    else:
        deflater = isal_zlib.compressobj(1, wbits=-15)  # higher levels are slower and no smaller
    return b"".join([deflater.compress(block), deflater.flush(zlib.Z_SYNC_FLUSH)])
