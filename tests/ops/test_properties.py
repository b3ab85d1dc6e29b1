"""Every function against the slow reference, on every build and through every stage."""

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from inputs import (
    BUILDS,
    DTYPES,
    LAYOUTS,
    STAGES,
    dice,
    draw_rule,
    engine,
    laid_out,
    telling_values,
)

import floodplane as fp

pytestmark = pytest.mark.filterwarnings("ignore:axis . has length 1")
examples = settings(max_examples=300)


def check_everywhere(dice, function, image, masked, expected, *arguments, **options):
    """Calls a function that takes `out` with a random layout and destination on each path."""
    for build in BUILDS:
        for stages in STAGES:
            given = laid_out(image, dice.pick(LAYOUTS))
            out = dice.pick([None, "same", "other"])
            if out == "other":
                layout = dice.pick(["C", "F", "strided", "reversed"])
                out = laid_out(np.ones(image.shape, given.dtype), layout)
            if masked.any():
                given = np.ma.MaskedArray(given, masked.copy())
            if isinstance(out, str):
                out = given if given.flags.writeable else None
            with engine(build, stages):
                result = function(given, *arguments, out=out, **options)
            where = f"{build}, {stages}"
            np.testing.assert_array_equal(np.asarray(result), expected, where)
            assert result.dtype == given.dtype
            assert out is None or result is out
            if out is not given:
                np.testing.assert_array_equal(np.asarray(given), image, where)
            if out is None and masked.any():
                np.testing.assert_array_equal(result.mask, masked)
                assert not np.shares_memory(result.mask, given.mask)


def draw_masked(dice, shape):
    return dice.rng.random(shape) < dice.pick([0, 0, 0, 0.03])


def draw_seeds(dice, grid):
    """A `seeds` argument, the cells that it stands for, and whether they are listed."""
    form = dice.pick(["one", "one", "list", "area"])
    if form == "area":
        seeds, mask = dice.border(grid)
        return seeds, reference.cells_of(mask), False
    count = 1 if form == "one" else dice.pick([0, 2, 6])
    shape = np.array(grid.shape)
    indices = dice.rng.integers(-shape, shape, (count, len(shape)))
    cells = [tuple(cell) for cell in (indices % shape).tolist()]
    return tuple(indices[0].tolist()) if form == "one" else indices, cells, True


@settings(max_examples=700)
@given(dice)
def test_flood_and_fill(dice):
    shape, dtype = dice.shape(), dice.pick(DTYPES)
    grid, options = dice.grid(shape)
    channels = dice.pick([None, None, None, 1, 2, 3, 4, 5])
    palette = dice.palette(dtype, 4 * (channels or 1)).reshape(4, -1)
    pixels = palette[dice.pattern(shape, dice.pick([2, 4]))]
    masked = draw_masked(dice, pixels.shape)
    walls = masked.any(axis=-1)
    if dice.chance(0.3):
        options["where"] = dice.mask(shape, 0.9)
        walls |= ~options["where"]
    rule = draw_rule(dice, dtype, channels)
    seeds, cells, listed = draw_seeds(dice, grid)
    value = dice.palette(dtype, channels or 1)
    if channels:
        options["channel_axis"] = int(dice.rng.integers(-len(shape) - 1, len(shape) + 1))

    def as_given(array):
        return np.moveaxis(array, -1, options["channel_axis"]) if channels else array[..., 0]

    image = as_given(pixels)
    maybe_masked = np.ma.MaskedArray(image, as_given(masked)) if masked.any() else image
    starts = [pixels[cell].tolist() for cell in cells if not walls[cell]]
    mixed = any(not all(map(reference.same, start, starts[0])) for start in starts)
    if mixed and not listed and "compare" not in rule and np.any(rule.get("tolerance", 0)):
        with pytest.raises(ValueError, match="low= and high="):
            fp.flood(maybe_masked, seeds, **rule, **options)
        return

    region = reference.flood(grid, pixels, cells, walls, **rule)
    for build in BUILDS:
        for stages in STAGES:
            with engine(build, stages):
                found = fp.flood(maybe_masked, seeds, **rule, **options)
            np.testing.assert_array_equal(found, region, f"{build}, {stages}", strict=True)
    expected = as_given(np.where(region[..., None], value, pixels))
    value = value if channels else value[0]
    check_everywhere(
        dice, fp.fill, image, as_given(masked), expected, seeds, value, **rule, **options
    )


