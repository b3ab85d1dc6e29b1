"""Reading and writing a file of any format, whole or a block at a time."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from floodplane._io import safe_writing
from floodplane._io.convert import convert
from floodplane._io.errors import (
    CUT_OFF,
    STDIO,
    FileError,
    FormatError,
    blaming,
    check_size,
    note,
)
from floodplane._io.raster import Raster, Target
from floodplane._io.registry import (
    ESRI,
    GEOTIFF,
    OTHER_MAP,
    TEXT,
    Format,
    format_of,
    format_within,
    input_format,
    unknown_extension,
)
from floodplane._io.sidecars import copy_sidecars, picture_sidecars

MAX_BYTES = 16 << 30

Later = contextlib.ExitStack[bool | None] | None
"""If it is given, a finished draft waits to replace its file until this closes without error."""


def read(
    path: Path, max_bytes: int = MAX_BYTES, lazily: bool = False, **text_options: object
) -> Raster:
    """Read a file by its extension. With an `alphabet`, an unknown extension means text.

    If `lazily`, a map that can stream is left with `blocks`, for the caller to use or to `load`.
    """
    with blaming(path):
        if path != STDIO and not path.parent.is_file():
            path.stat()  # that it is missing matters more than its extension
        named = format_of(path, TEXT) if text_options.get("alphabet") else input_format(path)
        actual = format_within(path, named) or named
        form = _choose_reader(path, named, actual, text_options)
        module = form.load()
        try:
            with _decoding(form):
                options = text_options if form == TEXT else {}
                raster: Raster = module.read(path, max_bytes, **options)
        except FormatError as error:
            if actual == form or actual.printable:
                raise
            raise _mislabelled(named, actual) from error
        dtype = raster.data.dtype
        if dtype.kind not in "biufUS" or (dtype.kind == "f" and dtype.itemsize > 8):
            raise FormatError(
                f"its cells are {dtype}, and only real numbers or symbols can be filled"
            )
        raster = replace(raster, origin=(origin := raster.origin or form), path=path)
        if origin.pictures and (beside := [file.name for file in picture_sidecars(path)]):
            note(f"no map position, nodata or mask is read from {' or '.join(beside)}")
            raster = replace(raster, extras=(*raster.extras, *beside))
        return raster if lazily and origin.lazy else load(raster, max_bytes)


def load(raster: Raster, max_bytes: int) -> Raster:
    if not raster.blocks:
        return raster
    check_size(raster.data.shape, raster.data.itemsize, max_bytes)
    return raster.loaded()


def _choose_reader(
    path: Path, named: Format, actual: Format, text_options: dict[str, object]
) -> Format:
    if named == TEXT:  # a grid can start like anything, so it is text unless that fails
        if actual != ESRI or text_options.get("alphabet") or text_options.get("title_lines"):
            return TEXT
        try:
            ESRI.load()
        except FormatError as error:
            note(f"its header is taken for a title, so its nodata counts as a number; {error}")
            return TEXT
    elif actual == OTHER_MAP and path.suffix:
        try:
            OTHER_MAP.load()
        except FormatError as error:
            raise FormatError(f"{unknown_extension(path)}; if it is a map, {error}") from error
    elif named not in (actual, OTHER_MAP) and not (named.maps and actual.maps):
        raise _mislabelled(named, actual)
    return actual


def _mislabelled(named: Format, actual: Format) -> FormatError:
    return FormatError(
        f"it is {actual.name}, not {named.name}; rename it to end in {actual.suffixes[0]}"
    )


def describe(path: Path, output: Path | None) -> Raster | None:
    """A store without its cells, or None unless it can go to `output` a block at a time."""
    with blaming(path):
        if not path.exists():
            return None
        form = input_format(path)
        if not form.folder_marks or not streams(form, output):
            return None
        module = form.load()
        with _decoding(form):
            raster: Raster = module.describe(path)
        return replace(raster, origin=form)


def streams(origin: Format, output: Path | None) -> bool:
    """Whether cells can go from a lazy format to `output` a block at a time."""
    if output is None:
        return True
    form = _format_for(origin, output)
    return form.lazy and _is_akin(origin, form)


def _format_for(origin: Format | None, path: Path) -> Format:
    """A map stays one under a name that also suits plain pictures or text."""
    form = format_of(path)
    if origin and origin.maps and form.suffixes == GEOTIFF.suffixes:
        return GEOTIFF
    is_table = path.suffix.lower() in (".csv", ".tsv", ".json")
    return ESRI if origin == ESRI and form == TEXT and not is_table else form


def _is_akin(origin: Format | None, form: Format) -> bool:
    return origin == form or bool(origin and origin.maps and form.maps)


@contextlib.contextmanager
def _decoding(form: Format) -> Iterator[None]:
    try:
        yield
    except (FormatError, FileError, MemoryError, PermissionError):
        raise
    except EOFError as error:
        raise FormatError(CUT_OFF) from error
    except Exception as error:  # on damaged files, decoders raise just about anything
        if form == TEXT:
            raise
        cause = error.__cause__ or error
        raise FormatError(f"it is damaged, or not valid {form.name} ({cause})") from error


def check_output(path: Path, source: Path | None = None) -> Format:
    """Raise what `write` would for this name, before any work is done."""
    with blaming(path):
        form = format_of(path)
        if form.lossy:
            raise FormatError(
                f"{form.name} is lossy, and would change pixels outside the region; "
                f"write {path.with_suffix('.png').name} instead"
            )
        if form.read_only:
            raise FormatError(
                f"{form.name} is only read; write {path.with_suffix('.tif').name} instead"
            )
        module = form.load()
        if path != STDIO:
            (module if form.folder_marks else safe_writing).check_writable(path)
    if source and (folder := next(filter(Path.is_dir, (source, path)), None)):
        with blaming(folder):
            store = format_of(folder)
        if store.folder_marks:
            with blaming(path):
                store.load().check_apart(source, path)
    elif source and source.is_file() and path.is_file() and input_format(source).read_only:
        with blaming(source):
            module = input_format(source).load()
        with blaming(path):
            module.check_apart(source, path)
    return form


def write(raster: Raster, path: Path, later: Later = None) -> None:
    """Write a file by its extension, all or nothing, or a text grid to `STDIO`."""
    with _drafting(raster, path, later) as (form, draft):
        is_akin = _is_akin(raster.origin, form)
        form.load().write(raster if is_akin else convert(raster, form), draft)
        if is_akin and form.pictures and raster.path:
            copy_sidecars(raster.path, draft, raster.is_derived)


@contextlib.contextmanager
def creating(raster: Raster, path: Path, later: Later = None) -> Iterator[Target]:
    """As `write`, for a raster that only describes the cells that the target is then given."""
    with (
        _drafting(raster, path, later) as (form, draft),
        form.load().creating(raster, draft) as target,
    ):
        yield target


@contextlib.contextmanager
def _drafting(raster: Raster, path: Path, later: Later) -> Iterator[tuple[Format, Path]]:
    check_output(path)
    form = _format_for(raster.origin, path)
    if path == STDIO:
        with blaming(Path("standard output")):
            yield form, path
    else:
        with contextlib.ExitStack() as now, blaming(path):
            yield form, (later or now).enter_context(replacing(path, form))


@contextlib.contextmanager
def replacing(path: Path, form: Format) -> Iterator[Path]:
    """A draft of a file or a folder, which takes its place if all goes well."""
    swap = form.load().replacing(path) if form.folder_marks else safe_writing.replacing(path, form)
    with blaming(path), swap as draft:
        yield draft
