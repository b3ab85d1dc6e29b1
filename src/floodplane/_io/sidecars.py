"""Find, read and carry along the files beside a picture or a map that say more about it."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from floodplane._errors import note
from floodplane._io.errors import FormatError, lose
from floodplane._io.registry import FORMATS, Format
from floodplane._raster.missing import fits
from floodplane._raster.place import Place
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Coding
from floodplane._raster.units import symbol_of

CASES = (str.lower, str.upper)
"""GDAL looks for each ending in both."""

_AFTER_NAME = (".aux.xml", ".msk", ".ovr", ".msk.ovr", ".msk.aux.xml", ".ovr.aux.xml", ".vat.dbf")
# These also place a file: MapInfo's table, Erdas's .aux, and a satellite's coefficients. Other
# files have such names too, so each is known by how it starts. They are never written or removed.
_FOREIGN = {
    ".tab": rb'(?is)\s*!table.*type\s+"raster"',
    ".aux": rb"EHFA_HEADER_TAG",
    ".rpb": rb"(?is).*lineOffset",
    "_rpc.txt": rb"(?is).*LINE_OFF",
}
_HAVE_PRJ = (".asc", ".bil", ".bip", ".bsq", ".flt", ".sdat", ".shp", ".txt")
_HAVE_WORLD = (".jp2", *(end for form in FORMATS if form.has_sidecars for end in form.suffixes))
_BAND = "PAMRasterBand"
_POSITION = ("SRS", "GeoTransform", "GCPList")
_NUMBERS = ("NoDataValue", "Scale", "Offset")
_STATISTICS = ("STATISTICS_", "TIFFTAG_MINSAMPLEVALUE", "TIFFTAG_MAXSAMPLEVALUE", "actual_range")
_PIXEL_COUNT = "1"  # the usage of such a column in an attribute table

_bare_folders = ContextVar("bare_folders", default=frozenset[str]())


def names_beside(path: Path, form: Format | None = None) -> list[Path]:
    """List what a file's sidecars may be called, in an order that is the same for every file."""
    return [_after_stem(path, ending) for ending in _endings(path.suffix, form)]


def renamed(companion: Path, file: Path, other: Path, form: Format | None) -> Path:
    """Name what is beside a file as it would be beside another. Only a sidecar's name changes."""
    return _new_names(file, other, form).get(companion, other.with_name(companion.name))


def _new_names(file: Path, other: Path, form: Format | None = None) -> dict[Path, Path]:
    """Give each name that a file's sidecar may have the one that it would have beside another."""
    pairs = zip(names_beside(file, form), names_beside(other, form), strict=False)
    return dict(reversed(list(pairs)))  # on Windows both cases are one key, and the lower must win


def world_suffixes(suffix: str) -> tuple[str, ...]:
    return (f"{suffix[:2]}{suffix[-1]}w", f"{suffix}w", ".wld") if len(suffix) > 2 else ()


def world_names(path: Path) -> list[Path]:
    return [_after_stem(path, ending) for ending in _in_cases(world_suffixes(path.suffix))]


@lru_cache(64)
def _endings(suffix: str, form: Format | None) -> tuple[str, ...]:
    """List what follows the stem in the names of a file's sidecars."""
    own = (suffix + ending for ending in _in_cases(_AFTER_NAME))
    shared = (".prj",) if form and form.has_prj else ()
    return (*own, *_in_cases((*shared, *world_suffixes(suffix))))


