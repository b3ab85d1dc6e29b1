"""Files in and out. A format's module, and its library, load only when it is used."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from . import atomic
from .base import CUT_OFF, STDIO, FileError, FormatError, Raster, note
from .kinds import GEOTIFF, JPEG, TEXT, TIFF, ZARR, Kind, check_signature, kind_of, sidecars

MAX_BYTES = 16 << 30


def read(path: Path, max_bytes: int = MAX_BYTES) -> Raster:
    """Read a file by its extension, or a text grid from `STDIO`."""
    with blaming(path):
        if path != STDIO:
            path.stat()  # that it is missing matters more than its extension
        kind = kind_of(path)
        check_signature(path, kind)
        module = kind.load()
        with _decoding(kind):
            raster = module.read(path, max_bytes)
        dtype = raster.data.dtype
        if dtype.kind not in "biufUS" or (dtype.kind == "f" and dtype.itemsize > 8):
            raise FormatError(
                f"its cells are {dtype}, and only real numbers or symbols can be filled"
            )
        if not raster.origin and kind.pictures and (beside := sidecars(path)):
            note(f"the map position in {beside[0].name} is not read, and not copied to the output")
        return replace(raster, origin=raster.origin or kind.name)


def describe_store(path: Path) -> Raster:
    """What a Zarr store's metadata says, with a stand-in for its cells."""
    with blaming(path):
        ZARR.load()
        from .zarr_store import describe

        with _decoding(ZARR):
            return describe(path)


@contextlib.contextmanager
def _decoding(kind: Kind) -> Iterator[None]:
    try:
        yield
    except (FormatError, FileError, MemoryError, PermissionError):
        raise
    except EOFError as error:
        raise FormatError(CUT_OFF) from error
    except Exception as error:  # on damaged files, decoders raise just about anything
        if kind is TEXT:
            raise
        cause = error.__cause__ or error
        raise FormatError(f"it is damaged, or not valid {kind.name} ({cause})") from error


def check_output(path: Path) -> None:
    """Raise what `write` would for this name, before any work is done."""
    with blaming(path):
        kind = kind_of(path)
        if kind is JPEG:
            raise FormatError(
                "JPEG is lossy, and would change pixels outside the region; "
                f"write {path.with_suffix('.png').name} instead"
            )
        kind.load()
        if path != STDIO:
            atomic.check_writable(path, as_store=kind is ZARR)


def write(raster: Raster, path: Path) -> None:
    """Write a file by its extension, all or nothing, or a text grid to `STDIO`."""
    check_output(path)
    kind = kind_of(path)
    if kind is TIFF and raster.origin == GEOTIFF.name:
        kind = GEOTIFF
    with blaming(Path("standard output") if path == STDIO else path):
        if raster.origin != kind.name:
            from .convert import convert

            raster = convert(raster, kind)
        replacing = atomic.replacing_folder if kind is ZARR else atomic.replacing
        with contextlib.nullcontext(path) if path == STDIO else replacing(path) as draft:
            kind.load().write(raster, draft)
    if kind is GEOTIFF and (stale := path.with_name(f"{path.name}.ovr")).exists():
        note(f"{stale.name} still shows the old cells; delete it or build it again")


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put the file's name on a `ValueError`, `OSError` or `MemoryError` from the block."""
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has seen enough, as `head` has
    except OSError as error:
        cause = error.strerror or str(error)
        raise FileError(path, cause[:1].lower() + cause[1:]) from error
    except ValueError as error:
        raise FileError(path, str(error)) from error
    except MemoryError as error:
        raise FileError(path, "there is not enough memory for it") from error
