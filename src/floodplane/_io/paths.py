"""What a name leads to, and whether that may be replaced.

A batch asks this of every file, and a `Path` takes longer to make than the system takes to answer.
So names are handled as strings here.
"""

# ruff: noqa: PTH112, PTH114, PTH116, PTH120

import contextlib
import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from floodplane._io.errors import STDIO

_OPEN_STREAMS = (str(STDIO), str(Path("/dev/stdout")))
_DESCRIPTORS = str(Path("/dev/fd"))
_NOTHING_THERE = (errno.ENOENT, errno.ENOTDIR, errno.EBADF, errno.ELOOP, errno.EINVAL)
_PAUSES = (0.01, 0.04, 0.15, 0.3, 0.5, 1)  # seconds between attempts to rename


class _Folders(NamedTuple):
    existing: set[str]
    real_name: Callable[[str], str]


_remembered = ContextVar[_Folders | None]("remembered", default=None)


def status_of(path: Path | str) -> os.stat_result | None:
    """Describe what a name leads to, or return None if that is nothing."""
    try:
        return os.stat(path)
    except OSError as error:
        if error.errno not in _NOTHING_THERE:
            raise
        return None


def is_stream(path: Path) -> bool:
    """Whether a path is a pipe or a device, which is written to and never renamed over."""
    name = str(path)
    if name in _OPEN_STREAMS or name.rpartition(os.sep)[0] == _DESCRIPTORS:
        return True
    found = status_of(name)
    return found is not None and (stat.S_ISFIFO(found.st_mode) or stat.S_ISCHR(found.st_mode))


def follow_links(path: Path) -> Path:
    return path if is_stream(path) else Path(real_name(path))


def real_name(path: Path) -> str:
    """Return the absolute name, free of links, of something that is no stream."""
    name = resolved(path)
    if os.path.islink(name):
        raise OSError(errno.ELOOP, "it is a loop of symbolic links")
    return name


@contextlib.contextmanager
def remembering_folders() -> Iterator[None]:
    """Look each folder up only once during the block, however many of its files are asked about."""
    token = _remembered.set(_Folders(set(), cache(os.path.realpath)))
    try:
        yield
    finally:
        _remembered.reset(token)


def is_in_a_folder(path: Path | str) -> bool:
    folder, separator, _ = str(path).rpartition(os.sep)
    name, known = folder + separator, _remembered.get()
    if known and name in known.existing:
        return True
    if (is_folder := os.path.isdir(name or os.curdir)) and known:
        known.existing.add(name)
    return is_folder


def resolved(path: Path) -> str:
    """Do as `os.path.realpath`. On Windows that is one call, and also lengthens short names."""
    folder, separator, name = (whole := str(path)).rpartition(os.sep)
    known = None if sys.platform == "win32" else _remembered.get()
    if known and name not in ("", os.curdir, os.pardir):
        real = known.real_name(folder + separator).rstrip(os.sep) + os.sep + name
        if not os.path.islink(real):
            return real
    return os.path.realpath(whole)


def check_writable(path: Path, is_folder: bool = False) -> None:
    """Raise the `OSError` that replacing `path` would, so that no work is done in vain."""
    if not is_stream(path):
        check_replaceable(real_name(path), is_folder)
    elif path != STDIO and status_of(path) and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")


def check_replaceable(name: str, is_folder: bool) -> os.stat_result | None:
    """Do as `check_writable` for a real name, and describe what is there now."""
    folder = os.path.dirname(name)
    if (found := status_of(name)) is None:
        if not is_in_a_folder(name):
            raise FileNotFoundError(errno.ENOENT, f"there is no folder {folder}")
    elif stat.S_ISDIR(found.st_mode) and not is_folder:
        raise IsADirectoryError(errno.EISDIR, "it is a folder")
    elif not os.access(name, os.W_OK):
        # A rename would get past a read-only file, but its owner made it so for a reason.
        raise PermissionError(errno.EACCES, "it is read-only")
    elif sys.platform == "win32" and stat.S_ISREG(found.st_mode):
        rename_when_closed(partial(os.rename, name, name))  # which changes nothing
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(errno.EACCES, f"the folder {folder} is read-only")
    return found


def rename_when_closed(rename: Callable[[], object]) -> None:
    """Call a function that renames something, and on Windows wait a little for it to be closed.

    Windows renames no file that is open, and its virus scanners open each new one for a moment.
    """
    for pause in (*_PAUSES, None):
        try:
            rename()
            return
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if pause is None:
                cause = "another program has it open, or it is protected"
                advice = "close it there, or write to another name"
                raise PermissionError(errno.EACCES, f"{cause}; {advice}") from error
            time.sleep(pause)


def lies_in(name: str, folder: str) -> bool:
    """Whether one real name is another, or lies under it."""
    name, folder = os.path.normcase(name), os.path.normcase(folder)
    return name == folder or name.startswith(folder.rstrip(os.sep) + os.sep)
