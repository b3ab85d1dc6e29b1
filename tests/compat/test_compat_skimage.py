import math
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from inputs import BUILDS, DTYPES, LAYOUTS, dice, engine, laid_out
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage import measure, morphology
from skimage import segmentation as theirs

from floodplane.compat import skimage as ours

pytestmark = pytest.mark.filterwarnings("error")

THEIR_DTYPES = [dtype for dtype in DTYPES if dtype != "f2"]
THEIR_LAYOUTS = [layout for layout in LAYOUTS if layout != "byteswapped"]


def random_flood(dice):
    shape, dtype = dice.shape(), np.dtype(dice.pick(THEIR_DTYPES))
    ndim = len(shape)
    palette = dice.palette(dtype, 5)
    is_tame = dice.chance(0.6)
    if is_tame:
        palette = dice.rng.uniform(0 if dtype.kind in "ub" else -6, 6, 5).astype(dtype)
    image = laid_out(palette[dice.pattern(shape, 5)], dice.pick(THEIR_LAYOUTS))
    seed = tuple(int(dice.rng.integers(-length, length)) for length in shape)
    options = {}
    if dice.chance(0.6) and not math.isnan(image[seed]):
        options["tolerance"] = dice.pick([0, 1, 2, -3, 300] + is_tame * [0.5, 2.5, 3.0, math.inf])
    if dice.chance(0.3):
        options["connectivity"] = dice.pick([0, 1, 2, 3, 8])
    if dice.chance(0.4):
        sizes = [dice.pick([1, 3, 3, 5, 7][: 7 - ndim]) for _ in shape]
        options["footprint"] = dice.rng.random(sizes) < dice.pick([0.3, 0.6, 1])
        options["footprint"][tuple(size // 2 for size in sizes)] = True
    elif dice.chance(0.2):
        options["footprint"] = ndimage.generate_binary_structure(ndim, dice.pick([1, 2, 3]))
    return image, seed[0] if ndim == 1 and dice.chance(0.5) else seed, options


@pytest.mark.parametrize("build", BUILDS)
@settings(max_examples=500)
@given(dice)
def test_floods_agree(build, dice):
    image, seed, options = random_flood(dice)
    value = dice.pick([1, 9, 2.7, True, np.int64(3)])
    expected = theirs.flood_fill(image, seed, value, **options)
    with engine(build):
        region = ours.flood(image, seed, **options)
        assert_array_equal(region, theirs.flood(image, seed, **options), strict=True)
        filled = ours.flood_fill(image, seed, value, **options)
        assert_array_equal(filled, expected, strict=True)
        assert filled.flags.c_contiguous
        if image.flags.writeable:
            assert ours.flood_fill(image, seed, value, in_place=True, **options) is image
            assert_array_equal(image, expected)


@pytest.mark.parametrize("build", BUILDS)
@settings(max_examples=400)
@given(dice)
def test_clear_border_agrees(build, dice):
    shape, dtype = dice.shape(2000)[-3:], np.dtype(dice.pick(DTYPES))
    values = {"f": [0, 1, 1.5, -2, 0.5], "i": [0, 1, -2, 3, 4]}.get(dtype.kind, [0, 1, 2, 3, 4])
    pattern = dice.pattern(shape, dice.pick([2, 3, 5]))
    if dice.chance(0.1):
        pattern = np.pad(pattern, 1, constant_values=1)
    labels = laid_out(np.array(values, dtype)[pattern], dice.pick(LAYOUTS))
    options = {"bgval": dice.pick([0, 0, 1, 7])}
    if dice.chance(0.3):
        options["mask"] = dice.mask(labels.shape, 0.98)
    elif dice.chance(0.5):
        options["buffer_size"] = dice.pick([n for n in (0, 1, 2, 70) if n < min(shape)])
    expected = theirs.clear_border(labels, **options)
    with engine(build):
        assert_array_equal(ours.clear_border(labels, **options), expected, strict=True)
        for out in (np.full(labels.shape, 5.0), laid_out(np.ones_like(labels), "F"), labels):
            if out.flags.writeable:
                assert ours.clear_border(labels, out=out, **options) is out
                assert_array_equal(out.astype(expected.dtype), expected)


GRID = np.zeros((3, 4), np.uint8)


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.flood(np.zeros((0, 3)), (0, 0)),
        lambda m: m.flood_fill(np.zeros((2, 0), int), (5, 5), 1),
        lambda m: m.flood_fill(GRID, (0, 0), np.arange(12)),
        lambda m: m.flood_fill(np.ma.masked_equal([1, 1, 2, 1], 2), 0, 5),
        lambda m: m.flood(np.array([np.nan, np.nan]), 0),
        lambda m: m.flood(np.array([0, np.inf]), 0, tolerance=np.inf),
        lambda m: m.flood(GRID, (np.uint8(1), np.int64(-1))),
        lambda m: m.clear_border(np.zeros((0, 3)), mask=np.zeros((0, 3), bool)),
        lambda m: m.clear_border(np.ones((1, 5), bool)),
    ],
)
def test_unusual_calls_agree(call):
    assert type(call(ours)) is type(call(theirs))
    assert_array_equal(call(ours), call(theirs), strict=True)


