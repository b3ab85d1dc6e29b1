"""The table of formats, and telling which one a file is."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from .base import STDIO, Format, FormatError


@dataclass(frozen=True)
class Kind:
    name: str
    module: str
    suffixes: tuple[str, ...] = ()
    signatures: tuple[bytes, ...] = ()
    """How its files start, if there is a fixed way."""
    extra: str | None = None
    """The extra of floodplane that installs its library."""
    pictures: bool = False
    """It stores palettes, ICC profiles and resolution."""

    def load(self) -> Format:
        try:
            return cast(Format, importlib.import_module(f".{self.module}", __package__))
        except ModuleNotFoundError as error:
            if self.extra is None:
                raise
            raise self.lacking(error) from error

    def lacking(self, error: ModuleNotFoundError) -> FormatError:
        return FormatError(
            f"{self.name} needs {error.name}: pip install 'floodplane[{self.extra}]'"
        )


TEXT = Kind("text", "text", (".txt", ".csv", ".tsv", ".json", ".text", ".grid", ".board", ".dat"))
PNG = Kind("PNG", "png", (".png",), (b"\x89PNG\r\n\x1a\n",), pictures=True)
JPEG = Kind("JPEG", "jpeg", (".jpg", ".jpeg"), (b"\xff\xd8\xff",), pictures=True)
TIFF = Kind(
    "TIFF", "tiff", (".tif", ".tiff"), (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), pictures=True
)
GEOTIFF = Kind("GeoTIFF", "geotiff", extra="geo")
"""Told from TIFF by its tags, not by its name."""
ZARR = Kind("Zarr", "zarr_store", (".zarr",), extra="dask")
ZARR_MARKS = ("zarr.json", ".zarray", ".zgroup")
KINDS = (
    TEXT,
    Kind("NPY", "npy", (".npy",), (b"\x93NUMPY",)),
    PNG,
    JPEG,
    TIFF,
    Kind("NIfTI", "nifti", (".nii", ".nii.gz"), extra="nifti"),
    ZARR,
)


PICTURES = {kind.name for kind in KINDS if kind.pictures}


def kind_of(path: Path) -> Kind:
    """The format that a name stands for. No extension, as in /dev/stdin, means text."""
    in_store = any(parent.suffix.lower() == ".zarr" for parent in path.parents)
    if path != STDIO and (is_store(path) or (in_store and not path.suffix and not path.is_file())):
        return ZARR
    if path == STDIO or not path.suffix:
        return TEXT
    for kind in KINDS:
        if path.name.lower().endswith(kind.suffixes):
            return kind
    known = " ".join(suffix for kind in KINDS for suffix in kind.suffixes)
    raise FormatError(f"the extension {path.suffix} names no known format; use one of {known}")


def is_store(path: Path) -> bool:
    """Whether it is the folder of a Zarr array or group."""
    return any((path / mark).is_file() for mark in ZARR_MARKS)


def check_signature(path: Path, kind: Kind) -> None:
    """Refuse a file that is not what its name says."""
    if path == STDIO or (path.exists() and not path.is_file() and not path.is_dir()):
        return  # a pipe can be read only once
    if kind is ZARR:
        return
    with path.open("rb") as file:
        start = file.read(8)
    actual = next((other for other in KINDS if start.startswith(other.signatures)), None)
    if actual and actual is not kind:
        raise FormatError(
            f"it is {actual.name}, not {kind.name}; rename it to end in {actual.suffixes[0]}"
        )
    if actual is None and kind.signatures:
        raise FormatError(f"it is not a {kind.name} file" if start else "it is empty")


def sidecars(path: Path) -> list[Path]:
    """Files beside a picture that place it on a map."""
    suffix = path.suffix
    if len(suffix) < 3:
        return []
    endings = (f"{suffix[:2]}{suffix[-1]}w", f"{suffix}w", ".wld")
    names = {
        path.with_suffix(case(ending)) for ending in endings for case in (str.lower, str.upper)
    }
    found = sorted(name for name in names if name.is_file())
    notes = path.with_name(f"{path.name}.aux.xml")
    if notes.is_file() and any(
        tag in notes.read_bytes() for tag in (b"<GeoTransform", b"<GCPList")
    ):
        found.append(notes)
    return found
