"""What a TIFF page says of itself: how it is stored, what it shows, and which tags can be kept."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from floodplane._color.model import Colors
from floodplane._types import Array

JPEG = {6, 7, 33007, 34892}
# Tags that are made afresh for the new pixels.
_STRUCTURE_TAGS = {254, 255, 256, 257, 258, 259, 262, 266, 270, 273, 277, 278, 279, 282, 283, 284}
_STRUCTURE_TAGS |= {292, 293, 296, 305, 317, 320, 322, 323, 324, 325, 330, 338, 339, 347, 530, 532}
_STRUCTURE_TAGS |= {32997, 32998, 34675}
# Tags that describe the picture, and hold no offsets into the file.
TEXT_TAGS = {269, 271, 272, 285, 306, 315, 316, 700, 33432, 33723, 34377, 42112, 50838, 50839}
_PLACE_TAGS = {274, 286, 287, 297}
VALUE_TAGS = {290, 291, 301, 318, 319, 320, 332, 333, 334, 336, 337, 529, 531, 42112}
"""Curves, primaries, tables, inks and GDAL's scaling, which are untrue of any other quantity."""
_COPIED_TAGS = TEXT_TAGS | _PLACE_TAGS | VALUE_TAGS
_TAG_NAMES = {34665: "EXIF tags", 34853: "EXIF tags", 37724: "Photoshop layers"}
_PER_INCH = {2: 1.0, 3: 2.54}


@dataclass(frozen=True)
class PageLayout:
    """How a page, or a stack of like pages, is stored."""

    photometric: int = 1
    extrasamples: tuple[int, ...] = ()
    colormap: Array | None = None
    bits: int | None = None
    planar: bool = False
    channels: bool = False
    tile: tuple[int, int] | None = None
    compression: int = 8
    predictor: int = 1
    resolution: Any = None
    resolution_unit: int | None = None
    icc_profile: bytes | None = None
    description: bytes | None = None
    metadata: dict[str, Any] | None = None
    """If given, tifffile describes the shape: pages alone cannot, beyond three axes."""
    software: bytes | None = None
    tags: list[Any] = field(default_factory=list)

    def without_tags(self, codes: set[int]) -> "PageLayout":
        return replace(self, tags=[tag for tag in self.tags if tag[0] not in codes])


def layout_of(page: Any) -> PageLayout:
    tags = page.tags
    copied = _COPIED_TAGS - ({320} if page.photometric == 3 else set())  # else it is ImageJ's LUT
    return PageLayout(
        photometric=_photometric_as_read(page),
        extrasamples=tuple(page.extrasamples),
        colormap=page.colormap,
        bits=page.bitspersample if isinstance(page.bitspersample, int) else None,
        planar=page.planarconfig == 2 and page.samplesperpixel > 1,
        channels=page.samplesperpixel > 1,
        tile=(page.tilelength, page.tilewidth) if page.is_tiled else None,
        compression=page.compression,
        predictor=page.predictor,
        resolution=(tags.valueof(282), tags.valueof(283)) if has_resolution(page) else None,
        resolution_unit=page.resolutionunit,
        icc_profile=page.iccprofile,
        description=page.description.encode() or None,
        software=page.software.encode() or None,
        tags=[_copy_of(tag) for tag in tags if tag.code in copied],
    )


def _copy_of(tag: Any) -> tuple[Any, ...]:
    # tifffile miscounts fractions that it is given as bytes.
    value = tag.value if tag.dtype in (5, 10) else tag.astuple()[3]
    first_page_only = tag.code in TEXT_TAGS or tag.name == "PageNumber"
    return tag.code, tag.dtype, tag.count, value, first_page_only


def _photometric_as_read(page: Any) -> int:
    """The JPEG decoder turns YCbCr into RGB."""
    return 2 if page.photometric == 6 and page.compression in JPEG else int(page.photometric)


def colors_of(page: Any) -> Colors | None:
    bits, extra = page.bitspersample, tuple(page.extrasamples)
    if page.dtype.kind not in "ub" or not isinstance(bits, int) or bits > 16:
        return None
    if page.photometric == 3:
        table = np.asarray(page.colormap).T
        if table.max() < 256 or not (table % 257).any():  # some old writers store 8-bit values
            table = table.astype(np.uint8)
        opaque = np.full((len(table), 1), np.iinfo(table.dtype).max, table.dtype)
        return Colors("palette", bits, palette=np.hstack([table, opaque]))
    colors = {
        (0, 1): Colors("gray", bits, inverted=True),
        (1, 1): Colors("gray", bits),
        (2, 3): Colors("rgb", bits),
        (5, 4): Colors("cmyk", bits),
    }.get((_photometric_as_read(page), page.samplesperpixel - len(extra)))
    if colors is None or extra not in ((), (1,), (2,)):
        return None
    return replace(colors, alpha=bool(extra), premultiplied=extra == (1,))


def are_alike(page: Any, other: Any) -> bool:
    """Whether the same numbers mean the same on two pages, however each is compressed."""
    names = ("shape", "dtype", "bitspersample", "photometric", "extrasamples", "is_reduced")
    return all(getattr(page, name) == getattr(other, name) for name in names) and (
        page.photometric != 3 or np.array_equal(page.colormap, other.colormap)
    )


def shaped_details(page: Any) -> dict[str, Any]:
    """tifffile's own description of the array that starts at a page."""
    text = page.shaped_description or ""
    return dict(json.loads(text)) if text.startswith("{") else {}


def lost_tags(first: Any, later: list[Any]) -> list[str]:
    """What a stack's pages say that is not written back, in words for the user."""
    names = [
        _TAG_NAMES.get(tag.code) or f"{'private' if tag.name.isdigit() else tag.name} tags"
        for tag in first.tags
        if tag.code not in _STRUCTURE_TAGS | _COPIED_TAGS
    ]
    shared = (_COPIED_TAGS | {270, 282, 283, 34675}) - {297, 320}
    if any(
        not np.array_equal(tag.value, first.tags.valueof(tag.code))
        for page in later
        for tag in getattr(page, "tags", ())
        if tag.code in shared
    ):
        names.append("later pages' own names, descriptions and other tags")
    return list(dict.fromkeys(names))


def has_resolution(page: Any) -> bool:
    fractions = [page.tags.valueof(code) for code in (282, 283)]
    return all(isinstance(f, tuple) and len(f) == 2 and min(f) > 0 for f in fractions)


def dpi_of(page: Any) -> tuple[float, float] | None:
    factor = _PER_INCH.get(page.resolutionunit)
    if not factor or not has_resolution(page):
        return None
    return page.resolution[0] * factor, page.resolution[1] * factor
