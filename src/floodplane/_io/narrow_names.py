"""Names for the libraries of NetCDF and MetaImage, which on Windows open only those in ASCII.

Most drives there keep a short name in ASCII for each file and folder, such as JOS~1 for José.
"""

import contextlib
import ctypes
import sys
from collections.abc import Iterator
from pathlib import Path

from floodplane._io.errors import FormatError, check_utf8

_LONGEST_NAME = 32_768  # characters


def of_existing(path: Path) -> Path:
    """Return a name by which NetCDF's or ITK's library can open an existing file or folder."""
    check_utf8(path)
    if sys.platform == "win32" and not str(path.absolute()).isascii():
        short = ctypes.create_unicode_buffer(_LONGEST_NAME)
        if ctypes.windll.kernel32.GetShortPathNameW(str(path.absolute()), short, len(short)):
            path = Path(short.value)
    for part in path.parts:
        check(part)
    return path


@contextlib.contextmanager
def of_draft(draft: Path) -> Iterator[Path]:
    """Give NetCDF's or ITK's library a name that it can write to, and then rename the file."""
    check_utf8(draft)
    name = draft.name if _can_be_opened(draft.name) else f"draft{draft.suffix}"
    yield of_existing(draft.parent) / name
    if name != draft.name:
        draft.with_name(name).rename(draft)


def check(name: str) -> None:
    """Refuse a name that NetCDF's or ITK's library cannot open, where no other name would do."""
    if not _can_be_opened(name):
        raise FormatError(
            f"the name {name} is not in ASCII, which this format's library needs on Windows; "
            "rename it"
        )


def _can_be_opened(name: str) -> bool:
    return sys.platform != "win32" or name.isascii()
