"""What can go wrong with a file, and what the user should know even if nothing does."""

import contextlib
import math
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

STDIO = Path("-")
"""Stands for standard input or output."""

CUT_OFF = "the file is cut off before its end; copy or download it again"

_ROOM = 96 << 20  # bytes, which are never touched


class FileError(Exception):
    """A file cannot be read, worked on or written. The message starts with the file's name."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{'standard input' if path == STDIO else path}: {cause}")


class FormatError(ValueError):
    """Raised by a format, with the cause alone: `blaming` adds the file's name."""


class TooLarge(FormatError):
    """A file unpacks to more than `--max-bytes`."""


class Note(UserWarning):
    """Something that the user should know about a run that still succeeds."""


def note(message: str) -> None:
    """Tell the user of something that was lost, widened or assumed."""
    warnings.warn(message, Note, stacklevel=2)


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put the file's name on a `ValueError`, `OSError` or `MemoryError` from the block."""
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has seen enough, as `head` has
    except OSError as error:
        cause = error.strerror or str(error)
        raise FileError(path, cause[:1].lower() + cause[1:]) from error
    except ValueError as error:
        raise FileError(path, str(error)) from error
    except RuntimeError as error:
        if "start new thread" not in str(error):
            raise
        raise FileError(path, "no thread can be started; the system is short of memory") from error
    except MemoryError as error:
        raise FileError(path, "there is not enough memory for it") from error


@contextlib.contextmanager
def encoding() -> Iterator[None]:
    """A codec that is short of memory raises `RuntimeError`."""
    try:
        yield
    except RuntimeError as error:
        raise OSError(f"its cells could not be compressed ({error})") from error


@contextlib.contextmanager
def libraries_silenced() -> Iterator[None]:
    """libtiff prints its complaints straight to standard error. Python's own lines still show."""
    sys.stderr.flush()
    with (
        os.fdopen(os.dup(2), "w") as real,
        Path(os.devnull).open("wb") as nowhere,
        contextlib.redirect_stderr(real),
    ):
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(real.fileno(), 2)


def check_room() -> None:
    """Raise `MemoryError` while that is still possible.

    With too little left for their small needs, GDAL aborts, and Python hangs on starting a thread.
    """
    np.empty(_ROOM, np.uint8)


def check_size(shape: Sequence[int], itemsize: int, max_bytes: int) -> int:
    """Return the bytes in an array that a header claims, unless it is empty or too large."""
    if min(shape, default=0) < 1:
        raise FormatError(f"it holds no grid of cells (its shape is {tuple(shape)})")
    size = math.prod(map(int, shape)) * itemsize
    if size > max_bytes:
        raise TooLarge(
            f"its header claims {shape_text(shape)} values, {size:,} bytes, and the limit is "
            f"{max_bytes:,}; if that is right, raise the limit with --max-bytes"
        )
    return size


def shape_text(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))
