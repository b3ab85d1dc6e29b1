"""`flood_region` against `flood`'s reference, in memory and from arrays that are read in parts."""

import math

import dask.array as da
import h5py
import numpy as np
import pytest
import reference
import zarr
from hypothesis import given, settings
from inputs import BUILDS, DTYPES, LAYOUTS, STAGES, dice, draw_rule, engine, laid_out, spiral

import floodplane as fp


class Stored:
    """An array that is read in parts, and notes which."""

    def __init__(self, array, chunks):
        self.array, self.chunks, self.attrs, self.reads = array, chunks, {}, []
        self.shape, self.dtype = array.shape, array.dtype

    def __getitem__(self, box):
        self.reads.append(box)
        return self.array[box]


def check(region, expected):
    assert region.cells == expected.sum()
    spans = [(int(i.min()), int(i.max()) + 1) if i.size else (0, 0) for i in expected.nonzero()]
    assert region.slices == tuple(slice(*span) for span in spans)
    np.testing.assert_array_equal(region.mask, expected[region.slices], strict=True)


def draw_call(dice):
    shape, dtype = dice.shape(), dice.pick(DTYPES)
    grid, options = dice.grid(shape)
    channels = dice.pick([None, None, 3])
    pixels = dice.palette(dtype, 4 * (channels or 1)).reshape(4, -1)[dice.pattern(shape, 4)]
    walls = np.zeros(shape, bool)
    if dice.chance(0.3):
        options["where"] = ~(walls := dice.mask(shape, 0.1))
    seeds = dice.rng.integers(0, shape, (dice.pick([0, 1, 1, 1, 5]), len(shape)))
    rule = draw_rule(dice, dtype, channels)
    expected = reference.flood(grid, pixels, list(map(tuple, seeds.tolist())), walls, **rule)
    image = pixels[..., 0]
    if channels:
        options["channel_axis"] = int(dice.rng.integers(len(shape) + 1))
        image = np.moveaxis(pixels, -1, options["channel_axis"])
    seeds = tuple(seeds[0].tolist()) if len(seeds) == 1 else seeds
    return image, seeds, options | rule, expected


def check_limit(image, seeds, options, expected):
    check(fp.flood_region(image, seeds, max_size=int(expected.sum()), **options), expected)
    if expected.any():
        with pytest.raises(ValueError, match=f"more cells than max_size={expected.sum() - 1}"):
            fp.flood_region(image, seeds, max_size=int(expected.sum()) - 1, **options)


@settings(max_examples=200)
@given(dice)
def test_in_memory(dice):
    image, seeds, options, expected = draw_call(dice)
    for build in BUILDS:
        for stages in STAGES:
            with engine(build, stages):
                check_limit(laid_out(image, dice.pick(LAYOUTS)), seeds, options, expected)


@settings(max_examples=150)
@given(dice)
def test_in_chunks(dice):
    image, seeds, options, expected = draw_call(dice)
    chunks = tuple(math.ceil(n / dice.pick([1, 2, 3][: 6 - image.ndim])) for n in image.shape)
    lazy = da.from_array(image, chunks) if dice.chance(0.1) else Stored(image, chunks)
    check_limit(lazy, seeds, options, expected)


def test_masked_cells_are_walls():
    image = np.ma.masked_equal([[1, 1, 0, 1], [1, 0, 1, 1]], 0)
    for each in (image, da.from_array(image, 1, asarray=False)):
        assert fp.flood_region(each, (0, 0), low=0).cells == 3


@pytest.mark.parametrize("seeds", [fp.Border(), np.ones((2, 2), bool)])
def test_seeds_must_be_listed(seeds):
    with pytest.raises(TypeError, match="argwhere"):
        fp.flood_region(np.zeros((2, 2)), seeds)


def test_a_vast_store_is_read_only_where_the_region_is(tmp_path):
    store = zarr.create_array(tmp_path, shape=(20000,) * 3, chunks=(64,) * 3, dtype="u1")
    box = (slice(6390, 6410),) * 3
    store[box] = 1
    watched = Stored(store, store.chunks)
    for image in (store, watched):
        region = fp.flood_region(image, (6400, 6400, 6400))
        assert (region.slices, region.cells) == (box, 8000)
    assert len({tuple(span.start for span in read) for read in watched.reads}) == 8

    watched.reads.clear()
    with pytest.raises(ValueError, match="leaked"):
        fp.flood_region(watched, (0, 0, 0), max_size=10**6)
    assert len(watched.reads) < 30


def test_a_leak_in_memory_is_caught_without_a_pass():
    with pytest.raises(ValueError, match="leaked"):
        fp.flood_region(np.broadcast_to(np.uint8(0), (10**6, 10**6)), (5, 5), max_size=10**5)


def test_a_winding_region_reads_no_chunk_again_and_again():
    image = Stored(spiral(200), (50, 50))
    check(fp.flood_region(image, (0, 0), high=0), image.array == 0)
    assert len(image.reads) == 2 * 16


@pytest.mark.parametrize("chunks", [None, (7, 9)])
def test_hdf5(tmp_path, chunks):
    where = np.ones((30, 30), bool)
    where[0, 20] = False
    with h5py.File(tmp_path / "a.h5", "w") as file:
        image = file.create_dataset("image", data=spiral(30).astype(">i2"), chunks=chunks)
        region = fp.flood_region(image, (0, 0), where=file.create_dataset("where", data=where))
    assert (region.slices, region.cells) == (np.s_[0:1, 0:20], 20)
