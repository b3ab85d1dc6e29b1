"""Which pages of a TIFF are its stack, and reading them once their claims have been checked."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.formats.tiff import codecs
from floodplane._io.formats.tiff.pages import are_alike, shaped_details
from floodplane._io.header_sizes import DEFLATE_RATIO, JPEG_RATIO, LZW_RATIO, TOO_FEW, check_ratio
from floodplane._types import Array

MISSING_PAGES = "some pages of its stack are missing or in other files; save it as one file"
# By compression. The others can truly hold a blank page of any size in a few bytes.
_BEST_RATIOS = {
    1: 1,
    5: LZW_RATIO,
    7: 2 * JPEG_RATIO,
    8: DEFLATE_RATIO,
    32773: 64,
    32946: DEFLATE_RATIO,
}


@dataclass(frozen=True)
class Stack:
    pages: list[Any]
    shape: tuple[int, ...]
    axes: str
    kind: str
    """What gave the shape, as tifffile calls it."""
    series: Any = None
    """Set if tifffile sees the same stack, and so can read it at once."""

    @property
    def first(self) -> Any:
        return self.pages[0].keyframe

    def read(self) -> Array:
        if self.series is not None and _tifffile_decodes(self.first):
            data = self.series.asarray()
        else:
            data = np.empty((len(self.pages), *self.first.shape), self.first.dtype)
            for index, page in enumerate(self.pages):
                data[index] = read_page(page)
        return np.asarray(data.view(np.uint8) if data.dtype == bool else data).reshape(self.shape)


def check_whole(page: Any, max_bytes: int) -> None:
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    if max(ends, default=0) > page.parent.filehandle.size:
        check_size(page.shape, page.dtype.itemsize, max_bytes)
        raise FormatError(CUT_OFF)


def check_plausible(page: Any, max_bytes: int) -> None:
    """Refuse a page that is too large, or that its file is too short for."""
    layout = page.keyframe
    if layout.dtype is None or not layout.size:  # it is never decoded, and may be only a thumbnail
        return
    check_size(layout.shape, layout.dtype.itemsize, max_bytes)
    if layout.is_tiled:  # a tile is decoded whole, and is often larger than a small picture
        check_size(layout.chunks, layout.dtype.itemsize, max(max_bytes, 16 << 20))
    segments = math.prod(layout.chunked)
    if len(page.dataoffsets) < segments and not layout.is_contiguous:  # tifffile would fill them in
        raise FormatError(TOO_FEW)
    if ratio := _BEST_RATIOS.get(layout.compression):
        blank = page.databytecounts.count(0) / segments  # a sparse file has some
        bits = layout.imagelength * layout.imagewidth * (1 - blank) * np.min(layout.bitspersample)
        check_ratio(bits / 8, page.parent.filehandle.size, ratio)


def find_stack(file: Any, pages: list[Any], max_bytes: int) -> Stack:
    if file.is_shaped and _is_saved_page_by_page(pages):
        file.is_shaped = False  # tifffile would see an array in each page
    series = file.series[0]
    first = series.keyframe
    if series.kind in ("generic", "uniform"):
        alike = [page for page in pages if are_alike(page.keyframe, first)]
        if [page.offset for page in alike] != [page.offset for page in series.pages]:
            several = len(alike) > 1
            shape, axes = (len(alike),) * several + first.shape, "I" * several + first.axes
            return Stack(alike, shape, axes, series.kind)
    size = check_size(series.shape, series.dtype.itemsize, max_bytes)
    if series.dataoffset is not None and series.dataoffset + size > file.filehandle.size:
        raise FormatError(CUT_OFF)
    if not series.is_truncated and size > len(pages) * first.nbytes:
        raise FormatError(TOO_FEW)
    if any(page is None or page.parent is not file for page in series.pages):
        raise FormatError(MISSING_PAGES)
    return Stack(list(series.pages), series.shape, series.axes, series.kind, series)


def _is_saved_page_by_page(pages: list[Any]) -> bool:
    first = pages[0]
    if first.samplesperpixel > 1 and "S" not in shaped_details(first).get("axes", "S"):
        return False  # the page is a whole array of three or four planes
    alike = [page for page in pages if are_alike(page.keyframe, first)]
    described = (page for page in alike if page.keyframe.is_shaped)
    shapes = (shaped_details(page.keyframe).get("shape", [0]) for page in described)
    return len(alike) > 1 and all(math.prod(shape) == first.size for shape in shapes)


def read_page(page: Any) -> Array:
    if _tifffile_decodes(page.keyframe):
        return np.asarray(page.asarray())
    return codecs.decode(page)


def _tifffile_decodes(page: Any) -> bool:
    whole = page.bitspersample in (1, 8, 16, 32, 64)
    built_in = whole and page.compression in (1, 8, 32946) and page.predictor != 3
    return built_in or codecs.has_all()
