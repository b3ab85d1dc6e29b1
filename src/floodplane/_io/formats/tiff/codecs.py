"""Pages that tifffile cannot decode without imagecodecs, which is larger than NumPy itself.

Pillow carries libtiff, but reads only some layouts, and turns, inverts or narrows others. So it is
given each strip or tile as a plain grey image, which makes it a decompressor and nothing more.
"""

import importlib.util
import io
import itertools
import struct
from typing import Any

import numpy as np

from floodplane._io.errors import FormatError, libraries_silenced
from floodplane._types import Array

_NEEDS_CODECS = "needs more codecs: pip install 'floodplane[codecs]'"
_FAX = {2, 3, 4}
_BYTE_STREAMS = {1, 5, 8, 32773, 32946, 34925, 50000}  # none, LZW, Deflate, PackBits, LZMA, Zstd


def has_all() -> bool:
    return importlib.util.find_spec("imagecodecs") is not None


def decode(page: Any) -> Array:
    """The page's samples, as `page.asarray()` would give them."""
    layout = page.keyframe
    planes, depth, height, width, samples = layout.shaped
    if (
        layout.compression not in _FAX | _BYTE_STREAMS
        or layout.predictor not in (1, 2, 3)
        or layout.is_subsampled
        or depth > 1
        or not isinstance(layout.bitspersample, int)
        or (layout.dtype.kind in "if" and layout.bitspersample != 8 * layout.dtype.itemsize)
    ):
        name = getattr(layout.compression, "name", layout.compression)
        raise FormatError(f"its encoding ({name}) {_NEEDS_CODECS}")
    tiled = layout.is_tiled
    rows, columns = (layout.tilelength, layout.tilewidth) if tiled else (layout.rowsperstrip, width)
    corners = itertools.product(range(planes), range(0, height, rows), range(0, width, columns))
    segments = zip(page.dataoffsets, page.databytecounts, strict=True)
    file = page.parent.filehandle
    result = np.zeros((planes, height, width, samples), layout.dtype)
    with libraries_silenced():
        for (plane, top, left), (offset, size) in zip(corners, segments, strict=True):
            if size:  # a sparse file leaves out blank tiles
                file.seek(offset)
                count = rows if tiled else min(rows, height - top)
                raw = _decompress(file.read(size), layout, count, columns * samples)
                block = _to_samples(raw, layout, columns, samples)
                window = result[plane, top : top + rows, left : left + columns]
                window[...] = block[: window.shape[0], : window.shape[1]]
    return result.reshape(layout.shape)


def _decompress(segment: bytes, layout: Any, rows: int, row_samples: int) -> Array:
    from PIL import Image, TiffImagePlugin

    fax = layout.compression in _FAX
    width = row_samples if fax else (row_samples * layout.bitspersample + 7) // 8
    tags = {256: width, 257: rows, 258: 1 if fax else 8, 259: layout.compression, 262: 1}
    tags |= {266: layout.fillorder, 273: 16, 278: rows, 279: len(segment)}
    if layout.compression == 3:
        tags[292] = layout.tags.valueof(292, 0)
    entries = b"".join(struct.pack("<HHII", code, 4, 1, value) for code, value in tags.items())
    start = struct.pack("<4sI8x", b"II*\0", 16 + len(segment))
    file = io.BytesIO(start + segment + struct.pack("<H", len(tags)) + entries + bytes(4))
    image = TiffImagePlugin.TiffImageFile(file)
    # With its memory in place Pillow skips its own size limit; ours has been applied.
    image.im = Image.new(image.mode, image.size).im
    try:
        return np.frombuffer(image.tobytes(), np.uint8).reshape(rows, -1)
    except OSError as error:
        raise FormatError(f"it is damaged, or else its compression {_NEEDS_CODECS}") from error


def _to_samples(raw: Array, layout: Any, columns: int, samples: int) -> Array:
    dtype, bits, rows = layout.dtype, layout.bitspersample, len(raw)
    if layout.predictor == 3:  # differences of bytes, with each row's high bytes first
        raw = raw.reshape(rows, -1, samples).cumsum(axis=1, dtype=np.uint8)
        raw = np.ascontiguousarray(raw.reshape(rows, dtype.itemsize, -1).swapaxes(1, 2))
        return np.reshape(raw.view(dtype.newbyteorder(">")), (rows, columns, samples))
    unsigned = np.dtype(f"u{dtype.itemsize}")
    if bits == 8 * dtype.itemsize:
        values = raw.view(unsigned.newbyteorder(layout.parent.byteorder)).astype(unsigned)
    else:
        digits = np.unpackbits(raw, axis=1, count=columns * samples * bits).reshape(rows, -1, bits)
        values = digits @ (1 << np.arange(bits - 1, -1, -1)).astype(unsigned)
    values = values.reshape(rows, columns, samples)
    if layout.predictor == 2:
        values = values.cumsum(axis=1, dtype=unsigned)
    return np.asarray(values.view(dtype))
