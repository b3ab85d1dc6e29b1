"""TIFF through tifffile. Pages of one size are a stack; a file with a map position is a GeoTIFF."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile, TiffPage

from floodplane._color.model import Colors
from floodplane._io.contract import Reading, Unread
from floodplane._io.errors import FormatError
from floodplane._io.formats.tiff import axes, checks, imagej, ome, pages, stacks, tags
from floodplane._io.formats.tiff.pages import Calibration, Description, Header, Layout, Samples
from floodplane._io.formats.tiff.repeats import AnyPage, distinct, parsed
from floodplane._io.formats.tiff.tags import ORIENTATION
from floodplane._io.formats.tiff.writing import write as write
from floodplane._io.registry import GEOTIFF
from floodplane._io.sidecars import map_sidecars
from floodplane._raster.place import Place
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Coding, Look
from floodplane._raster.source import Source

_GEO_TAGS = (33550, 33922, 34264, 34735, 42113, 50844)  # scale, ties, matrix, keys, nodata, RPCs


def read(path: Path, reading: Reading) -> RasterData | Unread:
    # Unless it is told otherwise, tifffile skips the tags of ScanImage's later pages.
    with TiffFile(path, is_scanimage=False) as file:
        found = checks.whole_pages(file, reading.max_bytes)
        if not (_needs_gdal(found) or map_sidecars(path)):
            for page in distinct(found):
                checks.check_plausible(page, reading.max_bytes)
            file.is_scanimage = file.pages.first.is_scanimage  # type: ignore[attr-defined]
            if not file.is_ome:
                return _read(file, found, reading, [])
            xml, lost = ome.alone(file, found, reading.max_bytes)
            # The other two kinds of description would overrule the XML.
            with TiffFile(path, omexml=xml, is_shaped=False, is_mmstack=False) as alone:
                return _read(alone, checks.whole_pages(alone, reading.max_bytes), reading, lost)
        if sum(not (page.is_reduced or page.is_mask) for page in map(parsed, found)) > 1:
            raise FormatError(
                "it has a map position and several pages, and all but the first would be lost; "
                "turn the pages into bands or separate files"
            )
    return GEOTIFF.load().read(path, reading)


def _needs_gdal(found: list[AnyPage]) -> bool:
    """Tell whether a file has a map position, or GDAL's nodata, mask or scale."""
    own, has_mask = parsed(found[0]).tags, any(page.is_mask for page in distinct(found))
    is_scaled = any(f'role="{role}"' in str(own.valueof(42112)) for role in ("scale", "offset"))
    return is_scaled or any(code in own for code in _GEO_TAGS) or has_mask


def _read(file: TiffFile, found: list[AnyPage], reading: Reading, lost: list[str]) -> RasterData:
    stack = stacks.find_stack(file, found, reading.max_bytes)
    first, kind, letters = stack.first, stack.kind, axes.letters_in(stack)
    data = stack.read()
    levels = stacks.find_levels(stack, data, found, lost)
    is_planar = first.axes[0] == "S" and letters.endswith(first.axes)
    if is_planar and (reading.has_channels or first.imagedepth > 1):
        data, letters = np.moveaxis(data, -first.ndim, -1), letters.replace("S", "") + "S"

    place: Place | None = None
    calibration: Calibration = {}
    coding, details = Coding(), file.imagej_metadata or {}
    if kind == "ome":
        calibration = ome.calibration(file.ome_metadata or "")
        place = ome.place_in(calibration, letters, data.shape)
    elif kind == "imagej":
        calibration = {key: value for key, value in details.items() if key in imagej.CALIBRATION}
        place = imagej.place_in(calibration, first, letters, data.shape)
        coding = imagej.coding_in(details, first)
    samples = pages.samples_of(first, data.dtype)
    are_stains = imagej.is_composite(details, first)
    colors = None if are_stains or coding.is_scaled else _colors(first, samples, letters)
    orientation = int(code) if (code := first.tags.valueof(ORIENTATION)) in range(1, 9) else 1
    look = Look(colors, first.iccprofile, pages.dpi_of(first), orientation, colors is not None)

    records = {page.offset: pages.record_of(page, lost) for page in distinct(stack.pages)}
    own = [records[parsed(page).offset] for page in stack.pages]
    reduced = [pages.record_of(page, lost) for page in levels]
    description = _description(file, stack, lost)
    if not lost and stacks.has_trailing_data(stack, found):
        lost.append("trailing data")
    header = Header(samples, description, own, reduced, data.shape, colors, coding, tuple(lost))
    storage, resolution = pages.storage_of(first), own[0].resolution
    layout = Layout(
        kind, letters, calibration, resolution, storage, file.byteorder, file.is_bigtiff
    )
    source = Source(header, layout, _extras(header, kind))
    coding = replace(coding, is_lossy=any(page.compression in tags.JPEG for page in stack.pages))
    is_gray = first.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK)
    are_bands = are_stains or (is_gray and not (colors or any(first.extrasamples)))
    raster = RasterData(data, axes.axes_of(letters, are_bands, kind), coding, place, look, source)
    if first.photometric == PHOTOMETRIC.PALETTE and first.samplesperpixel > 1:
        return raster.with_picture(pages.with_palette_applied(first, raster.samples))
    return raster


def _colors(first: TiffPage, samples: Samples, letters: str) -> Colors | None:
    """Return how the samples look, or None if they are measurements."""
    if "S" not in letters and ("C" in letters or first.samplesperpixel > 1):
        return None
    if first.parent.is_imagej and first.photometric == PHOTOMETRIC.PALETTE:
        return None  # to ImageJ, any palette is only a way to show counts
    return pages.colors_of(first, samples)


def _description(file: TiffFile, stack: stacks.Stack, lost: list[str]) -> Description:
    """Return the description of the stack that an edit is to have."""
    first = stack.first
    if file.is_ome and stack.kind != "ome":
        lost.append("OME description")
    if file.is_imagej and stack.kind != "imagej":
        lost.append("ImageJ description")
    if stack.kind == "ome":
        return ome.renumbered(file.ome_metadata or "", len(stack.pages))
    if stack.kind == "imagej":
        return f"{first.imagej_description}\n"
    details, *later = (pages.shaped_details(page) for page in distinct(stack.pages))
    if any(each and each != details for each in later):
        lost.append("later pages' own descriptions")
    if stack.kind in ("shaped", *stacks.PLAIN) and first.imagedepth == 1:
        return details or None
    return details | {"axes": stack.axes}  # tags that are not kept gave the shape


def _extras(header: Header, kind: str) -> tuple[str, ...]:
    """Name what any other format would lose."""
    extras, model = [], header.samples.photometric
    codes = {tag[0] for tag in header.pages[0].tags} - tags.OF_STRUCTURE - tags.OF_COLORS
    details = set(header.description) if isinstance(header.description, dict) else set()
    if codes or details - {"shape", "axes"} or header.lost or kind == "ome":
        extras.append("TIFF tags")
    if not header.colors and model == PHOTOMETRIC.PALETTE:
        extras.append("lookup table")
    elif not header.colors and model not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB):
        extras.append(f"colour model ({getattr(model, 'name', model)})")
    return tuple(extras)
