"""What every file format shares: the interface, the record in memory, and the errors."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

STDIO = Path("-")
"""Stands for standard input or output. Only the text format is ever given it."""


class FileError(Exception):
    """A file cannot be read or written. The message starts with the file's name."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{'standard input' if path == STDIO else path}: {cause}")


class FormatError(ValueError):
    """Raised by a format, with the cause alone: `read` and `write` add the file's name."""


class Note(UserWarning):
    """Something that the user should know about a run that still succeeds."""


def note(message: str) -> None:
    """Tell the user of something that was lost, widened or assumed."""
    warnings.warn(message, Note, stacklevel=2)


@dataclass(frozen=True)
class Raster:
    """A file's cells, and all that is needed to write them back.

    A result is made with `dataclasses.replace`, so it may have another dtype than was read.
    """

    data: NDArray[Any]
    """Numbers, or strings (dtype U) for a text grid of symbols."""
    channel_axis: int | None = None
    native: object = None
    """The reader's own record (a header, a text style). Other formats' writers ignore it."""


class Format(Protocol):
    """A module that reads and writes one kind of file."""

    def read(self, path: Path, max_bytes: int) -> Raster:
        """Read `path`, refusing an array of over `max_bytes` before allocating it."""

    def write(self, raster: Raster, path: Path) -> None:
        """Write straight to `path`, a temporary name that ends as the real one does."""
