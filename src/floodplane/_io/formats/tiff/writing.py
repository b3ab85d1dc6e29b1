"""Writing TIFF: in the layout that was read, as far as it still fits the cells."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from floodplane._color.model import Colors
from floodplane._errors import note
from floodplane._io.checked_file import CheckedFile
from floodplane._io.errors import FormatError, encoding
from floodplane._io.formats.tiff import codecs, imagej, ome
from floodplane._io.formats.tiff.pages import VALUE_TAGS, PageLayout
from floodplane._io.packing import pack_rows
from floodplane._raster.raster import Raster
from floodplane._types import Array

_NONE, _DEFLATE = 1, 8
_BUILT_IN = {_NONE, _DEFLATE, 32946, 34925}
_LOSSLESS = {*_BUILT_IN, 5, 32773, 50000}  # and LZW, PackBits, Zstd
_CLASSIC_BYTES = 2**32 - 2**25


@dataclass(frozen=True)
class Record:
    layout: PageLayout
    shape: tuple[int, ...] = ()
    axes: str = ""
    """A letter for each axis, as tifffile has them. S, for a pixel's samples, comes last."""
    colors: Colors | None = None
    byteorder: Any = None
    bigtiff: bool = False
    other_pages: list[tuple[PageLayout, Array]] = field(default_factory=list)
    unwritable: list[str] = field(default_factory=list)
    sides: dict[str, tuple[float, str]] = field(default_factory=dict)
    """A cell's length, and its unit, along X, Y and Z."""
    imagej: dict[str, Any] | None = None
    ome: str | None = None


def write(raster: Raster, path: Path) -> None:
    if len(raster.shape) < 2:
        raise FormatError("TIFF holds two axes or more, and this has one; write .npy")
    record = raster.native
    if not isinstance(record, Record):
        unit = 2 if raster.dpi else None
        record = Record(PageLayout(resolution=raster.dpi, resolution_unit=unit, metadata={}))
    if record.unwritable and not raster.is_derived:
        note(f"not kept: the input's {', '.join(record.unwritable)}")
    becomes_ome = not record.ome and path.stem.lower().endswith(".ome")
    if becomes_ome:
        record = replace(record, imagej=None)
        if "C" in record.axes[-2:] or record.layout.channels != record.axes.endswith("S"):
            record = replace(record, shape=(), axes="")  # its pages are not planes of one channel
    is_alike = raster.colors is None or raster.colors is record.colors
    if raster.data.shape != record.shape or raster.is_derived or not is_alike:
        raster, record = _laid_out(raster, record)
    if record.ome or becomes_ome:
        raster, record = _as_ome(raster, record)
    layout, data = record.layout, raster.data
    if layout.planar and record.axes.endswith("S"):
        data = np.moveaxis(data, -1, -3)
    parts = [(layout, data), *record.other_pages]
    big = sum(part.nbytes for _, part in parts) > _CLASSIC_BYTES
    # ImageJ has no BigTIFF. It reads past 4 GB by finding all the planes after the first page.
    truncate = big and record.imagej is not None and not (record.bigtiff or record.other_pages)
    if truncate:
        if layout.compression != _NONE and not raster.is_derived:
            note("ImageJ reads a stack of over 4 GB only uncompressed, so it is written that way")
        parts = [(replace(layout, compression=_NONE, tile=None), data)]
    options = {"byteorder": record.byteorder, "bigtiff": record.bigtiff or (big and not truncate)}
    with CheckedFile(path) as target, tifffile.TiffWriter(target, ome=False, **options) as file:
        for layout, data in parts:
            with encoding():
                _write_pages(file, layout, data, truncate)
    if any(layout.photometric == 3 and layout.bits not in (8, 16) for layout, _ in parts):
        _trim_colormaps(path)


