"""Basins and distances in chunks are those in memory."""

import itertools
import math

import dask.array as da
import numpy as np
import pytest
from chunked.test_chunked_properties import draw_image, draw_shape, lazy, maybe_lazy
from distributed import Client
from hypothesis import given, settings
from inputs import DTYPES, dice
from numpy.testing import assert_array_equal
from ops.test_basins import draw_labels, draw_objects, draw_spacing
from ops.test_levels import draw_surface
from ops.test_ways import draw_cost

import floodplane as fp

pytestmark = pytest.mark.filterwarnings("ignore:axis . has length 1", "ignore:the seeds? at")
examples = settings(max_examples=30)


def assert_computes_to(result, chunked, expected):
    assert (result.chunks, result.dtype) == (chunked.chunks, expected.dtype)
    assert_array_equal(result.compute(scheduler="sync"), expected)


def draw_narrow_pieces(dice):
    """A grid, its options, chunks, and a mask whose pieces are no wider than those."""
    shape = dice.pick([(60,), (25, 31), (25, 31), (9, 8, 11)])
    grid, options = dice.grid(shape)
    chunks = tuple(int(dice.rng.integers(length // 4 + 1, length + 1)) for length in shape)
    mask = draw_objects(dice, shape)
    for axis in grid.axes:
        np.moveaxis(mask, axis, 0)[dice.rng.integers(chunks[axis]) :: chunks[axis]] = False
        if axis in grid.wrap:
            np.moveaxis(mask, axis, 0)[-(chunks[axis] // 2) - 1] = False
            np.moveaxis(mask, axis, 0)[chunks[axis] // 2] = False
    return grid, options, chunks, mask


def in_slices(dice, array, grid):
    return lazy(dice, array).rechunk(dict.fromkeys(grid.axes, -1))


@examples
@given(dice)
def test_extrema(dice):
    shape = draw_shape(dice)
    _, options = dice.grid(shape)
    surface = draw_image(dice, draw_surface(dice, shape, dice.pick(DTYPES)))
    where, kind = dice.pick([None, dice.mask(shape, 0.6)]), dice.pick(["max", "min"])
    options["height"] = dice.pick([0, 0, 1, 2.5, 200, math.inf])
    expected = fp.extrema(surface, kind, where=where, **options)
    chunked = lazy(dice, surface)
    result = fp.extrema(chunked, kind, where=maybe_lazy(dice, where), **options)
    assert_computes_to(result, chunked, expected)


@examples
@given(dice)
def test_split(dice):
    grid, options, chunks, mask = draw_narrow_pieces(dice)
    image = draw_image(
        dice, (mask * dice.pick([1, dice.pattern(grid.shape, 3) + 1])).astype(dice.pick(DTYPES))
    )
    options |= {"height": dice.pick([0, 1]), "spacing": draw_spacing(dice, grid.shape)[0]}
    chunked = da.from_array(image, chunks)
    assert_computes_to(fp.split(chunked, **options), chunked, fp.split(image, **options))


@examples
@given(dice)
def test_watershed(dice):
    grid, options, chunks, where = draw_narrow_pieces(dice)
    surface = draw_image(dice, draw_surface(dice, grid.shape, dice.pick(DTYPES)))
    seeds, chunked = draw_labels(dice, grid)[0], da.from_array(surface, chunks)
    if dice.chance(0.3):
        where, chunked = None, in_slices(dice, surface, grid)
    given = lazy(dice, seeds) if seeds.shape == grid.shape and dice.chance(0.6) else seeds
    options["kind"] = dice.pick(["min", "max"])
    if where is None and dice.chance(0.5):
        border = fp.Border(dice.some(range(len(grid.shape))))
        given, seeds = [given, border], [seeds, border]
    result = fp.watershed(chunked, given, where=maybe_lazy(dice, where), **options)
    assert_computes_to(result, chunked, fp.watershed(surface, seeds, where=where, **options))


@examples
@given(dice)
def test_distance_nearest_and_path(dice):
    shape = draw_shape(dice)
    grid, options = dice.grid(shape)
    image, cost = draw_image(dice, dice.pattern(shape, 2)), draw_cost(dice, shape)[0]
    chunked, seeds = in_slices(dice, image, grid), dice.border(grid)[0]
    costs = cost if cost is None or dice.chance(0.5) else lazy(dice, cost)
    result = fp.distance(chunked, maybe_lazy(dice, seeds), high=0, cost=costs, **options)
    assert_computes_to(result, chunked, fp.distance(image, seeds, high=0, cost=cost, **options))
    seeds = draw_labels(dice, grid)[0]
    result = fp.nearest(chunked, seeds, cost=costs, **options)
    assert_computes_to(result, chunked, fp.nearest(image, seeds, cost=cost, **options))
    ends = dice.rng.integers(shape), dice.rng.integers(shape)
    expected = fp.path(image, *ends, cost=cost, **options)
    assert_array_equal(fp.path(chunked, *ends, cost=costs, **options), expected)


def test_what_chunks_cannot_give_is_refused():
    image = da.ones((30, 30), chunks=10)
    with pytest.raises(TypeError, match="watershed needs whole slices"):
        fp.watershed(image, (0, 0))
    with pytest.raises(TypeError, match="distance needs whole slices"):
        fp.distance(image, (0, 0))
    with pytest.raises(TypeError, match="nearest needs whole slices"):
        fp.nearest(image, (0, 0))
    with pytest.raises(TypeError, match="path needs whole slices"):
        fp.path(image, (0, 0), (1, 1))
    for result in (fp.split(image), fp.watershed(image, (0, 0), where=image > 0)):
        with pytest.raises(ValueError, match="as wide as the pieces"):
            result.compute()


@pytest.mark.parametrize("wrap", [(), (0, 1)])
def test_pieces_of_every_width_up_to_a_chunk(wrap):
    mask = np.zeros((200, 330), bool)
    for width in range(3, 64, 6):
        mask[3 * width : 3 * width + 9, 127 : 127 + width] = True
    mask = np.roll(mask, (30, 180), (0, 1))
    chunked = da.from_array(mask, 64)
    assert_computes_to(fp.split(chunked, wrap=wrap), chunked, fp.split(mask, wrap=wrap))


def test_a_tie_across_the_wrap_goes_to_the_first_peak_in_the_array():
    rows, columns = np.ogrid[-10:10, -30:30]
    discs = (np.hypot(rows, columns - 4) < 5) | (np.hypot(rows, columns + 4) < 5)
    discs = np.roll(discs, 30, 1)
    chunked, expected = da.from_array(discs, 20), fp.split(discs, wrap=1)
    assert expected[10, [1, 0, -1]].tolist() == [1, 1, 2]
    assert_computes_to(fp.split(chunked, wrap=1), chunked, expected)


@pytest.mark.parametrize("function", [fp.split, fp.extrema])
def test_a_chunk_that_changes_between_the_passes_is_refused(function):
    reads = itertools.count()

    def dots(zeros):
        return np.arange(zeros.size) % 2 * (np.arange(zeros.size) < 4 * next(reads))

    changing = da.zeros(40, dtype=int, chunks=20).map_blocks(dots, meta=np.empty(0, int))
    with pytest.raises(ValueError, match="read for the second time"):
        function(changing).compute(scheduler="sync")


def test_on_a_cluster(cluster):
    rows, columns = np.indices((60, 80))
    mask = (rows % 13 > 0) & (columns % 17 > 0) & ((rows * columns) % 41 > 0)
    with Client(cluster):
        assert_array_equal(fp.split(da.from_array(mask, 20)).compute(), fp.split(mask))
