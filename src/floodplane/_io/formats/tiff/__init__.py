"""TIFF through tifffile. Pages of one size are a stack; a file with a map position is a GeoTIFF."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from floodplane._color.model import Colors
from floodplane._io.errors import CUT_OFF, FormatError, check_size, note
from floodplane._io.formats.tiff import codecs, writing
from floodplane._io.formats.tiff.writing import PageLayout, Record
from floodplane._io.raster import Raster, Scale
from floodplane._io.registry import GEOTIFF
from floodplane._io.sidecars import map_sidecars
from floodplane._types import Array

write = writing.write

_GEO_TAGS = (33550, 33922, 34264, 34735, 42113, 50844)  # scale, ties, matrix, keys, nodata, RPCs
# Tags that describe the picture, and hold no offsets into the file or facts about its samples.
_TEXT_TAGS = {269, 271, 272, 285, 306, 315, 316, 700, 33432, 33723, 34377, 42112, 50838, 50839}
_PLAIN_TAGS = {274, 286, 287, 297, 318, 319}
_EXIF_TAGS = (34665, 34853)
_KNOWN_TAGS = {*_TEXT_TAGS, *_EXIF_TAGS, 34675, 37724}
_PER_INCH = {2: 1.0, 3: 2.54}


def read(path: Path, max_bytes: int) -> Raster:
    with _strictly(), tifffile.TiffFile(path) as file:
        pages: list[Any] = list(file.pages)
        if not pages:
            raise FormatError(CUT_OFF)
        for page in pages:
            ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
            if max(ends, default=0) > file.filehandle.size:
                check_size(page.shape, page.dtype.itemsize, max_bytes)
                raise FormatError(CUT_OFF)
        if not (any(code in pages[0].tags for code in _GEO_TAGS) or map_sidecars(path)):
            return _read_plain(file, pages, max_bytes)
        if sum(not (page.is_reduced or page.is_mask) for page in pages) > 1:
            raise FormatError(
                "it has a map position and several pages, and all but the first would be lost; "
                "turn the pages into bands or separate files"
            )
    geotiff: Raster = GEOTIFF.load().read(path, max_bytes)
    return geotiff


@contextlib.contextmanager
def _strictly() -> Iterator[None]:
    """tifffile logs a broken chain of pages or tags, and carries on with what is left."""
    errors: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            errors.append(record.getMessage().rpartition("> ")[2])
        return False

    logger = logging.getLogger("tifffile")
    logger.addFilter(keep)
    try:
        yield
    finally:
        logger.removeFilter(keep)
    if errors:
        raise FormatError(f"it is cut off or damaged ({errors[0]})")


def _read_plain(file: Any, pages: list[Any], max_bytes: int) -> Raster:
    series = file.series[0]
    if any(page is None or page.parent is not file for page in series.pages):
        raise FormatError(
            "some pages of its stack are missing or in other files; save it as one file"
        )
    first = series.keyframe
    used = [page.offset for page in series.pages]
    in_order = used == [page.offset for page in pages[: len(used)]]
    members = set(used)
    rest = [page.aspage() for page in pages if page.offset not in members]
    others = [page for page in rest if not page.is_reduced]
    for part in (series, *others):
        max_bytes -= check_size(part.shape, part.dtype.itemsize, max_bytes)
    if others:
        note(
            f"{len(others)} more of its pages differ in kind from the first, and are left unchanged"
        )

    data, axes = _read_series(series), series.axes
    if first.photometric == 3 and first.samplesperpixel > 1:
        raise FormatError("it has a palette and extra samples; save it as RGBA")
    # To ImageJ a palette is only a way to display measurements.
    colors = None if file.is_imagej and first.photometric == 3 else _colors(first)
    channel = axes.find("S") if "S" in axes else axes.find("C")
    if "S" in axes:
        data, axes, channel = (
            np.moveaxis(data, channel, -1),
            axes.replace("S", "") + "S",
            data.ndim - 1,
        )
    elif channel >= 0:
        colors = None
    layout = _layout(first)
    if series.kind == "shaped":  # tifffile's own description, which it will write afresh
        details = {
            k: v for k, v in file.shaped_metadata[0].items() if k not in ("shape", "truncated")
        }
        layout = replace(layout, description=None, metadata=details)
    elif not in_order:
        layout = replace(layout, description=None, metadata={})
    record = Record(
        layout,
        data.shape,
        colors,
        file.byteorder,
        file.is_bigtiff,
        [(_layout(page), _read_page(page)) for page in others],
        _unwritable(pages, first, smaller_copies=len(rest) > len(others), in_order=in_order),
    )
    described = layout.description or layout.metadata or _TEXT_TAGS & set(first.tags.keys())
    orientation = first.tags.valueof(274)
    return Raster(
        data,
        channel_axis=None if channel < 0 else channel,
        native=record,
        extras=("TIFF tags",) * bool(described) + ("other pages",) * bool(others),
        colors=colors,
        icc_profile=first.iccprofile,
        dpi=_dpi(first),
        orientation=int(orientation) if orientation in range(1, 9) else 1,
        separate_axes=tuple(i for i, axis in enumerate(axes) if axis in "TC" and i != channel),
        scale=_microscope_scale(file, first, axes),
    )


def _read_series(series: Any) -> Array:
    if _tifffile_decodes(series.keyframe):
        data = series.asarray()
    else:
        data = np.empty((len(series.pages), *series.keyframe.shape), series.dtype)
        for index, page in enumerate(series.pages):
            data[index] = _read_page(page)
    return np.asarray(data.view(np.uint8) if data.dtype == bool else data).reshape(series.shape)


def _read_page(page: Any) -> Array:
    if _tifffile_decodes(page.keyframe):
        return np.asarray(page.asarray())
    return codecs.decode(page)


def _tifffile_decodes(page: Any) -> bool:
    whole = page.bitspersample in (1, 8, 16, 32, 64)
    built_in = whole and page.compression in (1, 8, 32946) and page.predictor != 3
    return built_in or writing.has_all_codecs()


def _colors(page: Any) -> Colors | None:
    bits, extra = page.bitspersample, tuple(page.extrasamples)
    if page.dtype.kind not in "ub" or not isinstance(bits, int) or bits > 16:
        return None
    if page.photometric == 3:
        table = np.asarray(page.colormap).T
        if table.max() < 256 or not (table % 257).any():  # some old writers store 8-bit values
            table = table.astype(np.uint8)
        opaque = np.full((len(table), 1), np.iinfo(table.dtype).max, table.dtype)
        return Colors("palette", bits, palette=np.hstack([table, opaque]))
    colors = {
        (0, 1): Colors("gray", bits, inverted=True),
        (1, 1): Colors("gray", bits),
        (2, 3): Colors("rgb", bits),
        (5, 4): Colors("cmyk", bits),
    }.get((writing.photometric_as_read(page), page.samplesperpixel - len(extra)))
    if colors is None or extra not in ((), (1,), (2,)):
        return None
    return replace(colors, alpha=bool(extra), premultiplied=extra == (1,))


def _layout(page: Any) -> PageLayout:
    tags = page.tags
    copied = _TEXT_TAGS | _PLAIN_TAGS | (set() if page.photometric == 3 else {320})  # ImageJ's LUT
    return PageLayout(
        photometric=writing.photometric_as_read(page),
        extrasamples=tuple(page.extrasamples),
        colormap=page.colormap,
        bits=page.bitspersample if isinstance(page.bitspersample, int) else None,
        planar=page.planarconfig == 2 and page.samplesperpixel > 1,
        channels=page.samplesperpixel > 1,
        tile=(page.tilelength, page.tilewidth) if page.is_tiled else None,
        compression=page.compression,
        predictor=page.predictor,
        resolution=(tags.valueof(282), tags.valueof(283)) if _has_resolution(page) else None,
        resolution_unit=page.resolutionunit,
        icc_profile=page.iccprofile,
        description=page.description.encode() or None,
        self_describing=page.is_imagej or page.is_ome,
        software=page.software.encode() or None,
        tags=[_copy_of(tag) for tag in tags if tag.code in copied],
    )


def _copy_of(tag: Any) -> tuple[Any, ...]:
    # tifffile miscounts fractions that it is given as bytes.
    value = tag.value if tag.dtype in (5, 10) else tag.astuple()[3]
    first_page_only = tag.code in _TEXT_TAGS or tag.name == "PageNumber"
    return tag.code, tag.dtype, tag.count, value, first_page_only


def _unwritable(pages: list[Any], first: Any, smaller_copies: bool, in_order: bool) -> list[str]:
    own_text = (
        page.description not in ("", first.description) or 285 in page.tags
        for page in pages[1:]
        if isinstance(page, tifffile.TiffPage) and page.shape == first.shape
    )
    losses = {
        "thumbnails and pyramid levels": smaller_copies or bool(first.subifds),
        "EXIF tags": any(code in first.tags for code in _EXIF_TAGS),
        "Photoshop layers": 37724 in first.tags,
        "later pages' own names and descriptions": any(own_text),
        "order of the pages": not in_order,
        "private tags": any(t.code > 32767 and t.code not in _KNOWN_TAGS for t in first.tags),
    }
    return [what for what, lost in losses.items() if lost]


def _has_resolution(page: Any) -> bool:
    fractions = [page.tags.valueof(code) for code in (282, 283)]
    return all(isinstance(f, tuple) and len(f) == 2 and min(f) > 0 for f in fractions)


def _dpi(page: Any) -> tuple[float, float] | None:
    factor = _PER_INCH.get(page.resolutionunit)
    if not factor or not _has_resolution(page):
        return None
    return page.resolution[0] * factor, page.resolution[1] * factor


def _microscope_scale(file: Any, page: Any, axes: str) -> Scale | None:
    """The calibration that ImageJ or OME-XML gives, where all axes have it in one unit."""
    names = "XYZ" if "Z" in axes else "XY"
    if file.is_imagej and "unit" in (details := file.imagej_metadata) and _has_resolution(page):
        sides = [1 / page.resolution[0], 1 / page.resolution[1], details.get("spacing", 1)]
        units = {details.get(f"{name.lower()}unit", details["unit"]) for name in names}
    elif file.is_ome:
        from xml.etree import ElementTree

        element = ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels")
        details = {} if element is None else element.attrib
        sides = [float(details.get(f"PhysicalSize{name}", 0)) for name in names]
        units = {details.get(f"PhysicalSize{name}Unit", "um") for name in names}
    else:
        return None
    units = {"um" if u in ("micron", "microns", "\\u00B5m", "\u00b5m") else str(u) for u in units}
    if len(units) > 1 or units & {"pixel", "pixels", ""}:
        return None
    return Scale.of(sides[: len(names)], units.pop())
