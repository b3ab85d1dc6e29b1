"""A picture's EXIF and XMP tags: its orientation, and the previews that would show old pixels."""

import re
import struct
import warnings

from floodplane._io.errors import lose

_ORIENTATION, _MAKER_NOTE, _EXIF_IFD, _THUMBNAIL_IFD = 274, 37500, 34665, -1
# Strips, SubIFDs, a JPEG, and Photoshop's and DNG's private data
_PREVIEW_TAGS = {273, 279, 330, 513, 514, 34377, 37724, 50740, _MAKER_NOTE}
_XMP_PREVIEWS = (
    rb"(?s)<(\w+:Thumbnails|\w+GImg:image|G(?:Image|Depth):Data)\b[^>]*(?<!/)>.*?</\1\s*>"
    rb"""|\s(?:\w+GImg:image|G(?:Image|Depth):Data)\s*=\s*(["']).*?\2"""
)


def exif_orientation(exif: bytes | None) -> int:
    if not exif:
        return 1
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            (tags := Image.Exif()).load(exif)
            orientation = tags.get(_ORIENTATION, 1)
    except Exception:  # viewers show a picture with broken EXIF as it is stored
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def exif_to_write(exif: bytes | None, orientation: int) -> bytes:
    """An edit's tags without previews or, if there are none, the orientation alone."""
    try:
        with warnings.catch_warnings(action="error", category=UserWarning):
            if exif:
                return _without_previews(exif.removeprefix(b"Exif\0\0"))
    except Exception:  # Pillow raises just about anything, or warns and skips tags
        lose("damaged EXIF tags")
    alone = struct.pack(">4sIH2HI2HI", b"MM\0*", 8, 1, _ORIENTATION, 3, 1, orientation, 0, 0)
    return alone if orientation != 1 else b""


def xmp_without_previews(xmp: bytes) -> bytes:
    return re.sub(_XMP_PREVIEWS, b"", xmp)


def _without_previews(exif: bytes) -> bytes:
    from PIL import Image

    old, new = Image.Exif(), Image.Exif()
    old.load(exif)
    if not (old.get_ifd(_THUMBNAIL_IFD) or _PREVIEW_TAGS & {*old, *old.get_ifd(_EXIF_IFD)}):
        return exif
    new.load(exif)  # Pillow writes the thumbnail's directory only if it has been asked for it
    for tags in (new, new.get_ifd(_EXIF_IFD)) if _EXIF_IFD in new else (new,):
        for tag in _PREVIEW_TAGS.intersection(tags):
            del tags[tag]
    return new.tobytes().removeprefix(b"Exif\0\0")
