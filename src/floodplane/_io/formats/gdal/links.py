"""List the files that a dataset is made from, and check each before GDAL may follow its name."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, fromstring

import rasterio  # type: ignore[import-untyped]

from floodplane._errors import Keyword
from floodplane._io.contract import Reading
from floodplane._io.errors import FormatError
from floodplane._io.formats.gdal.datasets import Dataset
from floodplane._io.registry import OTHER_MAP, format_of, unknown_extension
from floodplane._io.sidecars import CASES

# From 3.12 on, GDAL too keeps raw data to a file's own folder unless it is told otherwise.
FOLLOWING = {
    "GDAL_VRT_RAWRASTERBAND_ALLOWED_SOURCE": "ALL",
    "CPL_ENABLE_PATH_TRAVERSAL_DETECTION": "NO",
}
# Drivers that take their cells from the file itself, or from those of its name beside it.
CLOSED = """GTiff HFA AAIGrid GRASSASCIIGrid ISG AIG ENVI EHdr GenBin PAux ISCE ROI_PAC RRASTER
SAGA RST GSAG GSBG GS7BG GPKG MBTiles netCDF BAG S102 HDF5 HDF5Image GRIB NITF DTED SRTMHGT USGSDEM
JDEM SDTS PNG JPEG GIF BMP PNM WEBP TGA SGI XPM JP2OpenJPEG JPEGXL PCRaster VICAR BT LAN LCP KRO GTX
BYN NTv2 RMF HF2 ZMap GXF SIGDEM Terragen Leveller NWT_GRD NWT_GRC BSB ACE2 NSIDCbin MFF ELAS XYZ
FIT R CEOS SAR_CEOS ESAT L1B ADRG SRP BLX DOQ1 DOQ2 IRIS CTG GFF COSAR MSGN RIK CALS NGSGEOID"""
# Drivers whose header names its data, and the ways in which such a name can leave the folder.
_LABELLED = "ERS PDS PDS4 ISIS2 ISIS3 MRF NDF SNODAS ILWIS PCIDSK"
_WAY_OUT = re.compile(rb"""(?i)\.\.[/\\]|&#|cachedsource|(file|data|lnk)[=>"'\s]+([/\\]|\w+:)""")
_NOT_A_PATH = re.compile(r"/vsi|[/\\]{2}|\w\w+:|.*(<|://)", re.DOTALL)
_VARIABLE = re.compile(r'(?i)(?:NETCDF|HDF5|GPKG):"?(.+?)"?:[^:]+')
_NAMING = re.compile(r"source(filename|dataset)|dempath|[xy]_dataset|.*_filename.*|root_path")
_MESSAGE = re.compile(rb"(?s)GRIB(?:(?P<first>.{3})\x01|.{3}\x02(?P<second>.{8}))")  # its length
_BESIDE = ":::BASE:::"  # before a name, this stands for the dataset's folder
_HEADER_BYTES = {"ENVI": 0, "PCRaster": 256}  # of the raw formats that GDAL pads with zeros
_DATA_SUFFIXES = ("", ".dat", ".img", ".bin", ".raw", ".bsq", ".bil", ".bip", ".flt", ".envi")


def described_by(path: Path) -> Path:
    """Find the raw cells that a .hdr file describes. Any other file holds its own."""
    if path.suffix.lower() != ".hdr":
        return path
    names = (Path(f"{path.with_suffix('')}{case(end)}") for end in _DATA_SUFFIXES for case in CASES)
    found = {name.stat().st_ino: name for name in reversed(list(names)) if name.is_file()}
    if len(found) != 1:
        example = next(iter(found.values()), path.with_suffix(".dat"))
        raise FormatError(
            f"it is only a header; give the file with the cells, as in {example.name}"
        )
    return found.popitem()[1]


