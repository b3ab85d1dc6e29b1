"""Chunks in gzip, which floodplane deflates and inflates itself, against HDF5's own filters."""

import zlib

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from inputs import LAYOUTS, dice, laid_out
from numpy.testing import assert_array_equal

import floodplane as fp
from floodplane._io.formats.hdf5 import chunks

CELLS = np.arange(64 * 128, dtype="i2").reshape(64, 128)


@settings(max_examples=60)
@given(dice)
def test_hdf5_reads_and_writes_the_same(tmp_path, monkeypatch, dice):
    monkeypatch.setattr(chunks, "SMALLEST_CHUNK", 1)
    monkeypatch.setattr(chunks, "TASK_BYTES", dice.pick([1, 500, 1 << 20]))
    shape = dice.rng.integers(1, 12, dice.pick([1, 2, 3]))
    dtype = np.dtype(dice.pick(["?", "u1", "i2", ">i2", "f2", "f4", ">f8", "u8"]))
    cells = dice.rng.integers(0, 1000, shape).astype(dtype)
    sides = tuple(dice.rng.integers(1, shape + 1).tolist())
    options = {"shuffle": dice.chance(0.5), "fletcher32": dice.chance(0.1), "fillvalue": 1}
    # Each number of unlimited axes has its own kind of index.
    options["maxshape"] = tuple(dice.pick([side, side + 9, None]) for side in shape.tolist())
    with h5py.File(tmp_path / "a.h5", "w", libver=dice.pick(["earliest", "latest"])) as file:
        for name in ("ours", "theirs"):
            file.create_dataset(name, shape, dtype, chunks=sides, compression="gzip", **options)
        chunks.write_cells(file["ours"], laid_out(cells, dice.pick(LAYOUTS)))
        # Some chunks may be missing.
        some = tuple(slice(dice.pick([None, side // 2])) for side in shape.tolist())
        file["theirs"][some] = cells[some]
    with h5py.File(tmp_path / "a.h5") as file:
        assert_array_equal(file["ours"][...], cells, strict=True)
        assert_array_equal(chunks.read_cells(file["theirs"]), file["theirs"][...], strict=True)


def write_second_chunk(path, content, filter_mask=0):
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("a", data=CELLS, chunks=(32, 128), compression="gzip")
        dataset.id.write_direct_chunk((32, 0), content, filter_mask)


def test_a_chunk_that_skipped_its_filter(tmp_path):
    write_second_chunk(tmp_path / "a.h5", CELLS[32:].tobytes(), filter_mask=1)
    assert_array_equal(fp.open(tmp_path / "a.h5").values, CELLS)


@pytest.mark.parametrize("ending", [b"", b"\0\0\0\0"])
def test_a_chunk_without_its_checksum_is_refused(tmp_path, ending):
    write_second_chunk(tmp_path / "a.h5", zlib.compress(CELLS[32:].tobytes())[:-4] + ending)
    with pytest.raises(ValueError, match="damaged"):
        fp.open(tmp_path / "a.h5")


def test_numbers_that_fill_only_some_of_their_bits(tmp_path):
    kind = h5py.h5t.STD_I16LE.copy()
    kind.set_precision(14)
    kind.set_offset(2)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        options = {"chunks": CELLS.shape, "compression": "gzip"}
        file.create_dataset("a", CELLS.shape, h5py.Datatype(kind), **options)[...] = CELLS
    assert_array_equal(fp.open(tmp_path / "a.h5").values, CELLS)


def test_an_edit_of_a_dataset_that_grows_along_its_last_axis(tmp_path):
    mask = np.pad(np.pad(np.zeros((150, 250), "u1"), 1, constant_values=1), 1)
    with h5py.File(tmp_path / "a.h5", "w", libver="latest") as file:
        options = {"chunks": (64, 64), "compression": "gzip", "maxshape": (len(mask), None)}
        file.create_dataset("a", data=mask, **options)
    fp.fill_holes(fp.open(tmp_path / "a.h5")).save(tmp_path / "b.h5")
    with h5py.File(tmp_path / "b.h5") as file:
        assert_array_equal(file["a"][...], fp.fill_holes(mask))
