"""The table of formats and what each can do, and telling which one a file is."""

import importlib
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol, cast

from floodplane._io.errors import STDIO, FormatError


class FormatModule(Protocol):
    """What a module in `formats` offers."""

    def read(self, path: Path, max_bytes: int, **options: object) -> Any:
        """A `Raster`. An array of over `max_bytes` is refused before it is allocated."""

    def write(self, raster: Any, path: Path) -> None:
        """Write straight to `path`, a temporary name that ends as the real one does."""

    # Lazy formats alone:

    def describe(self, path: Path) -> Any:
        """A `Raster` that has `blocks` in place of its cells."""

    def creating(self, raster: Any, path: Path) -> AbstractContextManager[Any]:
        """A `Target` for the cells that a raster describes. The file is whole on leaving."""

    # Folders alone:

    def check_writable(self, path: Path) -> None:
        """Raise what replacing `path` would."""

    def check_apart(self, source: Path, output: Path) -> None:
        """Refuse an output that would harm the input."""

    def replacing(self, path: Path) -> AbstractContextManager[Path]:
        """A temporary path, which is moved onto `path` if all goes well."""


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    suffixes: tuple[str, ...]
    signatures: tuple[bytes, ...] = ()
    """How its files start, if there is a fixed way."""
    extra: str | None = None
    """The extra of floodplane that installs its library."""
    folder_marks: tuple[str, ...] = ()
    """It is a folder, known by holding one of these files."""
    lazy: bool = False
    """It can be read and written a block at a time."""
    lossy: bool = False
    """Writing would change every cell, so it is only read."""
    pictures: bool = False
    """It stores palettes, ICC profiles and resolution."""
    flat: bool = False
    """It has at least rows and columns, so neither of two axes can be channels."""
    anatomical: bool = False
    """It stores where an `x_first` volume lies."""
    symbols: bool = False
    """Its cells may be characters."""
    printable: bool = False
    """It is text: it has no dtype to keep, and may go through standard input and output."""

    def load(self) -> FormatModule:
        try:
            module = importlib.import_module(f"floodplane._io.formats.{self.module}")
        except ModuleNotFoundError as error:
            if self.extra is None:
                raise
            raise self.lacking(error) from error
        return cast(FormatModule, module)

    def lacking(self, error: ModuleNotFoundError) -> FormatError:
        return FormatError(
            f"{self.name} needs {error.name}: pip install 'floodplane[{self.extra}]'"
        )

    def is_folder(self, path: Path) -> bool:
        return any((path / mark).is_file() for mark in self.folder_marks)

    def has_suffix(self, path: Path) -> bool:
        return path.name.lower().endswith(self.suffixes)


_TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".text", ".grid", ".board", ".dat")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNM_SIGNATURES = tuple(b"P%d\n" % kind for kind in range(1, 7))
_ZARR_MARKS = ("zarr.json", ".zarray", ".zgroup")
_picture = partial(Format, pictures=True, flat=True)

# Of two formats with one suffix the first is opened, and its module may hand over to the other.
FORMATS = (
    TEXT := Format("text", "text", _TEXT_SUFFIXES, symbols=True, printable=True),
    Format("NPY", "npy", (".npy",), (b"\x93NUMPY",), symbols=True),
    _picture("PNG", "png", (".png",), (b"\x89PNG\r\n\x1a\n",)),
    _picture("JPEG", "pillow", (".jpg", ".jpeg", ".jfif"), (b"\xff\xd8\xff",), lossy=True),
    _picture("GIF", "pillow", (".gif",), (b"GIF87a", b"GIF89a")),
    _picture("BMP", "pillow", (".bmp",), (b"BM",)),
    _picture("PNM", "pillow", (".pnm", ".pbm", ".pgm", ".ppm"), _PNM_SIGNATURES),
    _picture("WebP", "pillow", (".webp",), (b"RIFF",)),
    _picture("TIFF", "tiff", (".tif", ".tiff"), _TIFF_SIGNATURES),
    GEOTIFF := Format("GeoTIFF", "geotiff", (".tif", ".tiff"), extra="geo", flat=True),
    Format("NIfTI", "nifti", (".nii", ".nii.gz"), extra="nifti", anatomical=True),
    Format("NRRD", "nrrd", (".nrrd", ".nhdr"), (b"NRRD000",), extra="nrrd", anatomical=True),
    ZARR := Format("Zarr", "zarr", (".zarr",), extra="dask", folder_marks=_ZARR_MARKS, lazy=True),
)


def format_of(path: Path, otherwise: Format | None = None) -> Format:
    """The format that a name stands for. No extension, as in /dev/stdin, means text."""
    if path == STDIO:
        return TEXT
    for folders in (each for each in FORMATS if each.folder_marks):
        is_inside = any(map(folders.has_suffix, path.parents))
        if folders.is_folder(path) or (is_inside and not path.suffix and not path.is_file()):
            return folders
    found = next((each for each in FORMATS if each.has_suffix(path)), otherwise)
    if path.suffix and not found:
        known = " ".join(dict.fromkeys(suffix for each in FORMATS for suffix in each.suffixes))
        raise FormatError(f"the extension {path.suffix} names no known format; use one of {known}")
    return found or TEXT


def check_signature(path: Path, expected: Format) -> None:
    """Refuse a file that is not what its name says."""
    is_pipe = path == STDIO or not (path.is_file() or path.is_dir())
    if is_pipe or expected.folder_marks:
        return  # a pipe can be read only once
    with path.open("rb") as file:
        start = file.read(8)
    actual = next((each for each in FORMATS if start.startswith(each.signatures)), None)
    if actual and actual != expected:
        raise FormatError(
            f"it is {actual.name}, not {expected.name}; rename it to end in {actual.suffixes[0]}"
        )
    if actual is None and expected.signatures:
        raise FormatError(f"it is not a {expected.name} file" if start else "it is empty")