def follow(path: Path, reading: Reading, seen: dict[Path, str]) -> str:
    """Return the driver for a file, and add it and all that it is made from to `seen`.

    That holds the driver of each file that is a dataset of its own.
    """
    seen[real := path.resolve()] = ""
    start = b""
    if not path.exists():
        raise FormatError(f"it lacks a part ({path}: No such file)")
    if not path.is_dir():
        with path.open("rb") as file:
            start = file.read(1 << 16).partition(b"\0")[0]
    for ending in ("ovr", "OVR", "msk", "MSK"):  # GDAL opens them as whatever they hold
        if (sidecar := Path(f"{path}.{ending}")).exists() and sidecar.resolve() not in seen:
            follow(sidecar, reading, seen)
    if b"<VRTDataset" in start[:1024]:
        _follow_vrt(path, reading, seen)
        return "VRT"
    drivers = f"{CLOSED} {'' if _WAY_OUT.search(start) else _LABELLED}".split()
    try:
        dataset = Dataset(str(path), None if reading.follow_links else drivers)
    except rasterio.RasterioIOError as error:
        if "not recognized" not in str(error):
            raise
        cause = f"GDAL cannot read {path.name}"
        if format_of(path, OTHER_MAP) == OTHER_MAP:
            cause += f", and {unknown_extension(path)}"
        raise unrecognized(cause, reading) from error
    with dataset:
        if name := dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
            folder = path.parent if name.startswith(_BESIDE) else Path()
            _follow_name(name.removeprefix(_BESIDE), folder, reading, seen)
        for part in map(Path, dataset.files):
            if part == path:
                continue
            if not part.resolve().is_relative_to(path.parent.resolve()):
                reading.check_link(path, part)
            seen.setdefault(part.resolve(), "")
        envi = dataset.tags(ns="ENVI")
        if dataset.driver in _HEADER_BYTES and envi.get("file_compression", "0") == "0":
            size = dataset.count * dataset.height * dataset.width * _bytes(dataset.dtypes[0])
            _check_length(
                path, size + int(envi.get("header_offset", _HEADER_BYTES[dataset.driver]))
            )
        if dataset.driver == "GRIB":
            _check_messages(path)
        seen[real] = dataset.driver
        return str(dataset.driver)


def unrecognized(cause: str, reading: Reading) -> FormatError:
    """Refuse a file that none of the allowed drivers knows."""
    if reading.follow_links:
        return FormatError(cause)
    advice = "If it names other files or a server, give "
    return FormatError(f"{cause}. {advice}", Keyword("follow_links", True))


def _follow_name(name: str, folder: Path, reading: Reading, seen: dict[Path, str]) -> None:
    name = found[1] if (found := _VARIABLE.fullmatch(name)) else name
    if _is_path(name, reading) and (path := (folder / name).absolute()).resolve() not in seen:
        follow(path, reading, seen)


def _is_path(name: str, reading: Reading) -> bool:
    if _NOT_A_PATH.match(name) and not reading.follow_links:
        raise reading.unfollowed(name)
    return not _NOT_A_PATH.match(name)


def _follow_vrt(path: Path, reading: Reading, seen: dict[Path, str]) -> None:
    root = fromstring(path.read_text("utf-8-sig", "replace").strip())
    for element in list(root.iter()):  # to GDAL, case is nothing and an attribute is a child
        element.tag = element.tag.rpartition("}")[2].lower()
        for key, text in element.items():
            SubElement(element, key.lower()).text = text
    size = [int(root.findtext(f"raster{axis}size", 0)) for axis in "xy"]
    for parent in root.iter():
        is_raw = parent.findtext("subclass", "").lower() == "vrtrawrasterband"
        for child in parent:
            key = child.findtext("key") or child.findtext("name") or child.tag
            name = (child.text or "").strip()
            if not name or not (_NAMING.fullmatch(key.lower()) or _NAMING.fullmatch(child.tag)):
                continue
            is_relative = child.findtext("relativetovrt", str(int(is_raw))) != "0"
            folder = path.resolve().parent if is_relative else Path()
            if name.startswith(("//", "\\\\")) and Path(name).is_relative_to(path.parent):
                # The network share is the one that the mosaic itself was read from.
                name, folder = str(Path(name).relative_to(path.parent)), path.parent
            if not is_raw:
                _follow_name(name, folder, reading, seen)
            elif _is_path(name, reading):
                reading.check_link(path, folder / name)
                seen.setdefault((folder / name).resolve(), "")
                _check_length(folder / name, _raw_length(parent, *size))


def _raw_length(band: Element, width: int, height: int) -> int:
    cell = _bytes(band.findtext("datatype", "Byte"))
    across = int(band.findtext("pixeloffset", cell))
    down = int(band.findtext("lineoffset", across * width))
    last = max(across, 0) * (width - 1) + max(down, 0) * (height - 1)
    return int(band.findtext("imageoffset", 0)) + last + cell


def _bytes(kind: str) -> int:
    return int(re.sub(r"\D", "", kind) or 8) // 8


def _check_messages(path: Path) -> None:
    """Refuse a GRIB file with a message that does not end as it says. GDAL makes up its cells."""
    with path.open("rb") as file:
        while found := _MESSAGE.search(text := file.read(4096)):  # a bulletin's heading may precede
            start = file.tell() - len(text) + found.start()
            length = int.from_bytes(found["first"] or found["second"], "big")
            if found["first"] and length >= 2**23:  # ECMWF gives such lengths another meaning
                return
            file.seek(min(start + max(length, len(found[0])), path.stat().st_size + 1) - 4)
            if file.read(4) != b"7777":
                raise FormatError(f"{path.name} is cut off or damaged; copy or download it again")


def _check_length(path: Path, length: int) -> None:
    if path.stat().st_size < length:
        raise FormatError(f"{path.name} is cut off before its end; copy or download it again")
