"""Bytes to text and back. Bytes that do not decode are carried through as they are."""

import codecs
import json

from floodplane._errors import Keyword
from floodplane._io.errors import FormatError
from floodplane._io.formats.text.errors import error_at


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text, and the codec that turns it into the same bytes again."""
    encoding = encoding or json.detect_encoding(data)
    try:
        text = data.decode(encoding, "surrogateescape")
    except LookupError:
        raise FormatError(Keyword("encoding", encoding), " names no known encoding") from None
    except UnicodeError:
        raise FormatError(f"it is cut off, or is not {encoding} text") from None
    if "\0" in text:
        raise error_at(text, text.index("\0"), "a zero byte; this is not a text grid")
    codec = codecs.lookup(encoding).name
    is_big_endian = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    if is_big_endian and codec in ("utf-16", "utf-32"):  # these write in the machine's own order
        return "\ufeff" + text, f"{codec}-be"
    return text, codec


def encode(text: str, codec: str) -> bytes:
    try:
        return text.encode(codec, "surrogateescape")
    except UnicodeEncodeError as error:
        symbol = error.object[error.start]
        raise FormatError(f"{codec} has no {symbol!r}; save the input as UTF-8") from None
