"""ImageJ's description of a stack: its calibration, and what stays true of other cells."""

import re
from dataclasses import replace
from typing import Any

import tifffile

from floodplane._errors import note
from floodplane._io.formats.tiff.pages import PageLayout, has_resolution
from floodplane._io.narrowing import narrowed
from floodplane._types import Array

TAGS = {50838, 50839}
# The display range, the way that channels are mixed, and the function that calibrates the values.
_OF_VALUES = re.compile(r"min|max|mode|cf|c\d+|vunit|zeroclip|8bitcolor")


def calibration(details: dict[str, Any], page: Any) -> dict[str, tuple[float, str]]:
    if "unit" not in details or not has_resolution(page):
        return {}
    sides = 1 / page.resolution[0], 1 / page.resolution[1], details.get("spacing", 1)
    return {
        axis: (side, str(details.get(f"{axis.lower()}unit", details["unit"])))
        for axis, side in zip("XYZ", sides, strict=True)
    }


def storable(data: Array) -> Array:
    stored = narrowed(data, ("uint8", "uint16", "float32"), "ImageJ")
    if stored is None:
        note(f"ImageJ has no type that holds these {data.dtype.name} numbers; use Bio-Formats")
    return data if stored is None else stored


def for_other_values(
    layout: PageLayout, details: dict[str, Any], merged: int, byteorder: Any
) -> PageLayout:
    """With nothing that spoke of the old values. Each `merged` pages of channels are now one."""
    lines = (line.partition("=") for line in (layout.description or b"").decode().splitlines())
    entries = {key: value for key, _, value in lines if not _OF_VALUES.fullmatch(key)}
    if merged > 1:
        entries.pop("channels", None)
        entries["images"] = str(max(details.get("images", 1) // merged, 1))
    kept = ("Info", "ROI", "Overlays", "Properties", *["Labels"] * (merged == 1))
    tags = tifffile.imagej_metadata_tag({k: details[k] for k in kept if k in details}, byteorder)
    return replace(
        layout,
        description="".join(f"{key}={value}\n" for key, value in entries.items()).encode(),
        tags=[*layout.without_tags(TAGS).tags, *tags],
    )
