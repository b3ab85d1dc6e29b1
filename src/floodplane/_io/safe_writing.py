"""Replace a file all at once, so that a failed or killed run leaves the old one as it was."""

import contextlib
import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path


def check_writable(path: Path, is_folder: bool = False) -> None:
    """Raise the `OSError` that replacing `path` would, so that no work is done in vain."""
    target = follow_links(path)
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, f"there is no folder {target.parent}")
    if target.is_dir() and not is_folder:
        raise IsADirectoryError(errno.EISDIR, "it is a folder")
    # A rename would get past a read-only file, but its owner made it so for a reason.
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    if not _is_stream(target) and not os.access(target.parent, os.W_OK | os.X_OK):
        raise PermissionError(errno.EACCES, f"the folder {target.parent} is read-only")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, and move it onto `path` if all goes well.

    A symbolic link stays, and its target is replaced. An existing file keeps its permissions.
    """
    target = follow_links(path)
    beside = None if _is_stream(target) else target.parent
    # In a folder of its own the draft can have the real name, which libraries go by, and
    # whatever they write beside it is cleared away with it.
    with tempfile.TemporaryDirectory(prefix=".floodplane-", dir=beside) as folder:
        draft = Path(folder, path.name)
        yield draft
        if beside is None:
            with draft.open("rb") as source, target.open("ab") as stream:
                shutil.copyfileobj(source, stream)
            return
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            copy_permissions(target, draft)
        draft.replace(target)


def follow_links(path: Path) -> Path:
    if _is_stream(path):
        return path
    target = Path(os.path.realpath(path))
    if target.is_symlink():
        raise OSError(errno.ELOOP, "it is a loop of symbolic links")
    return target


def _is_stream(path: Path) -> bool:
    """Pipes and devices are written to, never renamed over."""
    already_open = path == Path("/dev/stdout") or path.parent == Path("/dev/fd")
    return already_open or path.is_fifo() or path.is_char_device()


def copy_permissions(source: Path, target: Path) -> None:
    old = source.stat()
    if hasattr(os, "chown"):
        # Only root may give a file away, but any member of its group may keep the group.
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(target, owner, group)
    with contextlib.suppress(PermissionError):  # FAT and some network drives have no modes
        target.chmod(stat.S_IMODE(old.st_mode))
