"""Telling whether a file has changed, without reading it again."""

import errno
import stat
from pathlib import Path
from typing import NamedTuple

from floodplane._io.paths import status_of


class Stamp(NamedTuple):
    inode: int
    size: int
    modified: int


def stamp_of(path: Path) -> Stamp | None:
    """Return a regular file's stamp, or None if there is no such file."""
    found = status_of(path)
    if found is None or not stat.S_ISREG(found.st_mode):
        return None
    return Stamp(found.st_ino, found.st_size, found.st_mtime_ns)


def changed(subject: str = "it") -> OSError:
    """Return the error for cells that are no longer those that were opened."""
    return OSError(errno.ESTALE, f"{subject} has changed since it was opened; open it again")
