"""Random arrays in random chunks give what they give in memory."""

import math

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from inputs import DTYPES, LAYOUTS, dice, laid_out, telling_values

import floodplane as fp

pytestmark = pytest.mark.filterwarnings("ignore:axis . has length 1")


def draw_shape(dice):
    ndim = dice.pick([1, 2, 2, 2, 3, 3, 3, 4])
    longest = {1: 200, 2: dice.pick([12, 30, 90]), 3: 11, 4: 6}[ndim]
    return tuple(dice.rng.integers(1, longest + 1, ndim).tolist())


def draw_chunks(dice, shape):
    """Uneven chunks, among them empty ones and those one cell thick."""
    most_cuts = {1: 20, 2: 5, 3: 3}.get(len(shape), 1)
    chunks = []
    for length in shape:
        cuts = np.sort(dice.rng.integers(0, length + 1, dice.rng.integers(most_cuts + 1)))
        sizes = np.diff([0, *cuts, length]).tolist()
        chunks.append(tuple(sizes if dice.chance(0.1) else filter(None, sizes)))
    return tuple(chunks)


def lazy(dice, array):
    if not isinstance(array, np.ma.MaskedArray):
        layout = dice.pick([name for name in LAYOUTS if name != "byteswapped"])
        chunked = da.from_array(array, draw_chunks(dice, array.shape))
        return chunked.map_blocks(laid_out, layout, meta=chunked._meta)
    return da.from_array(array, draw_chunks(dice, array.shape))


def maybe_lazy(dice, option):
    is_mask = isinstance(option, np.ndarray) and option.dtype == bool
    return lazy(dice, option) if is_mask and dice.chance(0.6) else option


def draw_image(dice, values):
    if dice.chance(0.15):
        values = laid_out(values, "byteswapped")
    if dice.chance(0.25):
        with np.errstate(over="ignore"):
            return np.ma.MaskedArray(values, dice.rng.random(values.shape) < 0.02, fill_value=0)
    return values


def check(dice, function, image, *arguments, **options):
    chunked = lazy(dice, image)
    result = function(
        chunked,
        *(maybe_lazy(dice, argument) for argument in arguments),
        **{name: maybe_lazy(dice, option) for name, option in options.items()},
    )
    try:
        expected = function(image, *arguments, **options)
    except ValueError as error:
        with pytest.raises(ValueError, match=str(error)[:25]):
            result.compute(scheduler="sync")
        return
    chunks = list(chunked.chunks)
    if expected.ndim < image.ndim:
        del chunks[options["channel_axis"]]
    assert result.chunks == tuple(chunks)
    assert result.dtype == expected.dtype
    found = result.compute(scheduler="sync")
    np.testing.assert_array_equal(np.asarray(found), np.asarray(expected))
    np.testing.assert_array_equal(np.ma.getmaskarray(found), np.ma.getmaskarray(expected))


@settings(max_examples=200)
@given(dice)
def test_flood_and_fill(dice):
    shape, dtype = draw_shape(dice), dice.pick(DTYPES)
    grid, options = dice.grid(shape)
    channels = dice.pick([None, None, None, 1, 3])
    if dice.chance(0.5):
        palette = dice.palette(dtype, 4 * (channels or 1)).reshape(4, -1)
    else:
        palette = dice.rng.integers(0, 5, (4, channels or 1)).astype(dtype)
    pixels = palette[dice.pattern(shape, dice.pick([2, 4]))]
    if channels:
        options["channel_axis"] = int(dice.rng.integers(-len(shape) - 1, len(shape) + 1))
    image = np.moveaxis(pixels, -1, options["channel_axis"]) if channels else pixels[..., 0]
    if dice.chance(0.3):
        options["where"] = dice.mask(shape, 0.9)
    tolerance = dice.pick([0, 1, 1, 2, 2.5, math.inf])
    bound = dice.pick([value for value in telling_values(dtype) if value == value])
    options |= dice.pick(
        [
            {},
            {"tolerance": tolerance},
            {"tolerance": tolerance},
            {"tolerance": tolerance, "compare": "neighbor"},
            {dice.pick(["low", "high"]): bound},
            {"boundary": palette[1].tolist() if channels else palette[1, 0]},
        ]
    )
    indices = dice.rng.integers(-np.array(shape), shape, (6, len(shape)))
    seeds = dice.pick([tuple(indices[0]), indices, indices[:2], indices[:0], dice.border(grid)[0]])
    image = draw_image(dice, image)
    if dice.chance(0.5):
        check(dice, fp.flood, image, seeds, **options)
    else:
        check(dice, fp.fill, image, seeds, dice.palette(dtype, 1)[0], **options)


@pytest.mark.parametrize("function", [fp.fill_holes, fp.fill_label_holes, fp.clear_border])
@settings(max_examples=120)
@given(dice=dice)
def test_from_the_border(function, dice):
    shape, dtype = draw_shape(dice), dice.pick(DTYPES)
    grid, options = dice.grid(shape)
    palette = dice.palette(dtype, 4)
    pattern = dice.pattern(shape, 2)
    if dice.chance(0.6):  # labels in stripes, so that some holes have one around them
        stripes = np.indices(shape)[dice.rng.integers(len(shape))] // dice.pick([1, 4, 9])
        pattern *= 1 + stripes % 3
    options["border"], _ = dice.border(grid)
    options["background"] = palette[dice.pick([0, 0, 0, 1])]
    if function is fp.clear_border:
        options["binary"] = dice.chance(0.3)
    else:
        options["max_size"] = dice.pick([None, None, 1, 3, 8, 70])
    if function is fp.fill_holes and dice.chance(0.5):
        options["value"] = palette[3]
    check(dice, function, draw_image(dice, palette[pattern]), **options)
