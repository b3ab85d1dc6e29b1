"""The table of formats and what each can hold, and telling which one a file is."""

import importlib
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

from floodplane._io.contract import FormatModule
from floodplane._io.errors import STDIO, FormatError
from floodplane._io.foreign import foreign_kind
from floodplane._io.paths import is_in_a_folder
from floodplane._raster.source import FileFormat

# Besides numbers: text, colours, missing cells, the cells' size, and a position on a map or in a
# scanner.
Content = Literal["symbols", "colors", "nodata", "sides", "map", "body"]


class Format(NamedTuple):
    name: str
    module: str
    suffixes: tuple[str, ...]
    signature: bytes | None = None
    """Its files start with this pattern."""
    always_signed: bool = True
    """A file without the signature is not of this format."""
    extra: str | None = None
    """The extra of floodplane that installs its library."""
    holds: tuple[Content, ...] = ()
    """What it can store."""
    family: str = ""
    """Formats of one family can write each other's headers."""
    instead: str = ""
    """If it is only read, the extension to write in its place."""
    streams: bool = False
    """It can be read and written a block at a time."""
    folder_marks: tuple[str, ...] = ()
    """It is a store: a folder, known by holding one of these files."""
    has_members: bool = False
    """One file holds several arrays, which are named as if it were a folder."""
    has_sidecars: bool = False
    """GDAL reads it, and the files beside it."""
    has_prj: bool = False
    printable: bool = False
    """It is text, which may go through standard input and output."""

    def has_signature(self, start: bytes) -> bool:
        return bool(self.signature and re.match(self.signature, start, re.DOTALL))

    def can_hold(self, thing: str) -> bool:
        return thing in self.holds

    def is_akin(self, other: FileFormat | None) -> bool:
        return other is not None and (self.family or self.name) == (other.family or other.name)

    def load(self) -> FormatModule:
        return cast(FormatModule, imported(f"formats.{self.module}", self.name, self.extra))

    def is_folder(self, path: Path) -> bool:
        return path.is_dir() and any((path / mark).is_file() for mark in self.folder_marks)

    def has_suffix(self, path: Path) -> bool:
        return path.name.lower().endswith(self.suffixes)


def imported(module: str, purpose: str, extra: str | None) -> Any:
    """Import a module of this package, whose library may not be installed."""
    try:
        return importlib.import_module(f"floodplane._io.{module}")
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        raise lacking(purpose, str(error.name), extra) from error


def lacking(purpose: str, library: str, extra: str) -> FormatError:
    return FormatError(f"{purpose} needs {library}: pip install 'floodplane[{extra}]'")


_TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".text", ".grid", ".board", ".dat")
_PNM = rb"P[1-6](\s|#[^\r\n]*+)+\d+(\s|#[^\r\n]*+)+\d"
_NIFTI = rb".{344}n\+1\0|.{4}n\+2\0"
_ESRI = rb"(?i)ncols\s+\d+\s+nrows\s+\d+\s+xll"
_VRT = rb"\s*(<\?xml[^>]*>\s*)?<VRTDataset"
_HDF5 = b"\x89HDF\r\n"
_NETCDF = rb"CDF[\1\2\5]|" + _HDF5
_DICOM = rb".{128}DICM"
_PAIR_HEADER = rb"\x5c\x01\0\0|\0\0\x01\x5c|\x1c\x02\0\0|\0\0\x02\x1c"  # its length: 348 or 540
_MAP_HEADER = rb"(?i)\s*(ENVI|BYTEORDER|NROWS|NCOLS|LAYOUT)\s"  # ENVI's, or ESRI's for raw cells
_RAW_MAP_SUFFIXES = ("", ".dat", ".hdr", ".raw", ".bin", ".img")
_MRC_SUFFIXES = (".mrc", ".rec", ".mrcs", ".map", ".ccp4", ".mrc.gz", ".map.gz")
_ON_A_MAP: tuple[Content, ...] = ("nodata", "sides", "map")