def _laid_out(raster: Raster, record: Record) -> tuple[Raster, Record]:
    """Cells that came from elsewhere, or that have changed their kind, as they are to be stored."""
    colors = raster.colors
    if colors and (colors.key or colors.has_clear_entries):
        if colors.labels:
            note("TIFF palettes have no alpha, so the palette's transparency is not kept")
        else:
            note("TIFF has no transparent colours, so the picture was given an alpha channel")
            raster = raster.with_picture(raster.picture.plain())
    if raster.is_derived and record.imagej:
        raster = replace(raster, data=imagej.storable(raster.data))
    axes, merged = record.axes, 1
    if raster.data.shape != record.shape:
        count = raster.samples.shape[-1]
        data = raster.channels_last if count > 1 else raster.data.reshape(raster.shape)
        lengths = dict(zip(axes, record.shape, strict=True))
        channel = "S" if "S" in axes else "C"
        grid = tuple(n for axis, n in zip(axes, record.shape, strict=True) if axis != channel)
        axes = axes.replace(channel, "") if grid == raster.shape else "?" * len(raster.shape)
        axes, merged = axes + "S" * (count > 1), 1 if "S" in lengths else lengths.get("C", 1)
        raster = replace(
            raster,
            data=data,
            channel_axis=-1 if count > 1 else None,
            separate_axes=raster.series_axes,
        )
    samples = raster.data.shape[-1] if axes.endswith("S") else 1
    old, record = record, replace(record, axes=axes, layout=_layout(raster, record.layout, samples))
    if raster.is_derived:
        record = replace(record, other_pages=[])
    if raster.is_derived or axes != old.axes:
        record = _for_other_values(record, merged, samples)
    return raster, record


def _layout(raster: Raster, layout: PageLayout, samples: int) -> PageLayout:
    colors = raster.likely_colors
    photometric, extra = 1, (0,) * (samples - 1)
    if colors and (raster.colors or samples == 3 or (samples == 4 and not raster.is_derived)):
        models = {"gray": int(not colors.inverted), "rgb": 2, "palette": 3, "cmyk": 5}
        photometric = models[colors.model]
        extra = (1 if colors.premultiplied else 2,) * colors.alpha
    if raster.is_derived:
        layout = replace(layout.without_tags(VALUE_TAGS), compression=_DEFLATE, predictor=1)
    return replace(
        layout.without_tags({320}),
        photometric=photometric,
        extrasamples=extra,
        colormap=_colormap(colors) if photometric == 3 else None,
        bits=raster.colors.bits if raster.colors else None,
        planar=layout.planar and samples > 1,
        channels=samples > 1,
        icc_profile=raster.icc_profile,
    )


def _for_other_values(record: Record, merged: int, samples: int) -> Record:
    """With its descriptions still giving the axes and the calibration, but no more."""
    layout, xml, axes = record.layout, record.ome, record.axes
    if "?" in axes and (xml or record.imagej):
        note("the ImageJ or OME description no longer fits the cells, and is not kept")
        layout = replace(layout.without_tags(imagej.TAGS), description=None, metadata={})
        return replace(record, layout=layout, imagej=None, ome=None)
    if record.imagej:
        layout = imagej.for_other_values(layout, record.imagej, merged, record.byteorder)
    elif xml:
        layout = layout.without_tags(imagej.TAGS)
        xml = ome.for_other_values(xml, merged, samples, only_image=not record.other_pages)
    elif layout.metadata and "axes" in layout.metadata:
        details = {key: value for key, value in layout.metadata.items() if key != "axes"}
        if "?" not in axes:
            details["axes"] = axes[:-3] + "S" + axes[-3:-1] if layout.planar else axes
        layout = replace(layout, metadata=details)
    return replace(record, layout=layout, ome=xml)


def _as_ome(raster: Raster, record: Record) -> tuple[Raster, Record]:
    layout, xml, axes = record.layout, record.ome, _ome_axes(raster, record)
    if xml is None and len(set(axes)) < len(axes):
        note("OME-TIFF has one axis each of time, depth and channels, so this is a plain TIFF")
        return raster, record
    data = ome.storable(raster.data)
    if xml is None:
        if layout.description or set(layout.metadata or ()) - {"axes"}:
            note("the input's description gives way to OME-XML, with its axes and calibration")
        layout, xml = layout.without_tags(imagej.TAGS), ome.describing(data, axes, record.sides)
    bits = layout.bits if data is raster.data else None
    layout = replace(layout, description=ome.finished(xml, data, bits), metadata=None, bits=bits)
    return replace(raster, data=data), replace(record, layout=layout)


