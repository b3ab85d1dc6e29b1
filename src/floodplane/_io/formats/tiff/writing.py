"""Writing a TIFF's pages and its pyramid."""

import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from floodplane._chunked.schedulers import mapped
from floodplane._engine import default_threads
from floodplane._errors import note
from floodplane._io.checked_file import CheckedFile
from floodplane._io.contract import Output
from floodplane._io.errors import FormatError, encoding, lose
from floodplane._io.formats.segments import QUICK_BYTES, QUICK_DEFLATE, encoded
from floodplane._io.formats.tiff import contents
from floodplane._io.formats.tiff.pages import Description, Header, Layout, Page, Samples
from floodplane._io.formats.tiff.stacks import nearest_cells
from floodplane._io.formats.tiff.tags import DESCRIPTION
from floodplane._io.packing import pack_rows
from floodplane._raster.raster_data import RasterData
from floodplane._types import Array, DType, Index

_NONE, _DEFLATE = 1, 8
_LOSSLESS = {_NONE, 5, _DEFLATE, 32773, 32946, 34925, 50000}  # with LZW, PackBits, LZMA and Zstd
_OME_NAME = re.compile(r"\.ome\.tiff?$", re.IGNORECASE)
_STRIP_BYTES = 1 << 18
_CLASSIC_BYTES = 2**32 - 2**25


def write(raster: RasterData, output: Output) -> None:
    if len(raster.grid_shape) < 2:
        raise FormatError("TIFF holds two axes or more, and this has one; write .npy")
    source, must_be_ome = raster.source, _OME_NAME.search(output.draft.name) is not None
    header, layout = source.header_as(Header), source.layout_as(Layout) or Layout()
    becomes_ome = must_be_ome and layout.kind != "ome" and not _OME_NAME.search(str(source.path))
    if header and not becomes_ome:
        _write(*contents.of_edit(raster, header, layout), output.draft)
        return
    if header:
        lose(*source.extras)
    _write(*contents.of_records(raster, layout, must_be_ome), output.draft)


def _write(data: Array, header: Header, layout: Layout, path: Path) -> None:
    samples, description, pages, levels, *_ = header
    rows, count = pages[0].size, samples.per_pixel
    planes = data.reshape(-1, *((count, *rows, 1) if samples.are_planar else (1, *rows, count)))
    is_big = data.nbytes * (1.4 if levels else 1) > _CLASSIC_BYTES
    # ImageJ has no BigTIFF. It reads past 4 GB by finding all the planes after the first page.
    truncate = is_big and layout.kind == "imagej" and not (layout.bigtiff or levels)
    storage: dict[str, object] = layout.storage._asdict()
    if truncate or _is_packed(samples):  # tifffile compresses no odd depths
        storage = {"compression": _NONE, "truncate": truncate}
    elif (old := layout.storage.compression) not in _LOSSLESS:
        storage["compression"] = _DEFLATE
        name = tifffile.COMPRESSION(old).name
        note(f"it may be larger than the input: {name} compression gives way to Deflate")
    runs = _runs(planes, pages, layout)
    is_plain = storage["compression"] == _NONE and not _is_packed(samples)
    if is_plain and len(runs) > 1 and isinstance(description, dict):
        storage["compression"] = _DEFLATE  # or tifffile would read the pages as adjacent

    def add(cells: Array, page: Page, text: Description, subifds: int = 0) -> None:
        shape = data.shape
        tags = [(*tag, page is pages[0] and tag not in pages[-1].tags) for tag in page.tags]
        if page.size != rows:
            for axis, length in enumerate(page.size, 2):
                cells = cells.take(nearest_cells(cells.shape[axis], length), axis)
            at = data.ndim - 2 - (count > 1 and not samples.are_planar)
            shape = (*shape[:at], *page.size, *shape[at + 2 :])
        if isinstance(text, dict):  # pages alone cannot give more than three axes
            tags.append((DESCRIPTION, 2, 0, json.dumps(text | {"shape": shape}), True))
        elif text and page.size == rows:  # ImageJ and Bio-Formats read only the first description
            text = text.replace("\u00b5", "\\u00B5") if layout.kind == "imagej" else text
            tags.insert(0, (DESCRIPTION, 2, 0, text.encode(), True))
        _add(file, cells, samples, page, storage | {"subifds": subifds, "extratags": tags})

    below = [level for level in levels if level.is_subifd]
    bigtiff = layout.bigtiff or (is_big and not truncate)
    with (
        CheckedFile(path) as target,
        tifffile.TiffWriter(target, ome=False, byteorder=layout.byteorder, bigtiff=bigtiff) as file,
    ):
        for number, (part, page) in enumerate(runs):
            text = None if number else description
            add(part, page, text, len(below))
            for level in below:
                add(part, level, text)
        for level in (level for level in levels if not level.is_subifd):
            add(planes, level, description)


