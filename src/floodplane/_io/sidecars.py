"""The files that lie beside a picture or a map and say more about it, as GDAL names them."""

import glob
import shutil
from pathlib import Path
from xml.etree import ElementTree

from floodplane._errors import note
from floodplane._io.errors import FormatError, lose
from floodplane._io.registry import Format
from floodplane._raster.raster import Raster

_AFTER_NAME = (".aux.xml", ".msk", ".ovr", ".msk.ovr", ".msk.aux.xml", ".ovr.aux.xml")
_CASES = (str.lower, str.upper)
_HAVE_PRJ = {".asc", ".bil", ".bip", ".bsq", ".flt", ".sdat", ".shp", ".txt"}


def names_beside(path: Path, form: Format | None = None) -> list[Path]:
    """What a file's sidecars may be called, in an order that is the same for every file."""
    own = [path.with_name(path.name + case(end)) for end in _AFTER_NAME for case in _CASES]
    shared = [path.with_suffix(case(".prj")) for case in _CASES] if form and form.has_prj else []
    return own + shared + world_names(path)


def world_names(path: Path) -> list[Path]:
    suffix = path.suffix
    endings = (f"{suffix[:2]}{suffix[-1]}w", f"{suffix}w", ".wld") if len(suffix) > 2 else ()
    return [path.with_suffix(case(ending)) for ending in endings for case in _CASES]


def map_sidecars(path: Path) -> list[Path]:
    """Files beside a picture that place it on a map."""
    found = list(dict.fromkeys(filter(Path.is_file, world_names(path))))
    return found + _aux_holding(path, b"<GeoTransform", b"<GCPList")


def picture_sidecars(path: Path) -> list[Path]:
    """Files beside a picture that say more than can be worked out again from its cells."""
    aux = _aux_holding(path, b"<SRS", b"<NoData", b"<Category", b"<Scale", b"AttributeTable")
    masks = filter(Path.is_file, [path.with_name(f"{path.name}.msk")])
    return list(dict.fromkeys([*map_sidecars(path), *aux, *masks]))


def _aux_holding(path: Path, *tags: bytes) -> list[Path]:
    aux = path.with_name(f"{path.name}.aux.xml")
    return [aux] if aux.is_file() and any(map(aux.read_bytes().__contains__, tags)) else []


def carry_over(raster: Raster, form: Format, draft: Path) -> None:
    """Give a picture its input's sidecars, less what they say of cells that it no longer has."""
    source, is_new = raster.source.path, raster.source.is_new
    if not (source and form.can_hold("colors") and form.is_akin(raster.source.format)):
        return
    renamed = dict(zip(names_beside(source), names_beside(draft), strict=False))
    for sidecar in picture_sidecars(source):
        if sidecar.suffix == ".xml":
            try:
                aux = ElementTree.parse(sidecar)
            except ElementTree.ParseError:
                lose(f"damaged {sidecar.name}")
                continue
            drop_statistics(aux.getroot())
            for band in aux.findall("PAMRasterBand") if is_new else ():
                aux.getroot().remove(band)
            aux.write(renamed[sidecar], "utf-8")
        elif not (is_new and sidecar.suffix == ".msk"):
            shutil.copyfile(sidecar, renamed[sidecar])


def drop_statistics(dataset: ElementTree.Element) -> None:
    """From GDAL's XML. They describe the cells as they were."""
    for parent in list(dataset.iter()):
        parent[:] = [
            child
            for child in parent
            if child.tag != "Histograms" and not child.get("key", "").startswith("STATISTICS_")
        ]


def outdated(path: Path, form: Format, new: dict[Path, Path]) -> list[Path]:
    """The sidecars that go with the file at `path`. `new` has the draft of each that is to come.

    One that is named after the stem alone, as dem.prj is, may belong to another file.
    """
    found = []
    for sidecar in filter(Path.is_file, names_beside(path, form)):
        owner = None if sidecar.stem != path.stem else _other_owner(sidecar, path)
        if sidecar in new:
            if owner and new[sidecar].read_bytes() != sidecar.read_bytes():
                raise FormatError(
                    f"it needs another {sidecar.name} than {owner.name} has; give it another name"
                )
        elif owner or (sidecar.stem == path.stem and not path.exists()):
            whose = f"{owner.name} may need it" if owner else "it was there before"
            note(f"GDAL may read {sidecar.name} for {path.name}; it is left, since {whose}")
        else:
            found.append(sidecar)
    return found


def _other_owner(sidecar: Path, path: Path) -> Path | None:
    for other in sorted(path.parent.glob(f"{glob.escape(path.stem)}.*")):
        if other.stem != path.stem or other.name.lower() == path.name.lower():
            continue
        if sidecar.suffix.lower() == ".prj":
            if other.suffix.lower() in _HAVE_PRJ:
                return other
        elif other not in world_names(path) and sidecar in world_names(other):
            return other
    return None
