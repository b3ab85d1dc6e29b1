"""Refusing a TIFF that lacks a part, or whose header claims more than it can hold.

tifffile only logs a broken chain of pages or tags, and carries on with what is left.
"""

import math
import struct
from operator import add

from tifffile import COMPRESSION, TiffFile, TiffPage

from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.formats.tiff.repeats import AnyPage, Original
from floodplane._io.header_sizes import DEFLATE_RATIO, JPEG_RATIO, LZW_RATIO, TOO_FEW, check_ratio

# Other kinds of compression can truly hold a blank page of any size in a few bytes.
_BEST_RATIOS: dict[int, int] = {
    COMPRESSION.NONE: 1,
    COMPRESSION.LZW: LZW_RATIO,
    COMPRESSION.JPEG: 2 * JPEG_RATIO,
    COMPRESSION.PACKBITS: 64,
    COMPRESSION.ADOBE_DEFLATE: DEFLATE_RATIO,
    COMPRESSION.DEFLATE: DEFLATE_RATIO,
}


def whole_pages(file: TiffFile, max_bytes: int) -> list[AnyPage]:
    """List a file's pages, each followed by its SubIFDs. Refuse it if any part is missing."""
    if not file.pages:
        raise FormatError(CUT_OFF)
    file.pages.cache = True  # or a stack would parse them again
    first, pages, seen = file.pages.first, list[AnyPage](), set[int]()
    offset, original, is_uniform = first.offset, None, not file.tiff.is_ndpi
    while offset:
        if offset in seen:
            raise FormatError("it is damaged: its pages run in a circle")
        entries, following = _directory_at(file, offset)
        if original and (frame := original.repeat(len(seen), offset, entries)):
            pages.append(frame)
        else:
            page, *below = _with_subifds(file, len(seen))
            pages += page, *below
            # tifffile reads the pages that it has not parsed as it does the first.
            is_uniform &= (page.hash, page.is_contiguous) == (first.hash, first.is_contiguous)
            original = Original(page, entries) if following and is_uniform and not below else None
        seen.add(offset)
        offset = following
    for each in pages:
        if end_of_cells(each) > file.filehandle.size:
            check_size(each.shape, each.dtype.itemsize if each.dtype else 1, max_bytes)
            raise FormatError(CUT_OFF)
    return pages


def _with_subifds(file: TiffFile, index: int) -> list[TiffPage]:
    """Parse a page and its SubIFDs, and check that all their tags were read."""
    try:
        page = file.pages[index].aspage()
    except IndexError:
        raise FormatError(CUT_OFF) from None
    below = [level.aspage() for level in page.pages or ()]
    if len(below) < sum(map(bool, page.subifds or ())):
        raise FormatError(CUT_OFF)
    for each in (page, *below):
        if len(each.tags) < len(_directory_at(file, each.offset)[0]):
            raise FormatError("it is cut off or damaged: some of its tags cannot be read")
    return [page, *below]


def _directory_at(file: TiffFile, offset: int) -> tuple[list[bytes], int]:
    """Read the entry of each of a page's tags, and the offset of the next page."""
    handle, form = file.filehandle, file.tiff
    if offset + form.tagnosize > handle.size:
        raise FormatError(CUT_OFF)
    handle.seek(offset)
    size = struct.unpack(form.tagnoformat, handle.read(form.tagnosize))[0] * form.tagsize
    if offset + form.tagnosize + size + form.offsetsize > handle.size:
        raise FormatError(CUT_OFF)
    table = handle.read(size)
    entries = [table[start : start + form.tagsize] for start in range(0, size, form.tagsize)]
    return entries, struct.unpack(form.offsetformat, handle.read(form.offsetsize))[0]


def end_of_cells(page: AnyPage) -> int:
    return max(map(add, page.dataoffsets, page.databytecounts), default=0)


def check_plausible(page: TiffPage, max_bytes: int) -> None:
    """Refuse a page that is too large, or that its file is too short for."""
    if page.dtype is None or not page.size:  # it is never decoded, and may be only a thumbnail
        return
    check_size(page.shape, page.dtype.itemsize, max_bytes)
    if page.is_tiled:  # a tile is decoded whole, and is often larger than a small picture
        check_size(page.chunks, page.dtype.itemsize, max(max_bytes, 16 << 20))
    segments = math.prod(page.chunked)
    is_in_one_piece = page.is_contiguous and sum(page.databytecounts) >= page.nbytes
    if min(len(page.dataoffsets), len(page.databytecounts)) < segments and not is_in_one_piece:
        raise FormatError(TOO_FEW)  # tifffile would fill them in
    if ratio := _BEST_RATIOS.get(page.compression):
        blank = page.databytecounts.count(0) / segments  # a sparse file has some
        depth = page.bitspersample
        least = depth if isinstance(depth, int) else min(depth)  # as in RGB of 5, 6 and 5 bits
        bits = page.imagelength * page.imagewidth * (1 - blank) * least
        check_ratio(bits / 8, page.parent.filehandle.size, ratio)
