"""Where a store may be written, and keeping what the groups around it say of their members true."""

import contextlib
import errno
import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import zarr

from floodplane._io import drafts, paths
from floodplane._io.errors import FormatError
from floodplane._io.formats import cf
from floodplane._io.formats.zarr import consolidation, ome
from floodplane._io.formats.zarr.access import array_at, node_at, variables_in
from floodplane._io.registry import ZARR

_GROUP_FILES = ("zarr.json", ".zgroup", ".zattrs", ".zmetadata")


@contextlib.contextmanager
def _reading_around() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        if isinstance(error, FormatError):
            raise
        raise FormatError(f"the metadata in it or around it is damaged ({error})") from error


def check_place(place: Path) -> None:
    with _reading_around():
        _check_images(place)
        is_first_label = ome.labelled_by(place) and not place.parent.exists()
        paths.check_writable(place.parent if is_first_label else place, is_folder=True)
        for folder in _listing(place):
            if folder.exists() and not os.access(folder, os.W_OK):
                raise PermissionError(errno.EACCES, f"{folder} must list it, and is read-only")
        if not ZARR.is_folder(place):
            if place.exists() and (not place.is_dir() or any(place.iterdir())):
                raise FileExistsError(errno.EEXIST, "it is not a Zarr store, so it is not replaced")
        elif not (place / ".zarray").exists() and isinstance(node_at(place), zarr.Group):
            _check_group(place)


def _check_images(place: Path) -> None:
    for level in ome.levels_around(place):
        if place == level.folder / ome.LABELS:
            raise FormatError("it is the group of an image's labels; add a name to the path")
        if place.is_relative_to(level.level_folder) or level.level_folder.is_relative_to(place):
            raise FormatError("it is one level of an image, and the others would no longer match")
    if place.parent.name == ome.LABELS and (image := ome.only_image_in(place.parent.parent)):
        raise FormatError(f"the image's labels belong in {image.folder / ome.LABELS}")


def _check_group(place: Path) -> None:
    """Refuse to replace a group, unless it is one image or one variable with its coordinates."""
    variables, others = variables_in(place), ome.other_folders(place)
    if others and (len(cf.grids(variables)) != 1 or variables.keys() != set(others)):
        raise FormatError(
            f"it is a group, and its {', '.join(others[:20])} would be lost; "
            f"name a new store, or an array in it such as {place.name}/result"
        )


def may_lie_in(place: Path, source: Path) -> bool:
    """Allow an image's labels inside an input, and a new variable beside a group's only one."""
    is_new_variable = place.parent == source and not place.exists() and not ome.image_at(source)
    if is_new_variable and array_at(source) is None and variables_in(source):
        return True
    return not source.is_relative_to(place) and ome.labelled_by(place) is not None


def _consolidated(path: Path) -> list[Path]:
    """List the groups around a store that hold a copy of its metadata, the nearest first."""
    skipped = 1 if ome.labelled_by(path) else 0  # the group of labels may be yet to be made
    around = (*path.parents[:skipped], *itertools.takewhile(ZARR.is_folder, path.parents[skipped:]))
    return list(filter(consolidation.is_consolidated, around))


def _listing(path: Path) -> list[Path]:
    """List the groups whose own files must change when this member does."""
    if ome.labelled_by(path):
        return [path.parent, *_consolidated(path)]
    return _consolidated(path)


@contextlib.contextmanager
def announcing(names: set[Path], spare: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        with _reading_around():
            folders = sorted({folder for name in names for folder in _listing(name)})
            for folder in folders:  # other runs wait until this one can no longer be undone
                stack.enter_context(drafts.locked(folder / ".floodplane.lock"))
            stack.enter_context(_restoring(folders, spare))
            for name in names:
                if image := ome.labelled_by(name):
                    _register(name, image)
                for folder in _consolidated(name):
                    _consolidate(folder, spare)
        yield


def _consolidate(group: Path, spare: Path) -> None:
    name, content = consolidation.consolidated(consolidation.documents_in(group))
    (spare / name).write_bytes(content)
    (spare / name).replace(group / name)


def _register(path: Path, image: ome.Image) -> None:
    """Add a name to those of an image's labels."""
    version: Literal[2, 3] = 3 if (image.folder / "zarr.json").is_file() else 2
    if (group := node_at(path.parent)) is None:
        attributes = image.wrapped({ome.LABELS: [path.name]})
        zarr.create_group(path.parent, zarr_format=version, attributes=attributes)
        return
    own = ome.part_of(dict(group.attrs))
    if path.name not in (listed := own.get(ome.LABELS, [])):
        group = zarr.open_group(path.parent, mode="r+", use_consolidated=None)
        group.update_attributes(image.wrapped(own | {ome.LABELS: [*listed, path.name]}))


@contextlib.contextmanager
def _restoring(folders: list[Path], spare: Path) -> Iterator[None]:
    """On a failure, put the groups' files back. That only renames, so a full disk allows it."""
    files = {folder / name for folder in folders for name in _GROUP_FILES}
    copies = {file: spare / f"listing-{n}" for n, file in enumerate(files) if file.exists()}
    for file, copy in copies.items():
        shutil.copy2(file, copy)
    try:
        yield
    except BaseException:
        for file in files:
            with contextlib.suppress(OSError):
                if file in copies:
                    copies[file].replace(file)
                else:
                    file.unlink()
        raise
