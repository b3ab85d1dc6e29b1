"""`flood_level`, `reconstruct` and the options of `fill_depressions`, against their definitions."""

import math

import nibabel
import numpy as np
import pytest
import rasterio
import reference
from hypothesis import given, settings
from inputs import BUILDS, DTYPES, LAYOUTS, dice, engine, laid_out, spiral
from numpy.testing import assert_array_equal
from reference import levels
from scipy import ndimage
from skimage.morphology import reconstruction

import floodplane as fp

pytestmark = pytest.mark.filterwarnings("ignore:axis . has length 1")
examples = settings(max_examples=150)


def draw_surface(dice, shape, dtype):
    """Plateaus or rough ground, with the values at which a dtype could go wrong."""
    surface = dice.rng.integers(0, dice.pick([2, 5, 120]), shape).astype(dtype)
    if surface.dtype.kind == "f" and dice.chance(0.5):  # so close that a rising flat covers others
        surface *= np.finfo(dtype).smallest_subnormal
        surface -= dice.pick([0, 3]) * np.finfo(dtype).smallest_subnormal
    odd = dice.rng.random(shape) < dice.pick([0, 0.02, 0.6])
    surface[odd] = dice.palette(dtype, 5)[dice.rng.integers(5, size=odd.sum())]
    return surface


def clipped(marker, mask, method):
    beyond = marker > mask if method == "dilation" else marker < mask
    return np.where(beyond, mask, marker)


def with_mask(dice, array, masked):
    array = laid_out(array, dice.pick(LAYOUTS))
    return np.ma.MaskedArray(array, masked.copy(), fill_value=0) if masked.any() else array


def draw_masked(dice, shape):
    return dice.rng.random(shape) < dice.pick([0, 0, 0.03, 0.3])


def on_every_build(dice):
    for build in BUILDS:
        with engine(build, dice.pick(["as shipped", "64-bit labels"])):
            yield


@examples
@given(dice)
def test_flood_level(dice):
    shape = dice.shape(500)
    grid, options = dice.grid(shape)
    surface, masked = draw_surface(dice, shape, dice.pick(DTYPES)), draw_masked(dice, shape)
    seeds, starts = dice.border(grid)
    if dice.chance(0.4):
        starts = dice.mask(shape, 0.01)
        seeds = np.argwhere(starts)
    options["where"] = where = dice.pick([None, dice.mask(shape, 0.8)])
    expected = levels.flood_level(
        grid, surface, starts, masked if where is None else masked | ~where
    )
    for _ in on_every_build(dice):
        image = with_mask(dice, surface, masked)
        result = fp.flood_level(image, seeds, **options)
        assert type(result) is np.ndarray
        assert_array_equal(result, expected, strict=True)
        assert_array_equal(np.asarray(image), surface)
    for high in (-1, 0, 1, 3, 60):
        assert_array_equal(result <= high, fp.flood(image, seeds, high=high, **options))


@examples
@given(dice)
def test_reconstruct(dice):
    shape, dtype = dice.shape(500), dice.pick(DTYPES)
    grid, options = dice.grid(shape)
    mask, marker = draw_surface(dice, shape, dtype), draw_surface(dice, shape, dtype)
    masked, unused = draw_masked(dice, shape), dice.rng.random(shape) < dice.pick([0, 0.5, 0.99])
    method = options["method"] = dice.pick(["dilation", "erosion"])
    marker = clipped(marker, mask, method)
    expected = levels.reconstruct(grid, marker, mask, method, masked, unused)
    for _ in on_every_build(dice):
        images = with_mask(dice, marker, unused), with_mask(dice, mask, masked)
        fit = [a for a in images if a.flags.writeable and a.dtype == images[1].dtype]
        out = dice.pick([None, *fit, *(np.flip(np.asarray(array)) for array in fit)])
        result = fp.reconstruct(*images, out=out, **options)
        assert_array_equal(np.asarray(result), expected)
        assert result.dtype == images[1].dtype
        assert result is out or (out is None and np.ma.is_masked(result) == masked.any())


@settings(max_examples=250)
@given(dice)
def test_the_options_of_fill_depressions(dice):
    shape, drain = dice.shape(400), dice.chance(0.6)
    grid, options = dice.grid(shape)
    surface = draw_surface(dice, shape, dice.pick(DTYPES[-3:] if drain else DTYPES))
    masked = draw_masked(dice, shape)
    options["border"], border = dice.border(grid)
    nodata = options["nodata"] = dice.pick([None, None, 1])
    voids = masked | (surface != surface) | (surface == nodata)
    chosen = {
        "drain": drain,
        "max_depth": dice.pick([None, None, 0, 1, 2.5, 40, math.inf]),
        "max_size": dice.pick([None, None, 0, 1, 5]),
        "inner_voids": dice.pick(["outlet", "wall"]),
    }
    expected = levels.fill_depressions(grid, surface, voids, border, **chosen)
    for _ in on_every_build(dice):
        image = with_mask(dice, surface, masked)
        out = image if image.flags.writeable and dice.chance(0.3) else None
        if expected is None:
            with pytest.raises(ValueError, match="nowhere to leave"):
                fp.fill_depressions(image, out=out, **chosen, **options)
            assert_array_equal(np.asarray(image), surface)
        else:
            result = fp.fill_depressions(image, out=out, **chosen, **options)
            assert_array_equal(np.asarray(result), expected)


