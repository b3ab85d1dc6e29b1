"""How a new GeoTIFF is stored: as its input was, wherever that can hold the result exactly."""

import logging
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import tifffile

from floodplane._errors import note
from floodplane._io.formats.gdal import metadata
from floodplane._io.formats.gdal.reading import Map
from floodplane._io.sidecars import world_names
from floodplane._raster.raster import Raster

_PHOTOMETRIC = {
    **{0: "MINISWHITE", 1: "MINISBLACK", 2: "RGB", 5: "CMYK"},
    **{8: "CIELAB", 9: "ICCLAB", 10: "ITULAB"},
}
_FOR_ANY_CELLS = {"NONE", "PACKBITS", "LZW", "DEFLATE", "ZSTD", "LZMA"}
_FAX = {"CCITTRLE", "CCITTFAX3", "CCITTFAX4"}
_LERC = {"LERC", "LERC_DEFLATE", "LERC_ZSTD"}


def structure_of(path: Path) -> dict[str, str]:
    """What GDAL does not tell of how a TIFF is stored, by the names of its options."""
    logger = logging.getLogger("tifffile")
    logger.disabled = True  # it complains of nodata values that GDAL takes
    try:
        with tifffile.TiffFile(path) as file:
            first: Any = file.pages[0]
            last_header = max(page.offset for page in file.pages)
            has_overviews = any(page.aspage().is_reduced for page in file.pages)
    finally:
        logger.disabled = False
    found = {"PHOTOMETRIC": _PHOTOMETRIC.get(first.photometric)}
    if first.extrasamples[:1] == (1,):
        found["ALPHA"] = "PREMULTIPLIED"
    if first.is_tiled:
        found["TILED"] = "YES"
        # GDAL knows a cloud-optimised file only by a mark that older writers do not leave.
        if has_overviews and last_header < min(filter(None, first.dataoffsets), default=0):
            found["LAYOUT"] = "COG"
    return {name: value for name, value in found.items() if value}


def is_cloud_optimized(record: Map) -> bool:
    return record.driver == "GTiff" and record.structure.get("LAYOUT") == "COG"


def description(record: Map, raster: Raster, has_mask: bool) -> Element:
    """The VRT from which GDAL makes the empty file."""
    root = metadata.for_result(record.metadata, raster)
    if record.scaling and not raster.scaling:  # it has been applied
        metadata.drop(root, lambda part: part.tag in ("Scale", "Offset"))
    if _has_implied_table(record):
        metadata.drop(root, lambda part: part.tag == "ColorTable" or part.text == "Palette")
    if (0, "IMD") in metadata.tags(root):  # GDAL would write it over the supplier's own file
        note("not kept in GeoTIFF: the input's IMD tags")
        metadata.drop(root, lambda part: part.get("domain") == "IMD")
    columns = {str(name.text).lower() for name in root.iterfind(".//FieldDefn/Name")}
    if columns & {"count", "histogram"}:
        note("the counts in the attribute table are still those of the input")
    if has_mask:
        SubElement(SubElement(root, "MaskBand"), "VRTRasterBand", dataType="Byte")
    return root


def _has_implied_table(record: Map) -> bool:
    """GDAL makes up a colour table for a file in which 0 is white, or that has one bit."""
    table = [[entry.get(f"c{i}") for i in (1, 2, 3)] for entry in record.metadata.iter("Entry")]
    return "MINISWHITE" in record.structure or table == [["0"] * 3, ["255"] * 3]


def plain(record: Map, raster: Raster) -> dict[str, Any]:
    """GDAL's options for a file that is quick to write, and holds any cells of the type."""
    structure, (rows, columns) = record.structure, record.chunks[:2]
    options: dict[str, Any] = {
        "bigtiff": "if_safer",
        "compress": "PACKBITS",
        "interleave": "BAND" if structure.get("INTERLEAVE") == "BAND" else "PIXEL",
        "blockysize": rows,
    }
    if record.driver != "GTiff" or "TILED" in structure:
        options |= {"tiled": True, "blockxsize": columns}
    if raster.is_derived:
        return options | {"photometric": "MINISBLACK"}
    # Left to itself, GDAL takes any three or four bytes for RGB, and the fourth for alpha.
    roles = [role.text for role in record.metadata.iter("ColorInterp")]
    is_rgb = roles[:3] == ["Red", "Green", "Blue"]
    if roles[:1] == ["Palette"] and not _has_implied_table(record):
        return options
    options["photometric"] = structure.get("PHOTOMETRIC", "RGB" if is_rgb else "MINISBLACK")
    return options | ({"alpha": structure["ALPHA"]} if "ALPHA" in structure else {})


def final(record: Map, raster: Raster, peak: int) -> dict[str, Any]:
    """The options for the output itself, whose largest cell, if they are unsigned, is `peak`."""
    options, dtype, structure = plain(record, raster), raster.data.dtype, record.structure
    compression = structure.get("COMPRESSION", "NONE") if record.driver == "GTiff" else "DEFLATE"
    bits = int(structure.get("NBITS", 0))
    if raster.is_derived:
        bits = int(raster.is_mask and compression in _FAX)
    elif bits and (dtype.kind != "u" or peak >> bits):
        note(f"the cells were widened from {bits} bits to {dtype.name}")
        bits = 0
    if compression not in _FOR_ANY_CELLS | _FAX | _LERC:
        note(f"{compression} compression would change other cells, so Deflate is used")
        compression = "DEFLATE"
    elif (compression in _FAX and bits != 1) or (compression in _LERC and "int64" in dtype.name):
        compression = "DEFLATE"
    if bits:
        options["nbits"] = bits
    elif (predictor := structure.get("PREDICTOR", "1")) != "1" and not raster.is_mask:
        is_own = dtype.kind == "f" and not raster.is_derived
        options["predictor"] = predictor if is_own else 3 if dtype.kind == "f" else 2
    # Some programs place a TIFF by its world file alone.
    beside = world_names(raster.path) if raster.path and record.driver == "GTiff" else []
    if raster.position and any(map(Path.is_file, beside)):
        options["tfw"] = True
    return options | {"compress": compression}
