"""Reading JPEG with Pillow's parser and decoder, under our limit on size in place of Pillow's."""

import io
import re
import struct

import numpy as np
from PIL import Image, JpegImagePlugin

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.formats.pillow.containers import Decoded
from floodplane._io.header_sizes import JPEG_RATIO, check_ratio

START = b"\xff\xd8"
_END = b"\xff\xd9"
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")  # of those that have a length
_SCAN = 0xDA
_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
_ARITHMETIC = range(0xC9, 0xD0)
_COLORS = {"L": Colors("gray", 8), "RGB": Colors("rgb", 8), "CMYK": Colors("cmyk", 8)}


def decode(content: bytes, max_bytes: int) -> Decoded:
    frame, scan = _frame_and_scan(content)
    # Pillow's limit is one for the whole process, and its parser applies it. So that is given the
    # file with a size of one pixel.
    before, after = memoryview(content)[: frame + 5], memoryview(content)[frame + 9 :]
    with JpegImagePlugin.JpegImageFile(io.BytesIO(b"".join([before, b"\0\1\0\1", after]))) as tags:
        colors = _COLORS[tags.mode]
    height, width = struct.unpack_from(">2H", content, frame + 5)
    if not height or not width:
        raise FormatError("its header does not give its size")
    check_size((height, width, colors.channels), 1, max_bytes)
    # With arithmetic coding, a few bytes can truly be a blank picture of any size.
    if content[frame + 1] not in _ARITHMETIC:
        check_ratio(height * width, len(content), JPEG_RATIO)
    if content.find(_END, scan) < 0:
        raise FormatError(CUT_OFF)
    codec, _, _, arguments = tags.tile[0]
    image = Image.frombytes(tags.mode, (width, height), content, codec, arguments)
    picture = Picture(np.asarray(image).reshape(height, width, -1), colors)
    info = {str(key): value for key, value in tags.info.items()}
    return Decoded(picture, info, ("further pictures",) if "mp" in info else (), is_lossy=True)


def _frame_and_scan(content: bytes) -> tuple[int, int]:
    """Find the size and the pixels. Other segments are skipped, since they may hold a thumbnail."""
    at, frame = len(START), None
    while marker := _MARKER.search(content, at):
        if marker[0][1] in _FRAMES:
            frame = marker.start()
        elif marker[0][1] == _SCAN and frame:
            return frame, marker.start()
        at = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
    raise FormatError("its header is cut off or damaged")
