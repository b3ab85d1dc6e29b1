"""Opening GDAL's datasets."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import rasterio  # type: ignore[import-untyped]

from floodplane._io.errors import check_room
from floodplane._types import Box

# GDAL would keep up to a twentieth of the machine's memory in tiles that are never wanted again.
CACHE_BYTES = 64 << 20
RAW = "GTIFF_RAW:"
"""Before a TIFF's name, it keeps GDAL from turning CMYK and Lab into RGBA."""
THREADS = {"num_threads": "all_cpus"}

_SETTINGS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": True,  # or each tile of a mosaic would list the whole folder
    "GDAL_ONE_BIG_READ": False,  # or a raw file that is cut off would end in zeros
    "GDAL_TIFF_INTERNAL_MASK": True,
    "GDAL_PAM_ENABLED": True,
}
# From 3.12 on, GDAL too keeps raw data to a file's own folder unless it is told otherwise.
_FOLLOWING = {
    "GDAL_VRT_RAWRASTERBAND_ALLOWED_SOURCE": "ALL",
    "CPL_ENABLE_PATH_TRAVERSAL_DETECTION": False,
}


def prepare() -> None:
    """Settings for the whole process, so not to be made while threads are reading."""
    rasterio.env.set_gdal_config("GDAL_CACHEMAX", CACHE_BYTES)
    for category in ("NotGeoreferencedWarning", "NodataShadowWarning"):
        warnings.filterwarnings("ignore", category=getattr(rasterio.errors, category))


def environment(follow_links: bool = False) -> Any:
    check_room()
    return rasterio.Env(**_SETTINGS, **_FOLLOWING if follow_links else {})


@contextlib.contextmanager
def opened(name: object, mode: str = "r", **options: Any) -> Iterator[Any]:
    """A path should be absolute, so that GDAL takes it for nothing but a local file."""
    with environment(), rasterio.open(str(name), mode, **options) as dataset:
        yield dataset


def window(box: Box) -> tuple[tuple[int, int], ...]:
    return tuple((span.start, span.stop) for span in box[:2])


def cause_of(error: BaseException) -> BaseException:
    """GDAL's first complaint, to which rasterio's own error only points."""
    return cause_of(error.__cause__) if error.__cause__ else error