def _runs(planes: Array, pages: list[Page], layout: Layout) -> list[tuple[Array, Page]]:
    """Group the planes: all in one go, if only further tags on the first set them apart."""
    shared = pages[0]._replace(tags=tuple(tag for tag in pages[0].tags if tag in pages[-1].tags))
    if any(page != shared for page in pages[1:]):
        if layout.kind != "imagej" and len(pages) == len(planes):  # its planes must be adjacent
            return list(zip(planes[:, None], pages, strict=True))
        lose("later pages' own tags")
    return [(planes, pages[0])]


def _is_packed(samples: Samples) -> bool:
    is_bilevel = samples.bits == 1 and samples.per_pixel == 1
    return not is_bilevel and (samples.bits or 64) < 8 * np.dtype(samples.dtype).itemsize


def _add(
    file: tifffile.TiffWriter, planes: Array, samples: Samples, page: Page, how: dict[str, Any]
) -> None:
    """Write cells whose axes are pages, planar samples, rows, columns and interleaved samples.

    `how` has further keywords for tifffile's `write`.
    """
    bits, is_planar, has_samples = samples.bits, samples.are_planar, samples.per_pixel > 1
    if is_planar:
        cells = planes[..., 0]
    elif has_samples:
        cells = planes[:, 0]
    else:
        cells = planes[:, 0, ..., 0]
    if bits == 1:
        cells = cells.view(np.uint8 if _is_packed(samples) else bool)
    data: Array | Iterator[Array] | Iterator[bytes] = cells
    how = how | {"shape": cells.shape, "dtype": cells.dtype.newbyteorder(file.tiff.byteorder)}
    if bits and _is_packed(samples):
        strips = cells.reshape(len(cells) * (cells.shape[1] if is_planar else 1), page.size[0], -1)
        data = (pack_rows(strip, bits).tobytes() for strip in strips)
        how |= {"bitspersample": bits, "rowsperstrip": page.size[0]}
    elif how["compression"] == _NONE and not how.get("tile"):
        data = iter(cells)  # a page at a time, since each is copied
    predictor = 3 if cells.dtype.kind == "f" else 2
    if how["compression"] == _NONE or bits == 1 or how.get("predictor") != predictor:
        how["predictor"] = None
    is_quick = how["compression"] == _DEFLATE and cells.nbytes >= QUICK_BYTES
    if is_quick and bits != 1 and file.tiff.byteorder == "<":
        how["rowsperstrip"] = rows = max(1, _STRIP_BYTES // planes[0, 0, 0].nbytes)
        data = _deflated(planes, how["dtype"], rows, how.get("tile"), how["predictor"])
    resolution, unit = page.resolution or (None, None)
    with encoding():
        file.write(
            data,
            **how,
            photometric=samples.photometric,
            planarconfig=("separate" if is_planar else "contig") if has_samples else None,
            extrasamples=samples.extra or None,
            resolution=resolution,
            resolutionunit=unit,
            software=False,
            metadata=None,
            maxworkers=default_threads(cells[0].nbytes),  # it starts them anew for each page
        )


def _deflated(
    planes: Array, dtype: DType, rows: int, tile: Index | None, predictor: int | None
) -> Iterator[bytes]:
    """Deflate the tiles, or else strips of so many rows, in the order of the file."""
    *outer, height, width, _ = planes.shape
    rows, columns = tile or (rows, width)

    def deflate(strip: Array) -> list[bytes]:
        parts = np.split(strip.astype(dtype, copy=False), range(columns, width, columns), axis=1)
        return [bytes(encoded(part, tile, predictor, QUICK_DEFLATE)) for part in parts]

    tops = range(0, height, rows)
    strips = [planes[index][top : top + rows] for index in np.ndindex(*outer) for top in tops]
    # tifffile would not run the threads' generator to its end.
    return itertools.chain.from_iterable(list(mapped(deflate, strips)))
