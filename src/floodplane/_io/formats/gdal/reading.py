"""Describe a dataset as a Raster, whose cells are read when they are wanted."""

import base64
import contextlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from rasterio.enums import MaskFlags  # type: ignore[import-untyped]

from floodplane._color.model import Colors
from floodplane._engine.cells import stand_in
from floodplane._io import sidecars
from floodplane._io.contract import Reading, Unread
from floodplane._io.errors import FormatError, check_utf8
from floodplane._io.formats.gdal import datasets, links, metadata, positions
from floodplane._io.formats.gdal.cells import Reader
from floodplane._io.formats.gdal.datasets import Dataset, Settings
from floodplane._io.formats.gdal.layout import Layout, layout_of, with_tiff_tags
from floodplane._io.registry import GEOTIFF, unknown_extension
from floodplane._raster import geodesy
from floodplane._raster.place import Place
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes, Coding, Look
from floodplane._raster.source import Source
from floodplane._raster.units import symbol_of
from floodplane._types import Array

OWN_UNITS = {"GRIB_NORMALIZE_UNITS": "NO"}
"""Without this setting, GDAL turns a GRIB file's kelvins into degrees Celsius."""

_MASK_BANDS = ((), (MaskFlags.per_dataset,), (MaskFlags.per_dataset, MaskFlags.nodata))


@datasets.environment()
def read(path: Path, reading: Reading, **options: str) -> Unread:
    """Open a local map, with any of GDAL's options for its driver."""
    given, path = path.absolute(), links.described_by(path.absolute())
    check_utf8(path)
    parts: dict[Path, str] = {}
    settings = links.FOLLOWING if reading.follow_links else {}
    options["driver"] = datasets.run(partial(links.follow, path, reading, parts), settings)
    if options["driver"] == "XYZ" and path.suffix.lower() != ".xyz":  # it takes any three columns
        raise FormatError(f"GDAL cannot read it, and {unknown_extension(path)}")
    if "GRIB" in parts.values():
        settings = settings | OWN_UNITS
    found = datasets.run(partial(_read, path, reading.member, options, settings), settings)
    source = found.raster.source._replace(parts=tuple(sorted(set(parts) - {given.resolve()})))
    return found._replace(raster=replace(found.raster, source=source))


def _read(path: Path, member: str, options: dict[str, str], settings: Settings) -> Unread:
    with contextlib.ExitStack() as stack:
        dataset = stack.enter_context(Dataset(name := str(path), **options))
        if member or not dataset.count:
            name = _chosen(dataset, path, member)
            dataset = stack.enter_context(Dataset(name, **options))
        layout, unread = layout_of(dataset), sidecars.unread_by_gdal(path)
        if layout.is_tiff:
            layout, tags = with_tiff_tags(layout, path)
            unread += tags
        if layout.structure.get("PHOTOMETRIC") in ("CMYK", "CIELAB"):
            dataset = stack.enter_context(Dataset(name := datasets.RAW + name, **options))
        return described(dataset, name, options, settings, layout, tuple(unread))


def place_of_picture(path: Path, reading: Reading, is_as_stored: bool) -> Place | None:
    """Find the position that a picture's sidecars give it. That holds only for its stored rows."""
    raster = read(path, reading).raster
    header = raster.source.header_as(metadata.Header)
    tags = metadata.tags(header.xml).get((0, ""), {}) if header else {}
    return raster.place if is_as_stored or tags.get("EXIF_Orientation", "1") == "1" else None


def _chosen(dataset: Dataset, path: Path, member: str) -> str:
    """Return GDAL's name for one of several grids in a file."""
    grids = {name.replace(":", "/").rpartition("/")[2]: name for name in dataset.subdatasets}
    if not grids:
        raise FormatError(f"{path.name} has no variables to choose from; give its name alone")
    if member not in grids:
        raise FormatError(
            f"{path.name} holds several grids; add the name of one to the path, as in "
            f"{path.name}/{next(iter(grids))}. It has {', '.join(list(grids)[:20])}"
        )
    return str(grids[member])


