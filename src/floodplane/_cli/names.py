"""The names of the files that go with each of many inputs."""

# There may be very many, and strings are quicker than paths.
# ruff: noqa: PTH100, PTH110, PTH120

import contextlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import click

from floodplane._io import outputs, paths, sidecars
from floodplane._io.errors import STDIO, blaming, named
from floodplane._io.opening import local_path
from floodplane._io.registry import FORMATS, input_format, split_member

# The outputs besides the result that each input has its own of.
FURTHER_OUTPUTS = ("preview", "depth")
OUTPUTS = ("output", *FURTHER_OUTPUTS)
# To list so many files takes about as long as to look for one input's sidecars.
MOST_LISTED = 100
_FIELD = re.compile(r"\{(name|stem|folder)\}")

Names = dict[str, Path]
"""For one input, the file that each of some flags names."""


def has_fields(path: Path) -> bool:
    return _FIELD.search(str(path)) is not None


def filled_in(given: Mapping[str, Path], source: Path) -> Names:
    """Put an input's name, stem and folder in place of {name}, {stem} and {folder}.

    At the start of a name, {folder} is the folder's whole path. Elsewhere it is its last part.
    """
    if not given:
        return {}
    file = split_member(source)[0]
    absolute = _absolute(file)

    def field(match: re.Match[str]) -> str:
        if match[1] == "folder":
            return str(file.parent) if match.start() == 0 else absolute.parent.name
        return absolute.name if match[1] == "name" else _stem(absolute)

    return {flag: Path(_FIELD.sub(field, str(path))) for flag, path in given.items()}


def _stem(path: Path) -> str:
    """Take off the whole extension, as .nii.gz or .ome.tif."""
    endings = (end for form in FORMATS for end in form.suffixes if path.name.lower().endswith(end))
    stem = path.name[: -len(end)] if (end := max(endings, key=len, default="")) else path.stem
    return stem.removesuffix(".ome")


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # links keep their own names


def outputs_in(folder: Path, sources: Sequence[Path]) -> list[Path]:
    """Name each input's result. If any two would collide, all keep the folders that differ."""
    files = [split_member(source)[0] for source in sources]
    names = [_written_name(file, source) for file, source in zip(files, sources, strict=True)]
    # Many file systems take two names that differ only in case for one.
    if len({name.casefold() for name in names}) == len(names):
        return [folder / name for name in names]
    parents = [_absolute(file).parent for file in files]
    if len({parent.anchor for parent in parents}) == 1:
        common = os.path.commonpath(parents)
        inner = [parent.relative_to(common) for parent in parents]
    else:  # each drive becomes a folder
        inner = [Path(re.sub(r"\W+", "_", p.drive).strip("_"), *p.parts[1:]) for p in parents]
    return [folder / each / name for each, name in zip(inner, names, strict=True)]


def _written_name(file: Path, source: Path) -> str:
    """Return the input's own name, in another format if its own is only read."""
    if file.name in ("", os.pardir):
        file = _absolute(file)
    with contextlib.suppress(ValueError, OSError):  # that is this file's own failure
        if instead := input_format(source).instead:
            return (file.name if source.is_dir() else file.stem) + instead
    return file.name


def all_outputs(each: Mapping[Path, Names]) -> list[Path]:
    return [names[flag] for names in each.values() for flag in OUTPUTS if flag in names]


def check_apart(each: Mapping[Path, Names], table: Path | None, is_edit: bool) -> None:
    """Refuse a run in which a file would be written twice, or one that is read would be lost."""
    if STDIO in each:
        raise click.UsageError("standard input has no name to write under; give it alone, with -o")
    real_name = cache(_real_name)
    seconds = {path for names in each.values() for f, path in names.items() if f not in OUTPUTS}
    second_files = {Path(real_name(path)): path for path in seconds}
    inputs = set(map(real_name, each))
    folders = {os.path.dirname(name) for name in inputs}
    parents = {os.path.dirname(os.path.abspath(source)) for source in each}
    folders |= {real_name(Path(parent)) for parent in parents}
    taken: dict[str, Path] = {}
    for source, names in each.items():
        for flag in names.keys() & OUTPUTS:
            path, real = names[flag], real_name(names[flag])
            if (other := taken.setdefault(real.casefold(), source)) is not source:
                both = f"{named(other)} and {named(source)}"
                raise click.UsageError(f"{both} would both be written to {path}")
            if second_files:
                for read in second_files.keys() & {Path(real), *Path(real).parents}:
                    outputs.check_apart([path], None, [second_files[read]])
            if flag != "output":
                if real in inputs:
                    raise click.UsageError(f"--{flag} would replace the input {path}")
                continue
            exists = os.path.exists(real)
            is_own = (exists or real in inputs) and outputs.is_same_file(path, source)
            is_beside = real in inputs or (exists and real_name(path.parent) in folders)
            if (is_own or is_beside) and not (is_edit and is_own):
                raise click.UsageError(
                    f"{path} would be replaced by what is no edit of it; give another --output-dir"
                )
    if table:
        others = [*each, *(path for names in each.values() for path in names.values())]
        outputs.check_apart([table], None, _near(table, others, real_name))


def _real_name(path: Path) -> str:
    return paths.resolved(split_member(path)[0])


def _near(path: Path, others: Iterable[Path], real_name: Callable[[Path], str]) -> Iterator[Path]:
    """Pick the files that may be the same as one, hold it or lie in it."""
    own, found = real_name(path), paths.status_of(path)
    for other in others:
        name = real_name(other)
        is_same = found and (also := paths.status_of(name)) and os.path.samestat(found, also)
        if is_same or paths.lies_in(own, name) or paths.lies_in(name, own):
            yield other


def bare_folders(sources: Iterable[Path], written: Iterable[Path]) -> frozenset[str]:
    """Find a batch's folders in which no file has a sidecar, each under all its names.

    A file is asked for sidecars under some forty names, and one listing answers for all files.
    """
    inputs = Counter(map(os.path.dirname, sources))
    outputs = {os.path.realpath(folder) for folder in set(map(os.path.dirname, written))}
    bare = set()
    for folder, count in inputs.items():
        real, listed = os.path.realpath(folder), _listing(folder, count * MOST_LISTED)
        if real in outputs or listed is None or any(map(sidecars.may_be_one, listed)):
            return frozenset()
        bare |= {folder, str(Path(folder).absolute()), real}
    # Where there are files already, a viewer may give them sidecars at any time.
    return frozenset(bare | {folder for folder in outputs if _listing(folder, 0) == []})


def _listing(folder: str, most: int) -> list[str] | None:
    """List a folder, unless it holds more than so many files or cannot be listed."""
    with contextlib.suppress(OSError), os.scandir(folder or os.curdir) as entries:
        listed = [entry.name for entry in islice(entries, most + 1)]
        return listed if len(listed) <= most else None
    return None


def make_folders(files: Iterable[Path]) -> None:
    examples = {os.path.dirname(file): file for file in files}
    for folder in [local_path(file).parent for file in examples.values()]:
        with blaming(folder):
            folder.mkdir(parents=True, exist_ok=True)
