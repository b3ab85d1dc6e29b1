"""The table of formats and what each can do, and telling which one a file is."""

import importlib
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol, cast

from floodplane._io.errors import STDIO, FormatError


class FormatModule(Protocol):
    """What a module in `formats` offers."""

    def read(self, path: Path, max_bytes: int, **options: object) -> Any:
        """A `Raster`. An array of over `max_bytes` is refused before it is allocated.

        A map has `blocks` in place of its cells, and it is for the caller to load them.
        """

    def write(self, raster: Any, path: Path) -> None:
        """Write straight to `path`, which has the real name, in a folder of its own.

        It raises unless all was written. Files that it puts beside `path` are kept with it.
        """

    # Lazy formats alone:

    def creating(self, raster: Any, path: Path) -> AbstractContextManager[Any]:
        """A `Target` for the cells that a raster describes. The file is whole on leaving."""

    # Folders, and formats that refer to other files:

    def check_apart(self, source: Path, output: Path) -> None:
        """Refuse an output that would harm the input."""

    # Folders alone:

    def describe(self, path: Path) -> Any:
        """A `Raster` that has `blocks` in place of its cells."""

    def check_writable(self, path: Path) -> None:
        """Raise what replacing `path` would."""

    def replacing(self, path: Path) -> AbstractContextManager[Path]:
        """A temporary path, which is moved onto `path` if all goes well."""


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    suffixes: tuple[str, ...]
    signature: bytes | None = None
    """A pattern for how its files start."""
    always_signed: bool = True
    """Every one of them starts so."""
    extra: str | None = None
    """The extra of floodplane that installs its library."""
    folder_marks: tuple[str, ...] = ()
    """It is a folder, known by holding one of these files."""
    lazy: bool = False
    """It can be read and written a block at a time."""
    lossy: bool = False
    """Writing would change every cell, so it is only read."""
    read_only: bool = False
    maps: bool = False
    """GDAL reads it, and all that it says of its place can go into another such format."""
    prj: bool = False
    """Its coordinate system is in a .prj file."""
    pictures: bool = False
    """It stores palettes, ICC profiles and resolution."""
    flat: bool = False
    """It has at least rows and columns, so neither of two axes can be channels.

    GDAL reads such a file, and the sidecars beside it.
    """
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
_PNM = rb"P[1-6](\s|#[^\r\n]*+)+\d+(\s|#[^\r\n]*+)+\d"
_NIFTI = rb".{344}n\+1\0|.{4}n\+2\0"
_ESRI = rb"(?i)ncols\s+\d+\s+nrows\s+\d+\s+xll"
_ZARR_MARKS = ("zarr.json", ".zarray", ".zgroup")
_picture = partial(Format, pictures=True, flat=True)
_map = partial(Format, always_signed=False, extra="geo", maps=True, flat=True)
_volume = partial(Format, anatomical=True)
_foreign_map = partial(_map, read_only=True)

# Of two formats with one suffix the first is opened, and its module may hand over to the other.
FORMATS = (
    TEXT := Format("text", "text", _TEXT_SUFFIXES, symbols=True, printable=True),
    Format("NPY", "npy", (".npy",), rb"\x93NUMPY", symbols=True),
    _picture("PNG", "png", (".png",), rb"\x89PNG\r\n\x1a\n"),
    _picture("JPEG", "pillow", (".jpg", ".jpeg", ".jfif"), rb"\xff\xd8\xff", lossy=True),
    _picture("GIF", "pillow", (".gif",), rb"GIF8[79]a"),
    _picture("BMP", "pillow", (".bmp",), rb"BM.{13}\0\0\0"),
    _picture("PNM", "pillow", (".pnm", ".pbm", ".pgm", ".ppm"), _PNM, always_signed=False),
    _picture("WebP", "pillow", (".webp",), rb"RIFF.{4}WEBP"),
    _picture("TIFF", "tiff", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]"),
    GEOTIFF := _map("GeoTIFF", "gdal.geotiff", (".tif", ".tiff"), lazy=True),
    ESRI := _map("ESRI ASCII", "gdal.esri", (".asc",), _ESRI, prj=True, printable=True),
    _foreign_map("VRT", "gdal", (".vrt",), rb"\s*(<\?xml[^>]*>\s*)?<VRTDataset", lazy=True),
    _foreign_map("NetCDF or HDF5", "gdal", (".nc", ".h5"), rb"CDF[\1\2\5]|\x89HDF\r\n"),
    _foreign_map("Erdas Imagine", "gdal", (".img",), rb"EHFA_HEADER_TAG"),
    _volume("NIfTI", "nifti", (".nii", ".nii.gz"), _NIFTI, always_signed=False, extra="nifti"),
    _volume("NRRD", "nrrd", (".nrrd", ".nhdr"), rb"NRRD000", extra="nrrd"),
    ZARR := Format("Zarr", "zarr", (".zarr",), extra="dask", folder_marks=_ZARR_MARKS, lazy=True),
)
OTHER_MAP = _foreign_map("a map", "gdal", ())
"""Whatever else GDAL reads."""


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
        raise FormatError(unknown_extension(path))
    return found or TEXT


def unknown_extension(path: Path) -> str:
    known = " ".join(dict.fromkeys(suffix for each in FORMATS for suffix in each.suffixes))
    return f"the extension {path.suffix} names no known format; use one of {known}"


def input_format(path: Path) -> Format:
    """As `format_of`, but GDAL is left any other name, and a variable as in all.nc/height."""
    return OTHER_MAP if path.parent.is_file() else format_of(path, OTHER_MAP)


def format_within(path: Path, named: Format) -> Format | None:
    """The format that a file's first bytes show, if any."""
    if path == STDIO or not path.is_file():
        return None  # a pipe can be read only once
    with path.open("rb") as file:
        start = file.read(1024)
    for form in (named, *FORMATS):
        if form.signature and re.match(form.signature, start, re.DOTALL):
            return form
    if named.signature and named.always_signed:
        raise FormatError(f"it is not a {named.name} file" if start else "it is empty")
    return None
