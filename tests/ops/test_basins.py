"""`watershed`, `extrema` and `split`, against their definitions and peers."""

import math
from functools import partial
from unittest import mock

import nibabel
import numpy as np
import pytest
import rasterio
import reference
import SimpleITK
import tifffile
from hypothesis import given, settings
from inputs import DTYPES, LAYOUTS, dice, laid_out, spiral
from numpy.testing import assert_allclose, assert_array_equal
from ops.test_levels import draw_masked, draw_surface, on_every_build, with_mask
from PIL import Image
from reference import basins
from scipy import ndimage
from skimage import graph, morphology, segmentation

import floodplane as fp
from floodplane._engine import basins as engine
from floodplane._engine import boxes

pytestmark = pytest.mark.filterwarnings("ignore:axis . has length 1", "ignore:the seeds? at")
examples = settings(max_examples=100)


def draw_walls(dice, shape, options):
    """The masked cells, and those with the cells outside `where`."""
    masked = draw_masked(dice, shape)
    options["where"] = where = dice.pick([None, dice.mask(shape, 0.8)])
    return masked, masked if where is None else masked | ~where


def draw_labels(dice, grid):
    """A `seeds` argument, and the labels that it stands for."""
    mask = dice.mask(grid.shape, dice.pick([0.01, 0.05, 0.5]))
    form = dice.pick(["labels", "labels", "mask", "list"])
    if form == "mask":
        return mask, basins.label(grid, mask)
    indices = dice.rng.permutation(np.repeat(np.argwhere(mask), dice.pick([1, 2]), axis=0))
    if form == "list" and indices.shape != grid.shape:
        labels = np.zeros(grid.shape, np.int32)
        for number, cell in reversed(list(enumerate(indices, 1))):
            labels[tuple(cell)] = number
        return indices, labels
    palette = dice.palette(dice.pick(DTYPES[1:9]), 6)
    labels = laid_out(dice.rng.choice(palette, grid.shape) * mask, dice.pick(LAYOUTS))
    return labels, labels.copy()


def draw_spacing(dice, shape):
    """Sides whose ratios are exact, so that equal distances are equal floats."""
    spacing = dice.pick([None, 3, [dice.pick([0.5, 1, 2, 6]) for _ in shape]])
    return spacing, np.broadcast_to(1 if spacing is None else spacing, len(shape)).tolist()


def draw_objects(dice, shape):
    noise = dice.rng.random(shape) < dice.pick([0, 0.01, 0.03, 0.1, 0.6])
    grown = ndimage.binary_dilation(noise, iterations=dice.pick([1, 2, 3]))
    return dice.pick([~noise, grown])


def assert_laid_out_like(result, image):
    assert type(result) is np.ndarray
    assert result.flags.c_contiguous >= image.flags.c_contiguous
    assert result.flags.f_contiguous >= image.flags.f_contiguous


@examples
@given(dice)
def test_watershed(dice):
    shape = dice.shape(500)
    grid, options = dice.grid(shape)
    surface = draw_surface(dice, shape, dice.pick(DTYPES))
    masked, walls = draw_walls(dice, shape, options)
    seeds, labels = draw_labels(dice, grid)
    kind, before, given, rival = dice.pick(["min", "max"]), seeds.copy(), seeds, False
    if dice.chance(0.3):
        border = fp.Border(dice.pick([None, dice.some(grid.axes)]), dice.pick(["both", "last"]))
        given, rival = [seeds, border], grid.edge(border.axes, border.ends)
        for cell in reference.cells_of(masked | (surface != surface)):
            for other in grid.neighbors(cell):
                rival[other] = True
    heights = surface.astype(object) * (1 if kind == "min" else -1)
    expected = basins.watershed(grid, heights, labels, walls, rival)
    for _ in on_every_build(dice):
        image = with_mask(dice, surface, masked)
        with mock.patch.object(engine, "count_strips", return_value=dice.pick([1, 2, 3, 7])):
            result = fp.watershed(image, given, kind=kind, **options)
        assert_array_equal(result, expected, strict=True)
        assert_laid_out_like(result, image)
        assert_array_equal(seeds, before)


