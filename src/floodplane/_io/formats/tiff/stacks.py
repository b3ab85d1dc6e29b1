"""Which pages of a TIFF are its stack, and which its pyramid."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tifffile import TiffFile, TiffPage, TiffPageSeries

from floodplane._engine import default_threads
from floodplane._errors import shape_text
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.formats.tiff import imagej
from floodplane._io.formats.tiff.checks import end_of_cells
from floodplane._io.formats.tiff.pages import are_alike, shaped_details
from floodplane._io.formats.tiff.repeats import AnyPage, distinct, parsed
from floodplane._io.header_sizes import TOO_FEW
from floodplane._types import Array

MISSING_PAGES = "some pages of its stack are missing or in other files; save it as one file"
PLAIN = ("generic", "uniform")
"""tifffile's kinds of stack that nothing describes."""
# Slide scanners do not mark their pyramids and thumbnails as such.
_SLIDES = ("svs", "ndpi", "qpi", "bif", "scn", "philips")
# A smaller page that is not marked as reduced must correlate so well to be a copy of the stack.
_LEAST_CORRELATION = 0.95


class Stack(NamedTuple):
    pages: list[AnyPage]
    shape: tuple[int, ...]
    axes: str
    kind: str
    """What gave the shape, as tifffile calls it."""
    parts: Sequence[AnyPage | TiffPageSeries]
    """The series or the pages that hold its cells, in equal shares."""

    @property
    def first(self) -> TiffPage:
        return parsed(self.pages[0])

    def read(self) -> Array:
        data = np.empty((len(self.parts), *self.parts[0].shape), self.first.dtype)
        for part, out in zip(self.parts, data, strict=True):
            part.asarray(out=out, maxworkers=default_threads(out.nbytes))
        return (data.view(np.uint8) if data.dtype == bool else data).reshape(self.shape)


def find_stack(file: TiffFile, pages: list[AnyPage], max_bytes: int) -> Stack:
    """Find the pages that hold a file's cells, and the shape that they make."""
    if file.is_shaped and _is_saved_page_by_page(pages):
        # tifffile would see an array in each page.
        file.is_shaped = False  # type: ignore[attr-defined]
    imagej.correct_count(file)
    series = min(file.series, key=lambda each: each.keyframe.is_reduced)
    first, images = series.keyframe, [series]
    if first.dtype is None:
        raise FormatError(f"its samples of {first.bitspersample} bits are of no known type")
    if series.kind in PLAIN:
        if imagej.count_pages(file) > len(pages):  # tifffile would take those that are left
            raise FormatError(CUT_OFF)
        kind = first.shape, first.is_reduced
        same = (page for page in distinct(pages) if (page.shape, page.is_reduced) == kind)
        hashes = {page.offset: page.hash for page in same if are_alike(page, first)}
        alike = [page for page in pages if parsed(page).offset in hashes]
        if len(alike) != len(series) or set(hashes.values()) - {first.hash}:
            stack = _joined(alike, alike, series.kind)
            check_size(stack.shape, first.dtype.itemsize, max_bytes)
            return stack
    elif series.kind == "ome":
        images = [s for s in file.series if (s.shape, s.axes) == (series.shape, series.axes)]
        images = [image for image in images if are_alike(image.keyframe, first)]
    stack = _joined([], images, series.kind)
    size = check_size(stack.shape, first.dtype.itemsize, max_bytes)
    if series.dataoffset is not None and series.dataoffset + series.nbytes > file.filehandle.size:
        raise FormatError(CUT_OFF)
    if not series.is_truncated and size > len(pages) * first.nbytes:
        raise FormatError(TOO_FEW)
    for image in images:
        stack.pages.extend(_members_of(image, pages))
    # tifffile takes a description's word that pages are adjacent, though an editor moved them.
    starts = [page.dataoffsets[0] for page in stack.pages]
    if series.dataoffset is not None and (np.diff(starts) != first.nbytes).any():
        return stack._replace(parts=stack.pages)
    return stack


def _members_of(series: TiffPageSeries, pages: list[AnyPage]) -> list[AnyPage]:
    """Pick the pages of a series from all those of its file."""
    members: Sequence[AnyPage | None]
    if series.kind in ("shaped", "imagej"):  # they follow the first, and tifffile would parse each
        members = [page for page in pages if not page.is_subifd][series.keyframe.index :]
        members = members[: len(series)]
    else:
        members = list(series)
    own = [page.offset for page in members if page and page.parent is pages[0].parent]
    if len(own) < len(series):
        raise FormatError(MISSING_PAGES)
    by_offset = {page.offset: page for page in pages}
    return [by_offset[offset] for offset in own]


def _joined(pages: list[AnyPage], parts: Sequence[AnyPage | TiffPageSeries], kind: str) -> Stack:
    """Make a stack of some parts. If there are several, they are a first axis I."""
    shape, axes = parts[0].shape, parts[0].axes
    if len(parts) > 1:
        shape, axes = (len(parts), *shape), "I" + axes
    return Stack(pages, shape, axes, kind, parts)


def _is_saved_page_by_page(pages: list[AnyPage]) -> bool:
    first = parsed(pages[0])
    if first.samplesperpixel > 1 and "S" not in shaped_details(first).get("axes", "S"):
        return False  # the page is a whole array of three or four planes
    described = (page for page in distinct(pages) if page.is_shaped and page.shape == first.shape)
    shapes = (shaped_details(page).get("shape", [0]) for page in described)
    return len(pages) > 1 and all(math.prod(shape) == first.size for shape in shapes)


def find_levels(stack: Stack, data: Array, pages: list[AnyPage], lost: list[str]) -> list[TiffPage]:
    """Find the first page of each level. Leave out thumbnails, and refuse any other page."""
    first, members = stack.first, {page.offset for page in stack.pages}
    groups: dict[tuple[tuple[int, ...], bool, bool], list[TiffPage]] = {}
    for page in (parsed(page) for page in pages if page.offset not in members):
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
    if parsed(pages[0]).is_reduced and not first.is_reduced:
        lost.append("tags of its first page, a thumbnail")
    return levels


def _is_copy(page: TiffPage, first: TiffPage, data: Array) -> bool:
    """Tell whether a page shows the first one, reduced to the nearest cells or to their means."""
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


def has_trailing_data(stack: Stack, pages: list[AnyPage]) -> bool:
    file, start = pages[0].parent, getattr(stack.parts[0], "dataoffset", None)
    ends = [start + stack.parts[0].nbytes if start else 0, *map(end_of_cells, pages)]
    last = max(pages, key=lambda page: page.offset).aspage()
    for page in (*distinct(pages), last):  # a directory ends with the offset of the next
        ends += [tag.valueoffset + tag.valuebytecount for tag in page.tags]
        ends += [tag.offset + file.tiff.tagsize + file.tiff.offsetsize for tag in page.tags]
    # GDAL repeats the last four bytes of a tile, and tifffile the values of a stack's last tags.
    repeated = [tag.valuebytecount for tag in last.tags if tag.valueoffset < last.offset]
    file.filehandle.seek(max(ends) + 4 + (sum(repeated) if len(pages) > 1 else 0))
    return any(file.filehandle.read(1 << 16))
