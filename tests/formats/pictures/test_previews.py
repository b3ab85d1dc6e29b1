"""A large region is shrunk for its preview without losing any small part."""

import io

import numpy as np
from hypothesis import given, settings
from inputs import dice
from PIL import Image

from floodplane._io import preview
from floodplane._raster.raster_data import RasterData


@settings(max_examples=40)
@given(dice)
def test_any_cell_of_the_region_colours_its_pixel(monkeypatch, dice):
    monkeypatch.setattr(preview, "_SMALLEST", 1)
    monkeypatch.setattr(preview, "_LARGEST", 8)
    shape = dice.rng.integers(1, 40, 2).tolist()
    region, step = dice.rng.random(shape) < dice.pick([0.01, 0.2]), -(-max(shape) // 8)
    tint = preview.Tint("labels", np.where(region, 7, dice.rng.integers(0, 99, shape)))
    png = preview.draw(RasterData(np.zeros(shape, "f4")), region, tint).png
    pixels = np.asarray(Image.open(io.BytesIO(png)))
    marked = np.zeros(pixels.shape[:2], bool)
    marked[*np.argwhere(region).T // step] = True
    assert np.array_equal(pixels.any(axis=-1), marked)
    assert len(np.unique(pixels[marked], axis=0)) == region.any()
