"""Levels in chunks are those in memory."""

import os
import signal

import dask.array as da
import numpy as np
import pytest
from chunked.test_chunked_properties import check, draw_image, draw_shape, lazy
from distributed import Client
from hypothesis import given, settings
from inputs import DTYPES, dice, spiral
from numpy.testing import assert_array_equal
from ops.test_levels import draw_surface

import floodplane as fp

pytestmark = pytest.mark.filterwarnings("ignore:axis . has length 1")
examples = settings(max_examples=70)

ROUGH = np.random.default_rng(0).random((60, 60), np.float32)


def draw_case(dice):
    shape = draw_shape(dice)
    grid, options = dice.grid(shape)
    return draw_image(dice, draw_surface(dice, shape, dice.pick(DTYPES))), grid, options


@examples
@given(dice)
def test_fill_depressions(dice):
    surface, grid, options = draw_case(dice)
    border, nodata = dice.border(grid)[0], dice.pick([None, None, 1])
    check(dice, fp.fill_depressions, surface, border=border, nodata=nodata, **options)


@examples
@given(dice)
def test_flood_level(dice):
    surface, grid, options = draw_case(dice)
    seeds = dice.pick([dice.border(grid)[0], np.argwhere(dice.mask(grid.shape, 0.01))])
    where = dice.pick([None, dice.mask(grid.shape, 0.8)])
    check(dice, fp.flood_level, surface, seeds, where=where, **options)


@examples
@given(dice)
def test_reconstruct(dice):
    mask, grid, options = draw_case(dice)
    marker = draw_surface(dice, grid.shape, dice.pick([mask.dtype.char, *DTYPES[-3:], "i2"]))
    unused = dice.rng.random(grid.shape) < dice.pick([0, 0.5, 0.99])
    method, ground = dice.pick(["dilation", "erosion"]), np.asarray(mask)
    with np.errstate(over="ignore"):
        given = marker.astype(mask.dtype) if mask.dtype.kind == "f" else marker
    beyond = given > ground if method == "dilation" else given < ground
    marker = np.ma.MaskedArray(marker, unused | beyond, fill_value=0)
    chunked = lazy(dice, marker)

    def reconstruct(image):
        return fp.reconstruct(dice.pick([marker, chunked]), image, method=method, **options)

    check(dice, reconstruct, mask)


def test_chunks_of_many_strips():
    surface = np.random.default_rng(1).integers(0, 999, (1300, 1200), np.int16)
    result = fp.fill_depressions(da.from_array(surface, (700, 900)), workers=2)
    assert_array_equal(result.compute(), fp.fill_depressions(surface))


def test_the_other_options_need_whole_slices():
    stack = ROUGH.reshape(4, 30, 30)
    for option in ({"drain": True}, {"max_depth": 0.2}, {"max_size": 2}, {"inner_voids": "wall"}):
        result = fp.fill_depressions(da.from_array(stack, (1, 30, 30)), axes=(1, 2), **option)
        assert_array_equal(result.compute(), fp.fill_depressions(stack, axes=(1, 2), **option))
        with pytest.raises(TypeError, match="needs whole slices"):
            fp.fill_depressions(da.from_array(stack, 10), **option)


def test_each_chunk_is_read_twice_however_the_water_winds():
    walls, reads = spiral(99) * 100 + np.random.default_rng(2).random((99, 99)), []

    def read(block):
        reads.append(block.shape)
        return block

    result = fp.flood_level(da.from_array(walls, 9).map_blocks(read, meta=walls[:0]), (0, 0))
    assert_array_equal(result.compute(scheduler="sync"), fp.flood_level(walls, (0, 0)))
    assert len(reads) == 2 * 11 * 11


def test_an_input_that_changes_between_the_passes():
    rng = np.random.default_rng(3)
    shifting = da.from_array(ROUGH, 30).map_blocks(lambda b: b + rng.random(), meta=ROUGH[:0])
    with pytest.raises(ValueError, match="read for the second time"):
        fp.fill_depressions(shifting).compute(scheduler="sync")


@pytest.mark.parametrize("fatal_read", [40, 100 + 40], ids=["first pass", "second pass"])
def test_a_worker_is_killed_midway(cluster, tmp_path, fatal_read):
    reads, killed = tmp_path / "reads", tmp_path / "killed"

    def read(block):
        with reads.open("ab") as log:
            log.write(b".")
        if reads.stat().st_size >= fatal_read:
            try:
                killed.touch(exist_ok=False)
            except FileExistsError:
                return np.asfortranarray(block)  # what is computed again may be laid out otherwise
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return block

    with Client(cluster) as client:
        client.wait_for_workers(2)
        before = set(client.nthreads())
        result = fp.fill_depressions(da.from_array(ROUGH, 6).map_blocks(read, meta=ROUGH[:0]))
        assert_array_equal(result.compute(), fp.fill_depressions(ROUGH))
        assert len(before - set(client.nthreads())) == 1
