"""`reconstruction` gives what scikit-image's does."""

import inspect
import math

import numpy as np
import pytest
from hypothesis import given, settings
from inputs import BUILDS, DTYPES, LAYOUTS, dice, engine, laid_out
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage import morphology

from floodplane.compat.skimage import reconstruction


@settings(max_examples=400)
@given(dice)
def test_any_footprint_and_offset(dice):
    shape, dtype, method = dice.shape(), dice.pick(DTYPES), dice.pick(["dilation", "erosion"])
    mask, seed = dice.rng.integers(0, dice.pick([2, 5, 100]), (2, *shape))
    seed[dice.rng.random(shape) < dice.pick([0, 0.97])] = 0 if method == "dilation" else 100
    mask, seed = mask.astype(dtype), seed.astype(dice.pick([dtype, "f8"]))
    seed = (np.minimum if method == "dilation" else np.maximum)(seed, mask)
    footprint = offset = None
    if (form := dice.pick(["default", "usual", "odd", "any"])) == "usual":
        footprint = ndimage.generate_binary_structure(len(shape), dice.pick([1, 2, 3]))
    elif form != "default":
        sides = [dice.pick([1, 3, 5] if form == "odd" else [1, 2, 3, 4]) for _ in shape]
        footprint = dice.rng.random(sides) < dice.pick([0.2, 0.5, 1])
        offset = None if form == "odd" else dice.rng.integers(sides)
    if offset is None or len(shape) == 1:
        expected = morphology.reconstruction(seed, mask, method, footprint, offset)
    else:  # scikit-image 0.26 refuses an offset for more than one axis
        centred = np.pad(footprint, np.c_[sides - offset - 1, offset])
        expected = morphology.reconstruction(seed, mask, method, centred)
    with engine(dice.pick(BUILDS)):
        images = (laid_out(image, dice.pick(LAYOUTS)) for image in (seed, mask))
        assert_array_equal(
            reconstruction(*images, method, footprint, offset), expected, strict=True
        )


@pytest.mark.parametrize("footprint", [None, [0, 0, 1]])
def test_nan_is_a_wall_and_starts_nothing(footprint):
    result = reconstruction([3, math.nan, 0, 1, 0], [4, 5, math.nan, 5, 5], footprint=footprint)
    assert_array_equal(result, [3, 3, math.nan, 1, 1])


@pytest.mark.parametrize(
    "options",
    [
        {"seed": np.full((3, 3), 2)},
        {"method": "erosion"},
        {"method": "closing"},
        {"footprint": np.ones((2, 3))},
        {"offset": np.array([3, 0])},
    ],
)
def test_what_it_refuses(options):
    for function in (reconstruction, morphology.reconstruction):
        with pytest.raises(ValueError, match=r"seed|method|ootprint"):
            function(**{"seed": np.zeros((3, 3)), "mask": np.ones((3, 3))} | options)


def test_the_signature_is_the_same():
    ours, theirs = (
        [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]
        for function in (reconstruction, morphology.reconstruction)
    )
    assert ours == theirs