def draw_labels(dice):
    shape, dtype = dice.shape(), dice.pick(DTYPES)
    grid, options = dice.grid(shape)
    palette = dice.palette(dtype, 4)
    image = palette[dice.pattern(shape, dice.pick([2, 2, 4]))]
    options["border"], border = dice.border(grid)
    options["background"] = dice.pick(palette[:2].tolist())
    return grid, image, border, draw_masked(dice, shape), options


@examples
@given(dice)
def test_fill_holes(dice):
    grid, image, border, masked, options = draw_labels(dice)
    background = options["background"]
    max_size = options["max_size"] = dice.pick([None, None, 0, 1, 3, 70])
    others = np.unique(image[~reference.equal_to(image, background) & ~masked])
    if len(others) > 1:
        with pytest.raises(ValueError, match=r"value=.*fill_label_holes"):
            fp.fill_holes(np.ma.MaskedArray(image, masked), **options)
    if len(others) == 1 and dice.chance(0.7):
        value = others[0]
    elif not len(others) and border.any() and options["axes"] is None:
        value = None  # a blank image has no hole, and needs no value
    else:
        value = options["value"] = dice.palette(image.dtype, 1)[0]
    expected = reference.fill_holes(grid, image, background, value, max_size, border, masked)
    check_everywhere(dice, fp.fill_holes, image, masked, expected, **options)


@examples
@given(dice)
def test_fill_label_holes(dice):
    grid, image, border, masked, options = draw_labels(dice)
    max_size = options["max_size"] = dice.pick([None, None, 1, 5])
    background, only = options["background"], dice.pick([None, None, np.unique(image)[1:3]])
    options["only"] = only
    expected = reference.fill_label_holes(grid, image, background, max_size, border, masked, only)
    check_everywhere(dice, fp.fill_label_holes, image, masked, expected, **options)


@examples
@given(dice)
def test_clear_border(dice):
    grid, image, border, masked, options = draw_labels(dice)
    kinds = dice.kinds(np.unique(image), with_only=True)
    expected = reference.clear_border(grid, image, options["background"], border, masked, **kinds)
    check_everywhere(dice, fp.clear_border, image, masked, expected, **kinds, **options)


@examples
@given(dice)
def test_fill_depressions(dice):
    shape, dtype = dice.shape(), dice.pick(DTYPES)
    grid, options = dice.grid(shape)
    surface = dice.rng.integers(0, dice.pick([2, 5, 120]), shape).astype(dtype)
    odd = dice.rng.random(shape) < dice.pick([0, 0.02, 0.6])
    surface[odd] = dice.palette(dtype, 5)[dice.rng.integers(5, size=odd.sum())]
    nodata = options["nodata"] = dice.pick([None, None, -9999, *telling_values(dtype)[:3]])
    options["border"], border = dice.border(grid)
    masked = draw_masked(dice, shape)
    expected = reference.fill_depressions(grid, surface, nodata, border, masked)
    if expected is None:
        with pytest.raises(ValueError, match="nowhere to leave"):
            fp.fill_depressions(np.ma.MaskedArray(surface, masked), **options)
    else:
        check_everywhere(dice, fp.fill_depressions, surface, masked, expected, **options)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
@pytest.mark.parametrize("channel", range(3))
def test_each_rgb_sample_of_a_row_can_stop_a_neighbour_flood(dtype, channel):
    rows = np.zeros((200, 200, 3), dtype)
    rows[..., channel] = 2 * np.triu(np.ones((200, 200)), 1)
    seeds, options = np.indices((200, 200))[1] == 0, {"channel_axis": -1, "axes": 1}
    for build in BUILDS:
        with engine(build, next(iter(STAGES))):
            region = fp.flood(rows, seeds, tolerance=1, compare="neighbor", **options)
        np.testing.assert_array_equal(region, np.tri(200))
