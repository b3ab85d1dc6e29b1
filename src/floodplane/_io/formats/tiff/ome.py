"""OME-XML, kept true of the one file that it is in.

minidom leaves prefixes as they are, which Bio-Formats relies on in annotations.
"""

import math
import uuid
from collections.abc import Mapping
from typing import Any
from xml.dom import minidom

import tifffile

from floodplane._io.errors import FormatError, check_size
from floodplane._io.formats.tiff.stacks import MISSING_PAGES
from floodplane._io.narrowing import narrowed
from floodplane._types import Array

_DTYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64")
_TYPES = {"float32": "float", "float64": "double", "bool": "bit"}
_UNITS = {"um": "\u00b5m", "inch": "in", **{unit: unit for unit in ("nm", "mm", "cm", "m")}}


def alone(xml: str, file_name: str, pages: list[Any], max_bytes: int) -> tuple[str, bool]:
    """The XML with no word of any file, and whether it had images in others, which are left out.

    tifffile makes lists as long as the XML says, so its claims are checked here.
    """
    root: Any = minidom.parseString(xml).documentElement
    elsewhere = []
    for image in _children(root, "Image"):
        links = _within(image, "UUID")
        own = [_is_own(link, root.getAttribute("UUID"), file_name) for link in links]
        if links and not any(own):
            elsewhere.append(image)
        elif not all(own):
            raise FormatError(MISSING_PAGES)
        _remove(links)
    _remove_images(root, elsewhere)
    if elsewhere and not _within(root, "TiffData"):
        raise FormatError(MISSING_PAGES)
    cells = sum(page.size for page in pages if page.dtype is not None)
    for pixels in _stored(root):
        shape = [int(pixels.getAttribute(f"Size{axis}")) for axis in "TZCYX"]
        counts = [
            int(part.getAttribute(name) or 0)
            for part in _children(pixels, "TiffData")
            for name in ("PlaneCount", "NumPlanes")
        ]
        if math.prod(shape) > cells or max(counts) > len(pages):
            check_size(shape, 1, max_bytes)
            raise FormatError(MISSING_PAGES)
    for axis in (axis for name in "ZCT" for axis in _within(root, f"ModuloAlong{name}")):
        start, end, step = (float(axis.getAttribute(n) or 1) for n in ("Start", "End", "Step"))
        if (end - start) / step > len(pages):
            raise FormatError(MISSING_PAGES)
    return root.toxml(), bool(elsewhere)


def _is_own(link: Any, own_uuid: str, file_name: str) -> bool:
    if own_uuid:
        return bool(link.firstChild) and link.firstChild.data.strip() == own_uuid
    return link.getAttribute("FileName").lower() in ("", file_name.lower())


def calibration(xml: str) -> dict[str, tuple[float, str]]:
    root = minidom.parseString(xml)
    return {
        axis: (float(side), pixels.getAttribute(f"PhysicalSize{axis}Unit") or "um")
        for pixels in (_stored(root) or _within(root, "Pixels"))[:1]
        for axis in "XYZ"
        if (side := pixels.getAttribute(f"PhysicalSize{axis}"))
    }


def renumbered(xml: str, planes: int, others: Mapping[int, int]) -> str:
    """For a file that starts with the first image's planes. `others` maps later pages' numbers."""
    root: Any = minidom.parseString(xml).documentElement
    first, *rest = _stored(root)
    part, *more = _children(first, "TiffData")
    _remove(more)
    for name in list(part.attributes.keys()):
        part.removeAttribute(name)
    _set(part, IFD=0, PlaneCount=planes)
    for pixels in rest:
        parts = _children(pixels, "TiffData")
        places = [others.get(int(part.getAttribute("IFD") or 0)) for part in parts]
        for part, place in zip(parts, places, strict=True):
            _set(part, IFD=place)
        if None in places:
            _remove_images(root, [pixels.parentNode])
    return str(root.toxml())


