"""What the decoders share, and what GIF and BMP files hold besides the picture."""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import ImageFile

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._io.errors import CUT_OFF, FormatError
from floodplane._io.narrowing import NUMBERS_MARK

# Where each format says that its pixels are numbers. BMP leaves four bytes to applications.
GIF_MARK = NUMBERS_MARK.encode()
WEBP_MARK = f'<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="{NUMBERS_MARK}"/>'.encode()
BMP_MARK, BMP_MARK_OFFSET = b"flPN", 6

# By Pillow's name for the mode.
COLORS = {
    "1": Colors("gray", 1),
    "L": Colors("gray", 8),
    "RGB": Colors("rgb", 8),
    "RGBA": Colors("rgb", 8, alpha=True),
    "CMYK": Colors("cmyk", 8),
}
_GIF_APPLICATIONS = {b"ICCRGBG1": "ICC profile", b"XMP Data": "XMP tags"}


class Decoded(NamedTuple):
    picture: Picture
    info: dict[str, Any]
    """The file's tags, by Pillow's names."""
    unread: tuple[str, ...]
    is_lossy: bool


class Header(NamedTuple):
    tags: dict[str, object]
    """The keywords for Pillow's `save`."""
    unread: tuple[str, ...]
    """What the file holds that no edit keeps, in words for the user."""


def take_numbers_mark(content: bytes, tags: dict[str, object]) -> bool:
    """Tell whether a file marks its pixels as numbers, and take that mark out of its tags."""
    for key, mark in ("comment", GIF_MARK), ("xmp", WEBP_MARK):
        if tags.get(key) == mark:
            del tags[key]
            return True
    return content.startswith(b"BM") and content.startswith(BMP_MARK, BMP_MARK_OFFSET)


def check_whole(content: bytes, image: ImageFile.ImageFile) -> None:
    """Refuse a file that lacks its end. The program may have set Pillow to fill that in."""
    if image.format == "GIF":
        is_whole = all(end <= len(content) for _, end in _gif_blocks(content))
    else:
        is_whole = image.tile[0].offset + _bytes_of_bmp(content, image) <= len(content)
    if not is_whole:
        raise FormatError(CUT_OFF)


def unread(content: bytes, image: ImageFile.ImageFile) -> Iterator[str]:
    """Name what a file holds that no edit keeps."""
    return _unread_in_gif(content) if image.format == "GIF" else _unread_in_bmp(content, image)


def gif_shape(content: bytes) -> tuple[int, int]:
    """Return the rows and columns of a GIF's screen, or of its frames where they reach further."""
    width, height = struct.unpack_from("<2H", content, 6)
    for start, _ in _gif_blocks(content):
        if content.startswith(b",", start):
            left, top, across, down = struct.unpack_from("<4H", content, start + 1)
            width, height = max(width, left + across), max(height, top + down)
    return height, width


def _gif_blocks(content: bytes) -> Iterator[tuple[int, int]]:
    """Give the start and the end of each frame and extension."""

    def table_bytes(flags_at: int) -> int:
        if flags_at >= len(content):
            raise FormatError(CUT_OFF)
        flags = content[flags_at]
        return 3 * (2 << (flags & 7)) if flags & 128 else 0

    at = 13 + table_bytes(10)
    while content.startswith((b"!", b","), start := at):
        at += 11 + table_bytes(at + 9) if content.startswith(b",", at) else 2
        while at < len(content) and content[at]:
            at += 1 + content[at]
        at += 1
        yield start, at


def _unread_in_gif(content: bytes) -> Iterator[str]:
    if content[12] not in (0, 49):
        yield "pixel aspect ratio"
    end, is_past_picture = len(content), False
    for start, end in _gif_blocks(content):
        label, application = content[start:end][:2], content[start + 3 : start + 11]
        if label.startswith(b","):
            is_past_picture = True
        elif label == b"!\xfe" and is_past_picture:
            yield "closing comment"
        elif label not in (b"!\xf9", b"!\xfe") and application != b"NETSCAPE":
            yield _GIF_APPLICATIONS.get(application, "unknown extensions")
    if any(content[end + 1 :]):
        yield "trailing bytes"


def _bytes_of_bmp(content: bytes, image: ImageFile.ImageFile) -> int:
    """Return how many bytes its pixels take, or 0 if they are packed and it does not say."""
    codec, _, _, arguments = image.tile[0]
    if codec == "raw" and isinstance(arguments, tuple):
        return int(arguments[1]) * image.height
    return int.from_bytes(content[34:38], "little")


def _unread_in_bmp(content: bytes, image: ImageFile.ImageFile) -> Iterator[str]:
    _, _, offset, arguments = image.tile[0]
    size = _bytes_of_bmp(content, image)
    if content[14] == 124 and content[70:74] in (b"DEBM", b"KNIL"):
        yield "ICC profile"
    elif size and any(content[offset + size :]):
        yield "trailing bytes"
    if content[14] >= 108 and not any(content[70:74]) and any(content[74:122]):
        yield "gamma and colour space"
    has_spare_bytes = arguments and arguments[0] == "BGRX"
    if has_spare_bytes and np.ptp(np.frombuffer(content, "u1", size, offset)[3::4]):
        yield "fourth byte of each pixel (its header does not call it alpha)"
