"""Bytes to text and back, in the encoding that the file came in."""

import re
from dataclasses import dataclass

from ..base import FormatError
from .layout import error_at

_BOM = "\ufeff"
# The UTF-32 LE mark starts with the UTF-16 LE one, so it is tried first.
_UNICODE = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Encoding:
    codec: str = "utf-8"
    bom: str = ""

    def encode(self, text: str) -> bytes:
        try:
            return (self.bom + text).encode(self.codec)
        except UnicodeEncodeError as error:
            raise FormatError(
                f"{error.object[error.start]!r} cannot be written in the input's encoding, "
                f"{self.codec}; save the input as UTF-8"
            ) from None


def decode(data: bytes) -> tuple[str, Encoding]:
    """Return the text, free of control characters, and what encodes it to the same bytes."""
    for encoding in _candidates(data):
        try:
            text = data.decode(encoding.codec).removeprefix(encoding.bom)
        except UnicodeDecodeError as error:
            bad_byte = error.start
            continue
        if control := _CONTROL.search(text):
            cause = f"control character {control[0]!r}; this is not a text grid"
            raise error_at(text, control.start(), cause)
        return text, encoding
    raise FormatError(
        f"byte {bad_byte + 1} is not valid text; the file is cut off or is not a text grid"
    )


def _candidates(data: bytes) -> list[Encoding]:
    for codec in _UNICODE:
        if data.startswith(_BOM.encode(codec)):
            return [Encoding(codec, _BOM)]
    # Without a mark, UTF-16 shows in the zero byte beside each ASCII character.
    even, odd = data[0:64:2], data[1:64:2]
    if any(even) and 2 * odd.count(0) > len(odd):
        return [Encoding("utf-16-le")]
    if any(odd) and 2 * even.count(0) > len(even):
        return [Encoding("utf-16-be")]
    return [Encoding(), Encoding("cp1252")]
