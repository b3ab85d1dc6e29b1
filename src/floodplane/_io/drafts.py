"""Writing all of a run's files or none. Each is drafted beside its place, then all are renamed."""

import contextlib
import errno
import os
import shutil
import stat
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from floodplane import _interruptions as interruptions
from floodplane._chunked.schedulers import mapped
from floodplane._errors import note
from floodplane._io import paths, sidecars
from floodplane._io.contract import Output
from floodplane._io.errors import STDIO, FormatError, blaming
from floodplane._io.finisher import FLUSHES_AT_ONCE, Finisher
from floodplane._io.registry import Format, split_member
from floodplane._io.spares import hidden_name, make_spare
from floodplane._io.stamps import stamp_of
from floodplane._io.streams import moved_stream, write_output

_LOCK_SECONDS = 600
_RESERVE = 3 << 20  # bytes, which are never touched


class Drafts:
    """The files of a run. On leaving without an error they take their places, the first one last.

    A symbolic link stays, and its target is replaced. An existing file keeps its permissions, and
    its sidecars go with it. With a `Finisher`, files that no other run can be concerned with are
    only checked on leaving, and take their places when the finisher ends.
    """

    def __init__(self, finisher: Finisher | None = None) -> None:
        self._drafts: list[_Draft] = []
        self._clearing, self._finisher = contextlib.ExitStack(), finisher
        # If memory runs out, giving this back leaves enough to clear the drafts away and say why.
        self._reserve = np.empty(_RESERVE, np.uint8)

    def __enter__(self) -> Self:
        return self

    def add(self, path: Path, form: Format | None = None) -> Output:
        """Make room for the draft of a file, and return where to write it."""
        with blaming_output(path):
            draft = _Draft(path, form, self._spare_for)
        self._drafts.append(draft)
        return draft.output

    def _spare_for(self, folder: str, is_stream: bool) -> Path:
        if is_stream:
            import tempfile

            return make_spare(Path(tempfile.gettempdir()), self._clearing, for_stream=True)
        if self._finisher:
            return self._finisher.lend_spare(folder)
        return make_spare(Path(folder), self._clearing)

    def write(self, output: Output, encode: Callable[[Output], None]) -> None:
        """Write a draft with a function, which is called again if the draft becomes outdated."""
        draft = next(each for each in self._drafts if each.output is output)
        draft.encode = encode
        encode(output)

    def __exit__(self, kind: object, *_: object) -> None:
        del self._reserve
        with self._clearing:
            if kind is not None or not self._drafts:
                return
            files = [draft for draft in reversed(self._drafts) if not draft.is_stream]
            taken: dict[Path, Path] = {}
            for draft in sorted(files, key=lambda each: each.place):  # all runs lock in one order
                with blaming(draft.path):
                    draft.catch_up(self._clearing)
            for draft in files:
                with blaming(draft.path):
                    draft.prepare(taken)
            if self._finisher and all(draft.stands_alone for draft in self._drafts):
                for draft in files:
                    with blaming(draft.path):
                        draft.shelve(self._finisher)
                self._finisher.put_off(partial(_flush_all, files), partial(_move_all_in, files))
                return
            _flush_all(files)
            with interruptions.held():
                _move_all_in(files)
            # Streams come last, since a reader such as `head` may end the run early.
            for draft in self._drafts:
                if draft.is_stream:
                    with blaming_output(draft.path):
                        draft.send()


def _flush_all(files: list["_Draft"]) -> None:
    for draft in files:
        with blaming(draft.path):
            draft.flush()


def _move_all_in(files: list["_Draft"]) -> None:
    with contextlib.ExitStack() as undo:
        for draft in files:
            with blaming(draft.path):
                draft.move_in(undo, is_last=draft is files[-1])
        undo.pop_all().close()


