"""OME-XML, kept true of the one file that it is in.

minidom leaves prefixes as they are, which Bio-Formats relies on in annotations.
"""

import math
import uuid
from collections.abc import Iterable
from xml.dom import minidom
from xml.dom.minidom import Element

import tifffile

from floodplane._io.errors import FormatError, check_size
from floodplane._io.formats.tiff.pages import Calibration, Samples
from floodplane._io.formats.tiff.repeats import AnyPage
from floodplane._io.formats.tiff.stacks import MISSING_PAGES
from floodplane._io.narrowing import narrowed
from floodplane._raster.place import Place
from floodplane._raster.units import UNKNOWN
from floodplane._types import Array, Index

_DTYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64")
_TYPES = {"float32": "float", "float64": "double"}
_UNITS = {unit: unit for unit in ("pm", "nm", "mm", "cm", "dm", "m", "km", "ft")}
_UNITS |= {"um": "\u00b5m", "angstrom": "\u00c5", "inch": "in", UNKNOWN: "reference frame"}


def alone(file: tifffile.TiffFile, pages: list[AnyPage], max_bytes: int) -> tuple[str, list[str]]:
    """Return the XML with no word of any file or of the images in others, and what that loses.

    tifffile makes lists as long as the XML says, so its sizes are checked here.
    """
    root = _root(file.ome_metadata or "")
    own_names, elsewhere = {"", file.filename.lower()}, []
    named = {link.getAttribute("FileName").lower() for link in _within(root, "UUID")}
    if len(named) == 1:  # so it is no part of a set, and may have been renamed
        own_names |= named
    for image in _children(root, "Image"):
        links = _within(image, "UUID")
        if own_uuid := root.getAttribute("UUID"):
            own = [_text(link) == own_uuid for link in links]
        else:
            own = [link.getAttribute("FileName").lower() in own_names for link in links]
        if links and not any(own):
            elsewhere.append(image)
        elif not all(own):
            raise FormatError(MISSING_PAGES)
        _remove(links)
    names = {image.getAttribute("ID") for image in elsewhere}
    _remove(elsewhere + [r for r in _within(root, "ImageRef") if r.getAttribute("ID") in names])
    if elsewhere and not _within(root, "TiffData"):
        raise FormatError(MISSING_PAGES)
    cells = sum(page.size for page in pages if page.dtype is not None)
    for pixels in _stored(root):
        shape = [int(pixels.getAttribute(f"Size{axis}")) for axis in "TZCYX"]
        parts, keys = _children(pixels, "TiffData"), ("PlaneCount", "NumPlanes")
        counts = [int(part.getAttribute(key) or 0) for part in parts for key in keys]
        if math.prod(shape) > cells or max(counts) > len(pages):
            check_size(shape, 1, max_bytes)
            raise FormatError(MISSING_PAGES)
    for axis in (axis for name in "ZCT" for axis in _within(root, f"ModuloAlong{name}")):
        start, end, step = (float(axis.getAttribute(n) or 1) for n in ("Start", "End", "Step"))
        if (end - start) / step > len(pages):
            raise FormatError(MISSING_PAGES)
    return root.toxml(), ["list of images in other files"] if elsewhere else []


def calibration(xml: str) -> dict[str, str]:
    first, *others = (dict(each.attributes.items()) for each in _stored(_root(xml)))
    sizes = {key for key in first if key.startswith(("PhysicalSize", "TimeIncrement"))}
    if any(other.get(key) != first[key] for other in others for key in sizes if "Size" in key):
        raise FormatError("its images have cells of different sizes; save each as a file")
    return {key: first[key] for key in sizes}


def place_in(sizes: Calibration, letters: str, shape: Index) -> Place | None:
    axes = "".join(axis for axis in letters if float(sizes.get(f"PhysicalSize{axis}") or 0) > 0)
    units = [str(sizes.get(f"PhysicalSize{axis}Unit", "um")) for axis in axes]
    if not axes.endswith("YX") or "pixel" in units:
        return None
    sides = [float(sizes[f"PhysicalSize{axis}"]) for axis in axes]
    units = [unit.replace(_UNITS[UNKNOWN], UNKNOWN) for unit in units]
    return Place.of_sides(axes.lower(), tuple(shape[letters.index(a)] for a in axes), sides, units)


