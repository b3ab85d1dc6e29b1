"""Replace a file all at once, so that a failed or killed run leaves the old one as it was."""

import contextlib
import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from floodplane._io import sidecars
from floodplane._io.errors import note
from floodplane._io.registry import Format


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
def replacing(path: Path, form: Format | None = None) -> Iterator[Path]:
    """Give a temporary path. If all goes well, move it onto `path`, with whatever is beside it.

    A symbolic link stays, and its target is replaced. An existing file keeps its permissions.
    The old file's sidecars go with it, in a format that has them.
    """
    target = follow_links(path)
    beside = None if _is_stream(target) else target.parent
    with tempfile.TemporaryDirectory(prefix=".floodplane-", dir=beside) as folder:
        # In a folder of its own the draft can have the real name, which libraries go by.
        draft = Path(folder, "new", path.name)
        draft.parent.mkdir()
        yield draft
        companions = sorted(set(draft.parent.iterdir()) - {draft})
        if beside is None:
            with draft.open("rb") as source, target.open("ab") as stream:
                shutil.copyfileobj(source, stream)
            for companion in companions:
                note(f"{companion.name} is not written, since {path.name} is not a file")
            return
        new: dict[Path, Path] = {}
        old: list[Path] = []
        # Readers look for sidecars beside the name that they are given, be it a link or not.
        named = follow_links(path.parent) / path.name
        for place in dict.fromkeys([target, named]):
            names = (sidecars.names_beside(each, form) for each in (draft, place))
            renamed = dict(zip(*names, strict=False))
            new |= {renamed.get(file, place.with_name(file.name)): file for file in companions}
            old += sidecars.outdated(place, form, new) if form and form.flat else []
        _move_in(new, old, draft, target)


def _move_in(new: dict[Path, Path], old: list[Path], draft: Path, target: Path) -> None:
    """The file itself goes last. Until it has, a failure puts the old companions back."""
    for place, file in (*new.items(), (target, draft)):
        check_writable(place)
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())
        if place.exists():
            copy_permissions(place, file)
    with contextlib.ExitStack() as undo:
        for number, place in enumerate([*old, *new]):
            if place.is_file():
                aside = draft.parent.with_name(str(number))
                undo.callback(_put_back, aside, place)
                shutil.move(place, aside)
        placed: dict[Path, Path] = {}
        for place, file in new.items():
            undo.callback(place.unlink, missing_ok=True)
            if placed.setdefault(file, place) == place:
                file.replace(place)
            else:
                shutil.copy(placed[file], place)
        try:
            draft.replace(target)
        finally:  # even if a signal comes just after the rename
            if not draft.exists():
                undo.pop_all()


def _put_back(aside: Path, place: Path) -> None:
    if aside.exists():
        shutil.move(aside, place)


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