@examples
@given(dice)
def test_extrema(dice):
    shape = dice.shape(100)
    grid, options = dice.grid(shape)
    surface = draw_surface(dice, shape, dice.pick(DTYPES))
    masked, walls = draw_walls(dice, shape, options)
    kind = dice.pick(["max", "min"])
    height = dice.pick([0, 0, 0, 0.1, 1, 1, 2.5, 40, 200, 2**63, 1e308, math.inf])
    expected = basins.extrema(grid, surface, kind, height, walls)
    for _ in on_every_build(dice):
        image = with_mask(dice, surface, masked)
        result = fp.extrema(image, kind, height=height, **options)
        assert_array_equal(result, expected, strict=True)
        assert_laid_out_like(result, image)
        assert_array_equal(np.asarray(image), surface)


@examples
@given(dice)
def test_split(dice):
    shape = dice.pick([dice.shape(300), (17, 19), (7, 6, 8)])
    grid, options = dice.grid(shape)
    mask, masked = draw_objects(dice, shape), draw_masked(dice, shape)
    background, binary = dice.pick([0, 1]), dice.pick([None, None, True])
    others = dice.pick([1 - background, dice.pattern(shape, 4) + 2])
    cells = np.where(mask, others, background).astype(dice.pick(DTYPES))
    mask, options["binary"] = cells != background, binary
    spacing, sides = draw_spacing(dice, shape)
    height = dice.pick([0, 0.3, 1, 1, 2, math.inf])
    expected = basins.split(grid, mask if binary else cells, mask & ~masked, height, sides)
    for _ in on_every_build(dice):
        image = with_mask(dice, cells, masked)
        result = fp.split(image, height=height, background=background, spacing=spacing, **options)
        assert_array_equal(result, expected, strict=True)
        assert_laid_out_like(result, image)


@settings(max_examples=60)
@given(dice)
def test_working_in_the_objects_box_changes_nothing(dice):
    shape = dice.pick([(90,), (20, 70), (9, 12, 10)])
    _, options = dice.grid(shape)
    mask = np.zeros(shape, bool)
    box = tuple(slice(*np.sort(dice.rng.integers(0, length + 1, 2))) for length in shape)
    mask[box] = draw_objects(dice, shape)[box]
    masked, layout = draw_masked(dice, shape), dice.pick(LAYOUTS)
    image = with_mask(dice, mask * dice.pick([1, dice.pattern(shape, 3) + 1]), masked)
    surface = laid_out(draw_surface(dice, shape, dice.pick(DTYPES)), layout)
    seeds = draw_labels(dice, dice.grid(shape)[0])[0]
    for call in (
        partial(fp.split, image),
        partial(fp.distance_transform, image),
        partial(fp.extrema, surface, height=dice.pick([0, 1]), where=mask),
        partial(fp.watershed, surface, dice.pick([seeds, [seeds, fp.Border()]]), where=mask),
    ):
        with mock.patch.object(boxes, "FEWEST_WORDS", math.inf):
            expected = call(**options)
        with mock.patch.object(boxes, "FEWEST_WORDS", 0):
            result = call(**options)
        assert_array_equal(result, expected, strict=True)
        assert_laid_out_like(result, call.args[0])


@settings(max_examples=25)
@given(dice)
def test_flips_transposes_and_threads_change_nothing(dice):
    shape = dice.pick([(300, 280), (50, 40, 45)])
    surface = ndimage.uniform_filter(dice.rng.random(shape), 5) * dice.pick([8, 100, 1e6])
    surface = surface.astype(dice.pick(["u4", "f4", "f8"]))
    labels = dice.rng.integers(1, 5000, shape) * (dice.rng.random(shape) < dice.pick([1e-4, 0.02]))
    axes, order = dice.some(range(len(shape))), dice.rng.permutation(len(shape))
    connectivity = dice.pick([1, "full"])

    def turned(array):
        return np.flip(array, axes).transpose(order).copy()

    for call in (
        fp.watershed,
        lambda surface, _, **grid: fp.extrema(surface, height=1, **grid) > 0,
        lambda surface, labels, **grid: fp.distance(surface, labels > 0, cost=surface, **grid),
        lambda surface, labels, **grid: fp.nearest(surface, labels, cost=surface, **grid),
        lambda surface, labels, **grid: fp.nearest(surface, labels, low=0, **grid),
    ):
        expected = call(surface, labels, connectivity=connectivity, workers=1)
        result = call(turned(surface), turned(labels), connectivity=connectivity, workers=3)
        assert_array_equal(result, turned(expected))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2", "i4", "u4", "i8", "u8"])