class _Draft:
    def __init__(
        self, path: Path, form: Format | None, spare_for: Callable[[str, bool], Path]
    ) -> None:
        path, member = split_member(path)
        self.path, self.is_stream = path, paths.is_stream(path)
        self.place = path if self.is_stream else Path(paths.real_name(path))
        self.encode: Callable[[Output], None] | None = None
        self._form, self._is_store = form, bool(form and form.folder_marks)
        self._has_members = bool(form and form.has_members)
        self._stamp = stamp_of(self.place) if self._has_members else None
        self._new: dict[Path, Path] = {}  # the draft of each sidecar, by its place
        self._old: list[Path] = []
        self._replaced: list[tuple[Path, os.stat_result | None]] = []  # by each draft
        # In a folder of its own the draft can have the real name, which libraries go by.
        self._folder = os.path.dirname(self.place)  # noqa: PTH120
        self._spare = spare_for(self._folder, self.is_stream)
        self.file = self._spare / path.name
        self.output = Output(self.file, self.place, member, path if path.is_symlink() else None)

    @property
    def stands_alone(self) -> bool:
        """Whether it is one plain file, which shares no sidecar, group or lock with another."""
        return not (self.is_stream or self._is_store or self._has_members or self._new or self._old)

    @property
    def _companions(self) -> list[Path]:
        names = sorted(os.listdir(self._spare))  # noqa: PTH208
        return [self._spare / name for name in names if name != self.file.name]

    @property
    def _names(self) -> list[Path]:
        """The file's real name and any link's, since readers look for sidecars beside either."""
        if self.output.link is None:
            return [self.place]
        return [self.place, paths.follow_links(self.path.parent) / self.path.name]

    def catch_up(self, until_the_end: contextlib.ExitStack) -> None:
        """Keep the variables that another run has put in the file since this draft was begun."""
        if not self._has_members:
            return
        name = f".floodplane-{zlib.crc32(os.fsencode(self.place.name)):08x}.lock"
        until_the_end.enter_context(locked(self.place.with_name(name)))
        if self.encode and (stamp := stamp_of(self.place)) != self._stamp:
            self._stamp = stamp
            self.file.unlink()
            self.encode(self.output)
        if stamp_of(self.place) != self._stamp:
            raise OSError(
                errno.EBUSY, "another program is changing it; try again when that is done"
            )

    def prepare(self, taken: dict[Path, Path]) -> None:
        """Look for each foreseeable reason to fail. `taken` has each place's draft so far."""
        form, companions = self._form, self._companions
        if form and self._is_store:  # another run may have added to what this would replace
            form.load().check_place(self.place)
        for name in self._names:
            for file in companions:
                self._new[sidecars.renamed(file, self.file, name, form)] = file
            if form and form.has_sidecars:
                self._old += sidecars.outdated(name, form, self._new)
        for place, file in (*self._new.items(), (self.place, self.file)):
            real = str(place) if place is self.place else paths.real_name(place)
            self._replaced.append((file, paths.check_replaceable(real, self._is_store)))
            other = taken.setdefault(place, file)
            if other != file and _contents(other) != _contents(file):
                raise FormatError(f"another output needs {place.name} too; give it another name")

    def shelve(self, finisher: Finisher) -> None:
        """Have a draft that stands alone wait in a finisher's folder, and give its own back."""
        ((_, old),) = self._replaced
        self.file = finisher.shelve(self.file, self._spare, self._folder)
        self._replaced = [(self.file, old)]

    def flush(self) -> None:
        """Put the drafts on the disk, with the permissions of what they will replace."""
        for file, old in self._replaced:
            if not (self._is_store and file.is_dir()):
                _flush(file)
            elif old:  # a new store has very many files, and a power cut would cost nothing old
                list(mapped(_flush, list(filter(Path.is_file, file.rglob("*"))), FLUSHES_AT_ONCE))
            if old:
                _copy_permissions(old, file)

    def move_in(self, undo: contextlib.ExitStack, is_last: bool) -> None:
        """Move the sidecars in, and then the file. If a later step fails, `undo` puts all back."""
        files = {place: file for place, file in self._new.items() if not file.is_dir()}
        for place in self._new.keys() - files.keys():
            undo.enter_context(_sharing(self._new[place], place))
        for place in (*self._old, *files):
            undo.enter_context(_set_aside(place, self._aside()))
        placed: dict[Path, Path] = {}
        for place, file in files.items():
            if placed.setdefault(file, place) == place:
                paths.rename_when_closed(partial(file.replace, place))
            else:
                shutil.copy(placed[file], place)
        if self._is_store or not is_last:  # otherwise one rename is all that is left
            undo.enter_context(_set_aside(self.place, self._aside(), may_link=True))
        paths.rename_when_closed(partial(self.file.replace, self.place))
        if self._form and self._is_store:
            undo.enter_context(self._form.load().announcing(set(self._names), self._spare))

    def _aside(self) -> Path:
        """Name a place beside the draft, which no draft can have."""
        return self.file.with_name(hidden_name())

    def send(self) -> None:
        if self.path == STDIO:
            write_output(self.file.read_bytes())
            return
        if moved := moved_stream(self.place):
            write_output(self.file.read_bytes(), moved)
        else:
            with self.file.open("rb") as source, self.place.open("ab") as stream:
                shutil.copyfileobj(source, stream)
        for companion in self._companions:
            note(f"{companion.name} is not written, since {self.path.name} is not a file")


