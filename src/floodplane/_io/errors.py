"""What can go wrong with a file, and what an output may fail to keep."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path

import numpy as np

from floodplane._errors import ArgumentError, Keyword, parts_of, shape_text
from floodplane._io.addresses import address_of, is_address, without_secrets

STDIO = Path("-")
"""Stands for standard input or output."""

CUT_OFF = "the file is cut off before its end; copy or download it again"

# Windows' errors for a missing file, a missing folder, and a pattern that matched nothing.
_NOT_FOUND = (2, 3, 123)
_ROOM = 96 << 20  # bytes, which are never touched


class FormatError(ArgumentError):
    """A format raises this with the cause alone, and `blaming` adds the file's name."""


class TooLarge(FormatError):
    """A file unpacks to more than `max_bytes`."""


class FileError(ArgumentError):
    """A file cannot be read, worked on or written. The message starts with the file's name."""


class FileMemoryError(MemoryError):
    """Memory ran out for a file. The message starts with the file's name."""


def named(path: Path) -> str:
    """Return a path as messages show it."""
    if is_address(path):
        return without_secrets(address_of(path))
    return "standard input" if path == STDIO else str(path)


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put a file's name on any error from the block that does not have one yet."""
    try:
        yield
    except (FileError, FileMemoryError, BrokenPipeError):  # the last, when `head` has seen enough
        raise
    except OSError as error:
        if hasattr(error, "is_blamed"):
            raise
        cause = error.strerror or str(error)
        if getattr(error, "winerror", None) in _NOT_FOUND:
            cause = "No such file or directory"
        blamed = OSError(error.errno, cause, named(path))
        vars(blamed)["is_blamed"] = True  # a class of ours would be no `FileNotFoundError`
        raise blamed from error
    except ValueError as error:
        raise FileError(f"{named(path)}: ", *parts_of(error)) from error
    except RuntimeError as error:
        if not is_for_want_of_threads(error):
            raise
        cause = "no thread can be started; the system is short of memory"
        raise FileMemoryError(f"{named(path)}: {cause}") from error
    except MemoryError as error:
        raise FileMemoryError(f"{named(path)}: there is not enough memory for it") from error


def is_for_want_of_threads(error: Exception) -> bool:
    """Whether a thread could not start. Python has no class for that error, only its words."""
    return isinstance(error, RuntimeError) and "start new thread" in str(error)


_losses: ContextVar[list[str]] = ContextVar("losses")


def lose(*things: str) -> None:
    """Say what the input held that the file being written will not, as in "ICC profile".

    That is a note, or an error if the file is to replace the input. What has become untrue, such as
    statistics and thumbnails, is no loss.
    """
    _losses.get([]).extend(things)


@contextlib.contextmanager
def losses() -> Iterator[list[str]]:
    """Collect what the block reports with `lose`."""
    lost: list[str] = []
    token = _losses.set(lost)
    try:
        yield lost
    finally:
        _losses.reset(token)


@contextlib.contextmanager
def encoding() -> Iterator[None]:
    """Turn the `RuntimeError` of a codec that is short of memory into an `OSError`."""
    try:
        yield
    except RuntimeError as error:
        raise OSError(f"its cells could not be encoded ({' '.join(str(error).split())})") from error


def check_room() -> None:
    """Raise `MemoryError` while that is still possible.

    With too little left, GDAL and HDF5 abort, and Python hangs on starting a thread.
    """
    np.empty(_ROOM, np.uint8)


def check_utf8(path: Path) -> None:
    """Refuse a path that is not valid UTF-8, for a library that takes no other."""
    for part in path.parts:
        if part != part.encode(errors="replace").decode():
            raise FormatError(
                f"the name {part} is not in UTF-8, which this format's library needs; rename it"
            )


def check_size(shape: Sequence[int], itemsize: int, max_bytes: int) -> int:
    """Return the bytes in an array that a header claims, unless it is empty or too large."""
    if min(shape, default=0) < 1:
        raise FormatError(f"it holds no grid of cells (its shape is {tuple(shape)})")
    size = math.prod(map(int, shape)) * itemsize
    if size > max_bytes:
        raise TooLarge(
            f"its header claims {shape_text(shape)} values, {size:,} bytes, and the limit is "
            f"{max_bytes:,}; if that is right, raise the limit with ",
            Keyword("max_bytes"),
        )
    return size