def assert_drains(drained, surface):
    """The equation of `drain`, which only one surface meets."""
    around = np.ones((3, 3), bool)
    around[1, 1] = False
    lowest = ndimage.minimum_filter(np.nan_to_num(drained, nan=-np.inf), footprint=around)
    expected = np.maximum(surface, np.nextafter(lowest, np.inf))
    expected[reference.Grid(surface.shape).edge()] = surface[reference.Grid(surface.shape).edge()]
    assert_array_equal(drained, expected)


@pytest.mark.parametrize("workers", [1, 3])
def test_grids_of_many_strips(workers):
    rng = np.random.default_rng(0)
    hills = ndimage.gaussian_filter(rng.random((900, 700), np.float32), 2)
    coarse = (1 + hills / 2000).astype(np.float32)  # a few hundred floats from bottom to top
    for surface in (hills, coarse, spiral(601).astype(np.float32)):
        assert_drains(fp.fill_depressions(surface, drain=True, workers=workers), surface)
    for mask in (hills, rng.integers(20, 200, (70, 75, 80), np.uint8)):
        marker = mask - mask.dtype.type(0.02 if mask is hills else 20)
        result = fp.reconstruct(marker, mask, connectivity="full", workers=workers)
        assert_array_equal(result, reconstruction(marker, mask))


@pytest.mark.parametrize(
    ("method", "marker", "dtype", "expected"),
    [
        ("dilation", [2.5, -7.0, 5.0, math.nan], "u1", [2, 0, 5, 0]),
        ("erosion", [5.5, 300.0, 5.0, math.nan], "u1", [6, 255, 5, 255]),
        ("dilation", [4.5, -math.inf, -1e30, 5], "i8", [4, -(2**63), -(2**63), 5]),
        ("erosion", [7.5, math.inf, 1e30, 5], "i8", [8, 2**63 - 1, 2**63 - 1, 5]),
        ("dilation", [-200, 5, 3, -9], "i1", [-128, 5, 3, -9]),
        ("erosion", [200, 5, 127, 9], "i1", [127, 5, 127, 9]),
        ("dilation", [-1e300, math.nan, 0.1, 5], "f4", [-math.inf, -math.inf, 0.1, 5]),
        ("erosion", [1e300, math.nan, 5, 6], "f4", [math.inf, math.inf, 5, 6]),
        ("dilation", [0.5, 1, 0, -1], "?", [0, 1, 0, 0]),
    ],
)
def test_a_marker_of_another_dtype(method, marker, dtype, expected):
    result = fp.reconstruct([marker], np.full((1, 4), 5).astype(dtype), method=method, axes=0)
    assert_array_equal(result, np.array([expected], dtype), strict=True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda z: fp.fill_depressions(z, drain=True), TypeError, r'astype\("float32"\)'),
        (lambda z: fp.fill_depressions(z, max_depth=-1), ValueError, "zero or more"),
        (lambda z: fp.fill_depressions(z, max_depth=math.nan), ValueError, "zero or more"),
        (lambda z: fp.fill_depressions(z, max_depth="1"), TypeError, "real number"),
        (lambda z: fp.fill_depressions(z, max_size=1.5), TypeError, "integer"),
        (lambda z: fp.fill_depressions(z, inner_voids="sink"), ValueError, "'wall'"),
        (lambda z: fp.reconstruct(z[1:], z), ValueError, "marker has shape"),
        (lambda z: fp.reconstruct(z * 1j, z), TypeError, "complex"),
        (lambda z: fp.reconstruct(z, z, method="opening"), ValueError, "'erosion'"),
        (lambda z: fp.reconstruct(z, z, out=z * 1.0), ValueError, "dtype"),
        (lambda z: fp.flood_level(z, (3, 0)), IndexError, "outside"),
        (lambda z: fp.flood_level(z, (0, 0), where=z), TypeError, "bool mask"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(np.zeros((3, 3), np.int16))


def test_arrays_without_cells():
    nothing = np.zeros((0, 4), np.uint8)
    assert fp.flood_level(nothing, []).dtype == np.float32
    assert fp.reconstruct(nothing, nothing).shape == (0, 4)


def test_real_terrain(data):
    with rasterio.open(data / "dem/potholes.tif") as file:
        potholes = file.read(1)
    cases = [{}, {"max_depth": 0.5}, {"max_size": 100}, {"drain": True}]
    raised = [(fp.fill_depressions(potholes, **case) > potholes).sum() for case in cases]
    assert raised == [72980, 1094, 919, 73159]
    assert_drains(fp.fill_depressions(potholes, drain=True), potholes)
    with rasterio.open(data / "dem/nz_elev.tif") as file:
        islands = file.read(1)
    assert (fp.fill_depressions(islands) > islands).sum() == 29343
    assert_drains(fp.fill_depressions(islands, drain=True), islands)


def test_a_real_brain(data):
    brain = np.asarray(nibabel.load(data / "medical/mni152_t1.nii.gz").dataobj)
    result = fp.reconstruct(np.maximum(brain, 20) - 20, brain)
    assert ((result < brain).sum(), result.sum()) == (102635, 333143616)