@pytest.mark.parametrize("module", [theirs, ours])
@pytest.mark.parametrize(
    ("error", "call"),
    [
        (IndexError, lambda m: m.flood(GRID, (3, 0))),
        (IndexError, lambda m: m.flood(GRID, (0, 0, 0))),
        (IndexError, lambda m: m.flood(GRID, (0.0, 1))),
        (TypeError, lambda m: m.flood(GRID, (0,))),
        (TypeError, lambda m: m.flood(GRID.astype(complex), (0, 0))),
        (TypeError, lambda m: m.flood(GRID, (0, 0), tolerance="1")),
        (ValueError, lambda m: m.flood(GRID, (0, 0), footprint=np.ones((3, 2)))),
        (ValueError, lambda m: m.flood(GRID, (0, 0), footprint=np.ones(3))),
        (ValueError, lambda m: m.flood(GRID, (0, 0), footprint=np.zeros((3, 3)))),
        (OverflowError, lambda m: m.flood_fill(GRID, (0, 0), 300)),
        (TypeError, lambda m: m.flood_fill([[0]], (0, 0), 1, in_place=True)),
        (ValueError, lambda m: m.flood_fill(laid_out(GRID, "readonly"), (0, 0), 1, in_place=True)),
        (ValueError, lambda m: m.clear_border(GRID, 3)),
        (TypeError, lambda m: m.clear_border(GRID, 1.0)),
        (TypeError, lambda m: m.clear_border(GRID, mask=GRID)),
        (OverflowError, lambda m: m.clear_border(GRID, bgval=-1)),
    ],
)
def test_bad_input_raises_the_same(module, error, call):
    with pytest.raises(error):
        call(module)


def test_tolerances_do_not_overflow():
    assert ours.flood(np.uint8([5, 3, 15]), 0, tolerance=np.uint8(10)).all()
    assert ours.flood(np.int64([2**60 + 1, 2**60 + 2]), 0, tolerance=1.0).all()


def test_a_footprint_without_its_center_keeps_every_step():
    assert ours.flood([0, 0, 0], 1, footprint=[1, 0, 1]).all()


def test_nan_is_within_no_tolerance():
    assert ours.flood([np.nan, 1, 2], 0, tolerance=1).tolist() == [True, False, False]
    with pytest.raises(ValueError, match="NaN"):
        ours.flood([1, 2], 0, tolerance=np.nan)


@pytest.mark.parametrize(
    "options", [{"buffer_size": -1}, {"mask": np.ones((4, 3), bool)}, {"out": np.ones((4, 3))}]
)
def test_clear_border_names_the_bad_argument(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ours.clear_border(GRID, **options)


@settings(max_examples=200)
@given(dice)
def test_label(dice):
    shape = dice.shape()[-3:]
    image = dice.pattern(shape, 4) * dice.pick([1, 1, 0.6])
    image = laid_out(image.astype(dice.pick(["?", "?", "u1", "i2", "f4"])), dice.pick(LAYOUTS))
    background = dice.pick([None, None, 0, 1, 2, -1])
    arguments = image, background, True, dice.pick([None, *range(1, len(shape) + 1)])
    expected, count = measure.label(image.astype(image.dtype.name, "C"), *arguments[1:])
    with engine(dice.pick(BUILDS)):
        labels, found = ours.label(*arguments)
    assert (found, labels.flags.c_contiguous) == (count, True)
    assert_array_equal(labels, expected, strict=True)


@pytest.mark.parametrize("name", ["remove_small_objects", "remove_small_holes"])
@settings(max_examples=150)
@given(dice=dice)
def test_removing_what_is_small(name, dice):
    image = dice.pattern(dice.shape(), dice.pick([2, 30])).astype(dice.pick(["?", "?", "u1", "i8"]))
    size, connectivity = dice.pick([0, 1, 2.5, 7, -1]), dice.pick([0, 1, 2, 5])
    sizes = dice.pick([{}, {"max_size": size}, {"max_size": size}])
    old = [] if sizes else dice.pick([[], [size]])
    layout, out_dtype = dice.pick(THEIR_LAYOUTS), dice.pick([None, None, "?"])
    results = []
    for module in (morphology, ours):
        out = out_dtype and np.ones(image.shape, out_dtype)
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            # scikit-image 0.26 also removes pieces of just the old limit's size, against its docs.
            limit = old if module is ours else [max(math.ceil(n) - 1, 0) for n in old]
            result = getattr(module, name)(
                laid_out(image, layout), *limit, connectivity=connectivity, out=out, **sizes
            )
        assert out is None or result is out
        results.append((result, {warning.category for warning in said}))
    assert_array_equal(results[1][0], results[0][0], strict=True)
    assert results[1][1] == results[0][1]


@pytest.mark.parametrize(
    ("error", "name", "image", "options"),
    [
        (ValueError, "label", [1, 0], {"connectivity": 2}),
        (TypeError, "remove_small_objects", [1.0], {}),
        (ValueError, "remove_small_objects", [-1, 2], {}),
        (TypeError, "remove_small_holes", [True], {"out": np.ones(1, int)}),
    ],
)
def test_the_functions_on_pieces_refuse_the_same(error, name, image, options):
    for module in (morphology, ours):
        with pytest.raises(error):
            getattr(module, name)(np.array(image), **options)