@pytest.mark.parametrize("kind", ["i4", "u4", "i8", "u8"])
def test_labels_and_heights_at_the_ends_of_their_dtypes(dtype, kind):
    is_float = dtype[0] == "f"
    low, high = (-np.inf, np.inf) if is_float else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    surface = np.array([low, high, 1, low, 1, high, low, 1], dtype)
    least, most = np.iinfo(kind).min, np.iinfo(kind).max
    for one, other in (1, 2), (1, 2**24 - 257), (1, 2**24 - 1), (least or 1, most):
        seeds = np.array([other, 0, 0, 0, 0, 0, one, 0], kind)
        expected = np.array([other] * 3 + [one] * 5, kind)
        assert_array_equal(fp.watershed(surface, seeds), expected, strict=True)


def test_a_flat_is_shared_by_distance():
    flat = np.zeros((301, 400), np.uint8)
    rows, columns = np.indices(flat.shape)
    first, second = rows + columns, abs(rows - 300) + abs(columns - 100)
    assert_array_equal(fp.watershed(flat, [(0, 0), (300, 100)]), np.where(first <= second, 1, 2))
    assert_array_equal(fp.distance(flat, (0, 0)), first)
    assert_array_equal(fp.extrema(flat, height=5), 1)
    assert_array_equal(fp.split(flat + 1), 1)


def test_the_way_through_a_spiral():
    maze = spiral(201)
    assert len(fp.path(maze, (0, 0), (100, 100))) == (maze == 0).sum()


def test_scikit_image_agrees_where_nothing_ties():
    surface = np.random.default_rng(0).random((90, 110))
    pits = fp.extrema(surface, "min")
    assert_array_equal(pits > 0, morphology.local_minima(surface, connectivity=1))
    seeds = pits * (pits % 7 == 0)
    assert_array_equal(fp.watershed(surface, seeds), segmentation.watershed(surface, seeds))
    theirs, _ = graph.MCP_Geometric(surface, sampling=(1.5, 1)).find_costs([(3, 4)])
    ours = fp.distance(surface, (3, 4), low=0, cost=surface, spacing=(1.5, 1), connectivity=2)
    assert_allclose(ours, theirs, rtol=1e-12)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2.5, 1, 1)])
def test_split_is_a_watershed_of_scipys_distances(spacing):
    mask = ndimage.gaussian_filter(np.random.default_rng(1).random((40, 70, 90)), 3) > 0.5
    depths = ndimage.distance_transform_edt(mask, spacing)
    expected = fp.watershed(-depths, fp.extrema(depths, height=1, where=mask), where=mask)
    assert_array_equal(fp.split(mask, spacing=spacing), expected)


def test_seeds_on_walls_are_named():
    with pytest.warns(UserWarning, match="seeds at 1 and 3 lie on a wall"):
        fp.watershed([0, math.nan, 0, 0], [[0], [1], [3]], where=np.arange(4) < 3)


def test_arrays_without_cells():
    empty = np.zeros((0, 4))
    for result in (
        fp.watershed(empty, []),
        fp.extrema(empty),
        fp.split(empty),
        fp.nearest(empty, []),
    ):
        assert_array_equal(result, empty.astype(np.int32), strict=True)
    assert_array_equal(fp.distance(empty, []), empty, strict=True)


