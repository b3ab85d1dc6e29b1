"""Where a store may be written, and replacing one all at once."""

import contextlib
import errno
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from floodplane._io import safe_writing
from floodplane._io.errors import FormatError
from floodplane._io.registry import ZARR


def check_writable(path: Path) -> None:
    safe_writing.check_writable(path, is_folder=True)
    is_other = path.exists() and not ZARR.is_folder(path)
    if is_other and (not path.is_dir() or any(path.iterdir())):
        raise FileExistsError(errno.EEXIST, "it is not a Zarr store, so it is not replaced")


def check_apart(source: Path, output: Path) -> None:
    read, written = (Path(os.path.realpath(path)) for path in (source, output))
    if read.is_relative_to(written) or written.is_relative_to(read):
        raise FormatError("writing it would change the input's store; name another")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An old folder is moved aside only once the new one is whole."""
    target = safe_writing.follow_links(path)
    with tempfile.TemporaryDirectory(
        prefix=".floodplane-", dir=target.parent, ignore_cleanup_errors=True
    ) as folder:
        draft, old = Path(folder, "new"), Path(folder, "old")
        yield draft
        try:
            if target.exists():
                safe_writing.copy_permissions(target, draft)
                target.rename(old)
            draft.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
