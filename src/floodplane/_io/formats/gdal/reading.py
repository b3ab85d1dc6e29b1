"""A dataset as a raster. Its cells are read when they are wanted, with what GDAL masks of them."""

import base64
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags  # type: ignore[import-untyped]

from floodplane._color.model import Colors
from floodplane._errors import note
from floodplane._io.errors import FormatError
from floodplane._io.formats.gdal import metadata, place
from floodplane._io.formats.gdal.area import scale_of
from floodplane._io.formats.gdal.datasets import Address, cause_of, strips, window
from floodplane._raster.raster import Raster
from floodplane._types import Array, Box, Mask

TILE = 256
"""The side of a GeoTIFF's tiles, where the input has none to keep."""

_OUT_OF_MEMORY = 2  # GDAL's number for that error
_MODELS: dict[tuple[str, ...], Any] = {
    ("gray",): "gray",
    ("red", "green", "blue"): "rgb",
    ("cyan", "magenta", "yellow", "black"): "cmyk",
}


@dataclass(frozen=True)
class Map:
    """A dataset, which is opened afresh for each read, and what is needed to write it back."""

    address: Address
    driver: str
    metadata: Element
    structure: dict[str, str]
    """How GDAL says that it is stored."""
    tile: tuple[int, int]
    shape: tuple[int, int, int]
    overviews: list[int]
    crs: Any
    transform: Any
    nodata: float | None
    scaling: tuple[float, float] | None
    has_mask: bool
    """One that neither a nodata value nor an alpha band would give back."""
    has_alpha: bool
    is_masked: bool

    @property
    def chunks(self) -> tuple[int, ...]:
        """Whole tiles or strips of the GeoTIFF that it would become."""
        sides = self.tile if self.driver == "GTiff" else (TILE, TILE)
        return sides if self.shape[0] == 1 else (*sides, self.shape[0])

    def read(self, box: Box) -> tuple[Array, Mask | None]:
        top, shape = box[0].start, tuple(span.stop - span.start for span in box[:2])
        missing = np.empty(shape, bool) if self.is_masked else None
        try:
            with self.address.opened() as source:
                bands = np.empty((source.count, *shape), source.dtypes[0])
                for strip in strips(box, self.tile[0]):  # so that the mask finds its tiles cached
                    rows = slice(strip[0].start - top, strip[0].stop - top)
                    source.read(window=window(strip), out=bands[:, rows])
                    if missing is not None:
                        missing[rows] = self._missing(bands[:, rows], source, strip)
        except MemoryError:
            raise
        except Exception as error:  # GDAL's own errors have no public class
            if getattr(cause := cause_of(error), "errno", None) == _OUT_OF_MEMORY:
                raise MemoryError from error
            raise FormatError(f"it is damaged, cut off or lacks a part ({cause})") from error
        return bands[0] if len(bands) == 1 else np.moveaxis(bands, 0, -1), missing

    def _missing(self, bands: Array, source: Any, box: Box) -> Mask:
        """GDAL heeds only the first of a mask, a nodata value and alpha. Here each counts."""
        empty = source.read_masks(window=window(box)) == 0
        if self.has_mask and self.nodata is not None:
            empty |= bands == self.nodata
        if bands.dtype.kind == "f":
            empty |= np.isnan(bands)
        if self.has_alpha:
            return np.asarray(empty[:-1].all(axis=0) | (bands[-1] == 0))
        return np.asarray(empty.all(axis=0))


def describe(address: Address, structure: dict[str, str] | None = None) -> Raster:
    with address.opened() as source:
        if len(set(source.dtypes)) > 1 or "complex" in source.dtypes[0]:
            kinds = " and ".join(dict.fromkeys(source.dtypes))
            raise FormatError(f"its cells are {kinds}; only real numbers of one type can be filled")
        record, dtype = _record(address, source, structure or {}), np.dtype(source.dtypes[0])
        colors = _colors(source, record)
        profile = source.tags(ns="COLOR_PROFILE").get("SOURCE_ICC_PROFILE")
    count, *shape = record.shape
    raster = Raster(
        np.broadcast_to(np.zeros((), dtype), shape if count == 1 else (*shape, count)),
        channel_axis=None if count == 1 else -1,
        blocks=record,
        native=record,
        extras=metadata.in_words(record.metadata),
        colors=colors,
        icc_profile=base64.b64decode(profile) if profile else None,
        nodata=record.nodata,
        missing=np.broadcast_to(False, shape) if record.is_masked else None,
        scaling=record.scaling,
    )
    if record.transform.is_identity:
        return raster
    return replace(
        raster,
        locate=partial(place.locate, record.transform),
        position=place.position_of(record.crs, record.transform),
        scale=scale_of(record.crs, record.transform),
    )


def _record(address: Address, source: Any, structure: dict[str, str]) -> Map:
    described, flags = metadata.metadata_of(source), source.mask_flag_enums
    markers = set(metadata.nodata_of(described))
    nodata = source.nodata if len(markers) == 1 else None
    if len(markers) == 1 and "int64" in source.dtypes[0] and [MaskFlags.all_valid] not in flags:
        nodata = None if (marker := next(iter(markers))) is None else int(marker)
    has_alpha = source.count > 1 and source.colorinterp[-1] == ColorInterp.alpha
    return Map(
        address,
        source.driver,
        described,
        source.tags(ns="IMAGE_STRUCTURE") | source.tags(1, ns="IMAGE_STRUCTURE") | structure,
        source.block_shapes[0],
        (source.count, *source.shape),
        source.overviews(1),
        source.crs,
        source.transform,
        nodata,
        _scaling(source),
        has_mask=len(markers) > 1 or flags[0] in ([], [MaskFlags.per_dataset]),
        has_alpha=has_alpha,
        is_masked=has_alpha or any(band != [MaskFlags.all_valid] for band in flags),
    )


def _colors(source: Any, record: Map) -> Colors | None:
    """A single band is a measurement or a set of classes, unless it says that 0 is white."""
    names = tuple(band.name for band in source.colorinterp)[: source.count - record.has_alpha]
    inverted = "MINISWHITE" in record.structure and len(names) == 1
    model: Any = "gray" if inverted else _MODELS.get(names) if source.count > 1 else None
    bits = {"uint8": 8, "uint16": 16}.get(source.dtypes[0])
    is_other_range = record.scaling or "NBITS" in record.structure
    if not model or not bits or (model == "gray" and is_other_range):
        return None
    premultiplied = record.structure.get("ALPHA") == "PREMULTIPLIED"
    return Colors(model, bits, record.has_alpha, premultiplied, inverted)


def _scaling(source: Any) -> tuple[float, float] | None:
    scalings = set(zip(source.scales, source.offsets, strict=True))
    if len(scalings) > 1:
        note("the bands are scaled differently, so numbers given here mean the stored ones")
        return None
    return None if scalings == {(1, 0)} else scalings.pop()
