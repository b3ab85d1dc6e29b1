"""What the shortcuts remember of one call must not change the next."""

import numpy as np
import pytest
import reference
import reference.pieces
from hypothesis import given, settings
from inputs import BUILDS, DTYPES, LAYOUTS, STAGES, dice, engine, laid_out

import floodplane as fp


@pytest.mark.filterwarnings("ignore:axis . has length 1")
@settings(max_examples=200)
@given(dice)
def test_holes_in_a_plain_mask(dice):
    shape, dtype = dice.shape(), dice.pick(DTYPES)
    grid, options = dice.grid(shape)
    background, value = dice.pick([(0, 1), (1, 0)] + [(0, 100), (7, 3)] * (dtype != "?"))
    image = np.array([background, value], dtype)[dice.pattern(shape, 2)]
    image.flat[dice.rng.integers(image.size)] = value
    no_mask = np.zeros(shape, bool)
    expected = reference.fill_holes(grid, image, background, value, None, grid.edge(), no_mask)
    options["background"] = background
    for build in BUILDS:
        for stages in STAGES:
            given = laid_out(image, dice.pick(["C", "C", "F", *LAYOUTS]))
            out = given if given.flags.writeable and dice.chance(0.3) else None
            with engine(build, stages):
                np.testing.assert_array_equal(fp.fill_holes(given, out=out, **options), expected)


@pytest.mark.filterwarnings("ignore:axis . has length 1")
@settings(max_examples=200)
@given(dice)
def test_labels_of_plain_integers(dice):
    shape, dtype = dice.shape(), dice.pick([each for each in DTYPES if each[0] != "f"])
    grid, options = dice.grid(shape)
    image = np.array([0, 1, 7, 100], dtype)[dice.pattern(shape, dice.pick([2, 4]))]
    if dice.chance(0.1):
        image[...] = image.flat[0]
    background = dice.pick([0, 0, 1])
    expected = reference.pieces.label(grid, image, background, np.zeros(shape, bool))
    for build in BUILDS:
        for stages in ("as shipped", "64-bit labels"):
            with engine(build, stages):
                found = fp.label(image, background=background, **options)
            np.testing.assert_array_equal(found, expected, strict=True)


def test_any_byte_but_zero_is_the_same_true():
    mask = np.uint8([[1, 255, 0, 2]]).view(bool)
    assert fp.label(mask).tolist() == [[1, 1, 0, 2]]


@pytest.mark.parametrize("width", [5, 64, 100])
@pytest.mark.parametrize("options", [{}, {"axes": (1, 2)}, {"wrap": (0,)}])
@pytest.mark.parametrize("background", [0, 7])
def test_a_blank_image_stays_blank(background, options, width):
    image = np.full((3, 4, width), background, np.int16)
    for out in (None, image):
        assert (fp.fill_holes(image, background=background, out=out, **options) == background).all()


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "u8"])
@pytest.mark.parametrize("width", [5, 64, 100])
def test_a_third_value_is_found_anywhere(dtype, width):
    for x in range(width):
        image = np.zeros((3, width), dtype)
        image[0, 0], image[2, x] = 1, 2
        with pytest.raises(ValueError, match="several values"):
            fp.fill_holes(image, out=image)
        assert image.sum() == 3


def test_options_that_are_equal_are_not_the_same():
    image = np.ones((4, 4))
    assert not np.signbit(fp.fill(image, (0, 0), 0.0)).any()
    assert np.signbit(fp.fill(image, (0, 0), -0.0)).all()
    for right, wrong in (
        ({"connectivity": 1}, {"connectivity": True}),
        ({"axes": (0,)}, {"axes": (0.0,)}),
    ):
        fp.flood(image, (0, 0), **right)
        with pytest.raises((TypeError, ValueError)):
            fp.flood(image, (0, 0), **wrong)


def test_an_option_that_has_changed_is_read_again():
    image, high = np.arange(5)[None], np.array(1)
    assert fp.flood(image, (0, 0), high=high).sum() == 2
    high += 2
    assert fp.flood(image, (0, 0), high=high).sum() == 4


def test_an_array_that_has_become_read_only_is_refused():
    image = np.zeros((4, 4), np.uint8)
    fp.fill(image, (0, 0), 1, out=image)
    image.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        fp.fill(image, (0, 0), 2, out=image)
