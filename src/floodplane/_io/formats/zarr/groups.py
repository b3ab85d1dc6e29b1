"""The groups around an output, and keeping what they say of their members true."""

import contextlib
import itertools
import json
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path

from floodplane._io.formats.zarr import cf, ome
from floodplane._io.formats.zarr.access import api, array_at, members, node_at, run
from floodplane._io.registry import ZARR

_GROUP_FILES = ("zarr.json", ".zgroup", ".zattrs", ".zmetadata")


def version_around(path: Path) -> int | None:
    return group.metadata.zarr_format if (group := node_at(path.parent)) else None


def needs_names(path: Path) -> bool:
    """Whether a group is xarray's, which opens none that has an array without dimension names."""
    arrays = map(array_at, members(path.parent) if ZARR.is_folder(path.parent) else ())
    return any(array and cf.names_of(array) for array in arrays)


def _consolidated(path: Path) -> list[Path]:
    """From the nearest outwards. An image's group of labels may be yet to be made."""
    skipped = 1 if ome.labelled_by(path) else 0
    around = (*path.parents[:skipped], *itertools.takewhile(ZARR.is_folder, path.parents[skipped:]))
    return list(filter(_is_consolidated, around))


def _is_consolidated(folder: Path) -> bool:
    if not (folder / "zarr.json").is_file():
        return (folder / ".zmetadata").is_file()
    return bool(json.loads((folder / "zarr.json").read_bytes()).get("consolidated_metadata"))


def listing(path: Path) -> list[Path]:
    """The groups whose own files must change when this member does."""
    return [path.parent] * bool(ome.labelled_by(path)) + _consolidated(path)


def announce(path: Path) -> None:
    """Have the groups around a new member list it as it now is."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of files that are no members, and of the specification
        if image := ome.labelled_by(path):
            _register(path, image)
        for folder in _consolidated(path):
            run(api.consolidate_metadata(folder))


def _register(path: Path, image: ome.Image) -> None:
    version = node_at(image.folder).metadata.zarr_format
    group = run(api.open_group(path.parent, zarr_format=version, use_consolidated=False))
    attributes = dict(group.attrs) or image.wrapped({})
    listed = ome.part_of(attributes).get(ome.LABELS, [])
    if path.name not in listed:
        kept = ome.part_of(attributes) | {ome.LABELS: [*listed, path.name]}
        run(group.update_attributes(image.wrapped(kept)))


@contextlib.contextmanager
def restoring(folders: list[Path], spare: Path) -> Iterator[None]:
    """On a failure, put the groups' files back. That only renames, so a full disk allows it."""
    files = {folder / name for folder in folders for name in _GROUP_FILES}
    copies = {file: spare / str(n) for n, file in enumerate(files) if file.exists()}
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
