"""Open GDAL's datasets, without changing what the rest of the process sees of GDAL.

GDAL's own pool of threads is never started, since it hangs in a forked child.
"""

import contextlib
import contextvars
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import rasterio  # type: ignore[import-untyped]

from floodplane._io.errors import check_room
from floodplane._types import Box

T = TypeVar("T")
Settings = Mapping[str, str]
"""GDAL's configuration options."""

RAW = "GTIFF_RAW:"
"""Before a TIFF's name, this keeps GDAL from turning CMYK and Lab into RGBA."""
STRIP_CELLS = 1 << 22

_SETTINGS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "YES",  # or each tile of a mosaic would list the whole folder
    "GDAL_ONE_BIG_READ": "NO",  # or a raw file that is cut off would end in zeros
    "GDAL_TIFF_INTERNAL_MASK": "YES",
    "GDAL_PAM_ENABLED": "YES",
    "VRT_NUM_THREADS": "1",
}


class _Unplaced:
    """Keep rasterio from reading a dataset's position, which `positions` takes from GDAL's XML.

    rasterio warns of a dataset that has none, and only a filter for all threads could hide that.
    """

    def read_transform(self) -> list[float]:
        return [0, 1, 0, 0, 0, 1]

    def read_crs(self) -> None:
        return None


class Dataset(_Unplaced, rasterio.io.DatasetReader):  # type: ignore[misc]
    """A dataset to read. A path must be absolute, so that GDAL takes it for nothing but a file."""


class Draft(_Unplaced, rasterio.io.DatasetWriter):  # type: ignore[misc]
    """A GeoTIFF that exists, to be given its cells."""

    def __init__(self, name: object) -> None:
        super().__init__(f"{RAW}{name}", "r+", driver="GTiff")


@contextlib.contextmanager
def environment(**settings: str) -> Iterator[None]:
    """Put in force the settings that all our work with GDAL needs, and any further ones.

    That takes as long as reading a small map, so it is left out if they are in force already.
    """
    check_room()
    wanted = _SETTINGS | settings
    are_in_force = rasterio.env.hasenv() and wanted.items() <= rasterio.env.getenv().items()
    with contextlib.nullcontext() if are_in_force else rasterio.Env(**wanted):
        yield


def run(work: Callable[[], T], settings: Settings) -> T:
    """Do some work under further settings, which no other thread may see.

    In the main thread rasterio would make them for the whole process, so another does the work.
    """

    def under_settings() -> T:
        with environment(**settings):
            return work()

    if not (settings and threading.current_thread() is threading.main_thread()):
        return under_settings()
    check_room()
    context = contextvars.copy_context()
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: context.run(under_settings)).result()


@contextlib.contextmanager
def opened(name: object, **options: object) -> Iterator[Dataset]:
    with environment(), Dataset(str(name), **options) as dataset:
        yield dataset


def window(box: Box) -> tuple[tuple[int, int], ...]:
    return tuple((span.start, span.stop) for span in box[:2])


def strips(box: Box, tile_rows: int, bands: int = 1) -> list[Box]:
    """Cut a box into parts that fit GDAL's cache, and are whole tiles high."""
    rows, columns = box[:2]
    row_cells = max(1, columns.stop - columns.start) * bands
    step = tile_rows * max(1, STRIP_CELLS // (tile_rows * row_cells))
    starts = range(rows.start, rows.stop, step)
    return [(slice(start, min(start + step, rows.stop)), columns) for start in starts]


def cause_of(error: BaseException) -> BaseException:
    """Find GDAL's first complaint, to which rasterio's own error only points."""
    return cause_of(error.__cause__) if error.__cause__ else error