def _ome_axes(raster: Raster, record: Record) -> str:
    """An axis with no name is time if its cells stand apart, and else depth."""
    leading = record.axes.removesuffix("S")[:-2]
    names = [
        name if name in "TZC" else "T" if axis in raster.separate_axes else "Z"
        for axis, name in enumerate(leading)
    ]
    return "".join(names) + "YX" + "S" * record.axes.endswith("S")


def _colormap(colors: Colors | None) -> Array:
    assert colors is not None
    assert colors.palette is not None
    table = np.zeros((3, 1 << colors.bits), np.uint16)
    table[:, : len(colors.palette)] = colors.palette[:, :3].T
    return table * np.uint16(257 if colors.palette.itemsize == 1 else 1)


def _write_pages(file: Any, layout: PageLayout, data: Array, truncate: bool) -> None:
    compression = _compression(layout.compression)
    bits = 1 if data.dtype == bool else layout.bits or 8 * data.itemsize
    predictor = layout.predictor == 2 and data.dtype.kind in "iu" and bits >= 8
    predictor |= layout.predictor == 3 and codecs.has_all()
    data = data.view(np.uint8) if data.dtype == bool else data
    options: dict[str, Any] = {"data": data, "tile": layout.tile, "compression": compression}
    if bits == 1 and not layout.channels and layout.photometric != 3:
        options["data"] = data.astype(bool)
    elif bits < 8 * data.itemsize and data.dtype.kind == "u":
        # tifffile packs odd depths only with imagecodecs, and never compresses them.
        if compression != _NONE:
            note(f"to keep its {bits}-bit samples, the TIFF is written uncompressed")
        options, predictor = _packed(layout, data, bits), False
    elif compression == _NONE and not layout.tile:  # a plane at a time, since each is copied
        planes = (data[i] for i in np.ndindex(data.shape[: -2 - layout.channels]))
        options |= {"data": planes, "shape": data.shape, "dtype": data.dtype, "truncate": truncate}
    file.write(
        **options,
        photometric=layout.photometric,
        planarconfig=("separate" if layout.planar else "contig") if layout.channels else None,
        extrasamples=layout.extrasamples or None,
        predictor=predictor and compression != _NONE,
        resolution=layout.resolution,
        resolutionunit=layout.resolution_unit,
        iccprofile=layout.icc_profile,
        description=layout.description,
        software=layout.software or False,
        metadata=layout.metadata,
        extratags=layout.tags,
        colormap=_padded_colormap(layout, data),
    )


def _padded_colormap(layout: PageLayout, data: Array) -> Array | None:
    """tifffile wants an entry for every value of the dtype, whatever the depth."""
    if layout.colormap is None or layout.photometric != 3:
        return None
    return np.pad(layout.colormap, [(0, 0), (0, 256**data.itemsize - layout.colormap.shape[1])])


def _trim_colormaps(path: Path) -> None:
    with tifffile.TiffFile(path, mode="r+") as file:
        for page in [page.aspage() for page in file.pages]:
            if page.colormap is not None:
                table = page.colormap[:, : 1 << page.bitspersample]
                page.tags["ColorMap"].overwrite(table.ravel().tolist(), erase=False)


def _compression(wanted: int) -> int:
    if wanted in (_LOSSLESS if codecs.has_all() else _BUILT_IN):
        return wanted
    name = tifffile.COMPRESSION(wanted).name
    advice = "; to keep it, pip install 'floodplane[codecs]'" if wanted in _LOSSLESS else ""
    note(f"the output is compressed with Deflate, which is lossless, instead of {name}{advice}")
    return _DEFLATE


def _packed(layout: PageLayout, data: Array, bits: int) -> dict[str, Any]:
    """Ready-made strips, one a plane."""
    interleaved = layout.channels and not layout.planar
    height, row = data.shape[-2 - interleaved], math.prod(data.shape[-1 - interleaved :])
    strips = (pack_rows(plane, bits).tobytes() for plane in data.reshape(-1, height, row))
    return {
        "data": strips,
        "shape": data.shape,
        "dtype": data.dtype,
        "bitspersample": bits,
        "rowsperstrip": height,
    }