_picture = partial(Format, holds=("colors",), has_sidecars=True)
_unsigned = partial(Format, always_signed=False)
_map = partial(_unsigned, extra="geo", holds=_ON_A_MAP, family="maps", has_sidecars=True)
_foreign_map = partial(_map, instead=".tif")
_volume = partial(_unsigned, holds=("sides", "body"))
_dataset = partial(_unsigned, holds=(*_ON_A_MAP, "body"), has_members=True)

# Of two formats with one suffix the first is opened, and its module may hand over to the other.
FORMATS = (
    TEXT := Format("text", "text", _TEXT_SUFFIXES, holds=("symbols",), printable=True),
    Format("NPY", "npy", (".npy",), rb"\x93NUMPY", holds=("symbols",)),
    _picture("PNG", "png", (".png",), rb"\x89PNG\r\n\x1a\n"),
    JPEG := _picture(
        "JPEG", "pillow", (".jpg", ".jpeg", ".jfif"), rb"\xff\xd8\xff", instead=".png"
    ),
    _picture("GIF", "pillow", (".gif",), rb"GIF8[79]a"),
    _picture("BMP", "pillow", (".bmp",), rb"BM.{13}\0\0\0"),
    _picture("PNM", "pnm", (".pnm", ".pbm", ".pgm", ".ppm"), _PNM, always_signed=False),
    _picture("WebP", "pillow", (".webp",), rb"RIFF.{4}WEBP"),
    TIFF := _picture(
        "TIFF", "tiff", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", holds=("colors", "sides")
    ),
    GEOTIFF := _map("GeoTIFF", "gdal.geotiff", (".tif", ".tiff"), streams=True),
    ESRI := _map("ESRI ASCII", "gdal.esri", (".asc",), _ESRI, has_prj=True, printable=True),
    _foreign_map("VRT", "gdal", (".vrt",), _VRT, streams=True),
    ERDAS := _foreign_map("Erdas Imagine", "gdal", (".img",), rb"EHFA_HEADER_TAG"),
    _dataset("NetCDF", "netcdf", (".nc", ".nc4", ".cdf"), _NETCDF, extra="netcdf"),
    _dataset("HDF5", "hdf5", (".h5", ".hdf5", ".he5"), _HDF5, extra="hdf5"),
    _volume("NIfTI", "nifti", (".nii", ".nii.gz"), _NIFTI, extra="nifti", family="NIfTI"),
    PAIR := _volume("a NIfTI pair", "nifti", (".hdr", ".img"), extra="nifti", family="NIfTI"),
    _volume("MGH", "mgh", (".mgz", ".mgh"), extra="nifti"),
    _volume("NRRD", "nrrd", (".nrrd", ".nhdr"), rb"NRRD000", always_signed=True, extra="nrrd"),
    _volume("MetaImage", "metaimage", (".mha", ".mhd"), extra="itk"),
    MRC := _volume("MRC", "mrc", _MRC_SUFFIXES, rb".{208}MAP[ \0]", extra="itk", holds=("sides",)),
    DICOM := _volume("DICOM", "dicom", (".dcm",), _DICOM, extra="itk", instead=".nii.gz"),
    ZARR := Format(
        "Zarr",
        "zarr",
        (".zarr",),
        extra="dask",
        holds=_ON_A_MAP,
        streams=True,
        folder_marks=("zarr.json", ".zarray", ".zgroup"),
    ),
)
SLICES = Format("a folder of slices", "slices", (), instead=".tif")
OTHER_MAP = _foreign_map("a map", "gdal", ())
"""Whatever else GDAL reads."""

_WITH_MEMBERS = tuple(suffix for each in FORMATS if each.has_members for suffix in each.suffixes)


def split_member(path: Path) -> tuple[Path, str]:
    """Split a path such as all.nc/height into the file and the variable in it."""
    if is_in_a_folder(path):  # as is usual
        return path, ""
    for parent in path.parents:
        if parent.is_dir():
            break
        if parent.name.lower().endswith(_WITH_MEMBERS) or parent.is_file():
            return parent, path.relative_to(parent).as_posix()
    return path, ""


