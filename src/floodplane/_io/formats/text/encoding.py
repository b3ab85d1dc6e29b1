"""Bytes to text and back, in the encoding that the file came in."""

import json
import re
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from floodplane._io.errors import FormatError
from floodplane._io.formats.text.layout import error_at

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]")


class Encoding(NamedTuple):
    codec: str
    byte_order_mark: bytes

    def encode(self, text: str) -> bytes:
        try:
            return self.byte_order_mark + text.encode(self.codec)
        except UnicodeEncodeError as error:
            raise FormatError(
                f"{error.object[error.start]!r} cannot be written in the input's encoding, "
                f"{self.codec}; save the input as UTF-8"
            ) from None


def decode(data: bytes) -> tuple[str, Encoding]:
    """Return the text, free of control characters, and what encodes it to the same bytes."""
    codecs = [json.detect_encoding(data), "windows-1252"]
    found = UnicodeDammit(data, user_encodings=codecs)
    text, codec = found.unicode_markup or "", found.original_encoding or codecs[0]
    mark = data[: len(data) - len(found.markup)]
    # The library always finds some reading, and only a faithful one may be written back.
    if mark + text.encode(codec, "replace") != data or (mark and codec == codecs[1]):
        raise FormatError("byte 1 starts no valid text; the file is cut off or is not a text grid")
    if control := _CONTROL.search(text):
        cause = f"control character {control[0]!r}; this is not a text grid"
        raise error_at(text, control.start(), cause)
    return text, Encoding(codec, mark)
