"""What only large TIFFs go through: our own deflating, and threads for a folder of slices."""

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from inputs import dice
from numpy.testing import assert_array_equal

import floodplane as fp
from floodplane._io.formats import slices
from floodplane._io.formats.tiff import writing


@settings(max_examples=60)
@given(dice)
def test_tifffile_reads_back_the_cells(tmp_path, monkeypatch, dice):
    monkeypatch.setattr(writing, "QUICK_BYTES", 0)
    monkeypatch.setattr(writing, "_STRIP_BYTES", dice.pick([1, 200, 1 << 18]))
    sides = dice.rng.integers(5, 40, 2).tolist()
    planar = dice.pick([None, "contig", "separate"])
    shape = {None: sides, "contig": [*sides, 3], "separate": [3, *sides]}[planar]
    dtype = dice.pick(["u1", "i2", "u4", "f4", "f8"])
    cells = dice.rng.integers(0, 999, [*dice.pick([[], [2], [2, 5]]), *shape]).astype(dtype)
    options = {
        "photometric": "rgb" if planar else "minisblack",
        "planarconfig": planar,
        "predictor": dice.chance(0.5),
        "tile": dice.pick([None, (16, 32)]),
        "byteorder": dice.pick("<<>"),
    }
    tifffile.imwrite(tmp_path / "a.tif", cells, compression="zlib", **options)
    fp.open(tmp_path / "a.tif").save(tmp_path / "b.tif")
    assert_array_equal(tifffile.imread(tmp_path / "b.tif"), cells, strict=True)


def test_slices_keep_their_order_and_the_first_fault_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "_THREADED_BYTES", 0)
    cells = np.arange(20 * 5 * 6, dtype="u2").reshape(20, 5, 6)
    for z, plane in enumerate(cells):
        tifffile.imwrite(tmp_path / f"{z}.tif", plane)
    assert_array_equal(fp.open(tmp_path).values, cells)
    for z in (7, 8):
        tifffile.imwrite(tmp_path / f"{z}.tif", cells[z].T)
    with pytest.raises(ValueError, match=r"0\.tif and 7\.tif differ in shape"):
        fp.open(tmp_path)
