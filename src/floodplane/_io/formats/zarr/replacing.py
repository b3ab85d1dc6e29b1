"""Where a store may be written, and replacing one all at once."""

import contextlib
import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from floodplane._io import interruptions, safe_writing
from floodplane._io.errors import FormatError
from floodplane._io.formats.zarr import groups, ome
from floodplane._io.formats.zarr.access import is_array, node_at
from floodplane._io.registry import ZARR, format_of


def check_writable(path: Path) -> None:
    target = safe_writing.follow_links(path)
    with _reading_around():
        _check_place(target)
        is_first_label = ome.labelled_by(target) and not target.parent.exists()
        safe_writing.check_writable(target.parent if is_first_label else target, is_folder=True)
        for folder in groups.listing(target):
            if folder.exists() and not os.access(folder, os.W_OK):
                raise PermissionError(errno.EACCES, f"{folder} must list it, and is read-only")
        if ZARR.is_folder(target):
            if others := _other_members(target):
                raise FormatError(
                    f"it is a group, and its {', '.join(others[:20])} would be lost; "
                    f"name a new store, or an array in it such as {path / 'result'}"
                )
        elif target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise FileExistsError(errno.EEXIST, "it is not a Zarr store, so it is not replaced")


@contextlib.contextmanager
def _reading_around() -> Iterator[None]:
    try:
        yield
    except (FormatError, OSError, MemoryError):
        raise
    except Exception as error:  # on damaged metadata, Zarr raises just about anything
        raise FormatError(f"the metadata in it or around it is damaged ({error})") from error


def _check_place(target: Path) -> None:
    parent = target.parent
    if image := ome.image_at(parent):
        if target.name == ome.LABELS:
            raise FormatError("it is the group of an image's labels; add a name to the path")
        if any(level.path == target.name for level in image.levels):
            raise FormatError("it is one level of an image, and the others would no longer match")
    if parent.name == ome.LABELS and (image := ome.only_image_in(parent.parent)):
        raise FormatError(f"the image's labels belong in {image.folder / ome.LABELS}")


def _other_members(folder: Path) -> list[str]:
    """What a store holds besides one array, or the levels of one image."""
    if (folder / ".zarray").exists() or is_array(node_at(folder)):
        return []
    image = ome.image_at(folder)
    levels = {folder / level.path for level in image.levels} if image else set()
    holders = {folder, *(p for level in levels for p in level.parents if folder in p.parents)}
    inside = {child for holder in filter(Path.is_dir, holders) for child in holder.iterdir()}
    others = (each for each in inside - levels - holders if not each.name.startswith("."))
    return sorted(each.relative_to(folder).as_posix() for each in others if each.is_dir())


def check_apart(source: Path, output: Path) -> None:
    read, written = (Path(os.path.realpath(path)) for path in (source, output))
    is_label = format_of(output) == ZARR and ome.labelled_by(written)
    if read.is_relative_to(written) or (written.is_relative_to(read) and not is_label):
        raise FormatError("writing it would change the input's store; name another")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An old folder is moved aside only once the new one is whole."""
    target = safe_writing.follow_links(path)
    with contextlib.ExitStack() as stack:
        with interruptions.held():
            if not target.parent.exists():  # an image's first labels
                target.parent.mkdir(exist_ok=True)
                stack.callback(_remove_if_empty, target.parent)
            spare = Path(tempfile.mkdtemp(prefix=".floodplane-", dir=target.parent))
            stack.callback(_clear_away, spare)
        draft = spare / "new" / target.name
        draft.parent.mkdir()
        yield draft
        with interruptions.held(), stack.pop_all():
            # A group also lists a member that is a link to elsewhere.
            _swap(draft, {target, path.parent.resolve() / path.name}, spare)


def destination(draft: Path) -> Path:
    """Where a draft from `replacing` will lie."""
    return draft.parents[2] / draft.name


def _swap(draft: Path, names: set[Path], spare: Path) -> None:
    target, old = destination(draft), spare / "old"
    listing = [folder for name in names for folder in groups.listing(name)]
    with _reading_around(), groups.restoring(listing, spare):
        try:
            if target.exists():
                safe_writing.copy_permissions(target, draft)
                target.rename(old)
            draft.rename(target)
            for name in names:
                groups.announce(name)
        except BaseException:
            if not draft.exists():
                target.rename(draft)
            if old.exists():
                old.rename(target)
            raise


def _clear_away(spare: Path) -> None:
    with interruptions.held():
        # A cluster's workers may still be writing. They stop once their path leads nowhere.
        with contextlib.suppress(OSError):
            (spare / "new").rename(spare / "abandoned")
        for _ in range(2):  # a file may have been on its way
            shutil.rmtree(spare, ignore_errors=True)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
