"""What a TIFF's pages say of themselves: how they are stored, and what they show."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from floodplane._color.model import Colors
from floodplane._io.formats.tiff import tags
from floodplane._raster.records import Coding

Resolution = tuple[Any, int] | None
"""Cells to a unit along x and y, and the code of that unit."""


class Layout(NamedTuple):
    kind: str = ""
    """What gave the stack its shape, as tifffile calls it. Empty for cells from another format."""
    letters: str = ""
    """Those of the Raster's axes."""
    calibration: Mapping[str, Any] = {}
    """In ImageJ's words or OME's."""
    resolution: Resolution = None
    storage: Mapping[str, Any] = {}
    """tifffile's options for the pages: tile, compression and predictor."""
    byteorder: Any = "<"
    bigtiff: bool = False


class Samples(NamedTuple):
    """What a pixel is made of."""

    dtype: str
    per_pixel: int
    photometric: int
    extra: tuple[int, ...]
    bits: int | None
    are_planar: bool = False


class Page(NamedTuple):
    size: tuple[int, ...]
    tags: tuple[tags.Tag, ...]
    resolution: Resolution
    is_subifd: bool = False


class Header(NamedTuple):
    samples: Samples
    description: Any
    """OME's XML, ImageJ's lines, or the dictionary that tifffile writes as JSON."""
    pages: list[Page]
    levels: list[Page]
    """The first page of each level of its pyramid."""
    shape: tuple[int, ...] = ()
    colors: Colors | None = None
    coding: Coding = Coding()
    lost: tuple[str, ...] = ()


def record_of(page: Any, lost: list[str]) -> Page:
    size = page.imagelength, page.imagewidth
    return Page(size, tags.kept(page, lost), resolution_of(page), page.is_subifd)


def samples_of(page: Any, dtype: np.dtype[Any]) -> Samples:
    bits = page.bitspersample if isinstance(page.bitspersample, int) else None
    is_decoded = page.photometric == 6 and page.compression in tags.JPEG  # from YCbCr to RGB
    model, extra = 2 if is_decoded else page.photometric, tuple(page.extrasamples)
    return Samples(dtype.name, page.samplesperpixel, model, extra, bits, page.axes[0] == "S")


def colors_of(page: Any, samples: Samples) -> Colors | None:
    bits, extra = samples.bits, samples.extra
    if page.dtype.kind not in "ub" or not bits or bits > 16:
        return None
    if page.photometric == 3:
        table = np.asarray(page.colormap).T
        if table.max() < 256 or not (table % 257).any():  # some old writers store 8-bit values
            table = table.astype(np.uint8)
        opaque = np.full((len(table), 1), np.iinfo(table.dtype).max, table.dtype)
        return Colors("palette", bits, palette=np.hstack([table, opaque]))
    models: Any = {(0, 1): "gray", (1, 1): "gray", (2, 3): "rgb", (5, 4): "cmyk"}
    model = models.get((samples.photometric, samples.per_pixel - len(extra)))
    if model is None or extra not in ((), (1,), (2,)):
        return None
    return Colors(model, bits, bool(extra), extra == (1,), inverted=samples.photometric == 0)


def are_alike(page: Any, other: Any) -> bool:
    """Whether the same numbers mean the same on two pages, however each is compressed."""
    names = ("axes", "dtype", "bitspersample", "samplesperpixel", "photometric", "extrasamples")
    return all(getattr(page, name) == getattr(other, name) for name in names) and (
        page.photometric != 3 or np.array_equal(page.colormap, other.colormap)
    )


def shaped_details(page: Any) -> dict[str, Any]:
    """tifffile's own description of the array that starts at a page."""
    text = page.shaped_description or ""
    details = json.loads(text) if text.startswith("{") else {}
    return {key: value for key, value in details.items() if key != "truncated"}


def resolution_of(page: Any) -> Resolution:
    fractions = page.tags.valueof(282), page.tags.valueof(283)
    is_sound = all(isinstance(f, tuple) and len(f) == 2 and min(f) > 0 for f in fractions)
    return (fractions, int(page.resolutionunit)) if is_sound else None


def dpi_of(page: Any) -> tuple[float, float] | None:
    factor = resolution_of(page) and {2: 1.0, 3: 2.54}.get(page.resolutionunit)
    return (page.resolution[0] * factor, page.resolution[1] * factor) if factor else None
