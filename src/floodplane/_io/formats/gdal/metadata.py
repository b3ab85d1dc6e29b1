"""All that GDAL knows of a map but its cells, as the XML of a VRT that has no sources.

GDAL makes a new file from that as it would from the map itself. So it keeps what rasterio has no
way to set, such as category names or a 64-bit nodata value.
"""

import copy
import re
from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring

import rasterio.shutil  # type: ignore[import-untyped]

from floodplane._io.sidecars import drop_statistics
from floodplane._raster.raster import Raster

_BAND = "VRTRasterBand"
_OF_DATASET = {"SRS", "GeoTransform", "GCPList", "Metadata", _BAND}
_OF_BAND = {
    *("Metadata", "Description", "UnitType", "Offset", "Scale", "NoDataValue"),
    *("ColorInterp", "ColorTable", "CategoryNames", "GDALRasterAttributeTable"),
}
_DOMAINS_OF_STORAGE = {"IMAGE_STRUCTURE", "SUBDATASETS", "DERIVED_SUBDATASETS", "LocationInfo"}
_DOMAINS_OF_PLACE = {"", "RPC", "GEOLOCATION"}
_TAGS_OF_VALUES = re.compile(
    r"(?i)samplevalue|(\b|_)units?$|scale|offset|fill_?value|missing|no_?data|valid_|_range$"
    r"|(long|standard)_name|statistics|^(min|max)(imum)?$|#|^netcdf_dim"
)
_IN_WORDS = {
    "map position": ("SRS", "GeoTransform", "GCPList", "Metadata[@domain='RPC']"),
    "colour table": ("*/ColorTable",),
    "category names": ("*/CategoryNames",),
    "attribute table": ("*/GDALRasterAttributeTable",),
    "band names and units": ("*/Description", "*/UnitType"),
}


def metadata_of(dataset: Any) -> Element:
    with rasterio.MemoryFile(ext="vrt") as file:
        rasterio.shutil.copy(dataset, file.name, driver="VRT", copy_src_mdd=True)
        root = fromstring(file.read().decode(errors="replace"))
    root.attrib = {"rasterXSize": str(dataset.width), "rasterYSize": str(dataset.height)}
    for number, band in enumerate(root.findall(_BAND), 1):  # the copy has only a band's plain tags
        copied = {group.get("domain") for group in band.findall("Metadata")}
        for domain in sorted(set(dataset.tag_namespaces(number)) - copied):
            group = SubElement(band, "Metadata", domain=domain)
            for key, text in dataset.tags(number, ns=domain).items():
                SubElement(group, "MDI", key=key).text = text
    for parent, kept in ((root, _OF_DATASET), *((band, _OF_BAND) for band in root.findall(_BAND))):
        parent[:] = [
            child
            for child in parent
            if child.tag in kept and child.get("domain") not in _DOMAINS_OF_STORAGE
        ]
    drop_statistics(root)
    return root


def nodata_of(metadata: Element) -> list[str | None]:
    """Each band's, with all its digits."""
    return [band.findtext("NoDataValue") for band in metadata.findall(_BAND)]


def in_words(metadata: Element) -> tuple[str, ...]:
    found = [name for name, paths in _IN_WORDS.items() if any(map(metadata.findall, paths))]
    has_tags = any(tag.get("key") != "AREA_OR_POINT" for tag in metadata.iter("MDI"))
    return (*found, *["tags"] * has_tags)


def tags(metadata: Element) -> dict[tuple[int, str], dict[str, str]]:
    """The tags of each band and domain. Band 0 is the dataset."""
    return {
        (band, group.get("domain", "")): {tag.get("key", ""): tag.text or "" for tag in group}
        for band, owner in enumerate([metadata, *metadata.findall(_BAND)])
        for group in owner.findall("Metadata")
    }


def drop(metadata: Element, test: Callable[[Element], object]) -> None:
    for parent in list(metadata.iter()):
        parent[:] = [child for child in parent if not test(child)]


def for_result(given: Element, raster: Raster) -> Element:
    """What is still true of a result, with its own bands and nodata."""
    root = copy.deepcopy(given)
    drop(root, lambda part: part.tag == "NoDataValue")
    if raster.is_derived:
        drop(root, lambda p: p.tag == _BAND or p.get("domain", "") not in _DOMAINS_OF_PLACE)
        for group in root.findall("Metadata"):
            if not group.get("domain"):
                drop(group, lambda tag: _TAGS_OF_VALUES.search(tag.get("key", "")))
        root.extend(Element(_BAND) for _ in range(raster.samples.shape[-1]))
    kind = rasterio.dtypes.typename_fwd[rasterio.dtypes.dtype_rev[raster.data.dtype.name]]
    for number, band in enumerate(root.findall(_BAND), 1):
        band.attrib = {"band": str(number), "dataType": kind}
        if raster.nodata is not None:
            SubElement(band, "NoDataValue").text = str(raster.nodata)
    return root
