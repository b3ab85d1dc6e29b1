"""Inputs too large for the slow reference, against SciPy and known answers."""

import numpy as np
import pytest
from hypothesis import given, settings
from inputs import BUILDS, STAGES, dice, engine
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage.morphology import reconstruction

import floodplane as fp


@settings(max_examples=40)
@given(dice)
def test_tall_grids_agree_with_scipy(dice):
    shape = dice.pick([(700, 333), (257, 1024), (60, 50, 70), (14, 13, 12, 66)])
    connectivity = dice.pick([1, 1, len(shape)])
    structure = ndimage.generate_binary_structure(len(shape), connectivity)
    walls = dice.pattern(shape, 2).astype(np.uint8)
    labels, _ = ndimage.label(walls == 0, structure)
    sizes = np.bincount(labels.ravel())
    seed = np.unravel_index(np.argmax(labels == sizes[1:].argmax() + 1), shape)
    filled = ndimage.binary_fill_holes(walls, structure)
    for stages in STAGES:
        options = {"connectivity": connectivity, "workers": dice.pick([1, 2, 3, 4, 9])}
        with engine(dice.pick(BUILDS), stages):
            for compare in ("seed", "neighbor"):
                region = fp.flood(walls, seed, compare=compare, **options)
                assert_array_equal(region, labels == labels[seed], stages)
            assert_array_equal(fp.fill_holes(walls, value=1, **options), filled, stages)
            small = fp.fill_holes(walls, value=1, max_size=5, **options)
            assert_array_equal(small, walls | (filled & (sizes <= 5)[labels]), stages)


@pytest.mark.parametrize("dtype", ["u1", "i4", "f4", "f8"])
def test_depressions_agree_with_reconstruction(dtype):
    surface = ndimage.gaussian_filter(np.random.default_rng(0).random((300, 401)), 1) * 250
    surface = surface.astype(dtype)
    marker = surface.copy()
    marker[1:-1, 1:-1] = surface.max()
    assert_array_equal(fp.fill_depressions(surface), reconstruction(marker, surface, "erosion"))


@pytest.mark.parametrize("level", [0, 7])
def test_large_images_in_which_nothing_or_everything_changes(level):
    image = np.full((3000, 3001), level, np.uint8)
    for function in (fp.fill_holes, fp.fill_label_holes, fp.fill_depressions):
        assert_array_equal(function(image), image)
    assert not fp.clear_border(image).any()
    assert_array_equal(fp.fill(image, [], 1), image)
    assert_array_equal(fp.fill(image, (0, 0), 1, low=8), image)
    assert (fp.fill(image, (0, 0), 1) == 1).all()


def volume(path):
    import nibabel

    return np.asarray(nibabel.load(path).dataobj)


@pytest.mark.parametrize(
    ("options", "added"),
    [
        ({"connectivity": 6}, 15424),
        ({"connectivity": 26}, 14654),
        ({"axes": (1, 2)}, 29429),
        ({"axes": (0, 2)}, 32893),
        ({"axes": (0, 1)}, 40475),
        ({"max_size": 100}, 1444),
    ],
)
def test_brain_mask(data, options, added):
    mask = volume(data / "medical/mni152_t1.nii.gz") > 100
    assert fp.fill_holes(mask, **options).sum() - mask.sum() == added


def test_atlas(data):
    atlas = volume(data / "labels/AllenAtlas.nii.gz")[::2, ::2, ::2]
    filled = fp.fill_label_holes(atlas)
    assert np.count_nonzero(filled != atlas) == 888
    assert_array_equal(np.unique(filled), np.unique(atlas))


def test_nuclei(data):
    import tifffile

    nuclei = tifffile.imread(data / "labels/dsb2018_nuclei_mask2d.tif")
    cleared = fp.clear_border(nuclei, connectivity=8)
    assert np.count_nonzero(cleared != nuclei) == 2896
    assert len(np.unique(cleared)) - 1 == 112


def test_coast(data):
    import rasterio

    with rasterio.open(data / "dem/lidar_10m_tests.tif") as file:
        land = file.read(1, masked=True)
    for level, count in {-0.5: 1482, 0: 3056, 0.5: 4465}.items():
        assert (fp.flood(land.filled(-np.inf), (1, 75), high=level) & ~land.mask).sum() == count
    for connectivity, count in {4: 637, 8: 424}.items():
        assert (fp.fill_depressions(land, connectivity=connectivity) > land).sum() == count


def test_scan_and_logo(data):
    ink = np.asarray(Image.open(data / "scans/patent.png").convert("L")) == 0
    assert fp.fill_holes(ink).sum() - ink.sum() == 56538
    logo = np.asarray(Image.open(data / "logo/nilearn-logo_on_white.png"))
    for tolerance, count in {0: 135642, 10: 135964, 60: 136608}.items():
        assert fp.flood(logo, (0, 0), tolerance=tolerance, channel_axis=-1).sum() == count
