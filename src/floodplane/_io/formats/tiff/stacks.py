"""Which pages of a TIFF are its stack and its pyramid, and reading them once they are checked."""

import math
from typing import Any, NamedTuple

import numpy as np

from floodplane._engine import usable_cpus
from floodplane._errors import shape_text
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.formats.tiff.pages import are_alike, shaped_details
from floodplane._io.header_sizes import DEFLATE_RATIO, JPEG_RATIO, LZW_RATIO, TOO_FEW, check_ratio
from floodplane._types import Array

MISSING_PAGES = "some pages of its stack are missing or in other files; save it as one file"
PLAIN = ("generic", "uniform")
"""tifffile's kinds of stack that nothing describes."""
# Slide scanners do not mark their pyramids and thumbnails as such.
_SLIDES = ("svs", "ndpi", "qpi", "bif", "scn", "philips")
# By compression. The others can truly hold a blank page of any size in a few bytes.
_BEST_RATIOS = {1: 1, 5: LZW_RATIO, 7: 2 * JPEG_RATIO, 32773: 64}
_BEST_RATIOS |= {8: DEFLATE_RATIO, 32946: DEFLATE_RATIO}
# A smaller page that is not marked as reduced must correlate so well to be a copy of the stack.
_LEAST_CORRELATION = 0.95


class Stack(NamedTuple):
    pages: list[Any]
    shape: tuple[int, ...]
    axes: str
    kind: str
    """What gave the shape, as tifffile calls it."""
    parts: list[Any]
    """The series or the pages that hold its cells, in equal shares."""

    def read(self) -> Array:
        data = np.empty((len(self.parts), *self.parts[0].shape), self.pages[0].dtype)
        for part, out in zip(self.parts, data, strict=True):
            part.asarray(out=out, maxworkers=usable_cpus())
        return (data.view(np.uint8) if data.dtype == bool else data).reshape(self.shape)


def pages_of(file: Any, max_bytes: int) -> list[Any]:
    """With their SubIFDs. A file that ends before one of them does is refused."""
    pages = [each for page in file.pages for each in (page, *(page.pages or ()))]
    for page in pages:
        if _end_of_cells(page) > file.filehandle.size:
            check_size(page.shape, page.dtype.itemsize, max_bytes)
            raise FormatError(CUT_OFF)
    return pages


def _end_of_cells(page: Any) -> int:
    return max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0)


def check_plausible(page: Any, max_bytes: int) -> None:
    """Refuse a page that is too large, or that its file is too short for."""
    if page.dtype is None or not page.size:  # it is never decoded, and may be only a thumbnail
        return
    check_size(page.shape, page.dtype.itemsize, max_bytes)
    if page.is_tiled:  # a tile is decoded whole, and is often larger than a small picture
        check_size(page.chunks, page.dtype.itemsize, max(max_bytes, 16 << 20))
    segments = math.prod(page.chunked)
    if len(page.dataoffsets) < segments and not page.is_contiguous:  # tifffile would fill them in
        raise FormatError(TOO_FEW)
    if ratio := _BEST_RATIOS.get(page.compression):
        blank = page.databytecounts.count(0) / segments  # a sparse file has some
        bits = page.imagelength * page.imagewidth * (1 - blank) * np.min(page.bitspersample)
        check_ratio(bits / 8, page.parent.filehandle.size, ratio)


def find_stack(file: Any, pages: list[Any], max_bytes: int) -> Stack:
    if file.is_shaped and _is_saved_page_by_page(pages):
        file.is_shaped = False  # tifffile would see an array in each page
    series = min(file.series, key=lambda each: each.keyframe.is_reduced)
    first, parts = series.keyframe, [series]
    if series.kind in PLAIN:
        if (file.imagej_metadata or {}).get("images", 0) > len(pages):  # tifffile takes the rest
            raise FormatError(CUT_OFF)
        same = (p for p in pages if (p.shape, p.is_reduced) == (first.shape, first.is_reduced))
        alike = [page for page in same if are_alike(page, first)]
        if len(alike) != len(series) or any(page.hash != first.hash for page in alike):
            parts = alike
    elif series.kind == "ome":
        images = (s for s in file.series if (s.shape, s.axes) == (series.shape, series.axes))
        parts = [image for image in images if are_alike(image.keyframe, first)]
    several = len(parts) > 1
    shape, axes = (len(parts),) * several + parts[0].shape, "I" * several + parts[0].axes
    size = check_size(shape, first.dtype.itemsize, max_bytes)
    if parts[0] in pages:
        return Stack(parts, shape, axes, series.kind, parts)
    if series.dataoffset is not None and series.dataoffset + series.nbytes > file.filehandle.size:
        raise FormatError(CUT_OFF)
    if not series.is_truncated and size > len(pages) * first.nbytes:
        raise FormatError(TOO_FEW)
    members = [page for part in parts for page in part]
    if any(page is None or page.parent is not file for page in members):
        raise FormatError(MISSING_PAGES)
    with_tags = {page.offset: page for page in pages}
    return Stack([with_tags[page.offset] for page in members], shape, axes, series.kind, parts)


