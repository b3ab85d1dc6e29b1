"""What GIF, BMP and WebP files hold besides the picture that Pillow reads."""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import ImageFile

_GIF_APPLICATIONS = {b"ICCRGBG1": "ICC profile", b"XMP Data": "XMP tags"}
_WEBP_CHUNKS = {b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ICCP", b"EXIF", b"XMP "}


class Header(NamedTuple):
    tags: dict[str, Any]
    """As Pillow's `save` takes them."""
    unread: tuple[str, ...]
    """What the file holds that no edit keeps, in words for the user."""


def unread(content: bytes, image: ImageFile.ImageFile) -> Iterator[str]:
    if image.format == "GIF":
        yield from _unread_in_gif(content)
    elif image.format == "BMP":
        yield from _unread_in_bmp(content, image)
    elif image.format == "WEBP":
        yield from _unread_in_webp(content)


def _unread_in_gif(content: bytes) -> Iterator[str]:
    def table_bytes(flags: int) -> int:
        return 3 * (2 << (flags & 7)) * (flags >> 7)

    if content[12] not in (0, 49):
        yield "pixel aspect ratio"
    at, is_past_picture = 13 + table_bytes(content[10]), False
    while (start := content[at : at + 2])[:1] in (b"!", b","):
        if start[:1] == b",":
            at, is_past_picture = at + 11 + table_bytes(content[at + 9]), True
        else:
            application, at = content[at + 3 : at + 11], at + 2
            if start == b"!\xfe" and is_past_picture:
                yield "closing comment"
            elif start not in (b"!\xf9", b"!\xfe") and application != b"NETSCAPE":
                yield _GIF_APPLICATIONS.get(application, "unknown extensions")
        while at < len(content) and content[at]:
            at += 1 + content[at]
        at += 1
    if any(content[at + 1 :]):
        yield "trailing bytes"


def _unread_in_bmp(content: bytes, image: ImageFile.ImageFile) -> Iterator[str]:
    tile: Any = image.tile[0]
    is_raw = tile.codec_name == "raw"
    size = tile.args[1] * image.height if is_raw else int.from_bytes(content[34:38], "little")
    if content[14] == 124 and content[70:74] in (b"DEBM", b"KNIL"):
        yield "ICC profile"
    elif size and any(content[tile.offset + size :]):
        yield "trailing bytes"
    if content[14] >= 108 and not any(content[70:74]) and any(content[74:122]):
        yield "gamma and colour space"
    if tile.args[0] == "BGRX" and np.ptp(np.frombuffer(content, "u1")[tile.offset :][3:size:4]):
        yield "fourth byte of each pixel (its header does not call it alpha)"


def _unread_in_webp(content: bytes) -> Iterator[str]:
    for name in sorted(webp_chunks(content) - _WEBP_CHUNKS):
        yield f"{name.decode('latin-1')!r} chunk"
    if any(content[8 + struct.unpack_from("<4xI", content)[0] :]):
        yield "trailing bytes"


def webp_chunks(content: bytes) -> set[bytes]:
    names, at = set(), 12
    while at <= struct.unpack_from("<4xI", content)[0]:
        name, size = struct.unpack_from("<4sI", content, at)
        names.add(name)
        at += 8 + size + size % 2
    return names
