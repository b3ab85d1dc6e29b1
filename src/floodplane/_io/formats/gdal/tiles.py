"""Add the tiles or strips to an empty GeoTIFF, so that threads of our own can compress them."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np
import tifffile

from floodplane._io.formats.segments import Compress, encoded
from floodplane._types import Array, Box

COMPRESSORS: dict[str | int, Compress] = {
    "DEFLATE": partial(imagecodecs.deflate_encode, level=6),
    "LZW": imagecodecs.lzw_encode,
    "ZSTD": partial(imagecodecs.zstd_encode, level=9),
}
"""By GDAL's names, and at GDAL's levels."""

Compressed = list[tuple[tuple[int, int, int], bytes | bytearray]]
"""Tiles, each with its plane, row and column."""


class Tiles:
    def __init__(self, page: tifffile.TiffPage, file: BinaryIO, compress: Compress) -> None:
        self._file = file
        self._encoded = partial(
            encoded, tile=page.tile, predictor=page.predictor, compress=compress
        )
        planes, _, height, width, _ = page.shaped
        self.rows, columns = self._sides = page.tile or (page.rowsperstrip, width)
        counts = planes, -(-height // self.rows), -(-width // columns)
        self.offsets, self.lengths = np.zeros((2, *counts), np.int64)

    def compressed(self, box: Box, samples: Array) -> Compressed:
        """Compress a box of whole tiles, whose samples have the bands last."""
        (rows, columns), made = self._sides, Compressed()
        first_row, first_column = box[0].start // rows, box[1].start // columns
        for plane, cells in enumerate(np.split(samples, len(self.offsets), axis=-1)):
            for y, x in np.ndindex(-(-len(cells) // rows), -(-cells.shape[1] // columns)):
                tile = cells[y * rows : (y + 1) * rows, x * columns : (x + 1) * columns]
                made.append(((plane, first_row + y, first_column + x), self._encoded(tile)))
        return made

    def append(self, tiles: Compressed) -> None:
        for place, content in tiles:
            self.offsets[place], self.lengths[place] = self._file.tell(), len(content)
            self._file.write(content)


@contextlib.contextmanager
def adding(path: Path, compress: Compress) -> Iterator[Tiles]:
    with tifffile.TiffFile(path) as tiff, path.open("ab") as file:
        yield (tiles := Tiles(tiff.pages.first, file, compress))
    with tifffile.TiffFile(path, mode="r+") as tiff:
        page = tiff.pages.first
        kind, dtype = "Tile" if page.is_tiled else "Strip", "Q" if tiff.is_bigtiff else "I"
        for name, numbers in ("Offsets", tiles.offsets), ("ByteCounts", tiles.lengths):
            page.tags[kind + name].overwrite(numbers.ravel().tolist(), dtype=dtype)