def _is_saved_page_by_page(pages: list[Any]) -> bool:
    first = pages[0]
    if first.samplesperpixel > 1 and "S" not in shaped_details(first).get("axes", "S"):
        return False  # the page is a whole array of three or four planes
    described = (page for page in pages if page.is_shaped and page.shape == first.shape)
    shapes = (shaped_details(page).get("shape", [0]) for page in described)
    return len(pages) > 1 and all(math.prod(shape) == first.size for shape in shapes)


def find_levels(stack: Stack, data: Array, pages: list[Any], lost: list[str]) -> list[Any]:
    """The first page of each level. Thumbnails are left out, and any other page is refused."""
    first, members = stack.pages[0], {page.offset for page in stack.pages}
    groups: dict[Any, list[Any]] = {}
    for page in pages:
        if page.offset not in members:
            groups.setdefault((page.shape, page.is_reduced, page.is_subifd), []).append(page)
    levels = []
    for group in groups.values():
        page = group[0]
        shares = page.imagelength / first.imagelength, page.imagewidth / first.imagewidth
        slack = 1 / first.imagelength + 1 / first.imagewidth
        is_to_scale = page.size < first.size and abs(shares[0] - shares[1]) <= slack
        is_level = is_to_scale and len(group) == len(stack.pages) and are_alike(page, first)
        is_marked = page.is_reduced or stack.kind in _SLIDES
        if is_level and (is_marked or (min(shares) <= 0.5 + slack and _is_copy(page, first, data))):
            levels.append(page)
        elif not is_marked:
            one, other = (f"{shape_text(p.shape)} {p.dtype}" for p in (first, page))
            raise FormatError(
                f"its pages are not one stack ({other} after {one}, or other colours), and only "
                "the first image would be worked on; save each image as a file of its own"
            )
        elif len(group) > 1 or (stack.kind in _SLIDES and not is_to_scale):  # as a label is
            lost.append("smaller pages")
    lost += ["tags of its first page, a thumbnail"] * (pages[0].is_reduced > first.is_reduced)
    return levels


def _is_copy(page: Any, first: Any, data: Array) -> bool:
    """Whether a page shows the first one, reduced to the nearest cells or to their means."""
    small = page.asarray(squeeze=False).astype(np.float32)
    nearest = means = data.reshape(-1, *first.shaped)[0]
    for axis in (2, 3):
        starts = nearest_cells(first.shaped[axis], page.shaped[axis])
        nearest, means = nearest.take(starts, axis), np.add.reduceat(means, starts, axis, "f4")
    with np.errstate(all="ignore"):
        likeness = (np.corrcoef(each.ravel(), small.ravel())[0, 1] for each in (nearest, means))
        return np.array_equal(nearest, small) or any(n >= _LEAST_CORRELATION for n in likeness)


def nearest_cells(length: int, reduced: int) -> Array:
    step = round(length / reduced)
    is_whole = step and abs(length / step - reduced) < 1
    return np.arange(reduced) * step if is_whole else np.arange(reduced) * length // reduced


def has_trailing_data(stack: Stack, pages: list[Any]) -> bool:
    file, start = pages[0].parent, getattr(stack.parts[0], "dataoffset", None)
    ends = [start + stack.parts[0].nbytes if start else 0, *map(_end_of_cells, pages)]
    for page in pages:  # a directory ends with the offset of the next
        ends += [tag.valueoffset + tag.valuebytecount for tag in page.tags]
        ends += [tag.offset + file.tiff.tagsize + file.tiff.offsetsize for tag in page.tags]
    # GDAL repeats the last four bytes of a tile, and tifffile the values of a stack's last tags.
    repeated = [tag.valuebytecount for tag in pages[-1].tags if tag.valueoffset < pages[-1].offset]
    file.filehandle.seek(max(ends) + 4 + sum(repeated) * (len(pages) > 1))
    return any(file.filehandle.read(1 << 16))
