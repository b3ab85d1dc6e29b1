"""The operations on pieces give in random chunks what they give in memory."""

import dask
import dask.array as da
import numpy as np
import pytest
from chunked.test_chunked_properties import check, draw_image, draw_shape, lazy
from distributed import Client
from hypothesis import given, settings
from inputs import DTYPES, dice
from numpy.testing import assert_array_equal

import floodplane as fp


def draw(dice, with_only=False):
    shape, palette = draw_shape(dice), dice.palette(dice.pick(DTYPES), 4)
    image = draw_image(dice, palette[dice.pattern(shape, dice.pick([2, 4]))])
    options = dice.grid(shape)[1] | dice.kinds(palette, with_only)
    return image, options | {"background": palette[dice.pick([0, 0, 0, 1])]}


def check_labels_and_table(image, chunked, **options):
    labels, expected = fp.label(chunked, **options), fp.label(image, **options)
    assert (labels.chunks, labels.dtype) == (chunked.chunks, expected.dtype)
    labels = labels.compute()
    ours = np.zeros(expected.max(initial=0) + 1, expected.dtype)
    ours[expected] = labels
    assert_array_equal(ours[expected], labels, strict=True)
    assert_array_equal([0, *np.sort(ours[1:])], np.arange(len(ours)))
    assert not ours[0]

    options["intensity"] = np.arange(image.size).reshape(image.shape) % 7
    by_value = (fp.measure(each, by="value", **options) for each in (chunked, image))
    np.testing.assert_equal(*by_value)
    table, whole = fp.measure(chunked, **options), fp.measure(image, **options)
    assert list(table) == list(whole)
    assert_array_equal(table.pop("label"), whole["label"])
    for name, column in table.items():
        assert_array_equal(column[ours[1:] - 1], whole[name], name, strict=True)
    return labels


@settings(max_examples=120)
@given(dice)
def test_label_and_measure(dice):
    image, options = draw(dice)
    if dice.chance(0.25):
        options["background"] = None
    with dask.config.set(scheduler="sync"):
        check_labels_and_table(image, lazy(dice, image), **options)


@pytest.mark.parametrize("function", [fp.remove_small, fp.keep_largest])
@settings(max_examples=100)
@given(dice=dice)
def test_by_size(function, dice):
    image, options = draw(dice, with_only=True)
    check(dice, function, image, dice.pick([0, 1, 1, 2, 3, 8, 70]), **options)


NOISE = np.random.default_rng(0).integers(0, 3, (6, 40, 50), np.uint8)


def test_labels_are_the_same_in_every_run_and_layout(cluster):
    expected = fp.label(da.from_array(NOISE, (2, 9, 20))).compute(scheduler="sync")
    chunked = da.from_array(NOISE, (2, 9, 20)).map_blocks(np.asfortranarray)
    with Client(cluster):
        assert_array_equal(check_labels_and_table(NOISE, chunked), expected)
        assert_array_equal(fp.keep_largest(chunked, 2).compute(), fp.keep_largest(NOISE, 2))


@pytest.mark.parametrize(
    ("function", "options"),
    [(fp.sieve, {"max_size": 3}), (fp.fill_label_holes, {"islands": "cover"})],
)
def test_some_need_whole_slices(function, options):
    slices = function(da.from_array(NOISE, (2, -1, -1)), axes=(1, 2), **options)
    assert_array_equal(slices.compute(), function(NOISE, axes=(1, 2), **options))
    with pytest.raises(TypeError, match="needs whole slices"):
        function(da.from_array(NOISE, 20), **options)


def test_no_cells():
    empty = np.zeros((0, 4), np.uint8)
    check_labels_and_table(empty, da.from_array(empty))


def test_labels_are_wide_from_two_to_the_31_cells():
    shapes = (2**31 - 1,), (2**16, 2**15)
    dtypes = [fp.label(da.zeros(shape, dtype=bool)).dtype for shape in shapes]
    assert dtypes == [np.int32, np.int64]


def test_out_is_refused():
    with pytest.raises(TypeError, match="out cannot be used with a Dask array"):
        fp.label(da.from_array(NOISE), out=np.empty(NOISE.shape, int))
