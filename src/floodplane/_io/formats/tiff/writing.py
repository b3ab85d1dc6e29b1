"""Writing TIFF: in the layout that was read, as far as it still fits the cells."""

import importlib.util
import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from floodplane._color.model import Colors
from floodplane._io.errors import FormatError, note
from floodplane._io.packing import pack_rows
from floodplane._io.raster import Raster
from floodplane._types import Array

_NONE, _DEFLATE = 1, 8
_BUILT_IN = {_NONE, _DEFLATE, 32946, 34925}
_LOSSLESS = {*_BUILT_IN, 5, 32773, 50000}  # and LZW, PackBits, Zstd
_JPEG = {6, 7, 33007, 34892}
_CLASSIC_BYTES = 2**32 - 2**25


@dataclass(frozen=True)
class PageLayout:
    """How a page, or a stack of like pages, is stored."""

    photometric: int = 1
    extrasamples: tuple[int, ...] = ()
    colormap: Array | None = None
    bits: int | None = None
    planar: bool = False
    channels: bool = False
    tile: tuple[int, int] | None = None
    compression: int = _DEFLATE
    predictor: int = 1
    resolution: Any = None
    resolution_unit: int | None = None
    icc_profile: bytes | None = None
    description: bytes | None = None
    self_describing: bool = False
    """The description gives the stack's shape and type, so it is void once they change."""
    metadata: dict[str, Any] | None = None
    """If given, tifffile describes the shape: pages alone cannot, beyond three axes."""
    software: bytes | None = None
    tags: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Record:
    layout: PageLayout
    shape: tuple[int, ...]
    colors: Colors | None
    byteorder: Any
    bigtiff: bool
    other_pages: list[tuple[PageLayout, Array]]
    unwritable: list[str]


def has_all_codecs() -> bool:
    return importlib.util.find_spec("imagecodecs") is not None


def photometric_as_read(page: Any) -> int:
    """The JPEG decoder turns YCbCr into RGB."""
    return 2 if page.photometric == 6 and page.compression in _JPEG else int(page.photometric)


def write(raster: Raster, path: Path) -> None:
    if len(raster.shape) < 2:
        raise FormatError("TIFF holds two axes or more, and this has one; write .npy")
    record = raster.native
    if not isinstance(record, Record):
        layout = PageLayout(
            resolution=raster.dpi, resolution_unit=2 if raster.dpi else None, metadata={}
        )
        record = Record(layout, (), None, None, False, [], [])
    if record.unwritable and not raster.is_mask:
        note(f"not kept: the input's {', '.join(record.unwritable)}")
    if raster.data.shape == record.shape and raster.colors is record.colors and not raster.is_mask:
        layout, data = record.layout, raster.data
    else:
        layout, data = _lay_out(raster, record)
    parts = [(layout, np.moveaxis(data, -1, -3) if layout.planar else data)]
    parts += [] if raster.is_mask else record.other_pages
    big = record.bigtiff or sum(part.nbytes for _, part in parts) > _CLASSIC_BYTES
    with tifffile.TiffWriter(path, byteorder=record.byteorder, bigtiff=big, ome=False) as file:
        for layout, data in parts:
            _write_pages(file, layout, data)
    if any(layout.photometric == 3 and layout.bits not in (8, 16) for layout, _ in parts):
        _trim_colormaps(path)


def _lay_out(raster: Raster, record: Record) -> tuple[PageLayout, Array]:
    """A layout for cells that came from elsewhere, or that have changed their kind."""
    layout, colors = record.layout, raster.colors
    if colors and (colors.key or colors.has_clear_entries):
        if colors.labels:
            note("TIFF palettes have no alpha, so the palette's transparency is not kept")
        else:
            note("TIFF has no transparent colours, so the picture was given an alpha channel")
            raster = raster.with_picture(raster.picture.plain())
    colors = raster.likely_colors
    count = raster.samples.shape[-1]
    photometric, extra = 1, (0,) * (count - 1)
    if colors and (raster.colors or count > 2):
        photometric = {"gray": int(not colors.inverted), "rgb": 2, "palette": 3, "cmyk": 5}[
            colors.model
        ]
        extra = (1 if colors.premultiplied else 2,) * colors.alpha
    data = raster.channels_last if count > 1 else raster.data.reshape(raster.shape)
    reshaped = data.shape != record.shape
    stale = layout.self_describing and (reshaped or b"<OME" in (layout.description or b""))
    if stale:
        note("the ImageJ or OME description no longer fits the cells, and is not kept")
    return replace(
        layout,
        photometric=photometric,
        extrasamples=extra,
        colormap=_colormap(colors) if photometric == 3 else None,
        bits=raster.colors.bits if raster.colors else None,
        planar=layout.planar and count > 1,
        channels=count > 1,
        compression=_DEFLATE if raster.is_mask else layout.compression,
        predictor=1 if raster.is_mask else layout.predictor,
        icc_profile=raster.icc_profile,
        description=None if stale else layout.description,
        metadata={} if stale or (reshaped and layout.metadata) else layout.metadata,
        tags=[
            tag for tag in layout.tags if tag[0] not in ((320, 50838, 50839) if stale else (320,))
        ],
    ), data


def _colormap(colors: Colors | None) -> Array:
    assert colors is not None
    assert colors.palette is not None
    table = np.zeros((3, 1 << colors.bits), np.uint16)
    table[:, : len(colors.palette)] = colors.palette[:, :3].T
    return table * np.uint16(257 if colors.palette.itemsize == 1 else 1)


def _write_pages(file: Any, layout: PageLayout, data: Array) -> None:
    compression = _compression(layout.compression)
    bits = 1 if data.dtype == bool else layout.bits or 8 * data.itemsize
    predictor = layout.predictor == 2 and data.dtype.kind in "iu" and bits >= 8
    predictor |= layout.predictor == 3 and has_all_codecs()
    data = data.view(np.uint8) if data.dtype == bool else data
    options: dict[str, Any] = {"data": data, "tile": layout.tile, "compression": compression}
    if bits == 1 and not layout.channels and layout.photometric != 3:
        options["data"] = data.astype(bool)
    elif bits < 8 * data.itemsize and data.dtype.kind == "u":
        # tifffile packs odd depths only with imagecodecs, and never compresses them.
        if compression != _NONE:
            note(f"to keep its {bits}-bit samples, the TIFF is written uncompressed")
        options, predictor = _packed(layout, data, bits), False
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
    if wanted in (_LOSSLESS if has_all_codecs() else _BUILT_IN):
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
