"""Arrays as readers give them: labels as floats, and masks in another order than the image."""

import numpy as np
import pytest
from hypothesis import given, settings
from inputs import BUILDS, LAYOUTS, dice, engine, laid_out
from numpy.testing import assert_array_equal
from reference import pieces as reference

import floodplane as fp

pytestmark = pytest.mark.filterwarnings("ignore:axis . has length 1")

# Pairs that would become one if they were narrowed too far, and some that no integer holds.
FLOATS = [
    [1, 2, 3],
    [1, 65535, 65537],
    [-1, 65535, -0.0],
    [2**31, -(2**31), 1],
    [2**32 + 1, 1, 2**52],
    [np.nan, 1, 2],
    [np.inf, -np.inf, 1],
]


@settings(max_examples=200)
@given(dice)
def test_labels_that_are_floats(dice):
    shape, dtype = dice.shape(), dice.pick(["f2", "f4", "f8", "f8"])
    grid, options = dice.grid(shape)
    background = dice.pick([0, 0, 1, -9984, 0.5, np.nan])
    with np.errstate(over="ignore"):
        image = np.array([background, *dice.pick(FLOATS)]).astype(dtype)[dice.pattern(shape, 4)]
    masked = dice.rng.random(shape) < dice.pick([0, 0, 0.03])
    labels = reference.label(grid, image, background, masked)
    cleaned = reference.remove_small(grid, image, 2, background, masked)
    for build in BUILDS:
        given = laid_out(image, dice.pick(LAYOUTS))
        given = np.ma.MaskedArray(given, masked) if masked.any() else given
        with engine(build):
            assert_array_equal(fp.label(given, background=background, **options), labels)
            found = fp.remove_small(given, 2, background=background, **options)
        assert_array_equal(np.asarray(found), cleaned)


def test_one_fraction_among_whole_floats_is_found_anywhere():
    for x in range(1, 130):
        image = np.zeros((2, 130))
        image[0, 0], image[1, x] = 1, 2 + 2**-40
        with pytest.raises(ValueError, match="measurements, not classes"):
            fp.label(image)


def test_contacts_have_the_dtype_of_the_floats():
    table = fp.contacts(np.float32([[-3, 70000, 70000, np.nan, 2]]))
    assert_array_equal(table["a"], np.float32([-3]), strict=True)
    assert_array_equal(table["b"], np.float32([70000]), strict=True)


@settings(max_examples=100)
@given(dice)
def test_walls_in_another_order(dice):
    shape = [dice.pick([16, 40, 64, 65, 130]) for _ in range(2)]
    for _ in range(dice.pick([0, 1, 2])):
        shape.insert(dice.rng.integers(len(shape) + 1), dice.pick([2, 3, 17]))
    image = dice.rng.integers(0, 9, shape, np.uint8)
    where = dice.rng.random(shape) < 0.7
    order = dice.rng.permutation(len(shape))
    stored = where.transpose(order).copy().transpose(np.argsort(order))
    if dice.chance(0.3):
        stored = np.flip(np.flip(stored).copy("K"))
    everywhere = np.ones(shape, bool)
    for build in BUILDS:
        with engine(build):
            found = fp.flood(image, everywhere, low=1, where=stored, workers=dice.pick([1, 3]))
        assert_array_equal(found, (image >= 1) & where)