def calibration_of(place: Place) -> dict[str, str | float]:
    unit, details = _UNITS.get(place.length_unit, _UNITS[UNKNOWN]), dict[str, str | float]()
    for axis, side in zip(place.axes.upper(), place.sides or (), strict=True):
        details |= {f"PhysicalSize{axis}": side, f"PhysicalSize{axis}Unit": unit}
    return details


def renumbered(xml: str, pages: int) -> str:
    """Rewrite the XML for a file whose pages are the planes of its images, in their order."""
    root = _root(xml)
    images = _stored(root)
    for number, pixels in enumerate(images):
        part, *more = _children(pixels, "TiffData")
        _remove(more)
        _set(part, **dict.fromkeys(part.attributes.keys()))
        _set(part, IFD=number * pages // len(images), PlaneCount=pages // len(images))
    return str(root.toxml())


def describing(data: Array, letters: str, details: Calibration) -> str | None:
    """Make new XML, unless OME has no such axes. A first axis I becomes several images."""
    count, shape = (len(data), data.shape[1:]) if letters[0] == "I" else (1, data.shape)
    *planes, height, width, samples = shape if letters.endswith("S") else (*shape, 1)
    stored, xml = (math.prod(planes), 1, 1, height, width, samples), tifffile.OmeXml()
    try:
        for _ in range(count):
            xml.addimage("uint8", shape, stored, axes=letters.removeprefix("I"), **details)
    except tifffile.OmeXmlError:
        return None
    return xml.tostring()


def storable(data: Array, is_new: bool) -> Array:
    stored = data if data.dtype == bool else narrowed(data, _DTYPES, "OME-TIFF", is_new)
    if stored is None:
        raise FormatError(f"OME-TIFF has no type for these {data.dtype.name} numbers; write .npy")
    return stored


def finished(xml: str, data: Array, samples: Samples, former_count: int) -> str:
    """Fit the XML, which was for pixels of `former_count` samples, to a new file's cells."""
    root = _root(xml)
    _set(root, UUID=uuid.uuid4().urn)
    for pixels in _stored(root):
        _set(pixels, Type="bit" if samples.bits == 1 else _TYPES.get(samples.dtype, samples.dtype))
        bits = pixels.getAttribute("SignificantBits")
        if bits and (data.dtype.kind == "f" or int(data.max()) >> int(bits) > 0):
            _set(pixels, SignificantBits=None)
        if samples.per_pixel != former_count:
            _widen(pixels, int(pixels.getAttribute("SizeC")) // former_count, samples.per_pixel)
    return '<?xml version="1.0" encoding="UTF-8"?>' + root.toxml()


def _widen(pixels: Element, channels: int, samples: int) -> None:
    _set(pixels, SizeC=channels * samples, Interleaved=None)
    for index in range(len(_children(pixels, "Channel")), channels):
        assert pixels.ownerDocument is not None
        channel = pixels.ownerDocument.createElement(pixels.tagName.replace("Pixels", "Channel"))
        _set(channel, ID=f"Channel:{pixels.getAttribute('ID')}:{index}")
        pixels.insertBefore(channel, _children(pixels, "TiffData")[0])
    for channel in _children(pixels, "Channel"):
        _set(channel, SamplesPerPixel=samples, Color=None)


def _root(xml: str) -> Element:
    root = minidom.parseString(xml).documentElement
    assert root is not None
    return root


def _text(element: Element) -> str:
    return "".join(child.nodeValue or "" for child in element.childNodes).strip()


def _stored(root: Element) -> list[Element]:
    """List the Pixels of each image that has pages."""
    return [pixels for pixels in _within(root, "Pixels") if _children(pixels, "TiffData")]


def _within(node: Element, name: str) -> list[Element]:
    return list(node.getElementsByTagNameNS("*", name))


def _children(node: Element, name: str) -> list[Element]:
    elements = (child for child in node.childNodes if isinstance(child, Element))
    return [element for element in elements if element.localName == name]


def _set(element: Element, **attributes: object) -> None:
    for name, value in attributes.items():
        if value is not None:
            element.setAttribute(name, str(value))
        elif element.hasAttribute(name):
            element.removeAttribute(name)


def _remove(nodes: Iterable[Element]) -> None:
    for node in nodes:
        assert node.parentNode is not None
        node.parentNode.removeChild(node)
