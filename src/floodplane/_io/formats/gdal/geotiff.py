"""Write a GeoTIFF: make it empty with its metadata, add its cells in blocks, and read it back."""

import contextlib
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import rasterio.shutil  # type: ignore[import-untyped]
import tifffile

from floodplane._chunked.schedulers import mapped
from floodplane._io.contract import Output
from floodplane._io.errors import FormatError, check_utf8, encoding, lose
from floodplane._io.formats.gdal import checks, metadata, tiles
from floodplane._io.formats.gdal.cells import nearly_marked
from floodplane._io.formats.gdal.datasets import (
    RAW,
    Dataset,
    Draft,
    environment,
    opened,
    strips,
    window,
)
from floodplane._io.formats.gdal.grids import as_map, north_up, storable
from floodplane._io.formats.gdal.layout import Options, final, layout_for, plain
from floodplane._io.formats.gdal.reading import read
from floodplane._io.formats.segments import QUICK_BYTES, QUICK_DEFLATE, Compress
from floodplane._raster.raster_data import RasterData
from floodplane._types import Array, Box, Mask

__all__ = ["creating", "read", "write"]


def write(raster: RasterData, output: Output) -> None:
    raster, header = as_map(raster), raster.source.header_as(metadata.Header)
    if layout_for(raster).place is None:  # a dataset's rows often run north, as few GeoTIFFs' do
        raster = north_up(raster)
    if raster.mask is not None and not (header and header.has_mask):
        # GDAL finds nearly marked cells again. Beside a mask it heeds no marker at all.
        near, mask = nearly_marked(raster.data, raster.coding.marker), raster.mask
        is_found = near is not None and np.array_equal(mask, near)
        if raster.coding.declares_missing and not is_found:
            mask = mask | raster.coding.missing(np.atleast_3d(raster.data))
        raster = replace(raster, mask=None if is_found else mask)
    with environment(), creating(raster, output) as target:
        target.write(_whole(raster.shape), raster.data, raster.mask)


class _Target:
    """A file that any thread of this process may write to. It remembers what it was given."""

    dataset: Draft

    def __init__(self, raster: RasterData, is_lerc: bool) -> None:
        self._coding, self._is_lerc, self._lock = raster.coding, is_lerc, threading.Lock()
        self._shape, self._dtype = (*raster.shape, 1)[:3], np.dtype(storable(raster.data.dtype))
        self._markers_differ = len({str(band.marker) for band in raster.coding.bands}) > 1
        if self._markers_differ:
            lose("nodata of each band (a mask stands for it)")
        self.has_mask = raster.mask is not None or self._markers_differ
        self.checksums: list[tuple[Box, int]] = []
        self.tiles: tiles.Tiles | None = None  # if set, they take the cells in the dataset's place
        self.peak = 0

    def write(self, box: Box, data: Array, mask: Mask | None) -> None:
        top, samples = box[0].start, np.atleast_3d(data)
        if self._markers_differ:
            mask = self._coding.missing(samples) | (False if mask is None else mask)
        if self.tiles:
            self._add(self.tiles, box, samples)
            return
        for strip in strips(box, self.dataset.block_shapes[0][0]):
            rows = slice(strip[0].start - top, strip[0].stop - top)
            bands = np.ascontiguousarray(np.moveaxis(samples[rows], -1, 0), self._dtype)
            valid = None
            if self.has_mask and mask is not None:
                valid = np.asarray(~np.atleast_3d(mask[rows]).all(axis=-1))
            with self._lock, checks.writing():
                self.dataset.write(bands, window=window(strip))
                if valid is not None:
                    self.dataset.write_mask(valid, window=window(strip))
                if bands.dtype.kind == "u":
                    self.peak = max(self.peak, int(bands.max()))
            self.checksums.append((strip, checks.checksum(bands, valid, self._is_lerc)))

    def _add(self, file: tiles.Tiles, box: Box, samples: Array) -> None:
        def compress(strip: Box) -> tuple[tiles.Compressed, tuple[Box, int]]:
            part = samples[strip[0].start - box[0].start : strip[0].stop - box[0].start]
            part = part.astype(self._dtype, copy=False)
            checksum = checks.checksum(np.moveaxis(part, -1, 0), None, False)
            with encoding():
                return file.compressed(strip, part), (strip, checksum)

        for compressed, checksum in mapped(compress, strips(box, file.rows)):
            with self._lock:
                file.append(compressed)
            self.checksums.append(checksum)

    def write_zeros(self) -> None:
        self.write(_whole(self._shape), np.broadcast_to(self._dtype.type(0), self._shape), None)
        self.checksums.clear()  # some of those cells are yet to be written over

    def checksum_in(self, dataset: Dataset, box: Box) -> int:
        valid = dataset.read_masks(1, window=window(box)) if self.has_mask else None
        return checks.checksum(dataset.read(window=window(box)), valid, self._is_lerc)

    def check_cells(self, path: Path) -> None:
        """Read back all that was written."""

        def is_kept(written: tuple[Box, int]) -> bool:
            with opened(f"{RAW}{path}") as dataset:
                return self.checksum_in(dataset, written[0]) == written[1]

        checks.require(all(list(mapped(is_kept, self.checksums))))


