"""Files in and out. A format's module, and its library, load only when it is used."""

import contextlib
import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from .atomic import replacing
from .base import STDIO, FileError, Format, FormatError, Raster

MAX_BYTES = 16 << 30


def read(path: Path, max_bytes: int = MAX_BYTES) -> Raster:
    """Read a file by its extension, or a text grid from `STDIO`."""
    with blaming(path):
        return _format(path).read(path, max_bytes)


def write(raster: Raster, path: Path) -> None:
    """Write a file by its extension, all or nothing, or a text grid to `STDIO`."""
    if path == STDIO:
        _format(path).write(raster, path)
        return
    with blaming(path), replacing(path) as draft:
        _format(path).write(raster, draft)


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put the file's name on a `ValueError` or `OSError` from the block."""
    try:
        yield
    except OSError as error:
        raise FileError(path, error.strerror or str(error)) from error
    except (FormatError, ValueError) as error:
        raise FileError(path, str(error)) from error


def _format(path: Path) -> Format:
    return cast(Format, importlib.import_module(".text", __name__))