@contextlib.contextmanager
def _set_aside(place: Path, aside: Path, may_link: bool = False) -> Iterator[None]:
    """Keep what is at a place, if anything is, and on an error put it back."""
    if may_link and place.is_file():
        with contextlib.suppress(OSError):  # with a link, the place is never empty
            aside.hardlink_to(place)
    if place.exists() and not aside.exists():
        _move(place, aside)
    try:
        yield
    except BaseException:
        if place.is_dir():
            place.rename(aside.with_suffix(".undone"))
        if aside.exists():
            _move(aside, place)
        else:
            place.unlink(missing_ok=True)
        raise


def _move(source: Path, target: Path) -> None:
    """Rename something, or copy it if it is on another drive, as a sidecar beside a link may be.

    `shutil.move` alone copies after any failure. On Windows it would then delete a part of a store
    in which one file is open.
    """
    try:
        paths.rename_when_closed(partial(os.replace, source, target))
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(source, target)


@contextlib.contextmanager
def _sharing(coordinate: Path, place: Path) -> Iterator[None]:
    """Move a coordinate into a store's group, unless another run has just put the same there."""
    try:
        coordinate.rename(place)  # this never replaces a folder that holds anything
    except OSError as error:
        if not place.exists():
            raise
        if _contents(place) != _contents(coordinate):
            raise FormatError(
                f"the variables there have another {place.name}; write it elsewhere"
            ) from error
    try:
        yield
    except BaseException:
        if not coordinate.exists():
            place.rename(coordinate)
        raise


def _contents(path: Path) -> dict[Path, bytes]:
    files = filter(Path.is_file, (path, *path.rglob("*")))
    return {file.relative_to(path): file.read_bytes() for file in files}


def locked(lock: Path) -> contextlib.AbstractContextManager[object]:
    """Keep out the other runs and threads that ask for the same lock."""
    from filelock import SoftFileLock

    # Unlike the system's locks, this kind works on network drives and leaves no file behind.
    return SoftFileLock(lock, _LOCK_SECONDS, is_singleton=True)


def blaming_output(path: Path) -> contextlib.AbstractContextManager[None]:
    return blaming(Path("standard output") if path == STDIO else path)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _copy_permissions(old: os.stat_result, target: Path) -> None:
    new = target.stat()
    if (new.st_mode, new.st_uid, new.st_gid) == (old.st_mode, old.st_uid, old.st_gid):
        return
    if hasattr(os, "chown"):
        # Only root may give a file away, but any member of its group may keep the group.
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(target, owner, group)
    with contextlib.suppress(PermissionError):  # FAT and some network drives have no modes
        target.chmod(stat.S_IMODE(old.st_mode))
