"""Reading JPEG with Pillow's parser and decoder, under our limit on size in place of Pillow's."""

import io
import re
import struct

import numpy as np
from PIL import Image, JpegImagePlugin

from floodplane._color.picture import Picture
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.formats.pillow.containers import COLORS, Decoded
from floodplane._io.header_sizes import JPEG_RATIO, check_ratio

START = b"\xff\xd8"
_END = b"\xff\xd9"
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")  # of those that have a length
# The second bytes of markers. A frame's header has the size, and a scan's comes before the pixels.
_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
_ARITHMETIC_FRAMES = (0xC9, 0xCA)
_SCAN = 0xDA


def decode(content: bytes, max_bytes: int) -> Decoded:
    frame, pixels = _offsets(content)
    # Pillow refuses a large picture as it reads the tags, by a limit that the whole process shares.
    # So it reads them from a copy of the header in which the size is one pixel.
    header = content[: frame + 5] + struct.pack(">2H", 1, 1) + content[frame + 9 : pixels]
    with JpegImagePlugin.JpegImageFile(io.BytesIO(header)) as tags:
        colors = COLORS[tags.mode]
    height, width = struct.unpack_from(">2H", content, frame + 5)
    if not height or not width:
        raise FormatError("its header does not give its size")
    check_size((height, width, colors.channels), 1, max_bytes)
    # With arithmetic coding, a few bytes can truly be a blank picture of any size.
    if content[frame + 1] not in _ARITHMETIC_FRAMES:
        check_ratio(height * width, len(content), JPEG_RATIO)
    if content.find(_END, pixels) < 0:
        raise FormatError(CUT_OFF)
    codec, _, _, arguments = tags.tile[0]
    image = Image.frombytes(tags.mode, (width, height), content, codec, arguments)
    picture = Picture(np.asarray(image).reshape(height, width, -1), colors)
    info = {str(key): value for key, value in tags.info.items()}
    return Decoded(picture, info, ("further pictures",) if "mp" in info else (), is_lossy=True)


def _offsets(content: bytes) -> tuple[int, int]:
    """Return where the frame's header starts, and where the compressed pixels start.

    This steps from one segment to the next. A plain search could find the markers of a thumbnail,
    which is a whole JPEG inside a segment.
    """
    at, frame = len(START), None
    while marker := _MARKER.search(content, at):
        at = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
        if marker[0][1] in _FRAMES:
            frame = marker.start()
        elif marker[0][1] == _SCAN and frame:
            return frame, at
    raise FormatError("its header is cut off or damaged")
