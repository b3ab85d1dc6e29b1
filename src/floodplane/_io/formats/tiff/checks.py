"""Refusing a TIFF that lacks a part, or whose header claims more than it can hold.

tifffile only logs a broken chain of pages or tags, and carries on with what is left.
"""

import math
import struct

from tifffile import COMPRESSION, TiffFile, TiffPage

from floodplane._io.errors import CUT_OFF, FormatError, check_size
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


def whole_pages(file: TiffFile, max_bytes: int) -> list[TiffPage]:
    """List a file's pages, each followed by its SubIFDs. Refuse it if any part is missing."""
    pages: list[TiffPage] = []
    seen: set[int] = set()
    following = None
    file.pages.cache = True  # or a stack would parse them again
    for each in file.pages:
        if each.offset in seen:
            raise FormatError("it is damaged: its pages run in a circle")
        seen.add(each.offset)
        page = each.aspage()
        following = _check_directory(page)
        below = [level.aspage() for level in page.pages or ()]
        if len(below) < sum(map(bool, page.subifds or ())):
            raise FormatError(CUT_OFF)
        for level in below:
            _check_directory(level)
        pages += page, *below
    if following != 0:
        raise FormatError(CUT_OFF)
    for page in pages:
        if end_of_cells(page) > file.filehandle.size:
            check_size(page.shape, page.dtype.itemsize if page.dtype else 1, max_bytes)
            raise FormatError(CUT_OFF)
    return pages


def _check_directory(page: TiffPage) -> int:
    """Check that all of a page's tags were read, and return the offset of the next page."""
    handle, form = page.parent.filehandle, page.parent.tiff
    handle.seek(page.offset)
    (count,) = struct.unpack(form.tagnoformat, handle.read(form.tagnosize))
    if len(page.tags) < count:
        raise FormatError("it is cut off or damaged: some of its tags cannot be read")
    handle.seek(page.offset + form.tagnosize + count * form.tagsize)
    if len(link := handle.read(form.offsetsize)) < form.offsetsize:
        raise FormatError(CUT_OFF)
    return int(struct.unpack(form.offsetformat, link)[0])


def end_of_cells(page: TiffPage) -> int:
    return max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0)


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
