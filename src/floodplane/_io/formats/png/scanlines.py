"""PNG's pixel stream, to and from the samples exactly as they are stored."""

import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from floodplane._color.model import Colors
from floodplane._engine import usable_cpus
from floodplane._io.errors import FormatError, check_room
from floodplane._io.header_sizes import DEFLATE_RATIO, check_ratio
from floodplane._io.packing import pack_rows
from floodplane._types import Array

_BLOCK_BYTES = 1 << 20


def decode(stream: bytes, shape: tuple[int, int, int], bits: int, interlace: int) -> Array:
    height, width, channels = shape

    def scanlines(mode: str, layout: str) -> Array:
        image = Image.frombytes(mode, (width, height), stream, "zip", layout, interlace)
        return np.asarray(image).reshape(height, width, -1)

    expected = _stream_size(height, width, channels * bits, interlace)
    check_ratio(expected, len(stream), DEFLATE_RATIO)
    mode = ("L", "LA", "RGB", "RGBA")[channels - 1]
    if bits < 8:
        data = scanlines("P", f"P;{bits}")
    elif bits == 8:
        data = scanlines(mode, mode)
    elif channels <= 2:  # as twice as many 8-bit channels
        mode = ("LA", "RGBA")[channels - 1]
        data = scanlines(mode, mode).view(">u2").astype(np.uint16)
    else:  # Pillow keeps one byte of each sample, and can be told which
        data = scanlines(mode, f"{mode};16B").astype(np.uint16) << 8 | scanlines(
            mode, f"{mode};16L"
        )
    # The decoder takes an early end of the stream for success, and leaves the rest zero.
    if (interlace or not data[-1].any()) and len(
        zlib.decompressobj().decompress(stream, expected)
    ) < expected:
        raise FormatError("it is damaged: there are fewer pixels than its header claims")
    return data


def _stream_size(height: int, width: int, bits: int, interlace: int) -> int:
    adam7 = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2)]
    size = 0
    for top, down, left, across in [*adam7, (1, 2, 0, 1)] if interlace else [(0, 1, 0, 1)]:
        if columns := len(range(left, width, across)):
            size += len(range(top, height, down)) * (1 + (columns * bits + 7) // 8)
    return size


def encode(samples: Array, colors: Colors) -> Iterator[bytes]:
    """Deflate blocks of rows side by side. Each ends on a byte, so they join into one stream."""
    step = max(1, _BLOCK_BYTES // samples[0].nbytes)

    def deflate(top: int) -> tuple[bytes, bytes]:
        lines = _filter(samples[max(top - 1, 0) : top + step], colors)[top > 0 :].tobytes()
        packer = zlib.compressobj(4, wbits=-15)
        return lines, packer.compress(lines) + packer.flush(zlib.Z_SYNC_FLUSH)

    start, checksum = b"\x78\x5e", zlib.adler32(b"")
    pool, tops = ThreadPoolExecutor(usable_cpus()), range(0, len(samples), step)
    if len(tops) > 1:
        check_room()
    try:
        for lines, packed in (pool.map if len(tops) > 1 else map)(deflate, tops):
            yield start + packed
            start, checksum = b"", zlib.adler32(lines, checksum)
    finally:
        pool.shutdown(cancel_futures=True)
    yield zlib.compressobj(wbits=-15).flush() + checksum.to_bytes(4)


def _filter(samples: Array, colors: Colors) -> Array:
    """Scanlines, each as its difference from the left or from above, whichever is smaller."""
    if colors.bits < 8:
        rows = pack_rows(samples[..., 0], colors.bits)
    else:
        rows = np.ascontiguousarray(samples, f">u{colors.bits // 8}").view(np.uint8)
        rows = rows.reshape(len(samples), -1)
    lines = np.zeros((len(rows), 1 + rows.shape[1]), np.uint8)
    lines[:, 1:] = rows
    if colors.palette is None:  # differences of indices mean nothing
        stride = max(1, samples.shape[-1] * colors.bits // 8)
        lines[:, 1 + stride :] -= rows[:, :-stride]
        above = np.diff(rows, axis=0, prepend=np.uint8(0))
        left_cost, above_cost = (
            np.minimum(d, -d).sum(axis=1, dtype=np.uint32) for d in (lines[:, 1:], above)
        )
        use_above = above_cost < left_cost
        lines[use_above, 1:] = above[use_above]
        lines[:, 0] = 1 + use_above
    return lines