def described(
    dataset: Dataset,
    name: str,
    options: dict[str, str],
    settings: Settings,
    layout: Layout,
    unread: tuple[str, ...],
) -> Unread:
    """Describe a dataset whose links have been checked. The settings must be in force."""
    if len(set(dataset.dtypes)) > 1 or "complex" in dataset.dtypes[0]:
        kinds = " and ".join(dict.fromkeys(dataset.dtypes))
        raise FormatError(f"its cells are {kinds}; only real numbers of one type can be filled")
    has_mask = tuple(dataset.mask_flag_enums[0]) in _MASK_BANDS
    header = metadata.Header(metadata.metadata_of(dataset), unread, has_mask)
    raster = _raster(dataset, header.xml, layout)
    count, dtype = dataset.count, dataset.dtypes[0]
    if has_mask and raster.colors:
        # GDAL heeds only the mask, so a photo's black is black. In a measurement, a number such as
        # -9999 is no value even where the mask forgot it.
        raster = replace(raster, coding=replace(raster.coding, nodata=None))
    layout = layout._replace(position=metadata.position_in(header.xml), place=raster.place)
    extras = (*metadata.in_words(header.xml), *unread)
    source = Source(header, layout, extras, format=GEOTIFF if layout.is_tiff else None)
    mask = stand_in(raster.grid_shape, np.dtype(bool)) if has_mask else None
    marker = raster.coding.marker
    reader = Reader(name, options, settings, count, dtype, layout.tile[0], has_mask, marker)
    return Unread(replace(raster, source=source, mask=mask), reader, layout.tile + raster.shape[2:])


def _raster(dataset: Dataset, xml: Element, layout: Layout) -> RasterData:
    count, structure = dataset.count, layout.structure
    data = stand_in(
        dataset.shape if count == 1 else (*dataset.shape, count), np.dtype(dataset.dtypes[0])
    )
    roles = [role.name.title() for role in dataset.colorinterp]
    has_alpha = count > 1 and roles[-1] == "Alpha"
    coding = replace(_coding(xml, data), clear_is_missing=has_alpha, is_lossy=layout.is_lossy)

    # A single band is a measurement or a set of classes, unless it says that 0 is white.
    inverted, shown = "MINISWHITE" in structure, roles[:-1] if has_alpha else roles
    models = (model for model, names in metadata.ROLES.items() if names == shown and count > 1)
    model = "gray" if inverted and len(shown) == 1 else next(models, None)
    bits, colors = {"uint8": 8, "uint16": 16}.get(data.dtype.name), None
    if model and bits and not (model == "gray" and (coding.is_scaled or "NBITS" in structure)):
        colors = Colors(model, bits, has_alpha, "ALPHA" in structure, inverted)
    if count == 1:
        axes = Axes("yx")
    elif model or "LAB" in structure.get("PHOTOMETRIC", ""):
        axes = Axes("yxc")
    elif coding.bands or has_alpha:
        axes = Axes("yxb")
    else:
        axes = positions.band_axes(xml) or Axes("yxb")
    profile = dataset.tags(ns="COLOR_PROFILE").get("SOURCE_ICC_PROFILE")
    look = Look(colors, profile and base64.b64decode(profile))
    return RasterData(data, axes, coding, positions.place_in(xml), look)


def _coding(xml: Element, data: Array) -> Coding:
    height_unit, bands = geodesy.height_unit(positions.system_in(xml)), []
    for band in xml.findall(metadata.BAND):
        coding = sidecars.coding_in(band, data.dtype)
        grib_unit = band.findtext("Metadata/MDI[@key='GRIB_UNIT']", "").strip("[-]")
        bands.append(replace(coding, unit=coding.unit or symbol_of(grib_unit or height_unit)))
    return sidecars.joined(bands)
