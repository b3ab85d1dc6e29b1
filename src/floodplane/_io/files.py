"""Reading and writing a file of any format, whole or a block at a time."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from floodplane._io import safe_writing
from floodplane._io.convert import convert
from floodplane._io.errors import CUT_OFF, STDIO, FileError, FormatError, blaming, note
from floodplane._io.raster import Raster, Target
from floodplane._io.registry import TEXT, Format, check_signature, format_of
from floodplane._io.sidecars import map_sidecars

MAX_BYTES = 16 << 30


def read(path: Path, max_bytes: int = MAX_BYTES, **text_options: object) -> Raster:
    """Read a file by its extension. With an `alphabet`, an unknown extension means text."""
    with blaming(path):
        if path != STDIO:
            path.stat()  # that it is missing matters more than its extension
        form = format_of(path, TEXT if text_options.get("alphabet") else None)
        check_signature(path, form)
        module = form.load()
        with _decoding(form):
            raster: Raster = module.read(path, max_bytes, **text_options if form.printable else {})
        dtype = raster.data.dtype
        if dtype.kind not in "biufUS" or (dtype.kind == "f" and dtype.itemsize > 8):
            raise FormatError(
                f"its cells are {dtype}, and only real numbers or symbols can be filled"
            )
        if not raster.origin and form.pictures and (beside := map_sidecars(path)):
            note(f"the map position in {beside[0].name} is not read, and not copied to the output")
        return replace(raster, origin=raster.origin or form)


def describe(path: Path, output: Path | None) -> Raster | None:
    """The file without its cells, or None unless it can go to `output` a block at a time."""
    with blaming(path):
        if not path.exists():
            return None
        form = format_of(path)
        if not form.lazy or (output and format_of(output) != form):
            return None
        module = form.load()
        with _decoding(form):
            raster: Raster = module.describe(path)
        return replace(raster, origin=form)


@contextlib.contextmanager
def _decoding(form: Format) -> Iterator[None]:
    try:
        yield
    except (FormatError, FileError, MemoryError, PermissionError):
        raise
    except EOFError as error:
        raise FormatError(CUT_OFF) from error
    except Exception as error:  # on damaged files, decoders raise just about anything
        if form.printable:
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
        module = form.load()
        if path != STDIO:
            (module if form.folder_marks else safe_writing).check_writable(path)
    if source and (folder := next(filter(Path.is_dir, (source, path)), None)):
        with blaming(folder):
            store = format_of(folder)
        if store.folder_marks:
            with blaming(path):
                store.load().check_apart(source, path)
    return form


def write(raster: Raster, path: Path) -> None:
    """Write a file by its extension, all or nothing, or a text grid to `STDIO`."""
    with _drafting(raster, path) as (form, draft):
        form.load().write(raster if raster.origin == form else convert(raster, form), draft)
    if raster.locate and form.flat and (stale := path.with_name(f"{path.name}.ovr")).exists():
        note(f"{stale.name} still shows the old cells; delete it or build it again")


@contextlib.contextmanager
def creating(raster: Raster, path: Path) -> Iterator[Target]:
    """As `write`, for a raster that only describes the cells that the target is then given."""
    with _drafting(raster, path) as (form, draft), form.load().creating(raster, draft) as target:
        yield target


@contextlib.contextmanager
def _drafting(raster: Raster, path: Path) -> Iterator[tuple[Format, Path]]:
    form = check_output(path)
    if raster.origin and raster.origin.suffixes == form.suffixes:
        form = raster.origin  # a GeoTIFF stays one
    if path == STDIO:
        with blaming(Path("standard output")):
            yield form, path
    else:
        replacing = (form.load() if form.folder_marks else safe_writing).replacing
        with blaming(path), replacing(path) as draft:
            yield form, draft
