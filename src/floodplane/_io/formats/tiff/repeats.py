"""Pages that repeat the tags of an earlier one, as nearly all those of a stack do.

tifffile takes longer to parse a page's tags than to read a small page's cells. Of a repeat it only
has to find the cells, which makes it a `TiffFrame`.
"""

import struct
from collections.abc import Iterable
from operator import sub

from tifffile import TiffFrame, TiffPage, TiffTag

AnyPage = TiffPage | TiffFrame

_STARTS, _LENGTHS = (273, 324), (279, 325)  # of the strips or the tiles


def parsed(page: AnyPage) -> TiffPage:
    """Return a page, or the one whose tags it repeats."""
    assert page.keyframe is not None
    return page.keyframe


def distinct(pages: Iterable[AnyPage]) -> list[TiffPage]:
    """List, once each, the pages that hold the tags of some."""
    return list({page.offset: page for page in map(parsed, pages)}.values())


class Original:
    """A page that has been parsed, and that later ones may repeat.

    An entry is the bytes of a tag: its code, type and count, and its value or where that is.
    """

    def __init__(self, page: TiffPage, entries: list[bytes]) -> None:
        self._page, self._entries = page, entries
        self._free = _STARTS if page.is_contiguous else _STARTS + _LENGTHS
        self._tags = sorted(page.tags, key=lambda tag: tag.offset)

    def repeat(self, index: int, offset: int, entries: list[bytes]) -> TiffFrame | None:
        """Make the frame for a page, if its tags differ from these only in where its cells lie."""
        page = self._page
        if len(entries) != len(self._entries):
            return None
        for tag, own, other in zip(self._tags, self._entries, entries, strict=True):
            if own != other and not self._means_the_same(tag, own, other):
                return None
        try:
            frame = TiffFrame(page.parent, index, offset=offset, keyframe=page)
        except RuntimeError:  # it cannot be read, and its own tags will say why
            return None
        if len(frame.databytecounts) != len(page.databytecounts):
            return None
        is_read_as_one = page.is_contiguous and len(page.dataoffsets) > 1
        if is_read_as_one and len(set(map(sub, frame.dataoffsets, page.dataoffsets))) > 1:
            return None
        return frame

    def _means_the_same(self, tag: TiffTag, own: bytes, other: bytes) -> bool:
        handle, form = tag.parent.filehandle, tag.parent.tiff
        *kind, pointer = struct.unpack(form.tagheaderformat, other)
        if tag.code in self._free:  # a writer may choose a shorter type for smaller numbers
            return kind[::2] == [tag.code, tag.count]
        size, head = tag.valuebytecount, slice(-len(pointer))
        if own[head] != other[head] or size <= form.tagoffsetthreshold:
            return False
        values = []
        for offset in (tag.valueoffset, *struct.unpack(form.offsetformat, pointer)):
            handle.seek(min(offset, handle.size))
            values.append(handle.read(size))
        return values[0] == values[1]
