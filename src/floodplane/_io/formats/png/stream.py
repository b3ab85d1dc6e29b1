"""A PNG file as a list of chunks, and the scanlines in them, exactly as they are stored."""

import math
import operator
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from queue import SimpleQueue
from typing import cast

import imagecodecs
import numpy as np
from isal import igzip_lib, isal_zlib

from floodplane._chunked.schedulers import mapped
from floodplane._color.model import Colors
from floodplane._io.errors import CUT_OFF, FormatError, check_room
from floodplane._io.header_sizes import DEFLATE_RATIO, TOO_FEW, check_ratio
from floodplane._io.packing import pack_rows
from floodplane._types import Array

Chunk = tuple[bytes, bytes]
"""Its name and its body."""
END: Chunk = (b"IEND", b"")
_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_NO_FILTER, _FROM_LEFT, _FROM_ABOVE = range(3)
_LAST_BLOCK = b"\x03\0"  # an empty one, which ends a Deflate stream
_BLOCK_BYTES = 1 << 20
_CHUNKS_AT_ONCE = 32  # most have only 8 KB
_DECODED_BYTES = 1 << 18  # a block is copied several times, and so should fit in the cache
# For each pass of an interlaced file: its first row and column, and its steps down and across.
_ADAM7 = (
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
)


def split(content: bytes) -> tuple[list[Chunk], bytes]:
    """Return the chunks before IEND, and whatever follows it."""
    chunks: list[Chunk] = []
    at, view = len(_SIGNATURE), memoryview(content)
    while (end := at + 8 + int.from_bytes(content[at : at + 4])) + 4 <= len(content):
        name = content[at + 4 : at + 8]
        # Pixels are not copied. They are only joined and measured, which a view allows too.
        body = cast(bytes, (view if name == b"IDAT" else content)[at + 8 : end])
        at = end + 4
        if content[end:at] != _checksum(name, body):
            raise FormatError(f"it is damaged: the checksum at byte {end:,} is wrong")
        if name == b"IEND":
            return chunks, content[at:]
        chunks.append((name, body))
    raise FormatError(CUT_OFF)


def joined(chunks: Iterable[Chunk]) -> Iterator[bytes]:
    yield _SIGNATURE
    for name, body in chunks:
        yield from (struct.pack(">I4s", len(body), name), body, _checksum(name, body))


def _checksum(name: bytes, body: bytes) -> bytes:
    return isal_zlib.crc32(body, isal_zlib.crc32(name)).to_bytes(4)


def decode(chunks: list[Chunk], shape: tuple[int, int, int], colors: Colors) -> Array:
    """Return the stored samples.

    Decoders apply palettes and transparency, so they get neither, and read indices as grey.
    """
    header, stream = chunks[0][1], [chunk for chunk in chunks if chunk[0] == b"IDAT"]
    stored = sum(len(body) for _, body in stream)
    check_ratio(math.prod(shape) * colors.bits / 8, stored, DEFLATE_RATIO)
    if colors.palette is not None:
        header = header[:9] + b"\0" + header[10:]
    if colors.bits < 8:
        stretched = imagecodecs.spng_decode(b"".join(joined([(b"IHDR", header), *stream, END])))
        return np.asarray(stretched.reshape(shape) >> 8 - colors.bits)
    if header[10:] not in (b"\0\0\0", b"\0\0\1"):
        raise FormatError("its header is damaged (no such compression, filtering or interlacing)")
    out = np.empty(shape, f"u{colors.bits // 8}")
    passes = [out[y::down, x::across] for y, x, down, across in _ADAM7] if header[12] else [out]
    _decode_blocks(header, stream, passes, is_threaded=out.nbytes >= _BLOCK_BYTES)
    return out