@lru_cache(64)
def _in_cases(endings: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(case(ending) for ending in endings for case in CASES)


def _after_stem(path: Path, ending: str) -> Path:
    return path.with_name(path.stem + ending)


def _existing(path: Path, endings: Iterable[str]) -> list[Path]:
    """Find the files that have a path's stem and one of some endings.

    There is seldom any, and `os.access` says so quickest, also of a name that is too long.
    """
    if (name := str(path)).removesuffix(path.name) in _bare_folders.get():
        return []
    stem = name.removesuffix(path.suffix)
    found = [stem + ending for ending in endings if os.access(stem + ending, os.F_OK)]
    files: dict[tuple[str, int], Path] = {}
    for file in filter(Path.is_file, map(Path, found)):
        # On macOS and Windows, both cases of a name lead to the same file.
        files.setdefault((file.name.lower(), file.lstat().st_ino), file)
    return list(files.values())


def may_be_one(name: str) -> bool:
    """Tell whether a name ends as any file's sidecar may. Those of world files end in w."""
    return name.lower().endswith((*_AFTER_NAME, *_FOREIGN, ".prj", ".wld", "w"))


@contextlib.contextmanager
def absent_from(folders: Iterable[str]) -> Iterator[None]:
    """Look for no sidecars in some folders, which are known to have none."""
    token = _bare_folders.set(frozenset(os.path.join(each, "") for each in folders))  # noqa: PTH118
    try:
        yield
    finally:
        _bare_folders.reset(token)


def has_any(path: Path, form: Format | None = None) -> bool:
    """Tell whether any file has a name that a sidecar of this one could have."""
    return bool(_existing(path, (*_endings(path.suffix, form), *_foreign_endings(path.suffix))))


def map_sidecars(path: Path) -> list[Path]:
    """Find the files beside a picture that place it on a map."""
    found = _existing(path, _in_cases(world_suffixes(path.suffix)))
    for aux in _existing(path, [f"{path.suffix}.aux.xml"]):
        if any(part.tag != "SRS" and _is_position(part) for part in _aux_of(path)):
            found.append(aux)
    return found + _foreign_sidecars(path)


def _is_position(part: Element) -> bool:
    """Tell whether a part of an .aux.xml places its file, in GDAL's way or in ArcGIS's."""
    is_esri = part.find("GeodataXform") is not None
    return part.tag in _POSITION or part.get("domain") == "RPC" or is_esri


@lru_cache(64)
def _foreign_endings(suffix: str) -> dict[str, tuple[str, str]]:
    """List what may follow the stem for those of `_FOREIGN`, each with its two parts.

    GDAL reads only an .aux beside any but a TIFF or a JPEG.
    """
    kinds = _FOREIGN if suffix.lower() in (".tif", ".tiff", ".jpg", ".jpeg") else [".aux"]
    each = product(("", suffix), kinds, CASES)
    return {start + case(kind): (start, kind) for start, kind, case in each}


def _foreign_sidecars(path: Path) -> list[Path]:
    endings, found = _foreign_endings(path.suffix), dict[tuple[str, str], Path]()
    for sidecar in _existing(path, endings):
        start, kind = endings[sidecar.name.removeprefix(path.stem)]
        with sidecar.open("rb") as file:
            if re.match(_FOREIGN[kind], file.read(1 << 16)):
                found.setdefault((start, kind), sidecar)
    return list(found.values())


def _aux_of(path: Path) -> Element:
    """Read a file's .aux.xml. GDAL passes over one that is damaged."""
    try:
        return ElementTree.parse(f"{path}.aux.xml").getroot()
    except OSError:
        return Element("PAMDataset")
    except ElementTree.ParseError:
        return ElementTree.fromstring("<PAMDataset><Damaged/></PAMDataset>")


def unread_by_gdal(path: Path) -> list[str]:
    """Name the sidecars that hold more than GDAL carries into a new file."""
    names = []
    if any(part.tag not in (*_POSITION, "Metadata", _BAND) for part in _aux_of(path)):
        names.append(f"{path.name}.aux.xml")
    if Path(f"{path}.vat.dbf").is_file():
        names.append(f"{path.name}.vat.dbf")
    return names


def coding_in(band: Element, dtype: np.dtype[np.generic]) -> Coding:
    """Read what a band declares in GDAL's XML. A marker that no cell could hold is none."""
    nodata = None
    if text := band.findtext("NoDataValue", "").strip():
        number = int(text) if text.lstrip("-").isdigit() else float(text)  # it may have 64 bits
        nodata = (dtype.type(number).item(),) if fits(number, dtype) else None
    slope, intercept = float(band.findtext("Scale", 1)), float(band.findtext("Offset", 0))
    return Coding(nodata, None, slope, intercept, unit=symbol_of(band.findtext("UnitType", "")))


def joined(bands: list[Coding]) -> Coding:
    """Make one coding of those of some bands."""
    first = bands[0]
    if all(band.stores_as(first) and band.unit == first.unit for band in bands):
        return first
    is_shared = len({str(band.nodata) for band in bands}) == 1
    return Coding(first.nodata if is_shared else None, bands=tuple(bands))


def declare(band: Element, coding: Coding, marker: float | None) -> None:
    """Write a band's marker and scale into GDAL's XML, in place of any that it had."""
    band[:] = [part for part in band if part.tag not in _NUMBERS]
    scaling = (float(coding.slope), float(coding.intercept)) if coding.is_scaled else ()
    for tag, number in zip(_NUMBERS, (marker, *scaling), strict=False):
        if number is not None:
            ElementTree.SubElement(band, tag).text = str(number)


def applied(raster: RasterData, path: Path) -> RasterData:
    """Give a picture the nodata, the scale and the mask that its sidecars declare."""
    if not _existing(path, [f"{path.suffix}.aux.xml", f"{path.suffix}.msk"]):
        return raster
    bands = {band.get("band"): band for band in _aux_of(path).findall(_BAND)}
    if any(part.tag in _NUMBERS for band in bands.values() for part in band):
        each = (bands.get(str(c + 1), Element(_BAND)) for c in range(raster.samples.shape[-1]))
        coding = joined([coding_in(band, raster.data.dtype) for band in each])
        raster = replace(raster, coding=replace(coding, is_lossy=raster.coding.is_lossy))
    if (mask := Path(f"{path}.msk")).is_file():
        import tifffile

        if (valid := tifffile.imread(mask, key=0)).shape != raster.grid_shape:
            raise FormatError(f"{mask.name} does not fit it; move that away")
        raster = replace(raster, mask=valid == 0)
    return raster


def carry_over(raster: RasterData, form: Format, draft: Path) -> None:
    """Give a picture what still holds of its input's sidecars: for a new quantity, the position."""
    source, origin, is_new = raster.source.path, raster.source.format, raster.source.is_new
    if not (source and origin and origin.can_hold("colors") and has_any(source)):
        return
    aux, aux_file, placing = _aux_of(source), Path(f"{source}.aux.xml"), map_sidecars(source)
    drop_statistics(aux)
    if is_new:
        aux[:] = filter(_is_position, aux)
    others = [] if is_new else _existing(source, _endings(source.suffix, None))
    found = dict.fromkeys([*placing, *others])
    if raster.place and (raster.source.is_crop or not form.is_akin(origin)):
        # The records hold the position now, and the writer has said whether it keeps that.
        aux[:] = [part for part in aux if not _is_position(part)]
        found = {
            sidecar: None for sidecar in found if sidecar == aux_file or sidecar not in placing
        }
    if not form.is_akin(origin):
        lose(*(sidecar.name for sidecar in found if sidecar != aux_file or len(aux)))
        return
    new_names = _new_names(source, draft)
    if raster.source.is_crop:
        new_names, aux[:] = {}, [part for part in aux if not _is_position(part)]
        if placing and raster.place:
            _write_position(raster.place, aux, draft)
    for sidecar in found:
        if sidecar == aux_file or sidecar.name.lower().endswith(".ovr.aux.xml"):
            continue
        if sidecar in new_names and not sidecar.name.lower().endswith((".ovr", ".dbf")):
            new_names[sidecar].write_bytes(sidecar.read_bytes())
        else:  # it tells of the old cells, or names the old file
            lose(sidecar.name)
    if aux.find("Damaged") is not None:
        lose(f"damaged {aux_file.name}")
    elif len(aux):
        _write_aux(aux, raster, draft)


def _write_position(place: Place, aux: Element, draft: Path) -> None:
    """Write a picture's world file, and add its system to its .aux.xml."""
    (b, a, x), (e, d, y) = place.affine.tolist()
    world_names(draft)[0].write_text("".join(f"{number!r}\n" for number in (a, d, b, e, x, y)))
    if place.system:
        ElementTree.SubElement(aux, "SRS").text = place.system


def _write_aux(aux: Element, raster: RasterData, draft: Path) -> None:
    bands = {band.get("band"): band for band in aux.findall(_BAND)}
    for channel in range(raster.samples.shape[-1]):
        band = bands.get(number := str(channel + 1), Element(_BAND, band=number))
        declare(band, coding := raster.coding.of_channel(channel), coding.marker)
        if number not in bands and len(band):
            aux.append(band)
    ElementTree.ElementTree(aux).write(f"{draft}.aux.xml", "utf-8")


def drop_statistics(dataset: Element) -> None:
    """Remove statistics and counts from GDAL's XML, since they describe the cells as they were."""
    for table in dataset.iter("GDALRasterAttributeTable"):
        for index, column in reversed(list(enumerate(table.findall("FieldDefn")))):
            is_named = column.findtext("Name", "").lower() in ("count", "histogram")
            if is_named or column.findtext("Usage") == _PIXEL_COUNT:
                table.remove(column)
                for row in table.findall("Row"):
                    del row[index : index + 1]
        for index, column in enumerate(table.findall("FieldDefn")):
            column.set("index", str(index))
    for parent in reversed(list(dataset.iter())):  # children first, so that what is emptied goes
        parent[:] = [child for child in parent if not _is_statistics(child)]


def _is_statistics(part: Element) -> bool:
    if part.tag == "GDALRasterAttributeTable":
        return part.find("FieldDefn") is None
    is_empty = part.tag in ("Metadata", _BAND) and not len(part) and not (part.text or "").strip()
    return is_empty or part.tag == "Histograms" or part.get("key", "").startswith(_STATISTICS)


def _note_left(sidecar: Path, path: Path, owner: Path | None = None) -> None:
    reason = f"{owner.name} may need it" if owner else "it was there before"
    note(f"GDAL may read {sidecar.name} for {path.name}; it is left, since {reason}")


def outdated(path: Path, form: Format, new: dict[Path, Path]) -> list[Path]:
    """List the sidecars that go with the file at `path`. `new` has the drafts of those to come.

    One that is named after the stem alone, as dem.prj is, may belong to another file.
    """
    found = []
    for sidecar in _foreign_sidecars(path):
        _note_left(sidecar, path)
    for sidecar in _existing(path, _endings(path.suffix, form)):
        owner = None if sidecar.stem != path.stem else _other_owner(sidecar, path)
        if sidecar in new:
            if owner and new[sidecar].read_bytes() != sidecar.read_bytes():
                raise FormatError(
                    f"it needs another {sidecar.name} than {owner.name} has; give it another name"
                )
        elif owner or (sidecar.stem == path.stem and not path.exists()):
            _note_left(sidecar, path, owner)
        else:
            found.append(sidecar)
    return found


def _other_owner(sidecar: Path, path: Path) -> Path | None:
    is_prj = sidecar.suffix.lower() == ".prj"
    for ending in _HAVE_PRJ if is_prj else _HAVE_WORLD:
        for other in (path.with_suffix(case(ending)) for case in CASES):
            may_own = is_prj or sidecar in world_names(other)
            if may_own and ending != path.suffix.lower() and other.is_file():
                return other
    return None