ONES = np.ones((3, 4))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: fp.watershed(ONES, ONES), TypeError, "integer"),
        (lambda: fp.watershed(ONES, np.ones((4, 3), int)), ValueError, "shape"),
        (lambda: fp.watershed(ONES, fp.Border()), TypeError, "no labels"),
        (lambda: fp.watershed(ONES, [(0, 0), fp.Border(), fp.Border(0)]), ValueError, "several"),
        (lambda: fp.watershed(ONES, (0, 0), kind="top"), ValueError, "'max' or 'min'"),
        (lambda: fp.split([0.5, 0.25]), ValueError, "measurements, not classes"),
        (lambda: fp.nearest(ONES, (0, 0), cost=-ONES), ValueError, "zero or more"),
        (lambda: fp.nearest(ONES, (0, 0), max_distance="2m"), TypeError, "have no size"),
        (lambda: fp.path(ONES, (0, 0), (0, 1), cost=-ONES), ValueError, "zero or more"),
        (lambda: fp.measure_paths(ONES, (0, 0), [], columns=["area"]), ValueError, "geometry"),
        (lambda: fp.watershed(ONES, [(3, 0)]), IndexError, "outside"),
        (lambda: fp.extrema(ONES, "top"), ValueError, "'max' or 'min'"),
        (lambda: fp.extrema(ONES, height=-1), ValueError, "zero or more"),
        (lambda: fp.split(ONES, height=math.nan), ValueError, "zero or more"),
        (lambda: fp.split(ONES, spacing=(1, 2, 3)), ValueError, "there are 2 axes"),
        (lambda: fp.split(ONES, spacing=(1, 0)), ValueError, "positive"),
        (lambda: fp.split(ONES, spacing="1mm"), TypeError, "real number"),
        (lambda: fp.distance(ONES, (0, 0), cost=-ONES), ValueError, "zero or more, not -1"),
        (lambda: fp.distance(ONES, (0, 0), cost=ONES.T), ValueError, "shape"),
        (lambda: fp.distance(ONES, (0, 0), max_distance=-1), ValueError, "zero or more"),
        (lambda: fp.path(ONES, (0, 0), [(1, 1), (2, 2)]), TypeError, "one cell"),
        (lambda: fp.path(ONES, (0, 0), (0, 4)), IndexError, "outside"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_real_answers(data):
    nuclei = tifffile.imread(data / "labels/dsb2018_nuclei_mask2d.tif")
    assert fp.split(nuclei > 0).max() == 123
    assert fp.extrema(tifffile.imread(data / "microscopy/nuclei_dna.tif"), height=40).max() == 301
    electrode = tifffile.imread(data / "microscopy/electrode.tif")
    inlet = np.zeros(electrode.shape, bool)
    inlet[0] = True
    steps = fp.distance(electrode, inlet, high=0)
    assert (np.isfinite(steps).sum(), steps[-1].min()) == (7540549, 281)


def real_surface(data, name):
    if name == "potholes":
        with rasterio.open(data / "dem/potholes.tif") as file:
            return file.read(1)
    if name == "photograph":
        grey = np.asarray(Image.open(data / "jpeg/Landscape_1.jpg").convert("L"), np.float32)
        return ndimage.gaussian_gradient_magnitude(grey[:600, :600], 1)
    if name == "brain":
        brain = np.asarray(nibabel.load(data / "medical/mni152_t1.nii.gz").dataobj)
        return ndimage.morphological_gradient(brain[::2, ::2, ::2], 3)
    pores = tifffile.imread(data / "microscopy/electrode.tif")[:80, :80, :80] == 0
    return -ndimage.distance_transform_edt(pores)


@pytest.mark.parametrize("connectivity", [1, "full"])
@pytest.mark.parametrize("name", ["potholes", "photograph", "brain", "electrode"])
def test_watershed_is_itks(data, name, connectivity):
    surface = real_surface(data, name)
    mask = np.random.default_rng(0).random(surface.shape) < 0.003
    seeds = (np.cumsum(mask).reshape(mask.shape) * mask).astype(np.uint32)
    images = map(SimpleITK.GetImageFromArray, (surface, seeds))
    theirs = SimpleITK.MorphologicalWatershedFromMarkers(*images, False, connectivity == "full")
    ours = fp.watershed(surface, seeds, connectivity=connectivity, workers=2)
    assert_array_equal(ours, SimpleITK.GetArrayFromImage(theirs))