def format_of(path: Path, otherwise: Format | None = None) -> Format:
    """Return the format that a name stands for. No extension, as in /dev/stdin, means text."""
    if path == STDIO:
        return TEXT
    path = split_member(path)[0]
    name, suffix = path.name.lower(), path.suffix.lower()
    is_inside = not suffix and any(map(ZARR.has_suffix, path.parents))
    if ZARR.is_folder(path) or (is_inside and not path.is_file()):
        return ZARR
    found = next((each for each in FORMATS if name.endswith(each.suffixes)), otherwise)
    if suffix == ".map" and otherwise and not MRC.has_signature(_start(path)):
        return otherwise  # PCRaster's maps and games' levels have this extension too
    if suffix and not found:
        raise FormatError(unknown_extension(path))
    return found or TEXT


def unknown_extension(path: Path) -> str:
    """Say why a file's extension is no help, and what to do."""
    if kind := foreign_kind(_start(path)):
        return kind
    known = " ".join(dict.fromkeys(suffix for each in FORMATS for suffix in each.suffixes))
    return f"the extension {path.suffix} names no known format; use one of {known}"


def input_format(path: Path) -> Format:
    """Return the format of a file or folder that exists. Any unknown name is left to GDAL."""
    named = format_of(path, OTHER_MAP)
    if path.is_dir() and named != ZARR:
        return _folder_format(path)
    if _has_map_header(path):
        return OTHER_MAP
    if named == ERDAS and re.match(_PAIR_HEADER, _start(path.with_suffix(".hdr"))):
        return PAIR
    return DICOM if named in (TEXT, OTHER_MAP) and is_dicom(path) else named


def _folder_format(folder: Path) -> Format:
    if (folder / "hdr.adf").is_file():  # an ArcInfo grid
        return OTHER_MAP
    own = [path for path in folder.iterdir() if not path.name.startswith(".")]
    pictures = [
        p for p in own for each in FORMATS if each.can_hold("colors") and each.has_suffix(p)
    ]
    # A single picture is no stack, and may be the logo on a disc.
    searched = own if len(pictures) > 1 else files_under(folder)
    return DICOM if any(map(is_dicom, searched)) else SLICES


def files_under(folder: Path) -> Iterator[Path]:
    """List the files in a folder and in all its subfolders, leaving out the hidden ones."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def is_dicom(path: Path) -> bool:
    return (DICOM.has_suffix(path) and path.is_file()) or DICOM.has_signature(_start(path))


def _has_map_header(path: Path) -> bool:
    """Tell whether a file is raw cells that a map's .hdr file describes, or is that header."""
    if path.suffix.lower() not in _RAW_MAP_SUFFIXES or path == STDIO or not path.is_file():
        return False
    headers = path.with_suffix(".hdr"), path.with_suffix(".HDR"), Path(f"{path}.hdr")
    return any(re.match(_MAP_HEADER, _start(header)) for header in headers)


def _start(path: Path) -> bytes:
    if path == STDIO or not path.is_file():
        return b""  # a pipe can be read only once
    with path.open("rb", buffering=0) as file:
        return file.read(1024)


def format_within(path: Path, named: Format) -> Format | None:
    """Return the format that a file's first bytes show, if any. Refuse a kind that is not read."""
    start = _start(path)
    for form in (named, *FORMATS):
        if form.has_signature(start):
            return form
    if (kind := foreign_kind(start)) and not _may_start_so(path, named, start):
        raise FormatError(kind)
    if named.signature and named.always_signed and path.is_file():
        raise FormatError(f"it is not a {named.name} file" if start else "it is empty")
    return None


def _may_start_so(path: Path, named: Format, start: bytes) -> bool:
    """Tell whether a file may be readable although it starts like one of a foreign kind."""
    if named == TEXT:
        return b"\0" not in start
    if named.has_members:  # HDF5 allows any block before its own, as MATLAB 7.3 writes
        return _HDF5 in start
    is_raw = named == PAIR or _has_map_header(path)
    return is_raw or path.name.lower().endswith(".hgt.zip")  # as GDAL reads SRTM's tiles