def _decode_blocks(
    header: bytes, stream: list[Chunk], passes: list[Array], is_threaded: bool
) -> None:
    """Inflate blocks of rows with ISA-L, which is faster than a decoder's zlib, and unfilter them.

    In a large picture, each of those two steps has a thread.
    """
    blocks = [
        (view, top, view[top : top + step])
        for view in passes
        if view.size and (step := max(1, _DECODED_BYTES // view[0].nbytes))
        for top in range(0, len(view), step)
    ]
    inflated = SimpleQueue[bytes]()

    def inflate() -> None:
        try:
            inflated_bytes = _inflater(stream)
            for *_, rows in blocks:
                inflated.put(inflated_bytes(rows.nbytes + len(rows)))
            inflated_bytes(1)  # the stream ends with its checksum
        finally:
            inflated.put(b"")

    def unfilter() -> None:
        for view, top, rows in blocks:
            if len(lines := inflated.get()) < rows.nbytes + len(rows):  # each starts with a filter
                raise FormatError(TOO_FEW)
            rows[...] = _unfiltered(header, lines, view[top - 1] if top else np.zeros_like(view[0]))

    if is_threaded:
        check_room()
    list(mapped(operator.call, [inflate, unfilter], None if is_threaded else 1))


def _unfiltered(header: bytes, lines: bytes, above: Array) -> Array:
    """Decode scanlines, given the samples of the row above them."""
    stored, (width, channels) = f">u{above.itemsize}", above.shape
    table = np.frombuffer(lines, np.uint8).reshape(-1, 1 + above.nbytes)
    filters, octets = lines[:: table.shape[1]], table[:, 1:].reshape(len(table), width, -1)
    # Many writers give every row one of these two filters, and decoders are slow at the second.
    if filters.count(_NO_FILTER) == len(filters):
        return octets.view(stored)
    if filters.count(_FROM_LEFT) == len(filters):
        return np.asarray(imagecodecs.delta_decode(octets, axis=1)).view(stored)
    # The others are left to a decoder, as a picture of their own that starts with the row above.
    lines = b"\0" + above.astype(stored).tobytes() + lines
    own_header = struct.pack(">2I4sx", width, 1 + len(table), header[8:12])
    chunks = [(b"IHDR", own_header), (b"IDAT", zlib.compress(lines, 0)), END]
    is_usual = above.itemsize == 1 and channels != 2  # libspng is faster, but reads only these
    decoder = imagecodecs.spng_decode if is_usual else imagecodecs.png_decode
    return np.asarray(decoder(b"".join(joined(chunks))))[1:].reshape(len(table), width, channels)


def _inflater(stream: list[Chunk]) -> Callable[[int], bytes]:
    """Make a function that gives so many further bytes of the scanlines, or all that are left."""
    inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
    bodies = (body for _, body in stream if body)

    def take(size: int) -> bytes:
        lines = b""
        while len(lines) < size and not inflater.eof:
            is_hungry = inflater.needs_input
            packed = b"".join(islice(bodies, _CHUNKS_AT_ONCE)) if is_hungry else b""
            more = inflater.decompress(packed, size - len(lines))
            if is_hungry and not (packed or more):
                break
            lines += more
        return lines

    return take


def of_rgb(pixels: Array) -> bytes:
    """Make a whole file of 8-bit colours."""
    start = b"IHDR", struct.pack(">2I2B3x", *pixels.shape[1::-1], 8, 2)
    return b"".join(joined([start, *encode(pixels, Colors("rgb", 8)), END]))


def encode(samples: Array, colors: Colors) -> Iterator[Chunk]:
    """Deflate blocks of rows side by side. Each ends on a byte, so they join into one stream."""
    step = max(1, _BLOCK_BYTES // samples[0].nbytes)

    def deflate(top: int) -> tuple[memoryview, bytes]:
        lines = _filtered(samples[top : top + step], colors).data.cast("B")
        packer = isal_zlib.compressobj(wbits=-15)
        return lines, packer.compress(lines) + packer.flush(isal_zlib.Z_SYNC_FLUSH)

    start, checksum = b"\x78\x5e", isal_zlib.adler32(b"")
    if len(tops := range(0, len(samples), step)) > 1:
        check_room()
    for lines, packed in mapped(deflate, tops):
        yield b"IDAT", start + packed
        start, checksum = b"", isal_zlib.adler32(lines, checksum)
    yield b"IDAT", _LAST_BLOCK + checksum.to_bytes(4)


def _filtered(samples: Array, colors: Colors) -> Array:
    """Make scanlines of differences from the left or from above, whichever are smaller."""
    if colors.bits < 8:
        rows = pack_rows(samples[..., 0], colors.bits)
    else:
        rows = np.ascontiguousarray(samples, f">u{colors.bits // 8}").view(np.uint8)
        rows = rows.reshape(len(samples), -1)
    lines = np.zeros((len(rows), 1 + rows.shape[1]), np.uint8)
    stride = max(1, colors.channels * colors.bits // 8)
    tried = rows[1::16]
    left, above = tried[:, stride:] - tried[:, :-stride], tried - rows[:-1:16]
    if colors.palette is not None:  # differences of indices mean nothing
        lines[:, 1:] = rows
    elif np.minimum(above, -above).sum() < np.minimum(left, -left).sum():
        lines[1:, 0], lines[0, 1:] = _FROM_ABOVE, rows[0]
        np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    else:
        lines[:, 0], lines[:, 1 : 1 + stride] = _FROM_LEFT, rows[:, :stride]
        np.subtract(rows[:, stride:], rows[:, :-stride], out=lines[:, 1 + stride :])
    return lines
