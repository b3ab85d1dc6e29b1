"""GeoTIFF. It is made empty with its metadata, given its cells a block at a time, and proved."""

import contextlib
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio.shutil  # type: ignore[import-untyped]

from floodplane._io.errors import libraries_silenced
from floodplane._io.formats.gdal import layout, metadata, proof
from floodplane._io.formats.gdal.datasets import Address, prepare, strips, whole, window
from floodplane._io.formats.gdal.reading import Map, describe
from floodplane._io.registry import GEOTIFF
from floodplane._raster.raster import Raster
from floodplane._types import Array, Box

_RAW = "GTIFF_RAW:"
_THREADS = {"num_threads": "all_cpus"}


def read(path: Path, max_bytes: int) -> Raster:
    prepare()
    structure = layout.structure_of(path)
    # Unless it is told not to, GDAL turns these into RGBA.
    prefix = _RAW if structure.get("PHOTOMETRIC") in ("CMYK", "CIELAB") else ""
    return replace(describe(Address.of(path, prefix, driver="GTiff"), structure), origin=GEOTIFF)


def write(raster: Raster, path: Path) -> None:
    with creating(raster, path) as target:
        target.write(whole(raster.shape), raster.data)


class _Target:
    """A file that any thread of this process may write to. It remembers what it was given."""

    def __init__(self, dataset: Any, masked_as: Any) -> None:
        self._dataset, self._masked_as, self._lock = dataset, masked_as, threading.Lock()
        self.checksums: list[tuple[Box, int]] = []
        self.peak = 0

    def write(self, box: Box, data: Array) -> None:
        top, samples = box[0].start, np.atleast_3d(data)
        for strip in strips(box, self._dataset.block_shapes[0][0]):
            rows = samples[strip[0].start - top : strip[0].stop - top]
            bands, valid = np.ascontiguousarray(np.moveaxis(rows, -1, 0)), None
            with self._lock, proof.writing():
                self._dataset.write(bands, window=window(strip))
                if self._masked_as:
                    valid = self._masked_as.read_masks(window=window(strip)).any(axis=0)
                    self._dataset.write_mask(valid, window=window(strip))
                if bands.dtype.kind == "u":
                    self.peak = max(self.peak, int(bands.max()))
            self.checksums.append((strip, proof.checksum(bands, valid)))


@contextlib.contextmanager
def creating(raster: Raster, path: Path) -> Iterator[_Target]:
    record = raster.native
    assert isinstance(record, Map)
    has_mask = record.has_mask and not raster.is_derived
    wanted = layout.description(record, raster, has_mask)
    # The order of a cloud-optimised file, and whether the cells fit in fewer bits than their type
    # has, can be settled only once all are known. Such a file is the copy of a plain one.
    is_copy = layout.is_cloud_optimized(record) or "NBITS" in record.structure
    options = layout.plain(record, raster) if is_copy else layout.final(record, raster, 0)
    with (
        libraries_silenced(),
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True, GDAL_PAM_ENABLED=True),
        tempfile.TemporaryDirectory(dir=path.parent) as folder,
    ):
        first = Path(folder, path.name) if is_copy else path
        with contextlib.ExitStack() as opened:
            with proof.writing():
                _copy(ElementTree.tostring(wanted, "unicode"), first, sparse_ok=True, **options)
                dataset = opened.enter_context(_raw(first).opened(mode="r+", **_THREADS))
                _add_domains(dataset, wanted)
                source = opened.enter_context(record.address.opened()) if has_mask else None
            yield (target := _Target(dataset, source))
        with proof.writing():
            if record.overviews:
                with proof.heeding_the_log(), _raw(first).opened(mode="r+") as dataset:
                    dataset.build_overviews(record.overviews)
            if is_copy:
                options = layout.final(record, raster, target.peak)
                options |= {"copy_src_overviews": True, "copy_src_mdd": True, **_THREADS}
                _copy(_raw(first).name, path, **options)
                _compare_overviews(first, path, has_mask)
            with _raw(path).opened(**_THREADS) as dataset:
                for box, checksum in target.checksums:
                    proof.require(proof.checksum_in(dataset, box, has_mask) == checksum)
                proof.check_metadata(dataset, path, wanted)


def _copy(source: str, path: Path, **options: Any) -> None:
    rasterio.shutil.copy(source, path.absolute(), driver="GTiff", **options)


def _add_domains(dataset: Any, wanted: ElementTree.Element) -> None:
    """Asked to copy every domain of tags from a VRT, GDAL would leave out the bands' plain ones."""
    for (band, domain), tags in metadata.tags(wanted).items():
        if domain and ":" not in domain and domain not in dataset.tag_namespaces(band):
            settable = {key: text for key, text in tags.items() if key not in ("bidx", "ns")}
            dataset.update_tags(band, domain, **settable)


def _raw(path: Path) -> Address:
    return Address.of(path, _RAW)


def _compare_overviews(first: Path, path: Path, has_mask: bool) -> None:
    with _raw(first).opened() as dataset:
        levels = len(dataset.overviews(1))
    for level in range(levels):
        with (
            _raw(first).opened(overview_level=level) as built,
            _raw(path).opened(overview_level=level) as copied,
        ):
            for box in strips(whole(built.shape), copied.block_shapes[0][0]):
                checksum = proof.checksum_in(built, box, has_mask)
                proof.require(proof.checksum_in(copied, box, has_mask) == checksum)
