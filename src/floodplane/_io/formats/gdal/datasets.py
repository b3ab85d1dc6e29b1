"""Opening GDAL's datasets, and going through one a few rows at a time."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import rasterio  # type: ignore[import-untyped]

from floodplane._io.errors import check_room
from floodplane._types import Box

# GDAL would keep up to a twentieth of the machine's memory in tiles that are never wanted again.
CACHE_BYTES = 64 << 20
STRIP_CELLS = 1 << 21


def prepare() -> None:
    """Settings for the whole process, so not to be made while threads are reading."""
    rasterio.env.set_gdal_config("GDAL_CACHEMAX", CACHE_BYTES)
    for category in ("NotGeoreferencedWarning", "NodataShadowWarning"):
        warnings.filterwarnings("ignore", category=getattr(rasterio.errors, category))


class Address(NamedTuple):
    """What any thread needs to open a dataset for itself."""

    name: str
    options: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def of(cls, path: Path, prefix: str = "", **options: Any) -> "Address":
        # An absolute path, so that GDAL takes it for nothing but a local file.
        return cls(f"{prefix}{path.absolute()}", tuple(options.items()))

    @contextlib.contextmanager
    def opened(self, **options: Any) -> Iterator[Any]:
        check_room()
        with rasterio.Env(), rasterio.open(self.name, **dict(self.options), **options) as dataset:
            yield dataset


def whole(shape: tuple[int, ...]) -> Box:
    return tuple(slice(0, length) for length in shape)


def window(box: Box) -> tuple[tuple[int, int], ...]:
    return tuple((span.start, span.stop) for span in box[:2])


def strips(box: Box, tile_rows: int) -> Iterator[Box]:
    """A box in parts that fit the cache, and are whole tiles high."""
    rows, columns = box[:2]
    step = tile_rows * max(1, STRIP_CELLS // (tile_rows * (columns.stop - columns.start)))
    for start in range(rows.start, rows.stop, step):
        yield slice(start, min(start + step, rows.stop)), columns


def cause_of(error: BaseException) -> BaseException:
    """GDAL's first complaint, to which rasterio's own error only points."""
    return cause_of(error.__cause__) if error.__cause__ else error
