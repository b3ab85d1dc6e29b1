import fill_voids as theirs
import numpy as np
import pytest
from hypothesis import given, settings
from inputs import BUILDS, DTYPES, LAYOUTS, dice, engine, laid_out
from numpy.testing import assert_array_equal
from scipy import ndimage

from floodplane.compat import fill_voids as ours

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("build", BUILDS)
@settings(max_examples=400)
@given(dice)
def test_agrees(build, dice):
    shape = dice.shape(3000)[-3:]
    palette = dice.palette(dice.pick([dtype for dtype in DTYPES if dtype != "f2"]), 4)
    palette[0] = 0
    values = palette[dice.pattern(shape, 4)]
    expected, count = theirs.fill(values, return_fill_count=True)
    if len(shape) == 3:  # where fill_voids may fill too much
        exact = ndimage.binary_fill_holes(values).astype(values.dtype)
        count -= np.count_nonzero(expected) - np.count_nonzero(exact)
        expected = exact
    labels = laid_out(values, dice.pick(LAYOUTS))
    with engine(build):
        filled = ours.fill(labels)
        assert_array_equal(labels, values)
        assert filled.dtype == labels.dtype
        assert_array_equal(filled, expected)
        filled, our_count = ours.fill(labels, True, True)
    assert (type(our_count), our_count) == (int, count)
    assert_array_equal(filled, expected)
    assert_array_equal(labels, expected if labels.flags.writeable else values)


@pytest.mark.parametrize("shape", [(0,), (2, 0), (3, 3, 1), (3, 3, 3), (3, 3, 3, 1, 1)])
def test_unusual_shapes_agree(shape):
    labels = np.full(shape, 5, np.int16)
    labels.flat[labels.size // 2 : labels.size // 2 + 1] = 0
    filled, count = ours.fill(labels, return_fill_count=True)
    expected, their_count = theirs.fill(labels, return_fill_count=True)
    assert_array_equal(filled, expected, strict=True)
    assert count == their_count


@pytest.mark.parametrize("module", [theirs, ours])
def test_bad_input_raises_the_same(module):
    for shape in [(), (2, 2, 2, 2), (1, 2, 2, 2)]:
        with pytest.raises(module.DimensionError):
            module.fill(np.zeros(shape))
    with pytest.raises(TypeError):
        module.fill(np.zeros((2, 2), complex))