@contextlib.contextmanager
def creating(raster: RasterData, output: Output) -> Iterator[_Target]:
    path, layout = output.draft.absolute(), layout_for(raster)
    check_utf8(path)
    if not raster.axes.roles.startswith("yx"):  # a crop may have left one of them out
        raise FormatError("it lacks the rows or the columns of its map; write a .npy or .zarr file")
    target = _Target(raster, "LERC" in layout.structure.get("COMPRESSION", ""))
    wanted = metadata.description(raster, layout)
    roles = [band.findtext("ColorInterp") for band in wanted.findall(metadata.BAND)]
    options = plain(layout, raster, roles)
    # Asked to copy these, GDAL leaves out the bands' plain tags.
    domains = {domain for _, domain in metadata.tags(wanted)} - {"", "RPC", "COLOR_PROFILE"}
    if target.has_mask:
        SubElement(SubElement(wanted, "MaskBand"), metadata.BAND, dataType="Byte")
    # The order of a cloud-optimised file, and whether the cells fit in fewer bits than their type
    # has, can be settled only once all are known. Such a file is the copy of a plain one.
    is_cloud = layout.structure.get("LAYOUT") == "COG"
    is_copy = is_cloud or "NBITS" in layout.structure
    at_first: Options = {"compress": "PACKBITS"} if is_copy else final(layout, raster, 0)
    # Where blocks share a tile, as a crop's may, only GDAL can put it together.
    is_aligned = not any(
        side % tile for side, tile in zip(output.blocks, layout.tile, strict=False)
    )
    with contextlib.ExitStack() as aside:
        first = path
        if is_copy:
            folder = aside.enter_context(tempfile.TemporaryDirectory(dir=path.parent))
            first = Path(folder, path.name)
        with contextlib.ExitStack() as stack:
            with checks.writing():
                _copy(tostring(wanted, "unicode"), first, options | at_first | {"sparse_ok": "YES"})
                target.dataset = Draft(first)
                stack.callback(_close, target.dataset)
                _add_domains(target.dataset, wanted)
                if (
                    is_aligned
                    and not target.has_mask
                    and (compress := _compressor(raster, at_first))
                ):
                    stack.close()
                    target.tiles = stack.enter_context(tiles.adding(first, compress))
            yield target
        with checks.writing():
            if layout.overviews:
                _build_overviews(first, layout.overviews)
            if is_copy:
                options |= final(layout, raster, target.peak)
                options["copy_src_overviews"] = "YES" if is_cloud or layout.overviews else "NO"
                options["copy_src_mdd"] = "YES" if domains else "AUTO"
                _copy(f"{RAW}{first}", path, options)
                _compare_overviews(first, path, len(layout.overviews), target)
            target.check_cells(path)
            with opened(f"{RAW}{path}") as dataset:
                checks.check_metadata(dataset, path, wanted)


def _compressor(raster: RasterData, options: Options) -> Compress | None:
    """Choose how to compress a large map's tiles, or None to leave them to GDAL."""
    if raster.data.nbytes < QUICK_BYTES:
        return None
    # Masks and labels deflate quickly at any level.
    is_slow = raster.source.header is not None or raster.data.dtype.kind == "f"
    if options["compress"] == "DEFLATE" and is_slow:
        return QUICK_DEFLATE
    return tiles.COMPRESSORS.get(options["compress"])


def _whole(shape: tuple[int, ...]) -> Box:
    return tuple(slice(0, length) for length in shape)


def _copy(source: str, path: Path, options: Options) -> None:
    rasterio.shutil.copy(source, path, driver="GTiff", **options)


def _close(dataset: Draft) -> None:
    with environment():  # outside one, GDAL would print its errors
        dataset.close()


def _build_overviews(path: Path, factors: tuple[int, ...]) -> None:
    """Build the overviews, and make sure that each of their tiles was stored."""
    with Draft(path) as dataset:
        dataset.build_overviews(factors)
        count = len(dataset.overviews(1))
    with tifffile.TiffFile(path) as file:
        pages = [page.aspage() for page in file.pages]
        levels = [page for page in pages if page.is_reduced]
        # The mask has its own. tifffile passes over a last page that is cut off.
        is_complete = len(levels) == count * (len(pages) - len(levels)) > 0
        checks.require(is_complete, "it lacks an overview")
        for page in levels:
            end = np.add(page.dataoffsets, page.databytecounts).max()
            is_whole = all(page.databytecounts) and end <= file.filehandle.size
            checks.require(is_whole, "its overviews are cut off")


def _add_domains(dataset: Draft, wanted: Element) -> None:
    for (band, domain), tags in metadata.tags(wanted).items():
        if domain and ":" not in domain and domain not in dataset.tag_namespaces(band):
            settable = {key: text for key, text in tags.items() if key not in ("bidx", "ns")}
            dataset.update_tags(band, domain, **settable)


def _compare_overviews(first: Path, path: Path, levels: int, target: _Target) -> None:
    for level in range(levels):
        with (
            opened(f"{RAW}{first}", overview_level=level) as built,
            opened(f"{RAW}{path}", overview_level=level) as copied,
        ):
            for box in strips(_whole(built.shape), copied.block_shapes[0][0]):
                checks.require(target.checksum_in(copied, box) == target.checksum_in(built, box))