def describing(data: Array, axes: str, sides: Mapping[str, tuple[float, str]]) -> str:
    """New XML, for cells that had none. Their samples, if they have any, come last."""
    details: dict[str, Any] = {}
    for axis, (side, unit) in sides.items():
        if axis in axes and unit in _UNITS:
            details |= {f"PhysicalSize{axis}": side, f"PhysicalSize{axis}Unit": _UNITS[unit]}
    shape = data.shape if axes.endswith("S") else (*data.shape, 1)
    stored: Any = (math.prod(shape[:-3]), 1, 1, *shape[-3:])
    xml = tifffile.OmeXml()
    xml.addimage(data.dtype, data.shape, stored, axes=axes, **details)
    return xml.tostring()


def storable(data: Array) -> Array:
    stored = data if data.dtype == bool else narrowed(data, _DTYPES, "OME-TIFF")
    if stored is None:
        raise FormatError(f"OME-TIFF has no type for these {data.dtype.name} numbers; write .npy")
    return stored


def for_other_values(xml: str, merged: int, samples: int, only_image: bool) -> str:
    """With nothing that spoke of the old values. Each `merged` pages of channels are now one."""
    root: Any = minidom.parseString(xml).documentElement
    pixels, *rest = _stored(root)
    if only_image:
        _remove_images(root, [other.parentNode for other in rest])
    channels = _children(pixels, "Channel")
    old_samples = int((channels and channels[0].getAttribute("SamplesPerPixel")) or 1)
    count = int(pixels.getAttribute("SizeC")) // old_samples // merged
    _set(pixels, SizeC=count * samples, SignificantBits=None, Interleaved=None)
    _remove(channels[count:])
    for channel in channels[:count]:
        if merged > 1:  # it is no one stain any more
            _remove(list(channel.childNodes))
            _set(channel, **{name: None for name in dict(channel.attributes) if name != "ID"})
        _set(channel, SamplesPerPixel=samples, Color=None)
    _remove([p for p in _children(pixels, "Plane") if int(p.getAttribute("TheC") or 0) >= count])
    if not channels and samples > 1:
        for index in range(count):
            channel = root.ownerDocument.createElement(pixels.tagName.replace("Pixels", "Channel"))
            _set(channel, ID=f"Channel:new:{index}", SamplesPerPixel=samples)
            pixels.insertBefore(channel, _children(pixels, "TiffData")[0])
    part = _children(pixels, "TiffData")[0]
    _set(part, PlaneCount=int(part.getAttribute("PlaneCount")) // merged)
    return str(root.toxml())


def finished(xml: str, data: Array, bits: int | None) -> bytes:
    """For a new file with these cells."""
    document: Any = minidom.parseString(xml)
    _set(document.documentElement, UUID=uuid.uuid4().urn)
    pixels, name = _stored(document)[0], "bool" if bits == 1 else data.dtype.name
    _set(pixels, Type=_TYPES.get(name, name))
    significant = pixels.getAttribute("SignificantBits")
    if significant and data.dtype.kind == "u" and int(data.max()) >> int(significant):
        _set(pixels, SignificantBits=None)
    return bytes(document.toxml(encoding="UTF-8"))


def _stored(root: Any) -> list[Any]:
    """The Pixels of each image that has pages."""
    return [pixels for pixels in _within(root, "Pixels") if _children(pixels, "TiffData")]


def _within(node: Any, name: str) -> list[Any]:
    return list(node.getElementsByTagNameNS("*", name))


def _children(node: Any, name: str) -> list[Any]:
    return [child for child in node.childNodes if child.localName == name]


def _set(element: Any, **attributes: object) -> None:
    for name, value in attributes.items():
        if value is not None:
            element.setAttribute(name, str(value))
        elif element.hasAttribute(name):
            element.removeAttribute(name)


def _remove(nodes: list[Any]) -> None:
    for node in nodes:
        node.parentNode.removeChild(node)


def _remove_images(root: Any, images: list[Any]) -> None:
    names = {image.getAttribute("ID") for image in images}
    _remove(images + [ref for ref in _within(root, "ImageRef") if ref.getAttribute("ID") in names])
