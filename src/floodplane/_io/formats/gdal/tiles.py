"""Adding the tiles or strips to an empty Deflate GeoTIFF. ISA-L is much faster than GDAL."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from isal import isal_zlib

from floodplane._io.formats.gdal.layout import opened_as_tiff
from floodplane._types import Array, Box

Deflated = list[tuple[tuple[int, int, int], bytes]]
"""Tiles, each with its plane, row and column."""


class Tiles:
    def __init__(self, page: Any, file: BinaryIO) -> None:
        self._file, self._predictor, self._is_tiled = file, page.predictor, page.is_tiled
        planes, _, height, width, _ = page.shaped
        self.rows, columns = self._sides = page.tile or (page.rowsperstrip, width)
        counts = planes, -(-height // self.rows), -(-width // columns)
        self.offsets, self.lengths = np.zeros((2, *counts), np.int64)

    def deflated(self, box: Box, samples: Array) -> Deflated:
        """The box is whole tiles, and the samples have the bands last."""
        (rows, columns), made = self._sides, []
        first_row, first_column = box[0].start // rows, box[1].start // columns
        for plane, cells in enumerate(np.split(samples, len(self.offsets), axis=-1)):
            for y, x in np.ndindex(-(-len(cells) // rows), -(-cells.shape[1] // columns)):
                tile = cells[y * rows : (y + 1) * rows, x * columns : (x + 1) * columns]
                made.append(((plane, first_row + y, first_column + x), self._deflate(tile)))
        return made

    def _deflate(self, tile: Array) -> bytes:
        if self._is_tiled and tile.shape[:2] != self._sides:
            tile = np.pad(tile, [(0, n) for n in (*np.subtract(self._sides, tile.shape[:2]), 0)])
        tile = np.ascontiguousarray(tile)
        if self._predictor == tifffile.PREDICTOR.HORIZONTAL:
            tile = imagecodecs.delta_encode(tile.view(f"u{tile.itemsize}"), axis=1)
        elif self._predictor == tifffile.PREDICTOR.FLOATINGPOINT:
            tile = imagecodecs.floatpred_encode(tile, axis=1)
        return isal_zlib.compress(tile.data)

    def append(self, tiles: Deflated) -> None:
        for place, content in tiles:
            self.offsets[place], self.lengths[place] = self._file.tell(), len(content)
            self._file.write(content)


@contextlib.contextmanager
def adding(path: Path) -> Iterator[Tiles]:
    with opened_as_tiff(path) as tiff, path.open("ab") as file:
        yield (tiles := Tiles(tiff.pages.first, file))
    with opened_as_tiff(path, "r+b") as tiff:
        page = tiff.pages.first
        kind, dtype = "Tile" if page.is_tiled else "Strip", "Q" if tiff.is_bigtiff else "I"
        for name, numbers in ("Offsets", tiles.offsets), ("ByteCounts", tiles.lengths):
            page.tags[kind + name].overwrite(numbers.ravel().tolist(), dtype=dtype)
