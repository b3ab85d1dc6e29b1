"""TIFF through tifffile. Pages of one size are a stack; a file with a map position is a GeoTIFF."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from floodplane._errors import note
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.formats.tiff import imagej, ome, stacks, writing
from floodplane._io.formats.tiff.pages import (
    TEXT_TAGS,
    PageLayout,
    colors_of,
    dpi_of,
    layout_of,
    lost_tags,
    shaped_details,
)
from floodplane._io.formats.tiff.stacks import Stack
from floodplane._io.formats.tiff.writing import Record
from floodplane._io.registry import GEOTIFF
from floodplane._io.sidecars import map_sidecars
from floodplane._raster.raster import Raster, Scale
from floodplane._raster.units import symbol_of

write = writing.write

_GEO_TAGS = (33550, 33922, 34264, 34735, 42113, 50844)  # scale, ties, matrix, keys, nodata, RPCs


def read(path: Path, max_bytes: int) -> Raster:
    with _strictly(), tifffile.TiffFile(path) as file:
        pages: list[Any] = list(file.pages)
        if not pages:
            raise FormatError(CUT_OFF)
        for page in pages:
            stacks.check_whole(page, max_bytes)
        if not (any(code in pages[0].tags for code in _GEO_TAGS) or map_sidecars(path)):
            for page in pages:
                stacks.check_plausible(page, max_bytes)
            return (_read_ome if file.is_ome else _read_plain)(file, pages, max_bytes)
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


def _read_ome(file: Any, pages: list[Any], max_bytes: int) -> Raster:
    xml, has_more = ome.alone(file.ome_metadata, file.filename, pages, max_bytes)
    if has_more:
        note("its OME-XML also lists images in other files, which are neither read nor written")
    flags: dict[str, Any] = {"is_shaped": False, "is_mmstack": False}  # they would overrule it
    with tifffile.TiffFile(file.filehandle.path, omexml=xml, **flags) as alone:
        return _read_plain(alone, list(alone.pages), max_bytes)


def _read_plain(file: Any, pages: list[Any], max_bytes: int) -> Raster:
    stack = stacks.find_stack(file, pages, max_bytes)
    first, axes = stack.first, stack.axes
    members = {page.offset for page in stack.pages}
    rest = (page.aspage() for page in pages if page.offset not in members)
    others = [page for page in rest if not page.is_reduced]
    for shape, dtype in [(stack.shape, first.dtype), *((p.shape, p.dtype) for p in others)]:
        max_bytes -= check_size(shape, dtype.itemsize, max_bytes)
    if others:
        note(
            f"{len(others)} more of its pages differ in kind from the first or belong to other "
            "images, and are left unchanged"
        )
    if first.photometric == 3 and first.samplesperpixel > 1:
        raise FormatError("it has a palette and extra samples; save it as RGBA")

    if "S" in axes and stack.shape[axes.find("S")] != first.samplesperpixel:
        axes = axes.replace("S", "C")  # a description's word for what is stored as pages
    data, colors, channel = stack.read(), colors_of(first), axes.find("C")
    if "S" in axes:
        data, axes = np.moveaxis(data, axes.find("S"), -1), axes.replace("S", "") + "S"
        channel = data.ndim - 1
    elif channel >= 0 or first.samplesperpixel > 1 or (file.is_imagej and first.photometric == 3):
        colors = None  # to ImageJ, a palette is only a way to display measurements
    record = replace(
        _record(file, stack, pages, others), shape=data.shape, axes=axes, colors=colors
    )
    orientation = first.tags.valueof(274)
    return Raster(
        data,
        channel_axis=None if channel < 0 else channel,
        native=record,
        extras=_extras(record, first),
        colors=colors,
        icc_profile=first.iccprofile,
        dpi=dpi_of(first),
        orientation=int(orientation) if orientation in range(1, 9) else 1,
        separate_axes=tuple(i for i, axis in enumerate(axes) if axis in "TC" and i != channel),
        scale=_scale(record.sides, "XYZ" if "Z" in axes else "XY"),
    )


def _record(file: Any, stack: Stack, pages: list[Any], others: list[Any]) -> Record:
    first, offsets = stack.first, [page.offset for page in stack.pages]
    losses = {
        "thumbnails and pyramid levels": len(pages) > len(offsets) + len(others) or first.subifds,
        "order of the pages": offsets != [page.offset for page in pages[: len(offsets)]],
        "second description": first.description1 not in ("", first.shaped_description),
        "OME description, which does not fit its pages": file.is_ome and stack.kind != "ome",
    }
    later_offsets = set(offsets) - {first.offset}
    later = [page for page in pages if page.offset in later_offsets]  # these have all their tags
    places = {page.index: len(offsets) + place for place, page in enumerate(others)}
    is_ome = stack.kind == "ome"
    return Record(
        _described(stack, alone=not others),
        byteorder=file.byteorder,
        bigtiff=file.is_bigtiff,
        other_pages=[(layout_of(page), stacks.read_page(page)) for page in others],
        unwritable=[what for what, lost in losses.items() if lost] + lost_tags(first, later),
        sides=_calibration(file, first),
        imagej=file.imagej_metadata if first.description == first.imagej_description else None,
        ome=ome.renumbered(file.ome_metadata, len(offsets), places) if is_ome else None,
    )


def _extras(record: Record, first: Any) -> tuple[str, ...]:
    layout, model = record.layout, getattr(first.photometric, "name", "unknown")
    is_described = layout.description or layout.metadata or record.ome
    extras = {
        "TIFF tags": is_described or record.unwritable or TEXT_TAGS & set(first.tags.keys()),
        "other pages": record.other_pages,
        f"colour model ({model})": not record.colors and layout.photometric not in (1, 2),
    }
    return tuple(what for what, held in extras.items() if held)


def _described(stack: Stack, alone: bool) -> PageLayout:
    """The stack's layout, less the descriptions that are written afresh."""
    first = stack.first
    layout = layout_of(first)
    kept = ("generic", "uniform", "ome", *["imagej"] * (not first.is_ome))
    if first.is_ome or first.description == first.shaped_description:
        layout = replace(layout, description=None)
    if stack.kind == "shaped" or (first.is_shaped and alone and not first.is_ome):
        void = ("shape", "truncated", *["axes"] * (stack.kind != "shaped"))
        details = {key: value for key, value in shaped_details(first).items() if key not in void}
        layout = replace(layout, metadata=details)
    elif alone and stack.shape != first.shape and stack.kind not in kept:
        layout = replace(layout, metadata={"axes": stack.axes})  # its maker's tags gave the shape
    return layout


def _calibration(file: Any, page: Any) -> dict[str, tuple[float, str]]:
    sides = imagej.calibration(file.imagej_metadata, page) if file.is_imagej else {}
    if not sides and file.is_ome:
        sides = ome.calibration(file.ome_metadata)
    return {a: (side, symbol_of(str(unit))) for a, (side, unit) in sides.items()}


def _scale(sides: dict[str, tuple[float, str]], axes: str) -> Scale | None:
    """The size of a cell, where all axes have theirs in one unit."""
    lengths, units = zip(*(sides.get(axis, (0, "")) for axis in axes), strict=True)
    if len(set(units)) > 1 or units[0] in ("pixel", "pixels", ""):
        return None
    return Scale.of(lengths, units[0])
